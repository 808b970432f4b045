"""Shortcuts for rung 7, which asks for predictions that a planner can act on."""

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.ladder.models.interface import ModelSpec, Query
from wmladder.ladder.selftest.shortcuts.common import direction, read_row
from wmladder.ladder.selftest.shortcuts.rollout import NoObstacles, OuterWallsOnly


class EmptyTable(NoObstacles):
    """Plans with discs that bounce off each other, but sees no wall, bar or other obstacle."""


class WishfulSlide:
    """Slides the goal's body to the goal as far as the actions aim at that body, without any contact."""

    spec = ModelSpec(inputs=("camera", "objects", "positions", "goal"))

    def predict(self, query: Query) -> dict[str, Floats]:
        positions = OuterWallsOnly().predict(query)["positions"]
        if query.goal is None:
            return {"positions": positions}
        for index, body in enumerate(query.goal["body"]):
            if body == 0:
                continue
            row = read_row(query, index)
            towards_body = direction(row.position(body) - row.position(0))
            aim = max((row.actions.mean() / towards_body).real, 0.0)
            progress = min(aim, 1.0) * row.steps / query.horizon
            path = positions[index, :, body, :2]
            path += progress[:, np.newaxis] * (query.goal["position"][index, :2] - path)
        return {"positions": positions}
