"""Selection of the givens that are listed beside a figure, because the figure does not show them."""

import math
import re
from collections.abc import Iterable, Iterator

import numpy as np

from mechanim.analysis.givens.conditions import is_motion_along, iterate_condition_givens
from mechanim.analysis.givens.given import (
    Given,
    build_phrase_given,
    format_formula,
    format_formula_value,
    list_variable_names,
    parse_raw_value,
)
from mechanim.analysis.givens.planets import find_circular_satellite
from mechanim.analysis.givens.stated_conditions import iterate_stated_conditions
from mechanim.analysis.givens.unused_values import PLACEHOLDER_PATTERN, is_unused_value
from mechanim.analysis.labels import build_key_value_caption, format_raw_value, format_vector_value
from mechanim.analysis.notation.key_symbols import find_stage_number
from mechanim.analysis.notation.symbols import Symbol, add_subscript, with_latex
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.claims.concealed_names import Definition
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.text.caption import Caption
from mechanim_physics.expressions.parser import SyntaxNode
from mechanim_physics.problems.problem import has_unknown_or_formula
from mechanim_physics.problems.symbol_table import is_formula
from mechanim_physics.problems.unknowns import is_unknown
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.schema.field_types import NumberField, normalize_name
from mechanim_physics.schema.key_paths import FieldEntry, flatten_values
from mechanim_physics.visuals.annotation_anchors import LengthAnchor

# In a demonstration, which asks for nothing, these only arrange the figure.
_LAYOUT_KEYS = (
    "position",
    "width",
    "at",
    "hinge",
    "gap",
    "distance",
    "radius",
    "length",
    "height",
    "pivot",
    "turn",
)
_MEANINGFUL_ZERO_KEYS = ("restitution",)
_RESTITUTION_PHRASES = {0.0: "Perfectly inelastic", 1.0: "Elastic collision"}


def format_mark_label_name(key: str) -> str:
    return f"{key.replace('.', '_')}_mark"


def list_givens(variant: SolvedVariant) -> list[Given]:
    """Return the typed values and the unknowns, each once, with the unknowns last."""
    givens: dict[str, Given] = {}
    for given in (
        *_iterate_named_givens(variant),
        *_iterate_key_givens(variant),
        *iterate_condition_givens(variant),
        *iterate_stated_conditions(variant),
    ):
        first = givens.setdefault(given.symbol.caption.text, given)
        givens[given.symbol.caption.text] = first._replace(names=first.names | given.names)
    stages = list(dict.fromkeys(given.stage for given in givens.values()))
    return sorted(
        givens.values(),
        key=lambda given: (given.is_unknown, bool(given.stage), stages.index(given.stage)),
    )


def select_listed_givens(variant: SolvedVariant, figure_captions: Iterable[Caption]) -> list[Given]:
    """Return the givens whose values are in none of `figure_captions`, unless the file suppresses them.

    The usual value of g and the minor givens do not get a list to themselves.
    """
    shown_names = {
        name
        for caption in (*figure_captions, *_iterate_custom_captions(variant))
        for name in caption.value_names
    }
    quoted_names = _find_quoted_names(variant)
    shown_names |= set(_iterate_suppressed_keys(variant, suppress_marks=not quoted_names))
    symbols = map(variant.notation.find_key_symbol, shown_names)
    shown_symbols = {symbol.caption.text for symbol in symbols if symbol}
    givens = [
        given
        for given in list_givens(variant)
        if given.names.isdisjoint(shown_names) and given.symbol.caption.text not in shown_symbols
    ]
    if quoted_names:
        stated_names = quoted_names | set(variant.clip.problem.given)
        givens = [
            given
            for given in givens
            if given.is_unknown or not given.value.text or not given.names.isdisjoint(stated_names)
        ]
    givens = [given for given in givens if not is_unused_given(variant, given)]
    gravity = variant.entries.get("gravity")
    has_default_gravity = gravity and gravity.value == gravity.field_info.default
    are_all_minor = all(given.is_minor or (has_default_gravity and given.names == {"g"}) for given in givens)
    return [] if are_all_minor else givens


def is_unused_given(variant: SolvedVariant, given: Given) -> bool:
    """Return whether `given` is a number that neither the statement nor an answer uses."""
    return bool(given.value.text and given.names) and all(
        is_unused_value(variant, name) for name in given.names
    )


def format_list_heading(variant: SolvedVariant) -> Caption:
    return variant.format_template("show.givens", variant.clip.translator("Given"))


