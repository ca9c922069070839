"""Remarks on why a case holds: a body slips or does not, and keeps or loses a contact."""

import re
from contextlib import suppress
from copy import deepcopy

import numpy as np
import sympy

from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.derivation.explanations.remarks import Notes, make_remark
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.sampling.inputs import get_caption_latex
from mechanim.derivation.sampling.runs import Node, Snapshot
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics import InputError
from mechanim_physics.multibody.collision.surface_segments import merge_friction
from mechanim_physics.multibody.elements import FrictionCoefficients
from mechanim_physics.problems.solver import solve_nearby_problem
from mechanim_physics.problems.symbol_table import is_formula
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.key_paths import set_value_at_path

_STICKING_COEFFICIENT = 100.0  # static, with which a trial run finds the friction that is needed
_TRIAL_DURATION = 1e-3  # s
_LIMIT_MARGIN = 0.01  # relative; forces nearer to each other would print as one number


def explain_case(model: MotionModel, body: int, node: Node) -> Notes:
    """Return the remarks on each contact and rope of `body` at `node`."""
    notes = _explain_surface(model, body, node)
    for other, source, kind, _ in model.runs.snapshots[node].forces:
        if other == body and kind == "normal":
            notes += _explain_friction(model, body, source, node)
        if other == body and kind in ("normal", "tension"):
            notes += _explain_constraint(model, body, source, kind, node)
    return notes


def _explain_surface(model: MotionModel, body: int, node: Node) -> Notes:
    """Return whether `body` is on the level or on the slope at `node`, if it passes from one to the other."""

    def find_is_level(snapshot: Snapshot) -> bool | None:
        normals = [
            force.vector[0]
            for (other, _, kind, _), force in snapshot.forces.items()
            if other == body and kind == "normal" and force.vector[0]
        ]
        return is_equal(normals[0].real, 0.0, abs(normals[0])) if len(normals) == 1 else None

    runs = model.runs
    is_level = find_is_level(runs.snapshots[node])
    levels = set(map(find_is_level, runs.list_snapshots(0, runs.breakpoint_count)))
    if is_level is None or not levels >= {True, False} or model.find_path_radius(body, node) is not None:
        return ()
    template = "Here the {body} is on the level." if is_level else "Here the {body} is on the slope."
    return make_remark(model, template, body)


def _get_coefficients(model: MotionModel, part: str) -> FrictionCoefficients | None:
    entries = (
        model.variant.entries.get(f"{normalize_name(part)}.{key}") for key in ("friction", "static_friction")
    )
    kinetic, static = (entry.value if entry and entry.raw_value is not None else None for entry in entries)
    stated = [value for value in (kinetic, static) if value is not None]  # each defaults to the other
    if not stated:
        return None
    return FrictionCoefficients(stated[0], stated[-1], kinetic is not None, static is not None)


def _explain_friction(model: MotionModel, body: int, source: str, node: Node) -> Notes:
    forces, entry = model.runs.snapshots[node].forces, model.bodies[body]
    own, surface = _get_coefficients(model, entry.name), _get_coefficients(model, source)
    support_count = sum(label[0] == body and label[2] == "normal" for label in forces)
    has_patches = any(
        name.startswith(f"{normalize_name(source)}.pieces") and name.endswith("friction") and key.raw_value
        for name, key in model.variant.entries.items()
    )
    is_on_body = model.find_body(source) is not None
    # Where two keys could apply to this contact, no number is stated.
    if has_patches or (support_count > 1 and source != "floor") or (is_on_body and (surface or not own)):
        return ()
    coefficients = merge_friction(own, surface)
    if not (coefficients and coefficients.static):
        return ()
    static, kinetic, normal = (
        abs(sum(force.vector[0] for label, force in forces.items() if label[:3] == (body, source, kind)))
        for kind in ("static_friction", "kinetic_friction", "normal")
    )

    def compare_forces(template: str, friction: float, limit: float) -> Notes:
        friction_text, limit_text = (_format_force(model, body, force) for force in (friction, limit))
        (note,) = make_remark(model, template, body, friction=friction_text, limit=limit_text)
        return (
            note._replace(
                expressions=_list_friction_inputs(model, body, source, node), quoted_values=(friction,)
            ),
        )

    limit = coefficients.static * normal
    if 1e-9 * normal < static < (1 - _LIMIT_MARGIN) * limit:
        if _is_unstated(model, coefficients.static):  # the file needs it only to prevent a slip
            return ()
        template = (
            r"The {body} rolls without slipping, because the friction needed, {friction}, is under "
            r"$\mu_s N$ = {limit}."
            if not entry.is_lever
            and model.get_spin_rate(body, node)
            and is_equal(_get_arm_slope(model, body, source, node), 0.0, 0.1)
            else r"The {body} does not slip, because the friction needed, {friction}, is under "
            r"$\mu_s N$ = {limit}."
        )
        return compare_forces(template, static, limit)
    is_decided = entry.has_rotation or any(part and part.is_static_explicit for part in (own, surface))
    if kinetic and is_decided and not node.time_index:
        needed, normal = _simulate_sticking(model, body, source)
        if needed > (1 + _LIMIT_MARGIN) * coefficients.static * normal > 0:
            template = (
                r"The {body} slips, because the friction needed, {friction}, is over $\mu_s N$ = {limit}."
            )
            return compare_forces(template, needed, coefficients.static * normal)
    return ()


