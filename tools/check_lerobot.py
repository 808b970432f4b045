"""Export a training set of each kind of world, and compare what LeRobot's own loader gives with `wmladder.load`.

Usage: python tools/check_lerobot.py PYTHON, where PYTHON has LeRobot.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import wmladder
from wmladder.ladder.data.export import export

ROOT = Path(__file__).parent.parent
SOURCES = {
    "workbench": {"world": "workbench"},
    "tabletop": {},
    "outside task": {"scenarios": "gym:InvertedPendulum-v5,quality=cpu"},
    "own task": {"scenarios": f"{ROOT}/tests/toy/toy_task.py:shove"},
}
EPISODES = 6


def read_with_lerobot(python: str, training_set: Path, scratch: Path) -> dict[str, np.ndarray]:
    export(training_set, scratch / "export", "lerobot", progress=False)
    command = [python, ROOT / "tools/read_lerobot.py", scratch / "export/train", scratch / "read.npz"]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HOME": str(scratch / "cache")}
    subprocess.run(command, check=True, env=os.environ | offline)
    return dict(np.load(scratch / "read.npz"))


def check(name: str, python: str, training_set: Path, scratch: Path) -> None:
    read = read_with_lerobot(python, training_set, scratch)
    dataset = wmladder.load(training_set)
    for index, episode in enumerate(dataset):
        own = {key: values[read["episode_index"] == index] for key, values in read.items()}
        frames = np.rint(255 * own["observation.images.camera"]).transpose(0, 2, 3, 1)
        np.testing.assert_array_equal(frames, episode.pixels)
        np.testing.assert_array_equal(own["action"][:-1].reshape(episode.actions.shape), episode.actions)
        if (proprio := dataset.proprio(index)) is not None:
            np.testing.assert_array_equal(own["observation.state"], proprio)
    print(f"{name}: {len(read['index'])} frames, actions and states are equal. The first task: {read['task'][0]}")


def main() -> None:
    [python] = sys.argv[1:]
    for name, options in SOURCES.items():
        with tempfile.TemporaryDirectory() as folder:
            made = wmladder.generate("train", Path(folder, "set"), episodes=EPISODES, progress=False, **options)
            check(name, python, made, Path(folder))
    with tempfile.TemporaryDirectory() as folder:
        check("first release", python, ROOT / "tests/formats/training-1", Path(folder))


if __name__ == "__main__":
    main()
