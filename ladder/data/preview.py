"""`wmladder preview`: look at a scenario."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from wmladder.envs.core.arrays import Frames
from wmladder.envs.core.errors import InputError, unknown
from wmladder.envs.core.kinds import renderer_of
from wmladder.envs.render import Renderer, open_renderer
from wmladder.envs.tabletop.scene import Scene
from wmladder.envs.tasks.scene import OutsideScene
from wmladder.ladder.core.wording import elapsed
from wmladder.scenarios.core import limits
from wmladder.scenarios.core.case import CONTEXT, CaseId
from wmladder.scenarios.core.registry import make_case
from wmladder.scenarios.loading.plugins import Choice
from wmladder.scenarios.runtime.files import whole_file

ENDINGS = (".gif", ".webp", ".png", ".jpg")
STILLS = 8  # columns of a contact sheet
CLIPS_A_ROW = 4
RUNS = 3  # shown of a scene with many
SHORTEST_FRAME = 0.04  # s; browsers slow a quicker animation down, by more
SCENES = (1, 64)
MAX_PIXELS = 400_000_000  # over all frames


def write_preview(
    scenario: str, out: Path, *, scenes: int, size: int, seed: int, renderer: str, overwrite: bool
) -> None:
    """Write an animation, or for a still format a sheet with a row for each branch of each scene."""
    entry, ending = Choice(scenario).load(), out.suffix.lower()
    limits.whole_number("scenes", scenes, SCENES)
    limits.whole_number("size", size, limits.SIZE)
    limits.whole_number("seed", seed, limits.SEED)
    if ending not in ENDINGS:
        raise unknown("file ending", out.suffix, ENDINGS)
    if out.exists() and not overwrite:
        raise InputError(f"{out} exists. Choose another name, or pass --overwrite.")
    clips: dict[str, Frames] = {}
    for index in range(scenes):
        case = make_case(CaseId(entry.name, index, seed, entry.split))
        for name, branch in case.branches.items():
            with _camera(branch.scene, size, renderer) as camera:
                for run, future in enumerate(branch.future.poses[:RUNS, : branch.horizon]):
                    label = f"{index} {name}" if len(case.branches) > 1 else f"{index}"
                    label += f" run {run}" * (len(branch.future.poses) > 1)
                    clips[label] = camera.frames(np.concatenate([branch.past.poses[0], future]))
        if scenes * sum(clip.size // 3 for clip in clips.values()) / (index + 1) > MAX_PIXELS:
            raise InputError(f"A preview holds up to {MAX_PIXELS:,} pixels. Ask for fewer scenes or a smaller size.")
    length, dt = len(next(iter(clips.values()))), branch.dt
    with whole_file(out) as partial:
        if ending in (".gif", ".webp"):
            first, *rest = (_grid([_tile(*clip, t, dt) for clip in clips.items()], CLIPS_A_ROW) for t in range(length))
            first.save(
                partial, save_all=True, append_images=rest, duration=round(1000 * max(dt, SHORTEST_FRAME)), loop=0
            )
        else:
            times = np.unique(np.linspace(0, length - 1, STILLS).round().astype(int))
            _grid([_tile(*clip, t, dt) for clip in clips.items() for t in times], len(times)).save(partial)


def _camera(scene: Scene, size: int, renderer: str) -> Renderer:
    return renderer_of(scene, size) if isinstance(scene, OutsideScene) else open_renderer(scene, (size, size), renderer)


def _tile(label: str, frames: Frames, t: int, dt: float) -> Image.Image:
    image = Image.fromarray(frames[t])
    when = elapsed(t - CONTEXT + 1, dt)
    ImageDraw.Draw(image).text((4, 1), f"{label}  {when}", fill="white" if t >= CONTEXT else "silver", font_size=10)
    return image


def _grid(tiles: list[Image.Image], columns: int) -> Image.Image:
    (width, height), columns = tiles[0].size, min(columns, len(tiles))
    sheet = Image.new("RGB", (columns * width, -(-len(tiles) // columns) * height))
    for index, tile in enumerate(tiles):
        sheet.paste(tile, (index % columns * width, index // columns * height))
    return sheet
