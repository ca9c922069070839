"""The second-law equations of a free-body diagram, in symbols and in numbers, aligned at the equals sign."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from mechanim.analysis.concealment import Concealment
from mechanim.analysis.diagrams.free_bodies.free_body import FreeBody
from mechanim.analysis.diagrams.free_bodies.second_law import EQUALS_SIGN, EquationBuilder, SecondLawEquation
from mechanim.analysis.diagrams.printed_sums import track_sum_lines
from mechanim.analysis.timeline import Timeline
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.core.readouts import SumLine, SumLineNode
from mechanim.graphics.core.text import TextNode, typeset_caption
from mechanim.graphics.scene_graph.nodes import SceneNode, VisibilityNode
from mechanim.text.caption import Caption
from mechanim_physics.trajectory.array_types import Mask

_EQUATION_GAP = 0.48  # ems
_NUMBER_LINE_HEIGHT, _NUMBER_BASELINE = 1.12, 0.95  # ems, from the bottom of the line of symbols
_OPERATOR_SPACE, _WRAPPED_LINE_GAP, _MAX_LINE_WIDTH = 0.3, 0.25, 17.5  # ems
_MAX_SIDE_LINE_WIDTH = 12.0  # ems, beside a steep rod, which leaves no height for equations under it


class DisplayedEquation(NamedTuple):
    forms: list[tuple[Caption, Mask]]  # each symbolic form, with the frames that show it
    numbers: SumLine | None
    are_numbers_visible: Mask
    color: str
    max_width: float  # ems, beyond which a form without numbers has two lines


def select_equations(body: FreeBody) -> list[SecondLawEquation]:
    """Return the equations to show with the diagram of `body`. A default diagram of a rod has fewer."""
    show = body.variant.view_model.show
    equations = EquationBuilder(body).build_equations() if show.second_law else []
    is_requested = show.is_field_set("free_body") or show.is_field_set("second_law")
    if is_requested or not (body.is_extended and body.lever_arms.shape.is_slender):
        return equations
    if body.variant.is_static:  # a tilted rod and its long torque equation would take most of the frame
        return [] if body.lever_arms.uses_rod_angle else equations
    if any(force.kind == "hinge" for force in body.forces):  # the force equations only give the reaction
        return [equation for equation in equations if equation.unit == "N·m"]
    return equations


def build_displayed_equation(
    body: FreeBody, equation: SecondLawEquation, timeline: Timeline
) -> DisplayedEquation:
    """Return the symbolic forms of `equation`, with a numeric line if the file sets `free_body`."""
    variant = body.variant
    theme = variant.view_model.theme.card_theme
    is_visible = find_equation_frames(body, timeline)
    forms = [
        (form, is_visible & (equation.form_indices == index))
        for index, form in enumerate(equation.forms)
        if form.runs
    ]
    is_steep = (
        body.is_extended and body.lever_arms.uses_rod_angle and body.lever_arms.rod_angles.min() > math.pi / 4
    )
    max_width = _MAX_SIDE_LINE_WIDTH if is_steep else _MAX_LINE_WIDTH
    # A torque would depend on a radius that was chosen only for drawing.
    has_assumed_arm = (
        equation.unit == "N·m"
        and f"{body.frames.bodies[body.body_index].name}.radius" in variant.lab_trajectory.assumptions
    )
    if has_assumed_arm or not variant.view_model.show.is_field_set("free_body"):
        return DisplayedEquation(forms, None, is_visible, theme.text, max_width)
    concealment = Concealment(variant, timeline)
    colors = [force.color for force in body.forces]
    lines = track_sum_lines(equation, timeline, variant.view_model.number_style, colors, theme.text)
    is_hidden = ~timeline.get_visibility("values", "acceleration")
    for values in (*equation.terms.frames.T, equation.totals.frames):
        is_hidden |= concealment.find_revealing_frames(values, equation.unit)
    return DisplayedEquation(forms, SumLine(lines), is_visible & ~is_hidden, theme.text, max_width)


def find_equation_frames(body: FreeBody, timeline: Timeline) -> Mask:
    """Return the mask of frames in which no pause hides the equations or one of their forces."""
    names = (name for force in body.forces for name in force.overlay_names)
    return timeline.get_visibility("second_law", *names)


def _wrap_equation(form: Caption, max_width: float, text_size: float) -> list[Caption]:
    """Return `form` as two lines, broken after an operator, if it is wider than `max_width` ems."""

    def measure_width(line: Caption) -> float:
        return typeset_caption(line, math.inf, text_size).width

    if measure_width(form) <= max_width * text_size:
        return [form]
    splits = [
        [
            form._replace(runs=(*form.runs[:index], span._replace(text=span.text.rstrip()))),
            form._replace(runs=form.runs[index + 1 :]),
        ]
        for index, span in enumerate(form.runs)
        if span.text in (" + ", " − ")
    ]
    return min(splits, key=lambda lines: max(map(measure_width, lines)), default=[form])


def measure_equations(equations: Sequence[DisplayedEquation], text_size: float) -> LayoutBlock:
    """Return the block of `equations`, one under another, with all equals signs in one column."""
    typeset_line = partial(typeset_caption, max_width=math.inf, size=text_size)
    symbol_rows = []
    number_rows = []
    side_widths = [(0.0, 0.0)]
    offset = 0.0
    for equation in equations:
        form_heights = []
        for form, is_visible in equation.forms:
            lines = [form] if equation.numbers else _wrap_equation(form, equation.max_width, text_size)
            height = 0.0
            for line in lines:
                block = typeset_line(line)
                left_side = line._replace(runs=tuple(takewhile(EQUALS_SIGN.__ne__, line.runs)))
                indent = typeset_line(left_side).width + _OPERATOR_SPACE * text_size
                symbol_rows.append((block, indent, offset + height, is_visible, equation.color))
                side_widths.append((indent, block.width - indent))
                height += block.height + _WRAPPED_LINE_GAP * text_size * (line is not lines[-1])
            form_heights.append(height)
        offset += max(form_heights)
        if equation.numbers:
            baseline = offset + _NUMBER_BASELINE * text_size
            number_rows.append((equation.numbers, baseline, equation.are_numbers_visible))
            left_ems, right_ems = equation.numbers.side_widths
            side_widths.append((left_ems * text_size, right_ems * text_size))
            offset += _NUMBER_LINE_HEIGHT * text_size
        offset += _EQUATION_GAP * text_size
    left_width, right_width = np.max(side_widths, axis=0).tolist()

    def draw_block(left: float, top: float) -> list[SceneNode]:
        x = left + left_width
        return [
            *(
                VisibilityNode([TextNode(block, x - indent, top - y, color)], is_visible)
                for block, indent, y, is_visible, color in symbol_rows
            ),
            *(
                VisibilityNode([SumLineNode(line, np.array([x, top - y, 0]), text_size)], is_visible)
                for line, y, is_visible in number_rows
            ),
        ]

    return LayoutBlock(left_width + right_width, max(offset - _EQUATION_GAP * text_size, 0), 0.0, draw_block)
