"""Adjustments of a sprite to the solved motion and to what its body carries or hangs from.

They follow the run, so they change no result. Each is idempotent, since a truncated run is fitted again.
"""

import re
from dataclasses import replace

import numpy as np

from mechanim_physics.multibody.constraints.ropes import Attachment, compute_common_tangent
from mechanim_physics.schema.body_styles import (
    HANGING_SUFFIX,
    LANDING_GEAR_SUFFIX,
    TOP_VIEW_SUFFIX,
    get_look,
    get_top_view_sprite,
    is_round_sprite,
)
from mechanim_physics.schema.look_catalog import DEFAULT_LOOK, Heading
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.body_visual import HeadingTable
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import RopeDecoration
from mechanim_physics.systems.mechanism.visuals.sprite_headings import (
    compute_flight_headings,
    compute_top_view_headings,
    is_vertical,
)
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.shapes import Box, Disc

_WEIGHT_NAME = re.compile("weight|mass", re.IGNORECASE)
_MAX_DISTORTION = 1.9  # the factor by which a box may differ from the proportions of an inferred look
_MAX_ROUND_DISTORTION = 1.3
_MAX_PLUMB_SLOPE = 0.05  # rad from the vertical, for a rope that passes through a weight's ring
_REST_TOLERANCE = 1e-3  # of a body's drawn half height


def fit_sprite(builder: ModelBuilder, body: BodySpec, trajectory: Trajectory, is_inferred: bool) -> None:
    """Adjust the sprite of `body`. If it `is_inferred` from the name, it is dropped where it does not fit."""
    visual = body.visual
    if visual.sprite == "satellite" and builder.has_gravity_source:
        # Its long axis follows the orbit, so that it clears the planet.
        visual.headings = compute_top_view_headings(body, trajectory)
        return
    has_load = body.layout.top_surface or any(
        other.parent_name == body.name for other in builder.bodies.values()
    )
    if is_round_sprite(visual.sprite) and not (visual.shape or body.half_length or has_load):
        visual.shape = Disc(visual.half_height)
    if builder.environment.is_top_view:
        _fit_top_view(body, trajectory)
        return
    if visual.shape and not visual.shape.is_rectangular:
        return
    if has_load:
        visual.sprite = get_look(visual.sprite).loaded_sprite or visual.sprite
    if is_inferred and body.half_length and _is_distorted(body):
        visual.sprite = ""
    if body.surface_name and get_look(visual.sprite).has_landing_gear:
        visual.sprite = visual.sprite.removesuffix(LANDING_GEAR_SUFFIX) + LANDING_GEAR_SUFFIX
    if directions := _find_connector_directions(builder, body):
        if not (has_load or body.half_length):
            if get_look(visual.sprite).has_hanging_pose:
                visual.sprite = visual.sprite.removesuffix(HANGING_SUFFIX) + HANGING_SUFFIX
            _fit_hanging_sprite(builder, body, trajectory, directions)
            _fit_swinging_sprite(builder, body, trajectory)
    elif not (visual.shape or body.half_length or body.parent_name or has_load):
        visual.headings = compute_flight_headings(body, trajectory)
        if visual.headings and visual.normal_offset and is_vertical(visual.headings.angles[:1]):
            visual.normal_offset = visual.half_width  # it stands on its tail


def _fit_top_view(body: BodySpec, trajectory: Trajectory) -> None:
    visual = body.visual
    if visual.sprite == "puck":
        visual.sprite, visual.shape = get_top_view_sprite("puck"), visual.shape or Disc(visual.half_width)
    has_nose = visual.sprite.endswith(TOP_VIEW_SUFFIX) or get_look(visual.sprite).heading is not Heading.FIXED
    is_struck = not body.is_prescribed and body.index in trajectory.impulses.bodies
    is_box = not visual.shape or visual.shape.is_rectangular
    is_airborne_or_vehicle = visual.is_airborne or visual.sprite.endswith(TOP_VIEW_SUFFIX)
    if has_nose and is_box and is_airborne_or_vehicle and visual.is_aligned_to_velocity and not is_struck:
        visual.headings = compute_top_view_headings(body, trajectory)
        visual.local_offset = 0j


