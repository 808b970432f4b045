"""Making datasets and exporting them: what `generate` and `export` do."""
