"""From a table whose columns have their roles to items, scores, panels or rankings."""
