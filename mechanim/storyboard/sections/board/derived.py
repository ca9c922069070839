"""The steps of a derived solution."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from mechanim.analysis.script import DerivedStep
from mechanim.analysis.states.collisions import find_collision
from mechanim.speech.sentences import split_sentences
from mechanim.storyboard.narrator import Narrator, load_templates
from mechanim.storyboard.sections.board.colors import SymbolTable
from mechanim.storyboard.sections.board.end_conditions import describe_end_condition
from mechanim.storyboard.sections.board.interpretations import iterate_interpretations
from mechanim.storyboard.sections.board.steps import (
    AlgebraStep,
    BoardStep,
    EquationStep,
    RemarkStep,
    ResultStep,
    SubstitutionStep,
    TextStep,
)
from mechanim.storyboard.sections.board.wording import BoardNarrator, describe_answer, make_math_line
from mechanim.storyboard.sections.forces.names import PartNames
from mechanim.storyboard.sections.forces.terms import contains_symbols
from mechanim.storyboard.sections.states.energy import EnergyBars
from mechanim.storyboard.sections.states.momentum import MomentumSnapshots
from mechanim.storyboard.sections.states.motion import ProjectilePath, VelocityGraph
from mechanim.storyboard.steps import Illustration, Section, SolvedExample
from mechanim.text.equations import format_name_latex
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim.text.terms import list_tokens, split_terms
from mechanim_physics.problems.variables import MomentQuantityRef

_CONSERVED_PRINCIPLES = ("energy", "momentum", "angular_momentum")
_GIVEN_TEMPLATE = "Given: {values}"
_SIMULATED_ARGUMENTS = frozenset(["friction", "speed"])  # a remark with such a value follows the answer
# By a remark, the illustrations whose narration has already made it.
_NARRATED_REMARKS: dict[str, tuple[type[Illustration], ...]] = {
    "The {body} starts from rest.": (EnergyBars, VelocityGraph),
    "The bodies start from rest.": (EnergyBars,),
    "There is no friction, and the normal force does no work.": (EnergyBars,),
    "The {body} sets off horizontally, so its initial vertical velocity is zero.": (ProjectilePath,),
    "Afterward the bodies move together, so they have the same velocity.": (MomentumSnapshots,),
    "where {symbol} is the displacement": (VelocityGraph,),
    "where {symbol} is the distance traveled": (VelocityGraph,),
}
_DIRECTION_NAMES = {
    "{body}, to the right": "right",
    "{body}, to the left": "left",
    "{body}, upward": "up",
    "{body}, downward": "down",
    "{body}, toward the center": "center",
    "{body}, along the slope": "slope",
}


def list_derived_steps(
    example: SolvedExample, narrator: Narrator, illustrations: Mapping[int, Illustration]
) -> list[BoardStep]:
    """Return the steps of each variant. `illustrations` are by the index in `script.derived_steps`."""
    step_counts: Counter[Section] = Counter()
    steps: list[BoardStep] = []
    for _, group in groupby(enumerate(example.script.derived_steps), lambda item: item[1].variant_index):
        indices, lines = zip(*group, strict=True)
        planner = _VariantPlanner(example, narrator, lines, step_counts)
        steps += planner.iterate_steps([illustrations.get(index) for index in indices])
    return steps


def get_given_values(example: SolvedExample, variant_index: int) -> TextLine:
    """Return the derivation's list of the values that it substitutes, or () if it has none."""
    lines = (line for line in example.script.derived_steps if line.variant_index == variant_index)
    return next((line.reason for line in lines if line.template == _GIVEN_TEMPLATE), ())


def _is_starting_equation(line: DerivedStep) -> bool:
    is_stated = line.kind == "answer" and bool(line.reason) and not line.cited_numbers
    return len(split_terms(line.latex)) > 1 if is_stated else line.kind == "equation"


