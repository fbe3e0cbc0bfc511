"""One module for each evaluation harness whose logs are read."""
