"""`wmladder check scenario`. The built-in generators pass it too."""

import json
from collections import Counter
from collections.abc import Sequence

import numpy as np

from wmladder.envs.core.kinds import open_world
from wmladder.envs.tabletop.scene import FRAME_DT, TABLE_HALF, Scene
from wmladder.envs.tasks.scene import OutsideScene, read_scene
from wmladder.ladder.core.exchange import PIXELS
from wmladder.ladder.core.thresholds import THRESHOLDS
from wmladder.ladder.core.trial import Trial
from wmladder.ladder.core.wording import counted
from wmladder.ladder.readout import read
from wmladder.ladder.readout.filmed import Reference
from wmladder.ladder.rungs.rung import Setting
from wmladder.scenarios.core.case import CONTEXT, Branch, Case, CaseId, Rejected
from wmladder.scenarios.core.checks import CHECK_SIZE, film
from wmladder.scenarios.core.finding import Finding
from wmladder.scenarios.core.registry import Scenario, make_case
from wmladder.scenarios.core.validity import validate
from wmladder.scenarios.tabletop.evidence import identifiable
from wmladder.scenarios.tasks.names import obstacle

SCENES = 8
TOP_SPEED = 2.0  # m/s; faster bodies can pass through thin walls
READ_ERROR = 0.006  # m
READ_SHARE = 0.99


def check_scenario(entry: Scenario, scenes: int = SCENES) -> list[Finding]:
    if why := obstacle(entry):
        return [Finding(True, f"rung {entry.rung}", why)]
    cases = [make_case(CaseId(entry.name, index)) for index in range(scenes)]
    trained = [make_case(CaseId(entry.name, index, split="train")) for index in range(scenes)]
    branches = [branch for case in cases for branch in case.branches.values()]
    layouts, seen = ({_layout(case.first.scene) for case in group} for group in (cases, trained))
    same = make_case(cases[0].id).digest() == cases[0].digest() and all(map(_replays, cases[0].branches.values()))
    return [
        Finding.of(
            "determinism",
            same,
            "An id gives one case, which replays.",
            "Draw only from the generator that is passed in.",
        ),
        Finding.of(
            "variety",
            len(layouts) == scenes,
            f"{len(layouts)} of {scenes} layouts differ.",
            "Draw places and speeds at random.",
        ),
        Finding.of(
            "splits",
            not layouts & seen,
            f"{len(layouts & seen)} held-out layouts are also in training.",
            "Vary them more.",
        ),
        _physics(branches),
        _readable(branches),
        _valid(entry, cases),
        *([_revealed(cases)] if cases[0].change and not cases[0].change.null else []),
    ]


def _layout(scene: Scene) -> str:
    """What moves or stands in the way, without how it looks. The pusher is often placed at random, and so left out."""
    if isinstance(scene, OutsideScene):
        return repr((scene.start, scene.seed))
    bodies = [(body.position, body.velocity, body.shape) for body in scene.bodies[1:] or scene.bodies]
    return repr((bodies, [fixture.center for fixture in scene.fixtures]))


def _replays(branch: Branch) -> bool:
    scene = read_scene(json.loads(json.dumps(branch.scene.to_dict())))
    return np.array_equal(open_world(scene, [branch.snapshot.seed]).run(branch.actions).poses[0], branch.poses[1:])


def _physics(branches: Sequence[Branch]) -> Finding:
    if isinstance(branches[0].scene, OutsideScene):
        return Finding(True, "physics", "MuJoCo gave no warning.")
    speed = max(float(np.linalg.norm(np.diff(b.poses[..., :2], axis=0), axis=-1).max()) for b in branches) / FRAME_DT
    inside = all(np.abs(branch.future.poses[..., :2]).max() < TABLE_HALF for branch in branches)
    text = f"The top speed is {speed:.2f} m/s, and {'no' if inside else 'a'} body leaves the table."
    return Finding.of(
        "physics", inside and speed < TOP_SPEED, text, f"Start bodies apart, and below {TOP_SPEED:g} m/s."
    )


def _readable(branches: Sequence[Branch]) -> Finding:
    errors: list[float] = []
    for branch in branches:
        footage = film(branch)
        gaps = np.linalg.norm(
            read(branch.scene, footage.frames).positions - branch.scene.positions(branch.poses), axis=-1
        )
        errors += gaps[footage.visible >= 0.5].tolist()
    if isinstance(scene := branches[0].scene, OutsideScene):
        limits = THRESHOLDS.scaled(scene.scale)
        floor = float(np.fmin(errors, limits.cap).mean())
        needs = f"Rungs 3 and 4 need {limits.coarse_floor:.3f} m, and 5 to 7 {limits.fine_floor:.3f} m."
        text = f"The floor is {floor:.3f} m. {needs}"
        return Finding.of(
            "readout", floor <= limits.coarse_floor, text, "Try a nearer camera, or parts that look unlike."
        )
    good = float(np.mean(np.less(errors, READ_ERROR))) if errors else 0.0
    text = f"{good:.1%} of the bodies in view are read to within {1000 * READ_ERROR:g} mm."
    return Finding.of(
        "readout", good >= READ_SHARE, text, "Keep bodies large and strongly coloured, and all else grey."
    )


def _valid(entry: Scenario, cases: Sequence[Case]) -> Finding:
    try:
        for case in cases:
            validate(case, entry.rung)
    except Rejected as reason:
        return Finding(False, f"rung {entry.rung}", f"In scene {case.id.index}, {reason}.")
    reasons = Counter(reason for case in cases for reason in case.rejected)
    listed = "".join(f"; {reason} ({count})" for reason, count in reasons.most_common())
    rejected = counted(reasons.total(), "rejected draw")
    return Finding(True, f"rung {entry.rung}", f"All cases are valid, after {rejected}{listed}.")


def _revealed(cases: Sequence[Case]) -> Finding:
    """To a model that takes every frame and action."""
    trials = (Trial(Reference(case, CHECK_SIZE, (CHECK_SIZE, CHECK_SIZE)), PIXELS, {}, {}) for case in cases)
    known = sum(identifiable(trial, Setting(1, 1, CONTEXT, uses_actions=True)) for trial in trials)
    return Finding.of(
        "evidence",
        known >= THRESHOLDS.identifiable_share * len(cases),
        f"The context reveals the change in {known} of {counted(len(cases), 'scene')}.",
        "No model is judged on the rest. Make the change show in the last frame, as a wall, a size or a colour.",
    )
