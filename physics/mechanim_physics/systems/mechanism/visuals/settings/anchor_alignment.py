"""The drawn length of a rope whose length is omitted, so that it ends on a shared ceiling or wall."""

from dataclasses import replace

import numpy as np

from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration, RopeDecoration
from mechanim_physics.systems.mechanism.visuals.mounts import is_wall
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import AngleAnchor

_REST_TOLERANCE = 1e-3  # display units
_MIN_LENGTH_RATIO, _MAX_LENGTH_RATIO = 0.3, 5.0  # of the drawn length to the solver's


def align_rope_anchors(builder: ModelBuilder, trajectory: Trajectory) -> None:
    """Move each adjustable anchor in `builder.figure` along its rope. This is idempotent."""
    figure = builder.figure
    spans = _find_adjustable_spans(builder, trajectory)
    fixed_points = [point for point in figure.ceiling_points if point not in spans]
    height = max((point.imag for point in fixed_points or figure.ceiling_points), default=0.0)
    walls = [line for line in figure.decorations if is_wall(line)]
    declared_walls = [wall for wall in walls if wall.part_name in builder.parts]
    for anchor, span in spans.items():
        mount = next((wall for wall in walls if np.isclose(np.mean(wall.points), anchor)), None)
        if anchor in figure.ceiling_points and span.imag > 0:
            extension = (height - anchor.imag) / span.imag
        elif mount and mount not in declared_walls and len(declared_walls) == 1 and span.real:
            extension = (declared_walls[0].points[0] - anchor).real / span.real
        else:
            continue
        if _MIN_LENGTH_RATIO < 1 + extension < _MAX_LENGTH_RATIO:
            _move_anchor(builder, anchor, extension * span, mount)


def _find_adjustable_spans(builder: ModelBuilder, trajectory: Trajectory) -> dict[complex, complex]:
    """Return, by anchor position in m, the vector to it along a rope of omitted length on a body at rest."""
    spans = {}
    for rope in builder.figure.decorations:
        if not (isinstance(rope, RopeDecoration) and len(rope.endpoints) == 2 and rope.hand_index is None):
            continue
        anchor, end = sorted(rope.endpoints, key=lambda end: end.body_name)
        connection = builder.connections.get(rope.name)
        if anchor.body_name or end.wrap_radius or not connection or connection.is_length_given:
            continue
        if any(builder.parts[name].anchor_type for name in connection.end_names if name in builder.parts):
            continue  # a declared ceiling or wall has its own position
        body = builder.bodies[end.body_name]
        arms = end.arm * np.exp(1j * trajectory.angles[:, body.index])
        path = trajectory.positions[:, body.index] @ (1, 1j, 0) + arms
        if np.abs(path - path[0]).max() < _REST_TOLERANCE * builder.display_unit:
            spans[anchor.offset] = complex(anchor.offset - body.display_center - end.offset - arms[0])
    return spans


def _move_anchor(
    builder: ModelBuilder, position: complex, shift: complex, mount: PolylineDecoration | None
) -> None:
    """Move the anchor at `position` by `shift` (m), with its `mount` and any angle that is marked at it."""
    figure, target = builder.figure, position + shift
    figure.ceiling_points[:] = [target if point == position else point for point in figure.ceiling_points]
    for index, line in enumerate(figure.decorations):
        if mount and line is mount:
            figure.decorations[index] = replace(mount, points=tuple(point + shift for point in mount.points))
        elif isinstance(line, RopeDecoration):
            endpoints = (
                end._replace(offset=target) if (end.body_name, end.offset) == ("", position) else end
                for end in line.endpoints
            )
            figure.decorations[index] = replace(line, endpoints=tuple(endpoints))
    figure.annotation_anchors[:] = [
        anchor._replace(vertex=target)
        if isinstance(anchor, AngleAnchor) and anchor.vertex == position
        else anchor
        for anchor in figure.annotation_anchors
    ]