def _iterate_custom_captions(variant: SolvedVariant) -> Iterator[Caption]:
    """Yield the title, the variant's name and the labels that the file gives to its parts."""
    clip = variant.clip
    part_labels = map(clip.get_part_label_name, variant.visuals.parts)
    for label in ("title", *part_labels, *["variant"] * (variant.variant_index is not None)):
        if label in clip.explicit_labels - clip.hidden_labels:
            yield variant.format_label(label)


def _find_quoted_names(variant: SolvedVariant) -> set[str]:
    """Return the names in the statement's placeholders, if they select the listed values, or else none.

    They do if the file sets `show.marks`, and the statement has no literal number, which could be any key's.
    """
    statement = variant.clip.labels[STATEMENT_LABEL]
    if not variant.clip.show.is_field_set("marks") or re.search(
        r"(?<![_^])\d", PLACEHOLDER_PATTERN.sub("", statement)
    ):
        return set()
    return set(PLACEHOLDER_PATTERN.findall(statement))


def _iterate_suppressed_keys(variant: SolvedVariant, suppress_marks: bool) -> Iterator[str]:
    """Yield the keys whose display the file controls, with `show.marks` or with a label of its own."""
    clip = variant.clip
    has_explicit_marks = (
        suppress_marks and clip.show.is_field_set("marks") and not clip.show.is_field_set("givens")
    )
    for anchor in variant.visuals.annotation_anchors:
        if has_explicit_marks or format_mark_label_name(anchor.key) in clip.explicit_labels:
            yield anchor.key
    for name, part in variant.visuals.parts.items():
        yield from part.magnitude_keys.values() if has_explicit_marks else ()
        label = clip.get_part_label_name(name)
        if label in clip.explicit_labels and (not clip.labels[label] or "$" in clip.labels[label]):
            yield from (f"{name}.mass", f"{name}.weight")


def _iterate_named_givens(variant: SolvedVariant) -> Iterator[Given]:
    """Yield the entries of `[given]`, except those that are computed from others."""
    for name, raw_value in variant.clip.problem.given.items():
        if is_formula(raw_value) and list_variable_names(parse_raw_value(variant, raw_value)):
            continue
        value = format_formula_value(variant, name)
        symbol = variant.notation.get_name_symbol(name)
        yield Given(symbol, value, frozenset([name]), is_unknown(raw_value))


def _is_stated(variant: SolvedVariant, key: str, entry: FieldEntry) -> bool:
    """Return whether the typed `entry` is data of the problem, and not a default or an arrangement."""
    problem = variant.clip.problem
    name = entry.path[-1]
    if name == "acceleration" and entry.raw_value == 0 and find_stage_number(key):
        return False  # a stage at constant speed
    if name == "duration" and _is_unfinished_stage(variant, key):
        return False
    length = variant.entries.get(variant.solution.evaluator.get_length_keys(key.partition(".")[0]).span)
    if name == "slack" and length and length.value == entry.value and not is_unknown(entry.raw_value):
        return False  # a start at the anchor, as the figure shows
    if is_unknown(entry.raw_value) or find_stage_number(key):
        return True
    if key == "duration":  # which otherwise only ends the clip
        return any(
            isinstance(variable, MomentQuantityRef) and variable.moment in ("final", "mean")
            for variable in problem.dependencies
        )
    if name == "gravity" and entry.value == entry.field_info.default:
        return False
    if name in _LAYOUT_KEYS and not (problem.finds or problem.unknowns or variant.clip.system.is_custom):
        return any(anchor.key == key for anchor in variant.visuals.annotation_anchors)
    if is_unused_length(variant, key):
        return False
    if name in ("position", "gap") and _is_about_impact_only(variant):
        return False
    if name in ("at", "hinge") and any(
        other.path[-1] in ("length", "radius") and other.raw_value is not None and other.value == entry.value
        for other in variant.entries.values()
    ):
        return False  # the end of a rod or the rim of a wheel, as the figure shows
    if name == "at" and entry.is_list:  # the two points of a joint
        return False
    if entry.unit == "deg" and isinstance(entry.value, float):
        return bool(entry.value % 90)
    values = entry.value if isinstance(entry.value, tuple) else (entry.value,)
    return any(values) or name in _MEANINGFUL_ZERO_KEYS


