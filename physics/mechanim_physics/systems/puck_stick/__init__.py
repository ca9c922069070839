"""Collision of a puck with a stick at rest, on frictionless ice."""

from mechanim_physics.system_registry import ResultSpec, System, SystemSymbols, attach_visuals
from mechanim_physics.systems.puck_stick.parameters import PuckStickParameters
from mechanim_physics.systems.puck_stick.solver import build_visuals, solve_puck_stick

SYSTEM = System(
    name="puck_stick",
    parameters=PuckStickParameters,
    solver=attach_visuals(solve_puck_stick, build_visuals),
    get_symbols=lambda parameters: SystemSymbols(("puck", "stick"), ("impact", "release")),
    force_kinds=("contact", "pivot"),
    results={
        "puck_vx": ResultSpec("m/s", "Velocity of the puck along x, just after the first impact"),
        "puck_vy": ResultSpec("m/s", "Velocity of the puck along y, just after the first impact"),
        "stick_vx": ResultSpec("m/s", "Velocity of the stick's center along x, just after the first impact"),
        "stick_vy": ResultSpec("m/s", "Velocity of the stick's center along y, just after the first impact"),
        "stick_spin": ResultSpec("rad/s", "Spin of the stick just after the first impact, anticlockwise"),
        "impulse": ResultSpec("N·s", "Size of the first impact's impulse on the puck"),
        "energy_lost": ResultSpec("J", "Kinetic energy lost in the first impact"),
    },
)
