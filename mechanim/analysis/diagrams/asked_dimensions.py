"""Dimensions for the distances, ranges and heights that `[find]` asks for."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim_physics import InputError
from mechanim_physics.expressions.tree import Expression, collect_variables
from mechanim_physics.problems.variables import MomentQuantityRef, Occurrence
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.visuals.annotation_anchors import LengthAnchor

# By quantity, the direction along which it is measured, or 0 for the direction of the displacement.
_AXES: dict[str, complex] = {
    **dict.fromkeys(("distance", "displacement"), 0),
    **dict.fromkeys(("x", "displacement_x"), 1),
    **dict.fromkeys(("y", "displacement_y", "height"), 1j),
}
_SCHEMATIC_LENGTH_FACTOR = 1.7
_RELATIVE_TOLERANCE = 2e-3  # between a dimension and its find; the time of an extreme is a sample's


def make_travel_anchor(
    variant: SolvedVariant, key: str, index: int, start: complex, end: complex
) -> LengthAnchor:
    """Return a dimension from `start` to `end`, below or left of the body at `index`."""
    direction = (end - start) / abs(end - start)
    side = -1j * direction * math.copysign(1, direction.real) if abs(direction.real) > 1e-6 else -1 + 0j
    shape = variant.visuals.bodies[index].shape
    clearance = shape.corner_radius + float(abs(shape.vertices[:, 1 if side.imag else 0]).max())
    drop = 1j * _measure_carrier_height(variant, index) if abs(direction.imag) < 1e-6 else 0j
    return LengthAnchor(key, start - drop, end - drop, side, clearance=clearance)


def _measure_carrier_height(variant: SolvedVariant, index: int) -> float:
    """Return the height in m of the level box on which the body at `index` rides, or 0 without one."""
    trajectory = variant.lab_display_trajectory
    forces = trajectory.forces
    is_support = (forces.bodies == index) & (forces.vectors[[0, -1], :, 1] > 0).all(axis=0)
    is_support &= np.isin(forces.kinds, ("normal", "contact"))
    for body, appearance in zip(trajectory.bodies, variant.visuals.bodies, strict=True):
        if body.name in forces.sources[is_support] and appearance.shape.is_rectangular:
            return float(np.ptp(appearance.shape.vertices[:, 1]))
    return 0.0


def find_asked_dimensions(variant: SolvedVariant) -> dict[str, LengthAnchor]:
    """Return, by the name of its find, a dimension for each length that one body covers in a straight line.

    A clip with pauses or variants has none, because a dimension to scale could answer its question.
    """
    if variant.variant_index is not None or variant.lab_trajectory.is_spatial:
        return {}
    if variant.clip.playback.pauses:
        return find_schematic_dimensions(variant) if variant.clip.is_schematic else {}
    return _find_anchors(variant)


def find_schematic_dimensions(variant: SolvedVariant) -> dict[str, LengthAnchor]:
    """Return a dimension for a lone body's asked, level stopping distance, which reveals no value.

    Its length is a fixed multiple of the figure's other lengths, so the figure must have no scale bar.
    """
    visuals, finds = variant.visuals, variant.clip.problem.finds
    marked_spans = [
        item.end - item.start
        for item in visuals.annotation_anchors
        if isinstance(item, LengthAnchor)
        and item.key in variant.entries
        and variant.entries[item.key].raw_value is not None
    ]
    if (
        len(visuals.bodies) != 1
        or not (visuals.parts and visuals.has_enlarged_bodies)
        or variant.clip.show.grid
        or any(abs(span.imag) < 1e-6 * abs(span) for span in marked_spans)  # it could end on the wrong side
    ):
        return {}
    anchors = {}
    for name, anchor in _find_anchors(replace(variant, end_time=None)).items():
        span = anchor.end - anchor.start
        variables = collect_variables(finds[name].expression)
        is_stop = any(isinstance(item, MomentQuantityRef) and item.moment == "rest" for item in variables)
        if is_stop and abs(span.imag) < 1e-6 * abs(span):
            is_clear = len(variables) > 1  # it starts at a later moment, and so not inside the drawn body
            length = _SCHEMATIC_LENGTH_FACTOR * max(map(abs, marked_spans), default=0) or abs(span)
            anchors[name] = anchor._replace(end=anchor.start + length * span / abs(span), is_inline=is_clear)
    return anchors


def _find_anchors(variant: SolvedVariant) -> dict[str, LengthAnchor]:
    anchors = {}
    for name, formula in variant.clip.problem.finds.items():
        with suppress(InputError):  # raised if a moment does not occur
            if formula.unit == "m" and (anchor := _find_anchor(variant, f"find.{name}", formula.expression)):
                anchors[name] = anchor
    return anchors


def _find_anchor(variant: SolvedVariant, key: str, expression: Expression) -> LengthAnchor | None:
    """Return the dimension of `expression`: one quantity at a moment, or its change between two moments."""
    variables = [item for item in collect_variables(expression) if isinstance(item, MomentQuantityRef)]
    if len(variables) > 2 or len({variable.reference for variable in variables}) != 1:
        return None
    trajectory = variant.lab_trajectory
    owner, quantity = variables[0].reference
    if quantity == "stretch" and len(variables) == 1 and variables[0].moment in ("max", "min"):
        length = abs(variant.solution.evaluator.evaluate_scalar(expression))
        return _find_stretch_anchor(variant, key, variables[0], length)
    indices = [
        index for index, body in enumerate(trajectory.bodies) if owner in ("", normalize_name(body.name))
    ]
    if quantity == "altitude" and len(indices) == len(variables) == 1 and variables[0].moment != "mean":
        return _find_altitude_anchor(variant, key, indices[0], variables[0])
    if len(indices) != 1 or quantity not in _AXES or variables[0].moment == "mean":
        return None
    times = sorted([0.0, *(find_variable_time(variant, variable) for variable in variables)][-2:])
    length = abs(variant.solution.evaluator.evaluate_scalar(expression))
    if not length or times[1] > trajectory.duration:
        return None
    index, axis = indices[0], _AXES[quantity]
    start, end = trajectory.at(times).positions[:, index] @ (1, 1j, 0)
    # A rise from the ground is measured between centers, which a tall body does not pass before the end.
    is_rise = abs(start.imag) + abs(end.real - start.real) < 1e-6 * length
    shape = variant.visuals.bodies[index].shape
    is_rise &= np.ptp(shape.vertices[:, 1]) + 2 * shape.corner_radius < length
    if quantity == "height" and len(variables) == 1 and not is_rise:  # to the right of any initial height
        anchor = make_travel_anchor(variant, key, index, end - 1j * end.imag, end)
        is_equal = math.isclose(end.imag, length, rel_tol=_RELATIVE_TOLERANCE)
        is_vertical = math.isclose(start.real, end.real, abs_tol=1e-6 * length)
        if is_equal and not is_vertical and variables[0].moment in ("max", "apex"):
            return anchor._replace(offset_direction=1, clearance=0.0, is_inline=True)
        if is_equal and not is_vertical and variables[0].moment in variant.clip.problem.moments:
            dot = complex(variant.lab_display_trajectory.at(times).positions[1, index] @ (1, 1j, 0))
            return anchor._replace(end=dot, offset_direction=-1, clearance=0.0, is_inline=True)
        return anchor._replace(offset_direction=-1 if is_vertical else 1) if is_equal else None
    span = axis * ((end - start) / axis).real if axis else end - start
    if not math.isclose(abs(span), length, rel_tol=_RELATIVE_TOLERANCE):
        return None
    start, end = variant.lab_display_trajectory.at(times).positions[:, index] @ (1, 1j, 0)
    if axis == 1:
        start = complex(start.real, min(start.imag, end.imag))
    if axis == 1j:
        anchor = make_travel_anchor(variant, key, index, end - span, end)
        return anchor._replace(offset_direction=1 if end.real > start.real + 1e-6 * length else -1)
    return make_travel_anchor(variant, key, index, start, start + span)


def _find_altitude_anchor(
    variant: SolvedVariant, key: str, index: int, variable: MomentQuantityRef
) -> LengthAnchor | None:
    """Return the radial dimension from the only planet's surface to the body at `index`, at `variable`."""
    trajectory, time = variant.lab_trajectory, find_variable_time(variant, variable)
    if len(trajectory.bodies) != 2 or time > trajectory.duration or trajectory.velocities[:, 1 - index].any():
        return None
    offsets = (trajectory.positions[:, index] - trajectory.positions[:, 1 - index]) @ (1, 1j, 0)
    end, center = trajectory.at([time]).positions[0, [index, 1 - index]] @ (1, 1j, 0)
    direction = complex(np.sign(end - center))
    altitude = variant.solution.evaluator.evaluate_scalar(variable)
    if altitude < _RELATIVE_TOLERANCE * abs(offsets[0]):
        return None
    anchor = make_travel_anchor(variant, key, index, end - altitude * direction, end)
    is_radial = np.abs((offsets / direction).imag).max() < _RELATIVE_TOLERANCE * altitude
    return anchor if is_radial else anchor._replace(clearance=0.0, is_inline=True)


