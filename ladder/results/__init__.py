"""A run's results, and the files that hold them."""
