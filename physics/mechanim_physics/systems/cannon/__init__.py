"""Projectile motion in a vacuum or in air."""

from mechanim_physics.system_registry import ResultSpec, System, SystemSymbols
from mechanim_physics.systems.cannon.parameters import CannonParameters
from mechanim_physics.systems.cannon.solver import compute_optimal_angle, solve_cannon

SYSTEM = System(
    name="cannon",
    parameters=CannonParameters,
    solver=solve_cannon,
    get_symbols=lambda parameters: SystemSymbols(("ball",), ("apex", "landing")),
    force_kinds=("gravity", "air"),
    lazy_results={"best_angle": compute_optimal_angle},
    results={
        "range": ResultSpec("m", "Horizontal distance from the launch to the landing"),
        "flight_time": ResultSpec("s", "Time from the launch to the landing"),
        "apex_height": ResultSpec("m", "Greatest height above y = 0"),
        "landing_speed": ResultSpec("m/s", "Speed over the ground at the landing"),
        "best_angle": ResultSpec("rad", "Launch angle that gives the longest range toward +x"),
    },
)