def _is_distorted(body: BodySpec) -> bool:
    visual, look = body.visual, get_look(body.visual.sprite)
    ratio = visual.half_width / visual.half_height * look.half_height / look.half_width
    limit = _MAX_ROUND_DISTORTION if is_round_sprite(visual.sprite) else _MAX_DISTORTION
    return not look.is_stretchable and visual.sprite != "person" and max(ratio, 1 / ratio) > limit


def _find_connector_directions(builder: ModelBuilder, body: BodySpec) -> list[complex]:
    """Return the initial unit vector along each connector of `body`, or none if no connector holds it up."""
    if body.surface_name or not builder.environment.gravity:
        return []
    directions = []
    for connector in builder.relations.connectors.values():
        for side in (1, -1):
            end, neighbor = connector.attachments[::side][:2]
            if end.body is body and (chord := _locate_attachment(neighbor) - _locate_attachment(end)):
                directions.append(complex(compute_common_tangent(chord, side * neighbor.wrap_radius)[1]))
    return directions if any(direction.imag > 0 for direction in directions) else []


def _locate_attachment(attachment: Attachment) -> complex:
    if isinstance(body := attachment.body, BodySpec):
        return body.position + attachment.offset + attachment.arm * complex(np.exp(1j * body.angle))
    return attachment.offset


def _fit_hanging_sprite(
    builder: ModelBuilder, body: BodySpec, trajectory: Trajectory, directions: list[complex]
) -> None:
    """Draw a block named as a weight as one, and move a resting body's hook to where its ropes meet."""
    visual = body.visual
    x_range, y_range, _ = np.ptp(trajectory.positions[:, body.index], axis=0) / visual.half_height
    if x_range > _REST_TOLERANCE or visual.sprite == "person" or is_round_sprite(visual.sprite):
        return
    has_slanted_rope = any(abs(direction.real) > _MAX_PLUMB_SLOPE for direction in directions)
    rope_count = sum(
        any(end.body_name == body.name for end in decoration.endpoints)
        for decoration in builder.figure.decorations
        if isinstance(decoration, RopeDecoration)
    )
    is_held_from_above = all(direction.imag > -_MAX_PLUMB_SLOPE for direction in directions)
    is_at_rest = y_range < _REST_TOLERANCE
    is_knot = has_slanted_rope and is_held_from_above and is_at_rest and rope_count == len(directions)
    if not visual.sprite and _WEIGHT_NAME.search(body.name) and (is_knot or not has_slanted_rope):
        visual.sprite, visual.shape = "weight", Box(visual.half_height, visual.half_height)
    hook = get_look(visual.sprite).hook
    has_handle = hook != DEFAULT_LOOK.hook and len(directions) == 1 and not has_slanted_rope
    if is_knot:
        visual.hook, visual.local_offset = hook, -hook * visual.half_height
    if is_knot or has_handle:
        builder.figure.decorations[:] = [
            _attach_to_hook(decoration, body.name, hook * visual.half_height)
            if isinstance(decoration, RopeDecoration)
            else decoration
            for decoration in builder.figure.decorations
        ]


def _fit_swinging_sprite(builder: ModelBuilder, body: BodySpec, trajectory: Trajectory) -> None:
    """Turn the handle of a lone body on one rope toward the rope's fixed end."""
    visual, decorations = body.visual, builder.figure.decorations
    hook = get_look(visual.sprite).hook
    ropes = [decoration for decoration in decorations if isinstance(decoration, RopeDecoration)]
    if (
        hook == DEFAULT_LOOK.hook
        or len(builder.bodies) > 1
        or len(ropes) != 1
        or ropes[0].hand_index is not None
    ):
        return
    anchors = [end.offset for end in ropes[0].endpoints if not end.body_name]
    if len(anchors) != 1:
        return
    angles = np.unwrap(np.angle(-1j * (anchors[0] - trajectory.positions[:, body.index] @ (1, 1j, 0))))
    if np.ptp(angles) > _MAX_PLUMB_SLOPE:
        visual.headings = HeadingTable(trajectory.times, angles)
        decorations[decorations.index(ropes[0])] = _attach_to_hook(
            ropes[0], body.name, hook * visual.half_height
        )


def _attach_to_hook(rope: RopeDecoration, body_name: str, hook: complex) -> RopeDecoration:
    endpoints = (end._replace(arm=hook) if end.body_name == body_name else end for end in rope.endpoints)
    return replace(rope, endpoints=tuple(endpoints))
