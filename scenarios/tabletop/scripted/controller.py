"""The controller's choice of action, which it makes afresh in every frame from what the frames show.

For each route to the mark and each moment of contact, it works out where and how fast the pusher must meet the body,
as a billiards player places a ghost ball. It begins the easiest of these shots.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from wmladder.envs.core.arrays import Array, Floats
from wmladder.envs.tabletop.episode import TabletopEpisode
from wmladder.envs.tabletop.scene import FRAME_DT, TabletopScene
from wmladder.scenarios.tabletop.scripted.course import Course
from wmladder.scenarios.tabletop.scripted.gains import Gains
from wmladder.scenarios.tabletop.scripted.geometry import Obstacles, along, as_complex, table_clearance, unit
from wmladder.scenarios.tabletop.scripted.routes import Routes, find_routes
from wmladder.scenarios.tabletop.scripted.strokes import LAG, Strokes, find_strokes, present_velocity
from wmladder.scenarios.tabletop.trained_policy import Sightings

PUSHER = 0
LOOK_AHEAD = 14  # frames within which a shot is sought
LEAST_TRAVEL = 0.02  # s that a body is given to reach the mark
LEAST_CLOSING = 0.05  # m/s at which the pusher counts as striking
TOO_SOON = 0.02  # s
OPEN_ROUTE = 0.01  # m of blockage up to which a body is trusted to follow a route
SPEED_ERROR_EFFORT = 20  # the action that an error of 1 m/s at the contact counts as
STIFFNESS = 10  # action for each metre between the pusher and a mark of its own
DAMPING = 1.5  # action against each m/s of the pusher on its way there


@dataclass(frozen=True)
class _Pusher:
    place: Array
    velocity: Array
    radius: float
    obstacles: Obstacles


def scripted(episode: TabletopEpisode, gains: Gains) -> Floats:
    """The next action, [2]."""
    scene = cast(TabletopScene, episode.scene)
    seen = episode.observe()
    sightings = Sightings.of(seen)
    velocities = as_complex(sightings.velocities)
    places = as_complex(sightings.places) + velocities * sightings.ages
    radii = seen["radii"]
    mark = as_complex(seen["goal"])
    body = episode.goal.body
    if body == PUSHER:
        return _clipped(STIFFNESS * (mark - places[PUSHER]) - DAMPING * velocities[PUSHER])

    loose = [index for index in range(1, len(places)) if index != body]
    obstacles = Obstacles.met_by(scene, body, places[loose], radii[loose])
    pusher = _Pusher(
        place=places[PUSHER],
        velocity=present_velocity(velocities[PUSHER], as_complex(episode.actions[-1])),
        radius=radii[PUSHER],
        obstacles=Obstacles.met_by(scene, PUSHER, places[loose], radii[loose]),
    )
    touching = radii[PUSHER] + radii[body]
    if _is_striking(pusher, places[body], velocities[body], touching):
        return _clipped(gains.following * pusher.velocity)

    slowing = 0.0 if scene.bodies[body].shape == "ball" else gains.slowing
    course = Course.straight(places[body], velocities[body], slowing, min(LOOK_AHEAD, episode.steps_left))
    course = course.bounced(obstacles, radii[body], gains.bounce)
    routes = find_routes(course.places, mark, radii[body], obstacles, gains)
    travel_times = np.maximum(episode.steps_left * FRAME_DT - course.times - gains.delay, LEAST_TRAVEL)
    kicks = _launch_velocities(course, routes, travel_times, slowing) - course.velocities[:, None]

    misses = np.where(routes.blockage[0] < OPEN_ROUTE, np.abs(kicks[0]) * travel_times[0], np.inf)
    if misses.min() < gains.miss * episode.goal.radius:
        return _keep_off(pusher, routes.paths[0, misses.argmin()], touching, gains)
    return _begin_shot(pusher, course, routes, kicks[1:], touching, gains)


def _is_striking(pusher: _Pusher, place: Array, velocity: Array, touching: float) -> bool:
    """Whether the pusher is about to hit a body at some place and velocity, too soon to change the shot."""
    offset = place - pusher.place
    closing = along(pusher.velocity - velocity, unit(offset))
    return bool(closing > LEAST_CLOSING and abs(offset) - touching < closing * TOO_SOON)


def _launch_velocities(course: Course, routes: Routes, travel_times: Floats, slowing: float) -> Array:
    """The velocity [T, R] that takes the body along each route, to be on the mark when time is up."""
    offsets = routes.aims - course.places[:, None]
    distances = np.abs(offsets)
    times = travel_times[:, None]
    passing = distances / times + slowing * times / 2
    stopping = np.sqrt(2 * abs(slowing) * distances)
    stops_in_time = distances < slowing * times**2 / 2
    return np.asarray(unit(offsets) * np.where(stops_in_time, stopping, passing))


def _keep_off(pusher: _Pusher, path: Array, touching: float, gains: Gains) -> Floats:
    """Brake, or get out of the way of a body that will follow a path."""
    offsets = pusher.place + pusher.velocity * LAG - path
    offset = offsets[np.abs(offsets).argmin()]
    intrusion = max(touching + gains.room - abs(offset), 0)
    action = unit(offset) * gains.dodging * intrusion
    is_leaving = intrusion > 0 and along(pusher.velocity, offset) >= 0
    if not is_leaving:
        action = action - gains.braking * pusher.velocity
    return _clipped(action)


def _begin_shot(pusher: _Pusher, course: Course, routes: Routes, kicks: Array, touching: float, gains: Gains) -> Floats:
    """The first action of the cheapest shot, given the change [T, R] that each must make in the body's velocity."""
    normals = unit(kicks)
    ghosts = course.places[1:, None] - normals * (touching - gains.overlap)
    speeds = along(course.velocities[1:, None], normals) + np.abs(kicks) / gains.kick
    strokes = find_strokes(pusher.place, pusher.velocity, ghosts, normals, speeds)

    effort = _largest_component(strokes.actions).max(axis=-1) + SPEED_ERROR_EFFORT * strokes.speed_error
    costs = gains.effort_cost * effort
    costs += gains.excess_cost * np.maximum(effort - 1, 0)
    costs += gains.blocked_cost * routes.blockage[1:]
    costs += gains.bump_cost * _bumps(pusher, strokes, course, touching)
    costs += gains.waiting_cost * course.times[1:, None]
    costs[:, 1:] += gains.bank_cost
    action = strokes.actions[..., 0].flat[costs.argmin()]
    return _clipped(action / max(float(_largest_component(action)), 1))


def _bumps(pusher: _Pusher, strokes: Strokes, course: Course, touching: float) -> Floats:
    """Metres [T, R] by which each stroke cuts into the body too early, or into anything else."""
    frames = len(strokes.paths)
    before_contact = np.tri(frames, k=-1)[:, None]
    until_contact = np.tri(frames)[:, None]
    into_body = touching - np.abs(strokes.paths - course.places[1:])
    clearance = np.minimum(pusher.obstacles.clearance(strokes.paths), table_clearance(strokes.paths))
    into_obstacles = pusher.radius - clearance
    early = (into_body * before_contact).max(axis=-1, initial=0)
    elsewhere = (into_obstacles * until_contact).max(axis=-1, initial=0)
    return np.asarray(early + elsewhere)


def _largest_component(actions: Array) -> Floats:
    return np.asarray(np.maximum(np.abs(actions.real), np.abs(actions.imag)))


def _clipped(action: Array) -> Floats:
    return np.asarray(np.clip([action.real, action.imag], -1, 1))
