"""Kinds of world: how a scene is described, stepped and drawn."""
