"""Dimensions for the distances that a problem states, as in `until = "car.distance = 200 m"`."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from mechanim.analysis.diagrams.asked_dimensions import find_variable_time, make_travel_anchor
from mechanim.analysis.diagrams.guides.body_geometry import (
    Guide,
    compute_body_extent,
    format_guide_text,
    get_display_path,
    make_circle_path,
    may_reveal_answer,
)
from mechanim.analysis.diagrams.guides.flights import has_launch_height
from mechanim.analysis.givens.conditions import is_helper_moment
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics import InputError
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.problems.variables import Condition, MomentQuantityRef
from mechanim_physics.visuals.annotation_anchors import LabelAnchor, LengthAnchor

_DISTANCE_QUANTITIES = ("distance", "displacement", "displacement_x", "displacement_y", "x")
_COMPONENT_AXES: dict[str, complex] = {"x": 1, "displacement_x": 1, "displacement_y": 1j}
_MIN_OBLIQUE_SINE = 0.05  # of a velocity's angle to an axis; the apex has a dimension of its own
_WIDTH_OFFSET = 0.45  # of a river's width, from the path to the dimension


class DistanceDimension(NamedTuple):
    anchor: LengthAnchor
    raw_value: str  # a number with its unit, or a given's name
    condition: Condition
    moment: str = "final"  # the subscript of the symbol


def find_distance_dimensions(variant: SolvedVariant) -> dict[str, DistanceDimension]:
    """Return at most one dimension for each body, keyed by its anchor's key."""
    dimensions: dict[str, DistanceDimension] = {}
    for dimension in _iterate_distance_dimensions(variant):
        dimensions.setdefault(dimension.anchor.key, dimension)
    return dimensions


def iterate_height_outlines(
    variant: SolvedVariant, dimensions: Iterable[DistanceDimension]
) -> Iterator[Guide]:
    """Yield a dashed outline of the projectile on top of each of `dimensions` that is its height."""
    for anchor, *_ in dimensions:
        if anchor.key.endswith(".height"):
            radius = variant.visuals.bodies[0].shape.corner_radius
            center = anchor.end + 1j * radius
            paths = (make_circle_path(center, radius),)
            yield LabelAnchor("point.outlines", center, 1j, guide_paths=paths), format_guide_text(variant)


def _iterate_distance_dimensions(variant: SolvedVariant) -> Iterator[DistanceDimension]:
    problem = variant.clip.problem
    names = [body.name for body in variant.lab_trajectory.bodies]
    stated_moments = [spec for spec in problem.moments.values() if not is_helper_moment(variant, spec)]
    for condition in (problem.end_moment, *problem.conditions, *stated_moments):
        if not (
            isinstance(condition, Condition)
            and condition.operator == "="
            and not variant.lab_trajectory.is_spatial
        ):
            continue
        quantity, distance = condition.left, condition.right
        if not (
            isinstance(quantity, TimeVaryingRef | MomentQuantityRef)
            and isinstance(distance, float)
            and distance
        ):
            continue
        body, name = quantity.reference
        raw_value = condition.text.rpartition("=")[2].strip().lstrip("-−")
        is_plain = raw_value in problem.given or (
            raw_value[0].isdigit() and not set(raw_value) & set("*/+-(")
        )
        time = _find_condition_time(variant, condition, quantity)
        if body not in names or not is_plain or time is None:
            continue
        index = names.index(body)
        if name == "height" and (anchor := _make_height_anchor(variant, index, time, distance)):
            moments = list(problem.moments.values())
            moment = str(moments.index(condition) + 1) if condition in moments else "final"
            yield DistanceDimension(anchor, raw_value, condition, moment)
        if name not in _DISTANCE_QUANTITIES:
            continue
        start, end = variant.lab_display_trajectory.at([0, time]).positions[:, index] @ (1, 1j, 0)
        axis = _COMPONENT_AXES.get(name)
        span = axis * ((end - start) / axis).real if axis else end - start
        if math.isclose(abs(span), abs(distance), rel_tol=1e-6):  # else the path is curved, or starts off 0
            anchor = _make_distance_anchor(variant, f"{body}.distance", index, start, end, span)
            yield DistanceDimension(anchor, raw_value, condition)


def _make_height_anchor(
    variant: SolvedVariant, index: int, time: float, height: float
) -> LengthAnchor | None:
    """Return the dimension of the `height` (m) that a projectile passes at `time` (s), or None.

    A figure that is built from parts marks that point with a dot instead.
    """
    trajectory = variant.lab_display_trajectory
    asks_for_position = any(formula.unit in ("m", "s") for formula in variant.clip.problem.finds.values())
    state = trajectory.at(time)
    velocity = complex(state.velocities[0, index] @ (1, 1j, 0))
    if (
        variant.visuals.parts
        or not trajectory.first("landing")
        or (asks_for_position and may_reveal_answer(variant))
        or min(abs(velocity.real), abs(velocity.imag)) < _MIN_OBLIQUE_SINE * abs(velocity)
    ):
        return None
    end = complex(state.positions[0, index] @ (1, 1j, 0)) - 1j * compute_body_extent(variant, index, -1j, 0)
    key = f"{trajectory.bodies[index].name}.height"
    return LengthAnchor(key, end - 1j * height, end, -1 + 0j, is_inline=True)


def _make_distance_anchor(
    variant: SolvedVariant, key: str, index: int, start: complex, end: complex, span: complex
) -> LengthAnchor:
    """Return the dimension of `span`, which is the displacement from `start` to `end` or a component."""
    if banks := variant.visuals.river_banks:
        across = banks[1] - banks[0]
        is_at_end = abs(end - get_display_path(variant, index)[-1]) < 1e-6 * abs(span)
        if is_at_end and abs((span / across).imag) < 1e-6 < abs((span / across).real):
            # The river's width, downstream of the path. Both offsets are in widths.
            offset = -1j * across * (max(0.0, ((end - start) / (-1j * across)).real) + _WIDTH_OFFSET)
            return LengthAnchor(
                key, banks[0] + offset, banks[1] + offset, -1j * across / abs(across), is_inline=True
            )
    is_oblique = abs(end - start - span) > 1e-6 * abs(span)
    if may_reveal_answer(variant):  # a dimension through `end` would mark the other component
        end = start + span
    if is_oblique and span.real:
        start = complex(start.real, min(start.imag, end.imag))
        if has_launch_height(variant, index):  # along the ground
            start = complex(start.real, compute_body_extent(variant, index, -1j, 0))
    elif is_oblique:
        start = complex(min(start.real, end.real), start.imag)
    return make_travel_anchor(variant, key, index, start, start + span)


def _find_condition_time(
    variant: SolvedVariant, condition: Condition, quantity: TimeVaryingRef | MomentQuantityRef
) -> float | None:
    """Return the time in s at which `condition` holds, or None if that is after the figure's end time."""
    duration = variant.solution.trajectory.duration
    time = None
    if isinstance(quantity, MomentQuantityRef):
        time = duration if quantity.moment in ("final", "max") else None
        if quantity.moment == "landing":
            time = find_variable_time(variant, quantity)
    elif condition is variant.clip.problem.end_moment:
        time = duration
    else:
        with suppress(InputError):
            time = variant.solution.evaluator.find_moment_time(condition)
    return time if time is not None and time <= variant.lab_trajectory.duration else None
