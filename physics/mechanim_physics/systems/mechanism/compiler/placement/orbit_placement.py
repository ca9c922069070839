"""Initial conditions of a body in orbit, or launched from a planet."""

import math

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.tolerances import SOLVER_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec


def place_in_orbit(
    body: BodySpec,
    planet: BodySpec,
    offset: complex,
    velocity: complex | None,
    gravitational_constant: float,
) -> None:
    """Set the position and velocity of `body`, and the recoil of `planet`.

    `offset` (m) and `velocity` (m/s) are relative to the planet. A `velocity` of None gives a circular
    orbit. The pair's center of mass keeps the planet's previous velocity.
    """
    separation = abs(offset)
    if separation < planet.radius * (1 - SOLVER_TOLERANCE):
        raise InputError.at(
            f"{body.name}.separation",
            f"{separation:g} m is inside {planet.name}. It counts from the center, "
            "and altitude from the surface.",
        )
    mass_fraction = 0.0 if planet.is_pinned else body.mass / (body.mass + planet.mass)
    if velocity is None:
        total_mass = planet.mass + body.mass * (not planet.is_pinned)
        velocity = 1j * offset / separation * math.sqrt(gravitational_constant * total_mass / separation)
    body.set_position(planet.position + offset)
    planet.velocity -= mass_fraction * velocity
    body.velocity = planet.velocity + velocity
    body.has_velocity = planet.has_velocity = True
