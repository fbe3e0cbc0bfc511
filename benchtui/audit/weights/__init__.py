"""The weight that a policy gives each item."""
