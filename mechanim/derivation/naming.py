"""The choice of a distinct symbol for each variable that a derivation prints."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import sympy

from mechanim.derivation.sampling.inputs import LETTERS_BY_UNIT, add_latex_subscript
from mechanim.derivation.sampling.variables import Variable

# Literals get symbols if all have these units. Others are coefficients, as in (3 m/s³) t³.
_NAMED_LITERAL_UNITS = ("m", "kg", "N", "m/s", "rad", "rad/s")
_STANDARD_GRAVITIES = (9.8, 9.81)  # m/s²
# For an interval's variable whose letter already has another meaning.
_CHANGE_SYMBOLS = {
    **{"h": r"\Delta y", "y": r"\Delta y", "x": r"\Delta x", "d": "s"},
    **{"t": r"\Delta t", r"\theta": r"\Delta \theta"},
}


def choose_letters(variables: Sequence[Variable], fixed_names: Mapping[sympy.Symbol, str]) -> list[Variable]:
    """Return `variables` with a letter for each literal, and without subscripts that distinguish nothing."""
    variables = _number_bodies(variables, fixed_names)
    literals = [variable for variable in variables if variable.is_literal]
    has_named_literals = all(variable.unit in _NAMED_LITERAL_UNITS for variable in literals)
    taken = {*fixed_names.values(), *(variable.latex for variable in variables)}
    stem_counts = Counter(
        fixed_names.get(variable.symbol, variable.latex).partition("_")[0] for variable in variables
    )
    results = []
    for variable in variables:
        stem, _, subscript = variable.latex.partition("_")
        latex = variable.latex
        if variable.is_radius and stem in ("d", "x") and stem_counts[stem] == 1 and "r" not in taken:
            taken.add(latex := "r")
        elif _is_typed_gravity(variable) and "g" not in taken:
            taken.add(latex := "g")
        elif (
            ".stages_" in variable.formula_text
            and stem_counts[stem] == 1
            and re.fullmatch(r"\{?[2-9]\}?", subscript)
        ):
            latex = stem  # the index of a stage, when no other stage has this quantity
        elif variable.is_literal and has_named_literals:
            letter = LETTERS_BY_UNIT[variable.unit]
            is_alone = not stem_counts[letter] and sum(other.unit == variable.unit for other in literals) == 1
            options = (
                add_latex_subscript(letter, str(number or ""))
                for number in range(not is_alone, len(taken) + 2)
            )
            taken.add(latex := next(option for option in options if option not in taken))
        elif not variable.formula_text and variable.unit == "N" and re.fullmatch(r"[mM].*g", latex):
            latex = "T"  # a figure labels the tension from a load as its weight, m g
        elif (
            not variable.formula_text
            and variable.symbol not in fixed_names
            and _has_labeled_sibling(variable, variables)
        ):
            latex = add_latex_subscript(latex, variable.body_subscript)
        elif (
            not variable.formula_text
            and stem_counts[stem] == 1
            and re.fullmatch(r"\{?([mM]|\\text.*)\}?", subscript)
        ):
            latex = stem
        results.append(
            replace(variable, latex=latex, is_literal=variable.is_literal and not has_named_literals)
        )
    return results


def _has_labeled_sibling(variable: Variable, variables: Sequence[Variable]) -> bool:
    """Return whether the force `variable` is like N, while that on another body is like N₁."""
    return variable.unit == "N" and any(
        other.body_subscript not in ("", variable.body_subscript)
        and re.sub("[{}]", "", other.latex) == re.sub("[{}]", "", f"{variable.latex}_{other.body_subscript}")
        for other in variables
    )


def _is_typed_gravity(variable: Variable) -> bool:
    """Return whether `variable` is the acceleration of a stage in free fall, which the file types."""
    is_stage_acceleration = ".stages_" in variable.formula_text and variable.unit == "m/s²"
    return is_stage_acceleration and float(variable.values[0]) in _STANDARD_GRAVITIES


def _number_bodies(
    variables: Sequence[Variable], fixed_names: Mapping[sympy.Symbol, str]
) -> Sequence[Variable]:
    """Return `variables` with a number for each body's name, if other symbols already number the bodies."""
    pairs = {
        (variable.body_subscript, match[1])
        for variable in variables
        if r"\text" in variable.body_subscript
        and (match := re.search(r"_\D*([1-9])\}?$", fixed_names.get(variable.symbol, variable.latex)))
    }
    numbers = dict(pairs)
    if not 1 < len(pairs) == len(numbers) == len(set(numbers.values())):
        return variables
    pattern = re.compile("|".join(map(re.escape, numbers)))
    results = [
        replace(
            variable,
            latex=pattern.sub(lambda match: numbers[match[0]], variable.latex),
            body_subscript=numbers.get(variable.body_subscript, variable.body_subscript),
        )
        for variable in variables
    ]
    old_count, new_count = (
        len({re.sub("[{}]", "", variable.latex) for variable in group}) for group in (variables, results)
    )
    return results if new_count == old_count else variables


