"""The item table, and the items that deserve a second look."""
