"""Field factories for common physical quantities, with the ranges that all systems share."""

from mechanim_physics.constants import SPEED_OF_LIGHT
from mechanim_physics.errors import InputError
from mechanim_physics.schema.field_types import IntegerField, NumberField, Vector2DField

# The ranges extend from subatomic to galactic scales.
MIN_DURATION, MAX_DURATION = 1e-24, 1e18  # s
MIN_LENGTH, MAX_LENGTH = 1e-18, 1e23  # m
MIN_MASS, MAX_MASS = 1e-35, 1e45  # kg
MAX_SPEED = SPEED_OF_LIGHT  # m/s
MIN_SPEED = 1e-18  # m/s, other than 0
MIN_GRAVITY, MAX_GRAVITY = 1e-24, 1e36  # m/s², other than 0
MIN_STIFFNESS, MAX_STIFFNESS = 1e-24, 1e48  # N/m
MAX_MAGNITUDE = 1e100  # of a computed coordinate or its derivatives, so that their products do not overflow


def make_mass_field(subject: str, default_note: str = "") -> NumberField:
    return NumberField(f"This is the mass of {subject}. {default_note}".strip(), "kg", MIN_MASS, MAX_MASS)


def make_length_field(description: str, minimum: float = MIN_LENGTH) -> NumberField:
    return NumberField(description, "m", minimum, MAX_LENGTH)


def make_coordinate_field(description: str) -> NumberField:
    return NumberField(description, "m", -MAX_LENGTH, MAX_LENGTH)


def make_position_field(description: str) -> Vector2DField:
    return Vector2DField(description, "m", -MAX_LENGTH, MAX_LENGTH)


def make_speed_field(description: str, minimum: float = 0.0) -> NumberField:
    return NumberField(description, "m/s", minimum, MAX_SPEED)


def make_velocity_field(description: str) -> Vector2DField:
    return Vector2DField(description, "m/s", -MAX_SPEED, MAX_SPEED)


def make_stiffness_field(description: str) -> NumberField:
    return NumberField(description, "N/m", MIN_STIFFNESS, MAX_STIFFNESS)


def make_gravity_field(description: str) -> NumberField:
    return NumberField(description, "m/s²", 0, MAX_GRAVITY)


def check_position_precision(key: str, position: tuple[float, float], radius: float) -> None:
    """Raise InputError at `key` if `position` (m) is too large to resolve a contact at `radius` (m).

    A float has 16 significant digits, and contact detection needs about four of them.
    """
    if max(map(abs, position)) > 1e12 * radius:
        raise InputError.at(
            key,
            f"[{position[0]:g}, {position[1]:g}] m is over 10¹² radii from the origin. "
            "Bring it closer, or give a radius.",
        )


SEED_FIELD = IntegerField(
    "This number chooses the random values. The same seed always gives the same run, and another "
    "seed gives another run.",
    0,
    2**32 - 1,
)


def make_duration_field(default: str) -> NumberField:
    return NumberField(
        "This is the physical time that the run covers, and not the length of the clip. "
        f"If you leave it out, the run lasts {default}.",
        "s",
        MIN_DURATION,
        MAX_DURATION,
    )
