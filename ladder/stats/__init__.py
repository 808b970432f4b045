"""Intervals, tests and proper scores, as pure functions of arrays."""
