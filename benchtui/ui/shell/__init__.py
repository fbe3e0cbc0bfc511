"""What surrounds the panes, and the threads that work for them."""
