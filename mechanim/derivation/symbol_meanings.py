"""The meaning of each printed symbol and equation: its bodies, forces, times and color."""

from collections.abc import Iterable, Mapping
from typing import Any

import sympy

from mechanim.analysis.notation.force_symbols import ForceIdentifier
from mechanim.analysis.notation.meanings import StateTime, SymbolMeaning
from mechanim.clip.style.quantity_styles import get_force_color_key
from mechanim.derivation.algebra.elimination import Line
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Subject
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import Usage, Variable, get_dimension
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.problems.variables import MomentQuantityRef

_QUANTITIES_BY_DIMENSION = {
    get_dimension(unit): quantity
    for unit, quantity in {
        **{"kg": "mass", "m/s": "speed", "m/s²": "acceleration", "m": "length", "s": "time", "rad": "angle"},
        **{"rad/s": "spin", "rad/s²": "angular_acceleration", "kg·m²": "inertia", "N/m": "stiffness"},
        **{"": "coefficient", "N": "force", "J": "energy", "W": "power", "kg·m/s": "momentum"},
        "kg·m²/s": "angular_momentum",
    }.items()
}
_CHANGE_QUANTITIES = ("time", "height", "displacement", "angle")  # which belong to one interval


def describe_equation(model: MotionModel, line: Line) -> dict[str, Any]:
    """Return the fields of a starting equation's step. Its unknowns give those that its principle omits."""
    usages = [
        usage
        for symbol in model.pool.list_unknowns(line.left, line.right)
        for usage in model.pool.variables[symbol].usages[:1]
    ]
    subject = line.subject or Subject(
        [usage.body for usage in usages if usage.body is not None],
        [node for usage in usages for node in usage.nodes],
    )
    times = _list_times(model, subject.nodes)
    return {
        "bodies": _list_names(model, subject.bodies),
        "times": times[:1] + times[1:][-1:],
        "direction": None if subject.axis is None else line.sign * complex(subject.axis[0]),
        "axis_point": None if subject.point is None else complex(subject.point[0]),
    }


def describe_symbol(
    model: MotionModel, variable: Variable, targets: Mapping[str, sympy.Symbol]
) -> SymbolMeaning:
    """Return the meaning of `variable`. `targets` has the symbol of each find and unknown by its name."""
    variant = model.variant
    asked_name = next((name for name, symbol in targets.items() if symbol == variable.symbol), "")
    usages = variable.usages or _list_find_usages(model, asked_name)
    quantity = next((usage.quantity for usage in usages), "")
    usages = [usage for usage in usages if usage.quantity == quantity or usage.force]
    if variable.symbol == model.gravity:
        quantity, usages = "gravity", []
    elif not quantity:
        is_torque = variable.unit == "N·m"
        quantity = "torque" if is_torque else _QUANTITIES_BY_DIMENSION.get(get_dimension(variable.unit), "")
    owners = (
        model.find_body(name.partition(".")[0])
        for name, value in model.statement.key_values.items()
        if value == variable.symbol
    )
    indices = [usage.body for usage in usages] or list(owners)
    bodies = _list_names(model, (index for index in indices if index is not None))
    labels = list(dict.fromkeys(usage.force for usage in usages if usage.force))
    if labels:
        column = model.runs.snapshots[Node(0, True)].forces[labels[0]].column
        color = variant.notation.get_force_symbol(variant.solution.trajectory, column).color
    elif quantity == "mass" and len(bodies) == 1:
        color = variant.notation.get_body_symbol(bodies[0], "mass").color
    else:
        color = variant.clip.theme.quantity_colors.get(get_force_color_key(quantity), "")
    timed_usages = usages[:1] if quantity in _CHANGE_QUANTITIES else usages
    return SymbolMeaning(
        quantity,
        float(variable.values[0]),
        variable.unit,
        "asked" if asked_name else "given" if variable.formula_text else "intermediate",
        color,
        bodies,
        tuple(ForceIdentifier(model.bodies[label[0]].name, *label[1:]) for label in labels),
        _list_times(model, (node for usage in timed_usages for node in usage.nodes)),
        variable.axis,
        asked_name or ("" if variable.formula_text.startswith("(") else variable.formula_text),
    )


def _list_find_usages(model: MotionModel, name: str) -> list[Usage]:
    """Return the body and the time of each quantity in the find `name`, if there is such a find."""
    formula = model.variant.clip.problem.finds.get(name)
    return [
        Usage("", model.find_body(reference.reference.owner), (model.runs.get_node(reference),))
        for reference in (collect_variables(formula.expression) if formula else ())
        if isinstance(reference, MomentQuantityRef)
    ]


def _list_names(model: MotionModel, bodies: Iterable[int]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(model.bodies[body].name for body in bodies))


def _list_times(model: MotionModel, nodes: Iterable[tuple[int, bool]]) -> tuple[StateTime, ...]:
    """Return the distinct times of `nodes`, in order."""
    times = []
    for index, is_after in sorted(set(nodes)):
        time = StateTime(float(model.runs.runs[0].times[index]))
        has_impact = model.has_impulse(range(len(model.bodies)), index)
        times.append(time._replace(impact_side="after" if is_after else "before") if has_impact else time)
    return tuple(dict.fromkeys(times))
