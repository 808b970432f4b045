import torch

from zoo.networks.base import CONTEXT, SPEC, fast_arithmetic
from zoo.networks.patches import as_cells, cells_as_frames
from zoo.networks.unet import UNet


class Adapter:
    spec = {**SPEC, "stochastic": False}

    def __init__(self, checkpoint):
        self.network = UNet.load(checkpoint)

    @fast_arithmetic()
    def predict(self, query):
        cells = as_cells(query.frames)
        actions = torch.cat([torch.from_numpy(query.past_actions), torch.from_numpy(query.actions)], dim=1)
        for step in range(query.horizon):
            cells.append(self.network(cells[-CONTEXT:], actions[:, step : step + CONTEXT]))
        return cells_as_frames(cells[CONTEXT:])
