"""What a problem asks for, and the kind of motion that it has."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mechanim.analysis.asked_values import get_canonical_unit
from mechanim.analysis.states.collisions import list_collision_times
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics import measures
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.problems.variables import MomentQuantityRef, ResultRef
from mechanim_physics.schema.dynamic_tables import PartTable
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array

RELATIVE_TOLERANCE = 1e-6

type Overlays = dict[str, Any]  # parsed values of `[show]`, by key


class Question(NamedTuple):
    """A quantity that a find uses, or a key that is an unknown."""

    owner: str
    name: str
    unit: str  # canonical
    is_unknown: bool = False


def has_variation(values: Array, scale: float) -> bool:
    return bool(np.ptp(values, axis=0).max() > RELATIVE_TOLERANCE * scale)


@dataclass(frozen=True)
class ProblemTraits:
    """The base class of the selectors, with the queries that they share."""

    variant: SolvedVariant

    @cached_property
    def questions(self) -> list[Question]:
        """The unknown keys and then the quantities of the finds, in the order of the file."""
        problem = self.variant.clip.problem
        questions = [
            Question(key.partition(".")[0], str(entry.path[-1]), get_canonical_unit(entry.unit), True)
            for key, entry in self.variant.entries.items()
            if not entry.is_table and problem.is_dependent_on_unknown(entry.path) and problem.unknowns
            if self.variant.solution.is_answer_key(key)
        ]
        for formula in problem.finds.values():
            for variable in collect_variables(formula.expression):
                if isinstance(variable, MomentQuantityRef):
                    unit = variable.reference.resolve_quantity(problem.system_symbols.signals).unit
                    questions.append(Question(*variable.reference, get_canonical_unit(unit)))
                elif isinstance(variable, ResultRef):
                    questions.append(Question("", variable.name, get_canonical_unit(formula.unit)))
        return questions

    @cached_property
    def body_indices(self) -> dict[str, int]:
        return {
            normalize_name(body.name): index for index, body in enumerate(self.variant.lab_trajectory.bodies)
        }

    @cached_property
    def moving_names(self) -> list[str]:
        trajectory = self.variant.lab_trajectory
        return [
            name
            for name, index in self.body_indices.items()
            if not trajectory.bodies[index].is_auxiliary and trajectory.velocities[:, index].any()
        ]

    @property
    def _parts(self) -> dict[str, PartTable]:
        return self.variant.solution.evaluator.parts

    def _get_carrier(self, name: str) -> str:
        """Return the name of the body to which the body `name` is fixed, or ""."""
        return normalize_name(self._parts[name].carrier_name) if name in self._parts else ""

    @property
    def has_all_masses(self) -> bool:
        """Whether energies and momenta follow from the file, and not from a default mass."""
        return not self.variant.notation.default_mass_names

    def is_prescribed(self, name: str) -> bool:
        """Return whether the file gives the motion of the body `name`, so that forces do not explain it."""
        return name in self._parts and self._parts[name].has_prescribed_motion

    @cached_property
    def has_collision(self) -> bool:
        """Whether two bodies receive opposite impulses at once, in an impact or an explosion."""
        return bool(list_collision_times(self.variant.lab_trajectory))

    @cached_property
    def has_energy_exchange(self) -> bool:
        """Whether potential or stored energy changes, in a motion that the file does not prescribe."""
        trajectory = self.variant.lab_trajectory
        scale = float(measures.kinetic_energy(trajectory).max())
        return not any(map(self.is_prescribed, self.body_indices)) and any(
            has_variation(energies, 1e3 * scale)
            for energies in (measures.potential_energy(trajectory), trajectory.stored_energy)
        )

    @property
    def _is_rolling(self) -> bool:
        """Whether the only moving body is round, and spins on a surface."""
        trajectory = self.variant.lab_trajectory
        if len(self.moving_names) != 1 or "normal" not in trajectory.forces.kinds:
            return False
        index = self.body_indices[self.moving_names[0]]
        return self.variant.visuals.bodies[index].shape.is_circular and bool(trajectory.spins[:, index].any())

    @property
    def _is_ballistic(self) -> bool:
        """Whether bodies accelerate only in free flight before the first impact, as after a table's edge."""
        trajectory = self.variant.lab_trajectory
        is_other = ~np.isin(trajectory.forces.kinds, ("gravity", "drag"))
        is_before_impact = trajectory.times < trajectory.impulses.times.min(initial=trajectory.duration)
        is_supported = trajectory.forces.vectors[:, is_other].any(axis=(1, 2))
        accelerations = np.abs(trajectory.accelerations)
        supported_accelerations = accelerations[is_before_impact & is_supported & (trajectory.times > 0)]
        return bool(supported_accelerations.max(initial=0) <= RELATIVE_TOLERANCE * accelerations.max())
