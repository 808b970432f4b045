"""A folder of predictions as a predictor."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wmladder.envs.core.arrays import Array, Floats, Frames
from wmladder.envs.core.errors import InputError
from wmladder.envs.core.resize import resize
from wmladder.envs.core.sizes import sides, within
from wmladder.ladder.core.exchange import PROBE, Answer
from wmladder.ladder.core.wording import counted
from wmladder.ladder.models.fitting import fitted_spec
from wmladder.ladder.models.predictions import layout
from wmladder.ladder.models.predictions.about import FolderAbout, checked_fps, checked_skip, read_about
from wmladder.ladder.models.predictions.alignment import SLOWEST, Alignment, ClipTiming, infer_alignment, with_repeats
from wmladder.ladder.models.predictions.arrays import read_array
from wmladder.ladder.models.predictions.clip import Clip, Unusable
from wmladder.ladder.models.predictions.decode import decode
from wmladder.ladder.models.predictions.framing import crop_bars
from wmladder.ladder.models.predictions.layout import FRAMES, Listing, QueryFiles
from wmladder.ladder.models.predictions.values import InferredRange, infer_range, read_values, settle_range
from wmladder.ladder.models.predictor import FolderOptions, Predictor, Target
from wmladder.ladder.models.question import Question

SURVEYED_CLIPS = 24  # at least, from which a folder's conventions are worked out
IF_FRAMES = "; if the images beside it are its next frames, move them all into a folder called 0"


class PredictionFolder(Predictor):
    """Its answers are on disk, and are read inside the workers."""

    live = False

    def __init__(self, target: Target) -> None:
        self.folder = target.path.absolute()
        about = read_about(self.folder)
        self._listing = Listing.of(self.folder)
        self._contents = _list_contents(self._listing)
        self.name = self.folder.resolve().name if about.name is None else about.name
        self.privileged = about.privileged
        self.probe_report = about.probe
        self.spec = fitted_spec(about.spec, target.family)
        if not about.states_stochastic:
            self.spec = replace(self.spec, stochastic=self._contents.samples > 1)
        step_fps = 1 / (target.family.world.dt * self.spec.stride)
        options = _stated_options(target, about, step_fps)
        self.allows_problems = options.allow_missing
        self._skip_is_stated = options.skip_frames is not None
        self._reads_labels = target.family.takes_other_frame_rates
        self._alignment = Alignment(step_fps, step_fps)
        self._float_range: InferredRange | None = None
        if FRAMES in self._contents.tracks:
            questions = list(target.first_questions(self.spec, SURVEYED_CLIPS))
            self._survey_range(questions)
            self._survey_size_and_timing(questions, target, options)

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

    def _survey_range(self, questions: Sequence[Question]) -> None:
        """Look at some arrays of floats from every scenario, to learn which values are black and white."""
        inferred = []
        for question in questions:
            with suppress(Unusable):  # every problem is listed later, file by file
                path = self._sample_path(self._files(question), FRAMES, 0)
                if path.suffix.lower() in layout.ARRAYS:
                    frames = _decode(path, question).frames
                    if frames.dtype.kind == "f":
                        inferred.append(infer_range(frames, _last_seen(question)))
        self._float_range = settle_range(inferred)

    def _survey_size_and_timing(self, questions: Sequence[Question], target: Target, options: FolderOptions) -> None:
        """Look at some clips from every scenario, to learn their size and how they line up."""
        found = []
        for question in questions:
            with suppress(Unusable):
                path = self._sample_path(self._files(question), FRAMES, 0)
                clip = self._read_clip(path, question)
                small = resize(clip.frames, within(clip.frames.shape[1:3], target.size))
                found.append((path, replace(clip, frames=small), question))
        if not found:
            return
        sizes = Counter(within(clip.frames.shape[1:3], target.size) for _, clip, _ in found)
        size = max(sizes, key=sizes.__getitem__)
        if not self.spec.size or within(self.spec.size, target.size) != size:
            self.spec = replace(self.spec, size=None if size == sides(target.size) else size)
        timings = []
        clips = []
        for path, clip, question in found:
            if not clip.still:
                at_size = replace(question, filmed=replace(question.filmed, model_size=size))
                timings.append(ClipTiming.of(str(path), clip, at_size))
                clips.append((clip, at_size))
        if timings:
            step_fps = self._alignment.scene_fps
            fps = options.fps
            if fps == 1 / target.family.world.dt and _has_a_frame_a_step(timings, self.spec.stride):
                fps = step_fps
            self._alignment = with_repeats(infer_alignment(timings, step_fps, fps, options.skip_frames), clips)

    def _answer(self, question: Question) -> Answer:
        request = question.request
        files = self._files(question)
        folder = self.folder / _query_id(question)
        bodies = len(question.branch.scene.bodies)
        notes: list[str] = []
        problems: list[str] = []
        arrays: dict[str, Any] = {}
        for track in self._contents.tracks:
            if track == FRAMES:
                arrays[track] = self._frames(files, question, notes, problems)
                arrays["instants"] = self._instants(folder, question.branch.horizon, problems)
            else:
                arrays[track] = self._positions(files, track, question, problems)
        if PROBE in self._contents.tracks:
            path = folder / layout.SHARED_FILES["probe_past"]
            arrays["probe_past"] = _numbers(path, (self.spec.context, bodies, 3), problems)
        path = folder / layout.SHARED_FILES["log_prob"]
        if request.outcomes and path.exists():
            arrays["log_prob"] = _numbers(path, (request.outcomes,), problems)
        return Answer(**arrays, notes=tuple(notes), problems=tuple(problems))

    def _frames(self, files: QueryFiles, question: Question, notes: list[str], problems: list[str]) -> Frames:
        """Every sample's future [S, K, H, W, 3]. What was done to them, or is wrong, is added to the lists."""
        horizon = question.branch.horizon
        frames = np.zeros((question.request.samples, horizon, *question.filmed.read_size, 3), np.uint8)
        for sample, future in enumerate(frames):
            path = self._expected_path(question, sample)
            try:
                path = self._sample_path(files, FRAMES, sample)
                clip = self._read_clip(path, question)
                is_one_image = path.suffix.lower() in layout.IMAGES and (clip.still or len(clip.frames) == 1)
                if is_one_image and files.samples >= horizon > 1 and files.samples > len(frames):
                    raise Unusable(f"is one image, and {horizon} frames are needed{IF_FRAMES}")
                self._fill(future, clip, question)
                notes += self._notes(clip, question)
            except Unusable as cause:
                problems.append(f"{path} {cause}")
        return frames

    def _positions(self, files: QueryFiles, track: str, question: Question, problems: list[str]) -> Floats:
        """Every sample's positions [S, K, O, 3] on a track."""
        shape = (question.branch.horizon, len(question.branch.scene.bodies), 3)
        positions = np.full((question.request.samples, *shape), np.nan)
        for sample in range(len(positions)):
            try:
                positions[sample] = _numbers(self._sample_path(files, track, sample), shape, problems)
            except Unusable as cause:
                problems.append(f"{self._expected_path(question, sample)}{layout.TRACK_ENDINGS[track]} {cause}")
        return positions

    def _instants(self, query_folder: Path, horizon: int, problems: list[str]) -> Floats | None:
        """The times that the frames show. They have a file where frames were picked, and then saved again."""
        path = query_folder / layout.SHARED_FILES["instants"]
        if not path.exists():
            return self._alignment.instants(horizon)
        instants = _numbers(path, (horizon,), [])
        near_steps = np.abs(instants - np.arange(1, horizon + 1)) <= 1
        if near_steps.all() and instants[0] > 0 and (np.diff(instants) >= 0).all():
            return instants
        problems.append(f"{path} {Unusable.damaged('it does not hold a time for each frame')}")
        return None

    def _files(self, question: Question) -> QueryFiles:
        return self._listing.files(_query_id(question))

    def _expected_path(self, question: Question, sample: int) -> Path:
        """What to call a sample that has no file, without an ending."""
        query = _query_id(question)
        number = sample + self._contents.first_sample
        if self._contents.nested:
            return self.folder / query / str(number)
        return self.folder / (query if self._contents.samples == 1 else f"{query}_{number}")

    def _sample_path(self, files: QueryFiles, track: str, sample: int) -> Path:
        paths = files.of_sample(track, sample, self._contents.first_sample)
        if len(paths) > 1:
            first, second = (path.relative_to(self.folder) for path in paths[:2])
            raise Unusable(f"is there twice, as {first} and {second}")
        if not paths and track == FRAMES and files.unread:
            raise Unusable(f"is missing, and {files.unread[0].name} is not of a type that is read")
        if not paths:
            raise Unusable("is missing")
        return paths[0]

    def _read_clip(self, path: Path, question: Question) -> Clip:
        """A file's frames as uint8, without bars."""
        clip = _decode(path, question)
        frames = clip.frames
        notes = list(clip.notes)
        if frames.dtype != np.uint8:
            frames, note = read_values(frames, _last_seen(question), self._float_range)
            notes.append(note)
        frames = crop_bars(frames, _last_seen(question))
        if frames.shape != clip.frames.shape:
            notes.append("bars were cropped")
        return replace(clip, frames=frames, notes=tuple(notes))

    def _fill(self, future: Frames, clip: Clip, question: Question) -> None:
        """Put a clip's future into [K, H, W, 3], as far as it goes."""
        count, height, width, _ = clip.frames.shape
        if height < future.shape[1] or width < future.shape[2]:
            raise Unusable(f"is {height}x{width}, smaller than the other clips; save them all at one size")
        if clip.still:
            future[:] = resize(clip.frames[0], question.filmed.read_size)
            return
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
            raise Unusable(f"has {counted(count, 'frame')}, and {needed} are needed{leading}")

    def _refuse_other_lead(self, clip: Clip, question: Question) -> None:
        """Refuse a clip that starts with more of the context than the folder's others do."""
        timing = ClipTiming.of("", clip, question)
        if not timing.lead or timing.still:
            return
        skip = self._alignment.skip
        spare = timing.count - timing.horizon
        if skip < timing.lead <= spare and (timing.lead > 1 or spare == 1):
            lead = counted(timing.lead, "frame")
            raise Unusable(f"starts with {lead} of the context, and the other clips with {skip}")

    def _notes(self, clip: Clip, question: Question) -> list[str]:
        """What was done to a clip, each completing "In 3 clips, ..."."""
        alignment = self._alignment
        count, height, width, _ = clip.frames.shape
        notes = list(clip.notes)
        if (height, width) != question.filmed.read_size:
            notes.append(f"frames were resized from {height}x{width}")
        if clip.still:
            return notes
        if alignment.skip:
            skipped = "frame was" if alignment.skip == 1 else f"{alignment.skip} frames were"
            notes.append(f"the first {skipped} skipped as context")
        if alignment.repeats:
            notes.append(f"frames were picked from {alignment.fps:g} a second, which only repeat those of each step")
        elif not alignment.one_for_one:
            notes.append(f"frames were picked from {alignment.fps:g} a second")
        elif self._reads_labels and count > 1 and clip.fps and round(clip.fps) != round(alignment.scene_fps):
            notes.append(f"frames labelled {clip.fps:.3g} a second were taken one for one")
        if count > alignment.picks(question.branch.horizon)[-1] + 1:
            notes.append("frames past the horizon were dropped")
        return notes


