"""The relaxed and equilibrium positions of a spring that has one fixed end."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.asked_dimensions import make_travel_anchor
from mechanim.analysis.diagrams.guides.body_geometry import (
    Guide,
    compute_body_extent,
    format_guide_math,
    format_guide_text,
    format_origin_label,
    get_display_path,
    has_custom_marks,
    is_graphed,
    iterate_anchored_forces,
    may_reveal_answer,
)
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.trajectory import Signal
from mechanim_physics.visuals.annotation_anchors import LabelAnchor, LengthAnchor

_TOLERANCE = 1e-3  # relative
_MIN_STRETCH_FRACTION = 0.06  # of the body's travel; a shorter stretch is listed instead
_LINE_LENGTH = 1.45  # on each side of the spring's axis, in half widths of the body


class _Spring(NamedTuple):
    key: str
    body_index: int
    axis: complex  # unit vector from the fixed end to the body
    stretches: Array  # m, at each sample
    peak_sample: int  # of the greatest stretch or compression
    relaxed_point: complex  # the drawn point that is measured, at zero stretch
    is_initially_loaded: bool
    is_push_only: bool


def _iterate_springs(variant: SolvedVariant) -> Iterator[_Spring]:
    """Yield each spring whose body moves along the spring's axis."""
    for name, index, forces in iterate_anchored_forces(variant, "spring"):
        stretches = variant.lab_trajectory.signals.get(Signal(name, "stretch", "m"))
        shape = variant.visuals.bodies[index].shape
        if stretches is None or shape.is_slender or not (stretches * forces).any():
            continue
        is_loaded = forces != 0
        peak = int((np.abs(stretches) * is_loaded).argmax())
        axis = complex(-np.sign(forces[peak] * stretches[peak]))
        if np.abs((forces / axis).imag).max() > _TOLERANCE * abs(forces[peak]):
            continue
        path = get_display_path(variant, index)
        is_legible = abs(stretches[peak]) >= _MIN_STRETCH_FRACTION * np.ptp((path / axis).real)
        if not (is_legible or has_custom_marks(variant)):
            continue
        point = complex(path[peak] - axis * stretches[peak])
        # A body that stretches the spring is measured at its center, and any other at the spring's end.
        is_push_only = not (is_loaded & (stretches > _TOLERANCE * abs(stretches[peak]))).any()
        if is_push_only:
            point -= axis * compute_body_extent(variant, index, -axis, peak)
        yield _Spring(
            normalize_name(name), index, axis, stretches, peak, point, bool(is_loaded[0]), is_push_only
        )


def list_stretch_anchors(variant: SolvedVariant) -> list[LengthAnchor]:
    """Return a dimension for each spring's nonzero `stretch` key, from the relaxed position."""
    evaluator = variant.solution.evaluator
    return [
        make_travel_anchor(
            variant,
            key,
            spring.body_index,
            spring.relaxed_point,
            spring.relaxed_point + spring.axis * entry.value,
        )
        for spring in _iterate_springs(variant)
        if (entry := variant.entries.get(key := evaluator.get_length_keys(spring.key).stretch))
        and entry.value
    ]


def list_amplitude_guides(
    variant: SolvedVariant, asked_anchors: Mapping[str, LengthAnchor]
) -> tuple[list[Guide], set[str]]:
    """Return ticks at x = 0 and ±A under a single level oscillator, and the keys of the marks they replace.

    A takes the symbol of an equal dimension in `asked_anchors`, or else that of an equal initial stretch.
    """
    springs, trajectory = list(_iterate_springs(variant)), variant.lab_trajectory
    if len(trajectory.bodies) > 1 or not springs or may_reveal_answer(variant) or has_custom_marks(variant):
        return [], set()
    spring, xs = springs[0], trajectory.positions[:, 0, 0]
    amplitude = float(xs.max())
    tolerance = 10 * _TOLERANCE * amplitude  # an extreme may lie between samples
    if abs(spring.axis.imag) > _TOLERANCE or not abs(xs.min() + amplitude) < tolerance:
        return [], set()
    symbols = {
        anchor.key: variant.notation.get_name_symbol(name).caption
        for name, anchor in asked_anchors.items()
        if abs(abs(anchor.end - anchor.start) - amplitude) < tolerance
    }
    if len(symbols) < len(asked_anchors):  # another dimension needs the space under the floor
        return [], set()
    stretch_key = f"{spring.key}.stretch"
    if abs(spring.stretches[0] - amplitude) < tolerance and (
        stretch_symbol := variant.notation.find_key_symbol(stretch_key)
    ):
        symbols[stretch_key] = stretch_symbol.caption
    symbol = next(iter(symbols.values()), format_guide_math(variant, "A"))
    if not symbols and (variant.notation.is_used(symbol) or "A" in variant.clip.problem.finds):
        symbol = format_guide_math(variant, r"x_\mathrm{max}")
    origin = complex(get_display_path(variant, 0)[0]) - xs[0]
    bottom = origin - 1j * compute_body_extent(variant, 0, -1j, 0)
    top = origin + 1j * compute_body_extent(variant, 0, 1j, 0)
    tick = LabelAnchor(f"{spring.key}.relaxed", bottom, -1j, is_tick=True)
    guides: list[Guide] = [(tick._replace(guide_paths=((bottom, top),)), format_origin_label(variant, "x"))]
    guides += [
        (
            tick._replace(key=f"{spring.key}.{name}", position=bottom + offset),
            format_guide_math(variant, sign).with_suffix(symbol),
        )
        for name, sign, offset in (("trough", "{-}", -amplitude), ("crest", "{+}", amplitude))
    ]
    return guides, {*symbols, *(f"{other.key}.stretch" for other in springs)}


