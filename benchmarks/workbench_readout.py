"""How well, and how fast, the workbench's readout reads true motion in clean and in spoiled frames."""

import argparse
import time

import numpy as np

from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.workbench.geometry import matrix, turn_between
from wmladder.ladder.core.reading import FOUND
from wmladder.ladder.models.flaws.drawing import Clip
from wmladder.ladder.models.flaws.registry import all_spoilings
from wmladder.ladder.readout.base import Context, get_readout
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId

SCENARIOS = ("place", "push", "roll", "stack", "topple", "cup", "screen", "ridge", "mass", "container")
PLAINLY = 0.5  # share of a body that shows
NEAR = 3  # px, within which a body counts as found
ASKED = {"fade": 5 / 7, "cast": 0.6, "blur": 0.5, "noise": 2 / 3}  # strengths
ROWS = {
    "clean": {},
    "alone": {},
    "noise of 8 levels": {"noise": ASKED["noise"]},
    "blur of 2 px": {"blur": ASKED["blur"]},
    "a 6% cast": {"cast": ASKED["cast"]},
    "50% opacity": {"fade": ASKED["fade"]},
    "all four": ASKED,
    "pale": {"pale": 1},
    "vivid": {"vivid": 1},
    "hue-drift": {"hue-drift": 1},
    "pan": {"pan": 1},
    "zoom": {"zoom": 1},
    "erased": {},
}


def measure(row, branch, size):
    """The errors across the view, in depth and in angle of each body that plainly shows, and the seconds a frame."""
    scene = branch.scene
    truth = branch.runs[0]
    renderer = shared_renderer(scene, (size, size))
    footage = renderer.film(truth)
    clip = Clip(footage.frames, scene, truth)
    counted = footage.visible >= PLAINLY
    if row == "erased":
        erased = np.arange(len(scene.bodies)) == 2
        clip = Clip(renderer.frames(truth.without(erased)), scene, truth)
        counted &= erased
    for name, strength in ROWS[row].items():
        clip = all_spoilings()[name](clip, strength, 0)
    began = time.process_time()
    if row == "alone":  # each frame without a past, and with no other frame to follow from
        readings = [get_readout("solids").read(scene, frame[None])[0] for frame in clip.frames]
        reading = type(readings[0]).stack(readings)
    else:
        reading = get_readout("solids").read(scene, clip.frames, Context(branch.past))
    seconds = time.process_time() - began
    pixels = np.linalg.norm(size * (truth.project(reading.positions) - truth.project(truth.positions)), axis=-1)
    read_range, true_range = (
        np.linalg.norm(own.positions - scene.camera.origin(), axis=-1) for own in (reading, truth)
    )
    angles = np.full(pixels.shape, np.nan)
    for index, body in enumerate(scene.bodies):
        read, true = (matrix(np.nan_to_num(own.orientations[:, index])) for own in (reading, truth))
        angles[:, index] = np.where(
            reading.status[:, index] == FOUND, np.degrees(turn_between(body, read, true)), np.nan
        )
    errors = np.stack([pixels, 1000 * np.abs(read_range - true_range), angles], axis=-1)
    return errors[counted], seconds / len(truth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", default=list(ROWS))
    parser.add_argument("--scenes", type=int, default=4, help="of each scenario")
    parser.add_argument("--size", type=int, default=128)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    ids = [CaseId(f"bench-{name}", index, options.seed) for name in SCENARIOS for index in range(options.scenes)]
    branches = [make_case(case_id).first for case_id in ids]
    measure("all four", branches[0], options.size)  # compiles
    print("| Frames | Bodies | Found (%) | Median error (px) | 95th percentile | Depth (mm) | Angle (°) | ms a frame |")
    for row in options.rows:
        parts, seconds = zip(*(measure(row, branch, options.size) for branch in branches), strict=True)
        errors = np.concatenate(parts)
        found = errors[:, 0] < (np.inf if row == "erased" else NEAR)
        figures = "| | | "
        if row != "erased":
            pixels, depth, angle = np.nanmedian(errors, axis=0)
            figures = f"{pixels:.3f} | {np.nanpercentile(errors[:, 0], 95):.2f} | {depth:.1f} | {angle:.1f}"
        print(
            f"| {row} | {len(errors)} | {100 * found.mean():.1f} | {figures} | {1000 * np.mean(seconds):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
