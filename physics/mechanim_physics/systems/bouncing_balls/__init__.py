"""Collisions of frictionless discs, in a box or in open space."""

from mechanim_physics.system_registry import ResultSpec, System, SystemSymbols, attach_visuals
from mechanim_physics.systems.bouncing_balls.parameters import BouncingBallsParameters
from mechanim_physics.systems.bouncing_balls.visuals import build_visuals
from mechanim_physics.trajectory.trajectory import Trajectory


def _dispatch_solver(parameters: BouncingBallsParameters) -> Trajectory:
    # The imports are deferred because `solver` loads Numba.
    if parameters.is_perfectly_inelastic:
        from mechanim_physics.systems.bouncing_balls.rigid_clusters import solve_rigid_clusters

        return solve_rigid_clusters(parameters)
    from mechanim_physics.systems.bouncing_balls.solver import solve_bouncing_balls

    return solve_bouncing_balls(parameters)


SYSTEM = System(
    name="bouncing_balls",
    parameters=BouncingBallsParameters,
    solver=attach_visuals(_dispatch_solver, build_visuals),
    get_symbols=lambda parameters: SystemSymbols(parameters.body_names, ("impact", "wall", "rest")),
    force_kinds=("gravity", "support", "contact"),
    results={
        "collisions": ResultSpec("", "Number of collisions, between balls and with walls"),
        "energy_change": ResultSpec("J", "Final minus initial total of kinetic and potential energy"),
    },
)
