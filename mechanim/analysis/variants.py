"""The solved variants of a clip, on a common clock and in the selected reference frame."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, islice
from typing import Self

import numpy as np

from mechanim.analysis.claims.checker import CorrectChoices, check_claims
from mechanim.analysis.energy.zero_heights import (
    HEIGHT_DEPENDENT_NAMES,
    compute_zero_heights,
    shift_energy_zero,
)
from mechanim.analysis.labels import (
    LocalValue,
    build_caption,
    build_caption_without_results,
    build_key_value_caption,
    is_answer_key,
)
from mechanim.analysis.notation.problem_notation import Notation
from mechanim.analysis.view_model import ViewModel
from mechanim.clip import Clip
from mechanim.clip.loader import STATEMENT_LABEL, get_label_key
from mechanim.clip.schema import MomentField
from mechanim.text.caption import Caption
from mechanim_physics import Body, Event, InputError, Trajectory
from mechanim_physics.errors import prefix_error_keys
from mechanim_physics.measures import center_of_mass
from mechanim_physics.problems.evaluator import MAX_OCCURRENCES
from mechanim_physics.problems.solver import ProblemSolution, SharedMinimums
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula, with_error_key
from mechanim_physics.problems.unknowns import is_unknown
from mechanim_physics.problems.variables import Formula, Occurrence
from mechanim_physics.quantities.quantity_series import (
    QuantityReference,
    QuantitySeries,
    build_quantity_series,
    find_body_indices,
    find_fixed_pivot,
)
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.key_paths import FieldEntry, collect_entries, format_key_path
from mechanim_physics.trajectory.aggregation import aggregate_groups, sample_measure
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel


@dataclass(frozen=True)
class SolvedVariant:
    """One variant of a clip with its solution. A clip without a comparison has a single variant."""

    clip: Clip
    solution: ProblemSolution
    variant_index: int | None  # None unless the clip is a comparison
    end_time: float | None = None  # s, truncates the trajectory for a figure
    correct_choices: CorrectChoices = ()  # set on the first variant, to which the votes refer
    listed_keys: frozenset[str] = frozenset()  # whose values are in the list of givens, for lack of space
    omitted_keys: frozenset[str] = frozenset()  # those of `listed_keys` that have no symbol on the figure
    # Each body index with a solution's symbol for that body's velocity after the only collision.
    final_velocity_latexes: tuple[tuple[int, str], ...] = ()

    def with_listed_keys(self, listed_keys: Iterable[str], omitted_keys: Iterable[str]) -> Self:
        """Return a copy with these keys added, which shares the cached trajectories."""
        variant = copy(self)
        vars(variant).update(
            listed_keys=self.listed_keys.union(listed_keys),
            omitted_keys=self.omitted_keys.union(omitted_keys),
        )
        return variant

    @cached_property
    def view_model(self) -> ViewModel:
        return ViewModel.from_clip(self.clip)

    @cached_property
    def notation(self) -> Notation:
        names = (body.name for body in self.grouped_trajectory.bodies)
        return Notation(self.clip, self.solution, dict(zip(names, self.body_colors, strict=True)))

    @cached_property
    def lab_trajectory(self) -> Trajectory:
        trajectory = self.solution.trajectory
        return (
            trajectory.truncate_at_time(self.end_time)
            if self.end_time and self.end_time < trajectory.duration
            else trajectory
        )

    @cached_property
    def visuals(self) -> VisualModel:
        """The drawing hints for `lab_trajectory`."""
        is_truncated = self.lab_trajectory is not self.solution.trajectory
        visuals = self.solution.build_visuals(self.lab_trajectory) if is_truncated else self.solution.visuals
        wording = "\n".join(self.clip.labels.get(label, "") for label in (STATEMENT_LABEL, "title"))
        return visuals.fit_to_wording(wording) if visuals.fit_to_wording else visuals

    @cached_property
    def appearances(self) -> tuple[BodyAppearance, ...]:
        """The appearance of each body of `grouped_trajectory` and `display_trajectory`."""
        return self.visuals.aggregate_appearances(self.lab_trajectory.bodies)

    @property
    def entries(self) -> dict[str, FieldEntry]:
        """The keys of `[physics]`, with the unknowns solved."""
        return self.solution.evaluator.entries

    @cached_property
    def frame_weights(self) -> Array | None:
        """Each body's weight in the reference frame's origin, shape (body,), or None for the lab frame."""
        frame = normalize_name(self.clip.show.frame)
        if frame == "lab":
            return None
        if self.lab_trajectory.is_spatial:
            raise InputError.at(
                "show.frame", f"this run has one body, and is seen from the lab. Remove {frame}."
            )
        weights = self.lab_trajectory.masses.copy()
        if frame != "center_of_mass":
            body_indices = self.find_body_indices(frame, "show.frame", extra_names=("lab", "center_of_mass"))
            weights *= np.isin(np.arange(len(weights)), body_indices)
        if not weights.any():
            raise InputError.at("show.frame", f"{frame} has no mass. Name another body.")
        return weights / float(weights.sum())

    @cached_property
    def in_reference_frame(self) -> Trajectory:
        return (
            self.lab_trajectory
            if self.frame_weights is None
            else self.lab_trajectory.seen_from(self.frame_weights)
        )

    @cached_property
    def grouped_trajectory(self) -> Trajectory:
        """The trajectory in the reference frame, with each particle group as one body."""
        return aggregate_groups(self.in_reference_frame)

    @cached_property
    def lab_display_trajectory(self) -> Trajectory:
        """The trajectory in the lab frame, with each particle at its display position."""
        return self.visuals.apply_display_transform(self.lab_trajectory)

    @cached_property
    def display_trajectory(self) -> Trajectory:
        """The display trajectory in the reference frame, with each particle group as one body."""
        if self.lab_display_trajectory is self.lab_trajectory:
            return self.grouped_trajectory
        return (
            self.lab_display_trajectory
            if self.frame_weights is None
            else self.lab_display_trajectory.seen_from(self.frame_weights)
        )

    @cached_property
    def diagram_trajectory(self) -> Trajectory:
        """The trajectory in the plane of a free-body diagram."""
        transform = self.visuals.section_transform
        return transform(self.lab_trajectory) if transform else self.display_trajectory

    @property
    def diagram_appearances(self) -> tuple[BodyAppearance, ...]:
        """The appearance of each body of `diagram_trajectory`."""
        return self.visuals.section_bodies or self.appearances

    @cached_property
    def is_static(self) -> bool:
        return not (self.lab_trajectory.velocities.any() or self.lab_trajectory.spins.any())

    @property
    def is_overlaid(self) -> bool:
        return self.variant_index is not None and self.clip.show.comparison == "overlaid"

    @property
    def color(self) -> str:
        """The color that identifies this variant. Unless variants are overlaid, no body has this color."""
        return self.clip.theme.get_body_color(
            (self.variant_index or 0) + (0 if self.is_overlaid else len(self.grouped_trajectory.bodies))
        )

    @property
    def body_colors(self) -> list[str]:
        """The color of each body of `grouped_trajectory`."""
        theme = self.clip.theme
        color_indices = count()
        return [
            theme.color_overrides.get(body.name, theme.outline)
            if body.is_auxiliary
            else self.color
            if self.is_overlaid
            else theme.get_body_color(next(color_indices), body.name)
            for body in self.grouped_trajectory.bodies
        ]

    def format_template(self, label: str, template: str, formulas: Mapping[str, Formula] = {}) -> Caption:
        """Return the caption of `label`, using `template` unless the clip defines that label."""
        labels = {label: template, **self.clip.labels}
        clip = replace(self.clip, labels=labels)
        if formulas:
            clip = replace(
                clip, formulas={**formulas, **clip.formulas}, explicit_labels=clip.explicit_labels | {label}
            )
        return build_caption(clip, self.solution, label)

    def format_label(self, label: str, **local_values: LocalValue) -> Caption:
        return build_caption(self.clip, self.solution, label, local_values)

    def format_part_label(self, name: str, /, **local_values: LocalValue) -> Caption:
        """Return the label of the part or body `name`. A default label that is a value gets its symbol.

        Of several bodies that share a symbol, only the first has the value.
        """
        is_part = name in self.visuals.parts
        label = self.clip.get_part_label_name(name) if is_part else name
        pattern = r"\{(.*)\}" if is_part else r"\{(\w+\.mass)\}"
        match = re.fullmatch(pattern, self.clip.labels[label])
        key = match[1] if match and label not in self.clip.explicit_labels else ""
        symbol = self.notation.find_key_symbol(key)
        if not (symbol and symbol.caption.runs):
            return build_caption(self.clip, self.solution, label, local_values)
        first_key = next(other for other in self.entries if self.notation.find_key_symbol(other) == symbol)
        if first_key != key and self.entries[first_key].raw_value is not None:
            return symbol.caption._replace(key=get_label_key(label))
        return self.append_key_value(symbol.caption, key)._replace(key=get_label_key(label))

    def append_key_value(self, symbol: Caption, key: str) -> Caption:
        """Return `symbol` with the value of the `[physics]` key `key`, unless that is listed."""
        if key in self.listed_keys or self.is_listed_unknown(key):
            return symbol
        return symbol.with_suffix(build_key_value_caption(self.clip, self.solution, key))

    def is_listed_unknown(self, key: str) -> bool:
        """Return whether `key` is an unknown that no pause asks for, which the list of givens shows."""
        raw_value = str(self.entries[key].raw_value) if key in self.entries else ""
        if is_formula(raw_value):
            raw_value = str(self.clip.problem.given.get(extract_formula_text(raw_value)))
        show = self.clip.show
        return (
            is_unknown(raw_value)
            and show.givens
            and not (self.clip.playback.pauses or show.is_field_set("marks"))
        )

    def format_static_label(self, label: str, is_asking: bool = False) -> Caption:
        """Return the caption of a `label` that names a number, and so must not change during the clip.

        Results are removed if the clip has pauses, or if `is_asking`, as on a worksheet.
        """
        if is_asking or self.clip.playback.pauses:
            return build_caption_without_results(self.clip, self.solution, label)
        return self.format_label(label)._replace(masked_runs=())

    def format_static_template(self, label: str, template: str) -> Caption:
        """Return `format_static_label` for a `label` whose text is `template`."""
        clip = replace(self.clip, labels={**self.clip.labels, label: template})
        return replace(self, clip=clip).format_static_label(label)

    def is_answer_key(self, name: str) -> bool:
        """Return whether the `[physics]` key `name` is an answer or would reveal one."""
        return is_answer_key(self.clip, self.solution, name)

    def format_body_name(self, body: Body, is_asking: bool = False) -> Caption:
        """Return the name of `body` for a bar or a readout. A body that the file names keeps that name."""
        name = body.group or body.name
        label = f"{name}_name"
        has_label = label in self.clip.labels and (body.group or not self.clip.system_defaults.each_body)
        return (
            self.format_static_label(label, is_asking)
            if has_label
            else self.format_label("note").with_text(name)
        )

    @cached_property
    def zero_heights(self) -> Array | None:
        """Each body's y in m at which its displayed potential energy is zero, or None for y = 0."""
        return compute_zero_heights(
            self.clip, self.solution, self.in_reference_frame, self.variant_index is not None
        )

    def read_quantity(self, reference: QuantityReference) -> QuantitySeries:
        """Return the series of the quantity `reference`, in the reference frame and from `zero_heights`."""
        uses_body_axis = reference.name.endswith("torque") and not self.clip.show.about
        series = build_quantity_series(
            self.in_reference_frame,
            reference,
            None if uses_body_axis else self.compute_axis_positions,
            self.clip.system.force_kinds,
        )
        if reference.name in HEIGHT_DEPENDENT_NAMES and self.zero_heights is not None:
            return shift_energy_zero(series, self.zero_heights)
        return series

    def find_body_indices(self, name: str, key: str, extra_names: Sequence[str] = ()) -> list[int]:
        with prefix_error_keys(key):
            return find_body_indices(self.lab_trajectory, name, extra_names)

    def compute_lab_origin(self, times: Array) -> Array:
        """Return the lab origin in the reference frame at each of `times` (s), shape (time, 3)."""
        if (weights := self.frame_weights) is None:
            return np.zeros((len(times), 3))
        return -sample_measure(
            lambda trajectory: weights @ trajectory.positions, self.lab_display_trajectory, times
        )

    @property
    def fixed_axis(self) -> Array | None:
        """The lab point about which angular momentum is taken, or None for the center of mass."""
        about = self.clip.show.about
        return np.array([*about, 0.0]) if about else find_fixed_pivot(self.lab_trajectory)

    def compute_axis_positions(self, trajectory: Trajectory) -> Array:
        """Return the angular momentum's reference point, shape (time, 3). `trajectory` has all the bodies."""
        return (
            center_of_mass(trajectory)
            if self.fixed_axis is None
            else self.fixed_axis + self.compute_lab_origin(trajectory.times)
        )


