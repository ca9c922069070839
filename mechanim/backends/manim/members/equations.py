"""The equations of a derivation as mobjects, with a submobject for each term."""

from collections.abc import Sequence

from manim import DOWN, ORIGIN, RIGHT, VGroup, VMobject

from mechanim.analysis.script import DerivedStep
from mechanim.graphics.core.math_parts import arrange_math_parts
from mechanim.text.paragraphs import format_plain_line
from mechanim.text.terms import split_terms

_EM_SIZE = 0.45  # scene units
_ROW_GAP = 0.6  # ems


class Term(VGroup):
    """A term with its sign, or an equals sign. It has its `latex`, and a submobject for each glyph.

    >>> scene.add(Figure("mechanism").get_equations()[0][0].set_color(YELLOW))
    """

    def __init__(self, latex: str, glyphs: Sequence[VMobject]) -> None:
        super().__init__(*glyphs)
        self.latex = latex


class Equation(VGroup):
    """One line of `Figure.get_equations`, with its `latex`, its `reason`, and its `number` or None.

    >>> scene.add(Text(Figure("mechanism").get_equations()[0].reason))
    """

    def __init__(self, step: DerivedStep, font: str, color: str) -> None:
        super().__init__()
        self.latex, self.reason, self.number = step.latex, format_plain_line(step.reason), step.number
        sign, glyphs = "", list[VMobject]()
        parts = split_terms(step.latex)
        for part, outlines in zip(parts, arrange_math_parts(parts, font), strict=True):
            glyphs += [
                VMobject(fill_color=color, fill_opacity=1, stroke_color=color, stroke_width=0).set_points(
                    glyph.outline * _EM_SIZE
                )
                for glyph in outlines
            ]
            if part in ("+", "-"):
                sign = f"{part} "
            else:
                self.add(Term(sign + part, glyphs))
                sign, glyphs = "", []


def build_equations(
    steps: Sequence[DerivedStep], font: str, color: str, width: float, height: float
) -> VGroup:
    """Return a centered column with aligned equals signs, scaled down to `width` × `height` if larger."""
    equations = [Equation(step, font, color) for step in steps]
    group = VGroup(*equations).arrange(DOWN, buff=_ROW_GAP * _EM_SIZE)
    for equation in equations:
        relation = next((term for term in equation if term.latex == "="), equation)
        equation.shift(-relation.get_x() * RIGHT)
    return group.scale(min(1.0, width / group.width, height / group.height)).move_to(ORIGIN)
