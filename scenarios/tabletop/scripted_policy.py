"""The hand-written baseline of rung 7."""

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.tabletop.episode import TabletopEpisode
from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.scenarios.tabletop.trained_policy import Sightings

STAND_OFF = 0.03  # m behind the body, from where it strikes
LEAD = 0.6  # s by which it aims ahead of a moving body
LINED_UP = 0.012  # m to the side of the body's path, within which it strikes
STIFFNESS = 10  # action for each metre still to go
DAMPING = 1.5  # action against each m/s of the pusher


def scripted(episode: TabletopEpisode) -> Floats:
    """Go to the goal, or else get behind the body and strike it harder the further it must go."""
    seen = episode.observe()
    places, velocities, ages = Sightings.of(seen)
    if len(places) == 1:
        return _steer(seen["goal"] - places[0], velocities[0])
    body = places[-1] + velocities[-1] * (ages[-1] + LEAD)
    distance = float(np.linalg.norm(seen["goal"] - body)) + 1e-9
    heading = (seen["goal"] - body) / distance
    coasting = velocities[-1] @ heading * FRAME_DT * seen["steps_left"][0]
    if coasting > 0.8 * distance:
        return np.zeros(2)
    offset = body - heading * (seen["radii"].sum() + STAND_OFF) - places[0]
    aside = offset - (offset @ heading) * heading
    if np.linalg.norm(aside) < LINED_UP and offset @ heading < STAND_OFF:
        return np.asarray(np.clip(STIFFNESS * aside + heading * (0.25 + 0.8 * distance), -1, 1))
    return _steer(offset, velocities[0])


def _steer(offset: Floats, velocity: Floats) -> Floats:
    return np.asarray(np.clip(STIFFNESS * offset - DAMPING * velocity, -1, 1))