def _find_stretch_anchor(
    variant: SolvedVariant, key: str, variable: MomentQuantityRef, length: float
) -> LengthAnchor | None:
    """Return the travel of a spring's only moving end, from the relaxed state to the extreme `variable`."""
    trajectory = variant.lab_trajectory
    forces = trajectory.forces
    columns = [
        column
        for column, name in enumerate(forces.sources)
        if normalize_name(name) == variable.reference.owner
    ]
    if len(columns) != 1 or not length:
        return None
    index, end_time = int(forces.bodies[columns[0]]), find_variable_time(variant, variable)
    times = np.linspace(0, end_time, 2001)
    stretches = variant.solution.evaluator.get_series(variable.reference).sample_values(times)
    relaxed_times = times[stretches * np.sign(stretches[-1]) <= 1e-9 * length]
    if not relaxed_times.size:
        return None
    start, end = trajectory.at([relaxed_times[-1], end_time]).positions[:, index] @ (1, 1j, 0)
    if not math.isclose(abs(end - start), length, rel_tol=5 * _RELATIVE_TOLERANCE):
        return None
    start, end = variant.lab_display_trajectory.at([relaxed_times[-1], end_time]).positions[:, index] @ (
        1,
        1j,
        0,
    )
    direction = np.sign(end - start)
    shape = variant.visuals.bodies[index].shape
    vertices = shape.vertices @ (1, 1j) * np.exp(1j * trajectory.at([end_time]).angles[0, index])
    # As for the spring's guides, a body that ever stretches the spring is measured at its center.
    loaded_times = trajectory.times[forces.vectors[:, columns[0]].any(axis=-1)]
    loaded_stretches = variant.solution.evaluator.get_series(variable.reference).sample_values(loaded_times)
    is_centered = loaded_stretches.max(initial=0) > _RELATIVE_TOLERANCE * length
    offset = 0 if is_centered else direction * ((vertices / direction).real.max() + shape.corner_radius)
    return make_travel_anchor(variant, key, index, complex(start + offset), complex(end + offset))


def find_variable_time(variant: SolvedVariant, variable: MomentQuantityRef) -> float:
    """Return the time in s of the moment of `variable`. For an extreme, that is when it first occurs."""
    evaluator = variant.solution.evaluator
    if variable.moment not in ("max", "min"):
        occurrence = Occurrence(variable.moment, variable.occurrence)
        return evaluator.find_moment_time(occurrence, owner=variable.reference.owner)
    times = np.linspace(0, variant.solution.trajectory.duration, 1001)
    values = evaluator.get_series(variable.reference).sample_magnitudes(times)
    errors = np.abs(values - evaluator.evaluate_scalar(variable))
    return float(times[np.argmax(errors <= errors.min() + 2e-4 * np.ptp(values))])
