"""Values for the dimensions that a file omits, chosen from trial runs.

In the first trial every free dimension is `far_distance`, so that no body leaves a surface or collides.
Dimensions that a required event depends on are then fixed, and the others are fitted to the motion.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.systems.mechanism.assumption_log import Ambiguity, AssumptionLog
from mechanim_physics.systems.mechanism.compiler.arrangement_choices import Arrangement
from mechanim_physics.trajectory.array_types import Array, PlanarArray

ALL_DIMENSIONS_KEY = "*"


@dataclass(frozen=True)
class TrialSummary:
    """The displacements, velocities and event counts of one trial run."""

    displacements: Mapping[str, PlanarArray]  # m, from each body's initial position; (time,)
    velocities: Mapping[str, PlanarArray]
    initial_positions: Mapping[str, complex]
    event_counts: Counter[str]
    is_truncated: bool  # whether an explicit `duration` ended the run
    eventless_duration: float | None  # s, if no event or trigger occurred, so that the end is arbitrary

    def project_displacement(self, body: str, direction: complex, other: str = "") -> Array:
        """Return the displacement of `body` along `direction` in m, relative to `other` if given; (time,)."""
        return np.asarray(dot(direction, self.displacements[body] - self.displacements.get(other, 0)))


@dataclass
class FreeDimensions:
    """The source of values for omitted dimensions, and the record of which keys were assumed."""

    length_scale: float  # m, a characteristic length of the input
    far_distance: float  # m, the value of every free dimension in the first trial
    display_unit: float  # m, half the drawn height of a block
    required_event_counts: Mapping[str, int]  # by the name of each event that the file references
    perturbed_key: str = ""  # the dimension to perturb in a sensitivity check, or ALL_DIMENSIONS_KEY
    first_trial: TrialSummary | None = None
    last_trial: TrialSummary | None = None
    assumed_keys: dict[str, None] = field(default_factory=dict)
    log: AssumptionLog = field(default_factory=AssumptionLog)
    has_far_dimension: bool = False
    has_fitted_dimension: bool = False
    choice_count: int = 0  # calls of `choose_dimension`
    is_first_trial_required: bool = False
    arrangement: Arrangement = field(default_factory=Arrangement)

    def choose_dimension(self, key: str, value: float, perturbation_factor: float = 1.23) -> float:
        """Record `key` as assumed and return `value`, times `perturbation_factor` if `key` is perturbed."""
        self.assumed_keys[key] = None
        self.choice_count += 1
        return value * perturbation_factor if self.perturbed_key in (key, ALL_DIMENSIONS_KEY) else value

    def is_alternative_selected(self, ambiguity: Ambiguity, is_relevant: bool = True) -> bool:
        """Return whether this run uses the other reading of `ambiguity`, and log it if `is_relevant`."""
        if is_relevant:
            self.log.add_ambiguity(ambiguity)
        return self.perturbed_key == ambiguity.category

    def describe_assumptions(self) -> dict[str, str]:
        """Return a sentence for each key that the file omits and that can change a result."""
        sizes = {key: f"{key} is not given, and is chosen for the picture." for key in self.assumed_keys}
        return self.log.descriptions | {
            key: text for key, text in sizes.items() if key not in self.log.descriptions
        }

    def is_approaching(self, body: str, direction: complex, other: str = "") -> bool:
        """Return whether `body` moved along `direction` in the last trial, relative to `other` if given."""
        return self.last_trial is not None and bool(
            self.last_trial.project_displacement(body, direction, other).max()
            > EQUALITY_TOLERANCE * self.length_scale
        )

    def choose_in_display_units(self, key: str, count: float) -> float:
        return self.choose_dimension(key, count * self.display_unit)

    def is_event_missing(self, *events: str) -> bool:
        """Return whether the file requires more occurrences of one of `events` than the first trial had."""
        trial = self.first_trial
        missing_events = {
            event
            for event in events
            if trial is not None and trial.event_counts[event] < self.required_event_counts.get(event, 0)
        }
        self.log.layout_event_names |= missing_events
        return bool(missing_events)

    def is_event_required(self, event: str) -> bool:
        """Return whether the file references `event`, and if so record that this may change the run."""
        if is_required := bool(self.required_event_counts.get(event)):
            self.log.layout_event_names.add(event)
        return is_required

    def compute_clearance(
        self, key: str, body: str, direction: complex, margin: float, other: str = ""
    ) -> float:
        """Return the travel of `body` along `direction` in m, plus `margin` display units."""
        if self.last_trial is None:
            self.has_far_dimension = True
            return self.choose_dimension(key, self.far_distance)
        self.has_fitted_dimension = True
        return self.choose_dimension(
            key,
            float(self.last_trial.project_displacement(body, direction, other).max())
            + margin * self.display_unit,
        )

    def choose_reachable_distance(
        self, key: str, body: str, direction: complex, other: str = ""
    ) -> float | None:
        """Return a distance in m that `body` covers along `direction`, or None if it never moves that way."""
        assert self.first_trial is not None
        displacements = self.first_trial.project_displacement(body, direction, other)
        max_displacement = float(displacements.max())
        if max_displacement <= EQUALITY_TOLERANCE * self.length_scale:
            return None
        speeds = dot(direction, self.first_trial.velocities[body] - self.first_trial.velocities.get(other, 0))
        is_unbounded = speeds[-1] > 0.99 * speeds.max() and not self.first_trial.is_truncated
        if is_unbounded and self.first_trial.event_counts:  # the trial's events must precede the arrival
            return self.choose_dimension(key, max(1.5 * max_displacement, 0.6 * self.length_scale), 0.87)
        return self.choose_dimension(key, 0.6 * max_displacement, 0.87)

    def choose_start_distance(
        self, key: str, body: str, direction: complex, span: float, other: str = ""
    ) -> float:
        """Return a start distance in m that keeps `body` within [0, `span`] if possible."""
        self.is_first_trial_required = True
        fraction = 0.5
        if self.first_trial is not None:
            displacements = self.first_trial.project_displacement(body, direction, other)
            backward_fraction, forward_fraction = (
                -float(displacements.min()) / span,
                float(displacements.max()) / span,
            )
            spare_fraction = 1 - backward_fraction - forward_fraction
            fraction = (
                backward_fraction + spare_fraction / 2
                if spare_fraction > 0.51
                or min(backward_fraction, forward_fraction) > 0 < spare_fraction > 0.02
                else 0.1 + 0.8 * backward_fraction / (backward_fraction + forward_fraction)
            )
        return span * (fraction + (self.choose_dimension(key, 1.0) - 1) * (0.5 - fraction + 0.05) / 4)
