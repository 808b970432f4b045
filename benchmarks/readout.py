"""How well the readout finds bodies at 128 px, on clean and on degraded frames: `make bench`."""

import argparse
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from scipy.ndimage import gaussian_filter

from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.render.raycast import RayCaster
from wmladder.envs.tabletop.furniture import as_primitives
from wmladder.envs.tabletop.planar import from_planar, planar_poses
from wmladder.ladder.core.reading import DOUBLED, FOUND, MISSING
from wmladder.ladder.readout.base import get_readout
from wmladder.scenarios.core.drawing import make_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.core.mix import DEFAULT_MIX
from wmladder.scenarios.tabletop.looks import palettes

SIZE = (128, 128)
READOUT = get_readout("likeness")


def h264(frames):
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "clip.mp4"))
        writer = imageio_ffmpeg.write_frames(path, SIZE, fps=10, quality=None, output_params=["-crf", "23"])
        writer.send(None)
        writer.send(frames)
        writer.close()
        reader = imageio_ffmpeg.read_frames(path)
        next(reader)
        return np.frombuffer(b"".join(reader), np.uint8).reshape(frames.shape)


def rounded(values):
    return np.clip(np.round(values), 0, 255).astype(np.uint8)


DAMAGE = {
    "clean": lambda frames: frames,
    "H.264, crf 23": h264,
    "blur, 1.5 px": lambda frames: rounded(gaussian_filter(frames.astype(np.float32), (0, 1.5, 1.5, 0))),
    "10% brighter": lambda frames: rounded(frames * 1.1),
    "10% darker": lambda frames: rounded(frames * 0.9),
}


def tampering(branch, rng):
    """Whether an erased and a doubled body are reported, in frames that show it at least by half."""
    scene = branch.scene
    clip = branch.clip
    poses = planar_poses(clip)
    caster = shared_renderer(scene, SIZE)
    erased, doubled = [], []
    for index, body in enumerate(scene.bodies):
        shown = caster.film(clip).visible[:, index] >= 0.5
        without = clip.without(np.arange(len(scene.bodies)) == index)
        erased += list(READOUT.read(scene, caster.frames(without)).status[shown, index] == MISSING)
        # The copy lands anywhere that it does not overlap the body, touching included.
        copy = poses[:, index].copy()
        copy[:, :2] = rng.uniform(-0.43, 0.43, (len(poses), 2))
        twin = replace(body, name="copy", shape="puck" if body.shape == "pusher" else body.shape)
        crowded = replace(scene, bodies=(*scene.bodies, twin))
        with_copy = from_planar(crowded, np.concatenate([poses, copy[:, None]], axis=1))
        footage = RayCaster(as_primitives(crowded), SIZE).film(with_copy)
        apart = np.linalg.norm(copy[:, :2] - poses[:, index, :2], axis=-1) >= 2 * body.reach
        both = apart & (footage.visible[:, [index, -1]] >= 0.5).all(axis=1)
        doubled += list(READOUT.read(scene, footage.frames).status[both, index] == DOUBLED)
    return erased, doubled


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=160)
    names = [name for name, weight in DEFAULT_MIX.weights.items() for _ in range(weight)]
    rng = np.random.default_rng(0)
    errors, yaws, tampered, seconds = defaultdict(list), defaultdict(list), ([], []), np.zeros(2)
    for index in range(parser.parse_args().scenes):
        branch = make_case(CaseId(names[index % len(names)], index)).first
        scene = branch.scene
        clip = branch.clip
        palette = next(name for name, entry in palettes().items() if entry.pusher == scene.bodies[0].color)
        caster = shared_renderer(scene, SIZE)
        READOUT.read(scene, caster.frames(clip[:1]))
        start = time.process_time()
        footage = caster.film(clip)
        middle = time.process_time()
        READOUT.read(scene, footage.frames)
        seconds += (middle - start, time.process_time() - middle)
        shown = footage.visible >= 0.5
        truth = scene.camera.project(clip.positions, SIZE)
        for name, damage in DAMAGE.items():
            reading = READOUT.read(scene, damage(footage.frames))
            miss = np.linalg.norm(scene.camera.project(reading.positions, SIZE) - truth, axis=-1)
            errors[name, palette] += list(np.where(reading.status == FOUND, miss, np.inf)[shown])
            errors[name, "covered"] += list(
                np.where(reading.status == FOUND, miss, np.inf)[shown & (footage.visible < 0.9)]
            )
            turn = (reading.orientations[..., 2] - clip.orientations[..., 2] + np.pi / 2) % np.pi - np.pi / 2
            yaws[name] += list(np.degrees(np.abs(turn[shown & np.isfinite(turn)])))
        for results, more in zip(tampered, tampering(branch, rng), strict=True):
            results += more

    print(f"{'frames':15} {'median px':>10} {'found':>8} {'partly covered px':>18} {'yaw deg':>8}  (worst palette)")
    for name in DAMAGE:
        median = max(np.median(errors[name, palette]) for palette in palettes())
        found = min(np.isfinite(errors[name, palette]).mean() for palette in palettes())
        covered = np.median(errors[name, "covered"])
        print(f"{name:15} {median:10.3f} {found:8.2%} {covered:18.3f} {np.median(yaws[name]):8.2f}")
    print(f"erased bodies reported:  {np.mean(tampered[0]):.2%} of {len(tampered[0])}")
    print(f"doubled bodies reported: {np.mean(tampered[1]):.2%} of {len(tampered[1])}")
    print(f"readout time / ray caster time: {seconds[1] / seconds[0]:.2f}")


if __name__ == "__main__":
    main()
