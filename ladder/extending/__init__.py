"""Users' own scenarios and suites."""
