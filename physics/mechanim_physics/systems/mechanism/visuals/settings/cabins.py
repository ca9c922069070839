"""The cutaway view of an elevator or a vehicle, with the bodies that hang from its ceiling."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mechanim_physics.schema.body_styles import get_look
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import (
    ConnectorEndpoint,
    PolylineDecoration,
    RopeDecoration,
)
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import AngleAnchor
from mechanim_physics.visuals.decorations import Decoration
from mechanim_physics.visuals.enlargement import OffsetTransform, measure_body_size, resize_shape
from mechanim_physics.visuals.shapes import Box
from mechanim_physics.visuals.visual_model import VisualModel

_MIN_LOAD_FRACTION = 0.25  # of the horizontal travel, for the half size of a load
_MIN_ROPE_LENGTH = 3.6  # in half sizes of a load, from the ceiling to the load's center
_CLEARANCE = 1.1  # in half sizes of a load, from the load to a wall or the floor
# In half heights of the cabin, from its center.
_CEILING_HEIGHT, _LIFT_FLOOR_DEPTH, _VEHICLE_FLOOR_DEPTH = 0.9, 0.94, 0.6
_LIFT_ASPECT, _VEHICLE_ASPECT = 0.8, 1.4  # minimum width ÷ height


def add_cabin(builder: ModelBuilder, trajectory: Trajectory, visuals: VisualModel) -> VisualModel:
    """Return `visuals` with the first carrier that has hanging loads drawn around those loads."""
    for carrier in builder.bodies.values() if builder.environment.in_plane_gravity else ():
        is_driven = carrier.visual.sprite == "lift" or carrier.is_prescribed or carrier.surface_name
        if get_look(carrier.visual.sprite).cutaway_sprite and is_driven and carrier.inertia is None:
            paths = np.asarray(visuals.apply_display_transform(trajectory).positions @ (1, 1j, 0), complex)
            hangers = [line for line in visuals.decorations if _is_hanger(builder, line, carrier, paths[0])]
            if hangers and (loads := _collect_loads(builder, visuals.decorations, hangers, carrier)):
                return _enclose_loads(builder, visuals, carrier, hangers, loads, trajectory, paths)
    return visuals


def _get_endpoints(line: Decoration) -> tuple[ConnectorEndpoint, ...]:
    return getattr(line, "endpoints", ())


def _is_hanger(builder: ModelBuilder, line: Decoration, carrier: BodySpec, centers: PlanarArray) -> bool:
    """Return whether `line` runs straight down from `carrier` to a body. `centers` (m) are at t = 0."""
    ends = sorted(_get_endpoints(line), key=lambda end: end.body_name != carrier.name)
    if len(ends) != 2 or ends[0].body_name != carrier.name or ends[1].body_name in ("", carrier.name):
        return False
    top, bottom = (centers[builder.bodies[end.body_name].index] + end.offset for end in ends)
    return bool(top.imag > bottom.imag)


def _collect_loads(
    builder: ModelBuilder, decorations: Sequence[Decoration], hangers: list[Decoration], carrier: BodySpec
) -> list[BodySpec]:
    """Return the bodies that `hangers` hold, or none if one of them has another support."""
    names = {end.body_name for line in hangers for end in _get_endpoints(line)} - {carrier.name}
    for line in [*decorations] * len(builder.bodies):
        if names & (end_names := {end.body_name for end in _get_endpoints(line)}):
            names |= end_names - {carrier.name}
    loads = [body for body in builder.bodies.values() if body.name in names]
    return [] if "" in names or any(body.surface_name or body.is_pinned for body in loads) else loads


def _enclose_loads(
    builder: ModelBuilder,
    visuals: VisualModel,
    carrier: BodySpec,
    hangers: list[Decoration],
    loads: list[BodySpec],
    trajectory: Trajectory,
    paths: PlanarArray,
) -> VisualModel:
    """Return `visuals` with `carrier` resized around `loads`. `paths` (m) has the shape (time, body)."""
    hook = next(end.offset for end in _get_endpoints(hangers[0]) if end.body_name == carrier.name)
    indices = [body.index for body in loads]
    arms = paths[:, indices] - paths[:, [carrier.index]] - hook
    half_size = max(max(body.visual.half_width, body.visual.half_height) for body in loads)
    # Scaling about the hook lengthens a short rope, and preserves its direction.
    is_single_rope = len(hangers) == 1 and isinstance(hangers[0], RopeDecoration)
    travel = float(np.ptp(paths[:, carrier.index].real))
    growth = max(1.0, is_single_rope * _MIN_LOAD_FRACTION * travel / half_size)
    half_size *= growth
    factor = max(growth, is_single_rope * _MIN_ROPE_LENGTH * half_size / float(np.abs(arms[0]).min()))
    margin = (1 + _CLEARANCE) * half_size
    is_lift = carrier.visual.sprite == "lift"
    floor_depth, aspect = (
        (_LIFT_FLOOR_DEPTH, _LIFT_ASPECT) if is_lift else (_VEHICLE_FLOOR_DEPTH, _VEHICLE_ASPECT)
    )
    old_half_height = carrier.visual.half_height
    has_riders = any(body.surface_name == carrier.name for body in builder.bodies.values())
    depth = margin - factor * float(arms.imag.min()) + 1.4 * old_half_height * has_riders
    half_height = max(old_half_height, depth / (_CEILING_HEIGHT + floor_depth))
    half_width = max(aspect * half_height, factor * float(np.abs(arms.real).max()) + abs(hook.real) + margin)
    # The bottom stays on its surface and under its riders. Otherwise the top stays, where a cable may end.
    center_shift = 1j * (half_height - old_half_height) * (1 if carrier.surface_name or has_riders else -1)
    hook_shift = center_shift + 1j * (_CEILING_HEIGHT * half_height - hook.imag)
    offsets = np.zeros(paths.shape, complex)
    offsets[:, carrier.index] = center_shift
    offsets[:, indices] = hook_shift + (factor - 1) * arms

    def move_endpoints(line: Decoration) -> Decoration:
        shift = (hook_shift if line in hangers else 0) - center_shift
        endpoints = tuple(
            end._replace(offset=end.offset + shift * (end.body_name == carrier.name))
            for end in _get_endpoints(line)
        )
        return replace(line, endpoints=endpoints) if endpoints else line  # type: ignore[call-arg]

    bodies = [
        body._replace(
            shape=resize_shape(body.shape, growth * measure_body_size(body.shape)), has_fixed_size=True
        )
        if index in indices
        else body
        for index, body in enumerate(visuals.bodies)
    ]
    bodies[carrier.index] = bodies[carrier.index]._replace(
        shape=Box(half_width, half_height),
        sprite=get_look(carrier.visual.sprite).cutaway_sprite,
        has_fixed_size=True,
    )
    hook_position, unit_factors = paths[0, carrier.index] + hook, np.ones(len(bodies))
    return replace(
        visuals,
        bodies=tuple(bodies),
        decorations=tuple(
            move_endpoints(line) for line in visuals.decorations if not _is_mast(line, carrier.name)
        ),
        annotation_anchors=tuple(
            anchor._replace(vertex=anchor.vertex + hook_shift)
            if isinstance(anchor, AngleAnchor) and np.isclose(anchor.vertex, hook_position)
            else anchor
            for anchor in visuals.annotation_anchors
        ),
        display_transform=OffsetTransform(
            visuals.apply_display_transform, trajectory.times, offsets.T, unit_factors, unit_factors
        ),
        has_enlarged_bodies=visuals.has_enlarged_bodies or factor > 1,
    )


def _is_mast(line: Decoration, carrier_name: str) -> bool:
    return (
        isinstance(line, PolylineDecoration) and line.stroke_style == "bar" and line.body_name == carrier_name
    )
