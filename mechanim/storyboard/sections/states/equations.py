"""A starting equation with the two simulated states that it relates."""

import cmath
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mechanim.analysis.notation.meanings import SymbolMeaning
from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.result import LABELED_NAME_PATTERN, DerivationStep, EquationTerm
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.forces.diagrams import BodyState
from mechanim.text.paragraphs import TextLine
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import PlanarArray


def is_close(first: complex, second: complex) -> bool:
    return cmath.isclose(first, second, rel_tol=1e-5, abs_tol=1e-12)


@dataclass(frozen=True, eq=False)
class StateEquation:
    """A `side` is 0 for the earlier state and 1 for the later."""

    variant: SolvedVariant
    step: DerivationStep
    symbols: Mapping[str, SymbolMeaning]  # of the whole derivation, by their LaTeX

    @property
    def principle(self) -> str:
        return self.step.principle

    @property
    def terms(self) -> tuple[EquationTerm, ...]:
        return self.step.terms

    @property
    def body_names(self) -> tuple[str, ...]:
        return self.step.bodies

    @property
    def direction(self) -> complex:
        """The positive axis, or 0 if the equation is not of components."""
        return self.step.direction or 0j

    @property
    def trajectory(self) -> Trajectory:
        return self.variant.lab_trajectory

    @cached_property
    def body_indices(self) -> list[int]:
        return list(map(self.trajectory.index, self.body_names))

    @cached_property
    def times(self) -> tuple[float, float]:
        """The times of both sides in s."""
        start, end = (self._align_time(self.step.times[index].time) for index in (0, -1))
        return start, end

    def _align_time(self, time: float) -> float:
        """Return the time of the impact at `time` (s), if any, which the derivation's run has to rounding."""
        times = self.trajectory.times
        impacts = times[1:][np.diff(times) == 0]
        nearest = impacts[np.isclose(impacts, time, rtol=1e-6, atol=0)]
        return min(float(nearest[0]) if nearest.size else time, self.trajectory.duration)

    @property
    def is_impact(self) -> bool:
        return self.times[0] == self.times[1]

    @cached_property
    def states(self) -> Trajectory:
        """The trajectory at both sides."""
        first, last = self.step.times[0], self.step.times[-1]
        is_before = first.impact_side == "before", last.impact_side != "after" and last.time > 0
        return self.trajectory.at(self.times, before=is_before)

    @cached_property
    def velocities(self) -> PlanarArray:
        """The velocities as x + iy, shape (side, body)."""
        return np.asarray(self.states.velocities @ (1, 1j, 0))

    def create_body_state(self, time: float, is_before: bool = False) -> BodyState:
        """Return the bodies as one system at `time` (s), which gives the external forces."""
        indices = tuple(map(self.variant.diagram_trajectory.index, self.body_names))
        return BodyState(self.variant, indices, time, is_before)

    def has_unit(self, unit: str) -> bool:
        return any(self.symbols[latex].unit == unit for latex in self.step.symbols)

    def find_symbol(
        self, unit: str, value: float, body_index: int | None = None, side: int | None = None
    ) -> str:
        """Return the LaTeX of the symbol with the magnitude of `value`, or "" if there is none.

        Of several, those of the body at `body_index`, of the state `side` and of this equation are preferred.
        """
        name = None if body_index is None else self.trajectory.bodies[body_index].name
        time = None if side is None else self.step.times[-side]

        def score_symbol(latex: str) -> tuple[bool, bool, bool]:
            meaning = self.symbols[latex]
            return latex in self.step.symbols, name in meaning.bodies, time in meaning.times

        candidates = (
            latex
            for latex, meaning in self.symbols.items()
            if value and meaning.unit == unit and is_close(abs(meaning.value), abs(value))
        )
        return max(candidates, key=score_symbol, default="")

    def find_signed_symbol(self, unit: str, value: float, body_index: int, side: int | None = None) -> str:
        """Return `value` as a symbol, with a minus sign if it is the negative of that symbol."""
        latex = self.find_symbol(unit, value, body_index, side)
        return latex and "-" * (self.symbols[latex].value * value < 0) + latex

    def compose_subject(self, narrator: Narrator) -> TextLine:
        """Return the noun phrase for the bodies of the equation."""
        first, *others = self.body_names
        if others:
            return narrator.compose_line("motion.subject_system")
        name = self.step.reason.arguments.get("body", first)
        if narrator.has_name_labels:
            return narrator.compose_label(name)
        if LABELED_NAME_PATTERN.search(name):
            return narrator.compose_line("motion.subject_labeled", name=name)
        return narrator.compose_line("motion.subject", name=name if first[0].isupper() else name.lower())
