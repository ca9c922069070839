"""Selection of the diagrams that a solution needs: their bodies, their times and their equations."""

import cmath
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mechanim.analysis.default_overlays.selection import select_default_overlays
from mechanim.analysis.diagrams.vectors import build_force_overlays, project_to_plane
from mechanim.analysis.notation.force_symbols import ForceIdentifier
from mechanim.analysis.notation.meanings import SymbolMeaning
from mechanim.analysis.script import DerivedStep
from mechanim.analysis.variants import SolvedVariant
from mechanim.storyboard.sections.forces.diagrams import TOLERANCE, BodyState, ForceEquation, is_parallel
from mechanim.storyboard.sections.forces.model import DiagramForce
from mechanim.storyboard.sections.forces.terms import (
    contains_symbols,
    find_symbol_latex,
    find_term_sign,
    find_trigonometric_factor,
    list_cofactors,
    list_symbols,
    split_terms,
)
from mechanim.storyboard.sections.limiting_speeds import has_terminal_speed
from mechanim.storyboard.steps import SolvedExample
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.problems.variables import MomentQuantityRef, Occurrence
from mechanim_physics.schema.field_types import normalize_name

TYPED_SOLUTION_INDEX = -1
_EXTREME_TOLERANCE = 1e-9  # relative
_SAMPLE_COUNT = 13  # of times at which a typed solution's diagram may be drawn


@dataclass
class Subject:
    """What one diagram shows, and the indices of the derived steps that use it."""

    state: BodyState
    forces: Sequence[DiagramForce]
    pivot: complex | None = None  # m, from the center of the first body
    equations: list[ForceEquation] = field(default_factory=list)
    step_indices: list[int] = field(default_factory=list)

    def has_same_forces(self, other: Subject) -> bool:
        first, second = ([force.vector + force.couple for force in entry.forces] for entry in (self, other))
        return (
            self.state.variant is other.state.variant
            and self.state.body_indices == other.state.body_indices
            and len(first) == len(second)
            and np.allclose(first, second, TOLERANCE, 0)
        )


def list_derived_subjects(example: SolvedExample) -> list[Subject]:
    """Return a subject for each set of forces and each pivot that an equation uses, in their order."""
    subjects: list[Subject] = []
    steps = list(enumerate(example.script.derived_steps))
    for index, step in steps:
        is_law = step.principle == "torque" or (step.principle in ("second_law", "orbit") and step.direction)
        if is_law and step.times and (subject := _create_subject(example, step)):
            _merge_subject(subjects, subject).step_indices.append(index)
    for index, step in steps:
        if step.principle in ("friction", "drag", "second_law") and not step.direction:
            variant = example.variants[step.variant_index]
            owners = [
                subject
                for subject in subjects
                if subject.state.variant is variant
                and any(
                    (
                        not step.bodies
                        or variant.diagram_trajectory.bodies[force.body_index].name in step.bodies
                    )
                    and contains_symbols(step.latex.partition("=")[0], force.symbol)
                    for force in subject.forces
                )
            ]
            if owners:
                owners[0].step_indices.append(index)
    return subjects


def list_typed_subjects(example: SolvedExample) -> list[Subject]:
    """Return a subject for each body of `show.free_body`, or else of the default overlays."""
    variant = example.variants[0]
    show, bodies = variant.clip.show, variant.display_trajectory.bodies
    defaults = select_default_overlays(example.variants)
    names = show.free_body or defaults.get("free_body", ())
    if not names and "forces" in defaults.get("vectors", show.vectors):
        names = tuple(normalize_name(body.name) for body in bodies if not (body.is_auxiliary or body.group))
    subjects: list[Subject] = []
    for index, body in enumerate(bodies):
        if normalize_name(body.name) in names and variant.lab_trajectory.has_all_forces:
            states = [_select_typed_state(variant, index)]
            if _is_terminal_speed_asked(variant, body.name):
                duration = variant.diagram_trajectory.duration
                states.append(BodyState(variant, (index,), duration, is_before=True, is_terminal=True))
            added = [
                Subject(state, state.forces, _find_conventional_pivot(state))
                for state in states
                if state.forces
            ]
            if added and not subjects:
                added[-1].step_indices.append(TYPED_SOLUTION_INDEX)
            subjects += added
    return subjects


