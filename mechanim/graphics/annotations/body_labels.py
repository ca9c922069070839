"""Labels on or beside bodies, and the obstacles that bodies are to other labels."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.label_candidates import (
    CANDIDATE_ANGLES,
    DEFAULT_OFFSET_COSTS,
    Annotation,
    ConvexOutline,
)
from mechanim.graphics.annotations.label_placement import LabelNode, LabelPlacer, select_legible_color
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT, Obstacle
from mechanim.graphics.core.decisions import decide_once, number_key
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.sprites.designs import compute_drawn_vertices, compute_label_area
from mechanim.graphics.world.bodies import (
    HALO_RADIUS,
    compute_facing,
    compute_halo_radius,
)
from mechanim.text.caption import Caption
from mechanim.text.templates import Placeholder
from mechanim_physics import Body, Trajectory
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array, Indices, PlanarArray
from mechanim_physics.visuals.shapes import BodyShape, make_polygon_shape
from mechanim_physics.visuals.visual_model import BodyAppearance

MAX_LABELED_BODIES = 8
_MIN_OPEN_DISC_RADIUS = 0.9  # scene units; labels may overlap a disc with a greater radius
_INTERIOR_WEIGHT = 0.2
_BODY_CLEARANCE = 0.14
_CORNER_COST = 0.28  # of a label that is diagonal to an upright box
_TILTED_CORNER_FACTOR, _ROUND_CORNER_FACTOR = 0.25, 0.6  # of `_CORNER_COST`
_MIN_TILT = 0.2  # rad, from which a diagonal label faces a side of its box
_AXIS_NORMALS = np.array([1, 1j, -1, -1j])
_ROUND_NORMALS = np.outer(np.exp(1j * math.pi / 8 * np.arange(4)), _AXIS_NORMALS).ravel()
_INNER_MARGIN = 0.12  # scene units, which the width of a label inside a body must leave
_MIN_SHIFT_LENGTH = 1.3  # scene units
_BELOW_FLOOR_COST = 0.08  # of a label that is directly below its body and a fixed, level floor
_OFF_ROW_COST = 0.15  # of a label that is not below the floor, if its body is in a row
_BEHIND_SURFACE_COST = 0.7  # of a label on the far side of its body's support


class BodyBox(NamedTuple):
    """A rounded box around a drawn body, as x + iy on screen and in the body's own axes."""

    center: complex
    half_size: complex  # of the core, around which `radius` adds a margin
    radius: float
    hull: PlanarArray  # the extreme points of the body, relative to `center`


def format_body_caption(variant: SolvedVariant, label: str, body: Body) -> Caption:
    count = sum(member.group == body.group for member in variant.lab_trajectory.bodies)
    key = f"{normalize_name(body.name)}.mass"
    view_model, symbol = variant.view_model, variant.notation.find_key_symbol(key)
    is_default = label == view_model.system_defaults.each_body and label not in view_model.explicit_labels
    # A name of one letter is the subscript of the mass, whose symbol then identifies the body.
    if is_default and symbol and len(body.name) == 1 and f"_{{{body.name}}}" in symbol.caption.text:
        return variant.append_key_value(symbol.caption, key)._replace(key=f"labels.{label}")
    mass = Placeholder(key, "") if key in variant.entries and not body.group else (body.mass, "kg")
    return variant.format_part_label(label, name=(body.name, ""), mass=mass, count=(float(count), ""))


def select_body_labels(variant: SolvedVariant) -> dict[int, str]:
    """Return the label name of each body, by index. Many bodies, or overlaid variants, use the legend."""
    defaults = variant.view_model.system_defaults
    bodies = variant.display_trajectory.bodies
    if variant.is_overlaid and defaults.tags:
        return {}
    labels = {
        index: defaults.each_body or body.name
        for index, body in enumerate(bodies)
        if not (body.group or variant.appearances[index].is_backdrop)
    }
    if bodies[0].name in variant.visuals.parts:
        return {} if variant.is_overlaid and variant.variant_index else labels
    # A default label that states the launch would read as the current velocity beside a moving body.
    tags = set(defaults.tags) - (defaults.marked.keys() - variant.view_model.explicit_labels)
    return {
        index: label for index, label in labels.items() if label in tags and len(labels) <= MAX_LABELED_BODIES
    }


