"""The tabletop's scenarios."""
