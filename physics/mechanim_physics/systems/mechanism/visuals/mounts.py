"""The structures that hold a mechanism: walls and ceilings at anchors, pivot mounts and trestles."""

import math
from collections.abc import Sequence
from typing import TypeGuard

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.systems.mechanism.capabilities import AnchorType
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.decorations import Decoration, PivotMarker

_DOOR_WALL_CORNERS = np.array([-0.3 + 0.045j, -0.3 - 0.045j, -0.015 - 0.045j, -0.015 + 0.045j])  # door widths
_TOWER_HEIGHT = 1.8  # of a wind turbine, in radii of its rotor
_TURNTABLE_SPRITES = ("record", "merry_go_round")


def is_lone_turntable(builder: ModelBuilder) -> bool:
    """Return whether the only body is a disc on an axle whose sprite shows it from above."""
    bodies = list(builder.bodies.values())
    return (
        len(bodies) == 1
        and bodies[0].is_pinned
        and bodies[0].visual.sprite in _TURNTABLE_SPRITES
        and not (builder.terrain.floor or any(part.linked_names for part in builder.parts.values()))
    )


def add_mount(
    builder: ModelBuilder,
    point: complex,
    anchor_type: AnchorType | None,
    direction: complex,
    base_depth: float | None = None,
    carrier: RigidBody | None = None,
) -> None:
    """Add the mount, if any, for `anchor_type` at `point`. The unit vector `direction` points to the body.

    `base_depth` is the distance in m down to the surface, for a wall that stands on one.
    Such a wall moves with `carrier`, if that is given.
    """
    if anchor_type is AnchorType.OVERHEAD:
        builder.figure.ceiling_points.append(point)
    elif anchor_type is AnchorType.SIDE:
        normal = direction if base_depth is not None else complex(math.copysign(1, direction.real))
        half_length = 1.6 * builder.display_unit
        above, below = (half_length, base_depth or half_length)
        if normal.real < 0:
            above, below = below, above
        carrier_name = carrier.name if carrier else ""
        point -= builder.bodies[carrier_name].display_center if carrier else 0
        ends = [point + 1j * normal * above, point - 1j * normal * below]
        builder.figure.decorations.append(
            PolylineDecoration.from_points("bar" if carrier else "slab", ends, carrier_name).assign_to_part(
                "wall"
            )
        )


def add_door_wall(builder: ModelBuilder, hinge: complex, free_end: complex) -> None:
    """Add the wall at the hinge of a door that is seen from above, in line with the closed door."""
    corners = hinge + (free_end - hinge) * _DOOR_WALL_CORNERS
    builder.figure.decorations.append(PolylineDecoration.from_points("solid", corners).assign_to_part("wall"))


