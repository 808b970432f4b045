"""Built-in models. They run in the workers, and results label them privileged."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from wmladder.ladder.core.exchange import PIXELS, Answer, Request
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.flaws import FLAWS
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.readout.filmed import Reference


@dataclass(frozen=True)
class BuiltinModel:
    """The oracle or a planted flaw. Its frames are read like any other model's."""

    name: str
    strength: float | None = None  # default: the flaw's own
    track: str = PIXELS

    spec: ClassVar[ModelSpec] = ModelSpec()
    privileged: ClassVar[bool] = True
    probe_report: ClassVar[None] = None

    @property
    def identity(self) -> str:
        return repr(self)

    def answer(self, reference: Reference, request: Request) -> Answer:
        flaw, access = FLAWS[self.name], SimulatorAccess(reference, request)
        paths = flaw.paths(access, flaw.strength if self.strength is None else self.strength)
        paths = paths[:, request.steps(paths.shape[1])]
        scene, count = access.scene, len(access.scene.bodies)
        if self.track != PIXELS:
            # Positions have no room for a copy, so a doubled body is given as what it would be read as.
            paths[np.isfinite(paths[:, :, count:, 0]).any(axis=-1), access.subject] = np.nan
            return Answer(positions=scene.positions(paths[:, :, :count]))
        if paths.shape[2] > count:
            scene = replace(scene, bodies=(*scene.bodies, replace(scene.bodies[access.subject], name="copy")))
        return Answer(frames=reference.draw(scene, paths))
