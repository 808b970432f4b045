"""The controller's parameters. `benchmarks/planning.py tune` finds those of a task, on practice seeds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gains:
    bounce: float = 0.85  # share of its speed into a wall with which a body comes back
    sinking: float = 0.0  # m behind a wall's face at which a body seems to bounce, since contacts are soft
    kick: float = 1.34  # speed that a struck body gains, over the speed at which the pusher closes on it
    slowing: float = 0.118  # m/s^2 of a sliding puck
    delay: float = 0.02  # s from the first touch until the body is under way
    overlap: float = 0.0  # m beyond the first touch at which the pusher aims
    margin: float = 0.0  # m that a route should keep from obstacles
    miss: float = 0.5  # share of the goal's radius; a body that will end this near is left alone
    following: float = 0.0  # action along each m/s of the pusher, as it strikes
    braking: float = 3.0  # action against each m/s of the pusher
    dodging: float = 12.0  # action for each metre by which the pusher is in the body's way
    room: float = 0.04  # m that the pusher should keep from the body's route
    # A shot's cost adds these up, each times what it names.
    effort_cost: float = 0.3  # the largest action
    excess_cost: float = 3.0  # by how much that is over 1
    blocked_cost: float = 50.0  # m by which the route cuts into obstacles
    bump_cost: float = 50.0  # m by which the pusher cuts into anything before the shot
    bank_cost: float = 0.1  # 1 if the route has a bounce
    waiting_cost: float = 0.2  # s until the shot


TUNED = {
    "bank-v2": Gains(
        bounce=0.768,
        sinking=0.0186,
        kick=1.2981,
        slowing=0.0913,
        delay=-0.0237,
        overlap=0.0046,
        margin=-0.0089,
        miss=0.756,
        following=-1.89,
        braking=1.1381,
        dodging=16.4295,
        room=0.0936,
        effort_cost=0.0055,
        excess_cost=3.5362,
        blocked_cost=58.0536,
        bump_cost=32.8942,
        bank_cost=-0.0479,
        waiting_cost=0.1857,
    ),
    "carom-v2": Gains(
        bounce=0.7884,
        sinking=-0.0016,
        kick=1.4145,
        slowing=0.1136,
        delay=-0.0066,
        overlap=0.0042,
        margin=-0.0022,
        miss=0.7348,
        following=0.3072,
        braking=3.0004,
        dodging=19.3076,
        room=0.043,
        effort_cost=0.1267,
        excess_cost=3.5091,
        blocked_cost=78.4328,
        bump_cost=18.3647,
        bank_cost=0.1482,
        waiting_cost=0.5567,
    ),
}