def _is_unstated(model: MotionModel, coefficient: float) -> bool:
    """Return whether the clip has a statement, and neither that nor `[given]` has `coefficient`."""
    variant = model.variant
    statement = variant.clip.labels[STATEMENT_LABEL]
    numbers = [float(text.replace(",", ".")) for text in re.findall(r"\d*[.,]?\d+", statement)]
    givens = (variant.clip.problem.parse_formula(name).expression for name in variant.clip.problem.given)
    numbers += map(variant.solution.evaluator.evaluate_scalar, givens)
    has_placeholder = re.search(r"\{[^{}]*friction", statement)
    return bool(statement) and not (has_placeholder or np.isclose(numbers, coefficient).any())


def _list_friction_inputs(model: MotionModel, body: int, source: str, node: Node) -> tuple[sympy.Expr, ...]:
    """Return the static coefficient at `source`, and the inputs in the forces on `body`."""
    coefficients = (
        model.find_key_value(part, "static_friction") for part in (model.bodies[body].name, source)
    )
    scalars = [scalar for force in model.list_forces(body, node) for scalar, _ in force.vector]
    symbols = set().union(*(value.free_symbols for value in (*filter(None, coefficients), *scalars)))
    symbols -= set(model.pool.list_unknowns(*symbols))
    return tuple(
        sorted(
            symbols if _has_stated_mass(model, body) else symbols - model.get_mass(body).free_symbols, key=str
        )
    )


def _has_stated_mass(model: MotionModel, body: int) -> bool:
    """Return whether the mass of `body` is a given, or is typed in a file that has no given."""
    variant, name = model.variant, normalize_name(model.bodies[body].name)
    keys = (variant.entries.get(f"{name}.{key}") for key in ("mass", "weight"))
    raw_values = [key.raw_value for key in keys if key and key.raw_value is not None]
    return any(is_formula(raw_value) or not variant.clip.problem.given for raw_value in raw_values)


def _format_force(model: MotionModel, body: int, force: float) -> str:
    """Return `force` (N) in newtons, or as a multiple of the weight if the mass of `body` is not stated."""
    variant, entry = model.variant, model.bodies[body]
    format_value, weight = (
        variant.clip.number_style.format_si_value,
        entry.mass * variant.lab_trajectory.gravity,
    )
    if not weight or _has_stated_mass(model, body):
        return format_value(force, "N")
    mass_latex = get_caption_latex(variant.notation.get_body_symbol(entry.name, "mass").caption)
    return f"{format_value(force / weight, '')}\u00a0${mass_latex} g$"


def _get_arm_slope(model: MotionModel, body: int, source: str, node: Node) -> np.ndarray:
    """Return the sine of the angle between the normal force and its arm, which is 0 for a round body."""
    force = model.runs.snapshots[node].forces[body, source, "normal", 0]
    return np.asarray(np.sign(force.arm * force.vector.conjugate()).imag)


def _simulate_sticking(model: MotionModel, body: int, source: str) -> tuple[float, float]:
    """Return the initial friction and normal force (N) if `body` did not slip, or zeros if it starts so."""
    problem, name = model.variant.clip.problem, model.bodies[body].name
    entry = model.variant.entries.get(f"{normalize_name(name)}.static_friction")
    if entry and not problem.unknowns:
        physics = {key: value for key, value in deepcopy(problem.physics).items() if key != "until"}
        set_value_at_path(physics, entry.path, _STICKING_COEFFICIENT)
        with suppress(InputError):
            trial = problem.with_values(physics | {"duration": _TRIAL_DURATION}, problem.given)
            forces = solve_nearby_problem(trial, model.variant.solution).trajectory.at(0.0).forces_on(name)
            friction, normal = (
                float(
                    np.linalg.norm(sum(force.vector[0] for force in forces if force[1:3] == (source, kind)))
                )
                for kind in ("static_friction", "normal")
            )
            return friction, normal
    return 0.0, 0.0


def _explain_constraint(model: MotionModel, body: int, source: str, kind: str, node: Node) -> Notes:
    """Return why a normal force or a tension is zero, or why it still acts at the top of a circle."""
    snapshot = model.runs.snapshots[node]
    label = body, source, kind, 0
    peak = np.max([np.abs(sample.forces[label].vector) for sample in model.list_adjacent(node)], axis=0)
    force = snapshot.forces[label].vector
    if peak.all() and is_equal(force, 0.0, peak):
        template = (
            "The {body} is about to lose contact, so the normal force is zero."
            if kind == "normal"
            else "The rope on the {body} is about to go slack, so its tension is zero."
        )
        return make_remark(model, template, body)
    radius, gravity = model.find_path_radius(body, node), model.variant.lab_trajectory.gravity
    is_vertical = is_equal(force.real, 0.0, np.abs(force)) and force[0].imag < 0
    is_only_constraint = (
        sum(key[0] == body and bool(value.vector[0]) for key, value in snapshot.forces.items()) == 2
    )
    if radius is None or model.is_spatial or not (gravity and is_vertical and is_only_constraint):
        return ()
    speed, least_speed = snapshot.speeds[body][0], np.sqrt(gravity * model.evaluate(radius)[0])
    if speed < (1 + _LIMIT_MARGIN) * least_speed:
        return ()
    template = (
        r"The {body} stays on the loop, because its speed at the top, {speed}, is over the least that "
        r"keeps it there, {limit}."
        if kind == "normal"
        else r"The rope stays taut, because the speed of the {body} at the top, {speed}, is over the least "
        r"that keeps it so, {limit}."
    )
    format_value = model.variant.clip.number_style.format_si_value
    (note,) = make_remark(
        model, template, body, speed=format_value(speed, "m/s"), limit=format_value(least_speed, "m/s")
    )
    return (note._replace(quoted_values=(speed,)),)
