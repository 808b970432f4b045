"""Each model as wmladder calls it. Name one as zoo.adapters.unet:Adapter@CHECKPOINT."""
