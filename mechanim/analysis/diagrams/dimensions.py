"""Selection and captions of the keys and results that a figure marks."""

import math
import re
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mechanim.analysis.diagrams.asked_dimensions import find_asked_dimensions
from mechanim.analysis.diagrams.distance_dimensions import (
    DistanceDimension,
    find_distance_dimensions,
    iterate_height_outlines,
)
from mechanim.analysis.diagrams.guides.body_geometry import Guide, has_custom_marks
from mechanim.analysis.diagrams.guides.crossings import iterate_crossing_guides, iterate_heading_anchors
from mechanim.analysis.diagrams.guides.flights import iterate_flight_guides, iterate_flight_time_guides
from mechanim.analysis.diagrams.guides.pendulums import iterate_pendulum_guides, move_length_beside_swing
from mechanim.analysis.diagrams.guides.points import (
    iterate_apex_guides,
    iterate_origin_guides,
    iterate_outline_guides,
    iterate_point_guides,
)
from mechanim.analysis.diagrams.guides.radii import (
    add_radius_anchors,
    iterate_binary_guides,
    iterate_planet_guides,
)
from mechanim.analysis.diagrams.guides.springs import (
    iterate_spring_guides,
    list_amplitude_guides,
    list_stretch_anchors,
)
from mechanim.analysis.diagrams.vector_selection import select_vectors
from mechanim.analysis.diagrams.vectors import append_given_magnitude
from mechanim.analysis.givens.conditions import get_condition_symbol
from mechanim.analysis.givens.given import format_formula_value, list_variable_names, parse_raw_value
from mechanim.analysis.givens.given_list import format_mark_label_name, is_unused_length
from mechanim.analysis.givens.unused_values import PLACEHOLDER_PATTERN, is_unused_value
from mechanim.analysis.labels import build_key_value_caption, format_raw_value
from mechanim.analysis.notation.symbols import Symbol
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.loader import STATEMENT_LABEL, Clip, get_label_key
from mechanim.text.caption import Caption
from mechanim_physics import Trajectory
from mechanim_physics.errors import InputError, format_suggestion
from mechanim_physics.problems.conditions import is_number
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.schema.field_types import Vector2DField
from mechanim_physics.visuals.annotation_anchors import (
    AngleAnchor,
    AnnotationAnchor,
    LabelAnchor,
    LengthAnchor,
)
from mechanim_physics.visuals.visual_model import VisualModel

_LAUNCH_ARROW_FRACTION = 0.3  # of the larger side of the path's bounding box


class _FigureGeometry(NamedTuple):
    clip: Clip  # for which it was computed
    distances: dict[str, DistanceDimension]  # that conditions state, by key
    asked_anchors: dict[str, LengthAnchor]  # by the name of a find
    anchors: list[AnnotationAnchor]  # of the keys
    guides: list[Guide]


_geometry_cache: WeakKeyDictionary[VisualModel, _FigureGeometry] = WeakKeyDictionary()
_unpaused_geometry_cache: WeakKeyDictionary[VisualModel, _FigureGeometry] = WeakKeyDictionary()


