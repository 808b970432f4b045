"""Two renderers behind one interface: a ray caster, and MuJoCo's own OpenGL renderer."""

from wmladder.envs.core.errors import unknown
from wmladder.envs.core.renderer import Footage, Renderer, Surfaces
from wmladder.envs.tabletop.scene import Scene

__all__ = ["RENDERERS", "Footage", "Renderer", "Surfaces", "open_renderer"]

RENDERERS = ("raycast", "opengl")


def open_renderer(scene: Scene, size: tuple[int, int], kind: str = "raycast") -> Renderer:
    """Make a renderer of `scene` for images of (height, width). Use it in a `with` block."""
    if kind == "raycast":
        from wmladder.envs.render.raycast import RayCaster

        return RayCaster(scene, size)
    if kind == "opengl":
        from wmladder.envs.render.opengl import OpenGLRenderer

        return OpenGLRenderer(scene, size)
    raise unknown("renderer", kind, RENDERERS)
