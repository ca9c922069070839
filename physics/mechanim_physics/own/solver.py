"""Conversion of a custom system's equations and shapes to a Trajectory."""

import math
from contextlib import AbstractContextManager
from dataclasses import replace

import numpy as np

from mechanim_physics.errors import InputError, format_suggestion, quote_value
from mechanim_physics.measures import mechanical_energy
from mechanim_physics.own.declarations import collect_result_specs
from mechanim_physics.own.events import find_events
from mechanim_physics.own.integrator import integrate_equations
from mechanim_physics.own.kinematics import compute_kinematics, compute_sample_times
from mechanim_physics.own.ode_definition import OdeDefinition
from mechanim_physics.own.shapes import Ball, Connector, CustomShape, Stick
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.physical_fields import MAX_MAGNITUDE
from mechanim_physics.schema.plugin_loader import convert_plugin_errors
from mechanim_physics.system_registry import SolverResult, SystemSymbols
from mechanim_physics.trajectory.array_types import Array, Point, to_xyz
from mechanim_physics.trajectory.forces import ForceTable, Wrench
from mechanim_physics.trajectory.trajectory import Body, Event, Trajectory
from mechanim_physics.visuals.decorations import ConnectorLine, Decoration, Ground, PivotMarker
from mechanim_physics.visuals.shapes import Disc, Rod
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

MAX_BODIES = 30


def collect_symbols(equations: OdeDefinition) -> SystemSymbols:
    """Return the names of the bodies and events, from the shapes and events at time 0."""
    with _convert_user_errors(equations):
        state = np.array(equations.start(), float, ndmin=1).tolist()
        if not np.isfinite(state).all():
            raise InputError.at("", f"start must return finite numbers, not {state}.")
        body_shapes = [shape for shape in equations.shapes(0.0, state) if isinstance(shape, Ball | Stick)]
        return SystemSymbols(
            tuple(body_shape.name for body_shape in body_shapes),
            tuple(map(normalize_name, equations.events(0.0, state))),
        )


def solve_custom_system(equations: OdeDefinition) -> SolverResult:
    with _convert_user_errors(equations):
        solution, has_ended = integrate_equations(equations)
        shapes = list(equations.shapes(0.0, solution.evaluate_state(0.0)))
        _validate_shapes(shapes)
        times = compute_sample_times(equations, solution)
        events = find_events(equations, solution, times)
        if has_ended:
            events.append(("end", float(times[-1])))
        if end_times := [
            time for name, time in events if name == "end"
        ]:  # a brief crossing may precede the integrator's
            times = np.append(times[times < end_times[0] * (1 - 1e-12)], end_times[0])
            earlier_events = (
                event for event in events if event[0] != "end" and event[1] <= end_times[0] * (1 + 1e-12)
            )
            events = [
                *((name, min(time, end_times[0])) for name, time in earlier_events),
                ("end", end_times[0]),
            ]
        trajectory = _build_trajectory(equations, shapes, times, solution.sample_states(times), events)
        results: dict[str, float | None] = {}
        for name in collect_result_specs(type(equations)):
            value = getattr(equations, name)(trajectory)
            results[name] = float(value) if value is not None and math.isfinite(value) else None
        extent = float(np.ptp(trajectory.positions, axis=(0, 1)).max()) or 1.0
        return SolverResult(replace(trajectory, results=results), lambda _: _build_visuals(shapes, extent))


def _convert_user_errors(equations: OdeDefinition) -> AbstractContextManager[None]:
    return convert_plugin_errors(type(equations).rates.__code__.co_filename)


