"""Collision of two balls with a linear spring force while they overlap."""

from mechanim_physics.system_registry import ResultSpec, System, SystemSymbols, attach_visuals
from mechanim_physics.systems.spring_collision.parameters import SpringCollisionParameters
from mechanim_physics.systems.spring_collision.solver import (
    OVERLAP_SIGNAL,
    build_visuals,
    solve_spring_collision,
)

SYSTEM = System(
    name="spring_collision",
    parameters=SpringCollisionParameters,
    solver=attach_visuals(solve_spring_collision, build_visuals),
    get_symbols=lambda parameters: SystemSymbols(
        ("a", "b"), ("impact", "deepest", "release"), (OVERLAP_SIGNAL,)
    ),
    force_kinds=("contact",),
    results={
        "contact_time": ResultSpec("s", "Time for which the balls are in contact"),
        "peak_force": ResultSpec("N", "Force on each ball at the deepest overlap"),
        "peak_overlap": ResultSpec("m", "Greatest depth by which the balls overlap"),
        "restitution": ResultSpec(
            "", "Speed of separation ÷ speed of approach, each along the line of centers"
        ),
    },
)
