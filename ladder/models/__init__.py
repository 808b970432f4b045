"""Models: users' own, the built-in ones, and the baselines."""
