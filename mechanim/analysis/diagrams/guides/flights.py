"""Reference lines for the end of a projectile's flight, and the label of an asked flight time."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from mechanim.analysis.diagrams.guides.body_geometry import (
    Guide,
    format_guide_text,
    get_display_path,
    make_circle_path,
    may_reveal_answer,
)
from mechanim.analysis.givens.given import format_formula_value
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics.visuals.annotation_anchors import LabelAnchor, LengthAnchor

_RELATIVE_TOLERANCE = 1e-6


def has_launch_height(variant: SolvedVariant, index: int) -> bool:
    """Return whether the file gives the `height` of the body at `index`, which is on no surface."""
    entry = variant.solution.evaluator.find_elevation_entry(variant.lab_trajectory.bodies[index].name)
    return bool(entry and entry.raw_value is not None) and _is_flight(variant)


def _is_flight(variant: SolvedVariant) -> bool:
    """Return whether a single body moves under gravity on a curved path, and touches nothing on the way."""
    trajectory = variant.lab_trajectory
    forces = trajectory.forces
    kinds = set(forces.kinds[forces.vectors[trajectory.times < trajectory.duration].any(axis=(0, 2))])
    return bool(
        len(trajectory.bodies) == 1
        and not trajectory.is_spatial
        and {"gravity"} <= kinds <= {"gravity", "drag", "air"}
        and np.ptp(trajectory.positions[..., 0])
    )


def is_flight_to_ground(variant: SolvedVariant) -> bool:
    """Return whether the run is one flight on a curved path, and ends with its landing."""
    landing = variant.lab_trajectory.first("landing")
    is_last_event = landing and landing.time > (1 - _RELATIVE_TOLERANCE) * variant.lab_trajectory.duration
    return bool(is_last_event) and _is_flight(variant)


def iterate_flight_guides(
    variant: SolvedVariant, distances: Collection[LengthAnchor], asked_anchors: Collection[LengthAnchor]
) -> Iterator[Guide]:
    """Yield the level line from which an asked drop counts, and the vertical at a given distance."""
    if (
        may_reveal_answer(variant)
        or not has_launch_height(variant, 0)
        or variant.lab_trajectory.first("landing")
    ):
        return
    start, end = get_display_path(variant, 0)[[0, -1]].tolist()
    tolerance = _RELATIVE_TOLERANCE * abs(end - start)
    verticals = [anchor for anchor in asked_anchors if abs(anchor.start.real - anchor.end.real) < tolerance]
    paths: list[tuple[complex, ...]] = [
        (start, anchor.start) for anchor in verticals if abs(anchor.start.imag - start.imag) < tolerance
    ]
    if any(
        abs(anchor.end.real - end.real) < tolerance and (anchor.end - anchor.start).real
        for anchor in distances
    ):
        shape = variant.visuals.bodies[0].shape
        paths.append((complex(end.real), end - 1j * shape.corner_radius))
        if shape.is_circular:
            paths.append(make_circle_path(end, shape.corner_radius))
    if paths:
        yield LabelAnchor("point.references", end, 1j, guide_paths=tuple(paths)), format_guide_text(variant)


def iterate_flight_time_guides(variant: SolvedVariant) -> Iterator[Guide]:
    """Yield the symbol of a find that is the time of the landing, at that point, unless there is a graph."""
    clip, landing = variant.clip, variant.lab_trajectory.first("landing")
    if not (landing and clip.problem.finds and _is_flight(variant)):
        return
    if clip.show.graphs or clip.playback.pauses or variant.variant_index is not None:
        return
    for name, formula in clip.problem.finds.items():
        if formula.unit == "s" and math.isclose(
            variant.solution.evaluator.evaluate_scalar(formula.expression),
            landing.time,
            rel_tol=_RELATIVE_TOLERANCE,
        ):
            start, end = get_display_path(variant, 0)[[0, -1]].tolist()
            side = complex(math.copysign(1, (end - start).real), 1) / math.sqrt(2)
            position = end + side * variant.visuals.bodies[0].shape.corner_radius
            value = format_formula_value(variant, name) if clip.should_show_answers else " = ?"
            caption = variant.notation.get_name_symbol(name).caption.with_suffix(value)
            yield LabelAnchor(f"find.{name}", position, side), caption
            return
