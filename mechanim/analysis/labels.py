"""Label formatting: substitution of values into a clip's label templates."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from mechanim.analysis.asked_values import Magnitude, evaluate_magnitudes
from mechanim.clip.claims.concealed_names import Definition
from mechanim.clip.loader import STATEMENT_LABEL, Clip, get_label_key
from mechanim.text.caption import Caption
from mechanim.text.colors import ensure_contrast
from mechanim.text.preprocessing.articles import has_english_words
from mechanim.text.templates import Placeholder, TextSpan, fill_template, parse_template
from mechanim_physics import InputError
from mechanim_physics.errors import prefix_error_keys
from mechanim_physics.expressions.tree import FunctionCall, Variable
from mechanim_physics.problems.conditions import is_number
from mechanim_physics.problems.problem import has_unknown_or_formula
from mechanim_physics.problems.solver import ProblemSolution
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.problems.variables import Formula
from mechanim_physics.schema.field_types import NumberField, normalize_name
from mechanim_physics.schema.key_paths import FieldEntry
from mechanim_physics.schema.number_format import append_unit
from mechanim_physics.schema.number_parser import Numeral, parse_numeral
from mechanim_physics.schema.units.conversion import parse_numeral_unit

_REMOVED_MARKER = "\0"  # substituted for a removed result
# The marker, with the punctuation around it.
_REMOVED_PATTERN = re.compile(rf"[\s:=≈,;–—(\[-]*\u200e?{_REMOVED_MARKER}\u200e?[\s:,;–—)\]]*")
_MAX_RAW_DIGITS = 12  # a longer numeral is pasted from a calculator, and is rounded

LocalValue = (
    tuple[float | str, str] | Placeholder
)  # a value with its unit, or an alias of another placeholder


def build_caption(
    clip: Clip, solution: ProblemSolution, name: str, local_values: Mapping[str, LocalValue] = {}
) -> Caption:
    """Return the label `name` with its placeholders filled. `local_values` apply to this label only."""
    key = get_label_key(name)
    # In a default label, a placeholder refers to the key even if a given has the same name.
    if name not in clip.explicit_labels and clip.formulas:
        clip = replace(clip, formulas={})
    format_value = partial(format_placeholder, clip, solution, local_values=local_values)
    with prefix_error_keys(key):
        spans = _fill_template(clip, name, format_value)
    masked_spans = _fill_template(
        clip,
        name,
        lambda placeholder: (
            "?" if is_answer(clip, solution, placeholder, local_values) else format_value(placeholder)
        ),
    )
    return Caption(
        key,
        spans,
        clip.style.font,
        masked_spans if masked_spans != spans and not clip.should_show_answers else (),
        value_names=frozenset(
            _resolve_value_name(clip, part, local_values)
            for part in parse_template(clip.labels[name])
            if isinstance(part, Placeholder)
        ),
    )


def _resolve_value_name(clip: Clip, placeholder: Placeholder, local_values: Mapping[str, LocalValue]) -> str:
    name = normalize_name(placeholder.name)
    if isinstance(alias := local_values.get(name), Placeholder):
        return alias.name
    return placeholder.name if placeholder.name in clip.formulas else name


def build_key_value_caption(clip: Clip, solution: ProblemSolution, key: str) -> Caption:
    """Return " = " and the value of the `[physics]` key `key`, whose name need not be a valid placeholder."""
    label = "show.givens"
    clip = replace(clip, labels={label: " = {value}"})
    return build_caption(clip, solution, label, {"value": Placeholder(key, "")})


def remove_minus_sign(caption: Caption) -> Caption:
    """Return `caption` without the minus sign of its value."""
    runs = (
        span if span.is_math else span._replace(text=re.sub(r"(^|= )−", r"\1", span.text))
        for span in caption.runs
    )
    return caption._replace(runs=tuple(runs))


def build_caption_without_results(clip: Clip, solution: ProblemSolution, name: str) -> Caption:
    """Return the label `name` with its answers removed: `In air: {range}` gives `In air`."""
    caption = build_caption(clip, solution, name)
    if not caption.masked_runs:
        return caption
    spans = _fill_template(
        clip,
        name,
        lambda placeholder: (
            _REMOVED_MARKER
            if is_answer(clip, solution, placeholder)
            else format_placeholder(clip, solution, placeholder)
        ),
    )
    kept_spans = [
        span if span.is_math else span._replace(text=_REMOVED_PATTERN.sub(" ", span.text)) for span in spans
    ]
    kept_spans[0] = kept_spans[0]._replace(text=kept_spans[0].text.lstrip())
    kept_spans[-1] = kept_spans[-1]._replace(text=kept_spans[-1].text.rstrip())
    return Caption(caption.key, tuple(span for span in kept_spans if span.text), caption.font)


def _fill_template(clip: Clip, name: str, format_value: Callable[[Placeholder], str]) -> tuple[TextSpan, ...]:
    adjust_color = partial(ensure_contrast, clip.theme.background)
    wording = f"{clip.labels[name]} {clip.labels.get(STATEMENT_LABEL, '')}"
    is_english = clip.translator.language_code == "en" and has_english_words(wording)
    return tuple(
        span.with_mapped_colors(adjust_color)
        for span in fill_template(clip.labels[name], format_value, clip.formulas, is_english)
    )


def is_answer(
    clip: Clip,
    solution: ProblemSolution,
    placeholder: Placeholder,
    local_values: Mapping[str, LocalValue] = {},
) -> bool:
    """Return whether `placeholder` is a result, an unknown or an asked value, or would reveal one."""
    name = normalize_name(placeholder.name)
    if name in local_values:
        return isinstance(alias := local_values[name], Placeholder) and is_answer(clip, solution, alias)
    if placeholder.name in clip.formulas:
        return is_answer_formula(clip, solution, placeholder.name, clip.formulas[placeholder.name])
    return name in clip.system.results or is_answer_key(clip, solution, name)


def is_answer_formula(clip: Clip, solution: ProblemSolution, text: str, formula: Formula) -> bool:
    """Return whether `formula`, whose source is `text`, is an answer or would reveal one."""
    names = clip.concealed_names
    if solution.is_answer(formula.expression):
        return True
    if definition := names.resolve_name(text):
        return _is_answer_definition(clip, solution, definition, evaluate_magnitudes([formula], solution))
    return names.is_formula_concealed(text) or _is_equal_to_answer(
        clip, solution, evaluate_magnitudes([formula], solution)
    )


def is_answer_key(clip: Clip, solution: ProblemSolution, name: str) -> bool:
    """Return whether the `[physics]` key `name` is an answer or would reveal one."""
    entry = solution.evaluator.entries.get(name)
    if entry is None or entry.is_table:
        return False
    definition = Definition("physics", name)
    return solution.is_answer_key(name) or _is_answer_definition(
        clip, solution, definition, get_key_magnitudes(entry)
    )


def get_key_magnitudes(entry: FieldEntry) -> list[Magnitude]:
    """Return the magnitude of a scalar `entry`, or the components and the norm of a vector."""
    values = entry.value if isinstance(entry.value, tuple) else (entry.value,)
    if not values or not all(isinstance(component, float) for component in values):
        return []
    return [Magnitude.from_value(component, entry.unit) for component in {*values, math.hypot(*values)}]


def _is_answer_definition(
    clip: Clip, solution: ProblemSolution, definition: Definition, magnitudes: Sequence[Magnitude]
) -> bool:
    names = clip.concealed_names
    return names.is_concealed(definition) or (
        not names.is_given_data(definition) and _is_equal_to_answer(clip, solution, magnitudes)
    )


def _is_equal_to_answer(clip: Clip, solution: ProblemSolution, magnitudes: Sequence[Magnitude]) -> bool:
    formulas = [
        *clip.problem_formulas,
        *(formula for asked in clip.asked_formulas for formula in asked.values()),
    ]
    answers = evaluate_magnitudes(formulas, solution)
    return any(
        magnitude.is_close(answer) for magnitude in magnitudes if magnitude.value for answer in answers
    )


def format_placeholder(
    clip: Clip,
    solution: ProblemSolution,
    placeholder: Placeholder,
    local_values: Mapping[str, LocalValue] = {},
) -> str:
    """Return the text, with its unit, of a given, a key of `[physics]`, a result or a formula."""
    name = normalize_name(placeholder.name)
    if name in local_values:
        alias = local_values[name]
        if isinstance(alias, Placeholder):
            return format_placeholder(clip, solution, alias._replace(format_spec=placeholder.format_spec))
        return _format_computed_value(clip, *alias, placeholder.format_spec, is_given=name == "mass")
    if placeholder.name in clip.formulas:
        return format_formula_value(
            clip, solution, placeholder.name, clip.formulas[placeholder.name], placeholder.format_spec
        )
    entry = solution.evaluator.entries.get(name)
    if entry and entry.raw_value is not None and not has_unknown_or_formula(entry.raw_value):
        return _format_key_value(clip, entry, placeholder.format_spec)
    if (
        entry
        and is_formula(entry.raw_value)
        and (given := extract_formula_text(entry.raw_value)) in clip.problem.given
    ):
        raw_value: Any = clip.problem.given[given]
        if (
            not has_unknown_or_formula(raw_value)
            and not parse_numeral(str(raw_value)).unit
            and entry.unit != "deg"
        ):
            return format_raw_value(clip, raw_value, entry.unit, placeholder.format_spec)
        return format_formula_value(
            clip, solution, given, clip.problem.parse_formula(given), placeholder.format_spec
        )
    value: Any
    if name in clip.system.results:
        value, unit = solution.evaluator.trajectory.results[name], clip.system.results[name].unit
    elif name == "duration":
        value, unit = solution.trajectory.duration, "s"
    else:
        assert entry is not None
        value, unit = entry.value, entry.unit
    if entry and isinstance(value, FunctionCall | Variable):  # a time-varying formula
        return str(entry.raw_value).lstrip("= ")
    if value is None or value != value:
        raise InputError.at("", f"{{{name}}} has no value in this run. Leave it out of the label.")
    if isinstance(value, tuple):
        return format_vector_value(clip, value, unit, None, placeholder.format_spec)
    if text := _format_in_requested_unit(clip, solution, name, placeholder.format_spec):
        return text
    is_given = (
        entry is not None and entry.raw_value is None and name not in ("duration", *clip.system.results)
    )
    return _format_computed_value(
        clip,
        value.replace("_", " ") if isinstance(value, str) else value,
        unit,
        placeholder.format_spec,
        is_given,
    )


def format_formula_value(
    clip: Clip, solution: ProblemSolution, text: str, formula: Formula, format_spec: str = ""
) -> str:
    """Return the value of `formula` with its unit. If `text` names a given, keep the given's notation."""
    raw_value: Any = clip.problem.given.get(text)
    if raw_value is not None and not has_unknown_or_formula(raw_value):
        numeral = parse_numeral(str(raw_value))
        return append_unit(_format_numeral(clip, numeral, format_spec), numeral.unit.replace("*", "·"))
    try:
        value = solution.evaluator.evaluate_scalar(formula.expression)
    except InputError as error:
        raise InputError.at("", f"{{{text}}}: {error}") from None
    return _format_in_requested_unit(clip, solution, text, format_spec) or clip.number_style.format_si_value(
        value, formula.unit, format_spec
    )


