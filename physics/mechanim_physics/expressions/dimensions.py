"""Physical dimensions. The radian is dimensionless, but its exponent is tracked to identify angles."""

from functools import cache

import numpy as np

from mechanim_physics.errors import InputError, quote_value
from mechanim_physics.schema.units.catalog import BASE_UNITS, RADIANS, UnitValue
from mechanim_physics.schema.units.conversion import convert_unit_to_si, format_base_units
from mechanim_physics.trajectory.array_types import Array

MAX_UNKNOWNS = 3
# The exponents of BASE_UNITS, followed by one exponent for each unknown given whose unit is being inferred.
Dimension = Array
_BASE_UNIT_COUNT = len(BASE_UNITS)
_QUANTITY_NAMES_BY_UNIT = {
    "": "a plain number",
    "rad": "an angle",
    "m": "a length",
    "kg": "a mass",
    "s": "a time",
    "m/s": "a speed",
    "m/s²": "an acceleration",
    "rad/s": "a spin",
    "rad/s²": "an angular acceleration",
    "1/s": "a rate",
    "N": "a force",
    "J": "an energy",
    "W": "a power",
    "kg·m/s": "a momentum",
    "kg·m²/s": "an angular momentum",
    "kg·m²": "a moment of inertia",
    "N/m": "a stiffness",
    "m²": "an area",
}


def parse_unit(unit: str, alternate_unit: str = "") -> UnitValue:
    """Return the SI value of `unit`, or raise InputError. See `convert_unit_to_si` for `alternate_unit`."""
    if (value := convert_unit_to_si(unit, alternate_unit)) is None:
        raise InputError.at("", f"{quote_value(unit)} is not a known unit.")
    return value


def parse_unit_dimension(unit: str, alternate_unit: str = "") -> tuple[float, Dimension]:
    """Return the size of `unit` in SI units, and its dimension."""
    value = parse_unit(unit, alternate_unit)
    return float(value.size), np.array([*value.exponents, *[0.0] * MAX_UNKNOWNS])


def count_temperature_scales(dimension: Dimension) -> int:
    return sum(bool(dimension[BASE_UNITS.index(scale)]) for scale in ("K", "°C", "°F"))


def is_dimensionless(dimension: Dimension) -> bool:
    return not np.abs(np.delete(dimension, RADIANS)).max() > 1e-9


def is_angle(dimension: Dimension) -> bool:
    return is_dimensionless(dimension) and dimension[RADIANS] == 1


def format_si_unit(dimension: Dimension) -> str:
    """Return the named SI unit for `dimension`, or else a product of base units."""
    without_radians = np.where(np.arange(len(dimension)) == RADIANS, 0, dimension)
    for candidate in (dimension, without_radians):
        is_match = np.isclose(_build_named_dimensions(), candidate).all(axis=1)
        if is_match.any():
            return list(_QUANTITY_NAMES_BY_UNIT)[is_match.argmax()]
    return format_base_units(without_radians.tolist())


@cache
def _build_named_dimensions() -> Array:
    """Return one row of exponents for each key of _QUANTITY_NAMES_BY_UNIT."""
    return np.array([parse_unit_dimension(unit)[1] for unit in _QUANTITY_NAMES_BY_UNIT])


def is_named_dimension(dimension: Dimension) -> bool:
    return format_si_unit(dimension) in _QUANTITY_NAMES_BY_UNIT


def describe_dimension(dimension: Dimension) -> str:
    """Return a phrase for `dimension` in an error message, such as "a speed" or "in kg/m"."""
    unit = format_si_unit(dimension)
    return _QUANTITY_NAMES_BY_UNIT.get(unit, f"in {unit}")


class UnitInference:
    """A solver for the units of unknown givens. Each use adds a linear equation in their exponents."""

    def __init__(self) -> None:
        self._equations: list[Dimension] = []

    @staticmethod
    def get_placeholder_dimension(unknown_index: int) -> Dimension:
        """Return the symbolic dimension of the unknown given at `unknown_index`."""
        return np.asarray(np.eye(_BASE_UNIT_COUNT + MAX_UNKNOWNS)[_BASE_UNIT_COUNT + unknown_index])

    def unify_dimensions(self, first: Dimension, second: Dimension) -> bool:
        """Return whether `first` and `second` can be equal. If they differ in a placeholder, record that."""
        difference = first - second
        if difference[_BASE_UNIT_COUNT:].any():
            self._equations.append(difference)
            return True
        return is_dimensionless(difference)

    def infer_unit(self, unknown_index: int) -> str | None:
        """Return the SI unit of the unknown at `unknown_index`, or None if it is underdetermined.

        Only the earliest independent equations are used. The next unit check verifies the others.
        """
        rows = np.zeros((1, _BASE_UNIT_COUNT + MAX_UNKNOWNS))
        for equation in self._equations:
            extended_rows = np.vstack([rows, equation])
            if np.linalg.matrix_rank(extended_rows[:, _BASE_UNIT_COUNT:]) > np.linalg.matrix_rank(
                rows[:, _BASE_UNIT_COUNT:]
            ):
                rows = extended_rows
        inverse = np.linalg.pinv(rows[:, _BASE_UNIT_COUNT:])
        if not np.isclose((inverse @ rows[:, _BASE_UNIT_COUNT:])[unknown_index, unknown_index], 1):
            return None
        exponents = np.round(-inverse @ rows[:, :_BASE_UNIT_COUNT], 6)[unknown_index]
        return format_si_unit(np.append(exponents, np.zeros(MAX_UNKNOWNS)))
