"""How well the tabletop's readout reads exact motion, on clean and on spoiled frames: `make readout`."""

import argparse
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import imageio_ffmpeg
import numpy as np

from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.tabletop.planar import from_planar, planar_poses
from wmladder.envs.tabletop.scene import TABLE_HALF
from wmladder.ladder.core.reading import DOUBLED, FOUND, MISSING
from wmladder.ladder.models.flaws.drawing import SENSOR, Clip, Spoiling
from wmladder.ladder.models.flaws.registry import all_spoilings
from wmladder.ladder.readout.base import Context, get_readout
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.mix import PRACTICE_MIX
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.tabletop.looks import palettes

READOUT = get_readout("likeness")
SPOILINGS = all_spoilings()
PLAINLY_VISIBLE = 0.5  # share of a body
STRENGTHS = (1.1, 1.25, 1.5, 2, 3, 4, 6, 8)  # at which a spoiling is tried until the readout breaks
ENOUGH_FOUND = 0.98
MOST_ERROR = 0.5  # px at 128 px; the median's limit, but for frames that were shrunk
MIXED = 3  # spoilings in a mixture


def h264(clip, _strength, _rng):
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "clip.mp4"))
        writer = imageio_ffmpeg.write_frames(path, clip.size, fps=10, quality=None, output_params=["-crf", "23"])
        writer.send(None)
        writer.send(np.ascontiguousarray(clip.frames))
        writer.close()
        reader = imageio_ffmpeg.read_frames(path)
        next(reader)
        return np.frombuffer(b"".join(reader), np.uint8).reshape(clip.frames.shape)


def only(spoiling, strength=1.0):
    return lambda _rng: [(spoiling, strength)]


def mixture(rng):
    """Some of the spoilings, each at a half to the whole of its strength."""
    names = rng.choice([name for name in SPOILINGS if name != "shrink"], MIXED, replace=False)
    chosen = sorted((SPOILINGS[name] for name in names), key=lambda spoiling: spoiling.stage)
    return [(spoiling, rng.uniform(0.5, 1)) for spoiling in chosen]


@dataclass
class Tally:
    errors: dict = field(default_factory=lambda: defaultdict(list))  # px by palette; infinite if not found
    yaws: list = field(default_factory=list)  # degrees
    covered: list = field(default_factory=list)  # whether the error is within twice the stated uncertainty
    erased: list = field(default_factory=list)
    doubled: list = field(default_factory=list)
    touching: list = field(default_factory=list)
    seconds: float = 0.0
    frames: int = 0

    @property
    def found(self):
        return min(np.isfinite(errors).mean() for errors in self.errors.values())

    @property
    def median(self):
        return max(np.median(errors) for errors in self.errors.values())


