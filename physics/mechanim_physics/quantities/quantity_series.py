"""Time series of a run's quantities, from which all formulas and displays get their values."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.errors import InputError, format_suggestion, quote_value
from mechanim_physics.measures import center_of_mass
from mechanim_physics.numerics.quadrature import CumulativeIntegral
from mechanim_physics.quantities.owners import CENTER_OF_MASS, check_center_of_mass_quantity
from mechanim_physics.quantities.registry import (
    MeasureFunction,
    Quantity,
    find_quantity,
    list_quantity_names,
    make_signal_quantity,
)
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.aggregation import sample_measure, select_bodies
from mechanim_physics.trajectory.array_types import Array, count_elapsed_samples
from mechanim_physics.trajectory.trajectory import Signal, Trajectory

_MAX_IMPACT_STATES = 50_000_000  # impacts × bodies, when the work of impacts is summed


def get_base_name(name: str) -> str:
    """Remove a location suffix: `tension_at_crate` and `tension_between_a_and_b` give `tension`."""
    return re.split("_at_|_between_", name)[0]


def find_local_signals(signals: Collection[Signal], owner: str, name: str) -> list[Signal]:
    """Return the signals that give the quantity `name` at one location along `owner`."""
    return [
        signal
        for signal in signals
        if normalize_name(signal.owner) == normalize_name(owner)
        and signal.name != name == get_base_name(signal.name)
    ]


class QuantityReference(NamedTuple):
    """A quantity's name and its owner, as in `ball.speed`."""

    owner: str  # the name of a body, a particle group or a part, or "" for none
    name: str

    @classmethod
    def from_text(cls, text: str) -> Self:
        owner, _, name = text.rpartition(".")
        return cls(normalize_name(owner), normalize_name(name))

    def __str__(self) -> str:
        return ".".join(filter(None, self))

    def resolve_quantity(self, signals: Collection[Signal] = ()) -> Quantity:
        """Return the owner's matching signal or else the built-in quantity.

        Raise InputError if neither exists.
        """
        names = []
        for signal in signals:
            if normalize_name(signal.owner) == self.owner:
                if signal.name == self.name:
                    return make_signal_quantity(signal)
                names.append(signal.name)
        if quantity := find_quantity(self.name):
            return quantity
        if local_signals := find_local_signals(signals, self.owner, self.name):
            choices = " or ".join(f"{self.owner}.{signal.name}" for signal in local_signals)
            raise InputError.at(
                "", f"{self} is ambiguous, because it differs along {self.owner}. Use {choices}."
            )
        hint = format_suggestion(self.name, [*names, *list_quantity_names()])
        raise InputError.at("", f"there is no quantity {quote_value(self.name)}. {hint}")


