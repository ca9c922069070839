"""What the lines and the symbols of a derivation refer to in the simulation, as plain data."""

from typing import Literal, NamedTuple

from mechanim.analysis.notation.force_symbols import ForceIdentifier

type StepKind = Literal["equation", "algebra", "answer", "remark"]  # an "equation" is a starting equation


class StateTime(NamedTuple):
    time: float  # s, in the simulation
    impact_side: Literal["", "before", "after"] = ""  # "" unless a velocity jumps at `time`


class SymbolMeaning(NamedTuple):
    """The quantity that a symbol denotes. Equal quantities share a symbol, as a rope's two pulls share T."""

    # A force's kind, such as tension or kinetic_friction, or else mass, gravity (for g), speed, acceleration,
    # height, displacement, stretch, length, time, angle, spin, angular_acceleration, inertia, stiffness,
    # coefficient, force, torque, energy, power, momentum or angular_momentum. It is "" for any other.
    quantity: str
    value: float  # in SI units and radians
    unit: str
    role: Literal["given", "asked", "intermediate"]
    color: str = ""  # "" for the color of ordinary text
    bodies: tuple[str, ...] = ()
    forces: tuple[ForceIdentifier, ...] = ()  # of which it is the magnitude or a component
    times: tuple[StateTime, ...] = ()  # at which it has `value`, or the two ends of a change or a duration
    axis: str = ""  # of a component: x, y, or t for the tangent
    name: str = ""  # of the given, the find or the key, such as "m1" or "ramp.friction"

    @property
    def force_ids(self) -> tuple[str, ...]:
        """The scene graph name of each arrow of `forces`, such as "crate.tension.cord"."""
        return tuple(format_vector_id(force.body, force.kind, force.source) for force in self.forces)


def format_vector_id(*parts: str) -> str:
    """Return the scene graph name of an arrow from its body, its kind and the source of a force."""
    return ".".join(dict.fromkeys(parts))
