"""The narration of a derived solution's equations, algebra and answers."""

import re
from collections.abc import Sequence
from functools import reduce

from mechanim.analysis.script import DerivedStep
from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.result import LABELED_NAME_PATTERN
from mechanim.storyboard.narrator import Narrator, load_templates
from mechanim.storyboard.sections.board.colors import SymbolTable, TermMeaning
from mechanim.storyboard.sections.states.energy import EnergyBars
from mechanim.storyboard.sections.subjects import describe_expression
from mechanim.storyboard.steps import Illustration
from mechanim.text.paragraphs import TextLine, format_plain_line
from mechanim.text.templates import TextSpan
from mechanim.text.terms import list_tokens, split_terms

_MAX_SPOKEN_TOKEN_COUNT, _MAX_SPOKEN_TERM_TOKEN_COUNT = 8, 5
_MAX_SPOKEN_TERM_COUNT = 5
_RADIAL_SUFFIX = ", toward the center"
# An equation follows from the clause of one of these. It restates any other clause.
_CONSEQUENCE_PRINCIPLES = ("constant_acceleration", "energy", "momentum", "angular_momentum")
_OPERATOR_NAMES = {"+": "plus", "-": "minus", "=": "equals"}


def make_math_line(latex: str) -> TextLine:
    return (TextSpan(latex, is_math=True),)


def is_short_formula(latex: str, max_token_count: int = _MAX_SPOKEN_TOKEN_COUNT) -> bool:
    """Return whether a listener can follow `latex` when it is read aloud."""
    return len(list_tokens(latex)) <= max_token_count and not re.search(r"\\left|\\int", latex)


def capitalize_line(line: TextLine) -> TextLine:
    if not line or line[0].is_math:
        return line
    return (line[0]._replace(text=line[0].text[:1].upper() + line[0].text[1:]), *line[1:])


def describe_answer(variant: SolvedVariant, name: str, narrator: Narrator) -> TextLine:
    """Return a noun phrase for the find `name`, or () if it is not a single quantity."""
    find = variant.clip.problem.finds.get(name)
    return describe_expression(variant, find.expression, narrator) if find else ()


