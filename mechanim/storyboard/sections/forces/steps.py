"""The steps that build one free-body diagram: its forces, its axes and components, and its torques."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mechanim.storyboard.sections.forces.diagrams import is_aligned, is_parallel
from mechanim.storyboard.sections.forces.model import (
    AXES_GROUP,
    COMPONENTS_GROUP,
    PIVOT_GROUP,
    ROTATION_GROUP,
    TORQUE_GROUPS,
    DiagramForce,
    FreeBodyStep,
    Reveal,
)
from mechanim.storyboard.sections.forces.narration import ForceNarrator, is_upright, make_math
from mechanim.storyboard.sections.forces.riders import is_scale_reading, list_acceleration_reasons
from mechanim.text.paragraphs import TextLine


class Statement(NamedTuple):
    """One sentence with the groups that appear during it. Those with one `step_name` share a step."""

    step_name: str
    sentence: TextLine  # empty if the groups appear during the previous sentence
    groups: tuple[str, ...] = ()
    emphasized_groups: tuple[str, ...] = ()


def iterate_force_statements(narrator: ForceNarrator) -> Iterator[Statement]:
    has_spring_law = any(force.kind == "spring" for _, force in narrator.earlier_forces)
    for forces in narrator.group_forces():
        yield Statement(forces[0].name, narrator.describe_forces(forces), _list_names(forces))
        if (force := forces[0]).kind == "spring" and force.law_symbol and not has_spring_law:
            has_spring_law = True
            sentence = narrator.compose_sentence("spring_law", stiffness=make_math(force.law_symbol))
            yield Statement(force.name, sentence, (), (force.name,))
        if is_scale_reading(narrator, force):
            yield Statement(force.name, narrator.compose_sentence("scale_reading"), (), (force.name,))


def iterate_axes_statements(narrator: ForceNarrator) -> Iterator[Statement]:
    diagram = narrator.diagram
    if reasons := list_acceleration_reasons(narrator):
        yield Statement(AXES_GROUP, reasons[0], (AXES_GROUP,))
        yield from (Statement(AXES_GROUP, sentence) for sentence in reasons[1:])
    elif diagram.axes or diagram.acceleration:
        yield Statement(AXES_GROUP, _describe_axes(narrator), (AXES_GROUP,))
    if forces := [force for force in diagram.forces if force.components]:
        sentence = _describe_components(narrator, forces)
        yield Statement(COMPONENTS_GROUP, sentence, (COMPONENTS_GROUP,), (AXES_GROUP, *_list_names(forces)))
        for angle in diagram.angles if not narrator.is_brief else ():
            if angle.force_name == "weight" and narrator.is_along_slope(1j * angle.reference):
                sentence = narrator.compose_sentence("slope_angle", symbol=make_math(angle.symbol))
                yield Statement(COMPONENTS_GROUP, sentence)


def iterate_torque_statements(
    narrator: ForceNarrator, is_repeat: bool, is_later: bool
) -> Iterator[Statement]:
    """With `is_repeat`, an earlier diagram of this body has had another pivot.

    With `is_later`, any earlier diagram has had torques, so that their senses are only shown.
    """
    diagram = narrator.diagram
    if diagram.pivot is None:
        return
    size = max(abs(force.arm - diagram.pivot) for force in diagram.forces)
    held = [
        force for force in diagram.forces if force.vector and abs(force.arm - diagram.pivot) <= 1e-4 * size
    ]
    held = [force for force in held if force.kind not in ("gravity", "joint", "applied")]
    if any(force.kind in ("hinge", "pivot") for force in held):
        template = "pivot_axle" if narrator.is_wheel else "pivot_hinge"
    elif held:
        template = "pivot_forces" if len(held) > 1 else "pivot_again" if is_repeat else "pivot_force"
    else:
        template = "pivot_marked" if abs(diagram.pivot) > 1e-4 * size else "pivot_center"
    symbols = _compose_symbols(narrator, held) if held else ()
    sentence = narrator.compose_sentence(
        template, symbol=symbols, symbols=symbols, source=narrator.names.compose_name("hinge")
    )
    yield Statement("torques", sentence, (PIVOT_GROUP, ROTATION_GROUP), _list_names(held))
    turning = [force for force in diagram.forces if force.torque_sign]
    for sign in (diagram.rotation_sign, -diagram.rotation_sign):
        forces = [force for force in turning if force.torque_sign == sign]
        if not any(force.vector for force in forces):  # the sentence of a couple has its sense
            continue
        template = f"torque{'s' * (len(forces) > 1)}_{TORQUE_GROUPS[sign]}"
        template = (
            f"torque_only_{TORQUE_GROUPS[sign]}" if len(turning) == 1 < len(diagram.forces) else template
        )
        sentence = (
            ()
            if is_later
            else narrator.compose_sentence(template, symbols=_compose_symbols(narrator, forces))
        )
        yield Statement("torques", sentence, (TORQUE_GROUPS[sign],), (PIVOT_GROUP, *_list_names(forces)))
    if len(turning) > 1 and not (is_later or narrator.is_wheel):
        emphasized_groups = (PIVOT_GROUP, *TORQUE_GROUPS.values())
        yield Statement("torques", narrator.compose_sentence("lever_arms"), (), emphasized_groups)


def assemble_steps(
    narrator: ForceNarrator,
    statements: Sequence[Statement],
    earlier_groups: Sequence[str],
    previous_time: float,
) -> list[FreeBodyStep]:
    diagram = narrator.diagram
    step_names = list(dict.fromkeys(statement.step_name for statement in statements))
    steps: list[FreeBodyStep] = []
    for name in step_names:
        sentences: list[TextLine] = []
        reveals = []
        for statement in (statement for statement in statements if statement.step_name == name):
            sentences += [statement.sentence] * bool(statement.sentence)
            if statement.groups or statement.emphasized_groups:
                reveals.append(Reveal(statement.groups, len(sentences) - 1, statement.emphasized_groups))
        steps.append(
            FreeBodyStep(
                id=".".join(filter(None, [diagram.id.replace("free_body", "forces", 1), name])),
                section="Forces",
                sentences=tuple(sentences),
                illustration=diagram,
                earlier_groups=steps[-1].visible_groups if steps else tuple(earlier_groups),
                reveals=tuple(reveals),
                is_last=name == step_names[-1],
                previous_time=diagram.time if steps else previous_time,
            )
        )
    return steps


def _list_names(forces: Sequence[DiagramForce]) -> tuple[str, ...]:
    return tuple(force.name for force in forces)


def _compose_symbols(narrator: ForceNarrator, forces: Sequence[DiagramForce]) -> TextLine:
    return narrator.names.compose_list([make_math(force.symbol) for force in forces])


def _is_direction_unobvious(narrator: ForceNarrator) -> bool:
    """Return whether the first body is on a slope, and a rope to another body pulls it uphill."""
    return (
        not narrator.earlier_forces
        and len(narrator.state.frame.bodies) > 1
        and any(
            force.kind == "tension" and force.vector.imag > 0 and narrator.is_along_slope(force.vector)
            for force in narrator.diagram.forces
        )
    )


def _describe_axes(narrator: ForceNarrator) -> TextLine:
    diagram, compose_direction = narrator.diagram, narrator.compose_direction
    if any(axis.is_radial for axis in diagram.axes):
        is_orbit = [force.kind for force in diagram.forces] == ["gravity"] and diagram.forces[
            0
        ].source != "gravity"
        template = "axis_circle" if diagram.has_sign_convention else "acceleration_circle"
        return narrator.compose_sentence("axis_orbit" if is_orbit else template)
    if diagram.acceleration:
        direction = compose_direction(diagram.acceleration.direction)
        template = "axis_acceleration" if diagram.has_sign_convention else "acceleration"
        if diagram.has_sign_convention and _is_direction_unobvious(narrator):
            template = "axis_assumed"
        if not any(is_parallel(axis.direction, diagram.acceleration.direction) for axis in diagram.axes):
            template = "acceleration"
        if diagram.is_decelerating:
            symbol = make_math(diagram.acceleration.symbol)
            return narrator.compose_sentence("deceleration", direction=direction, symbol=symbol)
        return narrator.compose_sentence(template, direction=direction)
    first = diagram.axes[0].direction
    if narrator.is_along_slope(first):
        return narrator.compose_sentence("axes_slope")
    if narrator.is_top_view or not is_upright(first):
        return narrator.compose_sentence("axes_tilted")
    if len(diagram.axes) == 1:
        return narrator.compose_sentence("axis_single", direction=compose_direction(first))
    other_direction = compose_direction(diagram.axes[1].direction)
    return narrator.compose_sentence(
        "axes_upright", direction=compose_direction(first), other_direction=other_direction
    )


def _describe_components(narrator: ForceNarrator, forces: Sequence[DiagramForce]) -> TextLine:
    if len(forces) > 1:
        return narrator.compose_sentence("components_several")
    force = forces[0]
    first, second = force.components
    template = "components_tilted"
    if narrator.is_along_slope(first.direction) and force.source == "gravity":
        normals = (other.vector for other in narrator.diagram.forces if other.kind == "normal")
        template = "components_slope" if any(is_aligned(-second.direction, n) for n in normals) else template
    elif is_parallel(first.direction, 1) and not narrator.is_top_view:
        template = "components_upright"
    symbols = {"symbol": force.symbol, "first": first.symbol, "second": second.symbol}
    return narrator.compose_sentence(template, **{name: make_math(latex) for name, latex in symbols.items()})
