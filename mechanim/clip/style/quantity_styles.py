"""The default label, symbol and theme color key of each quantity."""

import re

from mechanim_physics.quantities.quantity_series import get_base_name
from mechanim_physics.quantities.registry import Quantity
from mechanim_physics.schema.field_types import format_key_label

# Labels that differ from the formatted quantity name.
_LABEL_OVERRIDES = {
    **{axis: f"${axis}$" for axis in "xyz"},
    **{f"displacement_{axis}": rf"$\Delta {axis}$" for axis in "xyz"},
    **{
        f"{vector}_{axis}": f"${symbol}_{axis}$"
        for vector, symbol in (("velocity", "v"), ("acceleration", "a"), ("momentum", "p"), ("force", "F"))
        for axis in "xyz"
    },
    "center_of_mass_x": r"$x_\mathrm{cm}$",
    "center_of_mass_y": r"$y_\mathrm{cm}$",
    "lost_energy": "Energy lost",
    "supplied_energy": "Energy supplied",
}
_COLOR_KEYS = {
    "height": "potential",
    "speed": "velocity",
    "rim_velocity": "velocity",
    "spin": "rotation",
    "kinetic_energy": "translation",
    "tangential_acceleration": "acceleration",
    "radial_acceleration": "acceleration",
    "angular_acceleration": "acceleration",
    "angular_momentum": "momentum",
    "x": "displacement",
    "y": "displacement",
    "z": "displacement",
    "distance": "displacement",
    "position": "displacement",
    "stretch": "spring",
    "torque": "force",
    "joint": "hinge",
    "inertial": "other",
}
MOTION_VECTORS = (
    "velocity",
    "momentum",
    "displacement",
    "position",
    "spin",
    "rim_velocity",
    "angular_momentum",
)
NET_VECTORS = ("acceleration", "angular_acceleration", "force", "forces", "torque")
FORCE_KINDS = (
    "gravity",
    "air",
    "contact",
    "pivot",
    "support",
    "other",
    "normal",
    "friction",
    "tension",
    "spring",
    "applied",
    "drag",
    "drive",
    "thrust",
    "hinge",
)
VECTOR_NAMES = (*MOTION_VECTORS, *NET_VECTORS, *FORCE_KINDS)
# LaTeX symbols for arrow labels and equations.
QUANTITY_SYMBOLS = {
    "velocity": "v",
    "rim_velocity": "v",
    "momentum": "p",
    "angular_momentum": "L",
    "displacement": r"\Delta r",
    "position": "r",
    "spin": r"\omega",
    "acceleration": "a",
    "force": r"\Sigma F",
    "torque": r"\tau",
    "gravity": "mg",
    "gravitation": "F_g",
    "air": "D",
    "drag": "D",
    "contact": "P",
    "pivot": "R",
    "hinge": "R",
    "joint": "J",
    "load": "W",
    "support": "N",
    "normal": "N",
    "static_friction": "f_s",
    "kinetic_friction": "f_k",
    "tension": "T",
    "spring": "F_s",
    "applied": "F",
    "other": "F",
    "drive": "F",
    "thrust": "F_t",
    "inertial": "F_i",
    "mass": "m",
    "angle": r"\theta",
    "inertia": "I",
    "angular_acceleration": r"\alpha",
}
BAR_CHART_QUANTITIES = ("energy", "momentum", "angular_momentum", "work")
VECTOR_SUM_QUANTITIES = ("forces", "momentum", "velocity", "displacement")
ENERGY_COMPONENTS = ("translation", "rotation", "potential", "stored", "lost")


def get_quantity_label(name: str) -> str:
    return _LABEL_OVERRIDES.get(name, format_key_label(name))


def get_quantity_color_key(name: str, quantity: Quantity) -> str:
    """Return the key under which `Theme.quantity_colors` may have a color for the quantity `name`."""
    return get_force_color_key(quantity.source) or _COLOR_KEYS.get(
        name, re.sub("_([xyz]|energy)$", "", get_base_name(name))
    )


def get_force_color_key(kind: str) -> str:
    return "friction" if kind.endswith(("friction", "rubbing")) else _COLOR_KEYS.get(kind, kind)
