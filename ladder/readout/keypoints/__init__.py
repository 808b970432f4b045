"""The readout for outside scenes, whose parts colour cannot tell apart: a small network for each rig.

It learns from the simulator's own frames when first needed, and is cached. It reads each frame on its own, and finds
each part once or not at all: it cannot report a double.
"""

import sys
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from wmladder.envs.core.arrays import Frames
from wmladder.envs.core.cache import cache_folder
from wmladder.envs.core.errors import InputError
from wmladder.envs.tasks.scene import OutsideScene, TaskSpec
from wmladder.envs.tasks.shared import shared_simulator
from wmladder.ladder.core.reading import Reading
from wmladder.ladder.core.resize import resize
from wmladder.ladder.core.threads import one_thread
from wmladder.ladder.readout.keypoints import training
from wmladder.ladder.readout.keypoints.network import SIZE, Keypoints, to_positions
from wmladder.scenarios.core.seeds import derive
from wmladder.scenarios.runtime.provenance import versions
from wmladder.scenarios.store.archive import read_archive, write_archive

BATCH = 64  # frames
SOURCES = ("ladder/readout/keypoints/*.py", "ladder/stats/images.py", "envs/outside/*.py", "scenarios/outside.py")


@torch.no_grad()
@one_thread()
def read_keypoints(scene: OutsideScene, frames: Frames) -> Reading:
    network, small = _network(replace(scene.rig, draft=False)), np.ascontiguousarray(resize(frames, (SIZE, SIZE)))
    found = [network(batch.float())[:2] for batch in torch.split(torch.tensor(small), BATCH)]
    points, present = (torch.cat(part).numpy() for part in zip(*found, strict=True))
    return Reading.of_positions(np.where(present[..., None] > 0, to_positions(scene, points.astype(float)), np.nan))


@lru_cache(maxsize=4)
def _network(rig: TaskSpec) -> Keypoints:
    root, blank = Path(__file__).parents[3], shared_simulator(rig).blank
    sources = [path for pattern in SOURCES for path in root.glob(pattern)]
    path = cache_folder(sources) / f"keypoints-{derive(blank, training.LESSONS, training.STEPS, versions()):x}.npz"
    with ExitStack() as stack, torch.random.fork_rng([]):
        with suppress(OSError):  # without a cache it is only slower
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock")))  # one process learns, and the others wait
        torch.manual_seed(0)
        network = Keypoints(len(blank.bodies))
        with suppress(InputError), read_archive(path) as archive:
            network.load_state_dict({name: torch.from_numpy(archive[name]) for name in archive})
            return network.eval()
        print(f"Training a readout for {rig.label}, which takes a few minutes the first time.", file=sys.stderr)
        with torch.enable_grad():
            training.train(network, rig)
        with suppress(InputError), write_archive(path) as add:
            for name, tensor in network.state_dict().items():
                add(name, tensor.numpy())
    return network.eval()