class _VariantPlanner:
    def __init__(
        self,
        example: SolvedExample,
        narrator: Narrator,
        lines: Sequence[DerivedStep],
        step_counts: Counter[Section],
    ) -> None:
        self._clip, self._lines, self._step_counts = example.clip, lines, step_counts
        self._narrator = narrator
        self._variant_index = lines[0].variant_index
        self._variant = example.variants[self._variant_index]
        self._part_names = PartNames(self._variant, narrator)
        self._derivation = example.derivations[self._variant_index]
        self._symbols = SymbolTable(self._derivation.symbols, example.clip.theme)
        self._wording = BoardNarrator(narrator, self._symbols, lines)
        has_equations = any(map(_is_starting_equation, lines))
        self._section: Section = "Equations" if has_equations and not step_counts["Solve"] else "Solve"
        self._ids_by_number: dict[int | None, str] = {}
        self._ids_by_latex: dict[str, str] = {}
        self._last_id = ""
        self._explained_end_times: set[float] = set()  # s
        self._is_sign_explained = False

    def iterate_steps(self, illustrations: Sequence[Illustration | None]) -> Iterator[BoardStep]:
        previous_number = None
        deferred_remarks = []
        for index, line in enumerate(self._lines):
            illustration = self._select_illustration(index, illustrations)
            if line.heading:
                name = "board.next_case" if self._variant_index else "board.first_case"
                sentence = self._narrator.compose_line(name, case=line.heading)
                fields = self._create_fields([sentence], illustration)
                yield TextStep(**fields, reason=line.heading, is_heading=True)
            if not line.latex:
                if not _SIMULATED_ARGUMENTS.isdisjoint(line.arguments):
                    deferred_remarks.append(line)
                elif line.template != _GIVEN_TEMPLATE and not isinstance(
                    illustration, _NARRATED_REMARKS.get(line.template, ())
                ):
                    yield RemarkStep(
                        **self._create_fields(self._describe_remark(line), illustration),
                        reason=self._part_names.replace_rope_noun(line.reason),
                    )
                continue
            yield from self._iterate_end_remarks(line, illustration)
            source_id = ""
            if line.value_forms and line.latex in self._ids_by_latex:  # only values are substituted
                source_id = self._ids_by_number[line.number] = self._ids_by_latex[line.latex]
            elif len(split_terms(line.latex)) > 1 and (line.reason or line.value_forms):
                step = self._create_formula_step(line, illustration, previous_number)
                source_id = self._ids_by_number[line.number] = self._ids_by_latex[line.latex] = step.id
                is_in_focus = isinstance(step, AlgebraStep) or line.number == 1
                previous_number = line.number if is_in_focus and not line.value_forms else None
                yield step
            if line.value_forms or line.answer_name:
                self._section = "Solve"
                yield from self._iterate_evaluation_steps(line, source_id)
        for line in deferred_remarks:
            yield RemarkStep(**self._create_fields(self._describe_remark(line)), reason=line.reason)

    def _iterate_end_remarks(
        self, line: DerivedStep, illustration: Illustration | None
    ) -> Iterator[RemarkStep]:
        if not line.times or (end_time := line.times[-1].time) in self._explained_end_times:
            return
        if sentence := describe_end_condition(self._variant, line, self._narrator):
            self._explained_end_times.add(end_time)
            yield RemarkStep(**self._create_fields([sentence], illustration), reason=sentence)

    def _iterate_sign_sentences(
        self, line: DerivedStep, illustration: Illustration | None
    ) -> Iterator[TextLine]:
        """Yield the reason for the minus sign in the first equation that subtracts a deceleration."""
        if self._is_sign_explained or line.principle != "constant_acceleration":
            return
        parts = split_terms(line.latex)
        for phase in illustration.phases if isinstance(illustration, VelocityGraph) else ():
            if phase.is_decelerating and any(
                operator == "-" and contains_symbols(term, phase.slope_latex[1:])
                for operator, term in zip(parts[1::2], parts[2::2], strict=True)
            ):
                self._is_sign_explained = True
                yield self._narrator.compose_line(
                    "board.deceleration_sign" + "_angular" * (not line.direction)
                )
                return

    def _select_illustration(
        self, index: int, illustrations: Sequence[Illustration | None]
    ) -> Illustration | None:
        """Return the line's own illustration, or else that of the nearest equation with no algebra between.

        A remark precedes the equation that it explains, unless it defines a symbol.
        """
        line = self._lines[index]
        earlier, later = range(index, -1, -1), range(index, len(self._lines))
        is_introduction = not line.latex and "symbol" not in line.arguments
        for indices in (later, earlier) if is_introduction else (earlier, later):
            for other in indices:
                other_line = self._lines[other]
                is_finished = other < index and bool(other_line.value_forms)
                if is_finished or (other_line.latex and not _is_starting_equation(other_line)):
                    break
                if illustrations[other]:
                    return illustrations[other]
        return None

    def _create_fields(
        self, sentences: Sequence[TextLine], illustration: Illustration | None = None
    ) -> dict[str, Any]:
        self._step_counts[self._section] += 1
        self._last_id = f"{self._section.lower()}.{self._step_counts[self._section]}"
        return {
            "id": self._last_id,
            "section": self._section,
            "sentences": tuple(map(self._part_names.replace_rope_noun, sentences)),
            "illustration": illustration,
            "variant_index": self._variant_index,
        }

    def _describe_remark(self, line: DerivedStep) -> list[TextLine]:
        if line.template.endswith("."):
            return split_sentences(line.reason)
        if (name := f"definitions.{line.template}") in load_templates(self._narrator.language_code):
            return [
                self._wording.compose_sentence(
                    name,
                    symbol=make_math_line(line.arguments["symbol"].strip("$")),
                    body=self._wording.describe_body(line),
                )
            ]
        return [self._wording.compose_sentence("board.reason", reason=line.reason)]

    def _create_formula_step(
        self, line: DerivedStep, illustration: Illustration | None, previous_number: int | None
    ) -> BoardStep:
        colors = self._symbols.assign_token_colors(line.latex, line.principle)
        fields: dict[str, Any] = {
            "reason": line.reason,
            "latex": line.latex,
            "number": line.number,
            "token_colors": colors,
        }
        if _is_starting_equation(line):
            stage = self._describe_stage(line)
            sentence, cues = self._wording.describe_equation(line, illustration, stage)
            if stage:
                fields["reason"] = (*line.reason, TextSpan(" ("), *stage, TextSpan(")"))
            if line.principle == "second_law" and line.direction:
                law = r"\Sigma F = 0" if line.latex.endswith("= 0") else r"\Sigma F = m a"
                fields["reason"] = (*line.reason, TextSpan(": "), *make_math_line(law))
            sentences = [sentence, *self._iterate_sign_sentences(line, illustration)]
            return EquationStep(**self._create_fields(sentences, illustration), **fields, term_cues=cues)
        self._section = "Solve"
        if line.reason:
            sentence = self._wording.describe_algebra(line, previous_number)
        else:
            sentence = self._wording.compose_sentence("board.same_formula")
        # A substitution transforms its destination, which it cites last.
        numbers = line.cited_numbers
        if destination := line.arguments.get("destination"):
            numbers = tuple(sorted(numbers, key=lambda number: f"({number})" != destination))
        source_ids = tuple(self._ids_by_number[number] for number in numbers if number in self._ids_by_number)
        return AlgebraStep(**self._create_fields([sentence]), **fields, source_ids=source_ids)

    def _describe_stage(self, line: DerivedStep) -> TextLine:
        """Return when the law `line` holds, if the solution has laws both across and outside a collision."""
        laws = [
            other for other in self._lines if other.principle in _CONSERVED_PRINCIPLES and other.times[1:]
        ]
        collision = find_collision(self._variant) if line in laws else None
        if not collision or collision.is_explosion:
            return ()

        def select_stage(law: DerivedStep) -> str:
            start, end = (state.time - collision.time for state in (law.times[0], law.times[-1]))
            tolerance = 1e-6 * collision.time
            if start >= -tolerance:
                return "during" if end <= tolerance else "after"
            return "before" * (end <= tolerance)

        stages = set(map(select_stage, laws))
        if (stage := select_stage(line)) and "during" in stages and len(stages) > 1:
            return self._narrator.compose_line(f"board.stage_{stage}")
        return ()

    def _iterate_evaluation_steps(self, line: DerivedStep, source_id: str) -> Iterator[BoardStep]:
        parts = split_terms(line.latex)
        symbol, value = parts[0], line.value_forms[-1] if line.value_forms else parts[-1]
        arguments = {"quantity": self._wording.describe_symbol(symbol), "value": make_math_line(value)}
        forms = line.value_forms[:-1] if line.answer_name else line.value_forms
        if forms:
            name = "board.numbers" if line.answer_name else "board.intermediate_value"
            numbers = [
                number for number, step_id in self._ids_by_number.items() if number and step_id == source_id
            ]
            if numbers and source_id != self._last_id:
                name, arguments["number"] = f"{name}_in_earlier", (TextSpan(str(numbers[0])),)
            step = create_substitution_step(
                self._create_fields([self._wording.compose_sentence(name, **arguments)]),
                self._clip.translator("Put in the numbers"),
                " = ".join([symbol, *forms]),
                self._symbols.assign_token_colors(symbol),
                source_id,
            )
            source_id = step.id
            yield step
        if line.answer_name:
            # An unknown key may have the symbol of a find.
            find_names = (name for name in self._clip.problem.finds if format_name_latex(name) == symbol)
            find_name = next(find_names, line.answer_name)
            arguments["quantity"] = (
                describe_answer(self._variant, find_name, self._narrator) or arguments["quantity"]
            )
            if not source_id and len(parts) == 1:
                sentence = self._wording.compose_sentence("board.simulated_answer", **arguments)
            elif direction := self._describe_direction(line):
                sentence = self._wording.compose_sentence(
                    "board.directed_answer", **arguments, direction=direction
                )
            else:
                sentence = self._wording.compose_sentence("board.answer", **arguments)
            latex = f"{symbol} = {value}"
            yield ResultStep(
                **self._create_fields(
                    [sentence, *iterate_interpretations(self._variant, find_name, self._narrator)]
                ),
                reason=() if source_id else line.reason,
                latex=latex,
                token_colors=("",) * len(list_tokens(latex)),
                name=line.answer_name,
                source_id=source_id,
            )

    def _describe_direction(self, answer: DerivedStep) -> TextLine:
        """Return the direction of an asked acceleration, if the second law has it as a component."""
        symbol = split_terms(answer.latex)[0]
        find, meaning = self._clip.problem.finds.get(answer.answer_name), self._symbols.get_meaning(symbol)
        if not (find and meaning and meaning.value > 0 and isinstance(find.expression, MomentQuantityRef)):
            return ()
        owner, quantity = find.expression.reference
        for line in self._lines:
            right = split_terms(line.latex)[-2:]
            if (
                quantity == "acceleration"
                and line.direction
                and line.template in _DIRECTION_NAMES
                and [body.lower() for body in line.bodies] == [owner.lower()]
                and right[0] == "="
                and self._symbols.classify_term(right[1], line.principle).kind == "inertial"
                and right[1].endswith(symbol)
                and not right[1].startswith("-")
            ):
                name = _DIRECTION_NAMES[line.template]
                if name == "slope":
                    name = "uphill" if line.direction.imag > 0 else "downhill"
                return self._narrator.compose_line(f"board.direction_{name}")
        return ()


def create_substitution_step(
    fields: Mapping[str, Any], reason: str, latex: str, symbol_colors: tuple[str, ...], source_id: str
) -> SubstitutionStep:
    """Return the step of `latex`, whose first tokens have `symbol_colors`."""
    colors = symbol_colors + ("",) * (len(list_tokens(latex)) - len(symbol_colors))
    return SubstitutionStep(
        **fields, reason=(TextSpan(reason),), latex=latex, token_colors=colors, source_id=source_id
    )
