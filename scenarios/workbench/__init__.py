"""The workbench's scenarios: a builder, a scripted expert, and a generator for each stratum."""
