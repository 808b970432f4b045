"""A hand-written player of rung 7. It knows where everything is, and runs no simulation.

It picks a route for the goal's body: straight, round the nearest obstacle, or off a wall. It then gets behind the body
and drives it along that route, at the speed that should carry it to the goal.
"""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from wmladder.envs.core.arrays import Floats
from wmladder.envs.core.episode import GoalEpisode, LiveEpisode
from wmladder.envs.core.goal import CarefulGoal
from wmladder.envs.workbench.dimensions import CLOSED, FINGER, FRAME_DT, GRAVITY, STEP
from wmladder.envs.workbench.kind import hand_states
from wmladder.envs.workbench.scene import WorkbenchScene
from wmladder.scenarios.workbench.expert import square_to
from wmladder.scenarios.workbench.structures import may_be_dull


@dataclass(frozen=True)
class Gains:
    clearance: float = 0.01  # m by which a route passes an obstacle
    force: float = 1.0  # times the speed that friction calls for
    least_speed: float = 0.3  # m/s
    steering: float = 1.0  # how much of the body's sideways velocity a push takes out
    aligned: float = 0.008  # m from the line of the push, within which the hand drives
    run_up: float = 0.008  # m behind the body, from which it does
    mirror: float = 1.0  # times the true distance, at which the goal is mirrored in a wall
    bank: float = 0.0  # above a half, it plays off a wall where there is one
    lead: float = 1.0  # frames by which it aims ahead of a moving body
    aside: float = 0.0  # rad by which it aims further from an obstacle
    grip: float = CLOSED  # open fingers cradle the body, and closed ones strike it


# From `python benchmarks/workbench_planning.py tune TASK`.
TUNED = {
    "bench-ramp-shot": Gains(-0.002, 1.767, 0.662, 2.087, 0.005, 0.01, 0.9, 0.549, 0.806, 0.037, 0.978),
    "bench-tower": Gains(0.035, 1.504, 0.685, 1.646, 0.012, 0.03, 0.895, 1.0, 1.59, 0.115, 0.996),
}


def controller(episode: LiveEpisode, gains: Gains) -> Floats:
    """The next action [5]."""
    goal = cast(GoalEpisode, episode).goal
    scene = cast(WorkbenchScene, episode.scene)
    body = scene.bodies[goal.body]
    before, now = episode.past.positions[-2:, goal.body]
    velocity = (now - before)[:2] / FRAME_DT
    place = now[:2] + gains.lead * FRAME_DT * velocity
    hand = hand_states(episode.past.positions[-1])
    aim, length = _route(cast(GoalEpisode, episode), place, gains)
    slowing = GRAVITY * body.friction * (body.shape != "ball")
    speed = max(gains.force * math.sqrt(2 * slowing * length), gains.least_speed)
    wanted = speed * _unit(aim - place)
    has_dropped = now[2] < body.position[2] - body.radius / 2
    if has_dropped or np.linalg.norm(wanted - velocity) < 0.12 * speed or length < goal.radius / 2:
        return np.array([0, 0, 0, 0, gains.grip], np.float32)
    push = _unit(wanted - gains.steering * (velocity - (velocity @ _unit(wanted)) * _unit(wanted)))
    move = _stroke(hand[:2] - place, push, body.size[0] + 2 * FINGER[0], speed, gains)
    # Open fingers must lie across the push, and closed ones meet the body with either face.
    turn = square_to(math.atan2(push[1], push[0]) + math.pi / 2, math.pi / (1 + (gains.grip > 0.8))) - hand[3]
    planar = move / STEP[0]
    return np.array([*planar / max(np.abs(planar).max(), 1), 0, np.clip(turn / STEP[3], -1, 1), gains.grip], np.float32)


def _unit(vector: Floats) -> Floats:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-9))


def _left_of(vector: Floats) -> Floats:
    return np.array([-vector[1], vector[0]])


def _stroke(offset: Floats, push: Floats, contact: float, speed: float, gains: Gains) -> Floats:
    """The hand's next step, from `offset` metres beside the body: through it if they are in line, or else behind it."""
    aside = float(offset @ _left_of(push))
    if abs(aside) < gains.aligned and offset @ push < 0:
        return np.asarray(speed * FRAME_DT * push - aside * _left_of(push))
    if offset @ push > -contact / 2:  # round the body, and not through it
        return np.asarray(math.copysign(contact + 0.01, aside) * _left_of(push) - contact * push - offset)
    return np.asarray(-(contact + gains.run_up) * push - offset)


def _route(episode: GoalEpisode, place: Floats, gains: Gains) -> tuple[Floats, float]:
    """The point to aim the body at, and the metres that it has to go."""
    scene = cast(WorkbenchScene, episode.scene)
    goal = np.array(episode.goal.position[:2])
    radius = scene.bodies[episode.goal.body].size[0]
    obstacles = [
        (np.array(post.center[:2]), post.size[0]) for post in scene.fixtures if post.solid and post.shape != "box"
    ]
    if isinstance(episode.goal, CarefulGoal):
        obstacles.append(
            (np.array(episode.goal.spared_position[:2]), math.sqrt(2) * scene.bodies[episode.goal.spared].size[0])
        )
    length = float(np.linalg.norm(goal - place))
    forwards = _unit(goal - place)
    for center, size in obstacles:
        along, aside = (center - place) @ forwards, (center - place) @ _left_of(forwards)
        if not 0 < along < length or abs(aside) > radius + size:
            continue
        walls = [wall for wall in scene.fixtures if may_be_dull(wall)]
        if walls and gains.bank > 0.5:
            normal = np.array([-math.sin(walls[0].turn[2]), math.cos(walls[0].turn[2])])
            distance = (np.array(walls[0].center[:2]) - goal) @ normal
            image = goal + (1 + gains.mirror) * (distance - math.copysign(radius + walls[0].size[1], distance)) * normal
            return image, float(np.linalg.norm(image - place))
        berth = radius + size + gains.clearance + gains.aside * along
        return center - math.copysign(berth, aside) * _left_of(forwards), length
    return goal, length
