"""From pixels, or from latents, to positions."""
