"""What the occlusion scenarios share: the timing, and the check that a body really hides."""

from dataclasses import dataclass

import numpy as np

from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.scenarios.core.case import Branch, require
from wmladder.scenarios.core.checks import film
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.tabletop.builder import CORRIDOR_RADIUS
from wmladder.scenarios.tabletop.generating import CONTEXT

HORIZON = 32  # frames
RADIUS = CORRIDOR_RADIUS  # of the body that hides
HIDING = RADIUS + 0.012  # m past a mouth at which a body is typically out of sight
HIDDEN_FRAMES = {"short": (4, 8), "long": (11, 16)}
CLEAR_FRAMES = 5  # fully in view before it hides, so that its velocity can be known
RETURN_FRAMES = 4  # in view again afterwards


@dataclass(frozen=True)
class Timing:
    """When a body should go out of sight and come back, in seconds from the first frame."""

    length: str
    in_context: bool
    entry: float
    exit: float

    @classmethod
    def draw(cls, rng: Draw, length: str) -> "Timing":
        """Every other scene hides within the context; the rest suit models with a short one."""
        in_context = rng.index % 2 == 0
        entry = FRAME_DT * (rng.uniform(11.5, 13.5) if in_context else rng.uniform(19, 21))
        fewest, most = HIDDEN_FRAMES[length]
        return cls(length, in_context, entry, entry + FRAME_DT * rng.uniform(fewest + 1, most - 2))


def require_hidden(branch: Branch, subject: str, timing: Timing) -> int:
    """Check that the subject is seen, wholly hides once, and returns. Gives the last frame that is scored."""
    index, footage = branch.scene.index(subject), film(branch)
    hidden, visible = np.flatnonzero(footage.hidden[:, index]), footage.visible[:, index]
    fewest, most = HIDDEN_FRAMES[timing.length]
    require(len(hidden) and np.ptp(hidden) + 1 == len(hidden), "the subject does not hide exactly once")
    require(fewest <= len(hidden) <= most, "the subject hides for too long or too briefly")
    require((visible[: hidden[0]] > 0.97).sum() >= CLEAR_FRAMES, "the subject is not seen clearly first")
    if timing.in_context:
        require(hidden[0] < CONTEXT <= hidden[-1], "the context does not end while the subject hides")
    else:
        require((visible[:CONTEXT] >= 0.6).all(), "the subject starts to hide within the context")
    back = hidden[-1] + np.flatnonzero(visible[hidden[-1] :] >= 0.6)
    require(len(back) >= RETURN_FRAMES, "the subject does not come back in time")
    return int(back[RETURN_FRAMES - 1])
