"""Applied forces, potentials, drag, thrust and gravitation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mechanim_physics.constants import GRAVITATIONAL_CONSTANT
from mechanim_physics.multibody.body import RigidBody, make_central_wrench
from mechanim_physics.multibody.elements import ForceElement
from mechanim_physics.multibody.state import Channel, Copyable, State, StateBatch
from mechanim_physics.multibody.vectors import BatchValues, dot
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.forces import Wrench
from mechanim_physics.trajectory.trajectory import Signal

StateFunction = Callable[[StateBatch], BatchValues]


@dataclass(eq=False)
class SwitchState(Copyable):
    is_enabled: bool


class SwitchableForce(ForceElement[SwitchState]):
    """A force that triggers can enable and disable."""

    is_initially_enabled = True

    def make_state(self) -> SwitchState:
        return SwitchState(self.is_initially_enabled)

    def enable_force(self, state: State) -> None:
        self.get_state(state).is_enabled = True

    def disable_force(self, state: State) -> None:
        self.get_state(state).is_enabled = False


@dataclass(eq=False)
class AppliedLoad(SwitchableForce):
    """An external force or torque on `body`."""

    owner: str
    body: RigidBody
    force: StateFunction | None = None  # N
    torque: StateFunction | None = None  # N·m
    arm: complex = 0j  # m, from the center to the point of application, at an angle of 0
    is_arm_fixed: bool = False  # if so, `arm` does not rotate with the body

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        if not self.get_state(batch).is_enabled:
            return []
        arm = self.arm * np.exp(1j * batch.get_angle(self.body) * (not self.is_arm_fixed)) if self.arm else 0j
        force = self.force(batch) if self.force else 0j
        torque = self.torque(batch) if self.torque else None if self.arm else 0.0
        return [Wrench(self.body.index, self.owner, "applied", force, arm, torque)]

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        velocity, spin = batch.get_velocity(self.body), batch.get_spin(self.body)
        power = sum(
            dot(wrench.vector, velocity) + wrench.effective_torque * spin
            for wrench in self.compute_wrenches(batch)
        )
        return {("supplies", self.owner): power}


@dataclass(eq=False)
class PotentialForce(ForceElement):
    """The force −dU/dx of a potential energy U that depends on the body's x."""

    owner: str
    body: RigidBody
    energy_function: Callable[[BatchValues], BatchValues]  # U(x), in J
    gradient_function: Callable[[BatchValues], BatchValues]  # dU/dx, in N

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        return [
            make_central_wrench(
                self.body,
                self.owner,
                "applied",
                -self.gradient_function(batch.get_position(self.body).real) + 0j,
            )
        ]

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        return {("potentials", self.body.index): self.compute_potential_energy(batch)}

    def compute_potential_energy(self, batch: StateBatch) -> BatchValues:
        return self.energy_function(batch.get_position(self.body).real)


@dataclass(eq=False)
class DragForce(SwitchableForce):
    """A force b·v + c·v² against the body's velocity."""

    owner: str
    body: RigidBody
    linear_coefficient: float  # b, in kg/s
    quadratic_coefficient: float  # c, in kg/m
    flow_velocity: complex = 0j  # m/s, of the fluid

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        velocity = batch.get_velocity(self.body) - self.flow_velocity
        rate = (self.linear_coefficient + self.quadratic_coefficient * abs(velocity)) * self.get_state(
            batch
        ).is_enabled
        return [make_central_wrench(self.body, self.owner, "drag", -rate * velocity)]

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        force = self.compute_wrenches(batch)[0].vector
        losses = {("losses", "drag"): -dot(force, batch.get_velocity(self.body) - self.flow_velocity)}
        return losses | (
            {("supplies", self.owner): dot(force, self.flow_velocity)} if self.flow_velocity else {}
        )


