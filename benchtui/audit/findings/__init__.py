"""The statistics behind each finding. Their words are in present/findings."""
