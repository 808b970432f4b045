"""What an evaluation will take of memory and of the disk, estimated from each stratum's first scene."""

from collections.abc import Sequence
from pathlib import Path

from wmladder.ladder.models.resolve import Model
from wmladder.ladder.models.user_model import UserModel
from wmladder.ladder.readout.filmed import Reference
from wmladder.ladder.run.plan import Plan
from wmladder.scenarios.runtime.resources import PROCESS, require_disk, require_memory
from wmladder.scenarios.runtime.workers.interface import AHEAD

ROW = 12e3  # bytes of one scene's figures, in memory and again in scenes.csv
KEPT_CLIP = 1 / 25  # share of a clip's raw size that the journal needs for it, at the least


def require_room(
    model: Model, plan: Plan, firsts: Sequence[Reference], workers: int, out: Path | None, save_to: Path | None
) -> None:
    """`workers` are the processes on this machine, beside this one."""
    spec, setting = model.spec, plan.setting(model.spec)
    height, width = spec.size or (plan.size, plan.size)
    # A model that takes states or gives latents may draw nothing, and must not be refused for what it might.
    draws = not (isinstance(model, UserModel) and (model.has("encode") or {"positions", "proprio"} & set(spec.inputs)))
    answers, clips, frame = [], [], 3 * height * width * draws
    for case in (first.case for first in firsts):
        rung = plan.ladder[case.rung]
        samples = sum(request.samples for request in rung.requests(case, setting)) * (not rung.obstacle(setting))
        clips.append(max(case.first.horizon // spec.stride, 1) * frame)
        answers.append(samples * clips[-1])
    scenes, largest = plan.scenes * len(firsts), max(answers, default=0)
    waiting = AHEAD * workers * (isinstance(model, UserModel) and not model.in_workers)  # answers not yet taken
    memory = (1 + workers) * PROCESS + (1 + workers + waiting) * largest + scenes * ROW
    require_memory(memory, "Ask for a smaller size, or fewer samples, scenes or workers.")
    if out is not None:
        require_disk(
            out, scenes * ROW + plan.scenes * sum(clips) * KEPT_CLIP, "Ask for fewer scenes, or choose another disk."
        )
    if save_to is not None:
        require_disk(save_to, plan.scenes * sum(answers), "Save fewer rungs or scenes, or choose another disk.")