def build_body_obstacles(viewport: Viewport, boxes: Sequence[BodyBox]) -> Iterator[Obstacle]:
    for index, body in enumerate(viewport.frames.bodies):
        appearance = viewport.appearances[index]
        if appearance.is_backdrop:
            continue
        shape = appearance.shape
        centers = viewport.centers[:, index]
        rotation = np.exp(1j * viewport.frames.angles[:, index])
        corners = shape.vertices @ (1, 1j) * viewport.scale
        radius = shape.corner_radius * viewport.scale
        if _list_loads_inside(viewport, index):
            pass  # its walls are in the raster, and the label of its load belongs inside
        elif shape.is_rectangular:
            yield _build_box_obstacle(viewport, index, boxes[index], 0.02)
        elif shape.is_circular and radius > _MIN_OPEN_DISC_RADIUS and not body.group:
            yield Obstacle(centers, radius=radius, weight=_INTERIOR_WEIGHT)  # its lines are in the raster
        elif shape.is_circular and not body.group:
            yield Obstacle(centers, radius=max(radius, HALO_RADIUS))
        elif not shape.is_circular:  # only the edges, so that a label may be inside a wedge
            if not shape.is_slender:  # a label on the fill needs a contrasting color
                yield Obstacle(centers, radius=0.6 * float(np.abs(corners).min()), weight=_INTERIOR_WEIGHT)
            for start, end in zip(corners, np.roll(corners, -1), strict=True):
                yield Obstacle.from_segment(
                    centers + start * rotation,
                    centers + end * rotation,
                    max(radius, compute_halo_radius(shape, viewport.scale)) + 0.02,
                    SOLID_WEIGHT,
                )


def measure_body_boxes(viewport: Viewport, placer: LabelPlacer | None = None) -> list[BodyBox]:
    """Return the box of each body: around its sprite in the scene of `placer`, or else around its shape."""
    return [_measure_body_box(viewport, index, placer) for index in range(len(viewport.appearances))]


def _measure_body_box(viewport: Viewport, index: int, placer: LabelPlacer | None) -> BodyBox:
    shape = viewport.appearances[index].shape
    points, radius = shape.vertices @ (1, 1j) * viewport.scale, shape.corner_radius * viewport.scale
    if (
        placer
        and shape.is_rectangular
        and (poses := placer.list_sprite_points(viewport.frames.bodies[index].name))
    ):
        centers, angles = viewport.centers[:, index], viewport.frames.angles[:, index]
        drawn = np.concatenate(
            [
                (pose - centers[frame]) * np.exp(-1j * angles[frame])
                for frame, pose in zip(placer.keyframes, poses, strict=True)
            ]
        )
        points = drawn if len(drawn) else points
    low, high = complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())
    center, half_size = (low + high) / 2, (high - low) / 2
    offsets = points - center
    projections = (offsets * _ROUND_NORMALS[:, None].conjugate()).real
    hull = offsets[projections.argmax(axis=1)]
    if not shape.is_rectangular:
        return BodyBox(center, half_size, radius, hull)
    # A corner of radius r shortens |x| + |y| by (2 - √2) r.
    mean_sum = math.sqrt(2) * float(projections[8:12].max(axis=1).mean())
    radius = (half_size.real + half_size.imag - mean_sum) / (2 - math.sqrt(2))
    radius = min(radius, half_size.real, half_size.imag)
    return BodyBox(center, half_size - radius * (1 + 1j), radius, hull)


def _build_box_obstacle(viewport: Viewport, index: int, box: BodyBox, margin: float = 0.0) -> Obstacle:
    rotations = np.exp(1j * viewport.frames.angles[:, index])
    centers = viewport.centers[:, index] + rotations * box.center
    return Obstacle(centers, box.half_size, rotations, box.radius + margin)


def _list_loads_inside(viewport: Viewport, index: int) -> list[int]:
    """Return the indices of the bodies that the box at `index` carries inside it, as an elevator does."""
    shape, forces = viewport.appearances[index].shape, viewport.frames.forces
    load_indices = np.unique(forces.bodies[forces.sources == viewport.frames.bodies[index].name])
    if viewport.appearances[index].has_fixed_size:  # a cabin, whose loads may hang on ropes
        load_indices = np.delete(np.arange(len(viewport.appearances)), index)
    if not (shape.is_rectangular and len(load_indices)):
        return []
    offsets = (viewport.centers[:, load_indices] - viewport.centers[:, [index]]) / viewport.scale
    local = offsets * np.exp(-1j * viewport.frames.angles[:, [index]])
    half_width, half_height = shape.vertices.max(axis=0)
    is_inside = ((np.abs(local.real) < half_width) & (np.abs(local.imag) < half_height)).all(axis=0)
    return [
        other
        for other in load_indices[is_inside].tolist()
        if viewport.appearances[other].shape.vertices[:, 1].max() < half_height
    ]


