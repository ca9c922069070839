"""Interface that a custom system implements."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from mechanim_physics.own.shapes import CustomShape
from mechanim_physics.schema.physical_fields import make_duration_field
from mechanim_physics.schema.problem_fields import PhysicsTable

StateVector = Sequence[float]


class OdeDefinition(PhysicsTable):
    duration: Annotated[float, make_duration_field("5 s")] = 5.0

    def start(self) -> StateVector:
        """Return the state vector at time 0."""
        raise NotImplementedError

    def rates(self, time: float, state: StateVector) -> StateVector:
        """Return the time derivative of each component of `state` at `time` (s)."""
        raise NotImplementedError

    def shapes(self, time: float, state: StateVector) -> Sequence[CustomShape]:
        """Return the shapes at their positions for `state`. Velocities and forces are derived from them."""
        raise NotImplementedError

    def events(self, time: float, state: StateVector) -> Mapping[str, float]:
        """Return a value for each event name. An event occurs when its value changes sign.

        The run stops when the value named `end` falls to zero.
        """
        return {}

    def stored_energy(self, time: float, state: StateVector) -> float:
        """Return the potential energy in J, excluding that of uniform `gravity`."""
        return 0.0
