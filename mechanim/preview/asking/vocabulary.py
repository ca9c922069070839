"""The menu label and the conventional symbol of each quantity, force and event."""

from typing import NamedTuple

from mechanim_physics.schema.field_types import format_key_label


class QuantityName(NamedTuple):
    label: str
    symbol: str
    group: str  # the menu heading
    trait: str = ""  # what a run must have for the quantity to apply; see `traits.py`


MOTION, FORCES, ENERGY, ROTATION = "Motion", "Forces", "Energy and momentum", "Rotation"
QUANTITY_NAMES = {
    "speed": QuantityName("Speed", "v", MOTION, "motion"),
    "velocity": QuantityName("Velocity", "v", MOTION, "motion"),
    "acceleration": QuantityName("Acceleration", "a", MOTION, "forces"),
    "distance": QuantityName("Distance traveled", "d", MOTION, "motion"),
    "displacement": QuantityName("Displacement", "s", MOTION, "motion"),
    "height": QuantityName("Height", "h", MOTION),
    "x": QuantityName("Horizontal position", "x", MOTION),
    "z": QuantityName("Position along z", "z", MOTION, "space"),
    "direction": QuantityName("Direction of motion", "θ", MOTION, "motion"),
    "tangential_acceleration": QuantityName("Acceleration along the path", "a_t", MOTION, "curve"),
    "radial_acceleration": QuantityName("Centripetal acceleration", "a_c", MOTION, "curve"),
    "force": QuantityName("Net force", "F_net", FORCES, "forces"),
    "kinetic_energy": QuantityName("Kinetic energy", "K", ENERGY, "motion"),
    "potential_energy": QuantityName("Gravitational potential energy", "U", ENERGY, "gravity"),
    "stored_energy": QuantityName("Stored energy, as in a spring", "U_s", ENERGY, "stores"),
    "energy": QuantityName("Mechanical energy", "E", ENERGY, "motion"),
    "lost_energy": QuantityName("Energy lost", "E_lost", ENERGY, "losses"),
    "supplied_energy": QuantityName("Energy supplied", "E_in", ENERGY, "supplies"),
    "momentum": QuantityName("Momentum", "p", ENERGY, "motion"),
    "mass": QuantityName("Mass", "M", ENERGY, "varying_mass"),
    "angle": QuantityName("Angle", "θ", ROTATION, "rotation"),
    "spin": QuantityName("Angular velocity", "ω", ROTATION, "spin"),
    "angular_acceleration": QuantityName("Angular acceleration", "α", ROTATION, "spin"),
    "torque": QuantityName("Net torque", "τ", ROTATION, "rotation"),
    "rotation_energy": QuantityName("Kinetic energy of rotation", "K_rot", ROTATION, "spin"),
    "translation_energy": QuantityName("Kinetic energy of translation", "K_trans", ROTATION, "spin"),
    "moment_of_inertia": QuantityName("Moment of inertia", "I", ROTATION, "rotation"),
    "angular_momentum": QuantityName("Angular momentum", "L", ROTATION, "angular_momentum"),
}
# By kind of force: its label and its symbol.
FORCE_NAMES = {
    "gravity": ("Force of gravity", "F_g"),
    "normal": ("Normal force", "N"),
    "friction": ("Friction", "f"),
    "tension": ("Tension", "T"),
    "spring": ("Spring force", "F_s"),
    "air": ("Air resistance", "F_air"),
    "drag": ("Drag", "F_drag"),
    "thrust": ("Thrust", "F_thrust"),
    "drive": ("Driving force", "F"),
}
# By the base name of a signal or a result: its label and its symbol.
SIGNAL_NAMES = {
    "tension": ("Tension", "T"),
    "force": ("Force", "F"),
    "stretch": ("Stretch", "x"),
    "swing": ("Angle from straight down", "θ"),
    "separation": ("Distance from the center", "r"),
    "altitude": ("Altitude", "h"),
    "center_of_mass": ("Position of the center of mass", "x_cm"),
    "period": ("Period", "T"),
    "small_period": ("Period at a small amplitude", "T"),
    "range": ("Range", "R"),
    "flight_time": ("Time of flight", "t"),
    "apex_height": ("Greatest height", "h"),
    "landing_speed": ("Speed at the landing", "v"),
}
UNIT_SYMBOLS = {"s": "t", "m": "d", "m/s": "v", "N": "F", "J": "E", "rad": "θ", "rad/s": "ω", "N·s": "J"}
EVENT_LABELS = {
    "apex": "At the top of the flight",
    "leave": "When it leaves the surface",
    "foot": "At the foot of the slope",
    "slip": "When it starts to slip",
    "grip": "When it stops slipping",
    "tip": "When it starts to tip",
    "roll": "When it starts to roll",
    "rest": "When it comes to rest",
    "turn": "When it turns back",
    "slack": "When the rope goes slack",
    "cut": "When the rope is cut",
    "deepest": "At the greatest compression",
}
# The events at which a velocity jumps, so that a quantity has one value before and another after.
JUMP_EVENT_NOUNS = {
    "impact": "the collision",
    "landing": "the landing",
    "wall": "it hits a wall",
    "burst": "the explosion",
    "burn": "the burn",
    "taut": "the rope becomes taut",
}


def get_force_name(kind: str) -> tuple[str, str]:
    """Return the label and the symbol of the force `kind`."""
    return FORCE_NAMES.get(kind, (f"{format_key_label(kind)} force", f"F_{kind}"))