def _is_unfinished_stage(variant: SolvedVariant, key: str) -> bool:
    """Return whether `key` is the duration of a stage that outlasts the `until` of a problem."""
    problem, stage_number = variant.clip.problem, find_stage_number(key)
    if not (stage_number and problem.finds and problem.end_moment) or is_unknown(
        variant.entries[key].raw_value
    ):
        return False
    stage_keys = (key.replace(f"_{stage_number}.", f"_{index + 1}.") for index in range(int(stage_number)))
    entries = (variant.entries[stage_key] for stage_key in stage_keys)
    min_end_time = sum(entry.value for entry in entries if entry.raw_value is not None)
    return bool(min_end_time > (1 + 1e-6) * variant.solution.trajectory.duration)


def is_unused_length(variant: SolvedVariant, key: str) -> bool:
    """Return whether `key` is a length that only sizes the figure, because no find depends on it."""
    return _is_runout_length(variant, key) or _is_unused_planet_radius(variant, key)


def _is_unused_planet_radius(variant: SolvedVariant, key: str) -> bool:
    """Return whether `key` is the radius of a planet whose mass and orbit are given from its center."""
    problem, trajectory = variant.clip.problem, variant.lab_trajectory
    if (
        not (key.endswith(".radius") and problem.finds)
        or (index := find_circular_satellite(trajectory)) is None
    ):
        return False
    satellite, planet = (normalize_name(trajectory.bodies[item].name) for item in (index, 1 - index))
    entries = (variant.entries.get(name) for name in (f"{planet}.mass", f"{satellite}.separation"))
    statement = str([problem.raw_finds, problem.given, problem.physics.get("so_that")])
    return (
        key == f"{planet}.radius"
        and all(entry and entry.raw_value is not None for entry in entries)
        and not has_unknown_or_formula([variant.entries[key].raw_value])
        and not re.search("radius|altitude|density|surface", statement)
    )


def _is_runout_length(variant: SolvedVariant, key: str) -> bool:
    """Return whether `key` is the length of a level, lossless piece of track that no find depends on."""
    problem, trajectory = variant.clip.problem, variant.solution.trajectory
    if not (re.search(r"\.pieces_\d+\.length$", key) and problem.finds) or problem.unknowns:
        return False
    anchor = next((anchor for anchor in variant.visuals.annotation_anchors if anchor.key == key), None)
    return (
        isinstance(anchor, LengthAnchor)
        and math.isclose(abs((anchor.end - anchor.start).real), abs(anchor.end - anchor.start))
        and not is_formula(variant.entries[key].raw_value)
        and set(trajectory.forces.kinds[trajectory.forces.vectors.any(axis=(0, 2))])
        <= {"gravity", "normal", "static_friction"}
        and all(formula.unit in ("m/s", "N", "J") for formula in problem.finds.values())
    )


def _is_about_impact_only(variant: SolvedVariant) -> bool:
    """Return whether bodies coast into an impact, and no find depends on their initial positions."""
    problem, trajectory = variant.clip.problem, variant.lab_trajectory
    impact = trajectory.first("impact")
    if not impact or problem.unknowns or trajectory.spins.any():
        return False
    velocities = trajectory.velocities[trajectory.times < impact.time]
    is_coasting = (velocities == trajectory.velocities[0]).all()
    # In a glancing impact, the positions determine the directions afterward.
    is_collinear = not trajectory.velocities[..., 1].any()
    is_stuck = np.allclose(trajectory.velocities[-1], trajectory.velocities[-1, 0])
    return bool(is_coasting and (is_collinear or is_stuck)) and all(
        formula.unit not in ("m", "s") for formula in problem.finds.values()
    )


def _is_formula_stated(variant: SolvedVariant, key: str, trees: list[SyntaxNode]) -> bool:
    """Return whether the formulas of `key` are data: functions of time or position, or a ratio such as 2m."""
    value = variant.entries[key].value
    if not all(
        isinstance(component, float) for component in (value if isinstance(value, tuple) else [value])
    ):
        return True
    operand_kinds = sorted(operand.kind for operand in trees[0].operands)
    is_ratio = len(trees) == 1 and trees[0].text in ("*", "/") and operand_kinds == ["name", "number"]
    return is_ratio and not variant.clip.concealed_names.is_concealed(Definition("physics", key))


def _is_along_x(entry: FieldEntry) -> bool:
    """Return whether `entry` is a velocity vector that has only an x component."""
    return entry.path[-1] == "velocity" and isinstance(entry.value, tuple) and not any(entry.value[1:])


def _list_velocities(variant: SolvedVariant) -> list[tuple[object, ...]]:
    """Return the value of each velocity key that is a vector, whether typed or not."""
    return [
        entry.value
        for entry in variant.entries.values()
        if entry.path[-1] == "velocity" and isinstance(entry.value, tuple)
    ]


