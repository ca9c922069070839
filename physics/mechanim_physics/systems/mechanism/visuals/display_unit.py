"""The choice of the display unit, which sets the drawn size of particles and the figure's margins."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from mechanim_physics.schema.body_styles import VEHICLE_SPRITES
from mechanim_physics.systems.mechanism.capabilities import AnchorType
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.free_dimensions import TrialSummary
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.lanes import has_parallel_paths
from mechanim_physics.systems.mechanism.visuals.people import find_bungee_cord
from mechanim_physics.trajectory.array_types import PlanarArray

_FIGURE_WIDTH, _FIGURE_HEIGHT = 14.0, 9.0  # display units
_MAX_LOOP_FRACTION = 0.29  # of a loop's radius, for half the length of a body in it
_MAX_CIRCLE_FRACTION = 0.2  # of a prescribed circle's radius, for half the length of its body
_MAX_SWING_FRACTION = 0.075  # likewise, of a pendulum's length
_MAX_HILL_FRACTION = 0.26  # likewise, of a track's height
_MAX_SLOPE_FRACTION = 0.11  # likewise, of a straight slope's length
_MAX_BEND_FRACTION = 0.22  # likewise, of the radius of any other tight bend
_MAX_TRIP_FRACTION = 0.12  # likewise, of the distance that a driven vehicle or a boat travels
_MAX_FLIGHT_FRACTION = 0.065  # of the height of a flight, for half the height of its body
_MAX_PASSING_FRACTION = 0.065  # of the extent of parallel paths, for half the length of a body on one
_MAX_JUMP_FRACTION = 0.08  # of the depth of a bungee jump, for half the height of the jumper


def estimate_display_unit(trial: TrialSummary, length_scale: float) -> float:
    """Return a display unit in m that is a ninth of the extent of the motion in `trial`."""
    extent = max(
        max(np.ptp(displacements.real) / 1.6, np.ptp(displacements.imag))
        for displacements in trial.displacements.values()
    )
    return float(max(extent, length_scale / 1.3) or 1.0) / 9


def fit_display_unit(
    build_layout: Callable[[float], ModelBuilder], trial: TrialSummary, length_scale: float
) -> float:
    """Return a display unit in m at which a block is legible. `build_layout` takes a display unit."""
    estimate = estimate_display_unit(trial, length_scale)
    builder = build_layout(estimate)
    unit = fitted_unit = _measure_figure(builder, trial)
    # The margins grow with the unit. Unless the file gives a length, nothing else limits it.
    max_unit = estimate * (1.8 if length_scale else 4.0)
    if 1.15 * estimate < unit < max_unit:  # one secant step toward the fixed point
        slope = (_measure_figure(build_layout(unit), trial) - unit) / (unit - estimate)
        unit = estimate + (unit - estimate) / max(1 - slope, 0.1)
    # A satellite near its planet must remain visible beside it.
    min_unit = max(
        (
            body.radius / 6
            for body in builder.bodies.values()
            if builder.parts[body.name].is_gravity_source and not body.visual.is_backdrop
        ),
        default=0,
    )
    unit = max(min(max(unit, estimate / 2.5), max_unit), min(min_unit, fitted_unit))
    return min(
        [
            unit,
            *_iterate_track_limits(builder, unit),
            *_iterate_radius_limits(builder, trial),
            *_iterate_travel_limits(builder, trial),
        ]
    )


def _measure_figure(builder: ModelBuilder, trial: TrialSummary) -> float:
    """Return the display unit in m for which the figure of `builder` has the intended size."""
    points = [
        body.display_center
        + trial.displacements[name]
        + side * complex(body.visual.half_width, body.visual.half_height)
        for name, body in builder.bodies.items()
        for side in (-1, 1)
        if not body.visual.is_backdrop
    ]
    points += [
        segment.sample_points()
        for surface in builder.terrain.static_surfaces.values()
        for segment in surface.segments
    ]
    points += [
        np.array([attachment.initial_position for attachment in connector.attachments])
        for connector in builder.relations.connectors.values()
    ]
    all_points = np.concatenate([*points, *_iterate_hand_paths(builder, trial)])
    return max(
        float(np.ptp(all_points.real)) / _FIGURE_WIDTH, float(np.ptp(all_points.imag)) / _FIGURE_HEIGHT
    )


def _iterate_hand_paths(builder: ModelBuilder, trial: TrialSummary) -> Iterator[PlanarArray]:
    """Yield the path in m of each hand that takes in the rope of a block and tackle."""
    for name, connection in builder.connections.items():
        if connection.pulley_names and AnchorType.HAND in connection.anchor_types:
            step = 1 if connection.anchor_types[0] is AnchorType.HAND else -1
            hand, *attachments = builder.relations.connectors[name].attachments[::step]
            paths = np.broadcast_arrays(
                *(
                    end.initial_position
                    + (trial.displacements[end.body.name] if isinstance(end.body, BodySpec) else 0)
                    for end in attachments
                )
            )
            lengths = np.atleast_1d(np.abs(np.diff(paths, axis=0)).sum(axis=0))
            span = hand.initial_position - attachments[0].initial_position
            yield paths[0] + span + np.exp(1j * np.angle(span)) * (lengths[0] - lengths)


def _iterate_radius_limits(builder: ModelBuilder, trial: TrialSummary) -> Iterator[float]:
    """Yield the largest display unit in m at which a lone particle is small beside its curved path."""
    body, *others = builder.bodies.values()
    if (
        others
        or builder.terrain.static_surfaces
        or body.half_length
        or body.length
        or (body.visual.sprite in ("person", "lift") and not builder.environment.is_top_view)
    ):
        return
    half_length = max(body.visual.half_width, body.visual.half_height) / builder.display_unit
    if radius := body.visual.circle_radius:
        yield _MAX_CIRCLE_FRACTION * radius / half_length
    elif builder.relations.connectors and _is_swinging(trial.displacements[body.name], builder.display_unit):
        ends = (end for line in builder.relations.connectors.values() for end in line.attachments)
        if distance := max(abs(end.initial_position - body.position) for end in ends):
            yield _MAX_SWING_FRACTION * distance / half_length
    elif _is_projectile(builder, body, trial):
        path = trial.displacements[body.name]
        extent = max(float(np.ptp(path.imag)), float(np.ptp(path.real)) / 2, body.layout.height or 0.0)
        if extent:
            yield _MAX_FLIGHT_FRACTION * extent * builder.display_unit / body.visual.half_height
    elif (body.is_prescribed or builder.parts[body.name].frame_name) and not builder.relations.connectors:
        distance = float(np.abs(trial.displacements[body.name]).max())
        if distance and (body.visual.sprite in VEHICLE_SPRITES or builder.environment.is_top_view):
            yield _MAX_TRIP_FRACTION * distance / half_length


def _iterate_travel_limits(builder: ModelBuilder, trial: TrialSummary) -> Iterator[float]:
    """Yield the largest display unit in m that keeps passing bodies or a jumper small beside their paths."""
    bodies = list(builder.bodies.values())
    displacements = np.column_stack([trial.displacements[body.name] for body in bodies])
    half_length = max(max(body.visual.half_width, body.visual.half_height) for body in bodies)
    paths = displacements + [body.position for body in bodies]
    extent = float(max(np.ptp(paths.real), np.ptp(paths.imag)))
    if has_parallel_paths(builder, displacements):
        yield _MAX_PASSING_FRACTION * extent * builder.display_unit / half_length
    elif extent and _has_independent_trips(builder, trial):
        yield _MAX_TRIP_FRACTION * extent * builder.display_unit / half_length
    elif extent and find_bungee_cord(builder):
        yield _MAX_JUMP_FRACTION * extent * builder.display_unit / half_length


def _has_independent_trips(builder: ModelBuilder, trial: TrialSummary) -> bool:
    """Return whether several particles, seen from above, travel without interacting."""
    return (
        builder.environment.is_top_view
        and len(builder.bodies) > 1
        and not any(body.half_length or body.length or body.radius for body in builder.bodies.values())
        and not (builder.relations.connectors or trial.event_counts["impact"])
    )


def _is_projectile(builder: ModelBuilder, body: BodySpec, trial: TrialSummary) -> bool:
    is_launched = body.layout.height or (
        builder.terrain.floor and trial.velocities[body.name][:2].imag.max() > 0
    )
    return bool(is_launched and not (builder.relations.connectors or builder.environment.is_top_view))


def _is_swinging(displacements: PlanarArray, unit: float) -> bool:
    return bool(np.ptp(displacements.real) > unit and np.ptp(displacements.imag))


def _iterate_track_limits(builder: ModelBuilder, unit: float) -> Iterator[float]:
    """Yield the largest display unit in m at which particles fit a track's height and hollow arcs."""
    half_lengths = [
        max(body.visual.half_width, body.visual.half_height) / builder.display_unit
        for body in builder.bodies.values()
        if body.surface_name and not (body.half_length or body.length)
    ]
    for surface in builder.terrain.static_surfaces.values() if half_lengths else ():
        if any(segment.curvature for segment in surface.segments):
            points = np.concatenate([segment.sample_points() for segment in surface.segments])
            yield max(_MAX_HILL_FRACTION * float(np.ptp(points.imag)) / max(half_lengths), 0.65 * unit)
        elif len(builder.bodies) == 1 and builder.dimensions.length_scale:
            points = np.concatenate([segment.sample_points() for segment in surface.segments])
            if np.ptp(points.imag):
                yield max(_MAX_SLOPE_FRACTION * abs(points[-1] - points[0]) / max(half_lengths), 0.5 * unit)
    for segment in builder.terrain.segments if half_lengths else ():
        if segment.curvature > 0:
            radius = 1 / segment.curvature / max(half_lengths)
            is_overhanging = math.cos(segment.compute_heading(segment.end_distance / 2)) < -0.4
            yield (
                _MAX_LOOP_FRACTION * radius
                if is_overhanging
                else max(_MAX_BEND_FRACTION * radius, 0.55 * unit)
            )