@dataclass(frozen=True, eq=False)
class QuantitySeries:
    """One quantity of selected bodies in a trajectory, as a function of time."""

    trajectory: Trajectory
    quantity: Quantity
    body_indices: Sequence[int] | None = None  # None means all bodies
    axis: MeasureFunction | None = None  # default: `get_default_axis`; for a torque, `compute_body_pivots`

    def sample_values(self, times: Array, before: ArrayLike = False) -> Array:
        """Return the values at `times` (s), shape (time,), or (time, 3) for a vector.

        `before` selects the left limit at a discontinuity. A fixed-step method defines an energy only at its
        steps, so each value is held until the next step.
        """
        if self.trajectory.step_times and self.quantity.unit == "J":
            step_times = np.array(self.trajectory.step_times)
            times = step_times[(count_elapsed_samples(step_times, times, before) - 1).clip(0)]
            before = False
        if self.quantity.accumulation == "integral":
            jump_times, jumps = self._cumulative_impulse_terms
            values = (
                self._integral.evaluate_integral(times)
                + jumps[count_elapsed_samples(jump_times, times, before)]
            )
        else:
            values = sample_measure(self.apply_measure, self.trajectory, times, before)
        if self.quantity.accumulation == "change":
            values = values - self.apply_measure(self.trajectory.at(0.0, before=True))
        return values if self.quantity.component is None else values[:, self.quantity.component]

    def sample_magnitudes(self, times: Array, before: ArrayLike = False) -> Array:
        """Return `sample_values`, with each vector replaced by its magnitude, shape (time,)."""
        values = self.sample_values(times, before)
        return values if values.ndim == 1 else np.asarray(np.linalg.norm(values, axis=1))

    def apply_measure(
        self, samples: Trajectory, measure: Callable[[Trajectory], Array] | None = None
    ) -> Array:
        """Apply `measure`, by default the quantity's measure, to the selected bodies of `samples`."""
        selected = samples if self.body_indices is None else select_bodies(samples, self.body_indices)
        if measure is None and self.quantity.has_axis_argument:
            return self.quantity.measure(selected, (self.axis or get_default_axis)(samples))
        if measure is None and self.quantity.force_measure:
            arms = selected.positions - (
                np.reshape(self.axis(samples), (-1, 1, 3)) if self.axis else compute_body_pivots(selected)
            )
            moments = np.cross(arms, self.quantity.force_measure(selected))[..., 2]
            return np.asarray(self.quantity.measure(selected) + moments.sum(axis=1))
        return (measure or self.quantity.measure)(selected)

    @cached_property
    def _integral(self) -> CumulativeIntegral:
        trajectory = self.trajectory
        force, speed = (
            float(np.abs(vectors).max(initial=0))
            for vectors in (trajectory.forces.vectors, trajectory.velocities)
        )
        typical_magnitude = {"work": force * speed, "impulse": force, "": speed}[
            self.quantity.impulse_contribution
        ] * trajectory.duration
        turn_times = [event.time for event in trajectory.events if event.name == "turn"]
        return CumulativeIntegral(
            lambda times: sample_measure(self.apply_measure, trajectory, times),
            # A speed has a kink at a turn, which bisection misses if it lies beside an interval's end.
            np.append(trajectory.times, turn_times),
            1e-13 * typical_magnitude,
        )

    @cached_property
    def _cumulative_impulse_terms(self) -> tuple[Array, Array]:
        """The times (s) of the contributing impulses, and their cumulative sum with a leading zero."""
        impulses = self.trajectory.impulses
        mask = impulses.get_name_mask(self.quantity.source) & bool(self.quantity.impulse_contribution)
        impulses = impulses.select_rows(
            mask if self.body_indices is None else mask & np.isin(impulses.bodies, self.body_indices)
        )
        if self.quantity.impulse_contribution == "impulse":
            return impulses.times, np.cumsum(np.vstack([np.zeros(3), impulses.vectors]), axis=0)
        if len(impulses.times) * len(self.trajectory.bodies) > _MAX_IMPACT_STATES:
            raise InputError.at(
                "",
                f"this run has too many impacts ({len(impulses.times):,}) to add up their work. "
                "Give a shorter one.",
            )
        work = np.zeros(len(impulses.times))
        for start in range(0, len(work), 200):
            batch = impulses.select_rows(np.arange(start, min(start + 200, len(work))))
            rows = np.arange(len(batch.times))
            # The work of an impulse is J · (v_before + v_after) / 2.
            for state in (self.trajectory.at(batch.times, before=before) for before in (True, False)):
                translation_term = (batch.vectors * state.velocities[rows, batch.bodies]).sum(axis=1)
                work[start + rows] += (translation_term + batch.torques * state.spins[rows, batch.bodies]) / 2
        return impulses.times, np.append(0.0, np.cumsum(work))


