"""The workbench's readout, frame by frame."""

import math
from functools import lru_cache

import numpy as np
from scipy.spatial.transform import Rotation

from wmladder.envs.core.arrays import Bools, Floats, Frames
from wmladder.envs.core.kinds import shared_renderer
from wmladder.envs.core.resize import resize
from wmladder.envs.render.solids.filming import resolve, share_shown
from wmladder.envs.render.solids.stage import STATIC
from wmladder.envs.workbench.dimensions import FINGER
from wmladder.envs.workbench.rig import ARM, FACTOR, GAP, STATE, figure_states
from wmladder.envs.workbench.scene import WorkbenchScene
from wmladder.ladder.core.reading import DOUBLED, FOUND, Reading
from wmladder.ladder.readout.base import Context, Readout, register_readout
from wmladder.ladder.readout.likeness.filters import as_planes
from wmladder.ladder.readout.likeness.view import ViewTracker
from wmladder.ladder.readout.workbench.canvas import Canvas
from wmladder.ladder.readout.workbench.explaining import Explainer
from wmladder.ladder.readout.workbench.figures import rotation_of

SIDES = (48, 160)  # px; coarser frames are enlarged, and finer ones shrunk by a whole factor
EXACT_SHARE = 0.5  # of a frame's values; if as many are the background's own, so is the background
LEVELS = 255
LEAST_DOUBT = 0.04  # px
SHAPE_DOUBT = 0.3  # share of its radius by which the centre of a body that is like nothing is in doubt


class WorkbenchReadout(Readout[WorkbenchScene]):
    name = "solids"
    version = 1
    kind = WorkbenchScene.kind

    def find_bodies(self, scene: WorkbenchScene, frames: Frames, context: Context) -> Reading:
        size = (frames.shape[1], frames.shape[2])
        side = max(*size, SIDES[0])
        canvas = _canvas(scene, side // math.ceil(side / SIDES[1]))
        frames = np.ascontiguousarray(resize(frames, (canvas.side, canvas.side)))
        return _ClipReader(canvas, _true_background(canvas, context.sizes or (size,)), len(frames)).read(
            frames, context
        )

    def as_seen(self, scene: WorkbenchScene, positions: Floats) -> Floats:
        """Each position moves along its ray, to the camera's distance from the middle of the bench."""
        eye = scene.camera.origin()
        rays = positions - eye
        return np.asarray(eye + rays * scene.camera.distance / np.linalg.norm(rays, axis=-1, keepdims=True))

    def eye(self, scene: WorkbenchScene) -> Floats:
        return scene.camera.origin()


_canvas = lru_cache(maxsize=2)(Canvas)


@lru_cache(maxsize=2)
def _true_background(canvas: Canvas, sizes: tuple[tuple[int, int], ...]) -> Frames:
    """The background, drawn and resized as a perfect frame's is."""
    height, width = sizes[0]
    frame = np.empty((height, width, 3), np.uint8)
    resolve(shared_renderer(canvas.scene, sizes[0]).stage, STATIC, (0, height, 0, width), frame)  # type: ignore[attr-defined]
    for size in (*sizes[1:], (canvas.side, canvas.side)):
        frame = resize(frame, size)
    return frame


class _ClipReader:
    """Fills in the reading of some frames."""

    def __init__(self, canvas: Canvas, background: Frames, count: int) -> None:
        self._canvas = canvas
        self._background = background
        self._planes = as_planes(background)
        self._explainer = Explainer(canvas)
        self._views: ViewTracker | None = None
        self._reading = Reading.of_positions(np.full((count, len(canvas.scene.bodies), 3), np.nan))
        self._states = np.full((count, len(canvas.figures), STATE), np.nan)

    def read(self, frames: Frames, context: Context) -> Reading:
        """A frame that repeats the one before gets the same reading."""
        past = context.past[-2:] if context.past else None
        known = None if past is None else figure_states(past.positions.copy(), np.nan_to_num(past.orientations))
        sources = np.arange(len(frames))
        changed = np.ones(frames.shape[1:3], bool)
        for time, frame in enumerate(frames):
            if known is not None and time % (context.clip_length or len(frames)) == 0:
                self._explainer.follow(known)
            if time:
                unlike = frame != frames[time - 1]
                changed = unlike[..., 0] | unlike[..., 1] | unlike[..., 2]
            if changed.any():
                self._explain(time, frame, changed)
                self._write_bodies(time)
            else:
                sources[time] = sources[time - 1]
        self._write_poses()
        return self._reading[sources]

    def _explain(self, time: int, frame: Frames, changed: Bools) -> None:
        reading = self._reading
        side = self._canvas.side
        if np.count_nonzero(frame == self._background) > EXACT_SHARE * frame.size:
            self._explainer.explain(as_planes(frame) - self._planes, 0.0, 0.0, changed, exact=True)
            reading.camera_drift[time] = reading.background_drift[time] = reading.blur[time] = reading.noise[time] = 0
        else:
            self._views = self._views or ViewTracker(self._canvas.layers)
            view = self._views.fit(as_planes(frame))
            backdrop = view.backdrop
            target = view.residual / backdrop.gains[:, None, None].astype(np.float32)
            self._explainer.explain(target, backdrop.blur, view.noise, changed, exact=False)
            reading.camera_drift[time] = view.camera_drift / side
            reading.background_drift[time] = backdrop.drift / LEVELS
            reading.blur[time] = math.sqrt(backdrop.blur) / side
            reading.noise[time] = view.noise / LEVELS
        reading.stray[time] = self._explainer.stray

    def _write_bodies(self, time: int) -> None:
        reading = self._reading
        model = self._canvas.model
        self._states[time] = model.states
        for body in range(len(self._canvas.scene.bodies)):
            figure = max(body - 1, ARM)
            track = self._explainer.tracks[figure]
            visible = share_shown(model.stage, body)
            if not visible:
                continue
            reading.visible[time, body] = visible
            reading.status[time, body] = DOUBLED if track.doubled else FOUND
            if track.doubled:
                continue
            match = track.match
            drift = math.dist(match.seen, [match.strength * level for level in match.drawn]) / math.sqrt(3)
            shape_doubt = SHAPE_DOUBT * self._canvas.figures[figure].radius * match.misfit
            reading.uncertainty[time, body] = math.hypot(model.pixel * max(track.doubt, LEAST_DOUBT), shape_doubt)
            reading.opacity[time, body] = min(match.strength, 1.0)
            reading.size[time, body] = model.states[figure, FACTOR]
            reading.likeness[time, body] = 1 - match.misfit
            reading.color_drift[time, body] = drift / LEVELS

    def _write_poses(self) -> None:
        """Of two fingers, the one that is further left is the left one."""
        reading = self._reading
        arm = self._states[:, ARM]
        hand = rotation_of(arm).copy()
        hand[hand[:, 0, 0] < 0] *= (-1, -1, 1)
        middle = arm[:, :3] + FINGER[2] * hand[..., 2]
        sideways = (arm[:, GAP, None] + FINGER[0]) * hand[..., 0]
        positions = np.concatenate([np.stack([middle - sideways, middle + sideways], 1), self._states[:, 1:, :3]], 1)
        rotations = np.concatenate([hand[:, None], hand[:, None], rotation_of(self._states[:, 1:])], axis=1)
        found = reading.status == FOUND
        reading.positions[found] = positions[found]
        turned = found & [body.shape != "ball" for body in self._canvas.scene.bodies]
        if turned.any():
            reading.orientations[turned] = Rotation.from_matrix(rotations[turned]).as_rotvec()


register_readout(WorkbenchReadout())
