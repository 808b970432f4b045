"""The kinds of panel. Each gives a picture for every frame of the context, and then for every predicted step."""

from collections.abc import Iterator

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.ladder.report.clips.canvas import WHITE, Canvas, Color
from wmladder.ladder.report.clips.clip import Clip

Pictures = Iterator[Canvas]

INK = (30, 30, 30)
GREY = (140, 140, 140)
BLUE = (0, 114, 178)  # samples, and branch A
ORANGE = (213, 94, 0)  # branch B
GREEN = (0, 190, 90)  # the goal
BODY_RADIUS = 6  # px, of a body that is drawn from its position
DARK = 70  # the level of black behind such bodies


def truth(clip: Clip) -> Pictures:
    return _frames(clip, clip["truth"])


def prediction(clip: Clip) -> Pictures:
    """The model's frames, or else a disc where it puts each body."""
    if "predicted" in clip:
        yield from _frames(clip, clip["predicted"])
        return
    yield from _frames(clip, clip["truth"][:0])
    background = Canvas.faded(clip["context"][-1], DARK)
    for step, points in enumerate(clip["predicted_tracks"][0]):
        canvas = background.copy()
        for point, color in zip(points, _body_colors(clip), strict=True):
            canvas.dots(point[None], BODY_RADIUS, color, outline=WHITE)
        yield _marked(canvas, clip, len(clip["context"]) + step)


def nearest_latent(clip: Clip) -> Pictures:
    """The true frame whose latent is nearest to the predicted one."""
    frames = np.concatenate([clip["truth"], clip["context"][-1:]])
    return _frames(clip, frames[clip["nearest_steps"]])


def goal_image(clip: Clip) -> Pictures:
    return _held(Canvas.of(clip["goal_image"]), len(clip["context"]) + len(clip["truth"]))


def paths(clip: Clip) -> Pictures:
    """Each body's true path as a dark line that ends in a ring, and its predicted one as dots in its colour."""
    canvas = Canvas.faded(clip["context"][-1])
    lead_in = len(clip["context"])
    yield from (_marked(canvas.copy(), clip, frame) for frame in range(lead_in))
    true = clip["true_tracks"][0]
    for step in range(len(true)):
        if "predicted_tracks" in clip:
            for body, color in enumerate(_body_colors(clip)):
                canvas.dots(clip["predicted_tracks"][:, step, body], 2, color)
        _extend(canvas, true.swapaxes(0, 1), step, INK)
        shown = canvas.copy()
        for point in true[step]:
            shown.ring(point, 4, INK)
        yield _marked(shown, clip, lead_in + step)


def samples_over_futures(clip: Clip) -> Pictures:
    """The subject's path in every true future, and over those in every sample."""
    subject = int(clip["subject"])
    futures = clip["true_tracks"][:, :, subject]
    samples = clip["predicted_tracks"][:, :, subject]
    canvas = Canvas.faded(clip["context"][-1])
    yield from _held(canvas.copy(), len(clip["context"]))
    for step in range(futures.shape[1]):
        _extend(canvas, futures, step, GREY, width=3)
        shown = canvas.copy()
        shown.dots(futures[:, step], 3.5, INK)
        shown.segments(samples[:, :step].reshape(-1, 2), samples[:, 1 : step + 1].reshape(-1, 2), BLUE)
        shown.dots(samples[:, step], 2.5, BLUE, outline=WHITE)
        yield shown


def both_branches(first: Clip, second: Clip, tracks: str) -> Pictures:
    """Every body's path in branch A, and over that in branch B. `tracks` names the array to draw."""
    canvas = Canvas.faded(first["context"][-1])
    yield from _held(canvas.copy(), len(first["context"]))
    paths_a, paths_b = (clip[tracks][0].swapaxes(0, 1) for clip in (first, second))
    for step in range(paths_a.shape[1]):
        _extend(canvas, paths_a, step, BLUE, width=4)
        _extend(canvas, paths_b, max(step - 1, 0), ORANGE, width=2)  # again, since A's wider line has covered its end
        _extend(canvas, paths_b, step, ORANGE, width=2)
        shown = canvas.copy()
        shown.dots(paths_a[:, step], 5, BLUE)
        shown.dots(paths_b[:, step], 3, ORANGE)
        yield shown


def _frames(clip: Clip, future: Array) -> Pictures:
    for index, frame in enumerate([*clip["context"], *future]):
        yield _marked(Canvas.of(frame), clip, index)


def _held(canvas: Canvas, frames: int) -> Pictures:
    return iter([canvas] * frames)


def _body_colors(clip: Clip) -> list[Color]:
    return [tuple(color) for color in (255 * clip["colors"]).astype(int).tolist()]


def _extend(canvas: Canvas, all_paths: Floats, step: int, color: Color, width: int = 1) -> None:
    """Draw one step of paths [N, K, 2]."""
    canvas.segments(all_paths[:, max(step - 1, 0)], all_paths[:, step], color, width)


def _marked(canvas: Canvas, clip: Clip, frame: int) -> Canvas:
    """Add the goal, and the hidden body's true path up to a frame, which is counted from the clip's first."""
    if "goal_outline" in clip:
        canvas.segments(clip["goal_outline"], np.roll(clip["goal_outline"], 1, axis=0), GREEN, width=2)
    elif "goal_point" in clip:
        canvas.ring(clip["goal_point"], BODY_RADIUS, GREEN, width=2)
    if "subject_path" in clip:
        path = clip["subject_path"][: frame + 1]
        hidden = clip["subject_hidden"][: frame + 1]
        canvas.dots(path[hidden], 2, WHITE, outline=INK)
        if hidden[-1]:
            canvas.ring(path[-1], BODY_RADIUS + 3, INK, width=4)
            canvas.ring(path[-1], BODY_RADIUS + 2, WHITE, width=2)
    return canvas
