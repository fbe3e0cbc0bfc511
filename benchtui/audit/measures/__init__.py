"""What is measured of each item, before it is compared or weighed."""
