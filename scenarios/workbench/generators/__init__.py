"""The workbench's built-in generators. A file placed here is imported."""