def _format_in_requested_unit(clip: Clip, solution: ProblemSolution, name: str, format_spec: str) -> str:
    """Return the unknown `name` in its explicit unit, as in "? km/h", or "" if it has none."""
    for unknown, value in zip(clip.problem.unknowns, solution.unknown_values, strict=True):
        if unknown.name == name and unknown.has_explicit_unit:
            return clip.number_style.format_unconverted_value(
                value / unknown.unit_size, unknown.unit, format_spec
            )
    return ""


def format_comparable_values(
    clip: Clip, name: str, unit: str, values: Sequence[float], expected: float
) -> list[str]:
    """Return possible `values` of `name` in the SI `unit`, in the display unit of `expected` ≠ 0."""
    display_value, display_unit = clip.number_style.convert_value(expected, unit)
    unit_size = expected / display_value
    for unknown in clip.problem.unknowns:
        if unknown.name == name and unknown.has_explicit_unit:
            unit_size, display_unit = unknown.unit_size, unknown.unit
    return [clip.number_style.format_answer_value(value / unit_size, display_unit) for value in values]


def _format_key_value(clip: Clip, entry: FieldEntry, format_spec: str) -> str:
    if (
        isinstance(entry.value, tuple)
        and entry.unit
        and all(isinstance(component, float) for component in entry.value)
    ):
        return format_vector_value(clip, entry.value, entry.unit, entry.raw_value, format_spec)
    if isinstance(entry.value, tuple):
        return ", ".join(map(str, entry.value))
    if not isinstance(entry.value, float) or not isinstance(entry.field_type, NumberField):
        return str(entry.value).replace("_", " ")
    if (
        isinstance(entry.raw_value, str)
        and entry.raw_value.strip().isalpha()
        and not is_number(entry.raw_value)
    ):
        return entry.raw_value.strip()  # a direction, such as up
    if isinstance(entry.raw_value, str) or entry.unit not in clip.number_style.units:
        return format_raw_value(clip, entry.raw_value, entry.unit, format_spec)
    return clip.number_style.format_si_value(entry.value, entry.unit, format_spec)


