"""The tables joined into one Dataset, and the checks of that against the sources."""
