"""Models that lack a rung's capability, and try to pass it through regularities of the scenes or of the scoring."""
