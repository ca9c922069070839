"""The numbers of a problem that a formula may contain, and the problem with those numbers perturbed."""

import math
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from mechanim.analysis.givens.planets import get_planet_mass_symbol
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.loader import use_file_decimal_mark
from mechanim.text.caption import Caption
from mechanim.text.equations import format_name_latex
from mechanim.text.latex import format_symbol_latex
from mechanim_physics.problems.conditions import is_number
from mechanim_physics.problems.problem import Problem, has_unknown_or_formula
from mechanim_physics.schema.field_types import NumberField, normalize_name
from mechanim_physics.schema.key_paths import FieldEntry, KeyPath, flatten_values, set_value_at_path
from mechanim_physics.schema.number_parser import parse_numeral

# Omitted keys whose defaults are quantities of the problem.
_PERTURBED_DEFAULTS = ("gravity", "mass")
_FIXED_DEFAULTS = ("length", "radius", "reference_gravity")
_PERTURBED_DEFAULTS_BY_SYSTEM = {
    "puck_stick": ("puck.speed", "stick.length", "restitution", "impact_parameter"),
    "gyroscope": ("arm", "spin"),
    "spring_collision": ("stiffness",),
}
_QUARTER_TURN = 90.0  # degrees
# The default symbol of a number that has no name.
LETTERS_BY_UNIT = {
    **{"m": "d", "s": "t", "m/s": "v", "m/s²": "a", "N": "F", "J": "E", "W": "P", "kg": "m"},
    **{"rad": r"\theta", "rad/s": r"\omega", "rad/s²": r"\alpha", "N·m": r"\tau", "kg·m/s": "p"},
}


class KeySlot(NamedTuple):
    """A number in `[physics]` that equals `offset` + `factor` × an input, in the key's own unit."""

    name: str
    path: KeyPath
    factor: float
    offset: float = 0.0


class ProblemInput(NamedTuple):
    formula_text: str  # in the grammar of clip files
    latex: str
    unit: str
    value: float  # in SI units and radians
    slots: list[KeySlot]  # none for a given
    is_perturbed: bool = True
    is_given: bool = False


def get_caption_latex(caption: Caption) -> str:
    return " ".join(span.text if span.is_math else rf"\text{{{span.text}}}" for span in caption.runs)


def collect_inputs(variant: SolvedVariant) -> list[ProblemInput]:
    """Return the numeric givens, then the numbers typed into `[physics]`, then the defaults that count."""
    problem, evaluate = variant.clip.problem, variant.solution.evaluator.evaluate_scalar
    inputs = []
    for name, raw_value in problem.given.items():
        if not has_unknown_or_formula(raw_value):
            formula = problem.parse_formula(name)
            value = evaluate(formula.expression)
            # A restitution of 1 or a direction of 90° is a limit, beyond which the problem is another.
            is_limit = value == (not formula.unit) or (
                formula.unit == "rad" and not _reduce_angle(math.degrees(value))[0]
            )
            inputs.append(
                ProblemInput(
                    name,
                    format_symbol_latex(name),
                    formula.unit,
                    value,
                    [],
                    bool(value) and not is_limit,
                    True,
                )
            )
    entries = sorted(variant.entries.items(), key=lambda item: item[1].raw_value is None)
    for name, entry in entries:
        for candidate in _iterate_key_inputs(variant, name, entry):
            twin = next((other for other in inputs if _is_same_quantity(other, candidate)), None)
            if twin is None or variant.clip.problem.system.name != "mechanism":
                inputs.append(candidate)
            else:
                twin.slots.extend(candidate.slots)
                stem = twin.latex.partition("_")[0]
                if twin.latex != candidate.latex and candidate.latex.startswith(f"{stem}_"):
                    inputs[inputs.index(twin)] = twin._replace(latex=stem)  # it belongs to both bodies
    return inputs