def _query_id(question: Question) -> str:
    return layout.query_id(question.case.id, question.request.name)


def _last_seen(question: Question) -> Frames:
    return np.asarray(question.filmed.latest_frames(question.request.branch, 1)[0])


def _decode(path: Path, question: Question) -> Clip:
    return decode(path, question.branch.horizon, question.branch.dt)


def _has_a_frame_a_step(timings: Sequence[ClipTiming], stride: int) -> bool:
    """Whether a strided model's clips are too short to hold the frames between its steps."""
    longest = max(timings, key=lambda timing: timing.horizon)
    return longest.count < longest.horizon * stride


class _Contents(NamedTuple):
    """Which files a folder's queries have, taken together."""

    tracks: tuple[str, ...]  # frames first
    samples: int
    first_sample: int  # 0 or 1
    nested: bool  # some query has a folder


def _list_contents(listing: Listing) -> _Contents:
    numbers: dict[str, set[int | None]] = {track: set() for track in (FRAMES, *layout.TRACK_ENDINGS)}
    unread: list[Path] = []
    queries = sorted(layout.queries_in(listing.folder))
    for query in queries:
        files = listing.files(query)
        unread = unread or files.unread
        for track, found in files.by_track.items():
            numbers[track].update(found)
    tracks = tuple(track for track, found in numbers.items() if found)
    if not tracks:
        cause = f": {unread[0].name} is not of a type that is read" if unread else ""
        raise InputError(f"{listing.folder} holds no predictions{cause}. {layout.HOW_TO_LAY_OUT}")
    numbered = {number for found in numbers.values() for number in found if number is not None}
    some_unnumbered = any(None in found for found in numbers.values())
    first_sample = 1 if min(numbered, default=0) == 1 and not some_unnumbered else 0
    samples = len(numbered | {0}) if some_unnumbered else len(numbered)
    return _Contents(tracks, samples, first_sample, any((listing.folder / query).is_dir() for query in queries))


def _stated_options(target: Target, about: FolderAbout, step_fps: float) -> FolderOptions:
    """The user's options, or else those of model.json, checked. `step_fps` is the rate that is scored."""
    given = target.options
    fps = about.fps if given.fps is None else checked_fps(given.fps)
    skip_frames = about.skip_frames if given.skip_frames is None else checked_skip(given.skip_frames)
    if not target.family.takes_other_frame_rates:
        if fps is not None:
            raise InputError(f"Clips of {target.family.label} need one frame a step. Leave --fps out.")
        fps = step_fps
    elif fps is not None and fps < SLOWEST * step_fps:
        raise InputError(
            f"fps must be at least {SLOWEST * step_fps:g}, since no frame is made up; got {fps:g}. For a model that "
            f'skips frames, state its stride in {layout.ABOUT_FILE}, as in {{"spec": {{"stride": 5}}}}.'
        )
    return replace(given, fps=fps, skip_frames=skip_frames)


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
    return np.full(shape, np.nan)