def iterate_spring_guides(variant: SolvedVariant) -> Iterator[Guide]:
    """Yield the dashed lines of each spring. Of several springs on one body, only the first has them."""
    springs = list(_iterate_springs(variant))
    for spring in springs:
        index = spring.body_index
        siblings = [other for other in springs if other.body_index == index]
        if spring is not siblings[0]:
            continue
        if any(
            abs(abs(other.stretches[0]) - abs(spring.stretches[0])) > _TOLERANCE * np.ptp(spring.stretches)
            for other in siblings
        ):
            continue  # the springs are relaxed at different positions
        is_level = abs(spring.axis.imag) < _TOLERANCE
        center = variant.lab_trajectory.positions[spring.peak_sample, index] @ (1, 1j, 0)
        peak = spring.stretches[spring.peak_sample]
        origin = center - spring.axis * peak
        caption = format_guide_text(variant, "Relaxed")
        is_origin = is_level and spring.axis.real > 0 and abs(origin.real) < _TOLERANCE * abs(peak)
        # "x = 0" would contradict a given that is named x, such as the compression.
        if is_origin and not variant.notation.is_used(format_guide_math(variant, "x")):
            caption = format_origin_label(variant, "x")
        elif is_graphed(variant, index, "y") and abs(origin.imag) < _TOLERANCE * abs(peak):
            caption = caption.with_suffix(", ", format_origin_label(variant, "y"))
        height = variant.solution.evaluator.find_elevation_entry(variant.lab_trajectory.bodies[index].name)
        if not is_level and height and height.value and not spring.is_initially_loaded:
            caption = format_guide_text(variant)  # the free spring shows it, beside the body's height
        if is_level and spring.is_initially_loaded and spring.is_push_only and not has_custom_marks(variant):
            continue  # the dimension of the compression marks the relaxed position
        yield _make_line_anchor(variant, spring, "relaxed", 0.0), caption
        if not (is_level or may_reveal_answer(variant)) and (stretch := _find_equilibrium(variant, spring)):
            yield (
                _make_line_anchor(variant, spring, "equilibrium", stretch),
                format_guide_text(variant, "Equilibrium"),
            )


def _find_equilibrium(variant: SolvedVariant, spring: _Spring) -> float:
    """Return the stretch in m about which the body oscillates harmonically, or 0 if it does not."""
    accelerations = (variant.lab_trajectory.accelerations[:, spring.body_index] @ (1, 1j, 0)) / spring.axis
    if not (accelerations.real.min() < 0 < accelerations.real.max()):
        return 0.0
    slope, intercept = np.polyfit(accelerations.real, spring.stretches, 1)
    errors = np.abs(slope * accelerations.real + intercept - spring.stretches)
    span = np.ptp(spring.stretches)
    return float(intercept) if errors.max() < _TOLERANCE * span and abs(intercept) > 0.15 * span else 0.0


def _make_line_anchor(variant: SolvedVariant, spring: _Spring, name: str, stretch: float) -> LabelAnchor:
    """Return the dashed line across the spring's axis at `stretch` (m), with its label at one end."""
    point = spring.relaxed_point + spring.axis * stretch
    is_vertical = abs(spring.axis.real) < _TOLERANCE
    side = 1 + 0j if is_vertical else 1j * spring.axis * float(np.sign(spring.axis.real))
    extent = compute_body_extent(variant, spring.body_index, side, spring.peak_sample)
    start, end = point - side * extent * (_LINE_LENGTH if is_vertical else 1), point + side * extent
    return LabelAnchor(f"{spring.key}.{name}", end, side, guide_paths=((start, end),), is_beyond_arrows=True)
