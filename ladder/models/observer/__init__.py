"""The fair ceiling: a model that knows the static scene and the laws of motion, and reads all else."""
