"""Results with a row for each task."""