def format_variant_names(variants: Sequence[SolvedVariant], is_asking: bool = False) -> list[Caption]:
    """Return each variant's name for use beside a readout, without results if the names stay distinct."""
    if variants[0].variant_index is None:
        return []
    short_names = [
        build_caption_without_results(variant.clip, variant.solution, "variant") for variant in variants
    ]
    if all(name.runs for name in short_names) and len({name.text for name in short_names}) == len(variants):
        return short_names
    # The names differ only in their results, which may have to stay hidden.
    if is_asking or variants[0].clip.playback.pauses:
        return [name.with_text(f"#{number}") for number, name in enumerate(short_names, 1)]
    return [variant.format_static_label("variant") for variant in variants]


ClipSolver = Callable[[Clip, SharedMinimums], ProblemSolution]


def solve_to_common_scale(
    clips: Sequence[Clip], solve: ClipSolver = Clip.compute_solution
) -> list[ProblemSolution]:
    """Return the solutions of `clips`, with a common default duration and a common particle size.

    A variant with an explicit duration, a terminal event or an unknown keeps its own duration.
    """
    solutions = [solve(variant_clip, SharedMinimums()) for variant_clip in clips]
    if len(solutions) == 1:  # needs no visuals
        return solutions
    minimums = SharedMinimums(
        max((solution.trajectory.duration for solution in solutions), default=0.0),
        max((solution.visuals.particle_size for solution in solutions), default=0.0),
    )
    return [
        solve(clip, minimums)
        if (solution.trajectory.duration < minimums.duration and not solution.unknown_values)
        or solution.visuals.particle_size < 0.9 * minimums.particle_size
        else solution
        for clip, solution in zip(clips, solutions, strict=True)
    ]


