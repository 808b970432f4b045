"""The learned baseline, `latent`. It needs torch, and imports no renderer, readout or simulator."""
