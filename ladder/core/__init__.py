"""The types and small tools that all layers of the ladder share."""
