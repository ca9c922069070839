"""A particle whose x, y and z are formulas in time, differentiated symbolically."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import model_validator

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.time_varying import TIME_VARIABLE
from mechanim_physics.expressions.tree import apply_function, compile_expression, differentiate_expression
from mechanim_physics.problems.time_varying_fields import TimeVaryingField
from mechanim_physics.schema.physical_fields import (
    MAX_LENGTH,
    MAX_MAGNITUDE,
    make_duration_field,
    make_mass_field,
)
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.system_registry import SolverResult, System, SystemSymbols
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray
from mechanim_physics.trajectory.forces import ForceTable
from mechanim_physics.trajectory.trajectory import Body, SampledFields, Trajectory
from mechanim_physics.visuals.perspective import (
    OBLIQUE_PROJECTION,
    ProjectedPolyline,
    build_perspective_model,
)
from mechanim_physics.visuals.shapes import Disc
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

_DEFAULT_DURATION = 4.0
_SAMPLE_COUNTS = (401, 2003, 10_007, 50_021)  # primes, to avoid aliasing with a periodic path


class SpacePathParameters(PhysicsTable):
    x: Annotated[
        Any,
        TimeVaryingField(
            "This is the particle's coordinate to the right, as a number or a formula in the time t. If "
            "you give none of x, y and z, the particle follows a sample helix.",
            "m",
            -MAX_LENGTH,
            MAX_LENGTH,
        ),
    ] = 0.0
    y: Annotated[
        Any,
        TimeVaryingField(
            "This is the particle's upward coordinate, as a number or a formula in the time t.",
            "m",
            -MAX_LENGTH,
            MAX_LENGTH,
        ),
    ] = 0.0
    z: Annotated[
        Any,
        TimeVaryingField(
            "This is the particle's coordinate toward the viewer, as a number or a formula in the time t.",
            "m",
            -MAX_LENGTH,
            MAX_LENGTH,
        ),
    ] = 0.0
    mass: Annotated[float, make_mass_field("the particle")] = 1.0
    duration: Annotated[float | None, make_duration_field("4 s")] = None

    @model_validator(mode="after")
    def _apply_default_helix(self) -> Self:
        if not any(map(self.is_field_set, "xyz")):
            self._set_fields(
                x=apply_function("cos", TIME_VARIABLE),
                y=apply_function("/", TIME_VARIABLE, 4.0),
                z=apply_function("sin", TIME_VARIABLE),
            )
        return self


PathFunction = Callable[[Array], Array]  # times → (derivative order 0 to 2, time, xyz)


def solve_space_path(parameters: SpacePathParameters) -> SolverResult:
    evaluate_path = _compile_path(parameters)
    times = _choose_sample_times(evaluate_path, parameters.duration or _DEFAULT_DURATION)
    sampler = partial(_sample_fields, parameters.mass, evaluate_path)
    fields = sampler(times, np.zeros(len(times), bool))
    extent = float(np.abs(fields["positions"]).max()) or 1.0
    trajectory = Trajectory(
        bodies=(Body("particle", parameters.mass),),
        **fields,
        sampler=sampler,
        pivot=(0.0, 0.0),
        is_spatial=True,
    )
    return SolverResult(trajectory, partial(_build_visuals, extent / 10))


def _compile_path(parameters: SpacePathParameters) -> PathFunction:
    """Return a function of time that evaluates the position, velocity and acceleration."""
    derivatives = [[parameters.x, parameters.y, parameters.z]]
    for _ in range(2):
        derivatives.append([differentiate_expression(term, TIME_VARIABLE) for term in derivatives[-1]])
    functions = [
        [compile_expression(term, [TIME_VARIABLE], is_vectorized=True) for term in components]
        for components in derivatives
    ]

    def evaluate_path(times: Array) -> Array:
        with np.errstate(all="ignore"):
            values = np.array(
                [[term([times]) + np.zeros(len(times)) for term in components] for components in functions]
            )
        for _, axis, index in np.argwhere(~np.isfinite(values))[:1]:
            raise InputError.at(
                "xyz"[axis],
                f"the position, velocity or acceleration has no value at t = {times[index]:.3g} s.",
            )
        for _, axis, index in np.argwhere(np.abs(values) > MAX_MAGNITUDE)[:1]:
            raise InputError.at(
                "xyz"[axis],
                f"the position, velocity or acceleration exceeds {MAX_MAGNITUDE:g} "
                f"at t = {times[index]:.3g} s.",
            )
        return np.asarray(values.swapaxes(1, 2))

    return evaluate_path


def _choose_sample_times(evaluate_path: PathFunction, duration: float) -> Array:
    """Return times at which the trapezoid rule on the acceleration reproduces the velocity changes.

    Raise InputError if no grid does, as for a path with a corner.
    """
    for interval_count in _SAMPLE_COUNTS:
        times = np.linspace(0, duration, interval_count + 1)
        _, velocities, accelerations = evaluate_path(times)
        velocity_changes = np.diff(velocities, axis=0)
        residuals = velocity_changes - (accelerations[1:] + accelerations[:-1]) / 2 * times[1]
        if (
            np.abs(residuals).max()
            <= 1e-3 * np.abs(velocity_changes).max() + 1e-14 * np.abs(velocities).max()
        ):
            return times
    axis = "xyz"[np.abs(residuals).max(axis=0).argmax()]
    raise InputError.at(
        axis,
        f"within {duration:g} s the path has a corner or a pole, or oscillates too often to draw. "
        "Give a shorter duration.",
    )


def _sample_fields(mass: float, evaluate_path: PathFunction, times: Array, before: Mask) -> SampledFields:
    positions, velocities, accelerations = evaluate_path(times)
    initial_velocity = evaluate_path(np.zeros(1))[1]
    return {
        "times": times,
        "positions": positions[:, None],
        "velocities": velocities[:, None],
        "angles": np.zeros((len(times), 1)),
        "spins": np.zeros((len(times), 1)),
        "forces": ForceTable.from_center_forces(
            {("drive", "drive"): mass * accelerations[:, None]}, (len(times), 1, 3)
        ),
        "supplies": {"drive": mass / 2 * (velocities**2 - initial_velocity**2).sum(axis=1)},
    }


def _build_visuals(particle_radius: float, trajectory: Trajectory) -> VisualModel:
    """Return the oblique view, with axes and guide lines to the particle."""
    path = trajectory.positions[:, 0]
    extent = float(np.abs(path).max()) or 1.0
    axis_limits = np.column_stack(
        [path.min(axis=0).clip(max=0), np.maximum(path.max(axis=0) + extent / 4, extent / 2)]
    )

    def project_guide_line(coordinate_masks: list[tuple[int, int, int]], times: Array) -> PlanarArray:
        return np.asarray(trajectory.at(times).positions * np.array(coordinate_masks) @ OBLIQUE_PROJECTION)

    decorations = (
        *(
            ProjectedPolyline("axis", limits * direction, name)
            for name, limits, direction in zip("xyz", axis_limits, OBLIQUE_PROJECTION, strict=True)
        ),
        ProjectedPolyline("guide", partial(project_guide_line, [(1, 1, 1), (1, 0, 1)])),
        ProjectedPolyline("guide", partial(project_guide_line, [(1, 0, 0), (1, 0, 1), (0, 0, 1)])),
    )
    visuals = build_perspective_model(
        BodyAppearance(Disc(particle_radius), "ball"), decorations, axes=OBLIQUE_PROJECTION
    )
    return replace(visuals, section_transform=_reject_section_view)


def _reject_section_view(trajectory: Trajectory) -> Trajectory:
    raise InputError.at("show.free_body", "a path in space has no plane for a diagram. Remove this.")


SYSTEM = System(
    name="space_path",
    parameters=SpacePathParameters,
    solver=solve_space_path,
    get_symbols=lambda parameters: SystemSymbols(("particle",), ()),
    force_kinds=("drive",),
    results={},
)
