"""The result of a derivation, which has no SymPy object."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from mechanim.analysis.notation.meanings import StateTime, StepKind, SymbolMeaning
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan

NAME_ARGUMENTS = ("body", "other", "source", "name")  # a user's names, in which a dollar sign is text

LABELED_NAME_PATTERN = re.compile(r"(^| )([A-Za-z]|\d+)$")


class Phrase(NamedTuple):
    """An English `template` with its `arguments`, which a translation of the template takes too."""

    template: str
    arguments: Mapping[str, str] = {}

    def format_text(self, translate: Callable[[str], str] = str) -> str:
        """Return the phrase with its math between dollar signs, and any other dollar sign escaped."""
        return "".join(
            f"${span.text}$" if span.is_math else span.text.replace("$", r"\$")
            for span in self.format_spans(translate)
        )

    def format_spans(self, translate: Callable[[str], str] = str) -> TextLine:
        arguments = {
            name: value.replace("$", "\0") if name in NAME_ARGUMENTS else value
            for name, value in self.arguments.items()
        }
        text = translate(self.template)
        body = arguments.get("body", "")
        if LABELED_NAME_PATTERN.search(body):  # "Cart 1 stops", without an article
            text = re.sub(r"\b[Tt]he (?=\{body\})", "", text)
        if text.startswith("{body}") and not self.template.startswith("{body}") and body[1:2].islower():
            arguments["body"] = body[0].upper() + body[1:]  # only the translation starts with the name
        # A replacement in `style.words` has no placeholder, and may have a brace.
        parts = re.split(r"\$([^$]+)\$", text.format_map(arguments) if "{" in self.template else text)
        return tuple(
            TextSpan(part.replace("\0", "$"), bool(index % 2)) for index, part in enumerate(parts) if part
        )


class EquationTerm(NamedTuple):
    """One summand of a side of an equation."""

    latex: str  # without `sign`
    sign: int  # 1 or −1, as printed
    value: float  # with `sign`, in SI units
    is_left: bool  # whether it is on the left side
    symbols: tuple[str, ...]

    @property
    def signed_latex(self) -> str:
        return "-" * (self.sign < 0) + self.latex


class DerivationStep(NamedTuple):
    """One line. Text in `reason` between dollar signs is LaTeX."""

    reason: Phrase
    latex: str  # an equation, or "" for a remark
    number: int | None = None  # by which later steps refer to it
    principle: str = ""  # the name of its principle, if it is a starting equation
    answer_name: str = ""  # of the find or the unknown, if this step gives its formula
    text: str = ""  # the equation as one line of Unicode
    # An answer's formula with the numbers substituted, or "" if that would repeat the formula or the value.
    substituted_latex: str = ""
    substituted_text: str = ""
    value_text: str = ""  # of an intermediate result, which a later step substitutes
    terms: tuple[EquationTerm, ...] = ()  # of a starting equation
    # These are described in `DerivedStep`.
    bodies: tuple[str, ...] = ()
    times: tuple[StateTime, ...] = ()
    direction: complex | None = None
    axis_point: complex | None = None
    is_derived: bool = False  # whether it follows from earlier lines by algebra
    symbols: tuple[str, ...] = ()
    eliminated_symbols: tuple[str, ...] = ()

    @property
    def kind(self) -> StepKind:
        if self.answer_name:
            return "answer"
        return "algebra" if self.is_derived else "equation" if self.latex else "remark"


class Answer(NamedTuple):
    value: float  # the simulation's, in SI units and radians
    unit: str
    formula: str = ""  # in the grammar of clip files, or "" if none was derived
    is_auxiliary: bool = False  # whether it is an unknown key that only sets up the run, and so has no step


class Derivation(NamedTuple):
    steps: list[DerivationStep]
    answers: dict[str, Answer]  # by the name of each unknown and each find
    symbols: Mapping[str, SymbolMeaning] = {}  # by the LaTeX of each symbol in the steps

    @property
    def equations(self) -> list[DerivationStep]:
        """The starting equations."""
        return [step for step in self.steps if step.principle]


class DerivationError(Exception):
    """A quantity has no symbolic form here, or the algebra has no closed form."""
