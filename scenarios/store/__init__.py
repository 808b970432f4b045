"""Training sets and frozen suites on disk."""
