"""The planner of the section Forces."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.forces.diagrams import DiagramBuilder, is_aligned, is_parallel
from mechanim.storyboard.sections.forces.model import COMPONENTS_GROUP, FreeBodyIllustration, FreeBodyStep
from mechanim.storyboard.sections.forces.names import PartNames
from mechanim.storyboard.sections.forces.narration import ForceNarrator
from mechanim.storyboard.sections.forces.steps import (
    Statement,
    assemble_steps,
    iterate_axes_statements,
    iterate_force_statements,
    iterate_torque_statements,
)
from mechanim.storyboard.sections.forces.subjects import Subject, list_derived_subjects, list_typed_subjects
from mechanim.storyboard.steps import Illustration, Reasoning, SolvedExample

_MAX_NARRATED_COUNT = 3  # of diagrams; the forces of a later one appear at once
_MAX_INTRODUCED_COUNT = 5  # of diagrams; a later one appears only beside its equations


def plan_forces(example: SolvedExample, narrator: Narrator) -> Reasoning:
    """Return the steps and the diagrams for the force and torque equations of the solution."""
    is_typed = bool(example.script.solution_steps)
    subjects = list_typed_subjects(example) if is_typed else list_derived_subjects(example)
    # Where the forces only supply a term of another law, one step has them all.
    is_brief = any(step.principle in ("energy", "momentum") for step in example.script.derived_steps)
    name_counts: Counter[str] = Counter()
    steps: list[FreeBodyStep] = []
    illustrations: dict[int, Illustration] = {}
    earlier: list[tuple[Subject, FreeBodyIllustration]] = []
    for subject in subjects:
        state, names = subject.state, PartNames(subject.state.variant, narrator)
        name = "_".join(state.frame.bodies[index].name for index in state.body_indices)
        name = re.sub(r"\W+", "_", name).lower()
        name_counts[name] += 1
        diagram = DiagramBuilder(state, subject.forces, subject.equations, subject.pivot).build_illustration(
            f"free_body.{name}" + f".{name_counts[name]}" * (name_counts[name] > 1),
            name,
            names.get_heading(state.body_indices),
        )
        diagram = replace(_remove_opposed_axis(example, subject, diagram), is_terminal=state.is_terminal)
        if state.is_terminal and earlier and earlier[-1][1].body_indices == diagram.body_indices:
            # The weight's arrow must keep its length while the drag's grows.
            first = earlier[-1][1]
            linked = replace(first, scale_reference=diagram)
            steps = [
                replace(step, illustration=linked) if step.illustration is first else step for step in steps
            ]
        illustrations |= dict.fromkeys(subject.step_indices, diagram)
        earlier_forces = [
            (state.frame.bodies[force.body_index].name, force)
            for other, _ in earlier
            if other.state.variant is state.variant
            for force in other.forces
        ]
        if len(earlier) < _MAX_INTRODUCED_COUNT:
            force_narrator = ForceNarrator(
                narrator, names, state, diagram, earlier_forces, is_brief or bool(earlier)
            )
            steps += _list_diagram_steps(force_narrator, subject, earlier)
        earlier.append((subject, diagram))
    return Reasoning(steps, illustrations)


def _remove_opposed_axis(
    example: SolvedExample, subject: Subject, diagram: FreeBodyIllustration
) -> FreeBodyIllustration:
    """Return `diagram` without the axis of its acceleration, if the motion has the opposite axis.

    That is so in the kinematics of a deceleration, and for the displacement at an oscillator's turning point.
    """
    state, acceleration = subject.state, diagram.acceleration
    if not acceleration:
        return diagram
    names = {state.frame.bodies[index].name for index in state.body_indices}
    velocity = state.get_velocity(state.body_indices[0])
    is_decelerating = (
        is_aligned(velocity, -acceleration.direction) if velocity else state.is_before
    ) and any(
        step.principle == "constant_acceleration"
        and step.variant_index == diagram.variant_index
        and not names.isdisjoint(step.bodies)
        and is_aligned(step.direction or 0j, -acceleration.direction)
        for step in example.script.derived_steps
    )
    kinds = [
        force.kind for force in diagram.forces if not is_parallel(force.vector, 1j * acceleration.direction)
    ]
    if not (is_decelerating or (kinds == ["spring"] and not velocity)):
        return diagram
    axes = tuple(axis for axis in diagram.axes if not is_parallel(axis.direction, acceleration.direction))
    return replace(diagram, axes=axes, is_decelerating=is_decelerating)


def _list_diagram_steps(
    narrator: ForceNarrator, subject: Subject, earlier: Sequence[tuple[Subject, FreeBodyIllustration]]
) -> list[FreeBodyStep]:
    diagram = narrator.diagram
    previous_time = earlier[-1][1].time if earlier else 0.0
    force_names = tuple(force.name for force in diagram.forces)
    if subject.state.is_terminal:  # it follows a diagram of the same body, whose arrows change
        groups = force_names + (COMPONENTS_GROUP,) * any(force.components for force in diagram.forces)
        sentences = map(
            narrator.compose_sentence, ("terminal_approach", "terminal_balance", "terminal_motion")
        )
        statements = [Statement("", sentence, (), groups) for sentence in sentences]
        return assemble_steps(narrator, statements, groups, previous_time)
    is_repeat = bool(earlier) and earlier[-1][0].has_same_forces(subject)
    if is_repeat:
        statements = []
    else:
        statements = [Statement("", narrator.compose_sentence(_select_opening(narrator, subject, earlier)))]
        if len(earlier) < _MAX_NARRATED_COUNT:
            statements += iterate_force_statements(narrator)
        else:
            statements.append(Statement("", (), force_names))
    statements += iterate_axes_statements(narrator)
    has_earlier_torques = any(other.pivot is not None for _, other in earlier)
    statements += iterate_torque_statements(narrator, is_repeat and has_earlier_torques, has_earlier_torques)
    if narrator.is_brief:
        statements = [statement._replace(step_name="") for statement in statements]
    return assemble_steps(narrator, statements, force_names * is_repeat, previous_time)


def _select_opening(
    narrator: ForceNarrator, subject: Subject, earlier: Sequence[tuple[Subject, FreeBodyIllustration]]
) -> str:
    state, diagram = subject.state, narrator.diagram
    if len(state.body_indices) > 1:
        return "opening_system"
    if earlier and earlier[-1][0].state.variant is not state.variant:
        return "opening_variant"
    radial_direction = next((axis.direction for axis in diagram.axes if axis.is_radial), 0j)
    if any(force.source == "gravity" for force in diagram.forces):
        for direction, template in ((-1j, "opening_top"), (1j, "opening_bottom")):
            if is_aligned(radial_direction, direction):
                return template
    for _, other in earlier:
        if (other.variant_index, other.body_indices) == (diagram.variant_index, diagram.body_indices):
            return (
                "opening_case"
                if other.time == diagram.time and other.is_before == diagram.is_before
                else "opening_again"
            )
    if earlier:
        return "opening_next"
    if narrator.is_top_view and state.variant.appearances[state.body_indices[0]].is_top_view:
        return "opening_top_view"
    if state.variant.lab_trajectory.is_spatial and radial_direction:
        return "opening_section"
    return "opening_brief" if narrator.is_brief else "opening"