def _rename_intervals(variables: Sequence[Variable], names: Mapping[str, str]) -> list[Variable]:
    """Return `variables` with a symbol such as Δy for an interval's variable whose letter is in `names`."""
    stems = {name.partition("_")[0] for name in names.values()}
    unnamed = [variable for variable in variables if str(variable.symbol) not in names]
    counts = Counter(variable.latex for variable in unnamed)
    results = []
    for variable in variables:
        latex = variable.latex
        subscripts = {other.body_subscript for other in unnamed if other.latex == latex}
        is_distinct = counts[latex] == len(subscripts)
        if variable in unnamed and variable.is_interval and latex in names.values() and is_distinct:
            latex = _CHANGE_SYMBOLS.get(latex, latex)
            if latex in stems:
                latex = add_latex_subscript(latex, str(variable.time_index))
        results.append(replace(variable, latex=latex))
    return results


def _is_final(variable: Variable, variables: Sequence[Variable]) -> bool:
    """Return whether no other of `variables` is later than `variable`, or may follow it at an impact."""
    others = [other for other in variables if other is not variable and not other.formula_text]
    return not variable.is_interval and not any(
        (other.time_index or 0) > (variable.time_index or 0)
        or (
            (other.latex, other.axis) == (variable.latex, variable.axis)
            and other.body_subscript in ("", variable.body_subscript)
            and other.time_index in (None, variable.time_index)
        )
        for other in others
    )


def allocate_names(variables: Sequence[Variable], fixed_names: Mapping[sympy.Symbol, str]) -> dict[str, str]:
    """Return the LaTeX by a symbol's name, with only the subscripts that distinguish it from the others."""
    names = {
        str(variable.symbol): fixed_names.get(variable.symbol, variable.latex)
        for variable in variables
        if variable.formula_text or variable.symbol in fixed_names
    }
    taken = {*names.values(), *fixed_names.values()}
    variables = _rename_intervals(variables, names)
    free = [variable for variable in variables if str(variable.symbol) not in names]
    counts = Counter((variable.latex, variable.axis) for variable in variables)
    for variable in free:
        siblings = [
            other
            for other in variables
            if (other.latex, other.axis) == (variable.latex, variable.axis) and not other.formula_text
        ]
        times = sorted({other.time_index for other in siblings if other.time_index is not None})
        time = (
            ""
            if variable.time_index is None or (variable.unit == "N" and len(times) == 1)
            else "0"
            if not variable.time_index
            else "f"
            if _is_final(variable, variables) and times in ([0, variable.time_index], [variable.time_index])
            else str(variable.time_index)
        )
        has_body = len({other.body_subscript for other in siblings} - {""}) > 1
        is_ambiguous_in_time = (
            sum(not has_body or other.body_subscript == variable.body_subscript for other in siblings) > 1
        )
        subscripts = [
            variable.body_subscript * has_body + time * is_ambiguous_in_time
            if counts[variable.latex, variable.axis] > 1
            else "",
            variable.body_subscript * has_body + time,
            *map(str, range(1, len(variables) + len(fixed_names) + 1)),
        ]
        options = (
            add_latex_subscript(add_latex_subscript(variable.latex, subscript), variable.axis)
            for subscript in subscripts
        )
        names[str(variable.symbol)] = name = next(option for option in options if option not in taken)
        taken.add(name)
    return names
