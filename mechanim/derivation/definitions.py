"""The reason of the equation that defines a find, which names the quantity that the find refers to."""

from collections.abc import Sequence

from mechanim.derivation.result import Phrase
from mechanim_physics.expressions.tree import Expression, FunctionCall, collect_variables
from mechanim_physics.expressions.tree import Variable as Reference
from mechanim_physics.problems.variables import MomentQuantityRef

KINETIC_LOSS_REASON = Phrase("The kinetic energy lost, $K_i - K_f$")
MECHANICAL_LOSS_REASON = Phrase("The loss of mechanical energy")
# By the end of a quantity's name. The first match applies.
_REASONS = {
    "kinetic_energy": Phrase("Kinetic energy"),
    "translation_energy": Phrase("Kinetic energy of translation"),
    "rotation_energy": Phrase("Kinetic energy of rotation"),
    "potential_energy": Phrase("Potential energy"),
    "stored_energy": Phrase("Elastic potential energy"),
    "lost_energy": MECHANICAL_LOSS_REASON,
    "energy": Phrase("Mechanical energy"),
    "work": Phrase("Work"),
    "power": Phrase("Power"),
    "torque": Phrase("Torque"),
    "impulse": Phrase("Impulse is the change in momentum"),
    "angular_momentum": Phrase("Angular momentum"),
    "momentum": Phrase("Momentum"),
    "moment_of_inertia": Phrase("Moment of inertia"),
    "center_of_mass": Phrase("Center of mass"),
    "direction": Phrase("The direction of the velocity"),
    "radial_acceleration": Phrase("Centripetal acceleration"),
    "angular_acceleration": Phrase("Angular acceleration"),
    "acceleration": Phrase("Acceleration"),
    "gravity_force": Phrase("The force of gravity"),
    "_force": Phrase("The force"),
    "force": Phrase("The net force"),
    "spin": Phrase("Angular velocity"),
    "speed": Phrase("Speed"),
    "velocity": Phrase("Velocity"),
    "distance": Phrase("The distance traveled"),
    "displacement": Phrase("Displacement"),
    "altitude": Phrase("The height above the surface"),
    "height": Phrase("Height"),
    "time": Phrase("The total time"),
}
_DIFFERENCE_REASONS = {
    "momentum": Phrase("The difference in momentum"),
    "kinetic_energy": Phrase("The difference in kinetic energy"),
}
_DEFAULT_REASON = Phrase("By definition")


def _get_quantity_name(expression: Expression) -> str:
    """Return the name of the quantity `expression` without its axis, or "" if it is anything else."""
    if not isinstance(expression, MomentQuantityRef):
        return ""
    return expression.reference.name.removesuffix("_x").removesuffix("_y")


def _list_operands(expression: Expression, *functions: str) -> Sequence[Expression]:
    """Return the operands of `expression` if it calls one of `functions`, or else nothing."""
    is_call = isinstance(expression, FunctionCall) and expression.function in functions
    return expression.operands if is_call and isinstance(expression, FunctionCall) else ()


def _list_legs(expression: Expression) -> Sequence[Expression]:
    """Return a and b if `expression` is √(a² + b²)."""
    return _list_operands(expression, "hypot") or [
        operands[0]
        for radicand in _list_operands(expression, "sqrt")
        for term in _list_operands(radicand, "+")
        if (operands := _list_operands(term, "^", "**")) and operands[1] == 2
    ]


def _is_hypotenuse(expression: Expression) -> bool:
    """Return whether `expression` is the root of the sum of the squares of an x and a y component."""
    axes = [
        {
            reference.reference.name.replace("height", "y").rpartition("_")[2]
            for reference in collect_variables(leg)
            if isinstance(reference, MomentQuantityRef)
        }
        for leg in _list_legs(expression)
    ]
    return axes in ([{"x"}, {"y"}], [{"y"}, {"x"}])


def get_definition_reason(expression: Expression, references: Sequence[Reference]) -> Phrase:
    """Return the reason for a find whose formula is `expression`, which contains `references`."""
    if not references:
        return Phrase("From the given values")
    if _is_hypotenuse(expression):
        quantities = [
            reference.reference for reference in references if isinstance(reference, MomentQuantityRef)
        ]
        owners = {quantity.owner for quantity in quantities}
        if (
            len(owners) == 2
            and all(quantity.name.startswith("velocity") for quantity in quantities)
            and all(_list_operands(leg, "-") for leg in _list_legs(expression))
        ):
            return Phrase("The relative velocity is the vector difference of the two velocities")
        return Phrase("Pythagorean theorem")
    if isinstance(expression, FunctionCall) and expression.function == "-":
        first, second = map(_get_quantity_name, expression.operands)
        if first == "height" and second in ("", first):
            return Phrase("The difference in height")
        return _DIFFERENCE_REASONS.get(first, _DEFAULT_REASON) if first == second else _DEFAULT_REASON
    if isinstance(expression, MomentQuantityRef) and expression.moment == "mean":
        return Phrase("The average over the time")
    name = _get_quantity_name(expression)
    return next((reason for suffix, reason in _REASONS.items() if name.endswith(suffix)), _DEFAULT_REASON)
