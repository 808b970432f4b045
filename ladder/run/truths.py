"""Reduce a case to the `Truth` that its rung may see."""

import numpy as np

from wmladder.envs.core.arrays import Frames
from wmladder.envs.core.renderer import Sight
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.core.exchange import PIXELS, POSITIONS
from wmladder.ladder.core.truth import BranchTruth, Sightlines, Truth
from wmladder.ladder.readout.filmed import FilmedCase
from wmladder.ladder.run.sight import subject_shown
from wmladder.ladder.rungs.rung import Rung, Setting
from wmladder.ladder.stats.images import changed_pixels
from wmladder.scenarios.core.family import ModelView, family_of
from wmladder.scenarios.core.ids import BASE, CHANGED
from wmladder.scenarios.core.seeds import derive


def make_truth(filmed: FilmedCase, rung: Rung, setting: Setting, track: str, *, altered: bool = False) -> Truth:
    case = filmed.case
    scene = case.first.scene
    real_change = case.change is not None and not case.change.null
    return Truth(
        branches={name: _branch_truth(filmed, name, rung, track) for name in case.branches},
        thresholds=filmed.thresholds,
        dt=case.first.dt,
        stride=case.first.stride,
        axes=scene.free_axes if track == POSITIONS else scene.axes,
        names=scene.names,
        radii=scene.radii,
        groups=scene.groups,
        coasting=scene.coasting,
        subject=case.subject_index,
        has_subject=bool(case.subject),
        events=case.events,
        real_change=real_change,
        identifiable=real_change and not altered and is_identifiable(filmed, setting, track),
        tie_seed=derive(*case.id, "ties"),
        altered=altered,
    )


def _branch_truth(filmed: FilmedCase, name: str, rung: Rung, track: str) -> BranchTruth:
    branch = filmed.case.branches[name]
    no_frames = (0, len(branch.scene.bodies))
    sight = filmed.sight(name) if rung.uses_sight else Sight(np.zeros(no_frames), np.zeros(no_frames, bool))
    frames = None
    if rung.compares_frames and track == PIXELS:
        frames = filmed.through_model(filmed.future(name).frames)
    scored = filmed.scored(name, track)
    if track == PIXELS:
        shown, concealed = filmed.future(name).sight
        shown_in_runs = subject_shown(filmed, name)
    else:
        shown = sight.visible[branch.context :] if rung.uses_sight else np.ones(scored.shape)
        concealed = np.zeros(scored.shape, bool)
        shown_in_runs = np.ones((branch.run_count, branch.horizon))
    as_seen = filmed.as_seen if track == PIXELS else np.asarray
    eye = filmed.readout.eye(branch.scene) if track == PIXELS else None
    return BranchTruth(
        past=as_seen(branch.past.positions),
        runs=as_seen(branch.positions),
        onward=as_seen(branch.future.positions[0]),
        velocities=branch.past.velocities[-1],
        resting=branch.rests,
        scored=scored,
        shown=shown,
        concealed=concealed,
        subject_shown=shown_in_runs,
        visible=sight.visible,
        hidden=sight.hidden,
        frames=frames,
        empty_frames=_empty_frames(filmed, name, sight) if track == PIXELS else None,
        exact_steps=None if frames is None else filmed.exact_steps(name),
        sightlines=None if eye is None else Sightlines(eye, branch.positions[0]),
    )


def _empty_frames(filmed: FilmedCase, name: str, sight: Sight) -> Frames | None:
    """The bare scenery and a frame that hides every body, if any frame does."""
    all_hidden = np.flatnonzero(sight.hidden.all(axis=-1))
    if not len(all_hidden):
        return None
    branch = filmed.case.branches[name]
    covered = branch.clip[all_hidden[-1:]]
    bare = covered.without(np.ones(covered.positions.shape[:2], bool))
    return filmed.through_model(filmed.renderer(branch.scene).frames(Trajectory.concatenate([bare, covered])))


def is_identifiable(filmed: FilmedCase, setting: Setting, track: str) -> bool:
    """Whether the case's family finds its change in what a model with this setting gets."""

    def last_frame(name: str) -> Frames:
        return filmed.through_model(filmed.past(name).frames[-1])

    view = ModelView(
        context=setting.context,
        uses_actions=setting.uses_actions,
        exact_actions=setting.exact_actions,
        pixel=filmed.pixel,
        changed_pixels=lambda: int(changed_pixels(last_frame(BASE), last_frame(CHANGED))),
        read_positions=lambda name: filmed.history(name, PIXELS).positions,
        known_positions=lambda name: filmed.history(name, track).positions,
    )
    return family_of(filmed.case.first.scene).identifiable(filmed.case, view)
