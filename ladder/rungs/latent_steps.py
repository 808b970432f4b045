"""At which steps each rung compares latents, and which bodies it takes out there. They are few, as encoding is slow."""

import numpy as np

from wmladder.envs.core.arrays import Array, Bools, Floats
from wmladder.ladder.core.exchange import Compared
from wmladder.ladder.core.truth import BranchTruth, Truth
from wmladder.ladder.rungs.occlusion import Phases

APART = 2.0  # radii between two places of one body, from which its pictures there do not overlap
RETURN_STEPS = 2
HIDDEN = "hidden body"


def next_step(truth: Truth) -> dict[str, Compared]:
    return {name: Compared(np.array([0])) for name in truth.branches}


def early_and_late(truth: Truth) -> dict[str, Compared]:
    """Bodies must be in place only early on, since nothing can place them so finely after many collisions."""
    steps = _steps_at(truth, 1 / 8, 1 / 4, 3 / 4, 1)
    early = np.arange(len(steps)) < len(steps) / 2
    compared = {}
    for name, branch in truth.branches.items():
        moved = _apart(truth, branch, branch.past[-1])[steps] & early[:, None]
        compared[name] = Compared(steps, {group: _only(moved, bodies) for group, bodies in truth.groups.items()})
    return compared


def after_the_return(truth: Truth) -> dict[str, Compared]:
    if not truth.has_subject:
        return {name: Compared(_steps_at(truth, 1)) for name in truth.branches}
    returns = {name: Phases.of(truth, branch).after[:RETURN_STEPS] for name, branch in truth.branches.items()}
    steps = np.unique(np.concatenate(list(returns.values())))
    if not len(steps):  # a long stride can step over the return
        steps = _steps_at(truth, 1)
    is_subject = np.arange(len(truth.names)) == truth.subject
    return {name: Compared(steps, {HIDDEN: np.outer(np.isin(steps, own), is_subject)}) for name, own in returns.items()}


def once_apart(truth: Truth) -> dict[str, Compared]:
    """The middle and the end, and the first step at which a passive body is in another place in each branch."""
    first, second = truth.branches.values()
    _, *passive_groups = truth.groups.items()
    passive = [body for _, bodies in passive_groups for body in bodies]
    parted = _only(_apart(truth, first, second.future) & second.scored, passive)
    parting = np.flatnonzero(parted.any(axis=1))[:1]
    steps = np.union1d(parting, _steps_at(truth, 1 / 2, 1))
    taken_out = parted[steps] & np.isin(steps, parting)[:, None]
    return {name: Compared(steps, {group: taken_out for group, _ in passive_groups}) for name in truth.branches}


def _steps_at(truth: Truth, *shares: float) -> Array:
    """The steps that end these shares of the horizon."""
    return np.unique(np.ceil(np.multiply(shares, truth.horizon)).astype(int) - 1)


def _apart(truth: Truth, branch: BranchTruth, others: Floats) -> Bools:
    """The bodies [K, O] that show, and are clear of these other places."""
    return np.asarray(branch.scored & (np.linalg.norm(branch.future - others, axis=-1) > APART * truth.radii))


def _only(marked: Bools, bodies: list[int]) -> Bools:
    return np.asarray(marked & np.isin(np.arange(marked.shape[-1]), bodies))
