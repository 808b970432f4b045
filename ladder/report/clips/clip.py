"""What a stored clip holds.

Points are shares of the image's width and height. A clip of release 0.1.0 has only the first two groups.

    colors [O, 3] from 0 to 1, dt in seconds, and subject, the index of the body that the scene is about

    context [T, H, W, 3], truth [K, H, W, 3], and predicted [K, H, W, 3] if the model gave frames
    true_tracks [runs, K, O, 2], and predicted_tracks [samples, K, O, 2] if there are any
    nearest_steps [K], through a probe: the step of truth whose latent is nearest, or -1 for the context's last frame

    subject_path [T + K, 2] and subject_hidden [T + K], on rung 3: where the subject is, and whether it is out of sight

    other_*, if the scene has two branches: the arrays of the two groups above, for the second branch

    plan_truth and plan_true_tracks, on rung 7: the first plan, played to its end. `truth` is the episode as replanned.
    plan_predicted, plan_predicted_tracks and plan_steps [steps]: the model's prediction, and the frame of each step
    goal_body and goal_point [2], with goal_outline [N, 2], or goal_image [H, W, 3] if the goal is a whole frame
"""

from collections.abc import Mapping

import numpy as np

from wmladder.envs.core.arrays import Array

Clip = Mapping[str, Array]

SHARED = ("colors", "dt", "subject", "goal_body", "goal_point", "goal_outline")  # by all of a clip's parts


def has_two_branches(clip: Clip) -> bool:
    return "other_truth" in clip


def has_plan(clip: Clip) -> bool:
    return "plan_truth" in clip


def has_many_futures(clip: Clip) -> bool:
    return len(clip["true_tracks"]) > 1


def other_branch(clip: Clip) -> Clip:
    """The second branch, as a clip of its own."""
    return _part(clip, "other_")


def first_plan(clip: Clip) -> Clip:
    """The first plan as a clip of its own, in which a model's step is held until its next one."""
    plan = _part(clip, "plan_") | {"context": clip["context"]}
    if "steps" not in plan:
        return plan
    frames = np.arange(len(plan["truth"]))
    latest = np.searchsorted(plan["steps"], frames, side="right") - 1  # -1 before the model's first step
    if "predicted" in plan:
        plan["predicted"] = np.concatenate([plan["predicted"], clip["context"][-1:]])[latest]
    tracks = plan["predicted_tracks"][:, latest]
    tracks[:, latest < 0] = np.nan
    return plan | {"predicted_tracks": tracks}


def _part(clip: Clip, prefix: str) -> dict[str, Array]:
    own = {name.removeprefix(prefix): array for name, array in clip.items() if name.startswith(prefix)}
    return own | {name: clip[name] for name in SHARED if name in clip}
