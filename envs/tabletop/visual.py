"""A scene as a MuJoCo model for looking at: visible geoms only, with each body on a mocap."""

import math
from typing import Any

import mujoco
import numpy as np

from wmladder.envs.core.arrays import Floats, Vec3
from wmladder.envs.core.camera import Camera
from wmladder.envs.render.patterns import TILE, pattern_index, tiles
from wmladder.envs.render.primitives import Fixture
from wmladder.envs.tabletop.furniture import body_fixture, visible_fixtures
from wmladder.envs.tabletop.physics import yaw_quaternion
from wmladder.envs.tabletop.scene import Look, TabletopScene

OFFSTAGE = (0.0, 0.0, -100.0)  # m; where a body goes when it is left out
NEAR_PLANE = 0.5  # m from the camera
FAR_PLANE = 6  # m from the camera
SHADOW_HALF_WIDTH = 0.9  # m, of the square in which shadows are drawn
SPECULAR = 0.1  # strength of the light's highlights
PLANE_GRID = 0.1  # m between the lines of a plane's grid, which MuJoCo takes as its third size


def visual_spec(scene: TabletopScene, size: tuple[int, int]) -> Any:
    """Build the `MjSpec` for images of `size` (height, width) in pixels. Its last geoms are the bodies, in order."""
    spec = mujoco.MjSpec()
    spec.stat.extent = 1.0  # m; the unit of the distances in `visual.map`
    spec.stat.center = (0, 0, 0)
    spec.visual.map.znear = NEAR_PLANE
    spec.visual.map.zfar = FAR_PLANE
    spec.visual.map.shadowclip = SHADOW_HALF_WIDTH
    _add_light(spec, scene.look)
    _add_camera(spec, scene.look.camera, size)
    for fixture in visible_fixtures(scene):
        _add_geom(spec, spec.worldbody, fixture, fixture.center, fixture.yaw)
    for body in scene.bodies:
        mocap = spec.worldbody.add_body(mocap=True)
        _add_geom(spec, mocap, body_fixture(body), (0, 0, 0), 0.0)
    return spec


def pose_bodies(scene: TabletopScene, model: Any, data: Any, poses: Floats) -> None:
    """Move the mocaps to `poses` [O, (x, y, yaw)] and update what cameras and rays read. NaN leaves a body out."""
    for index, (body, pose) in enumerate(zip(scene.bodies, poses, strict=True)):
        x, y, yaw = pose
        if math.isfinite(x + y + yaw):
            data.mocap_pos[index] = (x, y, body.height)
            data.mocap_quat[index] = yaw_quaternion(yaw)
        else:
            data.mocap_pos[index] = OFFSTAGE
            data.mocap_quat[index] = yaw_quaternion(0.0)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_camlight(model, data)


def _add_light(spec: Any, look: Look) -> None:
    """Add one directional light. The headlight gives only the ambient light."""
    spec.visual.headlight.ambient = (look.ambient,) * 3
    spec.visual.headlight.diffuse = (0, 0, 0)
    spec.visual.headlight.specular = (0, 0, 0)
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        pos=np.multiply(look.light, 2),
        dir=np.negative(look.light),
        diffuse=(1 - look.ambient,) * 3,
        specular=(SPECULAR,) * 3,
    )


def _add_camera(spec: Any, camera: Camera, size: tuple[int, int]) -> None:
    """Add the camera, and size the offscreen buffer to match."""
    height, width = size
    spec.visual.global_.offheight = height
    spec.visual.global_.offwidth = width
    # A square sensor keeps the field of view the same both ways, whatever the image's shape.
    sensor_side = 2 * math.tan(camera.fov / 2)
    element = spec.worldbody.add_camera(
        pos=camera.origin(),
        resolution=(width, height),
        sensor_size=(sensor_side, sensor_side),
        focal_length=(1, 1),
    )
    right, up, _ = camera.axes()
    element.alt.type = mujoco.mjtOrientation.mjORIENTATION_XYAXES
    element.alt.xyaxes = (*right, *up)


def _add_geom(spec: Any, parent: Any, fixture: Fixture, position: Vec3, yaw: float) -> None:
    """Add a fixture to the body `parent`, as a geom that collides with nothing."""
    geom = parent.add_geom(
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{fixture.shape.upper()}"),
        size=_geom_size(fixture),
        pos=position,
        quat=yaw_quaternion(yaw),
        contype=0,
        conaffinity=0,
    )
    if fixture.paint.pattern == "plain":
        geom.rgba = (*fixture.paint.color, 1)
    else:
        geom.material = _add_material(spec, fixture)


def _geom_size(fixture: Fixture) -> Vec3:
    """A fixture's half extents as MuJoCo's size for its shape."""
    x, y, z = fixture.size
    if fixture.shape == "cylinder":
        return (x, z, 0)
    if fixture.shape == "capsule":
        return (x, z - x, 0)
    if fixture.shape == "plane":
        return (x, y, PLANE_GRID)
    return fixture.size


def _add_material(spec: Any, fixture: Fixture) -> str:
    """Add a texture and a material for a fixture's pattern, and return their name."""
    paint = fixture.paint
    name = f"paint{len(spec.textures)}"
    blend = tiles()[pattern_index(paint.pattern), ::-1, :, None]
    colors = (1 - blend) * paint.color + blend * paint.accent
    texture = spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=TILE, height=TILE, nchannel=3)
    texture.data = np.round(255 * colors).astype(np.uint8).tobytes()
    half_x, half_y, _ = fixture.size
    repeats = (2 * half_x / paint.period, 2 * half_y / paint.period)
    material = spec.add_material(name=name, texrepeat=repeats, specular=0)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    return name
