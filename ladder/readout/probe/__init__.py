"""Positions from the latents of a model that has no decoder."""
