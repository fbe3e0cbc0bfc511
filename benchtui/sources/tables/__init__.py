"""Raw tables in, a Dataset's parts out. Each kind of table has a module."""
