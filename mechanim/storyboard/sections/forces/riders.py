"""Sentences for a body whose acceleration is given, as in an elevator, and for the scale under it."""

import re

import numpy as np

from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.storyboard.sections.forces.diagrams import BodyState, is_aligned, is_parallel
from mechanim.storyboard.sections.forces.model import DiagramForce
from mechanim.storyboard.sections.forces.narration import ForceNarrator
from mechanim.text.paragraphs import TextLine
from mechanim_physics.problems.unknowns import is_unknown
from mechanim_physics.schema.field_types import normalize_name

_SCALE_PATTERN = re.compile(r"\bon (?:an? |the )?(?:\w+ )?scales?\b", re.IGNORECASE)


def is_scale_reading(narrator: ForceNarrator, force: DiagramForce) -> bool:
    """Return whether `force` is the normal force of a scale, which is a body or is only in the statement."""
    variant = narrator.state.variant
    if force.kind not in ("normal", "contact") or not is_aligned(force.vector, 1j):
        return False
    scale_names = [
        body.name
        for body, appearance in zip(narrator.state.frame.bodies, variant.diagram_appearances, strict=True)
        if appearance.is_scale
    ]
    if scale_names:
        return force.source in scale_names
    return not narrator.earlier_forces and bool(_SCALE_PATTERN.search(variant.clip.labels[STATEMENT_LABEL]))


def list_acceleration_reasons(narrator: ForceNarrator) -> list[TextLine]:
    """Return the sentences that infer the direction of a given acceleration from the change of speed.

    There are none unless the body of the first diagram is moving along its acceleration's axis.
    """
    diagram, state = narrator.diagram, narrator.state
    velocity = state.get_velocity(state.body_indices[0])
    if (
        not diagram.acceleration
        or diagram.is_decelerating
        or narrator.earlier_forces
        or narrator.is_top_view
        or not is_parallel(velocity, diagram.acceleration.direction)
        or not _is_acceleration_given(state)
    ):
        return []
    direction = diagram.acceleration.direction
    names = ["speeding_up" if is_aligned(velocity, direction) else "slowing_down"]
    if not any(force.kind in ("drag", "air") for force in diagram.forces):
        names.append("speed_irrelevant")
    if diagram.has_sign_convention and any(is_aligned(axis.direction, direction) for axis in diagram.axes):
        names.append("axis_single")
    arguments = {
        "direction": narrator.compose_direction(direction),
        "motion": narrator.compose_direction(velocity),
    }
    return [narrator.compose_sentence(name, **arguments) for name in names]


def _is_acceleration_given(state: BodyState) -> bool:
    """Return whether the first body of `state` accelerates as a body whose acceleration the file gives."""
    owners = {
        key.partition(".")[0]
        for key, entry in state.variant.entries.items()
        if key.endswith(".acceleration") and entry.raw_value is not None and not is_unknown(entry.raw_value)
    }
    accelerations = state.frame.accelerations[0]
    return any(
        normalize_name(body.name) in owners
        and np.allclose(acceleration, accelerations[state.body_indices[0]])
        for body, acceleration in zip(state.frame.bodies, accelerations, strict=True)
    )