def select_marks(
    variant: SolvedVariant, listed_keys: Container[str] = ()
) -> list[tuple[AnnotationAnchor, Caption]]:
    """Return the anchors to draw, each with its caption.

    There are none in a moving frame (anchors are lab positions), or for overlaid variants. The
    caption of an anchor whose key is in `listed_keys` is only its symbol, which moves its value to the list
    of givens.
    """
    show = variant.clip.show
    _, distances, asked_anchors, anchors, guides = _get_figure_geometry(variant)
    known_keys = _list_mark_keys(variant, _get_figure_geometry(variant))
    if variant.clip.playback.pauses and has_custom_marks(variant):
        unpaused = _get_unpaused_geometry(variant)
        known_keys += _list_mark_keys(variant, unpaused)
        asked_anchors = {
            name: anchor._replace(is_concealed=True)
            for name, anchor in unpaused.asked_anchors.items()
            if anchor.key in show.marks
        }
    for key in show.marks:
        if key not in known_keys and not variant.is_overlaid:
            hint = format_suggestion(key, dict.fromkeys(known_keys)) if known_keys else "Remove it."
            raise InputError.at("show.marks", f"this figure has no place for {key}. {hint}")
    for label in variant.clip.explicit_labels:
        if label.endswith("_mark") and label not in map(format_mark_label_name, known_keys):
            raise InputError.at(
                f"labels.{label}",
                f"there is no such mark. {format_suggestion(label, map(format_mark_label_name, known_keys))}",
            )
    if variant.frame_weights is not None or variant.is_overlaid:
        return []
    selected = [
        mark
        for anchor in anchors
        for mark in _expand_launch_anchor(variant, anchor)
        if (mark.key in show.marks if show.is_field_set("marks") else _is_given(variant, mark))
    ]
    captioned = list(_attach_captions(variant, selected, listed_keys))
    lengths = [abs(anchor.end - anchor.start) for anchor in selected if isinstance(anchor, LengthAnchor)]
    for key, (anchor, raw_value, condition, moment) in distances.items():
        is_new = not any(
            math.isclose(length, abs(anchor.end - anchor.start), rel_tol=1e-6) for length in lengths
        )
        if key in show.marks if show.is_field_set("marks") else is_new:
            symbol = (
                variant.notation.get_name_symbol(raw_value)
                if raw_value in variant.clip.problem.given
                else get_condition_symbol(variant, condition, moment)
            )
            caption = _make_caption(variant, key, symbol, raw_value, key in listed_keys)
            captioned.append((anchor, _add_value_name(caption, condition.text)))
    for name, anchor in asked_anchors.items():
        if anchor.key in show.marks or not (show.is_field_set("marks") or _has_measurement(variant, anchor)):
            label = format_mark_label_name(anchor.key)
            is_custom = label in variant.clip.explicit_labels
            caption = variant.notation.get_name_symbol(name).caption._replace(key=get_label_key(label))
            captioned.append((anchor, variant.format_label(label) if is_custom else caption))
    for guide, caption in guides:
        if guide.key in show.marks or not show.is_field_set("marks"):
            label = format_mark_label_name(guide.key)
            is_custom = label in variant.clip.explicit_labels
            caption = variant.format_label(label) if is_custom else caption._replace(key=get_label_key(label))
            captioned.append((guide, caption))
    return [
        (anchor, caption)
        for anchor, caption in captioned
        if caption.runs or (isinstance(anchor, LabelAnchor) and anchor.guide_paths)
    ]


def _has_measurement(variant: SolvedVariant, anchor: LengthAnchor) -> bool:
    """Return whether a labeled dimension of the system, such as the range, coincides with `anchor`."""
    span, results = anchor.end - anchor.start, variant.lab_trajectory.results
    return any(
        variant.clip.labels[mark.label]
        and math.isclose(
            abs(span.imag if mark.kind == "height" else span.real),
            results.get(mark.result) or -1,
            rel_tol=5e-3,
        )
        for mark in variant.clip.system_defaults.marks
    )


def _list_mark_keys(variant: SolvedVariant, geometry: _FigureGeometry) -> list[str]:
    return [
        *(anchor.key for anchor in geometry.anchors),
        *(anchor.key for anchor, _ in geometry.guides),
        *geometry.distances,
        *(anchor.key for anchor in geometry.asked_anchors.values()),
        *(name for anchor in variant.clip.system_defaults.marks for name in (anchor.label, anchor.result)),
    ]


def _get_unpaused_geometry(variant: SolvedVariant) -> _FigureGeometry:
    """Return the geometry of `variant` with no pause. A pause conceals some of its marks."""
    if variant.visuals not in _unpaused_geometry_cache:
        playback = variant.clip.playback.model_copy(update={"pauses": ()})
        unpaused = replace(variant, clip=replace(variant.clip, playback=playback))
        _unpaused_geometry_cache[variant.visuals] = _compute_figure_geometry(unpaused)
    return _unpaused_geometry_cache[variant.visuals]


