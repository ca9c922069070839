"""The accepted unit names. Pint supplies their sizes, and its other names are rejected."""

import math
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pint import UnitRegistry

# A temperature in °C or °F may be absolute or a difference, so each scale is a dimension of its own.
BASE_UNITS = ("m", "kg", "s", "A", "K", "rad", "mol", "cd", "°C", "°F")
RADIANS = BASE_UNITS.index("rad")

# The mass in kg, and the mean radius in m.
CELESTIAL_BODIES = {
    "sun": (1.989e30, 6.957e8),
    "mercury": (3.301e23, 2.440e6),
    "venus": (4.867e24, 6.052e6),
    "earth": (5.972e24, 6.371e6),
    "moon": (7.346e22, 1.737e6),
    "mars": (6.417e23, 3.390e6),
    "jupiter": (1.898e27, 6.991e7),
    "saturn": (5.683e26, 5.823e7),
    "uranus": (8.681e25, 2.536e7),
    "neptune": (1.024e26, 2.462e7),
}

_PREFIXES = {
    **{"f": "femto", "p": "pico", "n": "nano", "μ": "micro", "u": "micro", "m": "milli", "c": "centi"},
    **{"d": "deci", "da": "deca", "h": "hecto", "k": "kilo", "M": "mega", "G": "giga", "T": "tera"},
}
_COMMON_PREFIXES = "p n μ u m k M G"
# For each of Pint's names: the symbols, the other full names, and the prefixes that they take.
_PREFIXED_UNITS = {
    "meter": ("m", "metre", f"{_COMMON_PREFIXES} f c d da h T"),
    "gram": ("g", "gramme", f"{_COMMON_PREFIXES} c d da h"),
    "second": ("s sec", "sec", f"{_COMMON_PREFIXES} f c"),
    "newton": ("N", "", f"{_COMMON_PREFIXES} c da T"),
    "joule": ("J", "", f"{_COMMON_PREFIXES} f T"),
    "watt": ("W", "", f"{_COMMON_PREFIXES} T"),
    "watt_hour": ("Wh", "", "m k M G T"),
    "electron_volt": ("eV", "electronvolt", "m k M G T"),
    "calorie": ("cal", "", "k"),
    "pascal": ("Pa", "", "μ u m h k M G"),
    "bar": ("bar", "", "m k"),
    "liter": ("L l", "litre", "μ u m c d h"),
    "hertz": ("Hz", "", "μ u m k M G T"),
    "radian": ("rad", "", "μ u m k"),
    "parsec": ("pc", "", "k M G"),
    "year": ("yr", "", "k M G"),
    "dalton": ("Da", "", "k"),
    "mole": ("mol", "", "μ u m k"),
    "kelvin": ("K", "", "μ m"),
    "ampere": ("A", "amp", _COMMON_PREFIXES),
    "coulomb": ("C", "", _COMMON_PREFIXES),
    "volt": ("V", "", _COMMON_PREFIXES),
    "ohm": ("Ω ohm", "", "μ m k M G"),
    "farad": ("F", "", "p n μ u m"),
    "henry": ("H", "", "n μ u m"),
    "tesla": ("T", "", "n μ u m"),
    "weber": ("Wb", "", "μ m"),
}
# For each of Pint's names, the other spellings.
_UNPREFIXED_UNITS = {
    "inch": "in inches",
    "foot": "ft feet",
    "yard": "yd",
    "mile": "mi",
    "nautical_mile": "nmi",
    "thou": "",
    "fathom": "",
    "furlong": "",
    "league": "",
    "micron": "",
    "fermi": "",
    "angstrom": "Å ångström",
    "astronomical_unit": "au",
    "light_year": "ly lightyear",
    "kilogram": "kilo",
    "gram": "gm",
    "microgram": "mcg",
    "metric_ton": "t tonne",
    "short_ton": "US_ton",
    "long_ton": "UK_ton",
    "pound": "lb lbm",
    "ounce": "oz",
    "stone": "",
    "slug": "",
    "grain": "",
    "carat": "ct",
    "unified_atomic_mass_unit": "u amu",
    "electron_mass": "m_e",
    "proton_mass": "m_p",
    "neutron_mass": "m_n",
    "minute": "min",
    "hour": "h hr",
    "day": "d",
    "week": "wk",
    "fortnight": "",
    "month": "",
    "year": "a",
    "century": "centuries",
    "sidereal_day": "",
    "sidereal_year": "",
    "mile_per_hour": "mph",
    "kilometer_per_hour": "kph kmh kmph",
    "kilometer_per_second": "kps",
    "meter_per_second": "mps",
    "foot_per_second": "fps",
    "knot": "kn kt",
    "speed_of_light": "c",
    "standard_gravity": "g_n gravity",
    "galileo": "Gal",
    "degree": "deg °",
    "arcminute": "arcmin",
    "arcsecond": "arcsec",
    "gon": "gradian",
    "revolution": "rev turn rotation rot cycle",
    "revolutions_per_minute": "rpm",
    "revolutions_per_second": "rps",
    "hertz": "cps",
    "dyne": "dyn",
    "pound_force": "lbf force_pound",
    "ounce_force": "ozf",
    "kilogram_force": "kgf kp kilopond",
    "gram_force": "gf",
    "metric_ton_force": "tf",
    "kip": "",
    "poundal": "pdl",
    "erg": "",
    "kilocalorie": "Cal Calorie",
    "british_thermal_unit": "Btu",
    "foot_pound": "ft_lb footpound",
    "horsepower": "hp",
    "metric_horsepower": "",
    "atmosphere": "atm",
    "psi": "",
    "torr": "",
    "millimeter_Hg": "mmHg",
    "poise": "P",
    "centipoise": "cP",
    "hectare": "ha",
    "acre": "",
    "square_foot": "sq_ft square_feet",
    "square_inch": "sq_in square_inches",
    "cubic_centimeter": "cc",
    "cubic_foot": "cu_ft cubic_feet",
    "gallon": "gal",
    "elementary_charge": "e",
    "siemens": "",
    "gauss": "",
    "candela": "cd",
    "percent": "%",
    "ppm": "",
}


