"""A folder of predictions, made anywhere, as a model."""
