"""The force balance of a massless point at which ropes and springs meet.

Newton's law gives no acceleration in a direction that only springs resist, or across collinear ropes. The
balance of forces in each such direction is a condition on the positions, so it is added as a constraint.
Its multiplier is zero wherever it holds.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.constraints.ropes import RopeSpan, scale_wrenches
from mechanim_physics.multibody.diagnostics import join_names
from mechanim_physics.multibody.elements import Constraint, ConstraintRow, ConstraintState, ForceElement
from mechanim_physics.multibody.events import EventGuard, GuardContext
from mechanim_physics.multibody.state import State, StateBatch
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, SOLVER_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues, cross, dot
from mechanim_physics.trajectory.forces import Wrench


class _Jet(NamedTuple):
    """A function of the positions, with its derivatives."""

    value: BatchValues
    rate: BatchValues = 0.0  # the first time derivative
    bias: BatchValues = 0.0  # the second time derivative at zero accelerations
    gradient: Sequence[Wrench] = ()


def _apply_chain_rule(
    value: BatchValues, partials: Sequence[tuple[BatchValues, _Jet]], curvature: BatchValues = 0.0
) -> _Jet:
    """Return the jet of a function of other jets. `curvature` is its Hessian applied to their rates."""
    return _Jet(
        value,
        sum(partial * jet.rate for partial, jet in partials),
        sum(partial * jet.bias for partial, jet in partials) + curvature,
        [wrench for partial, jet in partials for wrench in scale_wrenches(jet.gradient, partial)],
    )


def _sum_jets(terms: Sequence[tuple[float, _Jet]]) -> _Jet:
    return _apply_chain_rule(sum(weight * jet.value for weight, jet in terms), terms)


def _multiply_jets(first: _Jet, second: _Jet) -> _Jet:
    return _apply_chain_rule(
        first.value * second.value,
        [(second.value, first), (first.value, second)],
        2 * first.rate * second.rate,
    )


def _compute_sine(first: _Jet, second: _Jet) -> _Jet:
    """Return the sine of the angle from `first` to `second`, whose values are unit vectors."""
    sine, cosine = cross(first.value, second.value), dot(first.value, second.value)
    return _apply_chain_rule(
        sine, [(cosine, second), (-cosine, first)], -sine * (second.rate - first.rate) ** 2
    )


class KnotLink(NamedTuple):
    """One span that ends at a knot. A spring is a rigid span of its natural length, with a `stiffness`."""

    span: RopeSpan
    sign: int  # 1 if the knot is the span's start, and −1 if it is the end
    stiffness: float = 0.0  # N/m, or 0 for an inextensible span

    def compute_stretch(self, batch: StateBatch) -> _Jet:
        (row,) = self.span.compute_rows(batch)
        return _sum_jets([(-1, _Jet(row.gap, self.span.compute_gap_rate(batch), row.bias, row.wrenches))])

    def compute_direction(self, batch: StateBatch) -> _Jet:
        """Return the unit vector away from the knot, with the derivatives of its angle."""
        span = self.span
        length, direction = span.compute_geometry(batch)
        (_, start_velocity, start_arm), (_, end_velocity, end_arm) = (
            end.compute_kinematics(batch) for end in (span.start, span.end)
        )
        velocity = end_velocity - start_velocity
        rate = cross(direction, velocity) / length
        radius_difference = span.end.wrap_radius - span.start.wrap_radius
        bias = -rate * (2 * dot(direction, velocity) + radius_difference * rate) / length
        gradient = []
        for sign, body, arm in ((-1, span.start.body, start_arm), (1, span.end.body, end_arm)):
            if body:
                vector = sign * 1j * direction / length
                gradient.append(Wrench(body.index, span.owner, "tension", vector, arm))
                bias = bias - batch.get_spin(body) ** 2 * dot(vector, arm)
        return _Jet(self.sign * direction, rate, bias, gradient)


@dataclass(eq=False)
class KnotState(ConstraintState):
    links: tuple[KnotLink, ...] = ()  # those that are not cut
    taut_ropes: tuple[KnotLink, ...] = ()
    loaded_springs: tuple[KnotLink, ...] = ()  # springs, and elastic cords that are taut


@dataclass(eq=False)
class KnotBalance(Constraint[KnotState]):
    """Keeps `knot`, on which only `links` act, where their forces cancel."""

    knot: RigidBody
    links: Sequence[KnotLink]

    def __post_init__(self) -> None:
        self.owner = self.knot.name
        # The first impact resolution gives the knot its velocity, and changes no other body's.
        self.is_enforced_initially = False
        self._length_scale = min(
            abs(link.span.end.initial_position - link.span.start.initial_position) for link in self.links
        )

    def _compute_axial_signs(self, links: Sequence[KnotLink]) -> list[int] | None:
        """Return ±1 for each of `links` if there are two, or if they start along one line, or else None."""
        if len(links) <= 2:
            return [1, -1][: len(links)]
        offsets = [
            link.sign * (link.span.end.initial_position - link.span.start.initial_position) for link in links
        ]
        ratios = [offset / offsets[0] for offset in offsets]
        signs = [1 if ratio.real > 0 else -1 for ratio in ratios]
        is_collinear = all(abs(ratio.imag) < SOLVER_TOLERANCE * abs(ratio) for ratio in ratios)
        return signs if is_collinear and -1 in signs else None

    def make_state(self) -> KnotState:
        return KnotState()

    def update_constraints(self, state: State) -> Iterable[Constraint]:
        record = self.get_state(state)
        record.links = tuple(link for link in self.links if not link.span.rope.get_state(state).is_cut)
        taut_links = [
            link for link in record.links if link.span.is_rigid or link.span.get_state(state).is_active
        ]
        record.taut_ropes = tuple(link for link in taut_links if not link.stiffness)
        record.loaded_springs = tuple(link for link in taut_links if link.stiffness)
        self._check_balance(state)
        return [self] if self.compute_rows(state.as_batch()) else []

    def compute_rows(self, batch: StateBatch) -> list[ConstraintRow]:
        jets = [*self._compute_bends(batch), *self._compute_net_forces(batch)]
        return [ConstraintRow(list(jet.gradient), jet.bias, jet.value) for jet in jets]

    def _compute_bends(self, batch: StateBatch) -> list[_Jet]:
        """Return the misalignment in m of links in series, which must be collinear at any tension."""
        links = self.get_state(batch).links
        signs = self._compute_axial_signs(links)
        if not signs or -1 not in signs:
            return []
        sine = _compute_sine(*(links[signs.index(sign)].compute_direction(batch) for sign in (1, -1)))
        return [_sum_jets([(self._length_scale, sine)])]

    def _compute_net_forces(self, batch: StateBatch) -> list[_Jet]:
        """Return the springs' net force over their total stiffness, in m, along each unconstrained axis."""
        record = self.get_state(batch)
        springs, ropes = record.loaded_springs, record.taut_ropes
        signs = self._compute_axial_signs(record.links)
        if not springs or len(ropes) >= (1 if signs else 2):
            return []
        total_stiffness = sum(link.stiffness for link in springs)
        terms = [(link.stiffness / total_stiffness, link.compute_stretch(batch)) for link in springs]
        if signs:
            spring_signs = [sign for sign, link in zip(signs, record.links, strict=True) if link in springs]
            return [
                _sum_jets(
                    [(sign * weight, jet) for sign, (weight, jet) in zip(spring_signs, terms, strict=True)]
                )
            ]
        normals = [ropes[0].compute_direction(batch)] if ropes else [_Jet(1 + 0j), _Jet(1j)]
        directions = [link.compute_direction(batch) for link in springs]
        return [
            _sum_jets(
                [
                    (weight, _multiply_jets(stretch, _compute_sine(normal, direction)))
                    for (weight, stretch), direction in zip(terms, directions, strict=True)
                ]
            )
            for normal in normals
        ]

    def _check_balance(self, state: State) -> None:
        """Raise InputError if the knot would have to jump to another position."""
        batch, record = state.as_batch(), self.get_state(state)
        roundoff = 100 * (state.tolerances.length + SOLVER_TOLERANCE * abs(state.positions[self.knot.index]))
        roundoff += SOLVER_TOLERANCE * self._length_scale
        max_stretch = max(
            (np.abs(link.compute_stretch(batch).value).max() for link in record.loaded_springs), default=0.0
        )
        directions = [link.compute_direction(batch).value for link in record.links]
        is_folded = len(directions) == 2 and not state.time and np.max(dot(*directions)) > 0
        is_bent = is_folded or any(
            np.abs(jet.value).max() > COINCIDENCE_TOLERANCE * self._length_scale + roundoff
            for jet in self._compute_bends(batch)
        )
        is_unbalanced = any(
            np.abs(jet.value).max() > COINCIDENCE_TOLERANCE * max_stretch + roundoff
            for jet in self._compute_net_forces(batch)
        )
        if not (is_bent or is_unbalanced):
            return
        names = join_names([link.span.owner for link in record.links])
        if state.time or len(record.links) < len(self.links):
            advice = "Use a ball with a small mass in place of the knot."
        elif is_bent:
            advice = "Give each a direction, so that they form one straight line."
        else:
            advice = "Give each spring the stretch at which stiffness × stretch balances the others."
        raise InputError.at(
            self.owner,
            f"at {state.time:.3g} s the forces of {names} do not balance, and a knot has no mass. {advice}",
        )