class UnitValue(NamedTuple):
    """The size and the dimension of a unit."""

    size: float  # in SI units and radians
    exponents: tuple[float, ...]  # of BASE_UNITS
    revolution_exponent: int = 0  # of units such as rev and rpm, whose size includes 2π
    hertz_exponent: int = 0  # of units that count cycles, whose size does not include 2π


def _build_value(size: float, exponents: dict[str, float]) -> UnitValue:
    return UnitValue(size, tuple(exponents.get(base, 0) for base in BASE_UNITS))


def _build_celestial_units() -> dict[str, UnitValue]:
    subscripts = {name: name for name in CELESTIAL_BODIES} | {"E": "earth", "J": "jupiter"}
    units = {}
    for subscript, body in subscripts.items():
        mass, radius = CELESTIAL_BODIES[body]
        for spelling in (subscript, subscript.capitalize()):
            units[f"M_{spelling}"] = units[f"m_{spelling}"] = _build_value(mass, {"kg": 1})
            units[f"R_{spelling}"] = _build_value(radius, {"m": 1})
    return units


# Units that are resolved without importing Pint.
_DIRECT_UNITS = {
    **{base: _build_value(1, {base: 1}) for base in BASE_UNITS},
    "N": _build_value(1, {"m": 1, "kg": 1, "s": -2}),
    "J": _build_value(1, {"m": 2, "kg": 1, "s": -2}),
    "W": _build_value(1, {"m": 2, "kg": 1, "s": -3}),
    **dict.fromkeys(("deg", "°"), _build_value(math.pi / 180, {"rad": 1})),
    **_build_celestial_units(),
}


@cache
def get_pint_names() -> dict[str, str]:
    """Return a mapping from each accepted spelling to Pint's name."""
    names: dict[str, str] = {}
    for unit, (symbols, full_names, prefixes) in _PREFIXED_UNITS.items():
        for prefix in ("", *prefixes.split()):
            full_prefix = _PREFIXES.get(prefix, "")
            spellings = [prefix + symbol for symbol in symbols.split()]
            spellings += [full_prefix + name for name in (unit, *full_names.split())]
            names |= dict.fromkeys(spellings, full_prefix + unit)
    for unit, aliases in _UNPREFIXED_UNITS.items():
        names |= dict.fromkeys((unit, *aliases.split()), unit)
    return names


@cache
def find_unit(name: str) -> UnitValue | None:
    """Return the unit with the case-sensitive `name`, or None. A name of two or more letters may add an s."""
    for spelling in (name, name.removesuffix("s") if len(name) > 2 else name):
        if spelling in _DIRECT_UNITS:
            return _DIRECT_UNITS[spelling]
        if pint_name := get_pint_names().get(spelling):
            return _convert_pint_unit(pint_name)
    return None


def _convert_pint_unit(pint_name: str) -> UnitValue:
    registry = _load_registry()
    base = registry.Quantity(1.0, pint_name).to_base_units()
    exponents = {registry.get_symbol(unit): complex(power).real for unit, power in base.unit_items()}
    return _build_value(base.magnitude, exponents)._replace(
        revolution_exponent=int(pint_name.startswith("revolution")),
        hertz_exponent=int(pint_name.endswith("hertz")),
    )


@cache
def _load_registry() -> UnitRegistry[Any]:
    from pint import UnitRegistry  # takes 0.25 s, which files in SI units avoid

    return UnitRegistry()
