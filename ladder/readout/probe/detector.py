"""A head that finds bodies of any kind in a latent, and then works out which is which.

It has no output for a hue or a name. One network looks at every cell of the picture, and says whether a body is near,
where exactly, and how it looks. Looks count for as much as the latents turn out to hold of them.
"""

from functools import lru_cache

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.envs.core.scene import Scene
from wmladder.ladder.readout.probe.base import Head, resting_heights
from wmladder.ladder.readout.probe.cells import Cells, GridCells
from wmladder.ladder.readout.probe.matching import Votes, follow, gathered
from wmladder.ladder.readout.probe.network import CellNetwork
from wmladder.scenarios.core.seeds import derive

FINEST_CELL = 1 / 16  # of the picture's side; lengths are counted in cells, but none finer than this
NEAR = 0.8  # cells from a body, within which a cell reports it
AROUND = 1.5  # cells from a body, within which cells are learned from by preference
CELLS_AROUND = 20  # of each frame that are learned from
CELLS_ANYWHERE = 12
FITTED_SHARE = 0.92  # of the cells; the last ones, which are of other scenes, show how well looks are read
OFFSET_WEIGHT = 2.0
LOOKS_WEIGHT = 0.1
LEAST_LOOKS_ERROR = 0.15  # standard deviations of a look between bodies
CODE_LENGTH = 3  # random numbers that stand for a shape or a name


class Detector(Head):
    def __init__(self, cells: Cells) -> None:
        self.name = "grid" if isinstance(cells, GridCells) else "vector"
        self._cells = cells
        self._unit = max(1 / min(cells.rows, cells.columns), FINEST_CELL)
        self._rng = np.random.default_rng(0)
        self._features: list[Array] = []
        self._targets: list[Floats] = []  # a body's offset from the cell, its height and its looks

    def learn(self, scene: Scene, latents: Array, positions: Floats, shown: Bools) -> None:
        points = scene.camera.project(positions, (1, 1))
        offsets = (points[:, None] - self._cells.centres[:, None]) / self._unit  # [N, cells, O, 2]
        distances = np.where(shown[:, None], np.linalg.norm(offsets, axis=-1), np.inf)
        frames, cells = self._some_cells(distances.min(axis=-1))
        bodies = distances[frames, cells].argmin(axis=-1)
        targets = np.column_stack([offsets[frames, cells, bodies], positions[frames, bodies, 2], _looks(scene)[bodies]])
        targets[distances[frames, cells, bodies] > NEAR] = np.nan
        self._features.append(self._cells.features(latents)[frames, cells])
        self._targets.append(targets)

    def _some_cells(self, distances: Floats) -> tuple[Array, Array]:
        """The frames and cells to learn from, given each cell's distance from the nearest body, [N, cells]."""
        is_around = distances < AROUND
        around = CELLS_AROUND / np.maximum(is_around.sum(axis=1, keepdims=True), 1)
        chances = np.where(is_around, around, CELLS_ANYWHERE / distances.shape[1])
        frames, cells = np.nonzero(self._rng.random(distances.shape) < chances)
        return frames, cells

    def finish(self) -> None:
        features = np.concatenate(self._features)
        targets = np.concatenate(self._targets)
        self._features.clear()
        self._targets.clear()
        has_body = np.isfinite(targets[:, 0])
        known = targets[has_body] if has_body.any() else np.zeros((1, targets.shape[1]))
        self._centre = np.append([0, 0], known.mean(axis=0)[2:])
        self._scale = np.append([1, 1], known.std(axis=0)[2:] + 1e-3)
        scaled = ((targets - self._centre) / self._scale).astype(np.float32)
        weights = np.full(targets.shape[1], LOOKS_WEIGHT)
        weights[:3] = (OFFSET_WEIGHT, OFFSET_WEIGHT, 3 * LOOKS_WEIGHT)

        fitted = int(FITTED_SHARE * len(features))
        self._network = CellNetwork(features[:fitted], scaled[:fitted], weights)
        misses = (self._network(features[fitted:])[:, 4:] - scaled[fitted:, 3:])[has_body[fitted:]]
        errors = np.sqrt((misses**2).sum(axis=0) / max(len(misses), 1))
        self._looks_unit = np.maximum(errors, LEAST_LOOKS_ERROR) * self._scale[3:]

    def read(self, scene: Scene, latents: Array, start: Floats) -> Floats:
        outputs = self._network(self._cells.features(latents))
        values = outputs[..., 1:] * self._scale + self._centre
        values[..., :2] = self._cells.centres + self._unit * values[..., :2]
        votes = Votes(outputs[..., 0].astype(float), values[..., :3], values[..., 3:] / self._looks_unit)
        points = follow(gathered(votes), _looks(scene) / self._looks_unit, scene.camera.project(start, (1, 1)))
        heights = points[..., 2] if scene.free_axes == 3 else resting_heights(scene)
        return scene.camera.unproject(points[..., :2], heights)


def _looks(scene: Scene) -> Floats:
    """Whatever may tell bodies apart, [O, L]: colour, size, shape and name, and whether actions drive them."""
    return np.array(
        [
            [*body.color, np.log(body.radius), body.driven, *_code(body.shape), *_code(body.name)]
            for body in scene.bodies
        ]
    )


@lru_cache(maxsize=1024)
def _code(text: str) -> Floats:
    return np.random.default_rng(derive("probe", text)).normal(size=CODE_LENGTH)
