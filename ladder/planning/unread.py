"""The share of a planner's candidate plans in whose prediction the goal's body cannot be read."""

import numpy as np

from wmladder.envs.core.arrays import Bools, Floats
from wmladder.ladder.core.exchange import PIXELS
from wmladder.ladder.core.table import Measures
from wmladder.ladder.planning.control import EpisodeRunner
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.ladder.rungs.unreadable import UNREAD
from wmladder.scenarios.core.ids import MAIN


def measure_unread(filmed: FilmedCase, runner: EpisodeRunner, track: str, plans: Floats, lost: Bools) -> Measures:
    """How many of the opening plans [N, K, A] cannot be costed, given the bodies [N, O] that each prediction lacks."""
    goal = runner.case.goal
    if goal is None:  # a reward is read from every body, and some may rightly be out of view, so there is no flag
        return {"unreadable": float(lost.any(axis=1).mean())}
    unread = lost[:, goal.body].copy()
    if track == PIXELS and unread.any():
        unread[unread] = ~_may_be_absent(filmed, runner, goal.body, plans[unread], lost[unread])
    share = float(unread.mean())
    return {"unreadable": share, (UNREAD, "predictions for random plans"): share}


def _may_be_absent(filmed: FilmedCase, runner: EpisodeRunner, body: int, plans: Floats, lost: Bools) -> Bools:
    """For each plan, whether a body that is not found may be so for another cause than bad drawing.

    That is so where it is not found in the true last frame either. It is also so where the body passes under cover
    and the prediction shows another body, since the model may have left it there.
    """
    least = filmed.thresholds.min_visible
    renderer = filmed.renderer(runner.case.first.scene)
    paths = runner.replay(runner.begin(), plans)
    ends = renderer.film(paths[:, -1])
    read = filmed.read(MAIN, filmed.through_model(ends.frames), clip_length=1).positions
    absent_in_truth = (ends.visible[:, body] < least) | np.isnan(read[:, body, 0])

    on_its_way = np.concatenate([filmed.past_sight(MAIN).visible, renderer.sight(paths[0]).visible])
    passes_under_cover = (on_its_way[:, body] < least).any()
    return np.asarray(absent_in_truth | (passes_under_cover & ~lost.all(axis=1)))
