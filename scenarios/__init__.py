"""Cases to test a model on: their generators, the registry and the suites."""
