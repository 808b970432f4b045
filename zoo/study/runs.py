"""The study's training sets and runs. `python -m zoo.study.runs` makes those that are missing, or the named ones."""

import sys
from dataclasses import dataclass
from pathlib import Path

import wmladder
from zoo.networks.base import SIZE
from zoo.train import Run, checkpoint_path, train

DATA = Path("data/zoo")
FOLDER = Path("runs/zoo")
PUSHT = "examples/pusht/pusht.py:pusht"
WORLDS = {"tabletop": {}, "pusht": {"scenarios": PUSHT}, "workbench": {"world": "workbench"}}
EPISODES = {"tabletop": 4000, "pusht": 300, "workbench": 600}
FEW = 200  # episodes


@dataclass(frozen=True)
class Entry:
    family: str
    steps: tuple[int, ...]  # at which it is scored
    episodes: int | None = None
    seed: int = 0
    world: str = "tabletop"


RUNS = {
    "pldm-a": Entry("pldm", (300, 1200, 4000)),
    "lewm-a": Entry("lewm", (300, 1200, 4000)),
    "unet-a": Entry("unet", (500, 1500, 4000, 10000, 20000)),
    "dreamer-a": Entry("dreamer", (1500, 6000)),
    "diffusion-a": Entry("diffusion", (2000, 8000)),
    "unet-pusht": Entry("unet", (3000,), world="pusht"),
    "unet-workbench": Entry("unet", (4000,), world="workbench"),
    "unet-b": Entry("unet", (1500, 4000, 8000), FEW, seed=1),
    "pldm-b": Entry("pldm", (300, 1200), FEW, seed=1),
    "lewm-b": Entry("lewm", (300, 1200), FEW, seed=1),
    "dreamer-b": Entry("dreamer", (1500, 3000), FEW, seed=1),
    "unet-c": Entry("unet", (800, 2500, 6000), seed=2),
    "pldm-c": Entry("pldm", (600, 2000), seed=2),
    "lewm-c": Entry("lewm", (600, 2000), seed=2),
}


def checkpoints(name: str) -> list[Path]:
    return [checkpoint_path(FOLDER / name, step) for step in RUNS[name].steps]


def train_run(name: str) -> None:
    entry = RUNS[name]
    if all(path.exists() for path in checkpoints(name)):
        return
    data = DATA / entry.world
    wmladder.generate("train", data, episodes=EPISODES[entry.world], size=SIZE, workers=1, **WORLDS[entry.world])
    train(Run(entry.family, data.as_posix(), entry.episodes, entry.seed), entry.steps, FOLDER / name)


if __name__ == "__main__":
    for run_name in sys.argv[1:] or RUNS:
        train_run(run_name)
