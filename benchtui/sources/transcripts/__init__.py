"""Agents' transcripts. None is opened until it is asked for."""
