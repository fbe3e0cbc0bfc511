"""Editions: a benchmark frozen with its weights and keys, on which later models are scored."""
