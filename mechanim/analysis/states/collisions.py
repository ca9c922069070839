"""A collision or an explosion of two bodies, with the symbols of their velocities before and after it."""

import re
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.vector_selection import list_speed_keys
from mechanim.analysis.notation.symbols import add_subscript, with_latex
from mechanim.analysis.variants import SolvedVariant
from mechanim.text.caption import Caption
from mechanim_physics import Trajectory
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import PlanarArray

_MAX_EVENT_COUNT = 20  # of the impulse times that are examined
_RELATIVE_TOLERANCE = 1e-6
_MAX_DEVIATION = 0.03  # of the peak speed; a bullet's drop under gravity is less
_VELOCITY_NAMES = ("speed", "velocity", "velocity_x")


class Collision(NamedTuple):
    """Velocities are x + iy in m/s, one for each of `body_indices`."""

    time: float  # s
    body_indices: tuple[int, int]  # first the body that the impulse pushes toward −x
    initial_velocities: PlanarArray
    final_velocities: PlanarArray  # just after `time`
    is_collinear: bool  # whether the bodies coast along x from t = 0, and do not spin
    has_constant_final_velocities: bool

    @property
    def is_joined(self) -> bool:
        """Whether the bodies have one velocity afterward."""
        return _are_equal(self.final_velocities)

    @property
    def is_explosion(self) -> bool:
        """Whether the bodies have one velocity beforehand."""
        return _are_equal(self.initial_velocities)


def _are_equal(velocities: PlanarArray) -> bool:
    return bool(abs(velocities[0] - velocities[1]) <= _MAX_DEVIATION * np.abs(velocities).max())


def list_collision_times(trajectory: Trajectory) -> list[float]:
    """Return the first times in s at which two bodies receive opposite impulses."""
    impulses = trajectory.impulses
    is_internal = ~np.isin(impulses.kinds, ("tension", "hinge")) & impulses.vectors.any(axis=1)
    times = []
    for time in np.unique(impulses.times[is_internal])[:_MAX_EVENT_COUNT].tolist():
        rows = is_internal & (impulses.times == time)
        vectors, bodies = impulses.vectors[rows], impulses.bodies[rows]
        times += [time] * bool(((vectors @ vectors.T < 0) & (bodies[:, None] != bodies)).any())
    return times


def is_coasting_between(trajectory: Trajectory, start: float, end: float) -> bool:
    """Return whether all velocities are the same just after `start` and just before `end` (s)."""
    initial, final = trajectory.at([start, end], before=(False, True)).velocities
    return bool(np.abs(final - initial).max() <= _MAX_DEVIATION * np.abs(initial).max())


def find_collision(variant: SolvedVariant) -> Collision | None:
    """Return the only collision in a run of two bodies that is built from parts, or else None."""
    trajectory = variant.lab_trajectory
    indices = [index for index, body in enumerate(trajectory.bodies) if not body.is_auxiliary]
    if (
        len(indices) != 2
        or variant.frame_weights is not None
        or not isinstance(variant.clip.physics, DynamicTable)
    ):
        return None
    # A walker who stops on a raft exchanges an impulse with it, but does not collide with it.
    parameters = variant.solution.evaluator.parameters
    assert isinstance(parameters, DynamicTable)
    is_carried = np.isin(trajectory.forces.sources, [trajectory.bodies[index].name for index in indices])
    is_carried &= (trajectory.forces.kinds == "normal") & trajectory.forces.vectors[..., 1].all(axis=0)
    if is_carried.any() and any(part.has_prescribed_motion for part in parameters.parts.values()):
        return None
    if len(times := list_collision_times(trajectory)) != 1:
        return None
    sides = trajectory.at(times * 2, before=[True, False])
    order = np.array(indices)[np.argsort(np.diff(sides.velocities[:, indices, 0], axis=0)[0])]
    before, after = sides.velocities[:, order] @ (1, 1j, 0)
    velocities = trajectory.velocities[:, order] @ (1, 1j, 0)
    peak_speed = np.abs([before, after]).max()
    deviations = np.concatenate([before - velocities[0], before.imag, after.imag])
    later_changes = np.abs(velocities[trajectory.times > times[0]] - after)
    return Collision(
        times[0],
        (int(order[0]), int(order[1])),
        before,
        after,
        is_collinear=np.abs(deviations).max() <= _MAX_DEVIATION * peak_speed and not trajectory.spins.any(),
        has_constant_final_velocities=later_changes.max(initial=0) <= _RELATIVE_TOLERANCE * peak_speed,
    )