def _build_trajectory(
    equations: OdeDefinition,
    shapes: list[CustomShape],
    times: Array,
    states: Array,
    events: list[tuple[str, float]],
) -> Trajectory:
    gravity = float(getattr(equations, "gravity", 0.0))
    kinematics = compute_kinematics(equations, times, states, gravity)
    stored_energy = np.array(
        list(map(equations.stored_energy, times.tolist(), states.tolist(), strict=True)), float
    )
    if not all(np.isfinite(values).all() for values in (*kinematics, stored_energy)):
        raise InputError.at(
            "", "a position or an energy is not a finite number. Check for a division by zero."
        )
    if (max_magnitude := max(np.abs(values).max() for values in kinematics)) > MAX_MAGNITUDE:
        raise InputError.at(
            "", f"the motion reaches {max_magnitude:.3g} in SI units, and the limit is {MAX_MAGNITUDE:g}."
        )
    bodies = tuple(_build_body(shape) for shape in shapes if isinstance(shape, Ball | Stick))
    names = tuple(body.name for body in bodies)
    wrenches = []
    for index, body in enumerate(bodies):
        weight = -1j * gravity * body.mass
        other_force = body.mass * kinematics.accelerations[:, index] - weight
        torque = body.inertia * kinematics.angular_accelerations[:, index]
        wrenches += [
            Wrench(index, "gravity", "gravity", weight),
            Wrench(index, "other", "other", other_force, 0j, torque),
        ]
    trajectory = Trajectory(
        bodies=bodies,
        times=times,
        positions=to_xyz(kinematics.positions),
        velocities=to_xyz(kinematics.velocities),
        angles=kinematics.angles,
        spins=kinematics.spins,
        forces=ForceTable.from_wrenches(wrenches, len(times), len(bodies)),
        stores={"declared": stored_energy},
        events=tuple(Event(name, time, names) for name, time in events),
        pivot=next(iter(_list_fixed_endpoints(shapes)), None),
        gravity=gravity,
        is_smooth=False,
    )
    # The equations do not identify dissipative forces, so the loss is the drop in mechanical energy.
    energy = mechanical_energy(trajectory)
    return replace(trajectory, losses={"other": energy[0] - energy})


def _validate_shapes(shapes: list[CustomShape]) -> None:
    body_shapes = [shape for shape in shapes if isinstance(shape, Ball | Stick)]
    names = [body_shape.name for body_shape in body_shapes]
    if not all(isinstance(shape, CustomShape) for shape in shapes):
        raise InputError.at("", "shapes must return a list of Ball, Stick, Cord, Spring and Ground.")
    if not 0 < len(set(map(normalize_name, names))) == len(names) <= MAX_BODIES:
        raise InputError.at(
            "",
            f"shapes must give from 1 to {MAX_BODIES} balls and sticks, each with its own name, not {names}.",
        )
    for body_shape in body_shapes:
        if not 0 < body_shape.mass < math.inf:
            raise InputError.at(
                "", f"the mass of {quote_value(body_shape.name)} must be above zero, not {body_shape.mass}."
            )
        if isinstance(body_shape, Ball) and not 0 <= (body_shape.radius or 0) < MAX_MAGNITUDE:
            raise InputError.at(
                "",
                f"the radius of {quote_value(body_shape.name)} must be finite and at least 0, "
                f"not {body_shape.radius}.",
            )
    for shape in shapes:
        if isinstance(shape, Ground) and not abs(shape.top) < MAX_MAGNITUDE:
            raise InputError.at("", f"the top of a Ground must be finite, not {shape.top}.")
    for endpoint in (
        endpoint for shape in shapes if isinstance(shape, Connector) for endpoint in (shape.start, shape.end)
    ):
        if not isinstance(endpoint, str) and not np.abs(endpoint).max() < MAX_MAGNITUDE:
            raise InputError.at("", f"a cord or a spring must end at a finite point, not at {endpoint}.")
        if isinstance(endpoint, str) and endpoint not in names:
            raise InputError.at(
                "",
                f"a cord or a spring ends at {quote_value(endpoint)}, which is no body. "
                f"{format_suggestion(endpoint, names)}",
            )


def _build_body(shape: Ball | Stick) -> Body:
    mass = float(shape.mass)
    inertia = mass * math.dist(shape.start, shape.end) ** 2 / 12 if isinstance(shape, Stick) else 0.0
    return Body(shape.name, mass, inertia)


def _list_fixed_endpoints(shapes: list[CustomShape]) -> list[Point]:
    endpoints = (
        endpoint for shape in shapes if isinstance(shape, Connector) for endpoint in (shape.start, shape.end)
    )
    return list(
        dict.fromkeys((endpoint[0], endpoint[1]) for endpoint in endpoints if not isinstance(endpoint, str))
    )


def _build_visuals(shapes: list[CustomShape], extent: float) -> VisualModel:
    """Return the drawing hints. `extent` (m) is the size of the motion, and scales a Ball with no radius."""
    appearances = []
    decorations: list[Decoration] = []
    for shape in shapes:
        if isinstance(shape, Ball):
            appearances.append(
                BodyAppearance(Disc(extent / 25 if shape.radius is None else shape.radius), "ball")
            )
        elif isinstance(shape, Stick):
            length = math.dist(shape.start, shape.end)
            appearances.append(BodyAppearance(Rod(length, length / 30)))
        elif isinstance(shape, Connector):
            decorations.append(ConnectorLine(shape.start, shape.end, shape.stroke_style))
        else:
            decorations.append(shape)
    decorations += [PivotMarker(*endpoint) for endpoint in _list_fixed_endpoints(shapes)]
    return VisualModel(tuple(appearances), tuple(decorations))
