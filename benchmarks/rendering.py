"""Frames per CPU-second of the ray caster and of mujoco.Renderer, on the same scenes: `make bench`.

The ray caster's time includes setting each scene up. MuJoCo's does not, which favours it.
"""

import argparse
import os
import sys
import time

os.environ.setdefault("MUJOCO_GL", "egl" if sys.platform == "linux" else "")

import mujoco
import numpy as np

from wmladder.envs.render.mjvisual import pose_bodies, visual_spec
from wmladder.envs.render.raycast import RayCaster
from wmladder.scenarios.case import CaseId
from wmladder.scenarios.registry import make_case


def time_ray_caster(scene, poses, size):
    start = time.process_time()
    RayCaster(scene, size).film(poses)
    return time.process_time() - start


def time_mujoco(scene, poses, size, tuned):
    model = visual_spec(scene, size).compile()
    if tuned:
        quality = model.vis.quality
        quality.shadowsize, quality.numslices, quality.numstacks, quality.numquads = 512, 12, 8, 1
    data = mujoco.MjData(model)
    with mujoco.Renderer(model, *size, max_geom=100) as renderer:
        for index, pose in enumerate([poses[0], *poses]):
            if index == 1:  # the first frame compiles shaders
                start = time.process_time()
            pose_bodies(scene, model, data, pose)
            renderer.update_scene(data, camera=0)
            renderer.render()
        return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=12)
    parser.add_argument("--size", type=int, default=128)
    arguments = parser.parse_args()
    size = (arguments.size, arguments.size)
    clips = [make_case(CaseId("pushing", index)).first for index in range(arguments.scenes)]
    time_ray_caster(clips[0].scene, clips[0].poses, size)  # loads the compiled code
    seconds = np.zeros(3)
    for clip in clips:
        scene, poses = clip.scene, clip.poses
        stock = time_mujoco(scene, poses[::7], size, tuned=False) / len(poses[::7]) * len(poses)
        seconds += (time_ray_caster(scene, poses, size), time_mujoco(scene, poses, size, tuned=True), stock)
    rates = sum(len(clip.poses) for clip in clips) / seconds
    for name, rate in zip(("ray caster", "mujoco.Renderer, tuned", "mujoco.Renderer, stock"), rates, strict=True):
        print(f"{name:24} {rate:8.0f} frames per CPU-second   ray caster / this = {rates[0] / rate:.0f}")


if __name__ == "__main__":
    main()
