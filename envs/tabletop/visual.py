"""A scene as a MuJoCo model for looking at: visible geoms only, with each body on a mocap."""

import math
from typing import Any

import mujoco
import numpy as np

from wmladder.envs.core.arrays import Floats, Vec3
from wmladder.envs.render.patterns import TILE, pattern_index, tiles
from wmladder.envs.render.primitives import Fixture
from wmladder.envs.tabletop.furniture import body_fixture, visible_fixtures
from wmladder.envs.tabletop.physics import yaw_quaternion
from wmladder.envs.tabletop.scene import TabletopScene

OFFSTAGE = (0.0, 0.0, -100.0)  # m; where a body goes when it is left out


def visual_spec(scene: TabletopScene, size: tuple[int, int]) -> Any:
    """Build the `MjSpec`. Its last geoms are the bodies, in order."""
    spec = mujoco.MjSpec()
    spec.stat.extent = 1.0
    spec.stat.center = (0, 0, 0)
    spec.visual.global_.offheight, spec.visual.global_.offwidth = size
    spec.visual.map.znear = 0.5
    spec.visual.map.zfar = 6
    spec.visual.map.shadowclip = 0.9
    look = scene.look
    spec.visual.headlight.ambient = (look.ambient,) * 3
    spec.visual.headlight.diffuse = spec.visual.headlight.specular = (0, 0, 0)
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        pos=np.multiply(look.light, 2),
        dir=np.negative(look.light),
        diffuse=(1 - look.ambient,) * 3,
        specular=(0.1,) * 3,
    )
    # A square sensor keeps the field of view the same both ways, whatever the image's shape.
    right, up, _ = look.camera.axes()
    camera = spec.worldbody.add_camera(
        pos=look.camera.origin(),
        resolution=size[::-1],
        sensor_size=(2 * math.tan(look.camera.fov / 2),) * 2,
        focal_length=(1, 1),
    )
    camera.alt.type = mujoco.mjtOrientation.mjORIENTATION_XYAXES
    camera.alt.xyaxes = (*right, *up)
    for fixture in visible_fixtures(scene):
        _add_geom(spec, spec.worldbody, fixture, fixture.center, fixture.yaw)
    for body in scene.bodies:
        _add_geom(spec, spec.worldbody.add_body(mocap=True), body_fixture(body), (0, 0, 0), 0.0)
    return spec


def pose_bodies(scene: TabletopScene, model: Any, data: Any, poses: Floats) -> None:
    """Move the mocaps to `poses` [O, 3] and update what cameras and rays read."""
    for index, (body, (x, y, yaw)) in enumerate(zip(scene.bodies, poses, strict=True)):
        present = math.isfinite(x + y + yaw)
        data.mocap_pos[index] = (x, y, body.height) if present else OFFSTAGE
        data.mocap_quat[index] = yaw_quaternion(yaw if present else 0.0)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_camlight(model, data)


def _add_geom(spec: Any, parent: Any, fixture: Fixture, position: Vec3, yaw: float) -> None:
    x, y, z = fixture.size
    sizes = {"cylinder": (x, z, 0), "capsule": (x, z - x, 0), "plane": (x, y, 0.1)}
    geom = parent.add_geom(
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{fixture.shape.upper()}"),
        size=sizes.get(fixture.shape, fixture.size),
        pos=position,
        quat=yaw_quaternion(yaw),
        contype=0,
        conaffinity=0,
    )
    paint = fixture.paint
    if paint.pattern == "plain":
        geom.rgba = (*paint.color, 1)
        return
    name = f"paint{len(spec.textures)}"
    blend = tiles()[pattern_index(paint.pattern), ::-1, :, None]
    texture = spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=TILE, height=TILE, nchannel=3)
    texture.data = np.round(255 * ((1 - blend) * paint.color + blend * paint.accent)).astype(np.uint8).tobytes()
    material = spec.add_material(name=name, texrepeat=(2 * x / paint.period, 2 * y / paint.period), specular=0)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    geom.material = name
