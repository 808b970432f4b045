"""What an evaluation will take of memory and of the disk, estimated from each stratum's first scene."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import Prepared
from wmladder.scenarios.runtime.resources import PROCESS, require_disk, require_memory
from wmladder.scenarios.runtime.workers.interface import AHEAD

ROW = 12e3  # bytes of one scene's figures, in memory and again in scenes.csv
KEPT_CLIP = 1 / 25  # share of a clip's raw size that the journal needs for it, at the least


def require_room(
    predictor: Predictor, plan: Plan, firsts: Sequence[Prepared], workers: int, out: Path | None, save_to: Path | None
) -> None:
    """Refuse a run that cannot fit. `workers` are the processes on this machine, beside this one."""
    spec = predictor.spec
    setting = plan.setting(spec)
    height, width = spec.size or (plan.size, plan.size)
    frame_bytes = 3 * height * width if predictor.surely_draws else 0  # no model is refused for what it might do
    clip_bytes = []
    answer_bytes = []
    for first in firsts:
        clip = max(first.case.first.horizon // spec.stride, 1) * frame_bytes
        clip_bytes.append(clip)
        if not first.rung.skip_reason(setting):
            samples = sum(request.samples for request in replace(first, setting=setting).requests)
            answer_bytes.append(samples * clip)

    processes = 1 + workers
    waiting = 0 if predictor.runs_in_workers else AHEAD * workers  # answers that no worker has taken yet
    row_bytes = plan.scenes * len(firsts) * ROW
    memory = processes * PROCESS + (processes + waiting) * max(answer_bytes, default=0) + row_bytes
    require_memory(memory, "Ask for a smaller size, or fewer samples, scenes or workers.")
    if out is not None:
        journal_bytes = plan.scenes * sum(clip_bytes) * KEPT_CLIP
        require_disk(out, row_bytes + journal_bytes, "Ask for fewer scenes, or choose another disk.")
    if save_to is not None:
        require_disk(save_to, plan.scenes * sum(answer_bytes), "Save fewer rungs or scenes, or choose another disk.")
