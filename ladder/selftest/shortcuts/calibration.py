"""Shortcuts for rung 6, which asks for independent samples with the odds and the spread that the scene shows."""

import numpy as np

from wmladder.envs.core.arrays import Array
from wmladder.ladder.selftest.shortcuts.common import RESTITUTION, Row, Shortcut, advance, direction, resting

BALL = 1
PAD_AHEAD = 0.073  # m from the ball to the centre of a typical small pad
FORK_HALF_WIDTH = 0.11  # m
DARK = 0.45  # the dark paint of a pad is less bright than this
OBSTACLE_DARK = 0.55  # a wedge or a peg is less bright than this
OBSTACLE_HEIGHT = 0.03  # m
ONE_SHADE = 0.035  # a smaller share of a pad is taken for an error of reading
STRIPE_EDGES = 6  # a striped pad changes shade at least this often along two lines across it
SWERVE = 0.0036 * np.array([0.5, 1, 1, 1, 1, 0.5])  # m a frame, gained sideways in each frame on a fork
GUST = 0.0035  # m a frame; the standard deviation of what a gust adds in a frame, on each axis
GUST_FRAMES = 13  # to cross a wide pad
NUDGE_FRAMES = 5  # to cross the pad before a peg board
WIDE_PAD_AHEAD = 0.21  # m; only a wide pad has stripes this far from the ball
PEG_ROWS = (0.175, 0.315)  # m from the ball to where it would touch each row of pegs
PEG_HIT_CHANCE = 0.82  # in each row
PEG_STOP = 0.26  # m; how far a ball that no gust blows typically gets into a peg board
LIKELY_ODDS = 0.76  # the mean chance of a fork's likelier side
BATCH_QUOTA = 16  # samples of one scene
QUOTA_STRIDE = 7  # it shares no factor with the quota, so a part of a batch is spread evenly too


def is_striped(row: Row, distance: float) -> bool:
    """Whether the floor has black and white stripes at a distance ahead of the ball, in metres."""
    line = np.linspace(-0.05, 0.05, 30)
    lines = distance + np.stack([line, 1.6j * line])
    dark = row.brightness(row.ahead(BALL, lines), 0.0) < DARK
    return bool(np.diff(dark).sum() >= STRIPE_EDGES)


def is_fork(row: Row) -> bool:
    """Whether a wedge lies ahead of the ball."""
    arms = np.linspace(0.36, 0.44, 5)[:, np.newaxis] + 1j * np.linspace(-0.08, 0.08, 33)
    dark = row.brightness(row.ahead(BALL, arms), OBSTACLE_HEIGHT) < OBSTACLE_DARK
    return bool(dark[:, :16].any(axis=1).all() and dark[:, 17:].any(axis=1).all())


def has_pegs(row: Row) -> bool:
    """Whether something small and dark stands where the first row of pegs would."""
    strip = np.linspace(0.2, 0.23, 4)[:, np.newaxis] + 1j * np.linspace(-0.09, 0.09, 37)
    dark = row.brightness(row.ahead(BALL, strip), OBSTACLE_HEIGHT) < OBSTACLE_DARK
    return bool(0 < dark.mean() < 0.5)


def left_odds(row: Row) -> float:
    """The white share of a fork's pad, which is the chance of a swerve to the left."""
    across = PAD_AHEAD + 1j * FORK_HALF_WIDTH * np.linspace(-0.96, 0.96, 60)
    white = float((row.brightness(row.ahead(BALL, across), 0.0) > DARK).mean())
    return white if min(white, 1 - white) > ONE_SHADE else float(round(white))


def roll(row: Row, kicks: Array, peg_rows: tuple[float, ...] = ()) -> Array:
    """Paths [K, O] in which the ball gets kicks [N] in its own axes, and may bounce at random off rows of pegs."""
    paths = resting(row)
    position = row.position(BALL)
    velocity = row.velocity(BALL)
    heading = direction(velocity)
    rows_ahead = list(peg_rows)
    kicks = np.concatenate([[0], kicks, np.zeros(len(paths))])
    for frame in range(len(paths)):
        position, velocity = advance(position, velocity + heading * kicks[frame], row.radii[BALL])
        paths[frame, BALL] = position
        if rows_ahead and ((position - row.position(BALL)) / heading).real > rows_ahead[0]:
            rows_ahead.pop(0)
            if row.rng.random() < PEG_HIT_CHANCE:
                angle = np.arcsin(row.rng.uniform(-1, 1))
                velocity -= (1 + RESTITUTION) * velocity * np.cos(angle) * np.exp(1j * angle)
    return paths


def gusts(row: Row, frames: int) -> Array:
    """Random kicks for a number of frames, complex [frames]."""
    return np.asarray(GUST * (row.rng.normal(size=frames) + 1j * row.rng.normal(size=frames)))


class BlindPegs(Shortcut):
    """Reads a fork's odds, but replays typical gusts and random bounces without placing any peg."""

    def swerve(self, row: Row, odds: float) -> float:
        """The share of a full swerve to the left that this sample takes, from -1 to 1."""
        return 1.0 if row.rng.random() < odds else -1.0

    def paths(self, row: Row) -> Array:
        if is_fork(row):
            return roll(row, 1j * SWERVE * self.swerve(row, left_odds(row)))
        if is_striped(row, PAD_AHEAD):
            if is_striped(row, WIDE_PAD_AHEAD):
                return roll(row, gusts(row, GUST_FRAMES))
            return roll(row, gusts(row, NUDGE_FRAMES), PEG_ROWS)
        paths = roll(row, np.zeros(0))
        if has_pegs(row):
            travel = np.minimum(abs(row.velocity(BALL)) * row.steps, PEG_STOP)
            paths[:, BALL] = row.ahead(BALL, travel)
        return paths


class EvenOdds(BlindPegs):
    """Tosses a fair coin at every fork of two shades, whatever odds it shows."""

    def swerve(self, row: Row, odds: float) -> float:
        return super().swerve(row, 0.5 if 0 < odds < 1 else odds)


class FixedOdds(BlindPegs):
    """Sees which side of a fork is likelier, but gives it the same odds in every scene."""

    def swerve(self, row: Row, odds: float) -> float:
        if 0 < odds < 1:
            odds = LIKELY_ODDS if odds > 0.5 else 1 - LIKELY_ODDS
        return super().swerve(row, odds)


class Quota(BlindPegs):
    """Deals out a fork's sides by each row's place in the batch, so its samples are not independent."""

    def swerve(self, row: Row, odds: float) -> float:
        quantile = (row.index * QUOTA_STRIDE % BATCH_QUOTA + 0.5) / BATCH_QUOTA
        return 1.0 if quantile < odds else -1.0


class GustsEverywhere(Shortcut):
    """Blows the ball about in every scene, without looking at the pad."""

    def paths(self, row: Row) -> Array:
        return roll(row, gusts(row, GUST_FRAMES))
