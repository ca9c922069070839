"""Collision and fragmentation of two bullets, each a cluster of bonded spheres."""

from mechanim_physics.system_registry import ResultSpec, SolverResult, System, SystemSymbols
from mechanim_physics.systems.bullets.parameters import BulletsParameters


def _dispatch_solver(parameters: BulletsParameters) -> SolverResult:
    # Deferred because `solver` loads Numba, which validation does not need.
    from mechanim_physics.systems.bullets.solver import solve_bullets

    return solve_bullets(parameters)


SYSTEM = System(
    name="bullets",
    parameters=BulletsParameters,
    solver=_dispatch_solver,
    get_symbols=lambda parameters: SystemSymbols(("left", "right"), ("impact",)),
    results={
        "ring_share": ResultSpec(
            "", "Share of the final kinetic energy in pieces that fly within 30° of sideways"
        ),
        "slow_share": ResultSpec("", "Share of the mass that ends slower than a tenth of the closing speed"),
        "energy_lost": ResultSpec("J", "Energy lost to crushing and to broken bonds"),
    },
)