def _get_figure_geometry(variant: SolvedVariant) -> _FigureGeometry:
    """Return the geometry of `variant`, which a layout search computes once for each drawn model."""
    geometry = _geometry_cache.get(variant.visuals)
    if geometry is None or geometry.clip is not variant.clip:
        geometry = _geometry_cache[variant.visuals] = _compute_figure_geometry(variant)
    return geometry


def _compute_figure_geometry(variant: SolvedVariant) -> _FigureGeometry:
    distances, asked_anchors = find_distance_dimensions(variant), find_asked_dimensions(variant)
    anchors = [anchor for anchor in variant.visuals.annotation_anchors if _has_caption_value(variant, anchor)]
    if not isinstance(variant.clip.physics, DynamicTable):
        guides = [*iterate_flight_time_guides(variant), *iterate_height_outlines(variant, distances.values())]
        return _FigureGeometry(variant.clip, distances, asked_anchors, anchors, guides)
    has_asked_height = any(anchor.offset_direction.imag == 0 for anchor in asked_anchors.values())
    guides, replaced_keys = ([], set()) if distances else list_amplitude_guides(variant, asked_anchors)
    asked_anchors = {name: item for name, item in asked_anchors.items() if item.key not in replaced_keys}
    guides = [
        *(guides or iterate_spring_guides(variant)),
        *iterate_pendulum_guides(variant, has_asked_height),
    ]
    # A dimension along the ground has its extension line where the origin's label would be.
    if not (guides or asked_anchors or distances):
        guides += iterate_origin_guides(variant)
    guides += [
        *iterate_point_guides(variant),
        *iterate_planet_guides(variant),
        *iterate_binary_guides(variant),
    ]
    guides += [*iterate_flight_time_guides(variant), *iterate_crossing_guides(variant)]
    guides += iterate_flight_guides(
        variant, [entry.anchor for entry in distances.values()], asked_anchors.values()
    )
    guides += iterate_outline_guides(variant, asked_anchors.values())
    guides += iterate_apex_guides(variant, asked_anchors.values())
    anchors = [
        *(
            _measure_from_far_end(variant, _measure_from_hinge(variant, anchor))
            for anchor in add_radius_anchors(variant, anchors)
        ),
        *list_stretch_anchors(variant),
        *iterate_heading_anchors(variant),
    ]
    anchors = move_length_beside_swing(variant, [item for item in anchors if item.key not in replaced_keys])
    return _FigureGeometry(variant.clip, distances, asked_anchors, anchors, guides)


def _has_caption_value(variant: SolvedVariant, anchor: AnnotationAnchor) -> bool:
    """Return False for an item of a list that names no given, as formulas can index only vectors."""
    entry = variant.entries.get(anchor.key)
    if not (isinstance(anchor, LengthAnchor) and anchor.formula and entry and isinstance(entry.value, tuple)):
        return True
    return isinstance(entry.field_type, Vector2DField) or bool(_find_marked_given(variant, anchor))


def list_operand_givens(variant: SolvedVariant, key: str) -> dict[str, float]:
    """Return the values in SI units of the givens in the formula of `key`, in the order of the formula."""
    entry, problem = variant.entries.get(key), variant.clip.problem
    if not (entry and is_formula(entry.raw_value) and isinstance(entry.value, float)):
        return {}
    return {
        name: variant.solution.evaluator.evaluate_scalar(problem.parse_formula(name).expression)
        for name in list_variable_names(parse_raw_value(variant, entry.raw_value))
        if name in problem.given
    }


