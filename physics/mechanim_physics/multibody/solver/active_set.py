"""The active-set method, which selects the constraints that are active and the contacts that stick."""

import random
from collections.abc import Callable, Collection, Iterator
from functools import partial

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.diagnostics import join_names, make_overconstrained_error, make_painleve_error
from mechanim_physics.multibody.elements import Constraint, FrictionState
from mechanim_physics.multibody.solver.constraint_solver import ConstraintSolution, ConstraintSystem
from mechanim_physics.trajectory.array_types import Array, PlanarArray

_MAX_ITERATIONS = 300
_PENALTY_STIFFNESS = 1e9  # converts an infeasible row's violation to a force, in scaled units


def solve_active_set(
    system: ConstraintSystem,
    applied_forces: PlanarArray,
    biases: Array,
    sliding: Collection[Constraint],
    is_impact: bool,
) -> ConstraintSolution:
    """Correct the constraints' modes until the solution is feasible, and return that solution.

    The contacts in `sliding` have a nonzero slip velocity, so they cannot stick. Every other contact tries
    static friction first, and gets kinetic friction only if it then accelerates.
    """
    time = float(system.batch.times[0])
    visited_modes = set()
    generator = None  # seeding is slow, and only a cycle needs it
    for iteration in range(_MAX_ITERATIONS):
        candidate = _ActiveSetCandidate(system, applied_forces, biases, is_impact)
        corrections = list(candidate.find_corrections(sliding))
        if not corrections and not is_impact:
            corrections = list(candidate.find_breakaways(time))
        if not corrections:
            candidate.check_feasibility(time)
            return candidate.solution
        modes = tuple(
            (mode.is_active, mode.multiplier_sign, mode.friction_state, mode.slip_sign)
            for mode in map(system.get_mode, system.constraints)
        )
        if iteration > _MAX_ITERATIONS // 5:
            # High friction can make both sticking and slipping infeasible where separation is feasible.
            corrections += [
                partial(setattr, mode, "is_active", False)
                for constraint in system.constraints
                if constraint.friction and (mode := system.get_mode(constraint)).is_unilateral
            ]
        if modes in visited_modes:  # one random correction at a time breaks a cycle
            generator = generator or random.Random(0)
            corrections = [generator.choice(corrections)]
        for apply_correction in corrections:
            apply_correction()
        visited_modes.add(modes)
    frictional = [constraint for constraint in system.constraints if constraint.friction]
    raise make_painleve_error([constraint.owner for constraint in frictional or system.constraints], time)


class _ActiveSetCandidate:
    """The solution for the current modes, and the mode changes that it calls for."""

    def __init__(
        self, system: ConstraintSystem, applied_forces: PlanarArray, biases: Array, is_impact: bool
    ) -> None:
        self._system = system
        self._is_impact = is_impact
        active_set = system.build_active_set(is_impact)
        self.solution = system.solve_multipliers(active_set, applied_forces, biases, None)
        norms = system.row_norms
        tolerance = system.compute_tolerance(applied_forces, biases, self.solution.multipliers)
        accelerations = self.solution.accelerations
        self._unbalanced_columns = np.zeros(0, int)  # massless columns with a net force
        if (residuals := self.solution.residual_forces) is not None and np.abs(residuals).max() > tolerance:
            massless = system.model.massless_columns
            self._unbalanced_columns = massless[np.abs(residuals[0]) > tolerance]
            # A net force would give a massless body an unbounded acceleration.
            accelerations = accelerations.copy()
            scales = system.model.compute_column_scales(system.batch.times)[:, massless]
            accelerations.view(float)[:, massless] += _PENALTY_STIFFNESS * residuals * scales
        gap_accelerations = (system.apply_jacobian(accelerations) + biases)[0] / norms
        gap_accelerations[np.abs(gap_accelerations) <= tolerance] = 0
        self._violations = np.zeros(len(norms))  # (row,) the active rows' scaled gap accelerations
        if not len(self._unbalanced_columns):
            self._violations[active_set.row_indices] = gap_accelerations[active_set.row_indices]
        self._gap_accelerations: list[float] = gap_accelerations.tolist()  # (row,) in scaled units
        # (row,) the multipliers, with a penalty force on each violated row
        self._forces: list[float] = (
            self.solution.multipliers[0] - _PENALTY_STIFFNESS * self._violations / norms
        ).tolist()
        self._force_tolerances: list[float] = (tolerance / norms).tolist()  # (row,)

    def find_corrections(self, sliding: Collection[Constraint]) -> Iterator[Callable[[], None]]:
        """Yield a function that corrects each infeasible mode."""
        for constraint, row, _ in self._system.get_row_ranges():
            mode = self._system.get_mode(constraint)
            friction = constraint.friction
            if not mode.is_active:
                if self._gap_accelerations[row] < 0:
                    yield partial(setattr, mode, "is_active", True)
                continue
            normal_force = self._forces[row] * mode.multiplier_sign
            is_reversed = normal_force < -self._force_tolerances[row]
            if is_reversed and mode.is_unilateral:
                yield partial(setattr, mode, "is_active", False)
            elif is_reversed and friction:
                yield partial(setattr, mode, "multiplier_sign", -mode.multiplier_sign)
            if not friction or constraint in sliding or constraint.is_slip_prevented:
                continue
            if mode.friction_state is FrictionState.STUCK:
                coefficient = friction.kinetic if self._is_impact else friction.static
                friction_force = self._forces[row + 1]
                if abs(friction_force) > coefficient * max(normal_force, 0) + self._force_tolerances[row + 1]:
                    friction_state = FrictionState.SLIPPING if self._is_impact else FrictionState.AT_LIMIT
                    yield partial(mode.set_friction_state, friction_state, -np.sign(friction_force))
            elif self._gap_accelerations[row + 1] * mode.slip_sign < 0:
                yield partial(mode.set_friction_state, FrictionState.STUCK)

    def find_breakaways(self, time: float) -> Iterator[Callable[[], None]]:
        """Yield a function that starts the slip of each contact that accelerates at its static limit."""
        for constraint, row, _ in self._system.get_row_ranges():
            mode = self._system.get_mode(constraint)
            if (
                mode.is_active
                and mode.friction_state is FrictionState.AT_LIMIT
                and self._gap_accelerations[row + 1]
            ):
                yield partial(mode.set_friction_state, FrictionState.SLIPPING, breakaway_time=time)

    def check_feasibility(self, time: float) -> None:
        """Raise an InputError if a massless body has a net force, or if an active row is violated."""
        system = self._system
        if len(self._unbalanced_columns):
            coordinate_bodies = [*system.model.bodies, *system.model.rotating_bodies]
            names = join_names([coordinate_bodies[column // 2].name for column in self._unbalanced_columns])
            raise InputError.at(
                "",
                f"at {time:.3g} s the forces on {names} do not balance, but its mass is 0. Give it a mass.",
            )
        if self._violations.any():
            violated = [
                constraint
                for constraint, first_row, end_row in system.get_row_ranges()
                if self._violations[first_row:end_row].any()
            ]
            raise make_overconstrained_error(violated, time)
