"""The `mechanism` system: named parts, with the contacts and connections between them."""

from mechanim_physics.system_registry import ResultSpec, System
from mechanim_physics.systems.mechanism.parameters import MechanismParameters
from mechanim_physics.systems.mechanism.restitution import solve_with_restitution

SYSTEM = System(
    name="mechanism",
    parameters=MechanismParameters,
    solver=solve_with_restitution,
    has_solve_options=True,
    get_symbols=lambda parameters: parameters.symbols,
    results={
        "period": ResultSpec("s", "Time after which the whole motion repeats"),
        "small_period": ResultSpec(
            "s",
            "Period of the oscillation at a very small amplitude",
            "It needs a smooth swing with no friction or applied force, or a stable rest with one frequency.",
        ),
    },
    force_kinds=(
        "gravity",
        "normal",
        "friction",
        "tension",
        "spring",
        "applied",
        "drag",
        "drive",
        "thrust",
        "hinge",
        "contact",
    ),
    signal_units={"separation": "m", "altitude": "m"}
    | {name: unit for kind in MechanismParameters.kinds.values() for name, unit in kind.signal_units.items()},
)
