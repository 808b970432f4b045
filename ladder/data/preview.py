"""`wmladder preview`: look at a scenario."""

import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from wmladder.envs.core.arrays import Frames
from wmladder.envs.core.errors import InputError, unknown
from wmladder.envs.core.kinds import kind_of
from wmladder.envs.core.sizes import GivenSize, sides
from wmladder.envs.core.trajectory import Trajectory
from wmladder.ladder.core.wording import elapsed
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.case import Case
from wmladder.scenarios.core.drawing import NoValidCase, make_case, make_unchecked_case
from wmladder.scenarios.core.ids import CaseId
from wmladder.scenarios.loading.plugins import Choice
from wmladder.scenarios.runtime.files import whole_file

ANIMATIONS = (".gif", ".webp")
ENDINGS = (*ANIMATIONS, ".png", ".jpg")
STILLS = 8  # columns of a contact sheet
CLIPS_A_ROW = 4
RUNS = 3  # shown of a scene with many
SHORTEST_FRAME = 0.04  # s; browsers slow a quicker animation down, by more
SCENES = (1, 64)
PATIENCE = 15  # s of drawing for one valid scene
MAX_PIXELS = 400_000_000  # over all frames


class _Clip(NamedTuple):
    """The past and one future of one branch."""

    label: str
    frames: Frames  # [T, H, W, 3]
    steps: list[int]  # [T], how many frames each lies after the end of the context
    dt: float

    def tile(self, index: int) -> Image.Image:
        """One frame, with the label and its time from the end of the context."""
        image = Image.fromarray(self.frames[index])
        text = f"{self.label}  {elapsed(self.steps[index], self.dt)}"
        color = "white" if self.steps[index] > 0 else "silver"
        ImageDraw.Draw(image).text((4, 1), text, fill=color, font_size=10, stroke_width=1, stroke_fill="black")
        return image


def write_preview(
    scenario: str, out: Path, *, scenes: int, size: GivenSize, seed: int, renderer: str, overwrite: bool
) -> None:
    """Write an animation, or for a still format a sheet with a row for each branch of each scene."""
    entry = Choice(scenario).load()
    limits.whole_number("scenes", scenes, SCENES)
    shape = sides(limits.frame_size(size))
    limits.whole_number("seed", seed, limits.SEED)
    ending = out.suffix.lower()
    if ending not in ENDINGS:
        raise unknown("file ending", out.suffix, ENDINGS)
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Choose another name, or pass --overwrite.")
    clips: list[_Clip] = []
    ids = [CaseId(entry.name, index, seed, entry.split) for index in range(scenes)]
    for index, case in enumerate(_cases(ids)):
        clips += _film(case, shape, renderer, stills=ending not in ANIMATIONS)
        pixels_a_scene = sum(clip.frames.size // 3 for clip in clips) / (index + 1)
        if scenes * pixels_a_scene > MAX_PIXELS:
            raise InputError(f"A preview holds up to {MAX_PIXELS:,} pixels. Ask for fewer scenes or a smaller size.")
    save = _save_animation if ending in ANIMATIONS else _save_sheet
    with whole_file(out) as path:
        save(clips, path)


def _cases(ids: Sequence[CaseId]) -> Iterator[Case]:
    """Valid cases. Once one cannot be made, rejected draws, since they show the scenario's author what to change."""
    for done, case_id in enumerate(ids):
        try:
            yield make_case(case_id, PATIENCE)
        except NoValidCase as error:
            yield from map(make_unchecked_case, ids[done:])
            print(f"Warning: {error} From scene {done} on, the preview shows draws that eval rejects.", file=sys.stderr)
            return


def _film(case: Case, size: tuple[int, int], backend: str, *, stills: bool) -> Iterator[_Clip]:
    for name, branch in case.branches.items():
        shown = np.arange(branch.context + branch.horizon)
        if stills:
            shown = np.unique(np.linspace(0, shown[-1], STILLS).round().astype(int))
        with kind_of(branch.scene).open_renderer(branch.scene, size, backend) as renderer:
            for run in range(min(branch.run_count, RUNS)):
                label = str(case.id.index)
                if len(case.branches) > 1:
                    label += f" {name}"
                if branch.run_count > 1:
                    label += f" run {run}"
                frames = renderer.frames(Trajectory.concatenate([branch.past, branch.runs[run]])[shown])
                yield _Clip(label, frames, (shown - branch.context + 1).tolist(), branch.dt)


def _save_animation(clips: Sequence[_Clip], path: Path) -> None:
    pictures = [_grid([clip.tile(frame) for clip in clips], CLIPS_A_ROW) for frame in range(len(clips[0].frames))]
    milliseconds = round(1000 * max(clips[0].dt, SHORTEST_FRAME))
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=milliseconds, loop=0)


def _save_sheet(clips: Sequence[_Clip], path: Path) -> None:
    columns = len(clips[0].frames)
    _grid([clip.tile(index) for clip in clips for index in range(columns)], columns).save(path)


def _grid(tiles: Sequence[Image.Image], columns: int) -> Image.Image:
    width, height = tiles[0].size
    columns = min(columns, len(tiles))
    sheet = Image.new("RGB", (columns * width, math.ceil(len(tiles) / columns) * height))
    for index, tile in enumerate(tiles):
        row, column = divmod(index, columns)
        sheet.paste(tile, (column * width, row * height))
    return sheet
