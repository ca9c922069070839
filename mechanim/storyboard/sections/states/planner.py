"""The choice of an illustration for each starting equation that compares two states."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np

from mechanim.analysis.notation.meanings import StateTime
from mechanim.derivation.result import Derivation
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.states.center_of_mass import plan_center_of_mass
from mechanim.storyboard.sections.states.energy import plan_energy, plan_escape
from mechanim.storyboard.sections.states.equations import StateEquation, is_close
from mechanim.storyboard.sections.states.momentum import omit_repeated_stages, plan_momentum
from mechanim.storyboard.sections.states.motion import (
    is_straight,
    plan_oscillation,
    plan_projectile,
    plan_triangle,
    plan_velocity_graph,
)
from mechanim.storyboard.sections.states.orbits import plan_orbit
from mechanim.storyboard.sections.states.steps import Plan
from mechanim.storyboard.sections.states.typed_solutions import derive_like_typed_solution
from mechanim.storyboard.steps import Reasoning, SolvedExample
from mechanim_physics.schema.field_types import normalize_name

_MAX_ILLUSTRATION_COUNT = 3

type Planner = Callable[[Sequence[StateEquation], Narrator, str], Plan | None]


def list_state_reasonings(example: SolvedExample, narrator: Narrator) -> list[Reasoning]:
    """Return a reasoning for each illustration of the first variant's solution, in the order of their use."""
    variant = example.variants[0]
    derivation = example.derivations[0] if example.derivations else derive_like_typed_solution(variant)
    if derivation is None or variant.frame_weights is not None:
        return []
    reasonings: list[Reasoning] = []
    previous: Plan | None = None
    counts: Counter[str] = Counter()
    for (name, planner, _), equations in _group_equations(example, derivation).items():
        plan_id = f"{name}.{counts[name] + 1}" if counts[name] else name
        if len(reasonings) < _MAX_ILLUSTRATION_COUNT and (plan := planner(equations, narrator, plan_id)):
            counts[name] += 1
            previous = plan = omit_repeated_stages(plan, previous) if previous else plan
            latexes = [equation.step.latex for equation in equations]
            indices = [
                index
                for index, step in enumerate(example.script.derived_steps)
                if step.principle and step.latex in latexes and not step.variant_index
            ]
            reasonings.append(Reasoning(plan.list_steps(), dict.fromkeys(indices or [-1], plan.illustration)))
    return reasonings


def _group_equations(
    example: SolvedExample, derivation: Derivation
) -> dict[tuple[str, Planner, Hashable], list[StateEquation]]:
    groups: dict[tuple[str, Planner, Hashable], list[StateEquation]] = {}
    equations = [
        StateEquation(example.variants[0], step, derivation.symbols) for step in derivation.equations
    ]
    for equation in (*map(_add_carried_body, equations), *_list_bounce_laws(equations, derivation)):
        if key := _select_group(equation):
            groups.setdefault(key, []).append(equation)
    for (_, planner, _), group in groups.items():
        if planner is plan_momentum:
            group += [
                equation
                for equation in equations
                if equation.principle == "restitution" and equation.step.times == group[0].step.times
            ]
    return groups


def _add_carried_body(equation: StateEquation) -> StateEquation:
    """Return `equation` as one of relative velocity, if it has the speeds of a body in a moving frame."""
    parts = equation.variant.solution.evaluator.parts
    names = [
        body.name
        for body in equation.trajectory.bodies
        if (part := parts.get(normalize_name(body.name))) and part.frame_name
    ]
    if len(names) != 1 or equation.principle not in ("geometry", "calculus") or not equation.has_unit("m/s"):
        return equation
    velocities = equation.trajectory.velocities
    if not np.allclose(velocities, velocities[0]):
        return equation
    step = equation.step._replace(principle="relative_velocity", bodies=tuple(names), times=(StateTime(0.0),))
    return replace(equation, step=step)


def _list_bounce_laws(equations: Sequence[StateEquation], derivation: Derivation) -> list[StateEquation]:
    """Return the definition of an asked impulse as a law of momentum, if it is of one head-on bounce."""
    bounces = [equation for equation in equations if equation.principle == "restitution"]
    if len(bounces) != 1 or len(bounces[0].body_names) != 1:
        return []
    (bounce,) = bounces
    (index,) = bounce.body_indices
    before, after = bounce.velocities[:, index].tolist()
    direction = complex(np.sign(after))
    final_latex = bounce.find_symbol("m/s", abs(after), index, 1)
    laws = []
    for step in derivation.steps:
        if not step.principle and step.bodies == bounce.body_names and len(step.terms) == 3:
            # As in J = p − p₀, the initial momentum is the last term.
            terms = tuple(sorted(step.terms, key=lambda term: final_latex not in term.symbols))
            step = step._replace(
                principle="momentum", times=bounce.step.times, direction=direction, terms=terms
            )
            laws.append(replace(bounce, step=step))
    return [law for law in laws if law.has_unit("N·s") and is_close(direction, -np.sign(before))][:1]


def _select_group(equation: StateEquation) -> tuple[str, Planner, Hashable] | None:
    """Return the illustration's name, its planner, and the key of the equations that share it."""
    step = equation.step
    if step.principle == "oscillation":
        return "oscillation", plan_oscillation, None
    has_planet = any(body.is_gravity_source for body in equation.trajectory.bodies)
    if step.principle == "orbit" or (step.principle == "angular_momentum" and has_planet):
        return "orbit", plan_orbit, None
    if not (step.bodies and step.times):
        return None
    if step.principle == "relative_velocity":
        return "velocities", plan_triangle, step.bodies
    if step.principle == "condition" and has_planet:
        return "energy", plan_escape, step.latex
    if len(step.times) < 2:
        return None
    match step.principle:
        case "energy":
            return "energy", plan_energy, step.latex
        case "momentum" if equation.has_unit("m") and not equation.has_unit("m/s"):
            return "center_of_mass", plan_center_of_mass, step.latex
        case "momentum" | "angular_momentum":
            return "momentum", plan_momentum, step.latex
        case "constant_acceleration" if not is_straight(equation):
            return "projectile", plan_projectile, step.bodies
        case "constant_acceleration":
            return "motion", plan_velocity_graph, not equation.direction
    return None