def _format_computed_value(clip: Clip, value: object, unit: str, format_spec: str, is_given: bool) -> str:
    if not isinstance(value, float):
        return str(value)
    # A default such as 1.225 kg/m³ is a given, and is not rounded like a result.
    is_round = is_given and unit not in clip.number_style.units and float(f"{value:.5g}") == value
    return clip.number_style.format_si_value(value, unit, format_spec or (".5g" if is_round else ""))


def format_raw_value(clip: Clip, raw_value: str | float, unit: str, format_spec: str = "") -> str:
    """Return `raw_value` in its original notation and unit, or in `unit` if it has none."""
    number, raw_unit = _split_raw_value(clip, raw_value, unit, format_spec)
    return append_unit(number, raw_unit)


def _split_raw_value(clip: Clip, raw_value: str | float, unit: str, format_spec: str) -> tuple[str, str]:
    numeral = parse_numeral(f"{raw_value:.9g}" if type(raw_value) is float else str(raw_value))
    return _format_numeral(clip, numeral, format_spec), parse_numeral_unit(numeral, unit).spelling.replace(
        "*", "·"
    )


def _format_numeral(clip: Clip, numeral: Numeral, format_spec: str) -> str:
    if format_spec or len(re.sub(r"^\D*[0.]*|\D", "", numeral.display_text)) > _MAX_RAW_DIGITS:
        return clip.number_style.format_unconverted_value(
            numeral.value, "", format_spec or clip.long_numeral_format
        )
    return clip.number_style.format_literal(numeral.display_text)


def format_vector_value(
    clip: Clip, values: Sequence[float], unit: str, raw_value: Any, format_spec: str = ""
) -> str:
    """Return the text of a vector or list, in the notation of `raw_value` if that uses a single unit."""
    number_style = clip.number_style
    raw_components = (
        [] if raw_value is None else list(raw_value if isinstance(raw_value, list | tuple) else [raw_value])
    )
    raw_components = (raw_components + [0] * len(values))[: len(values)] if raw_components else []
    numbers = [_split_raw_value(clip, component, unit, format_spec) for component in raw_components]
    units = {spelling for (_, spelling), value in zip(numbers, values, strict=False) if value}
    keeps_raw_unit = unit not in number_style.units or any(
        isinstance(component, str) for component in raw_components
    )
    if len(units) == 1 and keeps_raw_unit:
        return number_style.format_tuple([number for number, _ in numbers], units.pop())
    unit_name, unit_size = number_style.units.get(unit, (unit, 1.0))
    format_spec = format_spec or (".9g" if raw_components and unit not in number_style.units else "")
    return number_style.format_tuple(
        [number_style.format_unconverted_value(value / unit_size, "", format_spec) for value in values],
        unit_name,
    )