@dataclass(eq=False)
class NetForceMonitor(ForceElement):
    """Raises InputError if the forces of `elements` on the massless `knot` stop balancing during a step."""

    knot: RigidBody
    elements: Sequence[ForceElement]
    links: Sequence[KnotLink]

    def __post_init__(self) -> None:
        self.owner = self.knot.name

    def build_guards(self, batch: StateBatch, context: GuardContext) -> Iterator[EventGuard]:
        wrenches = [wrench for element in self.elements for wrench in element.compute_wrenches(batch)]
        for constraint, multipliers in context.multipliers.items():
            assert isinstance(constraint, Constraint)
            for row, multiplier in zip(constraint.compute_rows(batch), multipliers.T, strict=True):
                wrenches += scale_wrenches(row.wrenches, multiplier)
        net_force = sum(wrench.vector for wrench in wrenches if wrench.body == self.knot.index)
        max_force = max((float(np.abs(wrench.vector).max()) for wrench in wrenches), default=0.0)
        roundoff = 100 * context.tolerances.length * sum(link.stiffness for link in self.links)
        tolerance = COINCIDENCE_TOLERANCE * max_force + roundoff
        yield EventGuard(-np.abs(net_force), tolerance, self._raise_unbalanced_error)

    def _raise_unbalanced_error(self, state: State) -> None:
        raise InputError.at(
            self.owner,
            f"after {state.time:.3g} s the forces on this knot do not balance. "
            "Use a ball with a small mass in place of the knot.",
        )
