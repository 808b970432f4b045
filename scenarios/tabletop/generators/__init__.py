"""The built-in scenario generators. A file placed here is imported, and so registered."""
