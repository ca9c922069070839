"""Formatting of a clip's given values, unknowns and results for a handout."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from mechanim.analysis.labels import (
    format_formula_value,
    format_placeholder,
    is_answer_formula,
    is_answer_key,
)
from mechanim.analysis.variants import SolvedVariant, format_variant_names
from mechanim.clip.claims.concealed_names import Definition
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.text.equations import format_name_latex
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import Placeholder, TextSpan
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.problems.variables import Formula
from mechanim_physics.schema.field_types import IntegerField, NumberField, format_key_label, normalize_name
from mechanim_physics.schema.key_paths import FieldEntry

_NON_PHYSICAL_KEYS = ("duration", "seed")


def format_given_values(variants: Sequence[SolvedVariant]) -> list[TextLine]:
    """Return the lines common to all `variants`, then one line for each variant with its other values."""
    lines_by_variant = [list(_iterate_given_lines(variant)) for variant in variants]
    common_lines = [line for line in lines_by_variant[0] if all(line in lines for lines in lines_by_variant)]
    return common_lines + [
        (*name.runs, TextSpan(": "), *_join_lines(specific_lines, "; "))
        for name, lines in zip(format_variant_names(variants, is_asking=True), lines_by_variant, strict=False)
        if (specific_lines := [line for line in lines if line not in common_lines])
    ]


def format_unknown_names(variant: SolvedVariant) -> list[TextLine]:
    """Return one line with the names of the requested results, or no line if there are none."""
    return (
        [_join_lines([(_format_name(variant, name),) for name in variant.solution.requested_results], ", ")]
        if variant.solution.requested_results
        else []
    )


def format_result_values(variants: Sequence[SolvedVariant]) -> list[TextLine]:
    """Return a line "name = value" for each requested result of each of `variants`."""
    lines: list[TextLine] = []
    for variant in variants:
        variant_prefix = (
            ()
            if variant.variant_index is None
            else (*variant.format_static_label("variant").runs, TextSpan(": "))
        )
        for name, result in variant.solution.requested_results.items():
            value = Formula(float(variant.lab_trajectory.results[name] or 0), result.unit)
            lines.append(
                (
                    *variant_prefix,
                    _format_name(variant, name),
                    TextSpan(f" = {format_formula_value(variant.clip, variant.solution, name, value)}"),
                )
            )
    return lines


def _format_name(variant: SolvedVariant, name: str) -> TextSpan:
    problem = variant.clip.problem
    if name in (*problem.given, *problem.finds):
        return TextSpan(format_name_latex(name), is_math=True)
    *owners, key = name.split(".")
    return TextSpan(
        " ".join(
            [
                *(f"{format_key_label(owner)}:" for owner in owners),
                variant.clip.translator(format_key_label(key)),
            ]
        )
    )


def _iterate_given_lines(variant: SolvedVariant) -> Iterator[TextLine]:
    clip = variant.clip
    for name in clip.problem.given:
        formula = clip.problem.parse_formula(name)
        is_data = clip.concealed_names.is_given_data(Definition("given", name))
        if is_data and not is_answer_formula(clip, variant.solution, name, formula):
            yield (
                _format_name(variant, name),
                TextSpan(f" = {format_formula_value(clip, variant.solution, name, formula)}"),
            )
    given_entries = [
        (name, entry) for name, entry in variant.entries.items() if _is_given_entry(variant, name, entry)
    ]
    for owner, owner_entries in groupby(given_entries, lambda item: item[0].rpartition(".")[0]):
        values = [
            f"{clip.translator(format_key_label(str(entry.path[-1])))} "
            + format_placeholder(replace(clip, formulas={}), variant.solution, Placeholder(name, ""))
            for name, entry in owner_entries
        ]
        if owner:
            is_capitalized = clip.style.language == "german"
            joined_values = ", ".join(
                value if is_capitalized else value[0].lower() + value[1:] for value in values
            )
            values = [f"{_get_owner_name(variant, owner)}: {joined_values}"]
        yield from ((TextSpan(value),) for value in values)
    if not clip.labels[STATEMENT_LABEL]:  # a statement describes the conditions itself
        yield from ((TextSpan(condition.text),) for condition in clip.problem.conditions)


def _get_owner_name(variant: SolvedVariant, owner: str) -> str:
    names = (
        variant.format_body_name(body, is_asking=True).plain_text
        for body in variant.grouped_trajectory.bodies
        if normalize_name(body.name) == owner
    )
    return next(names, "") or variant.clip.translator(format_key_label(owner))


def _is_given_entry(variant: SolvedVariant, name: str, entry: FieldEntry) -> bool:
    if (
        entry.raw_value is None
        or name in _NON_PHYSICAL_KEYS
        or is_answer_key(variant.clip, variant.solution, name)
    ):
        return False
    identifiers = (
        re.findall(r"[^\W\d]\w*", extract_formula_text(entry.raw_value))
        if is_formula(entry.raw_value)
        else []
    )
    depends_on_given = any(
        identifier in variant.clip.problem.given for identifier in identifiers
    )  # then the line of that given covers it
    is_named_position = isinstance(entry.value, str)  # such as "top", which the figure shows
    return (
        isinstance(entry.field_type, NumberField | IntegerField)
        and not depends_on_given
        and not is_named_position
    )


def _join_lines(lines: Sequence[TextLine], separator: str) -> TextLine:
    return tuple(span for line in lines for span in (TextSpan(separator), *line))[1:]
