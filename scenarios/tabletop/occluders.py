"""What the occlusion scenarios share: the timing, and the check that a body really hides."""

from dataclasses import dataclass

import numpy as np

from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.scenarios.core.case import Branch, require
from wmladder.scenarios.core.checks import sight_of
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.tabletop.builder import CORRIDOR_RADIUS
from wmladder.scenarios.tabletop.generating import CONTEXT

HORIZON = 32  # frames
RADIUS = CORRIDOR_RADIUS  # m, of the body that hides
HIDING_DEPTH = RADIUS + 0.012  # m past a corridor's mouth at which a body is typically out of sight
HIDDEN_FRAMES = {"short": (4, 8), "long": (11, 16)}  # the fewest and the most
CLEAR_FRAMES = 5  # fully in view before it hides, so that its velocity can be known
RETURN_FRAMES = 4  # in view again afterwards
EARLY_ENTRY = (11.5, 13.5)  # range of the frame in which a body hides, if that is within the context
LATE_ENTRY = (19, 21)  # the same, if it is after the context
FULLY_IN_VIEW = 0.97  # share of a body that shows
IN_VIEW = 0.6  # share of a body that shows


@dataclass(frozen=True)
class Timing:
    """When a body should go out of sight and come back, in seconds from the first frame."""

    length: str  # a key of HIDDEN_FRAMES
    in_context: bool  # whether it goes out of sight before the context ends
    entry: float
    exit: float

    @classmethod
    def draw(cls, rng: Draw, length: str) -> "Timing":
        """Draw a timing. Every other scene hides within the context; the rest suit models with a short one."""
        in_context = rng.index % 2 == 0
        entry_range = EARLY_ENTRY if in_context else LATE_ENTRY
        entry = FRAME_DT * rng.uniform(*entry_range)
        fewest, most = HIDDEN_FRAMES[length]
        seconds_hidden = FRAME_DT * rng.uniform(fewest + 1, most - 2)
        return cls(length, in_context, entry, entry + seconds_hidden)


def require_hidden(branch: Branch, subject: str, timing: Timing) -> int:
    """Reject the draw unless the subject is seen, wholly hides once, and returns. Return the last scored frame."""
    index = branch.scene.index(subject)
    sight = sight_of(branch)
    visible = sight.visible[:, index]  # [T], the share of it that shows
    hidden_frames = np.flatnonzero(sight.hidden[:, index])
    hides_once = len(hidden_frames) > 0 and (np.diff(hidden_frames) == 1).all()
    require(hides_once, "the subject does not hide exactly once")
    fewest, most = HIDDEN_FRAMES[timing.length]
    require(fewest <= len(hidden_frames) <= most, "the subject hides for too long or too briefly")

    first_hidden = hidden_frames[0]
    last_hidden = hidden_frames[-1]
    require((visible[:first_hidden] > FULLY_IN_VIEW).sum() >= CLEAR_FRAMES, "the subject is not seen clearly first")
    if timing.in_context:
        require(first_hidden < CONTEXT <= last_hidden, "the context does not end while the subject hides")
    else:
        require((visible[:CONTEXT] >= IN_VIEW).all(), "the subject starts to hide within the context")

    return_frames = last_hidden + np.flatnonzero(visible[last_hidden:] >= IN_VIEW)
    require(len(return_frames) >= RETURN_FRAMES, "the subject does not come back in time")
    return int(return_frames[RETURN_FRAMES - 1])
