"""The points of a path at which `[find]` asks for something."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.asked_dimensions import find_variable_time
from mechanim.analysis.diagrams.guides.body_geometry import (
    Guide,
    compute_body_extent,
    format_guide_text,
    format_origin_label,
    get_display_path,
    is_graphed,
    make_circle_path,
    may_reveal_answer,
)
from mechanim.analysis.diagrams.guides.flights import is_flight_to_ground
from mechanim.analysis.givens.conditions import is_point_letter
from mechanim.analysis.notation.symbols import add_subscript
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics import InputError
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.problems.variables import Condition, MomentQuantityRef
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.visuals.annotation_anchors import LabelAnchor, LengthAnchor

_MAX_POINT_COUNT = 4
_MIN_SEPARATION = 0.05  # between two points, relative to the size of the path
_POSITION_QUANTITIES = ("x", "y", "height", "distance", "displacement", "displacement_x", "displacement_y")


class PeakForce(NamedTuple):
    """A find that is the maximum of a force."""

    find_name: str
    variable: MomentQuantityRef
    time: float  # s, of its first occurrence


def find_peak_force(variant: SolvedVariant) -> PeakForce | None:
    """Return the first find that is the peak normal force or tension on a lone body on a curved path."""
    trajectory = variant.solution.trajectory
    if len(trajectory.bodies) > 1 or not np.ptp(trajectory.positions[:, 0, :2], axis=0).round(9).all():
        return None
    for name, formula in variant.clip.problem.finds.items():
        variable = formula.expression
        if isinstance(variable, MomentQuantityRef) and variable.moment == "max" and formula.unit == "N":
            time = find_variable_time(variant, variable)
            if 0 < time <= variant.lab_trajectory.duration:
                return PeakForce(name, variable, time)
    return None


def iterate_point_guides(variant: SolvedVariant) -> Iterator[Guide]:
    """Yield a meeting point, or else a dot for each named moment, apex or extreme that a find uses."""
    if may_reveal_answer(variant) or not variant.clip.problem.finds:
        return
    with suppress(InputError):  # raised if a moment does not occur
        yield from list(_iterate_meeting_guides(variant)) or list(_iterate_dots(variant))[:_MAX_POINT_COUNT]


def iterate_outline_guides(variant: SolvedVariant, dimensions: Collection[LengthAnchor]) -> Iterator[Guide]:
    """Yield dashed outlines of a single ball at its apex and its landing, where one of `dimensions` ends."""
    shape, path = variant.visuals.bodies[0].shape, get_display_path(variant, 0)
    if len(variant.visuals.bodies) > 1 or not shape.is_circular:
        return
    apex = complex(path[path.imag.argmax()])
    centers = [
        complex(entry.end.real, apex.imag)
        for entry in dimensions
        if entry.is_inline and abs(entry.end.real - apex.real) < _MIN_SEPARATION * np.ptp(path.real)
    ]
    has_landing = is_flight_to_ground(variant) and not may_reveal_answer(variant)
    if has_landing or (
        variant.lab_trajectory.first("landing")
        and any(
            entry.offset_direction.imag and abs(entry.end.real - path[-1].real) < 0.1 * shape.corner_radius
            for entry in dimensions
        )
    ):
        centers.append(complex(path[-1]))
    if centers:
        outlines = tuple(make_circle_path(center, shape.corner_radius) for center in centers)
        yield LabelAnchor("point.outlines", centers[0], 1j, guide_paths=outlines), format_guide_text(variant)


def iterate_apex_guides(variant: SolvedVariant, dimensions: Collection[LengthAnchor]) -> Iterator[Guide]:
    """Yield a dashed outline of a ball that leaves a planet, where one of `dimensions` ends."""
    bodies = variant.lab_trajectory.bodies
    if len(bodies) != 2 or bodies[0].is_gravity_source == bodies[1].is_gravity_source:
        return
    shape = variant.visuals.bodies[bodies[0].is_gravity_source].shape
    if shape.is_circular and (
        outlines := tuple(make_circle_path(entry.end, shape.corner_radius) for entry in dimensions)
    ):
        yield (
            LabelAnchor("point.outlines", outlines[0][0], 1j, guide_paths=outlines),
            format_guide_text(variant),
        )


def iterate_origin_guides(variant: SolvedVariant) -> Iterator[Guide]:
    """Yield the line x = 0 through the initial position of a body whose x is plotted, on a level path."""
    paths = variant.lab_trajectory.positions @ (1, 1j, 0)
    indices = [
        index
        for index, path in enumerate(paths.T)
        if is_graphed(variant, index, "x")
        and max(abs(path[0].real), np.ptp(path.imag)) < 1e-6 * np.ptp(path.real)
    ]
    if indices:
        start, end = _compute_crossing_line(variant, indices, 0.0, -1j)
        yield (
            LabelAnchor("point.origin", end, -1j, guide_paths=((start, end),)),
            format_origin_label(variant, "x"),
        )


def _compute_crossing_line(
    variant: SolvedVariant, indices: Sequence[int], time: float, direction: complex
) -> tuple[complex, complex]:
    """Return the ends of a line along `direction` through the drawn bodies at `indices`, at `time` (s)."""
    centers = variant.lab_display_trajectory.at(time).positions[0, indices] @ (1, 1j, 0)
    distances = [
        (center / direction).real + sign * compute_body_extent(variant, index, sign * direction, 0)
        for index, center in zip(indices, centers, strict=True)
        for sign in (-1, 1)
    ]
    offset = 1j * (centers.mean() / direction).imag
    return complex((min(distances) + offset) * direction), complex((max(distances) + offset) * direction)


def _list_body_indices(variant: SolvedVariant, owner: str) -> list[int]:
    bodies = variant.lab_trajectory.bodies
    return [index for index, body in enumerate(bodies) if owner in ("", normalize_name(body.name))]


def _iterate_dots(variant: SolvedVariant) -> Iterator[Guide]:
    trajectory, problem = variant.lab_trajectory, variant.clip.problem
    # A moment that is a time is not a point of the figure, unless a letter names it.
    raw_names = {
        name: raw_name
        for raw_name in variant.clip.tree.get("moments", {})
        if is_point_letter(name := normalize_name(raw_name))
        or (len(name) > 2 and getattr(problem.moments[name], "unit", "") != "s")
    }
    variables = [item for item in problem.dependencies if isinstance(item, MomentQuantityRef)]
    points: list[complex] = []
    peak = find_peak_force(variant)
    for variable in sorted(variables, key=repr):
        indices = _list_body_indices(variant, variable.reference.owner)
        if len(trajectory.bodies) == 1:  # the owner may be its rope
            indices = [0]
        is_peak_speed = (variable.moment, variable.reference.name) == ("max", "speed")
        is_peak_force = peak is not None and variable == peak.variable
        if len(indices) != 1 or not (
            variable.moment in (*raw_names, "apex") or is_peak_speed or is_peak_force
        ):
            continue
        index, time = indices[0], find_variable_time(variant, variable)
        path = get_display_path(variant, index)
        min_separation = _MIN_SEPARATION * np.abs(path - path[0]).max()
        if time > trajectory.duration or not min_separation or variant.visuals.bodies[index].shape.is_slender:
            continue
        sample = int(np.abs(trajectory.times - time).argmin())
        center = complex(variant.lab_display_trajectory.at(time).positions[0, index] @ (1, 1j, 0))
        normal, tension = (_sum_forces(variant, index, kind, time) for kind in ("normal", "tension"))
        side = complex(-np.sign(normal or tension)) or 1j
        edge = center + side * compute_body_extent(variant, index, side, sample)
        if variable.moment in raw_names:
            name = raw_names[variable.moment].replace("_", " ")
            caption = format_guide_text(variant).with_text(name[:1].upper() + name[1:])
        elif peak and is_peak_force:
            caption = variant.notation.get_name_symbol(peak.find_name).caption
            caption = caption if "max" in peak.find_name else add_subscript(caption, r"\text{max}")
        elif not is_peak_speed:
            caption = format_guide_text(variant, "Highest point")
        elif normal and center.imag < min(
            path.imag.min() + min_separation / 10, path[0].imag - min_separation
        ):
            caption = format_guide_text(variant, "Lowest point")
        else:
            continue
        if all(abs(center - point) > min_separation for point in points):
            points.append(center)
            key = f"point.{variable.moment}"
            yield LabelAnchor(key, edge, side, dots=(edge if normal else center,)), caption


def _sum_forces(variant: SolvedVariant, index: int, kind: str, time: float) -> complex:
    """Return the sum in N of the forces of `kind` on the body at `index`, just before `time` (s)."""
    forces = variant.lab_trajectory.at(time, before=True).forces
    return complex(
        forces.vectors[0, (forces.bodies == index) & (forces.kinds == kind)].sum(axis=0) @ (1, 1j, 0)
    )


def _iterate_meeting_guides(variant: SolvedVariant) -> Iterator[Guide]:
    """Yield a dashed line through two bodies, where a condition equates their positions."""
    problem, trajectory = variant.clip.problem, variant.lab_display_trajectory
    for condition in (problem.end_moment, *problem.moments.values()):
        if not isinstance(condition, Condition):
            continue
        indices = [
            index
            for side in (condition.left, condition.right)
            if isinstance(side, TimeVaryingRef) and side.reference.name in _POSITION_QUANTITIES
            for index in _list_body_indices(variant, side.reference.owner)
        ]
        if len(set(indices)) != 2:
            continue
        is_end = condition is problem.end_moment
        evaluator = variant.solution.evaluator
        time = variant.solution.trajectory.duration if is_end else evaluator.find_moment_time(condition)
        if time > trajectory.duration:
            continue
        centers = trajectory.at(time).positions[0, indices] @ (1, 1j, 0)
        travel = max(centers - trajectory.positions[0, indices] @ (1, 1j, 0), key=abs)
        side = -1j if abs(travel.real) > abs(travel.imag) else 1 + 0j
        if abs(((centers[1] - centers[0]) / side).imag) >= _MIN_SEPARATION * abs(travel):
            continue  # equal distances from different initial positions
        start, end = _compute_crossing_line(variant, indices, time, side)
        anchor = LabelAnchor("point.meeting", end, side, guide_paths=((start, end),), dots=(end,))
        yield anchor, format_guide_text(variant, "Meeting point")
        return
