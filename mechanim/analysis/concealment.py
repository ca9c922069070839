"""Detection of the frames in which a readout or a graph's scale would reveal an asked value."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mechanim.analysis.asked_values import MATCH_TOLERANCE, Magnitude, evaluate_magnitudes, get_canonical_unit
from mechanim.analysis.labels import get_key_magnitudes, is_answer_formula, is_answer_key
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics import InputError
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.problems.variables import Formula, MomentQuantityRef
from mechanim_physics.quantities.quantity_series import QuantityReference
from mechanim_physics.quantities.registry import QUANTITIES
from mechanim_physics.trajectory.array_types import Array, Mask

# For a quantity of the state, the units of those that restate it in one step, as p = mv does a speed.
_STATE_RESTATEMENTS = {
    "s": (),
    "m": ("m", "J"),
    "rad": ("rad", "m/s", "kg·m/s"),
    "m/s": ("m/s", "kg·m/s", "J", "rad/s", "kg·m²/s"),
    "rad/s": ("rad/s", "m/s", "kg·m²/s", "J"),
    "kg·m/s": ("kg·m/s", "m/s", "J"),
    "kg·m²/s": ("kg·m²/s", "rad/s"),
    "J": ("J", "m/s", "rad/s"),
}
# Any other value, such as a force or a friction coefficient, is one step from the second law.
_SECOND_LAW_UNITS = ("N", "m/s²", "N·m", "rad/s²")
_INERTIA_RESTATEMENTS = ("kg·m/s", "kg·m²/s", "J", "W")
_INITIAL_CONDITION_UNITS = ("m", "rad", "m/s", "rad/s")
_SAMPLE_COUNT = 64
_MAX_BODIES = 8
_RELATIVE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class _AskedValue:
    magnitude: Magnitude
    frames: Mask  # from the first frame to the end of the pause that asks for it
    is_initial: bool


@dataclass(frozen=True)
class Concealment:
    """The masking rules of one variant.

    A series is hidden if it reaches an asked value before the question, or if it restates such a value.
    """

    variant: SolvedVariant
    timeline: Timeline

    def find_revealing_frames(self, values: Array, unit: str) -> Mask:
        """Return the mask of frames in which `values` reveal an answer.

        `values` has one SI number for each frame, or NaN where no number is displayed.
        """
        return self._find_frames_to_hide(values, unit, is_per_frame=True)

    def find_hidden_frames(self, values: Array, unit: str) -> Mask:
        """Return `find_revealing_frames`, except for the leading frames in which `values` equal a given."""
        hidden = self.find_revealing_frames(values, unit)
        if not hidden.any():
            return hidden
        initial_magnitude = Magnitude.from_value(float(values[0]), unit)
        if not self._is_given_at_start(initial_magnitude):
            return hidden
        return hidden & ~np.logical_and.accumulate(
            np.isclose(values, values[0], rtol=_RELATIVE_TOLERANCE, atol=0)
        )

    def find_hidden_scale_frames(self, values: Array, unit: str) -> Mask:
        """Return the mask of frames in which an axis scale that spans `values` reveals an answer."""
        return self._find_frames_to_hide(values, unit, is_per_frame=False)

    def find_frames_asking_for(self, magnitude: Magnitude) -> Mask:
        """Return the mask of frames up to the end of the last pause that asks for `magnitude`."""
        matches = [asked.frames for asked in self._asked_values if magnitude.is_close(asked.magnitude)]
        return np.any([np.zeros_like(self.timeline.is_paused), *matches], axis=0)

    def _find_frames_to_hide(self, values: Array, unit: str, is_per_frame: bool) -> Mask:
        unit = get_canonical_unit(unit)
        hidden = ~self.timeline.is_answered & self._can_reveal_unknown(unit)
        for asked in self._asked_values:
            displayed_values = values[asked.frames] if is_per_frame else values
            is_reached = unit == asked.magnitude.unit and _is_within_range(
                asked.magnitude.value, displayed_values
            )
            if is_reached or self._is_restated_in(asked, unit):
                hidden |= asked.frames
        return hidden

    def _is_given_at_start(self, magnitude: Magnitude) -> bool:
        """Return whether `magnitude` equals a given and no answer.

        An initial condition is compared only with unknowns and with asked initial values.
        """
        unknowns = zip(self.variant.clip.problem.unknowns, self.variant.solution.unknown_values, strict=True)
        answers = [Magnitude(abs(value), get_canonical_unit(unknown.unit)) for unknown, value in unknowns]
        answers += [
            candidate.magnitude
            for candidate in self._asked_values
            if candidate.is_initial or magnitude.unit not in _INITIAL_CONDITION_UNITS
        ]
        return not any(map(magnitude.is_close, answers)) and any(
            magnitude.is_close(candidate, _RELATIVE_TOLERANCE) for candidate in self._given_magnitudes
        )

    def _can_reveal_unknown(self, unit: str) -> bool:
        """Return whether a series in `unit` can reveal an unknown.

        An unknown is an input, so any series can, except a time, or a length if no unknown is a length.
        """
        units = {get_canonical_unit(unknown.unit) for unknown in self.variant.clip.problem.unknowns}
        return bool(units) and unit != "s" and (unit != "m" or "m" in units)

    def _is_restated_in(self, asked: _AskedValue, unit: str) -> bool:
        asked_unit = asked.magnitude.unit
        if unit == "J" and asked_unit in ("m", "rad") and self._is_energy_zero_ahead(asked):
            return True
        if asked_unit in _STATE_RESTATEMENTS:
            return unit in _STATE_RESTATEMENTS[asked_unit] and any(
                _is_within_range(asked.magnitude.value, values) for values in self._sample_state(asked)
            )
        related = [asked_unit, *_SECOND_LAW_UNITS, *_INERTIA_RESTATEMENTS * (asked_unit in ("kg", "kg·m²"))]
        return unit in map(get_canonical_unit, related)

    def _is_energy_zero_ahead(self, asked: _AskedValue) -> bool:
        """Return whether U = 0 at a point below all that a body has passed, so that U gives its descent."""
        if (zero_heights := self.variant.zero_heights) is None:
            return False
        trajectory = self.variant.in_reference_frame
        heights = trajectory.positions[..., 1]
        is_past = trajectory.times <= self.timeline.times[asked.frames].max()
        tolerances = MATCH_TOLERANCE * np.ptp(heights, axis=0) + _RELATIVE_TOLERANCE * np.abs(heights).max()
        is_ahead = zero_heights < heights[is_past].min(axis=0) - tolerances
        is_off_ground = np.abs(zero_heights) > tolerances  # from y = 0, U depends on the givens alone
        return bool((is_ahead & is_off_ground).any())

    def _sample_state(self, asked: _AskedValue) -> Iterator[Array]:
        """Yield samples of each quantity and component that has the unit of `asked`, up to its pause."""
        variant = self.variant
        times, before = self.timeline.get_sample_times(variant.lab_trajectory.duration)
        frames = np.unique(np.linspace(0, asked.frames.sum() - 1, _SAMPLE_COUNT).round().astype(int))
        owners = ["", *(body.name for body in variant.grouped_trajectory.bodies[:_MAX_BODIES])]
        references = [
            QuantityReference(owner, name)
            for name, quantity in QUANTITIES.items()
            if get_canonical_unit(quantity.unit) == asked.magnitude.unit
            for owner in owners
        ]
        for signal in variant.in_reference_frame.signals:
            if get_canonical_unit(signal.unit) == asked.magnitude.unit:
                references.append(QuantityReference.from_text(f"{signal.owner}.{signal.name}"))
        for reference in references:
            with suppress(InputError):  # this system lacks the quantity
                values = variant.read_quantity(reference).sample_values(times[frames], before[frames])
                yield from [values] if values.ndim == 1 else [*values.T, np.linalg.norm(values, axis=1)]

    @cached_property
    def _asked_values(self) -> list[_AskedValue]:
        """The values that the pauses ask for. A pause that names none asks for the problem's values."""
        clip = self.variant.clip
        asked_values = []
        for index, (pause, asked) in enumerate(zip(clip.playback.pauses, clip.asked_formulas, strict=False)):
            formulas = asked.values() if asked or pause.is_field_set("asks") else clip.problem_formulas
            frames = np.logical_or.accumulate((self.timeline.pause_indices == index)[::-1])[::-1]
            asked_values += [
                _AskedValue(magnitude, frames, _is_initial_value(formula))
                for formula in formulas
                for magnitude in evaluate_magnitudes([formula], self.variant.solution)
            ]
        return asked_values

    @cached_property
    def _given_magnitudes(self) -> list[Magnitude]:
        """The visible givens and keys, the weights of those masses, and zero for each initial condition."""
        clip, solution = self.variant.clip, self.variant.solution
        formulas = {name: clip.problem.parse_formula(name) for name in clip.problem.given}
        visible = [
            candidate
            for name, candidate in formulas.items()
            if not is_answer_formula(clip, solution, name, candidate)
        ]
        magnitudes = evaluate_magnitudes(visible, solution)
        for name, entry in self.variant.entries.items():
            if not is_answer_key(clip, solution, name):
                magnitudes += get_key_magnitudes(entry)
        weights = [
            Magnitude(candidate.value * self.variant.lab_trajectory.gravity, "N")
            for candidate in magnitudes
            if candidate.unit == "kg"
        ]
        nonzero = [candidate for candidate in (*magnitudes, *weights) if candidate.value]
        return [*nonzero, *(Magnitude(0.0, unit) for unit in _INITIAL_CONDITION_UNITS)]


def _is_initial_value(formula: Formula) -> bool:
    variables = collect_variables(formula.expression)
    return any(
        isinstance(variable, MomentQuantityRef) and variable.moment == "initial" for variable in variables
    )


def _is_within_range(magnitude: float, values: Array) -> bool:
    magnitudes = np.abs(values[np.isfinite(values)])
    margin = MATCH_TOLERANCE * magnitude + _RELATIVE_TOLERANCE * magnitudes.max(initial=0)
    return bool(magnitudes.min(initial=np.inf) - margin <= magnitude <= magnitudes.max(initial=0) + margin)
