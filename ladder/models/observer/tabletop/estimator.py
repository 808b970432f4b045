"""From a query on the tabletop to a belief."""

from collections.abc import Mapping
from dataclasses import replace

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.resize import resize
from wmladder.envs.tabletop.planar import from_planar
from wmladder.envs.tabletop.scene import TabletopScene
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.models.observer.base import Estimator, register_estimator
from wmladder.ladder.models.observer.tabletop.belief import Belief
from wmladder.ladder.models.observer.tabletop.estimating import estimate
from wmladder.ladder.models.observer.tabletop.refining import refined
from wmladder.ladder.models.observer.tabletop.sightings import Sightings, static_scene
from wmladder.ladder.readout.base import Context
from wmladder.ladder.readout.filmed import FilmedCase


class TabletopEstimator(Estimator[TabletopScene]):
    kind = TabletopScene.kind

    def static_scene(self, scene: TabletopScene) -> TabletopScene:
        return static_scene(scene)

    def estimate(
        self, scene: TabletopScene, filmed: FilmedCase, fields: Mapping[str, Array], actions: Floats
    ) -> Belief:
        return estimate(scene, _sightings(scene, filmed, fields), actions)


def _sightings(scene: TabletopScene, filmed: FilmedCase, fields: Mapping[str, Array]) -> Sightings:
    """What a query's fields show of a static scene."""
    frames = resize(fields["frames"], filmed.read_size)
    reading = filmed.readout.read(scene, frames, Context(sizes=filmed.sizes))
    if "positions" in fields:  # they are exact, but do not tell how a body is turned
        return Sightings.of(
            scene, replace(Reading.of_positions(fields["positions"]), orientations=reading.orientations)
        )

    def draw(poses: Floats) -> Frames:
        return filmed.through_model(filmed.renderer(scene).frames(from_planar(scene, poses)))

    return refined(Sightings.of(scene, reading), frames, draw, filmed.pixel)


register_estimator(TabletopEstimator())
