"""A folder of predictions as a predictor."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.core.errors import InputError
from wmladder.ladder.core.exchange import PROBE, Answer
from wmladder.ladder.core.resize import resize
from wmladder.ladder.models.fitting import fitted_spec
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.predictions import layout
from wmladder.ladder.models.predictions.about import FolderAbout, read_about
from wmladder.ladder.models.predictions.alignment import Alignment, ClipTiming, infer_alignment
from wmladder.ladder.models.predictions.arrays import read_array
from wmladder.ladder.models.predictions.clip import Clip, Unusable
from wmladder.ladder.models.predictions.decode import decode
from wmladder.ladder.models.predictions.framing import crop_bars
from wmladder.ladder.models.predictor import FolderOptions, Predictor, Target
from wmladder.ladder.models.question import Question
from wmladder.scenarios.core import limits
from wmladder.scenarios.store.archive import DAMAGE

SURVEYED_CLIPS = 24  # at least, from which a folder's conventions are worked out
SKIP_FRAMES = (0, 1000)
MAX_FPS = 1000


class PredictionFolder(Predictor):
    """Its answers are on disk, and are read inside the workers."""

    live = False

    def __init__(self, target: Target) -> None:
        self.folder = target.path.absolute()
        about = read_about(self.folder)
        options = _stated_options(target, about)
        contents = _list_contents(self.folder)
        self.name = self.folder.resolve().name if about.name is None else about.name
        self.privileged = about.privileged
        self.probe_report = about.probe
        self.allows_problems = options.allow_missing
        self.spec = fitted_spec(ModelSpec.of_dict(about.spec), target.family)
        if "stochastic" not in (about.spec or {}):
            self.spec = replace(self.spec, stochastic=contents.samples > 1)
        self._contents = contents
        self._skip_is_stated = options.skip_frames is not None
        self._reads_labels = target.family.takes_other_frame_rates
        scene_fps = 1 / target.family.world.dt
        self._alignment = Alignment(scene_fps, scene_fps)
        if contents.has_frames:
            self._survey(target, options)

    @classmethod
    def claims(cls, target: Target) -> bool:
        return bool(target.text) and target.path.is_dir()

    @classmethod
    def open(cls, target: Target, stack: ExitStack) -> Predictor:
        return cls(target)

    @property
    def identity(self) -> str:
        return str(self.folder.resolve())

    @property
    def paths(self) -> list[Path]:
        return [self.folder]

    def answer(self, questions: Sequence[Question]) -> list[Answer]:
        """Whatever cannot be used is blank, and so costs the cap, and is named in its answer's problems."""
        return [self._answer(question) for question in questions]

    def _survey(self, target: Target, options: FolderOptions) -> None:
        """Look at some clips from every scenario, to learn their size and how they line up."""
        found = []
        for question in target.first_questions(self.spec, SURVEYED_CLIPS):
            with suppress(Unusable):  # every problem is listed later, file by file
                path = self._clip_path(question, 0)
                clip = self._read_clip(path, question)
                small = resize(clip.frames, _at_most(clip.frames.shape[1:3], target.size))
                found.append((path, replace(clip, frames=small), question))
        if not found:
            return
        sizes = Counter(_at_most(clip.frames.shape[1:3], target.size) for _, clip, _ in found)
        size = max(sizes, key=sizes.__getitem__)
        if not self.spec.size or _at_most(self.spec.size, target.size) != size:
            self.spec = replace(self.spec, size=None if size == (target.size, target.size) else size)
        timings = []
        for path, clip, question in found:
            at_size = replace(question, filmed=replace(question.filmed, model_size=size))
            timings.append(ClipTiming.of(str(path), clip, at_size))
        self._alignment = infer_alignment(timings, self._alignment.scene_fps, options.fps, options.skip_frames)

    def _answer(self, question: Question) -> Answer:
        request = question.request
        folder = self._query_folder(question)
        bodies = len(question.branch.scene.bodies)
        notes: list[str] = []
        problems: list[str] = []
        arrays: dict[str, Any] = {}
        if self._contents.has_frames:
            arrays["frames"] = self._frames(question, notes, problems)
        for track in self._contents.tracks:
            paths = [folder / f"{sample}{layout.TRACK_ENDINGS[track]}" for sample in range(request.samples)]
            arrays[track] = np.stack([_numbers(path, (question.branch.horizon, bodies, 3), problems) for path in paths])
        if PROBE in self._contents.tracks:
            path = folder / layout.SHARED_FILES["probe_past"]
            arrays["probe_past"] = _numbers(path, (self.spec.context, bodies, 3), problems)
        path = folder / layout.SHARED_FILES["log_prob"]
        if request.outcomes and path.exists():
            arrays["log_prob"] = _numbers(path, (request.outcomes,), problems)
        return Answer(**arrays, notes=tuple(notes), problems=tuple(problems))

    def _frames(self, question: Question, notes: list[str], problems: list[str]) -> Frames:
        """Every sample's future [S, K, H, W, 3]. What was done to them, or is wrong, is added to the lists."""
        shape = (question.request.samples, question.branch.horizon, *question.filmed.read_size, 3)
        frames = np.zeros(shape, np.uint8)
        for sample, future in enumerate(frames):
            path = self._query_folder(question) / str(sample + self._contents.first_sample)
            try:
                path = self._clip_path(question, sample)
                clip = self._read_clip(path, question)
                self._fill(future, clip, question)
                notes += self._notes(clip, question)
            except Unusable as cause:
                problems.append(f"{path} {cause}")
        return frames

    def _query_folder(self, question: Question) -> Path:
        return self.folder / layout.query_id(question.case.id, question.request.name)

    def _clip_path(self, question: Question, sample: int) -> Path:
        paths = layout.sample_files(self._query_folder(question)).get(sample + self._contents.first_sample, [])
        if not paths:
            raise Unusable("is missing")
        if len(paths) > 1:
            raise Unusable(f"is there twice, as {paths[0].name} and {paths[1].name}")
        return paths[0]

    def _read_clip(self, path: Path, question: Question) -> Clip:
        clip = decode(path, question.branch.horizon, question.branch.scene.dt)
        frames = crop_bars(clip.frames, question.filmed.past(question.request.branch).frames[-1])
        if frames.shape == clip.frames.shape:
            return clip
        return replace(clip, frames=frames, notes=(*clip.notes, "bars were cropped"))

    def _fill(self, future: Frames, clip: Clip, question: Question) -> None:
        """Put a clip's future into [K, H, W, 3], as far as it goes."""
        count, height, width, _ = clip.frames.shape
        if height < future.shape[1] or width < future.shape[2]:
            raise Unusable(f"is {height}x{width}, smaller than the other clips; save them all at one size")
        picks = self._alignment.picks(len(future))
        needed = picks[-1] + 1
        if count > needed and self._alignment.one_for_one and not self._skip_is_stated:
            self._refuse_other_lead(clip, question)
        present = picks[picks < count]
        if len(present):
            future[: len(present)] = resize(clip.frames[present], question.filmed.read_size)
        if count < needed:
            skip = self._alignment.skip
            leading = f" ({skip} precede the future)" if skip else ""
            raise Unusable(f"has {count} frames, and {needed} are needed{leading}")

    def _refuse_other_lead(self, clip: Clip, question: Question) -> None:
        """Refuse a clip that starts with more of the context than the folder's others do."""
        timing = ClipTiming.of("", clip, question)
        if not timing.lead or timing.still:
            return
        skip = self._alignment.skip
        spare = timing.count - timing.horizon
        if skip < timing.lead <= spare and (timing.lead > 1 or spare == 1):
            raise Unusable(f"starts with {timing.lead} frames of the context, and the other clips with {skip}")

    def _notes(self, clip: Clip, question: Question) -> list[str]:
        """What was done to a clip, each completing "In 3 clips, ..."."""
        alignment = self._alignment
        count, height, width, _ = clip.frames.shape
        notes = list(clip.notes)
        if (height, width) != question.filmed.read_size:
            notes.append(f"frames were resized from {height}x{width}")
        if alignment.skip:
            notes.append(f"the first {alignment.skip} frames were skipped as context")
        if not alignment.one_for_one:
            notes.append(f"frames were picked from {alignment.fps:g} a second")
        elif self._reads_labels and count > 1 and clip.fps and round(clip.fps) != round(alignment.scene_fps):
            notes.append(f"frames labelled {clip.fps:.3g} a second were taken one for one")
        if count > alignment.picks(question.branch.horizon)[-1] + 1:
            notes.append("frames past the horizon were dropped")
        return notes


