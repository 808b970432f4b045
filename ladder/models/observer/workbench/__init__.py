"""The observer on the workbench: it fits the start of the context, and simulates from there."""
