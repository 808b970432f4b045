"""The tabletop: how a scene is described, stepped and drawn."""
