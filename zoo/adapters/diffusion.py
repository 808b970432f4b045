import torch
from diffusers.utils.torch_utils import randn_tensor

from zoo.networks.base import CONTEXT, SPEC, fast_arithmetic
from zoo.networks.diffusion import Diffusion
from zoo.networks.patches import as_cells, cells_as_frames


class Adapter:
    spec = SPEC

    def __init__(self, checkpoint):
        self.network = Diffusion.load(checkpoint)

    @fast_arithmetic()
    def predict(self, query):
        cells = as_cells(query.frames)
        actions = torch.cat([torch.from_numpy(query.past_actions), torch.from_numpy(query.actions)], dim=1)
        generators = [torch.Generator().manual_seed(seed) for seed in query.seeds.tolist()]
        for step in range(query.horizon):
            noise = randn_tensor(cells[-1].shape, generators)
            cells.append(self.network.sample(cells[-CONTEXT:], actions[:, step : step + CONTEXT], noise))
        return cells_as_frames(cells[CONTEXT:])
