"""The run loop: cases, model, readout, rows, summary."""
