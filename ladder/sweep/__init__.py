"""Many models on the same scenes."""
