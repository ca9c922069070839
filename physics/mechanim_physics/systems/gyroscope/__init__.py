"""A heavy symmetric top: a wheel on a massless axle with one end on a fixed pivot."""

from mechanim_physics.system_registry import ResultSpec, System, SystemSymbols
from mechanim_physics.systems.gyroscope.parameters import GyroscopeParameters
from mechanim_physics.systems.gyroscope.solver import SIGNALS, solve_gyroscope

SYSTEM = System(
    name="gyroscope",
    parameters=GyroscopeParameters,
    solver=solve_gyroscope,
    get_symbols=lambda parameters: SystemSymbols(("top",), (), SIGNALS),
    force_kinds=("gravity", "pivot"),
    signal_units={"tilt": "rad", "vertical_angular_momentum": "kg·m²/s"},
    results={
        "precession": ResultSpec("rad/s", "Exact mean rate of precession, anticlockwise seen from above"),
        "simple_precession": ResultSpec("rad/s", "Rate of precession by the fast-spin formula mgd/Iω"),
        "precession_period": ResultSpec("s", "Time for the axle to make one turn about the vertical"),
        "nutation_period": ResultSpec("s", "Time from one nod of the axle to the next"),
        "nutation_angle": ResultSpec(
            "rad", "Angle between the axle's highest and lowest directions in a nod"
        ),
    },
)