def _is_terminal_speed_asked(variant: SolvedVariant, body_name: str) -> bool:
    formulas = [
        *variant.clip.problem.finds.values(),
        *(step.equation.expected for step in variant.clip.solution_steps if step.equation),
    ]
    return any(
        isinstance(variable, MomentQuantityRef)
        and variable.moment in ("final", "max", "landing")
        and variable.reference.owner in ("", normalize_name(body_name))
        and variable.reference.name.startswith(("speed", "velocity"))
        for formula in filter(None, formulas)
        for variable in collect_variables(formula.expression)
    ) and has_terminal_speed(variant, variant.lab_trajectory.index(body_name))


def _find_conventional_pivot(state: BodyState) -> complex | None:
    """Return the axis that any solution would take, or None if there is a choice or no rotation."""
    body = state.free_body
    pivot = complex(body.pivot[0])
    kinds = [force.kind for force in state.forces if np.isclose(force.arm, pivot)]
    is_unique = not state.variant.is_static or len(kinds) > 1 or {"hinge", "pivot"} & set(kinds)
    return pivot if body.is_extended and is_unique else None


def _select_typed_state(variant: SolvedVariant, body_index: int) -> BodyState:
    """Return the state at which a force is asked for, or else the first with the usual number of forces."""
    problem, evaluator = variant.clip.problem, variant.solution.evaluator
    for formula in problem.finds.values():
        for variable in collect_variables(formula.expression) if formula.unit == "N" else ():
            if isinstance(variable, MomentQuantityRef) and variable.moment not in ("initial", "mean"):
                moment = Occurrence(variable.moment, variable.occurrence)
                time = (
                    evaluator.find_extreme_time(
                        variable, _EXTREME_TOLERANCE * evaluator.estimate_magnitude(variable)
                    )
                    if variable.moment in ("max", "min")
                    else evaluator.find_moment_time(moment, variable.reference.owner)
                )
                return BodyState(variant, (body_index,), time, time > 0 and not variable.is_after)
    times = np.linspace(0, variant.diagram_trajectory.duration, _SAMPLE_COUNT)[:-1].tolist()
    states = [BodyState(variant, (body_index,), time) for time in times]
    count = np.median([len(state.forces) for state in states])
    return next(state for state in states if len(state.forces) >= count)


def _merge_subject(subjects: list[Subject], subject: Subject) -> Subject:
    """Return the entry of `subjects` that takes the equation of `subject`, which may be appended."""
    direction = subject.equations[0].direction
    for other in subjects:
        has_same_axes = all(
            not (direction and entry.direction)
            or is_parallel(direction, entry.direction)
            or is_parallel(direction, 1j * entry.direction)
            for entry in other.equations
        )
        has_same_pivot = None in (other.pivot, subject.pivot) or other.pivot == subject.pivot
        if other.has_same_forces(subject) and has_same_axes and has_same_pivot:
            other.equations += subject.equations
            other.pivot = subject.pivot if other.pivot is None else other.pivot
            return other
    subjects.append(subject)
    return subject


