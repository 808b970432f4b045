"""The overview picture: on each rung, the model between the best simple baseline and the observer."""
