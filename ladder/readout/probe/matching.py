"""From what each cell reports to where each body is: gather the cells' votes, and give each body the best of them."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from wmladder.envs.core.arrays import Array, Floats

# Lengths are shares of the picture's side.
VOTERS = 48  # cells of a frame, the surest
AGREEING = 0.02  # within which votes are for one body
USUAL_MOVE = 0.06  # of a body between two frames that are read
UNSURE_MOVE = 0.3  # that an unsure vote counts as, or latents that hold nothing would be read as standing still
SHARING_COST = 3.0  # in nats, for a second body in one place
LOOKS_WEIGHT = 3.0


class Votes(NamedTuple):
    """Where M cells of each of N frames see a body."""

    odds: Floats  # [N, M]; log odds that there is one
    points: Floats  # [N, M, 3]; its place in the picture, and its height
    looks: Floats  # [N, M, L]; in units of their usual error


def gathered(votes: Votes) -> Votes:
    """The surest votes, each averaged with those that agree. One that a surer vote agrees with has no odds left."""
    surest = np.argsort(-votes.odds, axis=1)[:, :VOTERS]
    odds = np.take_along_axis(votes.odds, surest, 1)
    points, looks = (np.take_along_axis(values, surest[..., None], 1) for values in votes[1:])
    squares = ((points[:, :, None, :2] - points[:, None, :, :2]) ** 2).sum(axis=-1) / AGREEING**2
    weights = np.exp(-squares / 2) * (expit(odds)[:, None] + 1e-9)
    weights /= weights.sum(axis=-1, keepdims=True)
    repeated = np.tril(squares < 2, -1).any(axis=-1)
    return Votes(np.where(repeated, -1e3, odds), weights @ points, weights @ looks)


def follow(votes: Votes, looks: Floats, start: Floats) -> Floats:
    """Points [N, O, 3] of bodies with these looks [O, L], which were at `start` [O, 2] before the first frame.

    A body takes the vote that is surest, most like it and nearest to where it last was. So bodies that look alike are
    told apart by their paths. Its last place only chooses between sure votes, and is never the answer.
    """
    doubts = np.logaddexp(0, -votes.odds)
    unlikeness = ((votes.looks[:, None] - looks[:, None]) ** 2).mean(axis=-1)
    fixed_costs = doubts[:, None] + LOOKS_WEIGHT * np.log1p(unlikeness)
    last = start.copy()
    points = np.empty((len(doubts), len(looks), 3))
    for frame, costs in enumerate(fixed_costs):
        moves = ((votes.points[frame, :, :2] - last[:, None]) ** 2).sum(axis=-1) / USUAL_MOVE**2
        moves[:, votes.odds[frame] <= 0] = (UNSURE_MOVE / USUAL_MOVE) ** 2
        chosen = _assigned(costs + np.log1p(moves))
        points[frame] = votes.points[frame, chosen]
        is_sure = (votes.odds[frame, chosen] > 0) & (np.bincount(chosen)[chosen] == 1)
        last[is_sure] = points[frame, is_sure, :2]
    return points


def _assigned(costs: Floats) -> Array:
    """Each body's vote, from costs [O, M]. Bodies may share one, since one may hide another."""
    bodies, count = costs.shape
    copies = [costs + SHARING_COST * copy for copy in range(2 + bodies // count)]
    _, chosen = linear_sum_assignment(np.hstack(copies))
    return np.asarray(chosen % count)
