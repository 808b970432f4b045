"""What the names in a report mean: its metrics, its baselines and its other terms."""