@dataclass(eq=False)
class RocketThrust(SwitchableForce):
    """The thrust of a rocket that burns fuel from t = 0. It sets the `mass_function` of `body`."""

    body: RigidBody
    direction_function: StateFunction
    fuel_mass: float  # kg
    burn_rate: float  # kg/s
    exhaust_speed: float  # m/s, relative to the rocket
    gravity: float  # m/s²

    def __post_init__(self) -> None:
        self.owner = self.body.name
        self.body.mass_function = self._compute_mass

    def _compute_mass(self, times: Array) -> Array:
        return self.body.mass - np.minimum(self.burn_rate * times, self.fuel_mass)

    def handle_burnout(self, state: State) -> None:
        self.disable_force(state)
        state.events.append(("burnout", (self.owner,)))

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        thrust = self.burn_rate * self.exhaust_speed * self.direction_function(batch)
        return [make_central_wrench(self.body, "exhaust", "thrust", thrust)] * self.get_state(
            batch
        ).is_enabled

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        """Return the thrust's power minus the rate at which burnt fuel removes mechanical energy, in W."""
        velocity = batch.get_velocity(self.body)
        fuel_power = self.burn_rate * (
            abs(velocity) ** 2 / 2 + self.gravity * batch.get_position(self.body).imag
        )
        return {
            ("supplies", self.owner): sum(
                dot(wrench.vector, velocity) - fuel_power for wrench in self.compute_wrenches(batch)
            )
        }


@dataclass(eq=False)
class GravitationalForce(ForceElement):
    """Gravitation between `planet` and other bodies. The lighter of each pair holds the potential energy."""

    planet: RigidBody
    attracted_bodies: Sequence[RigidBody]
    gravitational_constant: float = GRAVITATIONAL_CONSTANT  # m³/(kg·s²)

    def _compute_force_coefficient(self, other: RigidBody, batch: StateBatch) -> BatchValues:
        other_mass = other.mass_function(batch.times) if other.mass_function else other.mass
        return self.gravitational_constant * self.planet.mass * other_mass

    def compute_wrenches(self, batch: StateBatch) -> list[Wrench]:
        planet = self.planet
        wrenches = []
        for other in self.attracted_bodies:
            offset = batch.get_position(other) - batch.get_position(planet)
            force = offset * (self._compute_force_coefficient(other, batch) / abs(offset) ** 3)
            wrenches += [
                make_central_wrench(other, planet.name, "gravity", -force),
                make_central_wrench(planet, other.name, "gravity", force),
            ]
        return wrenches

    def compute_potential_energy(self, batch: StateBatch) -> BatchValues:
        return sum(self._compute_pair_potential(other, batch) for other in self.attracted_bodies)

    def _compute_pair_potential(self, other: RigidBody, batch: StateBatch) -> BatchValues:
        return -self._compute_force_coefficient(other, batch) / abs(
            batch.get_position(other) - batch.get_position(self.planet)
        )

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        outputs: dict[Channel, BatchValues] = {}
        for other in self.attracted_bodies:
            channel = "potentials", min(other, self.planet, key=lambda body: body.mass).index
            outputs[channel] = outputs.get(channel, 0.0) + self._compute_pair_potential(other, batch)
        return outputs

    def compute_powers(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        """Return the rate in W at which burnt fuel removes potential energy from each rocket."""
        powers = {}
        for other in self.attracted_bodies:
            if other.mass_function and batch.times[-1] > batch.times[0]:
                masses = other.mass_function(batch.times)
                rate = (masses[-1] - masses[0]) / (batch.times[-1] - batch.times[0])
                powers["supplies", other.name] = self._compute_pair_potential(other, batch) * rate / masses
        return powers


@dataclass(eq=False)
class SeparationSensor(ForceElement):
    """Records the distance and the altitude of `body` from `planet`. It exerts no force."""

    body: RigidBody
    planet: RigidBody
    planet_radius: float

    def compute_outputs(self, batch: StateBatch) -> Mapping[Channel, BatchValues]:
        distance = abs(batch.get_position(self.body) - batch.get_position(self.planet))
        name = self.body.name
        return {
            ("signals", Signal(name, "separation", "m")): distance,
            ("signals", Signal(name, "altitude", "m")): distance - self.planet_radius,
        }
