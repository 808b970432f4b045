"""Answer requests from a folder of predictions."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from wmladder.envs.core.arrays import Array, Frames
from wmladder.envs.core.errors import InputError, require_known
from wmladder.envs.tabletop.scene import FRAME_DT
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.ladder.core.exchange import PROBE, Answer, Request
from wmladder.ladder.core.probe_report import ProbeReport, decode_probe_report
from wmladder.ladder.core.resize import resize
from wmladder.ladder.models.interface import ModelSpec
from wmladder.ladder.models.predictions import layout
from wmladder.ladder.models.predictions.alignment import FPS, Alignment, ClipTiming, infer_alignment
from wmladder.ladder.models.predictions.decode import Clip, Unusable, decode, read_array
from wmladder.ladder.models.predictions.framing import crop_bars
from wmladder.ladder.readout.filmed import Reference
from wmladder.ladder.run.plan import Plan
from wmladder.ladder.rungs.catalog import RUNGS
from wmladder.scenarios.core import limits
from wmladder.scenarios.runtime.files import read_json
from wmladder.scenarios.store.archive import DAMAGE

GLANCES = 24  # clips, at least, from which a folder's conventions are worked out
ABOUT_KEYS = ("format", "name", "privileged", "spec", "fps", "skip_frames", "probe", "identity")


@dataclass(frozen=True)
class FolderOptions:
    """What a user may state about a folder of predictions."""

    fps: float | None = None
    skip_frames: int | None = None
    allow_missing: bool = False

    def __post_init__(self) -> None:
        if self.skip_frames is not None:
            limits.whole_number("skip_frames", self.skip_frames, (0, 1000))
        if self.fps is not None and not (isinstance(self.fps, int | float) and FPS <= self.fps <= 1000):
            raise InputError(f"fps must be from {FPS:g} to 1,000, since no frame is made up; got {self.fps!r}.")


@dataclass(frozen=True)
class PredictionFolder:
    """A model whose answers are on disk. They are read inside the workers."""

    folder: Path
    name: str
    spec: ModelSpec
    privileged: bool = False
    allow_missing: bool = False
    first_sample: int = 0
    has_frames: bool = True
    tracks: tuple[str, ...] = ()  # that it has beside frames
    probe_report: ProbeReport | None = None
    alignment: Alignment = field(default_factory=Alignment)
    skip_stated: bool = False

    @classmethod
    def open(cls, folder: Path, plan: Plan, options: FolderOptions) -> Self:
        about, plan = _read_about(folder), replace(plan, live=False)
        options = replace(
            options, **{k: about[k] for k in ("fps", "skip_frames") if k in about and vars(options)[k] is None}
        )
        if plan.outside:  # its frames are always taken one for one
            if options.fps is not None:
                raise InputError(f"Clips of {plan.outside.rig.label} need one frame a step. Leave --fps out.")
            options = replace(options, fps=FPS)
        queries = [path for path in layout.visible_entries(folder) if path.is_dir()]
        numbers = {number for query in queries for number in layout.sample_files(query)}
        others = {
            track: {path.name for query in queries for path in query.glob(f"*{ending}")}
            for track, ending in layout.TRACK_ENDINGS.items()
        }
        positions = max(others.values(), key=len)
        if not numbers and not positions:
            raise InputError(f"{folder} holds no predictions. Lay them out as <query id>/<sample number>.mp4 or .npy.")
        stated = about.get("spec", {})
        spec = ModelSpec.of_dict(stated)
        spec = spec if "stochastic" in stated else replace(spec, stochastic=max(len(numbers), len(positions)) > 1)
        model = cls(
            folder=folder,
            name=str(about.get("name", folder.resolve().name)),
            spec=spec,
            privileged=bool(about.get("privileged")),
            allow_missing=options.allow_missing,
            first_sample=int(min(numbers, default=0) == 1),
            has_frames=bool(numbers),
            tracks=tuple(track for track, names in others.items() if names),
            probe_report=decode_probe_report(about.get("probe")),
            skip_stated=options.skip_frames is not None,
        )
        return model._surveyed(plan, options) if numbers else model

    def _surveyed(self, plan: Plan, options: FolderOptions) -> Self:
        """Look at some clips from every scenario, to learn their size and how they line up."""
        clips = list(self._some_clips(plan))
        if not clips:
            return self  # every problem is then listed, file by file
        sizes = Counter((clip.frames.shape[1], clip.frames.shape[2]) for _, clip, _, _ in clips)
        height, width = sizes.most_common(1)[0][0]
        size = (min(height, plan.size), min(width, plan.size))
        stated = self.spec.size and (min(self.spec.size[0], plan.size), min(self.spec.size[1], plan.size)) == size
        spec = self.spec if stated else replace(self.spec, size=None if size == (plan.size,) * 2 else size)
        timings = [
            ClipTiming.at(name, clip, Reference(reference.case, plan.size, size, reference.stored), branch)
            for name, clip, reference, branch in clips
        ]
        return replace(self, spec=spec, alignment=infer_alignment(timings, options.fps, options.skip_frames))

    def _some_clips(self, plan: Plan) -> Iterator[tuple[str, Clip, Reference, str]]:
        ids = plan.all_case_ids(self.spec)
        each = -(-GLANCES // max(len({case_id.scenario for case_id in ids}), 1))
        for case_id in (case_id for case_id in ids if case_id.index - plan.first < each):
            reference = plan.reference(case_id, self.spec)
            for request in RUNGS[reference.case.rung].requests(reference.case, plan.setting(self.spec))[:1]:
                try:
                    path = self._path(reference, request, 0)
                    clip = self._clip(path, reference, request)
                except Unusable:
                    continue
                small = (min(clip.frames.shape[1], plan.size), min(clip.frames.shape[2], plan.size))
                yield str(path), replace(clip, frames=resize(clip.frames, small)), reference, request.branch

    def answer(self, reference: Reference, request: Request) -> Answer:
        """Whatever cannot be used is blank, and so costs the cap, and is named in the answer's problems."""
        truth, query = reference.case.branches[request.branch], self._query(reference, request)
        frames = np.zeros((request.samples * self.has_frames, truth.horizon, *reference.read_size, 3), np.uint8)
        notes: list[str] = []
        problems: list[str] = []
        for sample in range(len(frames)):
            path = query / str(sample + self.first_sample)
            try:
                path = self._path(reference, request, sample)
                notes += self._fill(frames[sample], self._clip(path, reference, request), reference, request)
            except Unusable as cause:
                problems.append(f"{path} {cause}")
        found: dict[str, Any] = {"frames": frames} if self.has_frames else {}
        for track in self.tracks:
            paths = (query / f"{sample}{layout.TRACK_ENDINGS[track]}" for sample in range(request.samples))
            found[track] = np.stack([_numbers(path, truth.positions.shape[1:], problems) for path in paths])
        if PROBE in self.tracks:
            shape = (self.spec.context, *truth.positions.shape[2:])
            found["probe_past"] = _numbers(query / layout.SHARED_FILES["probe_past"], shape, problems)
        if request.outcomes and (path := query / layout.SHARED_FILES["log_prob"]).exists():
            found["log_prob"] = _numbers(path, (request.outcomes,), problems)
        return Answer(**found, notes=tuple(notes), problems=tuple(problems))

    @property
    def identity(self) -> str:
        return str(self.folder.resolve())

    def _query(self, reference: Reference, request: Request) -> Path:
        return self.folder / layout.query_id(reference.case.id, request.name)

    def _path(self, reference: Reference, request: Request, sample: int) -> Path:
        paths = layout.sample_files(self._query(reference, request)).get(sample + self.first_sample, [])
        if len(paths) != 1:
            raise Unusable(f"is there twice, as {paths[0].name} and {paths[1].name}" if paths else "is missing")
        return paths[0]

    def _clip(self, path: Path, reference: Reference, request: Request) -> Clip:
        clip = decode(path, reference.case.branches[request.branch].horizon, FRAME_DT)
        frames = crop_bars(clip.frames, reference.past(request.branch).frames[-1])
        return replace(
            clip, frames=frames, notes=clip.notes + ("bars were cropped",) * (frames.shape != clip.frames.shape)
        )

    def _fill(self, out: Frames, clip: Clip, reference: Reference, request: Request) -> list[str]:
        """Put a clip's future into `out`, as far as it goes, and say what was done to it."""
        picks, count, size = self.alignment.picks(len(out)), len(clip.frames), clip.frames.shape[1:3]
        skip, fps = self.alignment.skip, self.alignment.fps
        if size[0] < out.shape[1] or size[1] < out.shape[2]:
            raise Unusable(f"is {size[0]}x{size[1]}, smaller than the other clips; save them all at one size")
        if count > picks[-1] + 1 and fps == FPS and not self.skip_stated:
            own = ClipTiming.at("", clip, reference, request.branch)
            if (
                own.lead
                and not own.still
                and skip < own.lead <= count - len(out)
                and (own.lead > 1 or count == len(out) + 1)
            ):
                raise Unusable(f"starts with {own.lead} frames of the context, and the other clips with {skip}")
        if count > picks[0]:
            out[: (picks < count).sum()] = resize(clip.frames[picks[picks < count]], reference.read_size)
        if count <= picks[-1]:
            raise Unusable(
                f"has {count} frames, and {picks[-1] + 1} are needed" + f" ({skip} precede the future)" * bool(skip)
            )
        done = {
            f"frames were resized from {size[0]}x{size[1]}": size != reference.read_size,
            f"the first {skip} frames were skipped as context": skip,
            f"frames were picked from {fps:g} a second": fps != FPS,
            f"frames labelled {clip.fps or 0:.3g} a second were taken one for one": fps == FPS
            and count > 1
            and not isinstance(reference.case.first.scene, OutsideScene)
            and round(clip.fps or FPS) != FPS,
            "frames past the horizon were dropped": count > picks[-1] + 1,
        }
        return [*clip.notes, *(note for note, applies in done.items() if applies)]


def _read_about(folder: Path) -> Mapping[str, Any]:
    path = folder / layout.ABOUT_FILE
    about = read_json(path, layout.FORMAT, by_hand=True) if path.exists() else {}
    require_known(f"key in {path},", about, ABOUT_KEYS)
    return about


def _numbers(path: Path, shape: tuple[int, ...], problems: list[str]) -> Array:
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
