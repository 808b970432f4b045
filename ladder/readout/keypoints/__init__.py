"""The readout for tasks, whose parts colour cannot tell apart: a small network for each."""