def _measure_from_hinge(variant: SolvedVariant, anchor: AnnotationAnchor) -> AnnotationAnchor:
    """Return `anchor` as the distance d from a rod's hinge if its key is "= hinge ± d", or else `anchor`."""
    get_length_keys = variant.solution.evaluator.get_length_keys
    offset_key = get_length_keys(anchor.key.partition(".")[0]).offset
    if not isinstance(anchor, LengthAnchor) or anchor.formula or anchor.key != offset_key:
        return anchor
    rod_keys = get_length_keys(anchor.body)
    hinge_key, givens = rod_keys.pivot, list_operand_givens(variant, anchor.key)
    hinge, length = variant.entries.get(hinge_key), variant.entries.get(rod_keys.span)
    if not (givens and hinge and length) or has_custom_marks(variant):
        return anchor
    hinge_distance = length.value / 2 if hinge.value == "center" else hinge.value
    is_bare_given = extract_formula_text(variant.entries[anchor.key].raw_value) in givens
    if is_bare_given or not (hinge_distance and isinstance(hinge_distance, float)):
        return anchor
    pivot = anchor.start + hinge_distance * complex(np.sign(anchor.end - anchor.start))
    hinge_givens = list_operand_givens(variant, hinge_key)
    for name, distance in givens.items():
        if name not in hinge_givens and math.isclose(distance, abs(anchor.end - pivot)):
            return anchor._replace(start=pivot, formula=name)
    return anchor


def _measure_from_far_end(variant: SolvedVariant, anchor: AnnotationAnchor) -> AnnotationAnchor:
    """Return `anchor` as the distance d from a rod's far end if its key is "= L - d", or else `anchor`."""
    if not isinstance(anchor, LengthAnchor) or anchor.formula or anchor.key not in variant.entries:
        return anchor
    givens = list_operand_givens(variant, anchor.key)
    if len(givens) != 2 or has_custom_marks(variant):
        return anchor
    (_, total), (name, distance) = givens.items()
    far_end = anchor.start + total * complex(np.sign(anchor.end - anchor.start))
    is_rod_end = any(
        isinstance(other, LengthAnchor)
        and other.key.endswith(".length")
        and abs(other.end - far_end) < 1e-6 * total
        for other in variant.visuals.annotation_anchors
    )
    if not (is_rod_end and math.isclose(total - distance, abs(anchor.end - anchor.start))):
        return anchor
    return anchor._replace(start=anchor.end, end=far_end, formula=name)


def _find_marked_given(variant: SolvedVariant, anchor: AnnotationAnchor) -> str:
    """Return the name of the given in the formula of the key that equals the size of `anchor`, or ""."""
    if isinstance(anchor, LabelAnchor):
        return ""
    entry = variant.entries.get(anchor.key)
    if entry and isinstance(entry.raw_value, list | tuple):  # such as a box's size
        components = dict(zip((f"{anchor.key}_{axis}" for axis in "xy"), entry.raw_value, strict=False))
        name = extract_formula_text(str(components.get(anchor.formula, "")))
        return name if name in variant.clip.problem.given else ""
    is_negative = entry and isinstance(entry.value, float) and entry.value < 0  # such as a compression
    if not (anchor.formula or is_negative):
        return ""
    givens = list_operand_givens(variant, anchor.key)
    size = abs(anchor.end - anchor.start)
    return next((name for name, value in givens.items() if math.isclose(value, size)), "")


def _expand_launch_anchor(variant: SolvedVariant, anchor: AnnotationAnchor) -> list[AnnotationAnchor]:
    """Return an arrow and its angle if `anchor` is the speed of an oblique launch, or else `anchor`."""
    if not (isinstance(anchor, LabelAnchor) and anchor.direction_key):
        return [anchor]
    trajectory = variant.lab_display_trajectory
    path = trajectory.positions[:, trajectory.index(anchor.body), :2]
    start, degrees = complex(*path[0]), variant.entries[anchor.direction_key].value
    vector = _LAUNCH_ARROW_FRACTION * np.ptp(path, axis=0).max() * np.exp(1j * math.radians(degrees))
    return [
        LengthAnchor(anchor.key, start, start + complex(vector), 0),
        AngleAnchor.from_horizontal(anchor.direction_key, start, degrees),
    ]


