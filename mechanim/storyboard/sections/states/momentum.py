"""The bodies before and after an impact or an impulse, with their momenta, and the narration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mechanim.analysis.states.collisions import is_coasting_between
from mechanim.derivation.result import EquationTerm
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.states.equations import StateEquation, is_close
from mechanim.storyboard.sections.states.steps import Plan, StateIllustration
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan

_MAX_COLLINEAR_SLOPE = 0.05
_FORCE_TOLERANCE = 1e-4  # relative


class BodyState(NamedTuple):
    """One body, or several that are joined. A symbol is "" if the derivation has none."""

    names: tuple[str, ...]
    velocity: complex  # m/s
    velocity_latex: str
    spin: float  # rad/s, counterclockwise
    spin_latex: str


class MomentumSum(NamedTuple):
    """The terms of one equation, with signed values whose sums are equal."""

    direction: complex  # the positive one; 0 for an angular momentum
    sides: tuple[tuple[EquationTerm, ...], tuple[EquationTerm, ...]]
    colors: dict[str, str]  # by the LaTeX of each term that belongs to one body

    def has_opposed_terms(self, side: int) -> bool:
        return len({term.value > 0 for term in self.sides[side] if term.value}) > 1


class MomentumVector(NamedTuple):
    value: complex  # kg·m/s
    latex: str  # "" if the derivation has no symbol for a factor
    color: str  # "" for joined bodies


@dataclass(frozen=True, kw_only=True)
class MomentumSnapshots(StateIllustration):
    sides: tuple[tuple[BodyState, ...], tuple[BodyState, ...]]  # each from left to right
    total: MomentumSum
    axis_point: complex | None  # m, about which an angular momentum is taken
    # The momenta of each side, if they have one vector sum and are not collinear, or else ().
    vectors: tuple[tuple[MomentumVector, ...], ...] = ()

    @property
    def is_angular(self) -> bool:
        return not self.total.direction

    @property
    def is_planar(self) -> bool:
        """Whether any velocity is not along x. A bullet's drop under gravity is negligible."""
        velocities = (state.velocity for side in self.sides for state in side)
        return any(abs(velocity.imag) > _MAX_COLLINEAR_SLOPE * abs(velocity) for velocity in velocities)


def plan_momentum(equations: Sequence[StateEquation], narrator: Narrator, plan_id: str) -> Plan | None:
    """Return the plan for the conservation law in `equations`, of which the others are restitutions."""
    law = next((equation for equation in equations if equation.principle != "restitution"), None)
    if law is None or not (law.has_unit("m/s") or law.has_unit("rad/s")):
        return None
    is_angular = law.principle == "angular_momentum"
    if not (is_angular or law.direction):
        return None
    sides = _list_states(law, 0, is_angular), _list_states(law, 1, is_angular)
    illustration = MomentumSnapshots(
        id=plan_id,
        body_names=law.body_names,
        times=law.times,
        sides=sides,
        vectors=() if is_angular else _list_vectors(law, sides),
        total=_build_sum(law),
        axis_point=law.step.axis_point,
    )
    stages: dict[str, Sequence[TextLine]] = {
        "before": list(_describe_before(illustration, law, narrator)),
        "after": [
            _describe_after(illustration, law, narrator),
            *_describe_symbols(illustration, law, narrator),
        ],
        "total": list(_describe_balance(illustration, law, narrator)),
    }
    return Plan(illustration, "Momentum", stages)


def omit_repeated_stages(plan: Plan, previous: Plan) -> Plan:
    """Return `plan` with only its last sentence, if it is another component of the law of `previous`.

    A vector diagram has both components, so it is not repeated.
    """
    first, second = previous.illustration, plan.illustration
    if (
        isinstance(first, MomentumSnapshots)
        and isinstance(second, MomentumSnapshots)
        and first.sides == second.sides
    ):
        if first.vectors:
            return previous._replace(stages={})
        return plan._replace(stages={"before": (), "after": (), "total": plan.stages["total"][-1:]})
    return plan


