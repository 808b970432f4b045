"""Scenarios as a user would write them. Together they use each helper and each method that the manual shows."""

import wmladder


@wmladder.scenario("breeze", rung=6)
def breeze(rng):
    """A ball crosses a gusty pad. The seeds of its runs derive from the scene's repr."""
    table = wmladder.Tabletop(rng)
    lane = table.lane()
    table.add_pad(lane, -0.02, 0.2, gust=0.4)
    table.add_peg(lane.at(0.33, 0.2), 0.02)
    table.add("pusher", lane.at(0, 0.35))
    table.add("ball", lane.at(-0.38), velocity=lane.vector(0.2))
    return wmladder.many_runs(table.scene(), subject="ball", events=[(lane.vector(0, 1), 0.0)])


@wmladder.scenario("gate", rung=5)
def gate(rng):
    """A new wall stops a ball."""
    table = wmladder.Tabletop(rng)
    lane = table.lane()
    table.add("pusher", lane.at(0, 0.35))
    table.add("ball", lane.at(-0.38), velocity=lane.vector(0.2))
    before = table.scene()
    table.add_wall(lane.at(0.12, -0.1), lane.at(0.12, 0.1))
    return wmladder.intervention(before, table.scene(), subject="ball")


@wmladder.scenario("girth-beyond", rung=5)
def girth(rng):
    """A ball strikes a puck only if the puck is wide. The name marks the change as beyond the training range."""
    table = wmladder.Tabletop(rng)
    lane = table.lane()
    table.add("pusher", lane.at(0, 0.35))
    table.add("ball", lane.at(-0.38), velocity=lane.vector(0.2), size=(0.04, 0.04, 0.04))
    table.add("puck", lane.at(0.12, -0.09), size=(0.04, 0.04, 0.015), mass=1.0, friction=0.02)
    scene = table.scene()
    return wmladder.intervention(scene, scene.with_body("puck", size=(0.09, 0.09, 0.015)), subject="ball")


@wmladder.scenario("repaint", rung=5)
def repaint(rng):
    """A ball in another colour, which changes nothing."""
    table = wmladder.Tabletop(rng)
    lane = table.lane()
    table.add("pusher", lane.at(0, 0.35))
    table.add("ball", lane.at(-0.38), velocity=lane.vector(0.2))
    scene = table.scene()
    repainted = scene.with_body("ball", color=table.spare_color())
    return wmladder.intervention(scene, repainted, subject="ball", null=True)


@wmladder.scenario("tunnel", rung=3)
def tunnel(rng):
    """A ball passes under a roof, while a block rests on a free spot."""
    table = wmladder.Tabletop(rng)
    lane = table.lane()
    table.add_corridor(lane, -0.1, 0.2)
    table.add("ball", lane.at(-0.4), name="marble", velocity=lane.vector(0.15), size=(0.04, 0.04, 0.04))
    table.add("block")
    return wmladder.rollout(table.scene(), subject="marble")