def solve_variants(clip: Clip, solve: ClipSolver = Clip.compute_solution) -> list[SolvedVariant]:
    """Solve every variant of `clip`, and check the clip's assumptions and votes."""
    clips = clip.variants or (clip,)
    variants = [
        SolvedVariant(variant_clip, solution, index if clip.variants else None)
        for index, (variant_clip, solution) in enumerate(
            zip(clips, solve_to_common_scale(clips, solve), strict=True)
        )
    ]
    if clip.system_defaults.if_nothing_moves and not any(
        np.ptp(variant.lab_trajectory.positions, axis=0).any() for variant in variants
    ):
        raise InputError.at("physics", f"nothing moves. {clip.system_defaults.if_nothing_moves}")
    for name in clip.theme.color_overrides.keys() - clip.theme.quantity_colors.keys():
        variants[0].find_body_indices(
            name,
            f"style.colors.{name}",
            extra_names=("background", "text", "grid", *clip.theme.quantity_colors),
        )
    correct_choices = check_claims(clip, [variant.solution for variant in variants], solve_to_common_scale)
    return [replace(variants[0], correct_choices=correct_choices), *variants[1:]]


def merge_variant_events(variants: Sequence[SolvedVariant]) -> Trajectory:
    """Return the longest trajectory, with the events of all `variants`."""
    longest = max(
        (variant.lab_trajectory for variant in variants), key=lambda trajectory: trajectory.duration
    )
    if len(variants) == 1:
        return longest
    events = sorted(
        (event for variant in variants for event in variant.lab_trajectory.events),
        key=lambda event: event.time,
    )
    return replace(longest, events=tuple(events))


def add_playback_moments(
    variants: Sequence[SolvedVariant], still_at: str | float | None = None, still_key: str = "--at"
) -> Trajectory:
    """Return `merge_variant_events`, plus an event for each moment in `[playback]` and for `still_at`.

    Each added event is named by the moment's source text.
    """
    merged = merge_variant_events(variants)
    entries = collect_entries(variants[0].clip.playback).values()
    keys_by_moment = {
        entry.value: format_key_path(("playback", *entry.path))
        for entry in entries
        if isinstance(entry.field_type, MomentField)
    }
    events = list(merged.events)
    for text, key in (keys_by_moment | {still_at: still_key}).items():
        if isinstance(text, str) and not merged.first(text):
            for variant in variants:
                with with_error_key(key):
                    moment = variant.clip.problem.parse_moment(text)
                    skip_count = moment.number - 1 if isinstance(moment, Occurrence) else 0
                    times = variant.solution.evaluator.iter_moment_times(moment)
                    events += [
                        Event(text, time, ())
                        for time in islice(times, skip_count, skip_count + MAX_OCCURRENCES)
                    ]
    return (
        replace(merged, events=tuple(sorted(events, key=lambda event: event.time)))
        if len(events) > len(merged.events)
        else merged
    )
