"""The potential energy along the path of a mechanism's only moving body."""

import numpy as np

from mechanim_physics.multibody.state import ComponentStates, StateBatch
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.visual_model import PotentialCurve

_SAMPLE_FRACTIONS = np.linspace(0, 1, 241)


def compute_potential_curve(builder: ModelBuilder, trajectory: Trajectory) -> PotentialCurve | None:
    """Return the potential energy against one coordinate, or None if no single coordinate describes it."""
    if not builder.figure.has_potential_curve:
        return None
    model = builder.get_model()
    bodies = list(builder.bodies.values())
    paths = np.asarray(trajectory.positions @ (1, 1j, 0), complex)
    moving_bodies = [body for body in bodies if (paths[:, body.index] != paths[0, body.index]).any()]
    planet = next((body for body in bodies if builder.parts[body.name].is_gravity_source), None)
    positions = np.tile(model.make_initial_state().positions, (len(_SAMPLE_FRACTIONS), 1))
    if planet and len(bodies) == 2:
        (moving_body,) = (body for body in bodies if body is not planet)
        distances = np.abs(paths[:, moving_body.index] - paths[:, planet.index])
        coordinates = np.geomspace(
            0.55 * distances.min(), max(1.3 * distances.max(), 3 * distances.min()), len(_SAMPLE_FRACTIONS)
        )
        positions[:, moving_body.index] = planet.position + coordinates
    elif len(moving_bodies) == 1 and not planet:
        (moving_body,) = moving_bodies
        path = paths[:, moving_body.index]
        points = positions[:, moving_body.index] = _sample_body_path(builder, moving_body, path)
        coordinates = points.real if np.ptp(path.real) else points.imag
    else:
        return None
    if not (np.diff(coordinates) > 0).all():
        return None
    state = StateBatch(0 * _SAMPLE_FRACTIONS, positions, 0 * positions, {}, ComponentStates())
    with np.errstate(all="ignore"):
        energies = model.gravity * positions[:, : len(bodies)].imag @ trajectory.masses + sum(
            element.compute_potential_energy(state) for element in model.elements
        )
    is_finite = np.isfinite(energies)
    return PotentialCurve(
        moving_body.index, planet.index if planet else None, coordinates[is_finite], energies[is_finite]
    )


def _sample_body_path(builder: ModelBuilder, body: BodySpec, path: PlanarArray) -> PlanarArray:
    """Return points from left to right along the track, pendulum arc or straight line that `path` follows."""
    surface = builder.terrain.static_surfaces.get(body.surface_name)
    if surface and not surface.elevated_ends:
        points = np.concatenate([segment.sample_points()[:-1] for segment in surface.segments])
        return np.asarray(np.interp(_SAMPLE_FRACTIONS, np.linspace(0, 1, len(points)), points))
    if body.name in builder.relations.pendulum_offsets and builder.figure.pivots:
        pivot = builder.figure.pivots[0]
        max_angle = min(1.3 * np.abs(np.angle(1j * (path - pivot))).max(), np.pi / 2)
        return np.asarray(
            pivot - 1j * abs(body.position - pivot) * np.exp(1j * max_angle * (2 * _SAMPLE_FRACTIONS - 1))
        )
    coordinates = path.real if np.ptp(path.real) else path.imag
    low, high = path[coordinates.argmin()], path[coordinates.argmax()]
    has_potential = any(force.has_potential for force in builder.applied_forces)
    if has_potential and np.ptp(path.real):  # a potential often has features on both sides of x = 0
        extent = 1.35 * max(abs(low.real), abs(high.real))
        is_two_sided = low.real < 0.6 * high.real
        return np.asarray(
            np.linspace(-extent if is_two_sided else 0.8 * low.real, extent, len(_SAMPLE_FRACTIONS))
            + 1j * low.imag
        )
    return np.asarray(low + (high - low) * (1.5 * _SAMPLE_FRACTIONS - 0.25))
