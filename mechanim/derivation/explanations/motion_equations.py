"""The equations of motion that are stated for an answer that has no formula."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import sympy

from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Note
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.variables import is_equal


class DragLaw(NamedTuple):
    """m dv/dt = `constant` − `linear` v − `quadratic` v²."""

    constant: sympy.Expr | None  # along a straight path; None for a curved flight under gravity
    linear: sympy.Expr
    quadratic: sympy.Expr


def list_motion_equations(model: MotionModel) -> list[Note]:
    """Return the differential equation of each body with drag and of each swing, if it holds throughout."""
    notes: list[Note] = []
    for body in range(len(model.bodies)) if not model.is_spatial else ():
        for generate_notes in (_generate_drag_equation, _generate_swing_equation):
            with suppress(DerivationError):
                notes += generate_notes(model, body)
    return notes


def find_drag_law(model: MotionModel, body: int) -> DragLaw | None:
    """Return the law of motion of `body`, if the drag and one constant force give it throughout."""
    samples = model.runs.list_snapshots(0, model.runs.breakpoint_count)
    source = next((label[1] for label in samples[0].forces if label[0] == body and label[2] == "drag"), None)
    if source is None:
        return None
    linear, quadratic = (
        model.find_key_value(source, key)
        or model.statement.key_values.get(f"{model.bodies[body].name}.{key}_drag", ZERO)
        for key in ("linear", "quadratic")
    )
    velocities = np.array([sample.velocities[body] for sample in samples])
    remainders = np.array([sample.masses[body] * sample.accelerations[body] for sample in samples])
    drags = (model.evaluate(linear) + model.evaluate(quadratic) * np.abs(velocities)) * velocities
    remainders += drags
    axis = np.sign(velocities[0])
    if not is_equal(np.sign(velocities), axis):
        is_projectile = is_equal(remainders, -1j * model.evaluate(model.get_mass(body) * model.gravity))
        return DragLaw(None, linear, quadratic) if is_projectile else None
    forces = (force for force in model.list_forces(body, INITIAL_NODE) if force.kind != "drag")
    with suppress(DerivationError):
        constant = model.project_vector([term for force in forces for term in force.vector], axis)
        if is_equal(remainders, model.evaluate(constant) * axis, np.abs(drags).max(axis=0)):
            return DragLaw(constant, linear, quadratic)
    return None


def _generate_drag_equation(model: MotionModel, body: int) -> Iterator[Note]:
    if (law := find_drag_law(model, body)) is None:
        return
    (constant, linear, quadratic), mass = law, model.get_mass(body)
    reason = Phrase("{body}, the equation of motion", {"body": model.get_body_name(body)})
    if constant is None:
        terms = r" - #1\,\vec{v}" * bool(linear) + r" - #2\,v\,\vec{v}" * bool(quadratic)
        yield Note(reason, r"#0\,\frac{d\vec{v}}{dt} = #0\,\vec{g}" + terms, (mass, linear, quadratic))
        return
    terms = "#1" * bool(constant) + r" - #2\,v" * bool(linear) + r" - #3\,v^2" * bool(quadratic)
    yield Note(reason, r"#0\,\frac{dv}{dt} = " + terms, (mass, constant, linear, quadratic))
    if quadratic and not linear and model.evaluate(constant)[0] > 0:
        reason = Phrase("The speed tends to the terminal speed, at which the forces balance")
        yield Note(reason, r"v_t = #0", (sympy.sqrt(constant / quadratic),))


def _generate_swing_equation(model: MotionModel, body: int) -> Iterator[Note]:
    samples = model.runs.list_snapshots(0, model.runs.breakpoint_count)
    first, second = samples[0], samples[1]
    if rotor := model.find_rotor(body, INITIAL_NODE):
        pivot, inertia = rotor.pivot, model.get_inertia([body], INITIAL_NODE, rotor.pivot)
    else:  # the point at which two positions of the rope meet
        pulls = [
            np.sign(force.vector)
            for sample in (first, second)
            for label, force in sample.forces.items()
            if label[0] == body and label[2] == "tension"
        ]
        if len(pulls) != 2 or not (sines := (pulls[0].conjugate() * pulls[1]).imag).all():
            return
        chord = second.positions[body] - first.positions[body]
        pivot, inertia = first.positions[body] + pulls[0] * (chord.conjugate() * pulls[1]).imag / sines, None
    arms = np.array([sample.positions[body] - pivot for sample in samples])
    if not arms.all():
        return
    length = model.get_length(np.abs(arms[0]), 0)
    rate = (
        model.gravity / length if inertia is None else model.get_mass(body) * model.gravity * length / inertia
    )
    spin_rates = (np.array([sample.accelerations[body] for sample in samples]) / arms).imag
    rates = model.evaluate(rate)
    if (
        rate
        and is_equal(np.abs(arms), np.abs(arms[0]))
        and is_equal(spin_rates, -rates * np.sign(arms).real, rates)
    ):
        reason = Phrase("{body}, the equation of motion", {"body": model.get_body_name(body)})
        yield Note(reason, r"\frac{d^2\theta}{dt^2} = -#0 \sin\theta", (rate,))
        if any("period" in variable.scopes for variable in model.pool.variables.values()):
            period = 2 * sympy.pi * sympy.sqrt(1 / rate)
            yield Note(Phrase("Only for a small swing, as an approximation"), r"T \approx #0", (period,))