def make_inner_label(viewport: Viewport, index: int, block: LayoutBlock) -> LabelNode | None:
    """Return a label inside the body at `index`, or None if `block` does not fit there."""
    body, appearance = viewport.frames.bodies[index], viewport.appearances[index]
    shape = appearance.shape
    angles = viewport.track_angle(index)
    area_center, half_size = compute_label_area(appearance, viewport.scale)
    key = number_key(("inner_label", body.name))
    is_tumbling = decide_once((key, "is_tumbling"), lambda: np.abs(angles.frames).max() > 1.1)
    is_upright = shape.is_circular or is_tumbling or appearance.is_surface
    required_half_size = complex(block.width + _INNER_MARGIN, block.height * 0.95) / 2
    fits = (
        abs(required_half_size) <= min(half_size.real, half_size.imag)
        if is_upright and not appearance.is_surface
        else required_half_size.real <= half_size.real and required_half_size.imag <= half_size.imag
    )
    # Fragments start at one point, where their labels would lie on each other.
    has_shared_start = np.isclose(viewport.centers[0], viewport.centers[0, index]).sum() > 1
    if not decide_once(key, lambda: fits and not has_shared_start):
        return None
    positions = viewport.track_center(index).map(
        lambda center, angle: center + area_center * np.exp(1j * angle * (not shape.is_circular)), angles
    )
    is_visible = np.ones(len(angles.frames), bool)
    return LabelNode(block, positions, is_visible, angles=None if is_upright else angles).set_name(body.name)


def make_label_on_planet(viewport: Viewport, index: int, block: LayoutBlock) -> LabelNode | None:
    """Return a label above the center of the planet at `index`, or None if `block` does not fit there."""
    radius = viewport.appearances[index].shape.corner_radius * viewport.scale
    offset = 1j * max(0.4 * radius, block.height / 2 + _INNER_MARGIN / 2)
    if abs(offset + complex(block.width, 0.7 * block.height) / 2) > 0.93 * radius:
        return None
    positions = viewport.track_center(index).map(lambda center: center + offset)
    is_visible = np.ones(len(viewport.centers), bool)
    return LabelNode(block, positions, is_visible).set_name(viewport.frames.bodies[index].name)


def make_label_on_sprite(
    viewport: Viewport,
    index: int,
    box: BodyBox,
    measure_label: Callable[[str], LayoutBlock],
    placer: LabelPlacer,
) -> LabelNode | None:
    """Return a label in the middle of a plain area of a level sprite, or None if it has no such area.

    `measure_label` returns the label in a color.
    """
    area = decide_once(
        (placer.key, "plain_area", index),
        lambda: _find_plain_area(viewport, index, box, measure_label(viewport.colors[index]), placer),
    )
    if area is None:
        return None
    offset, fill_color = area
    positions = viewport.track_center(index).map(lambda center: center + offset)
    block = measure_label(select_legible_color(fill_color, fill_color))
    is_visible = np.ones(len(viewport.centers), bool)
    return LabelNode(block, positions, is_visible).set_name(viewport.frames.bodies[index].name)


def _find_plain_area(
    viewport: Viewport, index: int, box: BodyBox, block: LayoutBlock, placer: LabelPlacer
) -> tuple[complex, str] | None:
    """Return the offset and the color of an area for `block` on the sprite of the body at `index`."""
    angles = viewport.frames.angles[:, index]
    half_size = complex(block.width + 2 * _INNER_MARGIN, block.height + 0.04) / 2
    slack = box.half_size + box.radius * (1 + 1j) - half_size
    is_level_box = viewport.appearances[index].shape.is_rectangular and np.abs(angles).max() < 0.02
    if not is_level_box or min(slack.real, slack.imag) < 0 or _list_loads_inside(viewport, index):
        return None
    fractions = np.linspace(-1, 1, 15)
    offsets = box.center + np.add.outer(slack.real * fractions, 1j * slack.imag * fractions).ravel()
    frames = placer.keyframes
    centers = viewport.centers[frames, index, None] + offsets
    offsets = offsets[~placer.intersect_drawn_lines(centers, half_size, frames).any(axis=0)]
    if not len(offsets):
        return None
    offset = offsets[np.abs(offsets - offsets.mean()).argmin()]
    fill_color = placer.find_fill_color(viewport.centers[0, index] + offset, 0)
    return (complex(offset), fill_color) if fill_color else None


