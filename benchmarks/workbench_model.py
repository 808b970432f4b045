"""A workbench scene as one MuJoCo model that both steps and shows it, to set our own renderer against."""

import math
from dataclasses import replace

import mujoco
import numpy as np

from wmladder.envs.render.solids.textures import TILE, texels, texture_index
from wmladder.envs.workbench.dimensions import LINK
from wmladder.envs.workbench.furniture import HAND_PARTS, LINK_PARTS, static_parts
from wmladder.envs.workbench.physics import add_part, build_spec

UNSEEN = 3  # a group of geoms that MuJoCo does not draw


def visible_model(scene):
    """Its first camera is the scene's. The arm's links hang on its joints."""
    spec = build_spec(scene)
    for geom in spec.worldbody.geoms:
        geom.group = UNSEEN
    for part in static_parts(scene):
        _add_visible(spec, spec.worldbody, part)
    for name, link in zip(("arm:upper", "arm:fore"), LINK_PARTS, strict=True):
        _add_visible(spec, spec.body(name), replace(link, center=(0, -LINK / 2, 0), turn=(math.pi / 2, 0, 0)))
    for geom, part in zip(spec.body("arm:hand").geoms, HAND_PARTS, strict=True):
        geom.rgba = (*part.material.color, 1)
    for body in scene.bodies:
        for geom in spec.body(body.name if body.driven else f"object:{body.name}").geoms:
            geom.rgba = (*body.color, 1)
    look = scene.look
    spec.visual.headlight.ambient = (look.ambient,) * 3
    spec.visual.headlight.diffuse = (0, 0, 0)
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        pos=look.light,
        dir=np.negative(look.light),
        diffuse=(1 - look.ambient,) * 3,
    )
    right, up, _ = look.camera.axes()
    spec.worldbody.add_camera(pos=look.camera.origin(), xyaxes=(*right, *up), fovy=math.degrees(look.camera.fov))
    return spec.compile()


def _add_visible(spec, parent, part):
    material = part.material
    geom = add_part(parent, part, contype=0, conaffinity=0, mass=0, rgba=(*material.color, 1))
    if material.texture == "plain":
        return
    if spec.texture(material.texture) is None:
        flat = mujoco.mjtTexture.mjTEXTURE_2D
        texture = spec.add_texture(name=material.texture, type=flat, width=TILE, height=TILE, nchannel=3)
        texture.data = (255 * texels()[texture_index(material.texture)]).astype(np.uint8).repeat(3).tobytes()
        own = spec.add_material(name=material.texture, texuniform=True, texrepeat=(4, 4))
        own.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = material.texture
    geom.material = material.texture
