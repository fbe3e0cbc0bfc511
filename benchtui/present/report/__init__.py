"""The report, for someone with ten minutes and no terminal. chapters.py puts its parts in order."""
