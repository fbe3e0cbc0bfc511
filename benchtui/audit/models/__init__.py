"""One model, or two, item by item."""
