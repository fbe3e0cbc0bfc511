"""The headline results of an audit, in a form that any front end can draw."""
