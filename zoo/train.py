"""Train one of the zoo's models, and keep checkpoints on the way. The same command resumes.

python -m zoo.train unet data/zoo/tabletop --steps 500,2000 --out runs/zoo/unet
"""

import argparse
import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch.optim.swa_utils import AveragedModel

from zoo.clips import Clips
from zoo.networks.base import FAMILIES, STRIDE, Network, fast_arithmetic, network_class, read_about

WARM_UP = 100  # steps
SAVE_EVERY = 500  # steps
VALIDATION_BATCHES = 20
RESUME_FILE = "unfinished.safetensors"


@dataclass(frozen=True)
class Run:
    """One training run. Its learning rate stays level, so a checkpoint does not depend on how long the run goes on."""

    family: str
    data: str
    episodes: int | None = None  # the first so many; by default all
    seed: int = 0


def checkpoint_path(folder: Path, step: int) -> Path:
    return folder / f"{step:06d}.safetensors"


def train(run: Run, steps: Sequence[int], folder: Path) -> None:
    """Write a checkpoint after each of these numbers of steps. It holds a running mean of the weights."""
    wanted = [step for step in steps if not checkpoint_path(folder, step).exists()]
    for kept in folder.glob("*.safetensors"):
        if read_about(kept)["run"] != asdict(run):
            raise SystemExit(f"{kept} is of another run, {read_about(kept)['run']}. Choose another folder.")
    if not wanted:
        return
    design = network_class(run.family)
    clips = Clips(Path(run.data), "train", design.clip_length, run.episodes)
    held_out = Clips(Path(run.data), "validation", design.clip_length)
    trainer = Trainer(run, design, clips)
    if (folder / RESUME_FILE).exists():
        trainer.restore(folder / RESUME_FILE)
    if min(wanted) <= trainer.step:
        raise SystemExit(f"{folder} is past step {min(wanted)} already. Choose later steps, or another folder.")
    while trainer.step < max(wanted):
        trainer.advance()
        if trainer.step in wanted:
            loss = _validation_loss(trainer.mean.module, held_out)
            about = trainer.about() | {"validation_loss": loss}
            _write(checkpoint_path(folder, trainer.step), trainer.mean.module.state_dict(), about)
            print(f"{folder}: step {trainer.step}, {trainer.seconds:.0f} CPU-s, validation loss {loss:.4g}", flush=True)
        if trainer.step in wanted or trainer.step % SAVE_EVERY == 0:
            _write(folder / RESUME_FILE, trainer.state(), trainer.about())


class Trainer:
    def __init__(self, run: Run, design: type[Network], clips: Clips) -> None:
        torch.manual_seed(run.seed)
        self.run = run
        self.clips = clips
        self.network = design(STRIDE * clips.actions.shape[1])
        self.network.action_mean.copy_(clips.actions.mean(dim=0).repeat(STRIDE))
        self.network.action_std.copy_(clips.actions.std(dim=0).clamp(min=1e-3).repeat(STRIDE))
        self.mean = AveragedModel(self.network, multi_avg_fn=_average, use_buffers=True).eval()
        self.optimizer = torch.optim.AdamW(self.network.parameters(), betas=(0.9, 0.99), fused=True)
        self.step = 0
        self.seconds = 0.0  # of CPU time

    def advance(self) -> None:
        started = time.process_time()
        self.step += 1
        torch.manual_seed(self.run.seed * 10**9 + self.step)  # so that a resumed run draws the same
        self.optimizer.param_groups[0]["lr"] = self.network.learning_rate * min(self.step / WARM_UP, 1)
        with fast_arithmetic():
            loss = self.network.loss(*self.clips.sample(self.network.batch_size))
        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimizer.step()
        self.mean.update_parameters(self.network)
        self.seconds += time.process_time() - started

    def about(self) -> dict[str, object]:
        weights = sum(weight.numel() for weight in self.network.parameters())
        return {
            "run": asdict(self.run),
            "episodes": self.clips.episodes,
            "steps": self.step,
            "cpu_seconds": self.seconds,
            "weights": weights,
        }

    def state(self) -> dict[str, torch.Tensor]:
        moments = self.optimizer.state_dict()["state"]
        return {
            **self.network.state_dict(prefix="network/"),
            **self.mean.state_dict(prefix="mean/"),
            **{f"optimizer/{index}/{name}": value for index, own in moments.items() for name, value in own.items()},
        }

    def restore(self, path: Path) -> None:
        parts: dict[str, dict[str, torch.Tensor]] = {"network": {}, "mean": {}, "optimizer": {}}
        for key, value in load_file(path).items():
            part, name = key.split("/", 1)
            parts[part][name] = value
        self.network.load_state_dict(parts["network"])
        self.mean.load_state_dict(parts["mean"])
        weights = list(self.network.parameters())
        for key, value in parts["optimizer"].items():
            index, name = key.split("/")
            weight = weights[int(index)]
            # The fused optimizer takes a moment to lie in memory as its weight does.
            self.optimizer.state[weight][name] = value if name == "step" else torch.empty_like(weight).copy_(value)
        about = read_about(path)
        self.step = about["steps"]
        self.seconds = about["cpu_seconds"]


def _average(means: list[torch.Tensor], latest: list[torch.Tensor], count: torch.Tensor) -> None:
    """A mean over about the last twentieth of the steps so far."""
    for mean, value in zip(means, latest, strict=True):
        mean.copy_(mean.lerp(value, 20 / (20 + int(count))) if mean.is_floating_point() else value)


@torch.no_grad()
def _validation_loss(network: Network, clips: Clips) -> float:
    torch.manual_seed(0)
    return (
        sum(float(network.loss(*clips.sample(network.batch_size))) for _ in range(VALIDATION_BATCHES))
        / VALIDATION_BATCHES
    )


def _write(path: Path, tensors: dict[str, torch.Tensor], about: dict[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, partial, {"about": json.dumps(about)})
    partial.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("data", help="a training set at 64 px, from wmladder generate")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the checkpoints")
    parser.add_argument("--steps", default="2000", help="after which to keep a checkpoint, as in 500,2000")
    parser.add_argument("--episodes", type=int, help="train on only the first so many")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    run = Run(options.family, options.data, options.episodes, options.seed)
    train(run, [int(step) for step in options.steps.split(",")], options.out)


if __name__ == "__main__":
    main()
