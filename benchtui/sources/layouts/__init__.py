"""Where a file has its rows, and what has which role: the Layout, how one is chosen, and its reader."""