def build_ceiling_decorations(builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
    """Return a ceiling section for each height with anchor points, or a pin for one that a body circles."""
    if len(builder.figure.ceiling_points) == len(builder.bodies) == 1:
        (pin,) = builder.figure.ceiling_points
        if trajectory.positions[..., 1].max() > pin.imag + 2 * builder.display_unit:
            return [PivotMarker(pin.real, pin.imag)]
    points_by_height: dict[int, list[complex]] = {}
    for point in builder.figure.ceiling_points:
        points_by_height.setdefault(round(point.imag / builder.display_unit * 20), []).append(point)
    overhang = 2 * builder.display_unit
    return [
        PolylineDecoration.from_points(
            "slab",
            [
                max(points, key=lambda point: point.real) + overhang,
                min(points, key=lambda point: point.real) - overhang,
            ],
        )
        for points in points_by_height.values()
    ]


def build_track_decorations(
    outline: PlanarArray, hill: PlanarArray | None, loops: Sequence[PlanarArray]
) -> list[Decoration]:
    """Return a track along `outline`: the filled profile `hill`, if any, and a rail on trestles elsewhere."""
    decorations: list[Decoration] = []
    if hill is not None:
        decorations.append(
            PolylineDecoration.from_points("solid", [*hill[::-1], hill[0].real, hill[-1].real])
        )
    for rail in [outline] if hill is None else loops:
        decorations.append(PolylineDecoration.from_points("rail", rail))
        for side in (-1, 1):
            top = complex(rail[(side * rail.real).argmax()])
            feet = top.real + side * top.imag * np.array([0, 0.22])
            decorations.append(PolylineDecoration.from_points("trestle", [feet[0], top, feet[1]]))
    return decorations


def build_pivot_mounts(builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
    """Return a mount for each pin on no wall or floor: from a ceiling if its body hangs, or else a stand."""
    if not builder.environment.in_plane_gravity or is_lone_turntable(builder):
        return []
    unit, figure = builder.display_unit, builder.figure
    wall_positions = [line.points[0].real for line in figure.decorations if is_wall(line)]
    pins = [complex(pin.x, pin.y) for pin in figure.decorations if isinstance(pin, PivotMarker)]
    centers = trajectory.positions @ (1, 1j, 0)
    hinged_bodies = [body for body in builder.bodies.values() if builder.parts[body.name].is_hinged]
    if not hinged_bodies:
        return []
    if [(body.visual.sprite, body.is_pinned) for body in hinged_bodies] == [("hoop", False)]:
        return []  # the pin is a nail in the wall behind the hoop
    heights = []  # that the hinged bodies sweep
    for body in hinged_bodies:
        reach = body.length / 2 * np.abs(np.sin(trajectory.angles[:, body.index])) + body.visual.half_height
        heights += [centers[:, body.index].imag + side * reach for side in (-1, 1)]
    bottom, top = float(np.min(heights)), float(np.max(heights))
    unit = max(unit, (top - bottom) / 9)  # a small swing gives a small display unit
    headroom = 3.0 * unit * any(body.is_pinned for body in hinged_bodies)  # for an enlarged drum
    mounts: list[Decoration] = []
    for pin in pins:
        is_on_floor = builder.terrain.floor and pin.imag < unit / 4
        if is_on_floor or any(abs(x - pin.real) < unit / 4 for x in wall_positions):
            continue
        has_hanging_load = centers.imag.min() < bottom
        if has_hanging_load or pin.imag - bottom > 1.5 * (top - pin.imag) or figure.ceiling_points:
            heights_above = [point.imag for point in figure.ceiling_points if point.imag > top]
            base = complex(pin.real, min(heights_above, default=max(top + 0.6 * unit, pin.imag + headroom)))
            mounts.append(PolylineDecoration.from_points("slab", [base + 2 * unit, base - 2 * unit]))
        elif builder.terrain.floor:
            base = complex(pin.real)
        else:
            base = complex(pin.real, min(bottom - 0.6 * unit, pin.imag - 1.5 * unit))
            half_width = max(0.7 * (pin - base).imag, 1.5 * unit)
            if hinged_bodies[0].visual.sprite == "wind_turbine":
                base = pin - 1j * _TOWER_HEIGHT * (pin.imag - bottom)
            mounts.append(PolylineDecoration.from_points("slab", [base - half_width, base + half_width]))
        mounts.append(PolylineDecoration.from_points("mount", [base, pin]))
    return mounts


def merge_slabs(builder: ModelBuilder, decorations: Sequence[Decoration]) -> list[Decoration]:
    """Return `decorations` with the collinear walls, and the bases at one height, each joined into one."""
    merged: list[Decoration] = []
    groups: dict[tuple[complex, int], list[complex]] = {}
    part_names: dict[tuple[complex, int], str] = {}
    for line in decorations:
        if not (_is_straight_slab(line) and (is_wall(line) or not builder.environment.is_top_view)):
            merged.append(line)
            continue
        start, end = line.points
        tangent = complex(np.round((end - start) / abs(end - start), 9))
        distance = round((start / tangent).imag / builder.display_unit * 20)
        groups.setdefault((tangent, distance), []).extend(line.points)
        if part_names.get((tangent, distance)) not in builder.parts:
            part_names[tangent, distance] = line.part_name
    _join_corners(builder, groups)
    for (tangent, distance), points in groups.items():
        if builder.terrain.floor and not (tangent.real or builder.environment.is_top_view):
            points[:] = _stand_on_floor(builder, points)
        ends = [select(points, key=lambda point: (point / tangent).real) for select in (min, max)]
        merged.append(
            PolylineDecoration.from_points("slab", ends).assign_to_part(part_names[tangent, distance])
        )
    return merged


def _join_corners(builder: ModelBuilder, groups: dict[tuple[complex, int], list[complex]]) -> None:
    """Extend a single ceiling and the walls under it to their corners. Each key starts with a tangent."""
    ceilings = [points for (tangent, _), points in groups.items() if tangent == -1]
    if len(ceilings) != 1 or builder.terrain.static_surfaces:
        return
    (ceiling,) = ceilings
    center = complex(np.mean(ceiling))
    if any(body.position.imag > center.imag for body in builder.bodies.values()):
        return
    for (tangent, _), wall in groups.items():
        is_facing = ((center - wall[0]) / tangent).imag > 0
        if not tangent.real and is_facing and np.mean(wall).imag < center.imag:
            corner = complex(wall[0].real, center.imag)
            wall[:] = [point for point in wall if point.imag < center.imag] + [corner]
            ceiling[:] = [point for point in ceiling if ((point - corner) / tangent).imag > 0] + [corner]


def _stand_on_floor(builder: ModelBuilder, points: Sequence[complex]) -> list[complex]:
    """Return the `points` of a wall, clipped at the floor and extended to it unless it is on a surface."""
    x = points[0].real
    spans = (
        np.concatenate([segment.sample_points() for segment in surface.segments]).real
        for surface in builder.terrain.static_surfaces.values()
    )
    is_on_surface = any(span.min() <= x <= span.max() for span in spans)
    return [complex(x, max(point.imag, 0)) for point in points] + [complex(x)] * (not is_on_surface)


def _is_straight_slab(line: Decoration) -> TypeGuard[PolylineDecoration]:
    return (
        isinstance(line, PolylineDecoration)
        and line.stroke_style == "slab"
        and len(line.points) == 2
        and 0 < abs(line.points[1] - line.points[0]) < math.inf
    )


def is_wall(line: Decoration) -> TypeGuard[PolylineDecoration]:
    return _is_straight_slab(line) and math.isclose(line.points[0].real, line.points[1].real)
