"""Detection of numbers that are typed into a clip's wording, and that other values would make false."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from mechanim.analysis.claims.numeric_choices import parse_quantity
from mechanim.clip import Clip
from mechanim.clip.loader import get_label_key
from mechanim.text.templates import TextSpan, parse_template
from mechanim.versions.version import Version
from mechanim_physics import InputError
from mechanim_physics.problems.problem import has_unknown_or_formula
from mechanim_physics.schema.number_parser import normalize_typography, parse_numeral
from mechanim_physics.schema.units.conversion import convert_unit_to_si

_EXACT_TOLERANCE = 1e-6  # relative
_MAX_UNIT_WORDS = 4  # as in "meters per second squared"
_NUMBER_WORDS = {
    word: str(number)
    for words, numbers in (
        ("one two three four five six seven eight nine ten eleven twelve fifteen", [*range(1, 13), 15]),
        ("twenty thirty forty fifty sixty seventy eighty ninety", range(20, 100, 10)),
    )
    for word, number in zip(words.split(), numbers, strict=True)
}
_NUMBER_PATTERN = re.compile(
    r"(?<![A-Za-zΑ-ω\d_.,^/])(?:\d+(?:[.,]\d+| \d{3}\b)*|\.\d+)(?:(?:e| ?[×x·*] ?10\^)[-+]?\d+|/\d+)?"
    rf"|\b(?i:{'|'.join(_NUMBER_WORDS)})\b"
)
_REPLACEMENTS = (  # of numbering and of LaTeX
    (r"(?im)^\s*\d+[.)] |\b(?:problem|exercise|question|example|figure|chapter|week|page) [\d.]+", "; "),
    (r"\\ang\{([^{}]*)\}", r"\1°"),
    (r"\^\s*\{?\\circ\}?|\\degree", "°"),
    (r"\\times|\\cdot", "·"),
    (r"\\(?:text\w*|mathrm|rm|SI|si|qty|unit|num)\b|\\[,;:! ]|~|\}\{", " "),
    (r"\\(?=%)|[{}]", ""),
)


class _Value(NamedTuple):
    magnitude: float  # in SI
    unit: str
    is_exact: bool  # an input, which the wording would not round


class _Occurrence(NamedTuple):
    """A typed number that equals the value `name` in the file's own version."""

    key: str
    text: str
    name: str
    magnitude: float  # in SI
    tolerance: float  # absolute


class TypedNumbers:
    """The numbers in the wording of `original` that spell out a varied value or a result."""

    def __init__(self, original: Version) -> None:
        texts = [
            (key, number, following_text)
            for key, text in _iterate_wording(original.clip)
            for number, following_text in _iterate_numbers(text)
            if not _is_choice_threshold(original.clip, key, number)
        ]
        self._occurrences = [
            occurrence
            for name, value in (_evaluate_values(original, original.clip) if texts else {}).items()
            for key, number, following_text in texts
            if (occurrence := _match_value(key, number, following_text, name, value))
        ]
        self._clip = original.clip

    def check_version(self, version: Version) -> None:
        """Raise InputError if a typed number is false in `version`."""
        values = _evaluate_values(version, self._clip) if self._occurrences else {}
        for key, text, name, magnitude, tolerance in self._occurrences:
            if name in values and abs(values[name].magnitude - magnitude) > tolerance:
                raise InputError.at(
                    key,
                    f'"{text}" is typed here, but {name} changes with [vary]. Write {{{name}}} in its place, '
                    "outside any $math$. If it means something else, put that value in braces, or reword it.",
                )


def _iterate_wording(clip: Clip) -> Iterator[tuple[str, str]]:
    """Yield the key and the literal text of each template that a version shows."""
    templates = [
        (get_label_key(name), variant.labels.get(name, ""))
        for variant in clip.variants or (clip,)
        for name in sorted(variant.explicit_labels)
    ]
    templates += [(f"{step.key}.text", step.text) for step in clip.solution_steps]
    for key, template in templates:
        parts = parse_template(template)
        text = "".join(part.text if isinstance(part, TextSpan) else " ; " for part in parts)
        for pattern, replacement in _REPLACEMENTS:
            text = re.sub(pattern, replacement, text)
        yield key, normalize_typography(text)


