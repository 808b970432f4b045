"""Format 1 of workbench scenes. Every key here is released, and must stay."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from wmladder.envs.core.camera import Camera
from wmladder.envs.core.codec import CAMERA_KEYS, Codec, Record, pick, unpick
from wmladder.envs.render.solids.parts import Material, Part
from wmladder.envs.workbench.scene import Fixture, Hand, Look, Patch, Solid, WorkbenchScene

BODY_KEYS = ("name", "shape", "size", "color", "position", "turn", "velocity", "spin", "mass", "friction", "bounce")
HAND_KEYS = ("tip", "yaw", "opening")
PART_KEYS = ("shape", "size", "center", "turn")
FIXTURE_KEYS = (*PART_KEYS, "solid", "bounce")
MATERIAL_KEYS = ("color", "texture", "period", "gloss")
PATCH_KEYS = ("center", "size", "yaw", "jolt")
LIGHT_KEYS = ("light", "ambient")
SCENE_KEYS = ("task", "gravity")

PartT = TypeVar("PartT", bound=Part)


class WorkbenchCodec(Codec[WorkbenchScene]):
    def encode_scene(self, scene: WorkbenchScene) -> Record:
        return {
            "kind": scene.kind,
            "bodies": [pick(body, BODY_KEYS) for body in scene.bodies],
            "hand": pick(scene.hand, HAND_KEYS),
            "fixtures": [_encode_part(fixture, FIXTURE_KEYS) for fixture in scene.fixtures],
            "patches": [pick(patch, PATCH_KEYS) for patch in scene.patches],
            "look": _encode_look(scene.look),
            **pick(scene, SCENE_KEYS),
        }

    def decode_scene(self, record: Mapping[str, Any]) -> WorkbenchScene:
        return WorkbenchScene(
            bodies=tuple(Solid(**unpick(body, BODY_KEYS)) for body in record["bodies"]),
            hand=Hand(**unpick(record["hand"], HAND_KEYS)),
            fixtures=tuple(_decode_part(Fixture, fixture, FIXTURE_KEYS) for fixture in record["fixtures"]),
            patches=tuple(Patch(**unpick(patch, PATCH_KEYS)) for patch in record["patches"]),
            look=_decode_look(record["look"]),
            **unpick(record, SCENE_KEYS),
        )


def _encode_part(part: Part, keys: Sequence[str]) -> Record:
    return {**pick(part, keys), "material": pick(part.material, MATERIAL_KEYS)}


def _decode_part(kind: type[PartT], record: Mapping[str, Any], keys: Sequence[str]) -> PartT:
    return kind(**unpick(record, keys), material=Material(**unpick(record["material"], MATERIAL_KEYS)))


def _encode_look(look: Look) -> Record:
    return {
        "bench": pick(look.bench, MATERIAL_KEYS),
        "rim": pick(look.rim, MATERIAL_KEYS),
        "room": [_encode_part(part, PART_KEYS) for part in look.room],
        "camera": pick(look.camera, CAMERA_KEYS),
        **pick(look, LIGHT_KEYS),
    }


def _decode_look(record: Mapping[str, Any]) -> Look:
    return Look(
        bench=Material(**unpick(record["bench"], MATERIAL_KEYS)),
        rim=Material(**unpick(record["rim"], MATERIAL_KEYS)),
        room=tuple(_decode_part(Part, part, PART_KEYS) for part in record["room"]),
        camera=Camera(**unpick(record["camera"], CAMERA_KEYS)),
        **unpick(record, LIGHT_KEYS),
    )
