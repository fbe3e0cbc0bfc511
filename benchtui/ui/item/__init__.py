"""The parts that show items, which several panes share."""