def _is_scalar_velocity(variant: SolvedVariant, entry: FieldEntry) -> bool:
    """Return whether `entry` is listed as one number: it is along x, and so is each other body's velocity."""
    return _is_along_x(entry) and not any(any(vector[1:]) for vector in _list_velocities(variant))


def _add_x_subscript(variant: SolvedVariant, symbol: Caption) -> Caption:
    """Return `symbol` as an x component, unless all motion is along x, where its arrow has no subscript."""
    return symbol if is_motion_along(variant, "x") else add_subscript(symbol, "x")


def _has_phrase(variant: SolvedVariant, key: str) -> bool:
    """Return whether the restitution `key` is stated in words. Variants compare its values as numbers."""
    is_extreme = variant.entries[key].value in _RESTITUTION_PHRASES
    return is_extreme and variant.variant_index is None and not variant.is_answer_key(key)


def _iterate_key_givens(variant: SolvedVariant) -> Iterator[Given]:
    for key, entry in variant.entries.items():
        symbol = variant.notation.find_key_symbol(key)
        if not (symbol and symbol.caption.runs and isinstance(entry.field_type, NumberField)):
            continue
        if entry.raw_value is None or not _is_stated(variant, key, entry):
            continue
        raw_values = [raw_value for _, raw_value in flatten_values((), entry.raw_value)]
        has_unknown = any(map(is_unknown, raw_values))
        trees = [
            parse_raw_value(variant, raw_value, entry.field_type.independent_variables)
            for raw_value in raw_values
            if has_unknown_or_formula(raw_values) and not has_unknown
        ]
        stage = key.rpartition(".")[0] if find_stage_number(key) else ""
        names = frozenset([key])
        is_weight = entry.unit == "N" and [*map(list_variable_names, trees)] == [["gravity"]]
        if entry.path[-1] == "restitution" and not (trees or has_unknown) and _has_phrase(variant, key):
            yield build_phrase_given(variant, _RESTITUTION_PHRASES[entry.value], key)
        elif any(map(list_variable_names, trees)) and not is_weight:
            if _is_formula_stated(variant, key, trees):
                yield Given(symbol, format_formula(variant, trees), names, stage=stage)
        elif entry.is_list and entry.value and isinstance(entry.value[0], tuple):
            yield from () if variant.is_answer_key(key) else _iterate_end_givens(variant, key, symbol)
        elif not (trees or has_unknown or variant.is_answer_key(key)) and _is_scalar_velocity(variant, entry):
            scalar = with_latex(symbol.caption, symbol.caption.runs[0].text.replace(r"\vec{v}", "v"))
            value = scalar.with_text(f" = {format_raw_value(variant.clip, raw_values[0], entry.unit)}")
            # A positive component is also the speed, which spares a body's symbol a third subscript.
            if entry.value[0] <= 0 or len(_list_velocities(variant)) == 1:
                scalar = _add_x_subscript(variant, scalar)
            yield Given(symbol._replace(caption=scalar), value, names, stage=stage)
        else:
            value = build_key_value_caption(variant.clip, variant.solution, key)
            yield Given(symbol, value, names, has_unknown, stage)


def _iterate_end_givens(variant: SolvedVariant, key: str, symbol: Symbol) -> Iterator[Given]:
    """Yield a given for each vector of the list `key`, which has one for each of its part's `ends`."""
    entry = variant.entries[key]
    parameters = variant.solution.evaluator.parameters
    part = parameters.parts.get(str(entry.path[0])) if isinstance(parameters, DynamicTable) else None
    names = part.launched_body_names if part else ()
    for body_name, vector, raw_vector in zip(names, entry.value, entry.raw_value, strict=False):
        raw_vector = None if has_unknown_or_formula(raw_vector) else raw_vector
        subscript = variant.notation.get_body_subscript(body_name)
        if isinstance(raw_vector, list | tuple) and not any(vector[1:]):  # along x
            caption = _add_x_subscript(variant, add_subscript(with_latex(symbol.caption, "v"), subscript))
            value = format_raw_value(variant.clip, raw_vector[0], entry.unit)
        else:
            caption = add_subscript(with_latex(symbol.caption, r"\vec{v}"), subscript)
            value = format_vector_value(variant.clip, vector, entry.unit, raw_vector)
        yield Given(symbol._replace(caption=caption), caption.with_text(f" = {value}"), frozenset([key]))
