"""The immutable description of a mechanism."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mechanim_physics.expressions.tree import Expression
from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.elements import ForceElement
from mechanim_physics.multibody.events import Trigger
from mechanim_physics.multibody.immutable import Freezable
from mechanim_physics.multibody.state import State
from mechanim_physics.multibody.tolerances import SOLVER_TOLERANCE
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.trajectory.forces import Wrench


@dataclass(eq=False)
class Model(Freezable):
    """Bodies, elements and triggers, which any number of simulations may share.

    Construction numbers the coordinates, then freezes the Model and all that it holds.
    Use `dataclasses.replace` for a Model with other options.
    """

    bodies: Sequence[RigidBody]
    elements: Sequence[ForceElement] = ()
    triggers: Sequence[Trigger] = ()
    gravity: float = 0.0  # m/s², along −y
    length_scale: float = 1.0  # m, a typical length, which scales the tolerances
    formulas: Sequence[Expression] = ()  # the expressions that elements evaluate during a run
    tolerance: float = SOLVER_TOLERANCE  # the relative error of a step
    max_displacement: float = math.inf  # m; a run ends when a body is this far from its initial position
    has_perturbed_load_sharing: bool = False  # whether indeterminate multipliers get unequal weights
    initial_velocities: PlanarArray | None = None  # (coordinate,) which override those of `bodies`

    def __post_init__(self) -> None:
        bodies = self.bodies
        self.rotating_bodies: Sequence[RigidBody] = [body for body in bodies if body.inertia is not None]
        self._assign_indices()
        # The elements that override each method, since these are called in every iteration of a step.
        self.stiff_elements = self._select_overriding_elements("compute_stiff_direction")
        self.applied_force_elements = self._select_overriding_elements("compute_wrenches")
        self._variable_mass_bodies: Sequence[RigidBody] = [
            body for body in bodies if body.mass_function or body.inertia_function
        ]
        # (coordinate,) the factor that converts each coordinate to m: 1 for a position
        self.characteristic_lengths = np.array(
            [1.0] * len(bodies) + [body.characteristic_length for body in self.rotating_bodies]
        )
        # (coordinate,) the diagonal of the mass matrix, in kg or kg·m²
        self._masses = np.array(
            [body.mass for body in bodies] + [body.inertia for body in self.rotating_bodies]
        )
        # (column,) False for a pinned position, and for the imaginary part of an angle
        self._is_free = ~np.array(
            [body.is_pinned for body in bodies] + [False] * len(self.rotating_bodies)
        ).repeat(2)
        self._is_free[2 * len(bodies) + 1 :: 2] = False
        # (massless column,) the indices of the free columns with zero mass
        self.massless_columns = np.flatnonzero((self._masses == 0).repeat(2) & self._is_free)
        # (coordinate,) the geometric mean of the nonzero masses, which scales the massless columns
        nonzero_masses = (self._masses / self.characteristic_lengths**2)[self._masses > 0]
        mean_mass = np.exp(np.log(nonzero_masses).mean()) if len(nonzero_masses) else 1.0
        self._fallback_masses = mean_mass * self.characteristic_lengths**2
        # (1, column) 1/√mass
        self._column_scales = self._convert_masses_to_scales(self._masses[None])
        # (coordinate,) m/s²
        self._gravity_accelerations = -1j * self.gravity * (np.arange(len(self._masses)) < len(bodies))
        # (coordinate,) N, at the initial masses
        self._weights = self._masses * self._gravity_accelerations
        self.freeze()

    def _assign_indices(self) -> None:
        """Number the coordinates. A body that is frozen in another Model must keep its indices."""
        for index, body in enumerate(self.bodies):
            if body.index != index:
                body.index = index
        for index, body in enumerate(self.rotating_bodies, len(self.bodies)):
            if body.angle_index != index:
                body.angle_index = index

    def _select_overriding_elements(self, method_name: str) -> Sequence[ForceElement]:
        default = getattr(ForceElement, method_name)
        return [element for element in self.elements if getattr(type(element), method_name) is not default]

    @property
    def has_varying_masses(self) -> bool:
        return bool(self._variable_mass_bodies)

    def make_initial_state(self) -> State:
        """Return a new State at t = 0."""
        positions = [body.position for body in self.bodies] + [body.angle for body in self.rotating_bodies]
        velocities = (
            [body.velocity for body in self.bodies] + [body.spin for body in self.rotating_bodies]
            if self.initial_velocities is None
            else self.initial_velocities
        )
        return State(0.0, np.array(positions, complex), np.array(velocities, complex))

    def compute_masses(self, times: Array) -> Array:
        """Return the masses and inertias, shape (time, coordinate), or (1, coordinate) if none varies."""
        if not self._variable_mass_bodies:
            return self._masses[None]
        masses = np.tile(self._masses, (len(times), 1))
        for body in self._variable_mass_bodies:
            if body.mass_function:
                masses[:, body.index] = body.mass_function(times)
            if body.inertia_function:
                masses[:, body.angle_index] = body.inertia_function(times)
        return masses

    def compute_column_scales(self, times: Array) -> Array:
        """Return 1/√mass for each free column and 0 for each fixed one, shape (time or 1, column)."""
        if not self._variable_mass_bodies:
            return self._column_scales
        return self._convert_masses_to_scales(self.compute_masses(times))

    def _convert_masses_to_scales(self, masses: Array) -> Array:
        return np.asarray(
            (np.where(masses > 0, masses, self._fallback_masses) ** -0.5).repeat(2, axis=1) * self._is_free
        )

    def compute_applied_forces(self, times: Array, wrenches: Sequence[Wrench]) -> PlanarArray:
        """Return the sum of the weights and `wrenches` in N or N·m, shape (time, coordinate)."""
        forces = np.empty((len(times), len(self._masses)), complex)
        forces[:] = (
            self.compute_masses(times) * self._gravity_accelerations
            if self._variable_mass_bodies
            else self._weights
        )
        self.accumulate_wrenches(forces, wrenches)
        return forces

    def accumulate_wrenches(self, forces: PlanarArray, wrenches: Sequence[Wrench]) -> None:
        """Add `wrenches` in place to the generalized `forces`, shape (time, coordinate)."""
        for wrench in wrenches:
            body_forces = forces[:, wrench.body]  # a view: adding to it saves an indexed assignment
            body_forces += wrench.vector
            if (angle_index := self.bodies[wrench.body].angle_index) is not None:
                body_torques = forces[:, angle_index]
                body_torques += wrench.effective_torque