def make_outer_annotation(
    variant: SolvedVariant,
    viewport: Viewport,
    index: int,
    block: LayoutBlock,
    color: str,
    boxes: Sequence[BodyBox] = (),
) -> Annotation:
    """Return the annotation for a label centered on a side of the body at `index`, away from any support."""
    body, shape = viewport.frames.bodies[index], viewport.appearances[index].shape
    centers, angles = viewport.track_center(index), viewport.track_angle(index)
    rotations = np.exp(1j * angles.frames)
    boxes = boxes or measure_body_boxes(viewport)
    distractors, container = _find_distractors(viewport, index, boxes)
    annotation = Annotation(
        block, centers, color=color, name=body.name, distractors=distractors, container=container
    )
    if shape.is_slender:  # beside a rod
        ends = complex(*shape.vertices[0]) * viewport.scale * rotations
        direction = 1j * np.sign(ends)
        direction *= math.copysign(1, direction[0].imag + 1e-3 * direction[0].real)
        radius = max(shape.corner_radius * viewport.scale, compute_halo_radius(shape, viewport.scale))
        return annotation._replace(
            direction=direction,
            is_on_rod=True,
            clearance=radius + _BODY_CLEARANCE,
            offset_costs=DEFAULT_OFFSET_COSTS
            + _TILTED_CORNER_FACTOR * _CORNER_COST * np.sin(CANDIDATE_ANGLES) ** 2,
            target_shifts=tuple(fraction * ends for fraction in (0.3, -0.3, 0.55, -0.55, 0.8, -0.8)),
        )

    corner_cost = _ROUND_CORNER_FACTOR * _CORNER_COST
    # The outline is computed once for each distinct rotation.
    distinct_rotations, rotation_indices = np.unique(rotations, return_inverse=True)
    normals = np.tile(_ROUND_NORMALS, (len(distinct_rotations), 1))
    if shape.is_rectangular:
        box_center, half_size, _, hull = boxes[index]
        annotation = annotation._replace(
            target=centers.map(lambda center, angle: center + box_center * np.exp(1j * angle), angles)
        )
        if (excess := half_size.real - half_size.imag) > _MIN_SHIFT_LENGTH:
            # A long box is treated as a square that may be anywhere along it.
            shifts = tuple(fraction * excess * rotations for fraction in (-1, 1, -0.5, 0.5))
            annotation = annotation._replace(target_shifts=shifts)
            hull = hull - hull.real.clip(-excess, excess)
        normals = np.hstack([normals[:, :4], np.outer(distinct_rotations, _ROUND_NORMALS)])
        local = normals / distinct_rotations[:, None]
        distances = (hull * local[..., None].conjugate()).real.max(axis=-1)
        is_tilted = np.median(np.abs(np.sin(2 * angles.frames))) > 2 * _MIN_TILT
        corner_cost = _CORNER_COST * (_TILTED_CORNER_FACTOR if is_tilted else 1)
    else:
        distances = compute_support_distances(shape, normals / distinct_rotations[:, None]) * viewport.scale
    normals, distances = normals[rotation_indices], distances[rotation_indices]
    is_blocked = np.zeros(CANDIDATE_ANGLES.shape, bool)
    contact_normals = list_contact_normals(variant, index)
    for normal in contact_normals:
        is_blocked |= (1j * np.exp(1j * CANDIDATE_ANGLES) / normal).real < -0.5
    forces = viewport.frames.forces
    is_vertical = forces.vectors[..., 1].round(9).any(axis=0)
    is_carried = np.isin(
        forces.sources[(forces.bodies == index) & (forces.kinds == "normal") & is_vertical],
        [other.name for other in viewport.frames.bodies],
    ).any()
    is_on_floor = not is_carried and any(normal.imag > 0.999 for normal in contact_normals)
    surface_costs = _BEHIND_SURFACE_COST * is_blocked
    if is_on_floor:
        if is_in_row := _is_in_row(viewport, index):  # a label under its own body is unambiguous
            annotation = annotation._replace(distractors=())
        surface_costs += _OFF_ROW_COST * (is_in_row & ~is_blocked)
        surface_costs[np.isclose(CANDIDATE_ANGLES, -math.pi)] = _BELOW_FLOOR_COST * (not is_in_row)
    return annotation._replace(
        clearance=_BODY_CLEARANCE,
        offset_costs=DEFAULT_OFFSET_COSTS + surface_costs + corner_cost * np.sin(2 * CANDIDATE_ANGLES) ** 4,
        outline=ConvexOutline(normals, np.maximum(distances, HALO_RADIUS)),
        may_cross_floor=is_on_floor,
    )


