"""Selection of the drag model and the duration, and sampling of the flight into a Trajectory."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.simultaneity import snap_time
from mechanim_physics.schema.body_styles import infer_sprite
from mechanim_physics.schema.look_catalog import LookShape
from mechanim_physics.schema.physical_fields import MAX_DURATION
from mechanim_physics.system_registry import SolverResult
from mechanim_physics.systems.cannon.drag import LinearDragModel, QuadraticDragModel
from mechanim_physics.systems.cannon.muzzle import compute_barrel_length, compute_muzzle_distance
from mechanim_physics.systems.cannon.optimal_angle import (
    compute_optimal_vacuum_angle,
    find_optimal_drag_angle,
)
from mechanim_physics.systems.cannon.parameters import CannonParameters
from mechanim_physics.systems.cannon.projectile_model import ConstantDragModel, PlanarPath, ProjectileModel
from mechanim_physics.systems.cannon.terrain import add_building, build_terrain
from mechanim_physics.trajectory.array_types import Array, stack_planar_paths
from mechanim_physics.trajectory.forces import ForceTable, Wrench
from mechanim_physics.trajectory.trajectory import Body, Event, Trajectory
from mechanim_physics.unit_vectors import make_unit_vector
from mechanim_physics.visuals.annotation_anchors import (
    AngleAnchor,
    AnnotationAnchor,
    LengthAnchor,
)
from mechanim_physics.visuals.shapes import Disc
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

_SAMPLE_COUNT = 513
_FALLBACK_DURATION = 5.0  # s, for a flight with no landing
_LAUNCH_ARROW_FACTOR = 1.7  # in barrel lengths
_MIN_DRAG = 1e-30  # weaker drag is below rounding error, and its inverse could overflow


def solve_cannon(parameters: CannonParameters) -> SolverResult:
    ball = parameters.ball
    height = parameters.height
    angle = math.radians(math.remainder(parameters.angle, 360))
    level = parameters.landing_height - height
    model = _create_projectile_model(parameters, angle)
    apex = model.apex
    landing = model.find_landing(level)
    duration = _choose_duration(parameters, model, landing.time if landing else None)
    landing = landing if landing and landing.time <= duration else None
    apex = apex and apex._replace(time=snap_time(apex.time, [duration]))
    apex = apex if apex and apex.time <= duration else None

    events = [Event("apex", apex.time, ("ball",))] if apex and apex.time > 0 else []
    events += [Event("landing", landing.time, ("ball",))] if landing else []
    extra_times = np.append(model.get_extra_sample_times(duration), [event.time for event in events])
    times = np.union1d(np.linspace(0, duration, _SAMPLE_COUNT), extra_times[extra_times < duration])
    times = times if duration else np.zeros(2)
    path, velocities = model.compute_kinematics(times)
    path += 1j * height
    if apex and apex.time > 0:
        velocities.imag[times == apex.time] = 0
    if landing:
        path[-1] = complex(landing.position.real, parameters.landing_height)

    drag = model.compute_drag(times, velocities)
    # At terminal velocity the samples are sparse, so interpolation would amplify a residual net force.
    drag[np.abs(drag - 1j * parameters.gravity) < 1e-9 * parameters.gravity] = 1j * parameters.gravity
    wrenches = [Wrench(0, "gravity", "gravity", -1j * ball.mass * parameters.gravity)]
    if parameters.air.model != "none":
        wrenches.append(Wrench(0, "air", "air", ball.mass * drag))
    losses = {"air": ball.mass * _integrate_drag_work(model, times, velocities, drag)} if drag.any() else {}
    trajectory = Trajectory(
        bodies=(Body("ball", ball.mass),),
        times=times,
        positions=stack_planar_paths(path),
        velocities=stack_planar_paths(velocities),
        angles=np.zeros((len(times), 1)),
        spins=np.zeros((len(times), 1)),
        forces=ForceTable.from_wrenches(wrenches, len(times), body_count=1),
        losses=losses,
        events=tuple(events),
        results={
            "range": abs(landing.position.real) if landing else None,
            "flight_time": landing.time if landing else None,
            "apex_height": height + apex.position.imag if apex else None,
            "landing_speed": float(abs(velocities[-1])) if landing else None,
        },
        gravity=parameters.gravity,
    )
    return SolverResult(trajectory, lambda _: _build_visuals(parameters, path, landing is not None))


def _build_visuals(parameters: CannonParameters, path: PlanarPath, has_landed: bool) -> VisualModel:
    radius, extent = parameters.ball.diameter / 2, float(np.abs(path - path[0]).max())
    if 0 < extent < radius / 1000:  # the whole flight would be less than a pixel, so draw a particle
        radius = extent / 100
    visuals = VisualModel(
        (
            BodyAppearance(
                Disc(radius), infer_sprite(parameters.ball.preset or "", [LookShape.DISC]) or "ball"
            ),
        ),
        tuple(build_terrain(path, parameters.landing_height, radius, has_landed)),
        tuple(_iter_annotation_anchors(parameters, path)),
    )
    return replace(visuals, fit_to_wording=partial(add_building, visuals, path))


def _iter_annotation_anchors(parameters: CannonParameters, path: PlanarPath) -> Iterator[AnnotationAnchor]:
    start, end = complex(path[0]), complex(path[-1])
    direction = make_unit_vector(math.radians(parameters.angle))
    horizontal_sign = math.copysign(1, direction.real)
    muzzle = start + compute_muzzle_distance(path) * direction
    if parameters.speed:
        barrel_length = compute_barrel_length(path)
        is_vertical = parameters.angle % 180 == 90  # the arrow is then beside the path
        tail = muzzle - 0.7 * barrel_length * is_vertical * direction.imag
        tip = tail + _LAUNCH_ARROW_FACTOR * barrel_length * direction
        yield LengthAnchor("speed", tail, tip, 0j, is_launch_arrow=True)
    if parameters.speed and parameters.angle % 90:
        yield AngleAnchor.from_horizontal("angle", muzzle, parameters.angle)._replace(is_always_shown=True)
    if parameters.height:
        yield LengthAnchor("height", complex(start.real), start, complex(-horizontal_sign))
    if parameters.landing_height and math.isclose(end.imag, parameters.landing_height):
        yield LengthAnchor("landing_height", complex(end.real), end, complex(horizontal_sign))


def _integrate_drag_work(
    model: ProjectileModel, times: Array, velocities: PlanarPath, drag: PlanarPath
) -> Array:
    """Return the cumulative energy lost to drag in J/kg at `times`, by Simpson's rule.

    The midpoint velocities come from cubic Hermite interpolation.
    """
    intervals = np.diff(times)
    midpoint_velocities = (velocities[:-1] + velocities[1:]) / 2 - intervals * np.diff(drag) / 8
    power = -(drag.conjugate() * velocities).real
    midpoint_power = -(
        model.compute_drag(times[:-1] + intervals / 2, midpoint_velocities).conjugate() * midpoint_velocities
    ).real
    return np.append(0.0, np.cumsum(intervals * (power[:-1] + 4 * midpoint_power + power[1:]) / 6))


def _create_projectile_model(
    parameters: CannonParameters, angle: float, tolerance: float = 1e-11
) -> ProjectileModel:
    air = parameters.air
    ball = parameters.ball
    gravity = parameters.gravity
    launch_velocity = parameters.speed * make_unit_vector(angle)
    drag_factor = air.density * ball.drag_coefficient * ball.area / (2 * ball.mass)
    if air.model == "quadratic" and drag_factor > _MIN_DRAG:
        return QuadraticDragModel(launch_velocity, gravity, drag_factor, air.wind, tolerance)
    if air.model == "linear" and air.rate > _MIN_DRAG:
        return LinearDragModel(launch_velocity, gravity, air.rate, air.wind)
    return ConstantDragModel(launch_velocity, gravity, air.deceleration if air.model == "constant" else 0.0)


def _choose_duration(
    parameters: CannonParameters, model: ProjectileModel, landing_time: float | None
) -> float:
    """Return the duration in s, which never extends past the landing.

    A `duration` that the clip file does not set comes from a comparison with another variant.
    """
    if landing_time is None and not parameters.is_field_set("duration"):
        # A ball that does not reach `landing_height` lands at its launch height.
        ground_landing = model.find_landing(0.0)
        landing_time = ground_landing.time if ground_landing and ground_landing.time else None
    if parameters.duration is not None:
        # A duration typed as the flight time must not end a rounding error before the landing.
        has_landed = (
            landing_time is not None and snap_time(landing_time, [parameters.duration]) <= parameters.duration
        )
        return landing_time if has_landed and landing_time is not None else parameters.duration
    if landing_time is None:
        return _FALLBACK_DURATION
    if landing_time > MAX_DURATION:
        raise InputError.at(
            "duration",
            f"the flight would take {landing_time:.3g} s. Give a duration of at most {MAX_DURATION:g} s.",
        )
    return landing_time


def compute_optimal_angle(parameters: CannonParameters, _: Trajectory) -> float | None:
    """Return the launch angle in rad with the longest range toward +x, or None if there is none."""
    model = _create_projectile_model(parameters, 0.0)
    level = parameters.landing_height - parameters.height
    if not (parameters.speed and parameters.gravity):
        return None
    if isinstance(model, ConstantDragModel) and not model.deceleration:
        return compute_optimal_vacuum_angle(parameters.speed, parameters.gravity, level)
    create_model = partial(_create_projectile_model, parameters, tolerance=1e-9)  # angle error under 0.001°
    return find_optimal_drag_angle(create_model, level, has_wind=parameters.air.wind != 0)
