"""The ladder under test: the oracle must pass, and each planted flaw must be caught by name."""