def _list_states(equation: StateEquation, side: int, is_angular: bool) -> tuple[BodyState, ...]:
    states = equation.states
    # At an impact the bodies touch, so their order is that of a moment before.
    order = np.argsort(equation.trajectory.at(0.9 * equation.times[0], before=True).positions[0, :, 0])
    if np.allclose(
        equation.velocities[0, equation.body_indices], equation.velocities[0, equation.body_indices[0]]
    ):
        order = np.argsort(
            equation.velocities[1].real, kind="stable"
        )  # the pieces of an explosion move apart
    speed_scale = float(np.abs(equation.velocities[:, equation.body_indices]).max())
    clusters: list[BodyState] = []
    for index in (index for index in order.tolist() if index in equation.body_indices):
        name, velocity = states.bodies[index].name, complex(equation.velocities[side, index])
        velocity *= abs(velocity) > 1e-6 * speed_scale
        spin = float(states.spins[side, index]) * is_angular * (abs(states.spins[side, index]) > 1e-9)
        state = BodyState(
            (name,),
            velocity,
            equation.find_symbol("m/s", abs(velocity), index, side),
            spin,
            equation.find_symbol("rad/s", spin, index, side),
        )
        if clusters and is_close(clusters[-1].velocity, velocity) and is_close(clusters[-1].spin, spin):
            clusters[-1] = clusters[-1]._replace(names=(*clusters[-1].names, name))
        else:
            clusters.append(state)
    return tuple(clusters)


def _list_vectors(
    law: StateEquation, sides: Sequence[Sequence[BodyState]]
) -> tuple[tuple[MomentumVector, ...], ...]:
    before, after = (tuple(_build_vector(law, state) for state in side if state.velocity) for side in sides)
    values = [vector.value for vector in (*before, *after)]
    change = sum(vector.value for vector in after) - sum(vector.value for vector in before)
    is_collinear = all(
        abs((value / values[0]).imag) <= _MAX_COLLINEAR_SLOPE * abs(value / values[0]) for value in values
    )
    return () if is_collinear or abs(change) > _FORCE_TOLERANCE * max(map(abs, values)) else (before, after)


def _build_vector(law: StateEquation, state: BodyState) -> MomentumVector:
    indices = sorted(map(law.trajectory.index, state.names))
    masses = law.states.masses[indices].tolist()
    latexes = [law.find_symbol("kg", mass, index) for mass, index in zip(masses, indices, strict=True)]
    mass_latex = f"({' + '.join(latexes)})" if latexes[1:] else latexes[0]
    return MomentumVector(
        sum(masses) * state.velocity,
        f"{mass_latex} {state.velocity_latex}" if all(latexes) and state.velocity_latex else "",
        "" if indices[1:] else law.variant.body_colors[indices[0]],
    )


def _build_sum(equation: StateEquation) -> MomentumSum:
    left, right = ([term for term in equation.terms if term.is_left == side] for side in (True, False))
    colors = {}
    for term in equation.terms:
        meanings = (equation.symbols[latex] for latex in term.symbols)
        owners = {name for meaning in meanings if meaning.quantity == "mass" for name in meaning.bodies}
        if len(owners) == 1:
            colors[term.latex] = equation.variant.body_colors[equation.trajectory.index(*owners)]
    if equation.principle == "angular_momentum":
        return MomentumSum(0j, (tuple(left), tuple(right)), colors)
    if len(equation.body_indices) == 1:  # J = p − p₀ is drawn as p₀ + J = p
        index = equation.body_indices[0]
        initial = (equation.velocities[0, index] * equation.states.masses[index] / equation.direction).real
        earlier = [term for term in right if is_close(-term.value, initial)][-1:]
        left = [*(term._replace(value=-term.value, sign=-term.sign) for term in earlier), *left]
        right = [term for term in right if term not in earlier]
    return MomentumSum(equation.direction, (tuple(left), tuple(right)), colors)


def _describe_before(
    snapshots: MomentumSnapshots, equation: StateEquation, narrator: Narrator
) -> Iterator[TextLine]:
    is_single = len(snapshots.body_names) == 1
    topic = "angular" if snapshots.is_angular else "impulse" if is_single else "linear"
    yield narrator.compose_line(f"momentum.opening_{topic}")
    moving = [state for state in snapshots.sides[0] if state.velocity or state.spin]
    if not moving:
        yield narrator.compose_line("momentum.before_rest")
    elif all(state.spin and is_close(state.spin, moving[0].spin) for state in snapshots.sides[0]):
        yield narrator.compose_line("momentum.before_turning", body=equation.compose_subject(narrator))
    elif len(moving) > 1:
        is_opposed = not snapshots.is_angular and (moving[0].velocity / moving[1].velocity).real < -1e-6
        yield narrator.compose_line("momentum.before_opposed" if is_opposed else "momentum.before_several")
    elif len(moving[0].names) == len(snapshots.body_names):
        yield narrator.compose_line("momentum.before_moving", body=equation.compose_subject(narrator))
    elif len(moving[0].names) == 1:
        yield narrator.compose_line("momentum.before_one")


