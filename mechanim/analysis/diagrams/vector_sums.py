"""The addends of each kind of vector sum, as tracks."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.vectors import (
    build_force_overlays,
    project_to_plane,
    require_all_forces,
)
from mechanim.analysis.notation.symbols import add_subscript
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, Track, sample_track, sample_trajectory
from mechanim.analysis.variants import SolvedVariant
from mechanim.text.caption import Caption
from mechanim.text.templates import TextSpan
from mechanim_physics import InputError, Trajectory
from mechanim_physics.errors import prefix_error_keys
from mechanim_physics.quantities.quantity_series import QuantityReference, find_body_indices
from mechanim_physics.trajectory.aggregation import aggregate_groups
from mechanim_physics.trajectory.array_types import PlanarArray

_MAX_ADDEND_COUNT = 8
Addend = tuple[ArrayTrack, Caption, str]  # values, symbol, color


class VectorSum(NamedTuple):
    addends: list[Addend]
    resultant_symbol: Caption
    shows_initial_state: bool = False


def build_vector_sum(entry: str, variant: SolvedVariant, timeline: Timeline) -> VectorSum:
    """Return the sum for an `entry` of `show.vector_sum`, without addends that are always zero."""
    if variant.lab_trajectory.is_spatial and not entry.endswith("forces"):
        raise InputError.at("show.vector_sum", f"a sum of {entry} is for motion in a plane. Leave it out.")
    owner, kind = QuantityReference.from_text(entry)
    bodies = variant.grouped_trajectory.bodies
    is_frame_origin = [
        variant.frame_weights is not None
        and len(variant.frame_weights) == len(bodies)
        and variant.frame_weights[index] == 1
        for index in range(len(bodies))
    ]
    candidates = sorted(
        range(len(bodies)), key=lambda index: (is_frame_origin[index], bodies[index].is_auxiliary)
    )
    if owner:
        with prefix_error_keys("show.vector_sum"):
            candidates = find_body_indices(variant.grouped_trajectory, owner)[:1]
    build_sum = {
        "forces": _build_force_sum,
        "momentum": _build_momentum_sum,
        "velocity": _build_velocity_sum,
        "displacement": _build_displacement_sum,
    }[kind]
    for body in candidates:  # the first may have no nonzero addend, as a fixed planet has
        vector_sum = build_sum(variant, timeline, body)
        addends = [addend for addend in vector_sum.addends if addend[0].frames.any()]
        if len(addends) > _MAX_ADDEND_COUNT:
            raise InputError.at(
                "show.vector_sum",
                f"a sum has at most {_MAX_ADDEND_COUNT} vectors, and {entry} has more. Leave it out.",
            )
        if addends:
            return vector_sum._replace(addends=addends)
    raise InputError.at("show.vector_sum", f"{entry} is zero throughout this run. Leave it out.")


def _build_force_sum(variant: SolvedVariant, timeline: Timeline, body: int) -> VectorSum:
    require_all_forces(variant, "show.vector_sum")
    states = sample_trajectory(timeline, variant.display_trajectory)
    forces = [force for force in build_force_overlays(variant, body) if not force.is_rotational]
    return VectorSum(
        [(states.map(force.compute_values), force.symbol, force.color) for force in forces],
        variant.format_static_label("force_symbol"),
    )


def _build_momentum_sum(variant: SolvedVariant, timeline: Timeline, _: int) -> VectorSum:
    states = sample_trajectory(timeline, variant.grouped_trajectory)
    symbol = variant.format_static_label("momentum_symbol")
    addends = [
        (
            states.map(
                lambda state, index=index: (
                    project_to_plane(state.velocities[:, index]) * state.instantaneous_masses[:, index]
                )
            ),
            _add_body_subscript(variant, symbol, index),
            color,
        )
        for index, color in enumerate(variant.body_colors)
    ]
    return VectorSum(
        addends, symbol._replace(runs=(TextSpan(r"\Sigma", True), *symbol.runs)), shows_initial_state=True
    )


def _build_velocity_sum(variant: SolvedVariant, timeline: Timeline, body: int) -> VectorSum:
    """Return a reference velocity plus the relative velocity, or a single body's components."""
    symbol = variant.format_static_label("velocity_symbol")
    color = variant.clip.theme.quantity_colors["velocity"]
    lab_states = sample_trajectory(timeline, aggregate_groups(variant.lab_trajectory))
    lab_velocity = _track_velocity(lab_states, body)
    others = [
        index
        for index, other in enumerate(variant.grouped_trajectory.bodies)
        if index != body and not other.is_auxiliary
    ]
    if variant.frame_weights is None and not others:
        return VectorSum(
            _split_components(lab_velocity, add_subscript(symbol, "x"), add_subscript(symbol, "y"), color),
            symbol,
        )
    relative = (
        _track_velocity(sample_trajectory(timeline, variant.grouped_trajectory), body)
        if variant.frame_weights is not None
        else lab_velocity.map(np.subtract, _track_velocity(lab_states, others[0]))
    )
    frame_body_index = (
        others[0]
        if variant.frame_weights is None
        else int(variant.frame_weights.argmax())
        if variant.frame_weights.max() == 1
        else None
    )
    frame_style = (
        add_subscript(symbol, r"\text{cm}")
        if frame_body_index is None
        else _add_body_subscript(variant, symbol, frame_body_index),
        variant.clip.theme.quiet_text if frame_body_index is None else variant.body_colors[frame_body_index],
    )
    return VectorSum(
        [
            (lab_velocity.map(np.subtract, relative), *frame_style),
            (relative, add_subscript(symbol, r"\text{rel}"), color),
        ],
        _add_body_subscript(variant, symbol, body),
    )


