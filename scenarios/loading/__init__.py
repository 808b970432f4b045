"""Users' own scenarios and suites, from files, modules and installed packages."""