def _is_in_row(viewport: Viewport, index: int) -> bool:
    """Return whether the body at `index` accelerates along a floor beside another, at a constant distance."""
    offsets = np.delete(viewport.centers, index, axis=1) - viewport.centers[:, [index]]
    is_beside = np.abs(offsets[0].real) > 2 * np.abs(offsets[0].imag)
    is_rigid = np.abs(offsets - offsets[0]).max(axis=0) < 1e-3
    return bool((is_beside & is_rigid).any() and viewport.frames.accelerations[:, index, 0].any())


def _find_distractors(
    viewport: Viewport, index: int, boxes: Sequence[BodyBox]
) -> tuple[tuple[Obstacle, ...], Obstacle | None]:
    """Return the bodies to which a label of the body at `index` could seem to belong, and its container."""
    distractors, container = [], None
    frames = np.array([0, len(viewport.centers) - 1])
    for other, appearance in enumerate(viewport.appearances[: MAX_LABELED_BODIES + 1]):
        shape = appearance.shape
        if other == index or appearance.is_backdrop or appearance.is_hidden:
            continue
        if index in _list_loads_inside(viewport, other):
            container = _build_box_obstacle(viewport, other, boxes[other])
        elif (
            (shape.is_rectangular or shape.is_circular or shape.is_slender)
            and not viewport.frames.bodies[other].is_auxiliary
            # A body that lies under this one, such as a turntable, is near every position.
            and compute_body_distances(viewport, other, frames, viewport.centers[frames, index, None]).any()
        ):
            distractors.append(_build_box_obstacle(viewport, other, boxes[other]))
    return tuple(distractors), container


def list_contact_normals(variant: SolvedVariant, index: int, has_loads: bool = False) -> list[complex]:
    """Return the direction of each normal force on the body at `index` that hardly turns during the run.

    If `has_loads`, the forces from the bodies that it carries count too.
    """
    forces = variant.display_trajectory.forces
    directions = np.sign(
        forces.vectors[
            :,
            (forces.bodies == index)
            & np.isin(forces.kinds, ("normal", "contact") if has_loads else "normal"),
        ]
        @ (1, 1j, 0)
    )
    sums = directions.sum(axis=0)
    return list(np.sign(sums[np.abs(sums) > 0.8 * np.abs(directions).sum(axis=0)]).tolist())


def compute_drawn_shape(appearance: BodyAppearance, trajectory: Trajectory, index: int) -> BodyShape:
    """Return the shape of the body at `index`, with any part of its sprite beyond its box."""
    if not appearance.shape.is_rectangular:
        return appearance.shape
    return make_polygon_shape(compute_drawn_vertices(appearance, compute_facing(trajectory, index)))


def compute_support_distances(shape: BodyShape, directions: PlanarArray) -> Array:
    """Return how far `shape` extends in m along each of `directions`, which are in the body's own axes."""
    projections = (shape.vertices @ (1, 1j) * directions[..., None].conjugate()).real
    return np.asarray(projections.max(axis=-1) + shape.corner_radius)


def compute_body_distances(viewport: Viewport, index: int, frames: Indices, points: PlanarArray) -> Array:
    """Return the distance on screen from `points` (frame, point) to the body at `index`, roughly."""
    shape = compute_drawn_shape(viewport.appearances[index], viewport.frames, index)
    rotations = np.exp(-1j * viewport.frames.angles[frames, index, None])
    local = (points - viewport.centers[frames, index, None]) * rotations
    left, bottom, right, top = np.multiply(Rect.from_points(shape.vertices), viewport.scale)
    nearest = local.real.clip(left, right) + 1j * local.imag.clip(bottom, top)
    return np.asarray(np.maximum(np.abs(local - nearest) - shape.corner_radius * viewport.scale, 0))