def _add_body_subscript(variant: SolvedVariant, symbol: Caption, body_index: int) -> Caption:
    body_name = variant.grouped_trajectory.bodies[body_index].name
    return add_subscript(symbol, variant.notation.get_body_subscript(body_name))


def _track_velocity(states: Track[Trajectory], body_index: int) -> ArrayTrack:
    return states.map(lambda state: project_to_plane(state.velocities[:, body_index]))


def _split_components(vectors: ArrayTrack, x_symbol: Caption, y_symbol: Caption, color: str) -> list[Addend]:
    x_components = vectors.map(lambda vector: vector.real.astype(complex))
    return [(x_components, x_symbol, color), (vectors.map(np.subtract, x_components), y_symbol, color)]


def _build_displacement_sum(variant: SolvedVariant, timeline: Timeline, body: int) -> VectorSum:
    """Return one addend for each interval between velocity jumps, or the components if there is no jump."""
    trajectory = variant.grouped_trajectory
    symbol = variant.format_static_label("displacement_symbol")
    color = variant.clip.theme.quantity_colors["velocity"]
    impulse_times = trajectory.impulses.times[trajectory.impulses.bodies == body]
    turn_times = [
        event.time
        for event in trajectory.events
        if event.name == "turn" and trajectory.bodies[body].name in event.bodies
    ]
    edges = np.unique([0.0, *impulse_times, *turn_times, trajectory.duration])

    def compute_positions(end_time: float, frames: Timeline) -> PlanarArray:
        return project_to_plane(trajectory.at(np.minimum(frames.times, end_time)).positions[:, body])

    positions = [
        sample_track(timeline, partial(compute_positions, edge)) for edge in edges[: _MAX_ADDEND_COUNT + 2]
    ]
    if len(edges) == 2:
        displacement = positions[1].map(np.subtract, positions[0])
        return VectorSum(
            _split_components(
                displacement,
                variant.format_static_label("displacement_x"),
                variant.format_static_label("displacement_y"),
                color,
            ),
            symbol,
        )
    return VectorSum(
        [
            (end.map(np.subtract, start), add_subscript(symbol, str(number)), color)
            for number, (start, end) in enumerate(pairwise(positions), 1)
        ],
        symbol,
    )
