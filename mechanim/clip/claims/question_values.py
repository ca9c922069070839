"""Resolution of the values that a pause's question asks for."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from mechanim.clip.claims.concealed_names import ConcealedNames
from mechanim.clip.schema import Pause
from mechanim.clip.solution_steps import SolutionStep, StepEquation
from mechanim.text.templates import Placeholder, parse_template
from mechanim_physics.errors import InputError
from mechanim_physics.problems.problem import Problem, has_unknown_or_formula
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.problems.variables import Formula
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.key_paths import collect_entries


def resolve_asked_values(pause: Pause, problem: Problem) -> dict[str, Formula]:
    """Return the asked formulas by their text: `asks`, else those in `answer`, else the only `[find]`.

    An `answer` that has computed values may also quote given data, which is then not asked.
    """
    formulas = _find_asked_formulas(pause, problem)
    if pause.has_auto_choices and len(formulas) != 1:
        names = f"this asks for {', '.join(formulas)}" if formulas else "none is named"
        raise InputError.at("", f'choices = "auto" needs one value, but {names}. Name it, as in asks = "a".')
    return formulas


def _find_asked_formulas(pause: Pause, problem: Problem) -> dict[str, Formula]:
    if pause.is_field_set("asks"):
        texts = [extract_formula_text(str(raw_value)) for raw_value in pause.asks]
        return {text: problem.parse_formula(text) for text in texts}
    answer_formulas = find_placeholder_formulas(pause.answer, problem)
    computed_formulas = {
        text: formula for text, formula in answer_formulas.items() if not is_given_data(text, problem)
    }
    return computed_formulas or answer_formulas or (dict(problem.finds) if len(problem.finds) == 1 else {})


def build_concealed_names(
    problem: Problem,
    statement: str,
    steps: Sequence[SolutionStep],
    pauses: Sequence[Pause],
    asked_formulas: Sequence[Mapping[str, Formula]],
) -> ConcealedNames:
    """Return the concealed definitions of `problem`, given the `asked_formulas` of each of `pauses`.

    Given data is concealed only if `[find]`, a solution step or `asks` names it.
    """
    asked_texts = [
        text
        for pause, formulas in zip(pauses, asked_formulas, strict=True)
        for text in formulas
        if pause.is_field_set("asks") or not is_given_data(text, problem)
    ]
    asked_texts += [equation.expected_text for equation in select_asked_equations(statement, steps)]
    stated_texts = _find_placeholder_names([statement, *(pause.text for pause in pauses)])
    return ConcealedNames(problem, [*problem.finds, *asked_texts], stated_texts)


def select_asked_equations(statement: str, steps: Sequence[SolutionStep]) -> list[StepEquation]:
    """Return the equations of `steps` if there is a problem `statement`, since students must solve those."""
    return [step.equation for step in steps if step.equation and statement]


def _find_placeholder_names(templates: Iterable[str]) -> list[str]:
    return [
        part.name
        for template in templates
        for part in parse_template(template)
        if isinstance(part, Placeholder)
    ]


def find_placeholder_formulas(template: str, problem: Problem) -> dict[str, Formula]:
    """Return the numeric placeholders of `template` as formulas, by their text."""
    formulas = {}
    for name in _find_placeholder_names([template]):
        with suppress(InputError):  # the placeholder is plain text or a non-numeric key
            formulas[name] = problem.parse_formula(name)
    return formulas


def is_given_data(name: str, problem: Problem) -> bool:
    """Return whether `name` is a given or a key with a literal or default value, or an alias of one."""
    if name in problem.given:
        return not has_unknown_or_formula(problem.given[name])
    entry = collect_entries(problem.initial_parameters, problem.physics).get(normalize_name(name))
    if entry is None or name in problem.finds or normalize_name(name) in problem.system.results:
        return False
    if is_formula(entry.raw_value) and (alias := extract_formula_text(entry.raw_value)) in problem.given:
        return is_given_data(alias, problem)
    return not has_unknown_or_formula(entry.raw_value)