def _make_caption(
    variant: SolvedVariant, key: str, symbol: Symbol | None, formula: str, is_listed: bool
) -> Caption:
    """Return the label of the mark `key`: by default `symbol` and the value of `formula` or of `key`."""
    clip = variant.clip
    label = format_mark_label_name(key)
    formulas = {formula: clip.problem.parse_formula(formula)} if formula else {}
    if label in clip.explicit_labels and _is_value_required(variant, label, formula or key):
        symbol = Symbol(variant.format_label(label), "", "")
    elif label in clip.explicit_labels or not (symbol and symbol.caption.runs):
        return variant.format_template(label, f"{{{formula or key}}}", formulas)
    value = (
        format_formula_value(variant, formula)
        if formula
        else build_key_value_caption(clip, variant.solution, key)
    )
    caption = symbol.caption._replace(key=get_label_key(label))
    if is_number(formula) and not value.masked_runs:  # keeps the digits as typed
        value = value._replace(runs=value.with_text(f" = {format_raw_value(clip, formula, 'm')}").runs)
    return (
        caption
        if (is_listed and clip.show.givens) or variant.is_listed_unknown(key)
        else caption.with_suffix(value)
    )


def _is_value_required(variant: SolvedVariant, label: str, name: str) -> bool:
    """Return whether `label` is only a symbol for the stated value `name`, which a vote has to show."""
    clip = variant.clip
    return (
        any(pause.choices for pause in clip.playback.pauses)
        and name in PLACEHOLDER_PATTERN.findall(clip.labels[STATEMENT_LABEL])
        and bool(re.fullmatch(r"\$\\?[A-Za-z]+(_\w)?\$", clip.labels[label]))
    )


def _add_value_name(caption: Caption, name: str) -> Caption:
    """Return `caption`, which if it has a value also counts as showing that of `name`."""
    return caption._replace(value_names=caption.value_names | {name}) if caption.value_names else caption


def list_marked_velocity_indices(variant: SolvedVariant) -> list[int]:
    """Return the indices of the bodies whose initial velocity is a mark with an arrow of its own."""
    trajectory = variant.display_trajectory
    marked_keys = {anchor.key for anchor, _ in select_marks(variant)} - variant.omitted_keys
    if any(
        isinstance(anchor, LengthAnchor) and anchor.is_launch_arrow and anchor.key in marked_keys
        for anchor in variant.visuals.annotation_anchors
    ):
        return [0]
    return [
        trajectory.index(anchor.body)
        for anchor in variant.visuals.annotation_anchors
        if isinstance(anchor, LabelAnchor)
        and anchor.key in marked_keys
        and anchor.body
        and anchor.vector_kind == "velocity"
        if anchor.direction_key or has_varying_speed(trajectory, trajectory.index(anchor.body))
    ]


def has_varying_speed(trajectory: Trajectory, body_index: int) -> bool:
    speeds = np.linalg.norm(trajectory.velocities[:, body_index], axis=1)
    return not np.allclose(speeds, speeds[0], rtol=1e-3, atol=0)