def _iterate_key_inputs(variant: SolvedVariant, name: str, entry: FieldEntry) -> Iterator[ProblemInput]:
    if not isinstance(entry.field_type, NumberField) or entry.value is None:
        return
    symbol = variant.notation.find_key_symbol(name)
    latex = get_caption_latex(symbol.caption) if symbol else _get_default_latex(name, entry.unit)
    if entry.raw_value is None:
        for index, body in enumerate(variant.lab_trajectory.bodies):
            if body.is_gravity_source and name == f"{normalize_name(body.name)}.mass":
                latex = get_caption_latex(get_planet_mass_symbol(variant, index))
        is_listed = name in _PERTURBED_DEFAULTS_BY_SYSTEM.get(variant.clip.problem.system.name, ())
        if (
            isinstance(entry.value, float)
            and entry.value > 0
            and (is_listed or _is_default_used(variant, name))
        ):
            is_perturbed = is_listed or entry.path[-1] in _PERTURBED_DEFAULTS
            latex = "g" if name.endswith("gravity") else latex
            yield ProblemInput(
                name, latex, entry.unit, entry.value, [KeySlot(name, entry.path, 1.0)], is_perturbed
            )
        return
    for path, raw_value in flatten_values(entry.path, entry.raw_value):
        indices = [int(index) for index in path[len(entry.path) :]]
        value: Any = entry.value
        for index in indices:
            value = value[index]
        if not (
            isinstance(value, float) and value and is_number(str(raw_value).replace("*", "·"))
        ) or has_unknown_or_formula(raw_value):
            continue
        text = name if not indices and "[" not in name else f"({value!r} {entry.unit})"
        if indices:
            subscript = "".join(str(index + 1) for index in indices[:-1]) + "xyz"[min(indices[-1], 2)]
            is_only_component = sum(bool(raw) for _, raw in flatten_values(entry.path, entry.raw_value)) == 1
            subscript = subscript[:-1] if is_only_component else subscript
            letter, view = _get_default_latex(name, entry.unit), variant.entries.get("seen_from_above")
            if is_only_component and indices == [1] and name.endswith("position") and value > 0:
                letter = "h" if variant.lab_trajectory.gravity and not (view and view.value) else letter
            is_width = name.endswith(".size") and entry.unit == "m" and indices == [0]
            latex = "w" if is_width else add_latex_subscript(letter, subscript)
        if entry.unit == "deg":
            angle, sign, offset = _reduce_angle(value, variant)
            if angle:
                is_typed_angle = sign > 0 and not (offset or indices)
                symbol = variant.notation.find_angle_symbol(math.radians(angle)) or (
                    symbol if is_typed_angle else None
                )
                slots = [KeySlot(name, path, math.degrees(sign), offset)]
                text = (
                    text
                    if sign > 0 and not offset
                    else f"({name} - {offset:g}°)"
                    if sign > 0
                    else f"({offset:g}° - {name})"
                )
                yield ProblemInput(
                    text,
                    get_caption_latex(symbol.caption) if symbol else r"\theta",
                    "rad",
                    math.radians(angle),
                    slots,
                )
        elif entry.unit or value != 1:
            text = text if value > 0 else f"(-{text})"
            slots = [KeySlot(name, path, math.copysign(1, value))]
            yield ProblemInput(text, latex, entry.unit, abs(value), slots, is_perturbed=name in text)


def _get_default_latex(name: str, unit: str) -> str:
    """Return the symbol of the key `name`, or the letter for `unit` if that symbol would be a word."""
    latex = format_name_latex(name.rpartition(".")[2])
    return LETTERS_BY_UNIT.get(unit, latex) if latex.startswith(r"\text") else latex


def add_latex_subscript(latex: str, subscript: str) -> str:
    stem, _, existing = latex.partition("_")
    existing = existing[1:-1] if existing.startswith("{") and existing.endswith("}") else existing
    separator = "," * (
        bool(existing) and (r"\text" in existing + subscript or (existing[-1:] + subscript[:1]).isdigit())
    )
    return f"{stem}_{{{existing}{separator}{subscript}}}" if subscript else latex


def _is_default_used(variant: SolvedVariant, name: str) -> bool:
    owner, _, key = name.rpartition(".")
    if key == "mass":
        weight = variant.entries.get(f"{owner}.weight")
        is_body = not owner or any(body.name.lower() == owner for body in variant.lab_trajectory.bodies)
        return is_body and not (weight and weight.raw_value is not None)
    if key == "gravity":
        return bool(variant.lab_trajectory.gravity or variant.lab_trajectory.signals)
    return key in _FIXED_DEFAULTS and not (key.endswith("gravity") and variant.lab_trajectory.gravity)


def _reduce_angle(degrees: float, variant: SolvedVariant | None = None) -> tuple[float, float, float]:
    """Return (acute angle, sign, offset) in degrees, such that `degrees` = offset + sign × angle.

    The angle is the one that the figure marks, or else the one from the horizontal.
    """
    remainder = round(degrees % _QUARTER_TURN, 9) % _QUARTER_TURN
    options = [
        (remainder, 1.0, degrees - remainder),
        (_QUARTER_TURN - remainder, -1.0, degrees - remainder + _QUARTER_TURN),
    ]
    if not remainder or variant is None:
        return options[0]
    return max(
        options,
        key=lambda option: (
            bool(variant.notation.find_angle_symbol(math.radians(option[0]))),
            not round(option[2]) % 180,
        ),
    )


def _is_same_quantity(first: ProblemInput, second: ProblemInput) -> bool:
    """Return whether two typed numbers vary together: they share a symbol, or are a length and its end."""
    if first.is_given or first.unit != second.unit or not math.isclose(first.value, second.value):
        return False
    return first.latex == second.latex or (
        first.unit in ("m", "s") and first.is_perturbed and second.is_perturbed
    )


def perturb_problem(variant: SolvedVariant, inputs: Sequence[ProblemInput], factors: np.ndarray) -> Problem:
    """Return the problem of `variant` with each of `inputs` multiplied by its entry of `factors`."""
    problem = variant.clip.problem
    given, physics = dict(problem.given), deepcopy(problem.physics)
    with use_file_decimal_mark(variant.clip.tree):
        for entry, factor in zip(inputs, factors.tolist(), strict=True):
            if factor == 1:
                continue
            if entry.is_given:
                numeral = parse_numeral(str(given[entry.formula_text]))
                digits = f"{factor * numeral.value:.16e}".replace(".", variant.clip.number_style.decimal_mark)
                given[entry.formula_text] = f"{digits} {numeral.unit}".strip()
            for slot in entry.slots:
                if len(slot.path) == 2:  # the file may omit a table of defaults
                    physics.setdefault(str(slot.path[0]), {})
                set_value_at_path(physics, slot.path, slot.offset + slot.factor * factor * entry.value)
        return problem.with_values(physics, given)
