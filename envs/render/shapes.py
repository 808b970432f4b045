"""Ray intersections, normals and extents of the primitive shapes, each in its own frame.

Vectors are tuples of scalars, which stay in registers; array slices here cost three times as much.
A shape's size is the half extents of its bounding box. A miss is at infinity.
"""

import math

from wmladder.envs.render.jit import inline
from wmladder.envs.tabletop.scene import Vec3

PLANE, BOX, CYLINDER, CAPSULE, ELLIPSOID = range(5)
SHAPE_CODES = {
    "plane": PLANE,
    "box": BOX,
    "cylinder": CYLINDER,
    "capsule": CAPSULE,
    "ellipsoid": ELLIPSOID,
    "sphere": ELLIPSOID,
}
MISS = math.inf


@inline
def dot(a: Vec3, b: Vec3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def along(origin: Vec3, direction: Vec3, t: float) -> Vec3:
    return (origin[0] + t * direction[0], origin[1] + t * direction[1], origin[2] + t * direction[2])


@inline
def unit(v: Vec3) -> Vec3:
    scale = 1 / math.sqrt(dot(v, v))
    return (v[0] * scale, v[1] * scale, v[2] * scale)


@inline
def hit_plane(size: Vec3, o: Vec3, d: Vec3) -> float:
    t = -o[2] / d[2]
    inside = (abs(o[0] + t * d[0]) <= size[0]) & (abs(o[1] + t * d[1]) <= size[1])
    return t if inside & (t > 0) else MISS


@inline
def _slab(half: float, o: float, d: float) -> tuple[float, float]:
    inverse = 1 / d
    first, second = (-half - o) * inverse, (half - o) * inverse
    return min(first, second), max(first, second)


@inline
def hit_box(size: Vec3, o: Vec3, d: Vec3) -> float:
    x, y, z = _slab(size[0], o[0], d[0]), _slab(size[1], o[1], d[1]), _slab(size[2], o[2], d[2])
    near, far = max(x[0], y[0], z[0]), min(x[1], y[1], z[1])
    return near if (near <= far) & (near > 0) else MISS


@inline
def hit_cylinder(size: Vec3, o: Vec3, d: Vec3) -> float:
    a = d[0] * d[0] + d[1] * d[1] + 1e-30  # never zero, even along the axis
    b = o[0] * d[0] + o[1] * d[1]
    discriminant = b * b - a * (o[0] * o[0] + o[1] * o[1] - size[0] * size[0])
    root, inverse = math.sqrt(abs(discriminant)), 1 / a
    z = _slab(size[2], o[2], d[2])
    near, far = max((-b - root) * inverse, z[0]), min((root - b) * inverse, z[1])
    return near if (discriminant >= 0) & (near <= far) & (near > 0) else MISS


@inline
def hit_ellipsoid(size: Vec3, o: Vec3, d: Vec3) -> float:
    x, y, z = 1 / size[0], 1 / size[1], 1 / size[2]
    start, step = (o[0] * x, o[1] * y, o[2] * z), (d[0] * x, d[1] * y, d[2] * z)
    a, b = dot(step, step), dot(start, step)
    discriminant = b * b - a * (dot(start, start) - 1)
    t = (-b - math.sqrt(abs(discriminant))) / a
    return t if (discriminant >= 0) & (t > 0) else MISS


@inline
def hit_capsule(size: Vec3, o: Vec3, d: Vec3) -> float:
    radius, half = size[0], size[2] - size[0]
    ball = (radius, radius, radius)
    return min(
        hit_cylinder((radius, radius, half), o, d),
        hit_ellipsoid(ball, (o[0], o[1], o[2] - half), d),
        hit_ellipsoid(ball, (o[0], o[1], o[2] + half), d),
    )


@inline
def normal(shape: int, size: Vec3, p: Vec3) -> Vec3:
    """The outward unit normal at the surface point `p`."""
    if shape == PLANE:
        return (0.0, 0.0, 1.0)
    if shape == ELLIPSOID:
        return unit((p[0] / size[0] ** 2, p[1] / size[1] ** 2, p[2] / size[2] ** 2))
    if shape == CAPSULE:
        half = size[2] - size[0]
        return unit((p[0], p[1], p[2] - min(max(p[2], -half), half)))
    if abs(p[2]) > size[2] - 1e-5:
        return (0.0, 0.0, math.copysign(1.0, p[2]))
    if shape == CYLINDER:
        return (p[0] / size[0], p[1] / size[0], 0.0)
    if size[0] - abs(p[0]) < size[1] - abs(p[1]):
        return (math.copysign(1.0, p[0]), 0.0, 0.0)
    return (0.0, math.copysign(1.0, p[1]), 0.0)


@inline
def support(shape: int, size: Vec3, v: Vec3) -> float:
    """The largest dot product of `v` with any point of the shape."""
    if shape == ELLIPSOID:
        return math.sqrt((size[0] * v[0]) ** 2 + (size[1] * v[1]) ** 2 + (size[2] * v[2]) ** 2)
    if shape in (CYLINDER, CAPSULE):
        return size[0] * math.sqrt(v[0] ** 2 + v[1] ** 2) + size[2] * abs(v[2])
    return size[0] * abs(v[0]) + size[1] * abs(v[1]) + size[2] * abs(v[2])