def get_plain_symbol(variant: SolvedVariant) -> Caption:
    """Return the symbol of a velocity, without a subscript."""
    return variant.format_label("velocity_symbol")


def get_varying_symbol(variant: SolvedVariant) -> Caption:
    """Return the symbol of the varying velocity of joined bodies, which differs from that of any given."""
    symbol = get_plain_symbol(variant)
    return with_latex(symbol, "V") if variant.notation.is_used(symbol) else symbol


def _get_body_symbol(variant: SolvedVariant, body_index: int) -> Caption:
    subscript = variant.notation.get_body_subscript(variant.lab_trajectory.bodies[body_index].name)
    return add_subscript(get_plain_symbol(variant), subscript)


def get_initial_symbol(variant: SolvedVariant, collision: Collision, body_index: int) -> Caption:
    """Return the symbol of the velocity of the body at `body_index` before `collision`."""
    indices = collision.body_indices if collision.is_explosion else [body_index]
    keys = [key for index in indices for key in list_speed_keys(variant, index)]
    if symbol := next(filter(None, map(variant.notation.find_key_symbol, keys)), None):
        return symbol.caption
    if collision.is_explosion:
        return add_subscript(get_plain_symbol(variant), "i")
    return add_subscript(_get_body_symbol(variant, body_index), "0")


def get_final_symbol(variant: SolvedVariant, collision: Collision, body_index: int) -> Caption:
    """Return the symbol of the velocity of the body at `body_index` just after `collision`.

    A find for that velocity names it, unless its name, such as v or v1, would suit any moment, or it is
    the magnitude of a negative velocity. Joined bodies have numbered velocities before, so v is unambiguous.
    """
    if latex := dict(variant.final_velocity_latexes).get(body_index):
        return with_latex(get_plain_symbol(variant), latex)
    indices = collision.body_indices if collision.is_joined else [body_index]
    owners = [normalize_name(variant.lab_trajectory.bodies[index].name) for index in indices]
    is_positive = collision.final_velocities[collision.body_indices.index(body_index)].real >= 0
    for name, formula in variant.clip.problem.finds.items():
        variable = formula.expression
        if (
            isinstance(variable, MomentQuantityRef)
            and variable.reference.owner in owners
            and variable.reference.name in _VELOCITY_NAMES
            and (
                variable.is_after or (variable.moment == "final" and collision.has_constant_final_velocities)
            )
            and (is_positive or variable.reference.name == "velocity_x")
            and (not re.fullmatch(r"v_?\d?", name) or (name == "v" and collision.is_joined))
        ):
            return variant.notation.get_name_symbol(name).caption
    symbol = get_plain_symbol(variant) if collision.is_joined else _get_body_symbol(variant, body_index)
    return add_subscript(symbol, "f")


def list_phase_symbols(
    variant: SolvedVariant, collision: Collision, body_index: int, default: Caption
) -> list[Caption]:
    """Return the symbols of a body's velocity arrow before and after `collision`.

    A velocity that varies keeps `default`, without the body's subscript if the bodies are joined.
    """
    trajectory = variant.lab_trajectory
    velocities = trajectory.velocities[:, body_index]
    is_coasting = collision.is_collinear or np.allclose(
        velocities[trajectory.times < collision.time], velocities[0]
    )
    varying_symbol = get_varying_symbol(variant) if collision.is_joined else default
    return [
        get_initial_symbol(variant, collision, body_index) if is_coasting else default,
        get_final_symbol(variant, collision, body_index)
        if collision.has_constant_final_velocities
        else varying_symbol,
    ]
