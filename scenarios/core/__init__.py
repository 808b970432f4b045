"""Cases, the registry of scenarios, and the suites: what every kind of world shares."""