def _create_subject(example: SolvedExample, step: DerivedStep) -> Subject | None:
    variant = example.variants[step.variant_index]
    bodies = variant.diagram_trajectory.bodies
    indices = [index for name in step.bodies for index, body in enumerate(bodies) if body.name == name]
    levers = [index for index in indices if bodies[index].is_lever]
    if variant.is_static and len(levers) == 1:  # whose diagram has the weights of its loads
        indices = levers
    carried = [index for index in indices if bodies[index].mass]
    if len(carried) == 1 and any(
        overlay.axle_column for overlay in build_force_overlays(variant, carried[0])
    ):
        indices = carried  # whose diagram includes its massless pulley
    if not indices:
        return None
    left, _, right = step.latex.partition("=")
    time = min(step.times[0].time, variant.diagram_trajectory.duration)
    sides = {"before": [True], "after": [False], "": [False, True] if time else [False]}
    direction = step.direction or 0j
    states = [BodyState(variant, tuple(indices), time, side) for side in sides[step.times[0].impact_side]]
    if variant.lab_trajectory.is_spatial and states[0].frame.positions[0, indices[0], 0] < 0:
        direction = -direction.conjugate()  # in a derivation, x points away from the axis of rotation
    equation = ForceEquation(left.strip(), right.strip(), direction)
    state = min(states, key=lambda state: _count_mismatches(state, equation))
    symbols = example.derivations[step.variant_index].symbols
    forces = [_apply_derived_symbol(variant, force, symbols) for force in state.forces]
    if variant.lab_trajectory.is_spatial:
        forces = _list_limiting_forces(state, equation, symbols) or forces
    if not forces:
        return None
    pivot = None
    if step.principle == "torque":
        lab = variant.lab_trajectory.at(time, before=state.is_before)
        center = complex(project_to_plane(lab.positions)[0, lab.index(bodies[indices[0]].name)])
        pivot = 0j if step.axis_point is None else step.axis_point - center
    return Subject(state, forces, pivot, [equation])


def _apply_derived_symbol(
    variant: SolvedVariant, force: DiagramForce, symbols: Mapping[str, SymbolMeaning]
) -> DiagramForce:
    """Return `force` with the derivation's symbol, which may have another subscript than the figure's."""
    identifier = ForceIdentifier.from_column(variant.display_trajectory, force.column)
    options = [
        latex
        for latex, meaning in symbols.items()
        if identifier in meaning.forces
        and not meaning.axis
        and math.isclose(abs(meaning.value), abs(force.vector + force.couple), rel_tol=TOLERANCE)
    ]
    is_agreed = not options or any(list_symbols(latex) == list_symbols(force.symbol) for latex in options)
    return force if is_agreed else force._replace(symbol=options[0])


def _count_mismatches(state: BodyState, equation: ForceEquation) -> int:
    """Return how badly the forces of `state` fit the terms of `equation`, where a force starts or ends."""
    terms = split_terms(equation.left)
    direction = equation.direction
    acting = [
        force
        for force in state.forces
        if not direction or abs((force.direction / direction).real) > TOLERANCE
    ]
    matches = np.array(
        [
            [
                contains_symbols(term, force.symbol) or contains_symbols(term, force.law_symbol)
                for term in terms
            ]
            for force in acting
        ],
        bool,
    ).reshape(len(acting), len(terms))
    return int((~matches.any(axis=0)).sum() + (~matches.any(axis=1)).sum() * bool(direction))


def _list_limiting_forces(
    state: BodyState, equation: ForceEquation, symbols: Mapping[str, SymbolMeaning]
) -> list[DiagramForce]:
    """Return the forces on a banked road in the case of `equation`, which need not be the simulated one.

    Return no forces unless `equation` has a component of a normal force.
    """
    forces = {force.kind: force for force in state.forces}
    normal_symbol, friction_symbol = (find_symbol_latex(equation.left, letter) for letter in "Nf")
    cofactors = list_cofactors(equation.left, normal_symbol)
    factor = find_trigonometric_factor(cofactors[0]) if cofactors else None
    if not (factor and "normal" in forces):
        return []
    values = {tuple(list_symbols(latex)): meaning.value for latex, meaning in symbols.items()}
    bank, normal_size, friction_size = (
        values.get(tuple(list_symbols(latex)), 0.0) for latex in (factor[1], normal_symbol, friction_symbol)
    )
    direction = 1j * cmath.exp(1j * bank * math.copysign(1, state.frame.positions[0, 0, 0]))
    normal = forces["normal"]._replace(vector=normal_size * direction, symbol=normal_symbol)
    sign = find_term_sign(equation.left, friction_symbol) * np.sign(
        (1j * direction / equation.direction).real
    )
    friction = normal._replace(
        name="friction",
        kind="static_friction",
        symbol=friction_symbol,
        color=state.variant.clip.theme.quantity_colors["friction"],
        vector=1j * direction * float(sign) * friction_size,
    )
    return [force for force in (forces["gravity"], normal, friction) if force.vector]