class BoardNarrator:
    """The composer of the sentences of one variant's derivation."""

    def __init__(self, narrator: Narrator, symbols: SymbolTable, steps: Sequence[DerivedStep]) -> None:
        self._narrator, self._symbols, self._steps = narrator, symbols, steps
        self._templates = load_templates(narrator.language_code)
        self._has_several_bodies = len({body for step in steps for body in step.bodies}) > 1
        self._newton_bodies: tuple[str, ...] | None = None

    def compose_sentence(self, template_name: str, **arguments: str | TextLine) -> TextLine:
        return capitalize_line(self._narrator.compose_line(template_name, **arguments))

    def describe_equation(
        self, step: DerivedStep, illustration: Illustration | None, stage: TextLine
    ) -> tuple[TextLine, tuple[str, ...]]:
        """Return the sentence of a starting equation, and the text at which each of its terms appears.

        `stage` is the part of the motion in which the equation holds, or ().
        """
        parts = split_terms(step.latex)
        phrases = self._describe_terms(step, parts)
        cues = tuple(self._narrator.remove_article(format_plain_line(phrase)) for phrase in phrases)
        cues = cues or ("",) * len(parts[::2])
        equation = self._join_terms(phrases, parts[1::2]) if phrases else ()
        if not equation and is_short_formula(step.latex):
            equation = make_math_line(step.latex)
        if (axis_name := f"axes.{step.template}") in self._templates:
            axis = self._narrator.compose_line(axis_name)
            if self._has_several_bodies and step.bodies != self._newton_bodies:
                axis = self._narrator.compose_line(
                    "board.axis_of_body", axis=axis, body=self.describe_body(step)
                )
            is_first, self._newton_bodies = self._newton_bodies is None, step.bodies
            if phrases and parts[1::2] == ["-", "="] and parts[-1] == "0":
                sentence = self.compose_sentence(
                    "board.balance", axis=axis, first=phrases[0], second=phrases[1]
                )
                return sentence, (*cues[:2], "")
            name = "equilibrium" if parts[-1] == "0" else "second_law" if is_first else "second_law_again"
            return self.compose_sentence(
                f"board.{name}{'_unread' * (not equation)}", axis=axis, equation=equation
            ), cues
        if (clause_name := f"principles.{step.template}") in self._templates:
            clause = self._narrator.compose_line(clause_name, **self._list_arguments(step))
            if stage:
                clause = self._narrator.compose_line("board.staged", stage=stage, clause=clause)
            if law_name := self._select_law_template(step, illustration, bool(equation)):
                return self.compose_sentence(
                    f"board.{law_name}", clause=clause, body=self.describe_body(step)
                ), ("",) * len(cues)
            if equation:
                name = "board.principle" if step.principle in _CONSEQUENCE_PRINCIPLES else "board.statement"
                return self.compose_sentence(name, clause=clause, equation=equation), cues
            unread_name = f"board.principle_unread_{step.principle}"
            is_specific = unread_name in self._templates and "conserved" in step.template
            return self.compose_sentence(
                unread_name if is_specific else "board.principle_unread", clause=clause
            ), cues
        name = "board.reason_with_equation" if equation else "board.reason"
        return self.compose_sentence(name, reason=step.reason, equation=equation), cues

    def _select_law_template(
        self, step: DerivedStep, illustration: Illustration | None, is_readable: bool
    ) -> str:
        """Return the template that states the general law of which `step` is a case, or ""."""
        units = {
            latex: meaning.unit for latex in step.symbols if (meaning := self._symbols.get_meaning(latex))
        }
        if step.principle == "torque" and "torques about" in step.template:
            if step.latex.endswith("= 0"):
                return "torque_balance"
            return "torque_law" * ({"rad/s²", "kg·m²"} <= set(units.values()))
        if step.principle == "constant_acceleration" and step.direction and "m/s²" in units.values():
            if is_readable and not step.latex.startswith("0 ="):
                return ""
            times = [latex for latex, unit in units.items() if unit == "s"]
            if any(f"{latex}^{{2}}" in step.latex for latex in times):
                return "displacement_in_time"
            return "squared_velocity" * (not times and "^{2}" in step.latex and "m" in units.values())
        if step.template == "{body}, work and energy" and not is_readable:
            sides = illustration.sides if isinstance(illustration, EnergyBars) else ()
            kinds = {bar.kind for side in sides for bar in side} & {"thermal", "work", "removed", "released"}
            return "energy_thermal" if kinds == {"thermal"} else "energy_work"
        return ""

    def describe_algebra(self, step: DerivedStep, previous_number: int | None) -> TextLine:
        """Return the reason for `step`. The line `previous_number`, which is just above it, is not named."""
        arguments = self._list_arguments(step)
        name = f"algebra.{step.template}"
        if step.template.startswith("Substitute"):
            *sources, destination = (
                int(number)
                for key in ("sources", "last", "destination")
                for number in re.findall(r"\d+", step.arguments.get(key, ""))
            )
            name = "board.substitute" + "_here" * (destination == previous_number)
            arguments["sources"] = self._describe_numbers(sources)
            if sources == [previous_number]:
                name = "board.substitute_this"
        elif step.template.startswith("Add"):
            arguments["sources"] = self._describe_numbers(step.cited_numbers)
        elif "equation" in arguments and step.cited_numbers == (previous_number,):
            arguments["equation"] = self._narrator.compose_line("board.previous_equation")
        if name not in self._templates:
            return self.compose_sentence("board.reason", reason=step.reason)
        if unknown := step.arguments.get("unknown"):
            arguments["unknown"] = self.describe_symbol(unknown.strip("$"))
        clause = self._narrator.compose_line(name, **arguments)
        canceled = self._list_canceled_symbols(step)
        if len(canceled) != 1:
            return self.compose_sentence("board.reason", reason=clause)
        return self.compose_sentence(
            "board.cancellation", clause=clause, quantity=self.describe_symbol(canceled[0])
        )

    def _list_canceled_symbols(self, step: DerivedStep) -> list[str]:
        """Return what an elimination removes, or the given masses or else lengths that cancel."""
        if "mass" in step.arguments:
            return [step.arguments["mass"].strip("$")]
        if step.template.startswith(("Add", "Subtract", "Divide")):
            return list(step.eliminated_symbols)
        source = step.arguments.get("destination") or step.arguments.get("equation")
        units = {
            symbol: meaning.unit
            for line in self._steps
            if f"({line.number})" == source
            for symbol in line.symbols
            if symbol not in step.symbols
            and (meaning := self._symbols.get_meaning(symbol))
            and meaning.role == "given"
        }
        masses = [symbol for symbol in step.eliminated_symbols if units.get(symbol) == "kg"]
        return masses or [symbol for symbol in units if units[symbol] == "m" and "equation" in step.arguments]

    def describe_symbol(self, latex: str) -> TextLine:
        """Return the noun for the symbol `latex`, with the symbol if another has the same noun."""
        meaning = self._symbols.get_meaning(latex)
        if not meaning or meaning.axis or (name := f"nouns.{meaning.quantity}") not in self._templates:
            return make_math_line(latex)
        if meaning.quantity == "height" and latex.startswith("d"):  # a vertical distance
            name = "nouns.displacement"
        is_signed = meaning.quantity == "speed" and meaning.value < 0
        noun = self._narrator.compose_line("nouns.velocity" if is_signed else name)
        if self._symbols.count_symbols(meaning.quantity) == 1:
            return noun
        return self._narrator.compose_line("board.noun_with_symbol", noun=noun, symbol=make_math_line(latex))

    def _describe_terms(self, step: DerivedStep, parts: Sequence[str]) -> list[TextLine]:
        """Return a phrase for each term, or [] if words do not help or the sentence would be too long."""
        terms = parts[::2]
        meanings = [self._symbols.classify_term(term, step.principle) for term in terms]
        if step.template.endswith(_RADIAL_SUFFIX) and parts[-2] == "=" and r"^{2}" in terms[-1]:
            meanings[-1] = TermMeaning("centripetal")
        phrases = []
        for term, meaning in zip(terms, meanings, strict=True):
            is_unique = sum(other.kind == meaning.kind for other in meanings) == 1
            is_downhill = meaning.kind == "weight" and step.template == "{body}, along the slope"
            # "For the weight, its weight" would use one noun for a body and a force.
            is_homonym = meaning.kind == "weight" and "weight" in step.arguments.get("body", "").lower()
            if (
                is_unique
                and not is_homonym
                and (is_downhill or not meaning.is_component)
                and not term.startswith("-")
                and (name := f"terms.{meaning.kind}") in self._templates
            ):
                is_owned = meaning.kind == "weight" and self._has_several_bodies
                phrase = self._narrator.compose_line("terms.own_weight" if is_owned else name)
                if meaning.is_component:
                    phrase = self._narrator.compose_line("board.downhill", force=phrase)
                phrases.append(phrase)
            elif step.principle == "second_law" and is_short_formula(term, _MAX_SPOKEN_TERM_TOKEN_COUNT):
                phrases.append(make_math_line(term))
            else:
                return []
        is_readable = len(terms) <= _MAX_SPOKEN_TERM_COUNT and set(parts[1::2]) <= _OPERATOR_NAMES.keys()
        return phrases if is_readable else []

    def _join_terms(self, phrases: Sequence[TextLine], operators: Sequence[str]) -> TextLine:
        suffix = "_in_list" * (len(phrases) > 3)
        return reduce(
            lambda left, item: self._narrator.compose_line(
                f"board.{_OPERATOR_NAMES[item[0]]}{suffix}", left=left, right=item[1]
            ),
            zip(operators, phrases[1:], strict=True),
            phrases[0],
        )

    def describe_body(self, step: DerivedStep) -> TextLine:
        name = step.arguments.get("body", "")
        if len(step.bodies) > 1 or " + " in name:
            return self._narrator.compose_line("board.system")
        if self._narrator.has_name_labels:
            return self._narrator.compose_label(name)
        if LABELED_NAME_PATTERN.search(name):
            return (TextSpan(name[:1].lower() + name[1:] if " " in name else name),)
        return self._narrator.compose_line("board.body", name=name.lower() if name[1:].islower() else name)

    def _describe_numbers(self, numbers: Sequence[int]) -> TextLine:
        *first, last = map(str, numbers)
        if not first:
            return self._narrator.compose_line("board.equation_number", number=last)
        return self._narrator.compose_line("board.equation_numbers", numbers=", ".join(first), last=last)

    def _list_arguments(self, step: DerivedStep) -> dict[str, str | TextLine]:
        arguments: dict[str, str | TextLine] = dict(step.arguments)
        for key, value in step.arguments.items():
            if key == "body":
                arguments[key] = self.describe_body(step)
            elif re.fullmatch(r"\(\d+\)", value):
                arguments[key] = self._describe_numbers([int(value[1:-1])])
        return arguments
