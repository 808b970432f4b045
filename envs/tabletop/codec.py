"""Format 1 of tabletop scenes and trajectories. Every key and label here is released, and must stay."""

from collections.abc import Mapping
from typing import Any

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.core.camera import Camera
from wmladder.envs.core.codec import CAMERA_KEYS, Codec, Record, constructor_text, pick, unpick
from wmladder.envs.core.trajectory import Trajectory
from wmladder.envs.render.primitives import Fixture, Paint
from wmladder.envs.tabletop.planar import from_planar, planar_poses, planar_rates
from wmladder.envs.tabletop.scene import Look, TabletopBody, TabletopScene, Zone

BODY_KEYS = ("name", "shape", "size", "color", "position", "yaw", "velocity", "spin", "mass", "friction", "clearance")
FIXTURE_KEYS = ("shape", "center", "size", "paint", "yaw", "solid")
PAINT_KEYS = ("color", "accent", "pattern", "period")
ZONE_KEYS = ("center", "size", "yaw", "gust", "swerve", "odds")
LOOK_KEYS = ("floor", "wall", "backdrop", "light", "ambient", "camera")
SEED_LABELS = {
    "bodies": "Body",
    "fixtures": "Fixture",
    "paint": "Paint",
    "zones": "Zone",
    "look": "Look",
    "floor": "Paint",
    "camera": "Camera",
}


class TabletopCodec(Codec[TabletopScene]):
    def encode_scene(self, scene: TabletopScene) -> Record:
        return {
            "bodies": [pick(body, BODY_KEYS) for body in scene.bodies],
            "fixtures": [_encode_fixture(fixture) for fixture in scene.fixtures],
            "zones": [pick(zone, ZONE_KEYS) for zone in scene.zones],
            "look": _encode_look(scene.look),
        }

    def decode_scene(self, record: Mapping[str, Any]) -> TabletopScene:
        return TabletopScene(
            bodies=tuple(TabletopBody(**unpick(body, BODY_KEYS)) for body in record["bodies"]),
            fixtures=tuple(_decode_fixture(fixture) for fixture in record["fixtures"]),
            zones=tuple(Zone(**unpick(zone, ZONE_KEYS)) for zone in record["zones"]),
            look=_decode_look(record["look"]),
        )

    def reads_unnamed(self, record: Mapping[str, Any]) -> bool:
        return record.keys() == {"bodies", "fixtures", "zones", "look"}

    def seed_text(self, scene: TabletopScene) -> str:
        return constructor_text("Scene", self.encode_scene(scene), SEED_LABELS)

    def encode_trajectory(self, scene: TabletopScene, trajectory: Trajectory) -> dict[str, Array]:
        return {"poses": planar_poses(trajectory), "velocities": planar_rates(trajectory)}

    def decode_trajectory(self, scene: TabletopScene, arrays: Mapping[str, Array]) -> Trajectory:
        return from_planar(scene, arrays["poses"], arrays["velocities"])

    def poses(self, clip: Trajectory) -> Floats:
        return planar_poses(clip)

    def positions(self, scene: TabletopScene, poses: Floats) -> Floats:
        return scene.lift(poses[..., :2])

    def encode_action_bounds(self, scene: TabletopScene) -> list[Any]:
        return [-1, 1]


def _encode_fixture(fixture: Fixture) -> Record:
    record = pick(fixture, FIXTURE_KEYS)
    record["paint"] = pick(fixture.paint, PAINT_KEYS)
    return record


def _decode_fixture(record: Mapping[str, Any]) -> Fixture:
    arguments = unpick(record, FIXTURE_KEYS)
    arguments["paint"] = Paint(**unpick(record["paint"], PAINT_KEYS))
    return Fixture(**arguments)


def _encode_look(look: Look) -> Record:
    record = pick(look, LOOK_KEYS)
    record["floor"] = pick(look.floor, PAINT_KEYS)
    record["camera"] = pick(look.camera, CAMERA_KEYS)
    return record


def _decode_look(record: Mapping[str, Any]) -> Look:
    arguments = unpick(record, LOOK_KEYS)
    arguments["floor"] = Paint(**unpick(record["floor"], PAINT_KEYS))
    arguments["camera"] = Camera(**unpick(record["camera"], CAMERA_KEYS))
    return Look(**arguments)
