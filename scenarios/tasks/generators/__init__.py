"""The generators for any task, made of its own resets and random actions. A file placed here is registered."""
