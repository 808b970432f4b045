"""The oracle, and copies of it that each have one planted flaw. A file placed here is imported."""
