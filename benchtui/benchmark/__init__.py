"""What a benchmark is: its items, when two of them are the same, and what counts as a right answer."""
