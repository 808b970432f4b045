"""The memory that a job will take at its peak, in bytes. `benchmarks/memory.py` holds it against measurements.

Every worker is taken to be busy with the largest case. A model's own working memory is not known, and is left out.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Self

from wmladder.envs.core.kinds import kind_of, shared_renderer
from wmladder.envs.core.renderer_cache import renderers_kept
from wmladder.envs.core.scene import Scene
from wmladder.envs.core.sizes import FrameSize, pixels_in, sides, within
from wmladder.ladder.models.access import SimulatorAccess
from wmladder.ladder.models.builtin import BuiltinModel
from wmladder.ladder.models.learned import LATENT
from wmladder.ladder.models.predictor import Predictor
from wmladder.ladder.models.question import Question
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.ladder.run.clip_arrays import MAX_SIDE
from wmladder.ladder.run.examples import NEAR_MEDIAN
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.run.preparing import Prepared
from wmladder.scenarios.core.checks import CHECK_SIZE
from wmladder.scenarios.runtime.resources import Memory, resident_memory
from wmladder.scenarios.runtime.workers.interface import AHEAD

PROCESS = 230e6  # bytes of a process that has loaded the simulator and the compiled code
READING = 50e6  # bytes more once it reads frames
TORCH = 200e6  # bytes of torch, with a small network
REPORT = 80e6  # bytes for drawing the report
ROW = 12e3  # bytes of one scene's figures, in memory and again in scenes.csv
PLANNED_FRAME = 1e3  # bytes of the simulator's state in one frame of one candidate plan
COMPARING_FRAMES = 30  # frames' worth of floats, for the structural similarity of one, or for reading a few again
BASELINE_CLIPS = 1.5  # that a baseline's answer and its copy hold, on average
SURFACE_PIXEL = 5  # bytes of a pixel's mask and depth
WORTH_ASKING = 50e6  # bytes of samples, from which a built-in model is asked whether they differ


def frame_bytes(size: tuple[int, int]) -> int:
    height, width = size
    return 3 * height * width


@dataclass(frozen=True)
class _Stratum:
    """The bytes that one case of a stratum holds."""

    past: float  # the frames of its context
    answers: float
    scoring: float  # all else while it is scored: the true future, resized answers, and the baselines' frames
    row: float  # of one row of a call to a user's model: the query's frames and the output
    rows: int  # that its questions have
    cases: int  # of its rung
    closed_loop: bool

    @classmethod
    def of(cls, predictor: Predictor, plan: Plan, first: Prepared) -> Self:
        spec = predictor.spec
        branch = first.case.first
        branches = len(first.case.branches)
        size = spec.size or plan.sides
        filmed = frame_bytes(plan.sides)
        given = frame_bytes(size)
        drawn = given if predictor.surely_draws else 0  # no model is refused for what it might do
        steps = max(branch.horizon // spec.stride, 1)
        past = branches * (1 + (branch.context - 1) // spec.stride) * filmed
        row = spec.context * given + steps * drawn * (2 if spec.block else 1)
        cases = len(plan.case_ids(first.case.rung))

        if first.rung.closed_loop:
            candidates = plan.suite.budget.candidates
            spacing = EpisodeRunner(first.case, plan.suite.budget).objective.spacing(spec.stride) or steps
            answers = candidates * (steps // spacing * drawn + branch.horizon * PLANNED_FRAME)
            scoring: float = COMPARING_FRAMES * filmed if drawn else 0
            return cls(past + steps * filmed, answers, scoring, row, candidates, cases, closed_loop=True)

        questions = replace(first, setting=plan.setting(spec)).questions
        clips = sum(_clips_drawn(predictor, question, steps * drawn) for question in questions)
        future = branches * steps * filmed
        scoring = future if drawn or first.rung.uses_sight else 0
        if drawn:
            scoring += COMPARING_FRAMES * filmed
            scoring += BASELINE_CLIPS * future if first.rung.baselines else 0
            scoring += clips * steps * filmed if given > filmed else 0
        rows = sum(question.request.samples for question in questions)
        return cls(past, clips * steps * drawn, scoring, row, rows, cases, closed_loop=False)

    @property
    def whole(self) -> float:
        return self.past + self.answers + self.scoring

    def asking(self, max_batch: int, workers: int) -> float:
        """What the process of a user's model holds: a batch of cases, one call, and those that wait for a worker."""
        batch = 1 if self.closed_loop else min(max(max_batch // self.rows, 1), self.cases)
        call = min(max_batch, batch * self.rows) * self.row
        if self.closed_loop or not workers:
            return batch * (self.past + self.answers) + max(call, self.scoring)
        return min(batch + AHEAD * workers, self.cases) * (self.past + self.answers) + call


def _clips_drawn(predictor: Predictor, question: Question, clip_bytes: float) -> int:
    """How many clips an answer holds. A built-in model draws one where its samples are all alike."""
    samples = question.request.samples
    if not isinstance(predictor, BuiltinModel) or samples * clip_bytes < WORTH_ASKING:
        return samples
    _, paths = predictor.imagine(SimulatorAccess(question))
    return 1 if all(paths[sample].same_as(paths[0]) for sample in range(samples)) else samples


def _renderers(world: Scene, size: tuple[int, int], scenes: int) -> float:
    """The bytes of the renderers that one process keeps, once it has drawn so many scenes."""
    return shared_renderer(world, CHECK_SIZE).memory(size, min(renderers_kept(size), scenes))


def _needs_torch(predictor: Predictor, plan: Plan) -> bool:
    """Whether scoring loads torch: for a learned readout, the learned baseline or the perceptual score."""
    if not predictor.surely_draws or find_spec("torch") is None:
        return False
    offered = LATENT in plan.family.learned_baselines and predictor.spec.stride == 1
    has_baseline = offered and any(LATENT in plan.ladder[rung].baselines for rung in plan.rungs)
    return plan.readout.learned or plan.perceptual or has_baseline


def _examples(predictor: Predictor, plan: Plan, firsts: Sequence[Prepared]) -> float:
    """The bytes of the clips that are kept for the report."""
    frame = frame_bytes(within(plan.size, MAX_SIDE)) if predictor.surely_draws else 0
    cases = [first.case for first in firsts]
    steps = {case.rung: len(case.branches) * case.first.horizon / predictor.spec.stride for case in cases}
    kept = {rung: min(len(plan.case_ids(rung)), NEAR_MEDIAN + 2) for rung in steps if not plan.ladder[rung].closed_loop}
    return sum(count * steps[rung] * frame for rung, count in kept.items())


def evaluation_memory(
    predictor: Predictor, plan: Plan, firsts: Sequence[Prepared], workers: int, *, report: bool
) -> Memory:
    """An evaluation's memory, from each stratum's first scene. `workers` are the processes beside this one."""
    setting = plan.setting(predictor.spec)
    firsts = [first for first in firsts if not first.rung.skip_reason(setting)]
    strata = [_Stratum.of(predictor, plan, first) for first in firsts]
    renderers = _renderers(plan.world, plan.sides, plan.scenes * sum(len(first.case.branches) for first in firsts))
    reading = READING if predictor.surely_draws else 0
    torch = TORCH if _needs_torch(predictor, plan) else 0
    learning = plan.readout.learning_memory(plan.world) if torch else 0  # one process learns, while the others wait

    case = max((stratum.whole for stratum in strata), default=0)
    own = 0 if workers else case
    if not predictor.runs_in_workers:
        own = max((stratum.asking(predictor.spec.max_batch, workers) for stratum in strata), default=0)
    plans_here = not predictor.runs_in_workers and any(stratum.closed_loop for stratum in strata)
    if plans_here or not workers:
        own += renderers + reading + (0 if "torch" in sys.modules else torch)
    elif report:  # its examples are filmed again
        own = max(own, renderers + max((stratum.past for stratum in strata), default=0))
    own += learning + plan.scenes * len(strata) * ROW
    if report:
        own += REPORT + _examples(predictor, plan, firsts)
    return _job(own, workers, renderers + reading + torch + case)


def generation_memory(world: Scene, size: FrameSize, workers: int, *, frozen: bool, surfaces: bool) -> Memory:
    """The memory for writing a dataset.

    Args:
        world: Its family's scene.
        size: Of its frames.
        workers: The processes beside this one.
        frozen: Whether it is a suite, whose cases may have two branches, and not a training set.
        surfaces: Whether it has masks or depth.
    """
    pixels = (world.context + world.horizon) * pixels_in(size)
    clip = 3 * pixels + (SURFACE_PIXEL * pixels if surfaces else 0)
    # A suite holds a case's frames and their differences, and a training set an episode and the one before.
    copies = 3 if frozen or kind_of(world).slow_to_draw else 2
    each = _renderers(world, sides(size), renderers_kept(sides(size))) + copies * clip
    return _job(0 if workers else each, workers, each)


def _job(own: float, workers: int, each_worker: float) -> Memory:
    """A job in which this process and each worker grow by so many bytes."""
    total = max(resident_memory(), PROCESS) + own + workers * (PROCESS + each_worker)
    return Memory(total, growth=max(own, each_worker if workers else 0))