class Trial:
    """One scene's true future, in one palette and at one size."""

    def __init__(self, index, side):
        branch = make_case(PRACTICE_MIX.case_id(0, "validation", index)._replace(split="test")).first
        self.palette = list(palettes())[index % len(palettes())]
        palette = palettes()[self.palette]
        colors = [palette.pusher, *np.roll(palette.objects, index // len(palettes()), axis=0).tolist()]
        bodies = [replace(body, color=tuple(color)) for body, color in zip(branch.scene.bodies, colors, strict=False)]
        self.scene = replace(branch.scene, bodies=tuple(bodies))
        self.index = index
        self.size = (side, side)
        self.past = branch.past
        self.path = branch.runs[0]

    def spoiled(self, recipe, scene, path):
        """The frames of a path, and the share of each body that they show."""
        footage = shared_renderer(scene, self.size).film(path)
        clip = Clip(footage.frames, scene, path)
        for spoiling, strength in recipe(np.random.default_rng(self.index)):
            clip = spoiling(clip, strength, derive(self.index, spoiling.name))
        return clip.frames, footage.visible >= PLAINLY_VISIBLE

    def read(self, frames):
        return READOUT.read(self.scene, frames, Context(self.past))

    def measure(self, recipe, tally):
        frames, shown = self.spoiled(recipe, self.scene, self.path)
        start = time.process_time()
        reading = self.read(frames)
        tally.seconds += time.process_time() - start
        tally.frames += len(frames)
        project = self.scene.camera.project
        miss = np.linalg.norm(project(reading.positions, self.size) - project(self.path.positions, self.size), axis=-1)
        found = reading.status == FOUND
        tally.errors[self.palette] += list(np.where(found, miss, np.inf)[shown])
        metres = np.linalg.norm(reading.positions - self.path.positions, axis=-1)
        tally.covered += list((metres < 2 * reading.uncertainty)[shown & found])
        turn = (reading.orientations[..., 2] - self.path.orientations[..., 2] + np.pi / 2) % np.pi - np.pi / 2
        tally.yaws += list(np.degrees(np.abs(turn[shown & np.isfinite(turn)])))
        return shown

    def tamper(self, recipe, shown, tally):
        """Erase one body; give it a copy anywhere on the table; and give it one that touches it."""
        count = len(self.scene.bodies)
        body = self.index // len(palettes()) % count
        frames, _ = self.spoiled(recipe, self.scene, self.path.without(np.arange(count) == body))
        tally.erased += list(self.read(frames).status[shown[:, body], body] == MISSING)

        rng = np.random.default_rng(self.index)
        reach = self.scene.bodies[body].reach
        anywhere = rng.uniform(reach - TABLE_HALF, TABLE_HALF - reach, (len(self.path), 2))
        tally.doubled += self.doubles(recipe, body, anywhere)
        heading = rng.uniform(0, 2 * np.pi)
        beside = self.path.positions[:, body, :2] + 2.01 * reach * np.array([np.cos(heading), np.sin(heading)])
        tally.touching += self.doubles(recipe, body, beside)

    def doubles(self, recipe, body, places):
        """Whether a body is reported doubled, in the frames where it and its copy show and the copy is in no body."""
        original = self.scene.bodies[body]
        copy = replace(original, name="copy", shape="puck" if original.shape == "pusher" else original.shape)
        crowded = replace(self.scene, bodies=(*self.scene.bodies, copy))
        poses = planar_poses(self.path)
        copy_poses = np.column_stack([places, poses[:, body, 2]])
        path = from_planar(crowded, np.concatenate([poses, copy_poses[:, None]], axis=1))
        frames, shown = self.spoiled(recipe, crowded, path)
        gaps = np.linalg.norm(places[:, None] - poses[..., :2], axis=-1)
        free = (gaps >= original.reach + np.array([other.reach for other in self.scene.bodies])).all(axis=1)
        on_table = np.abs(places).max(axis=1) <= TABLE_HALF - original.reach
        counted = free & on_table & shown[:, body] & shown[:, -1]
        return list(self.read(frames).status[counted, body] == DOUBLED)


def run(trials, recipe, tampering):
    tally = Tally()
    for trial in trials:
        shown = trial.measure(recipe, tally)
        if tampering:
            trial.tamper(recipe, shown, tally)
    return tally


def breaking_point(trials, spoiling):
    """The least strength at which too few bodies are found, or their median error is too large."""
    limit = np.inf if spoiling.name == "shrink" else MOST_ERROR * trials[0].size[0] / 128
    for strength in STRENGTHS:
        tally = run(trials, only(spoiling, strength), tampering=False)
        if tally.found < ENOUGH_FOUND or tally.median > limit:
            return f"{strength:g}"
    return f"over {STRENGTHS[-1]:g}"


def found_in_nothing(trials):
    """How many bodies are found in blank frames and in noise, and how many were looked for."""
    statuses = []
    for trial in trials:
        rng = np.random.default_rng(trial.index)
        shape = (4, *trial.size, 3)
        blank = np.broadcast_to(rng.integers(256, size=(4, 1, 1, 3)), shape)
        for frames in (blank, rng.integers(256, size=shape), np.clip(rng.normal(128, 12, shape), 0, 255)):
            statuses += list(trial.read(frames.astype(np.uint8)).status.ravel())
    return int(np.sum(np.array(statuses) != MISSING)), len(statuses)


def print_table(scenes, side, breaks):
    trials = [Trial(index, side) for index in range(scenes)]
    recipes = {"clean": lambda _rng: []}
    recipes |= {name: only(spoiling) for name, spoiling in SPOILINGS.items()}
    recipes |= {"H.264": only(Spoiling(h264, SENSOR)), "mixtures": mixture}
    for name in ("clean", "blur"):
        run(trials[:2], recipes[name], tampering=True)  # compiles
    print(f"\n{side} px, {scenes} scenes. Found and median are the worst palette's.")
    columns = ("found", "median px", "yaw deg", "covered", "erased", "doubled", "touching", "ms/frame", "breaks at")
    print(f"{'frames':10}" + "".join(f"{column:>10}" for column in columns))
    for name, recipe in recipes.items():
        tally = run(trials, recipe, tampering=True)
        shares = (tally.covered, tally.erased, tally.doubled, tally.touching)
        cells = [f"{tally.found:.2%}", f"{tally.median:.3f}", f"{np.median(tally.yaws):.1f}"]
        cells += [f"{np.mean(hits):.1%}" for hits in shares]
        cells.append(f"{1000 * tally.seconds / tally.frames:.2f}")
        if breaks and name in SPOILINGS:
            cells.append(breaking_point(trials[:breaks], SPOILINGS[name]))
        print(f"{name:10}" + "".join(f"{cell:>10}" for cell in cells), flush=True)
    bodies = sum(map(len, tally.errors.values()))
    print(f"Each row has {bodies} bodies, {len(tally.erased)} erased, {len(tally.doubled)} doubled and", end=" ")
    print(f"{len(tally.touching)} touching.")
    print("In blank frames and noise, {} of {} bodies are found.".format(*found_in_nothing(trials)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=64)
    parser.add_argument("--sizes", type=int, nargs="+", default=(128, 64))
    parser.add_argument("--break-scenes", type=int, default=16, help="on which breaking points are sought; 0 for none")
    args = parser.parse_args()
    for side in args.sizes:
        print_table(args.scenes, side, args.break_scenes)


if __name__ == "__main__":
    main()
