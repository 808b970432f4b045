"""A training episode, and format 1 of its truth: arrays under its number in a shard's npz."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats, Frames
from wmladder.envs.core.kinds import decode_scene, encode_scene, kind_of
from wmladder.envs.core.renderer import Sight
from wmladder.envs.core.trajectory import Trajectory
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.store.archive import as_dict

ABOUT = "about"  # the name of an episode's record
ALWAYS = ("poses", "velocities", "visible", "hidden")
OPTIONAL = ("contacts", "masks", "depth", "qpos", "qvel", "rewards", "orientations")


@dataclass(frozen=True)
class Episode:
    """T frames of O bodies, of which on the tabletop the first is the pusher."""

    pixels: Frames  # uint8 [T, H, W, 3]
    actions: Floats  # float32 [T - 1, A]; actions[t] leads from frame t to frame t + 1
    positions: Floats  # [T, O, 3], world metres
    poses: Floats  # [T, O, (x, y, yaw)]
    velocities: Floats  # [T, O, (vx, vy, spin)]
    visible: Floats  # [T, O]; share of the body that shows
    hidden: Bools  # [T, O]; the frame would be the same without the body
    scenario: str
    scene: dict[str, Any]  # every parameter: bodies, fixtures, zones and look
    contacts: Bools | None = None  # [T - 1, O, O]; who touched whom after frame t, or on the diagonal a fixture
    masks: Array | None = None  # uint8 [T, H, W]; 0 for anything static, else 1 + the body's index
    depth: Floats | None = None  # float32 [T, H, W], metres
    # An outside task has these in place of contacts, and its poses are its positions.
    qpos: Floats | None = None  # [T, nq]
    qvel: Floats | None = None  # [T, nv]
    rewards: Floats | None = None  # [T - 1]; for each action, summed over its repeats
    # The workbench has this in place of contacts. Its poses are its positions too, and its velocities (vx, vy, vz).
    orientations: Floats | None = None  # [T, O, 3]; rotation vectors

    @property
    def events(self) -> list[tuple[int, str, tuple[str, ...]]]:
        """(frame, "contact" | "hide" | "reappear", bodies), in order. A contact is dated to the frame after it."""
        names = [body["name"] for body in self.scene["bodies"]]
        found: list[tuple[int, str, tuple[str, ...]]] = []
        if self.contacts is not None:
            onsets = np.diff(self.contacts.astype(int), axis=0, prepend=0) > 0
            for frame, first, second in np.argwhere(np.triu(onsets)).tolist():
                bodies = (names[first],) if first == second else (names[first], names[second])
                found.append((frame + 1, "contact", bodies))
        changes = np.diff(self.hidden.astype(int), axis=0)
        for frame, body in np.argwhere(changes).tolist():
            found.append((frame + 1, "hide" if changes[frame, body] > 0 else "reappear", (names[body],)))
        return sorted(found)


def encode_truth(case: Case, name: str, clip: Trajectory, sight: Sight) -> dict[str, Any]:
    """The arrays, and the record, of the episode that shows one branch of a case."""
    branch = case.branches[name]
    kind = kind_of(branch.scene)
    about = {
        "scenario": case.id.scenario,
        "index": case.id.index,
        "branch": name,
        "seed": branch.snapshot.seed,
        "scene": encode_scene(branch.scene),
        "rejected": case.rejected,
    }
    return {
        ABOUT: about,
        "poses": kind.codec.poses(clip),
        **kind.episode_arrays(branch.scene, clip, branch.actions),
        "visible": sight.visible,
        "hidden": sight.hidden,
    }


def decode_episode(truth: Mapping[str, Array], pixels: Frames, actions: Floats) -> Episode:
    about = as_dict(truth[ABOUT])
    scene = decode_scene(about["scene"])
    return Episode(
        pixels=pixels,
        actions=actions,
        positions=kind_of(scene).codec.positions(scene, truth["poses"]),
        scenario=about["scenario"],
        scene=about["scene"],
        **{key: truth[key] for key in ALWAYS},
        **{key: truth[key] for key in OPTIONAL if key in truth},
    )