class _Contents(NamedTuple):
    """Which files a folder's queries have, taken together."""

    has_frames: bool
    tracks: tuple[str, ...]  # beside frames
    samples: int
    first_sample: int  # 0 or 1


def _list_contents(folder: Path) -> _Contents:
    queries = [path for path in layout.visible_entries(folder) if path.is_dir()]
    numbers = {number for query in queries for number in layout.sample_files(query)}
    counts = {}
    for track, ending in layout.TRACK_ENDINGS.items():
        counts[track] = len({path.name for query in queries for path in query.glob(f"*{ending}")})
    samples = max(len(numbers), *counts.values())
    if not samples:
        raise InputError(f"{folder} holds no predictions. Lay them out as <query id>/<sample number>.mp4 or .npy.")
    tracks = tuple(track for track, count in counts.items() if count)
    return _Contents(bool(numbers), tracks, samples, 1 if min(numbers, default=0) == 1 else 0)


def _stated_options(target: Target, about: FolderAbout) -> FolderOptions:
    """The user's options, or else those of model.json, checked."""
    given = target.options
    fps = about.fps if given.fps is None else given.fps
    skip_frames = about.skip_frames if given.skip_frames is None else given.skip_frames
    scene_fps = 1 / target.family.world.dt
    if skip_frames is not None:
        limits.whole_number("skip_frames", skip_frames, SKIP_FRAMES)
    if not target.family.takes_other_frame_rates:
        if fps is not None:
            raise InputError(f"Clips of {target.family.label} need one frame a step. Leave --fps out.")
        fps = scene_fps
    elif fps is not None and not (isinstance(fps, int | float) and scene_fps <= fps <= MAX_FPS):
        raise InputError(f"fps must be from {scene_fps:g} to {MAX_FPS:,}, since no frame is made up; got {fps!r}.")
    return replace(given, fps=fps, skip_frames=skip_frames)


def _at_most(size: Sequence[int], side: int) -> tuple[int, int]:
    return min(size[0], side), min(size[1], side)


def _numbers(path: Path, shape: tuple[int, ...], problems: list[str]) -> Array:
    """An array of a known shape. If the file cannot be used, that is added to `problems`, and the array is NaN."""
    try:
        if not path.exists():
            raise Unusable("is missing")
        array = read_array(path)
        if array.shape != shape:
            raise Unusable(f"is {list(array.shape)}, not {list(shape)}")
        return array.astype(float)
    except Unusable as cause:
        problems.append(f"{path} {cause}")
    except DAMAGE as error:
        problems.append(f"{path} is cut off or damaged ({error})")
    return np.full(shape, np.nan)