def _iterate_numbers(text: str) -> Iterator[tuple[str, str]]:
    """Yield each number in `text`, and the text after it."""
    for match in _NUMBER_PATTERN.finditer(text):
        yield match[0], text[match.end() :]
        if re.fullmatch(r"\d+[.,]\d{3}", match[0]):  # the separator may group thousands
            yield re.sub("[.,]", " ", match[0]), text[match.end() :]


def _is_choice_threshold(clip: Clip, key: str, number: str) -> bool:
    """Return whether `number` is also in the `when` of the choice at `key`, which then checks it."""
    predicates = (clip.variants or (clip,))[0].claims.choice_conditions.get(f"{key}.when", ())
    thresholds = (text for predicate in predicates for text in _NUMBER_PATTERN.findall(predicate.text))
    return _parse_number(number) in {*map(_parse_number, thresholds)}


def _parse_number(text: str) -> float | None:
    with suppress(InputError):
        return parse_numeral(_NUMBER_WORDS.get(text.lower(), text)).value
    return None


def _evaluate_values(version: Version, original: Clip) -> dict[str, _Value]:
    """Return the values that can change between the versions of `original`, by placeholder name."""
    clip, evaluator = version.variants[0].clip, version.variants[0].solution.evaluator
    problem = clip.problem
    names = [
        *original.ranges,
        *(name for name in problem.given if has_unknown_or_formula(problem.given[name])),
    ]
    values = {}
    for name in names:
        with suppress(InputError):  # an omitted key may have no value
            formula = problem.parse_formula(name)
            magnitude = abs(evaluator.evaluate_scalar(formula.expression))
            values[name] = _Value(magnitude, formula.unit, name in original.ranges)
    for answer in version.answers:
        values.setdefault(answer.name, _Value(abs(answer.value), answer.unit, False))
    for equation in (step.equation for step in clip.solution_steps if step.equation):
        magnitude = abs(evaluator.evaluate_scalar(equation.result.expression))
        values.setdefault(equation.name, _Value(magnitude, equation.result.unit, False))
    return {name: value for name, value in values.items() if name}


def _match_value(key: str, number: str, following_text: str, name: str, value: _Value) -> _Occurrence | None:
    """Return the occurrence if `number`, with a unit from the start of `following_text`, is `value`."""
    digits = _NUMBER_WORDS.get(number.lower(), number)
    # A bare number such as the 2 of "2 m g" is too common to be matched, unless it has two digits.
    is_distinctive = digits == number and len(re.sub(r"\D", "", digits)) > 1
    words = re.split(r"[,;:!?)=]|\.(?!\d)", following_text.lstrip(" -"))[0].split()[:_MAX_UNIT_WORDS]
    for word_count in range(len(words), -1, -1):
        unit = " ".join(words[:word_count])
        quantity = parse_quantity(f"{digits} {unit}", value.unit)
        if not quantity:
            if word_count == 1 and _is_unit(unit):  # of another dimension
                return None
            continue
        tolerance = _EXACT_TOLERANCE * value.magnitude
        if not value.is_exact and is_distinctive:
            tolerance += quantity.tolerance
        is_bare = not unit
        if is_bare and not (is_distinctive or (digits == number and value.is_exact and not value.unit)):
            return None
        if value.magnitude and math.isclose(quantity.value, value.magnitude, rel_tol=0, abs_tol=tolerance):
            return _Occurrence(key, f"{number} {unit}".strip(), name, quantity.value, tolerance)
        return None
    return None


def _is_unit(text: str) -> bool:
    with suppress(InputError):
        return text.lower() not in ("in", "as", "at", "a") and convert_unit_to_si(text) is not None
    return False
