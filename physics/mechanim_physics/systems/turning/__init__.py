"""Horizontal circular motion: a flat or banked bend, a conical pendulum, or a rotor."""

from mechanim_physics.system_registry import ResultSpec, System, SystemSymbols, attach_visuals
from mechanim_physics.systems.turning.parameters import TurningParameters
from mechanim_physics.systems.turning.solver import list_signals, solve_turning
from mechanim_physics.systems.turning.visuals import build_visuals

SYSTEM = System(
    name="turning",
    parameters=TurningParameters,
    solver=attach_visuals(solve_turning, build_visuals),
    get_symbols=lambda parameters: SystemSymbols(
        (parameters.body_name,), ("slip", "grip", "leave"), list_signals(parameters.body_name)
    ),
    apply_result_defaults=TurningParameters.with_limiting_speed,
    force_kinds=("gravity", "normal", "friction", "tension"),
    signal_units={"separation": "m"},
    results={
        "friction_needed": ResultSpec("", "Least coefficient of friction that holds the body on its circle"),
        "least_speed": ResultSpec("m/s", "Lowest speed at which the given friction holds the body"),
        "greatest_speed": ResultSpec(
            "m/s", "Highest speed at which the given friction holds the body, if any"
        ),
        "ideal_speed": ResultSpec("m/s", "Speed at which the given bank needs no friction"),
        "ideal_bank": ResultSpec("rad", "Bank angle at which the given speed needs no friction"),
    },
)
