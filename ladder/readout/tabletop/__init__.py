"""The tabletop's readout."""
