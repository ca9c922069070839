"""Parsing and validation of the placeholders in a label."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from mechanim.text.templates import Placeholder, parse_template
from mechanim_physics.errors import InputError
from mechanim_physics.expressions.parser import NAME_PATTERN
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.variables import Formula
from mechanim_physics.schema.field_types import normalize_name


class NarrationTemplate(NamedTuple):
    """A step's words. Its formulas are not the clip's, so they change neither the run nor the picture."""

    text: str
    formulas: Mapping[str, Formula]


def parse_label_formulas(label: str, problem: Problem, value_names: Collection[str]) -> dict[str, Formula]:
    """Return the formulas of the placeholders in `label`, by their text.

    `value_names` are the placeholders that need no formula: keys, results and label-specific values.
    """
    formulas = {}
    for part in parse_template(label):
        if isinstance(part, Placeholder):
            is_user_defined = part.name in (*problem.given, *problem.finds, *problem.symbol_table.step_terms)
            if is_user_defined or (
                normalize_name(part.name) not in value_names and _is_formula_placeholder(part, problem)
            ):
                formulas[part.name] = _parse_placeholder_formula(part, problem)
        elif part.is_math:
            # Braces that are not a command's argument have no effect in LaTeX, so this is a placeholder.
            for name in re.findall(r"(?:^|[=≈<>+-]|\\approx)\s*\{([\w.]+)(?::[^{}]*)?\}", part.text):
                if name in (*value_names, *problem.given, *problem.finds) or name.startswith("final."):
                    raise InputError.at("", f"a value goes outside the math, as in '$x$ = {{{name}}}'.")
    return formulas


def _is_formula_placeholder(placeholder: Placeholder, problem: Problem) -> bool:
    """Return whether `placeholder` is a formula. `{1, 2}`, `{x + y}` and `{the range}` are literal text."""
    if not placeholder.fallback_text:
        return True
    has_adjacent_words = re.search(rf"(?<![\w.]){NAME_PATTERN}(?:, ?| )[^\W\d]", placeholder.name)
    return not has_adjacent_words and any(
        map(problem.symbol_table.is_likely_symbol, re.findall(NAME_PATTERN, placeholder.name))
    )


def _parse_placeholder_formula(placeholder: Placeholder, problem: Problem) -> Formula:
    try:
        return problem.parse_formula(placeholder.name)
    except InputError as error:
        if not placeholder.fallback_text and "-" in placeholder.name:  # "-" may also stand for "_" in a name
            with suppress(InputError):
                return problem.parse_formula(normalize_name(placeholder.name))
        reason, _, location = str(error).partition("\n")
        lines = [
            f"{{{placeholder.name}}}: {reason} To show the braces, write {{{{{placeholder.name}}}}}.",
            location,
        ]
        raise InputError.at("", "\n".join(lines) if placeholder.fallback_text else lines[0]) from None
