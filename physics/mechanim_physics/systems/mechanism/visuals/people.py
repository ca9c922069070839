"""The drawing of a person on a tightrope, on a bungee cord or in a skydive, and of a hand on a rope."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration, RopeDecoration
from mechanim_physics.systems.mechanism.visuals.mounts import is_lone_turntable
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import AnnotationAnchor, LengthAnchor
from mechanim_physics.visuals.decorations import Decoration
from mechanim_physics.visuals.shapes import Box
from mechanim_physics.visuals.visual_model import BodyAppearance

_MAX_TIGHTROPE_SINE = 0.5
_MAX_HAND_PULL = 2000.0  # N
_NEGLIGIBLE_MASS_RATIO = 1e-6
_DASH_LENGTH = 0.3  # display units
# Kinds of forces, which any part may exert.
_SKYDIVE_FORCE_KINDS = {"gravity", "drag"}
_CORD_FORCE_KINDS = {"tension", "spring"}


def select_appearance(builder: ModelBuilder, body: BodySpec, trajectory: Trajectory) -> BodyAppearance:
    """Return the appearance of `body`, with a horizontal box for a person who only falls through air."""
    appearance = body.visual.to_appearance()
    if is_lone_turntable(builder):
        return appearance._replace(is_top_view=True)
    parent = builder.bodies.get(body.parent_name)
    if appearance.sprite == "person" and parent and body.mass < _NEGLIGIBLE_MASS_RATIO * parent.mass:
        return appearance._replace(is_hidden=True)  # an absent rider, in a comparison with a loaded run
    if appearance.sprite != "person" or body.surface_name or appearance.shape.is_circular:
        return appearance
    kinds = {force.kind for force in trajectory.forces_on(body.name) if force.vector.any()}
    is_skydiving = kinds == _SKYDIVE_FORCE_KINDS and not np.ptp(
        trajectory.positions[:, body.index, 0] * bool(builder.terrain.floor)
    )
    is_skydiving &= body.index not in trajectory.impulses.bodies
    return (
        appearance._replace(shape=Box(body.visual.half_height, body.visual.half_width))
        if is_skydiving
        else appearance
    )


def compute_rope_holder_offsets(builder: ModelBuilder, trajectory: Trajectory) -> dict[str, complex]:
    """Return the display offset in m of each person who stands on a rope or hangs in a harness."""
    return {
        body.name: offset
        for body in builder.bodies.values()
        if body.visual.sprite == "person"
        and builder.environment.in_plane_gravity
        and not (body.surface_name or body.parent_name)
        and (offset := _compute_offset(builder, body, trajectory))
    }


def _compute_offset(builder: ModelBuilder, body: BodySpec, trajectory: Trajectory) -> complex:
    spans = [
        (end, neighbor)
        for rope in builder.figure.decorations
        if isinstance(rope, RopeDecoration) and rope.stroke_style == "cord" and rope.hand_index is None
        for end, neighbor in (rope.endpoints[:2], rope.endpoints[:-3:-1])
        if end.body_name == body.name
    ]
    if not spans:
        return 0j
    chords = np.array(
        [
            neighbor.offset
            - body.display_center
            - end.offset
            + (builder.bodies[neighbor.body_name].display_center if neighbor.body_name else 0)
            for end, neighbor in spans
        ]
    )
    end_height = spans[0][0].offset.imag
    is_shallow = (np.abs(chords.imag) <= _MAX_TIGHTROPE_SINE * np.abs(chords)).all()
    if is_shallow and chords.real.min() < 0 < chords.real.max():
        return 1j * (end_height + body.visual.half_height)
    pulls = [force.vector for force in trajectory.forces_on(body.name) if force.kind in _CORD_FORCE_KINDS]
    starts_slack = pulls and not np.any([pull[0] for pull in pulls])
    is_vertical = np.ptp(trajectory.positions[:, body.index, 0]) < body.visual.half_width
    if len(spans) == 1 and not spans[0][1].body_name and starts_slack and is_vertical:
        return 1j * end_height
    return 0j


def find_bungee_cord(builder: ModelBuilder) -> str:
    """Return the name of the slack, elastic cord on the only body, a person, or ""."""
    body, *others = builder.bodies.values()
    names = list(builder.relations.connectors)
    if others or body.visual.sprite != "person" or body.surface_name or len(names) != 1:
        return ""
    cord = builder.parts[names[0]]
    is_bungee = all(getattr(cord, key, None) for key in ("slack", "stiffness"))
    return names[0] if is_bungee and not body.velocity.real else ""


def add_jump_platform(
    builder: ModelBuilder,
    trajectory: Trajectory,
    decorations: list[Decoration],
    anchors: list[AnnotationAnchor],
) -> tuple[list[Decoration], list[AnnotationAnchor]]:
    """Return `decorations` and `anchors`, with a platform in place of the ceiling of a bungee jump."""
    name = find_bungee_cord(builder)
    cord = builder.parts.get(name)
    if (
        not (cord and builder.figure.ceiling_points)
        or cord.get_value("slack") != cord.get_value("length")
        or np.ptp(trajectory.positions[..., 0])
    ):
        return decorations, anchors
    (body,) = builder.bodies.values()
    start, height = builder.figure.ceiling_points[0], 2 * body.visual.half_height
    edge = start + height * (0.3 - 0.5j)
    fitted = [PolylineDecoration.from_points("slab", [edge, edge + 2 * height]).assign_to_part("ceiling")]
    for line in decorations:
        if isinstance(line, RopeDecoration):
            endpoints = (end if end.body_name else end._replace(offset=edge) for end in line.endpoints)
            fitted.append(replace(line, endpoints=tuple(endpoints)))
        elif not (isinstance(line, PolylineDecoration) and line.points[0].imag == start.imag):
            fitted.append(line)
    length = LengthAnchor(
        f"{name}.length", start, start - 1j * cord.get_value("length"), -1, clearance=0.3 * height
    )
    return fitted, [*(anchor for anchor in anchors if anchor.key != length.key), length]


def remove_overloaded_hands(
    builder: ModelBuilder, decorations: Sequence[Decoration], trajectory: Trajectory
) -> list[Decoration]:
    """Return `decorations`, with dashes in place of each hand whose pull exceeds `_MAX_HAND_PULL`."""
    return [
        replace(line, dash_length=_DASH_LENGTH * builder.display_unit)
        if isinstance(line, RopeDecoration)
        and line.hand_index is not None
        and _compute_max_pull(line, trajectory) > _MAX_HAND_PULL
        else line
        for line in decorations
    ]


def _compute_max_pull(rope: RopeDecoration, trajectory: Trajectory) -> float:
    """Return the greatest tension in N, from the least loaded of the rope's force records."""
    forces = trajectory.forces
    peaks = np.linalg.norm(forces.vectors[:, forces.sources == rope.name], axis=-1).max(axis=0)
    return float(min(peaks[peaks > 0], default=0.0))


def keep_rope_ends(decorations: Sequence[Decoration], offsets: Mapping[str, complex]) -> list[Decoration]:
    """Return `decorations` with each rope end where it was before its body was shifted by `offsets`."""
    return [
        replace(
            line,
            endpoints=tuple(
                end._replace(offset=end.offset - offsets.get(end.body_name, 0)) for end in line.endpoints
            ),
        )
        if isinstance(line, RopeDecoration)
        else line
        for line in decorations
    ]
