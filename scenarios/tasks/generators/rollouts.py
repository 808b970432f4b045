"""Rungs 1 and 2: a task under random actions, or under none."""

from wmladder.envs.tasks.scene import TaskScene
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.ids import MAIN
from wmladder.scenarios.core.seeds import Draw
from wmladder.scenarios.core.simulate import first_step, play
from wmladder.scenarios.core.tags import SEEN
from wmladder.scenarios.core.validity import validate
from wmladder.scenarios.tasks.generating import draw_scene, random_actions, task_template, wander


@task_template("rollout", rung=2, weight=16)
def random_rollout(rng: Draw, world: TaskScene) -> Case:
    """Random actions."""
    case = Case({MAIN: wander(rng, draw_scene(rng, world), world.horizon)})
    # It is valid for both rungs in every split, so that the scenes which rung 1 calls seen are those of training.
    validate(case, 1)
    validate(case, 2)
    return case


@task_template("held-out", rung=1, weight=0, scenes_of="rollout")
@task_template(
    "seen", rung=1, role=SEEN, summary="The same on training scenes.", weight=0, scenes_of="rollout", split="train"
)
def one_step(rng: Draw, world: TaskScene) -> Case:
    """The first predicted step of a rollout."""
    return Case({MAIN: first_step(random_rollout(rng, world).first)})


@task_template("passive", rung=2)
def passive(rng: Draw, world: TaskScene) -> Case:
    """Random actions, and then none."""
    scene = draw_scene(rng, world)
    actions = scene.action_space.padded(random_actions(rng, scene, scene.context - 1), scene.horizon)
    return Case({MAIN: play(scene, actions, beyond=scene.horizon)})
