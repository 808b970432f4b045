"""Run in LeRobot's Python: open a dataset with its loader, and save all that the loader gives as one .npz file."""

import sys

import numpy as np
from lerobot.datasets.lerobot_dataset import LeRobotDataset

folder, out = sys.argv[1:]
dataset = LeRobotDataset("local/export", root=folder)
rows = [dataset[index] for index in range(len(dataset))]
np.savez(out, **{key: np.array([np.asarray(row[key]) for row in rows]) for key in rows[0]})