def _is_given(variant: SolvedVariant, anchor: AnnotationAnchor) -> bool:
    entry = variant.entries.get(anchor.key)
    show = variant.clip.show
    if isinstance(anchor, LabelAnchor) and anchor.velocity_owner:
        return True
    if isinstance(anchor, LengthAnchor) and anchor.start == anchor.end and entry and entry.raw_value == 0:
        return False  # a start on the ground has no height to mark
    if is_unused_length(variant, anchor.key) or _is_redundant_friction(variant, anchor.key):
        return False
    if _is_friction_key(anchor.key) and is_unused_value(variant, anchor.key):
        return False
    is_in_surface = isinstance(anchor, LabelAnchor) and anchor.is_inside_surface
    if is_in_surface and variant.is_listed_unknown(anchor.key) and _get_figure_geometry(variant).distances:
        return False  # beyond the dimension, the symbol alone would be far from its surface
    if isinstance(anchor, LabelAnchor) and anchor.is_on_request and show.givens:
        return False
    if isinstance(anchor, LabelAnchor) and show.values and anchor.vector_kind in show.vectors:
        return False  # the arrow already shows the value
    if isinstance(anchor, LabelAnchor) and anchor.vector_kind and anchor.body and show.givens:
        return False  # an initial value would be misread beside the moving body, so it is listed
    if (
        isinstance(anchor, LabelAnchor)
        and anchor.vector_kind == "velocity"
        and _is_on_arrow(variant, anchor.key)
    ):
        return False
    return bool(
        entry
        and (
            entry.raw_value is not None
            or anchor.key in variant.clip.system_defaults.marked.values()
            or (isinstance(anchor, AngleAnchor) and anchor.is_always_shown)
            or (isinstance(anchor, LengthAnchor) and anchor.is_always_shown and show.givens)
        )
    )


def _is_on_arrow(variant: SolvedVariant, key: str) -> bool:
    """Return whether the label of a velocity arrow has the value of `key`, which is then constant."""
    (vectors,) = select_vectors([variant]).get("velocity", [[]])
    return any(key in append_given_magnitude(variant, vector).value_names for vector in vectors)


def _is_friction_key(key: str) -> bool:
    return key.endswith("friction")


def _is_redundant_friction(variant: SolvedVariant, key: str) -> bool:
    """Return whether `key` is a friction coefficient that is typed as 0, in a file with no other friction."""
    entries = {name: entry for name, entry in variant.entries.items() if _is_friction_key(name)}
    return (
        key in entries
        and variant.variant_index is None
        and all(entry.raw_value in (None, 0) for entry in entries.values())
    )


def _attach_captions(
    variant: SolvedVariant, anchors: list[AnnotationAnchor], listed_keys: Container[str]
) -> Iterator[tuple[AnnotationAnchor, Caption]]:
    """Yield each anchor with its caption. Consecutive label anchors at one position share a caption."""
    for _, group in groupby(
        anchors, lambda anchor: anchor.placement if isinstance(anchor, LabelAnchor) else id(anchor)
    ):
        first, *others = group
        caption = _make_mark_caption(variant, first, first.key in listed_keys)
        for other in others:
            caption = caption.with_suffix("\n", _make_mark_caption(variant, other, other.key in listed_keys))
        yield first, caption


def _make_mark_caption(variant: SolvedVariant, anchor: AnnotationAnchor, is_listed: bool) -> Caption:
    if isinstance(anchor, LabelAnchor) and anchor.velocity_owner:
        label = format_mark_label_name(anchor.key)
        if label in variant.clip.explicit_labels:
            return variant.format_label(label)
        return variant.notation.get_body_symbol(anchor.velocity_owner, "velocity").caption
    raw_value = variant.entries[anchor.key].raw_value
    is_listed |= not isinstance(anchor, LabelAnchor) and anchor.is_value_listed
    symbol = variant.notation.find_key_symbol(anchor.key)
    formula = "" if isinstance(anchor, LabelAnchor) else anchor.formula
    if given := _find_marked_given(variant, anchor):
        symbol, formula = variant.notation.get_name_symbol(given), given
    elif formula and not isinstance(anchor, AngleAnchor):
        symbol = None  # the mark shows a component of the key
    elif (
        not formula
        and is_formula(raw_value)
        and (given := extract_formula_text(raw_value)) in variant.clip.problem.given
    ):
        symbol, formula = variant.notation.get_name_symbol(given), given
    return _add_value_name(_make_caption(variant, anchor.key, symbol, formula, is_listed), anchor.key)