def _describe_after(snapshots: MomentumSnapshots, equation: StateEquation, narrator: Narrator) -> TextLine:
    before, after = snapshots.sides
    if not any(state.velocity or state.spin for state in after):
        return narrator.compose_line("momentum.after_rest")
    if snapshots.is_angular and all(state.spin and is_close(state.spin, after[0].spin) for state in after):
        if all(is_close(state.spin, before[0].spin) for state in before) and before[0].spin:
            is_faster = abs(after[0].spin) > abs(before[0].spin)
            return narrator.compose_line("momentum.after_faster" if is_faster else "momentum.after_slower")
        return narrator.compose_line("momentum.after_turning")
    if snapshots.is_angular and _is_rigid_rotation(equation):
        return narrator.compose_line("momentum.after_turning")
    if len(snapshots.body_names) == 1:
        is_reversed = (after[0].velocity * before[0].velocity.conjugate()).real < 0
        name = "reversed" if is_reversed and equation.is_impact else "single"
        return narrator.compose_line(f"momentum.after_{name}", body=equation.compose_subject(narrator))
    if len(after) == 1:
        return narrator.compose_line("momentum.after_joined")
    is_explosion = len(before) == 1 and not snapshots.is_angular
    return narrator.compose_line("momentum.after_explosion" if is_explosion else "momentum.after_separate")


def _describe_symbols(
    snapshots: MomentumSnapshots, law: StateEquation, narrator: Narrator
) -> Iterator[TextLine]:
    """Yield the names of a common velocity's components, or the sign convention of a negative velocity."""
    if snapshots.is_angular or len(snapshots.body_names) == 1:
        return
    state, *others = snapshots.sides[1]
    if snapshots.vectors and not others:
        index = law.trajectory.index(state.names[0])
        x, y = (law.find_symbol("m/s", part, index, 1) for part in (state.velocity.real, state.velocity.imag))
        if x != y and all(latex and law.symbols[latex].role != "given" for latex in (x, y)):
            yield narrator.compose_line("momentum.components", x=(TextSpan(x, True),), y=(TextSpan(y, True),))
    for state in () if snapshots.is_planar else snapshots.sides[1]:
        if state.velocity_latex in law.step.symbols and (state.velocity / law.direction).real < 0:
            is_signed = law.symbols[state.velocity_latex].value < 0
            side = "right" if law.direction.real > 0 else "left"
            yield narrator.compose_line(
                "momentum.signed_velocity" if is_signed else "momentum.opposed_speed",
                symbol=(TextSpan(state.velocity_latex, True),),
                direction=narrator.compose_line(f"board.direction_{side}"),
            )
            return


def _is_rigid_rotation(equation: StateEquation) -> bool:
    """Return whether several bodies finally move as one rotating body, although a particle has no spin."""
    states, indices = equation.states, equation.body_indices
    spins = states.spins[1, indices]
    spin = spins[np.abs(spins).argmax()]
    # v − iωr is the same at each point of a rigid body.
    offsets = equation.velocities[1, indices] - 1j * spin * (states.positions[1, indices] @ (1, 1j, 0))
    tolerance = 1e-5 * np.abs(equation.velocities[1, indices]).max()
    return bool(spin) and len(indices) > 1 and np.allclose(offsets, offsets[0], 0, tolerance)


def _describe_balance(
    snapshots: MomentumSnapshots, law: StateEquation, narrator: Narrator
) -> Iterator[TextLine]:
    if snapshots.is_angular:
        is_orbit = any(body.is_gravity_source for body in law.states.bodies)
        yield narrator.compose_line("momentum.reason_orbit" if is_orbit else "momentum.reason_angular")
    elif len(snapshots.body_names) == 1:
        yield narrator.compose_line("momentum.reason_impulse")
    else:
        kinds = _list_outside_force_kinds(law)
        is_coasting = is_coasting_between(law.trajectory, law.times[1], law.trajectory.duration)
        is_brief = bool(kinds) or (law.is_impact and (bool(snapshots.vectors) or not is_coasting))
        reason = "brief_friction" if "kinetic_friction" in kinds else "brief" if is_brief else "internal"
        yield narrator.compose_line(f"momentum.reason_{reason}")
        if snapshots.vectors:
            yield narrator.compose_line("momentum.balance_vectors")
            return
        axis_name = "_y" if abs(law.direction.imag) > 0.5 else "_x"
        yield narrator.compose_line(
            f"momentum.balance{axis_name if snapshots.is_planar else '_brief' * is_brief}"
        )


def _list_outside_force_kinds(law: StateEquation) -> set[str]:
    """Return the kinds of the forces on either side of an impact whose sum is not zero along `law`."""
    kinds: set[str] = set()
    for is_before in (True, False) if law.is_impact else ():
        forces = law.create_body_state(law.times[0], is_before).forces
        net_force = sum(force.vector for force in forces) / law.direction
        if abs(net_force.real) > _FORCE_TOLERANCE * sum(abs(force.vector) for force in forces):
            kinds |= {force.kind for force in forces}
    return kinds
