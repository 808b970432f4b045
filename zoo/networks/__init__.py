"""Each model's network and loss. The libraries give the layers."""