def build_quantity_series(
    trajectory: Trajectory,
    reference: QuantityReference,
    axis: MeasureFunction | None = None,
    force_kinds: Sequence[str] = (),
) -> QuantitySeries:
    """Return the series for `reference` in `trajectory`. A reference with no owner covers all bodies.

    A force whose kind is in `force_kinds` is valid, and zero, even if it never acts in this run.
    """
    quantity = reference.resolve_quantity(trajectory.signals)
    if reference.owner == CENTER_OF_MASS and all(body.name != CENTER_OF_MASS for body in trajectory.bodies):
        check_center_of_mass_quantity(reference.name, quantity)
        return QuantitySeries(trajectory, quantity, None, axis)
    body_indices = (
        find_body_indices(trajectory, reference.owner)
        if reference.owner and quantity.scope != "whole"
        else None
    )
    if quantity.source and quantity.source == reference.owner:
        raise InputError.at(
            "", f"{reference.owner} exerts no force on itself. Name another part, or a kind of force."
        )
    if reference.name == f"{quantity.source}_distance" and any(
        normalize_name(body.name) == quantity.source for body in trajectory.bodies
    ):
        raise InputError.at(
            "",
            f"{reference} needs a fixed surface, and {quantity.source} is a body. "
            "Subtract the displacements of the two bodies.",
        )
    if quantity.source and not (
        quantity.source in trajectory.forces or quantity.source in (*force_kinds, *trajectory.force_sources)
    ):
        quantity = _resolve_source_quantity(trajectory, reference, quantity.source)
    return QuantitySeries(trajectory, quantity, body_indices, axis)


def _resolve_source_quantity(trajectory: Trajectory, reference: QuantityReference, source: str) -> Quantity:
    record_sets = trajectory.forces, trajectory.impulses
    source_names = {
        normalize_name(name): name
        for records in record_sets
        for name in dict.fromkeys([*records.kinds, *records.sources])
    }
    if source not in source_names:
        hint = (
            format_suggestion(source, list(source_names)[:30])
            if source_names
            else "This system records no forces."
        )
        raise InputError.at("", f"nothing named {quote_value(source)} exerts a force in this run. {hint}")
    return reference._replace(
        name=source_names[source] + reference.name.removeprefix(source)
    ).resolve_quantity()


def find_body_indices(trajectory: Trajectory, name: str, extra_names: Sequence[str] = ()) -> list[int]:
    """Return the indices of the body or the particle group called `name`.

    If there is none, raise InputError, with `extra_names` among the suggestions.
    """
    spellings = {
        owner: normalize_name(owner)
        for owner in dict.fromkeys(body.group or body.name for body in trajectory.bodies)
    }
    matching_owners = (
        [name]
        if name in spellings
        else [owner for owner in spellings if spellings[owner] == normalize_name(name)]
    )
    body_indices = [
        index for index, body in enumerate(trajectory.bodies) if (body.group or body.name) in matching_owners
    ]
    if not body_indices:
        hint = format_suggestion(name, [*extra_names, *spellings.values()])
        raise InputError.at("", f"there is no {quote_value(name)} in this run. {hint}")
    return body_indices


def find_fixed_pivot(trajectory: Trajectory) -> Array | None:
    """Return the position in m of the fixed pivot, shape (3,), or None."""
    return None if trajectory.pivot is None else np.array([*trajectory.pivot, 0.0])


def get_default_axis(trajectory: Trajectory) -> Array:
    """Return the default reference point in m: the fixed pivot, or else the center of mass at each time."""
    pivot = find_fixed_pivot(trajectory)
    return center_of_mass(trajectory) if pivot is None else pivot


def compute_body_pivots(trajectory: Trajectory) -> Array:
    """Return each body's center of rotation in m, shape (time, body, 3).

    It is the body's hinge, or the fixed pivot for a particle, or else the body's center.
    """
    axes = trajectory.positions.copy()
    if (pivot := find_fixed_pivot(trajectory)) is not None:
        axes[:, trajectory.inertias == 0] = pivot
    forces = trajectory.forces
    for column in np.flatnonzero(np.isin(forces.kinds, ["hinge", "pivot"])):
        body = forces.bodies[column]
        axes[:, body] = trajectory.positions[:, body] + forces.arms[:, column]
    return axes
