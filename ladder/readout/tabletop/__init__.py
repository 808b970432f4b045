"""The tabletop's readout: its painter, and a shortcut for clean frames."""
