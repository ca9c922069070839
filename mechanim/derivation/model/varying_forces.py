"""Forces that a file gives as formulas in the time or the position, with their work and potential energy."""

import numpy as np
import sympy

from mechanim.derivation.evaluation import evaluate_expression
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Equation, Note
from mechanim.derivation.model.integration import integrate_between
from mechanim.derivation.model.kinematics import INITIAL_NODE, ZERO, Term, Vector
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import ForceLabel, Snapshot
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.expressions.tree import Variable as Reference

_POSITION_NAMES = ("x", "y", "height", "displacement_x", "displacement_y", "displacement", "distance")


def get_force_formula(model: MotionModel, label: ForceLabel, sample: Snapshot) -> Vector:
    """Return the force as a formula in t, or [] if it has none or does not act at `sample`."""
    statement, source, values = model.statement, label[1].lower(), sample.forces[label].vector
    if label[2] != "applied" or not values.all():
        return []
    if (size := statement.time_formulas.get(f"{source}.size")) is not None:
        sizes = evaluate_expression(size, model.pool.values | {statement.time: sample.times})
        return [Term(size, np.sign(values / sizes))]
    formulas = [statement.time_formulas.get(f"{source}.components[{index}]") for index in range(2)]
    if not any(formulas):
        return []
    return [
        Term(formula or model.recognizer.find_stated((values / axis).real, "N") or ZERO, axis)
        for formula, axis in zip(formulas, (model.right, model.up), strict=True)
    ]


def _convert_position_formula(model: MotionModel, key: str) -> tuple[sympy.Expr, str]:
    """Return the formula of `key` in `statement.position`, and the name of the quantity that this is."""
    statement, names = model.statement, set()

    def resolve(reference: Reference) -> sympy.Expr:
        if not (isinstance(reference, TimeVaryingRef) and reference.reference.name in _POSITION_NAMES):
            raise DerivationError(f"{reference} is not a position.")
        names.add(reference.reference)
        return statement.position

    variables = ("x",) if key.endswith(".potential") else ("t",)
    formula = statement.convert_formula(statement.varying_texts.get(key, "0"), resolve, variables)
    if len(names) != 1:
        raise DerivationError(f"{key} is not a formula in one position.")
    return formula, names.pop().name


def get_potential_energy(model: MotionModel, source: str, body: int, time_index: int) -> sympy.Expr:
    """Return the energy that the `potential` of `source` stores, or 0 if it has none."""
    if (key := f"{source.lower()}.potential") not in model.statement.varying_texts:
        return ZERO
    formula, _ = _convert_position_formula(model, key)
    return formula.xreplace({model.statement.position: model.get_coordinate(body, time_index, model.right)})


def get_potential_force(model: MotionModel, source: str) -> tuple[sympy.Expr, tuple[Note, ...]]:
    """Return the force of the `potential` of `source` as a formula in x, with its calculus."""
    energy, _ = _convert_position_formula(model, f"{source.lower()}.potential")
    force = -energy.diff(model.statement.position)
    return force, (
        Note(Phrase("The given potential energy"), "U(x) = #0", (energy,)),
        Note(Phrase("Differentiate"), r"F(x) = -\frac{dU}{dx} = #0", (force,)),
    )


def integrate_work(model: MotionModel, label: ForceLabel, first: int, last: int) -> sympy.Expr:
    """Return the variable for the work of a force of the position. Raise DerivationError for another."""
    size, name = _convert_position_formula(model, f"{label[1].lower()}.size")
    body, position = label[0], model.statement.position

    def get_limit(index: int) -> sympy.Expr:
        if name in ("x", "y", "height"):
            return model.get_coordinate(body, index, model.right if name == "x" else model.up)
        if name[-2] == "_":
            axis = model.right if name[-1] == "x" else model.up
            return model.project_vector(model.get_displacement(body, 0, index), axis)
        return model.get_distance(body, 0, index)

    lower, upper = get_limit(first), get_limit(last)
    # The displacement for each unit of the position, which is constant on a straight path.
    tangent = model.compute_change("positions", body, first, last) / model.evaluate(upper - lower)
    samples = model.runs.list_snapshots(first, last)
    start = model.runs.snapshots[INITIAL_NODE._replace(time_index=first)].positions[body]
    ratios = []
    for sample in samples:
        offsets = (sample.positions[body] - start) / tangent
        sizes = evaluate_expression(
            size, model.pool.values | {position: model.evaluate(lower) + offsets.real}
        )
        ratios.append((sample.forces[label].vector * tangent.conjugate()).real / sizes)
        if not is_equal(offsets, offsets.real):
            raise DerivationError("the path is not straight.")
    factor = model.recognizer.find_cosine(ratios[0])
    if factor is None or not is_equal(np.array(ratios), ratios[0]):
        raise DerivationError("the force has no constant angle to the path.")
    integral = integrate_between(factor * size, position, lower, upper)
    work = model.pool.get_variable("W", "J", np.array(model.evaluate(integral)), [(label, first, last)])
    note = Note(
        Phrase("The work of a varying force"),
        r"W = \int_{#0}^{#1} F_x\,dx = \int_{#0}^{#1} \left(#2\right) dx",
        (lower, upper, factor * size),
    )
    model.definitions[work, integral] = Equation(
        "work", Phrase("Integrate"), work, integral, 0.7, "energy", (note,)
    )
    return work
