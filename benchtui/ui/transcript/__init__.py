"""Reading agents' transcripts in the workbench."""
