"""The sign convention of an asked value, which follows from its formula and never from the value."""

from enum import Enum

from mechanim.derivation.result import Phrase
from mechanim.storyboard.sections.subjects import list_difference_operands
from mechanim_physics.expressions.tree import Expression, FunctionCall, collect_variables
from mechanim_physics.problems.variables import MomentQuantityRef, UnknownRef
from mechanim_physics.quantities.registry import find_quantity


class SignConvention(Enum):
    """The value is the instruction to the student."""

    NONE = Phrase("")
    MAGNITUDE = Phrase("Give its magnitude.")
    SIGNED = Phrase("Include the sign if it is negative.")
    RIGHT = Phrase("The positive direction is to the right in the figure.")
    LEFT = Phrase("The positive direction is to the left in the figure.")
    UP = Phrase("The positive direction is upward in the figure.")
    DOWN = Phrase("The positive direction is downward in the figure.")
    COUNTERCLOCKWISE = Phrase("The positive sense is counterclockwise.")
    CLOCKWISE = Phrase("The positive sense is clockwise.")
    FORWARD = Phrase("The positive direction is that of the motion.")
    AXES = Phrase(
        "The $x$ axis points to the right and the $y$ axis upward. Include the sign if it is negative."
    )
    BEARING = Phrase("Measure it counterclockwise from the rightward direction in the figure.")


_OPPOSITES = {
    SignConvention.RIGHT: SignConvention.LEFT,
    SignConvention.UP: SignConvention.DOWN,
    SignConvention.COUNTERCLOCKWISE: SignConvention.CLOCKWISE,
}
_CONVENTIONS_BY_SUFFIX = {  # of a quantity's name
    "direction": SignConvention.BEARING,
    "tangential_acceleration": SignConvention.FORWARD,
    **dict.fromkeys(
        ("angle", "spin", "angular_acceleration", "angular_momentum", "torque"),
        SignConvention.COUNTERCLOCKWISE,
    ),
    **dict.fromkeys(("work", "power", "potential_energy", "supplied_energy"), SignConvention.SIGNED),
}


def find_sign_convention(expression: Expression, is_planar: bool) -> SignConvention:
    """Return the convention of `expression`. NONE means that it is a magnitude, or that none is known.

    `is_planar` says whether x and y are right and up in the figure.
    """
    if isinstance(expression, MomentQuantityRef):
        return _find_quantity_convention(expression.reference.name, is_planar)
    if isinstance(expression, UnknownRef) and expression.name.endswith(".direction") and is_planar:
        return SignConvention.BEARING
    if not isinstance(expression, FunctionCall) or expression.function == "sqrt":
        return SignConvention.NONE
    if expression.function == "abs":
        return SignConvention.MAGNITUDE
    conventions = [find_sign_convention(operand, is_planar) for operand in expression.operands]
    if expression.function == "negative":
        return _OPPOSITES.get(conventions[0], SignConvention.NONE)
    operands = list_difference_operands(expression)
    if operands and operands[0].reference.name == "distance":  # the length of a part of the path
        return SignConvention.NONE
    is_difference = expression.function == "-"
    if not is_difference and set(conventions) <= {SignConvention.NONE, SignConvention.MAGNITUDE}:
        return SignConvention.NONE
    # The positive direction of a compound formula is unknown: y₀ − y is a drop, and y − y₀ a rise.
    directions = {find_sign_convention(variable, is_planar) for variable in collect_variables(expression)}
    has_component = directions & {SignConvention.RIGHT, SignConvention.UP}
    return SignConvention.AXES if has_component else SignConvention.SIGNED


def _find_quantity_convention(name: str, is_planar: bool) -> SignConvention:
    quantity = find_quantity(name)
    if quantity is None:  # a system's own signal
        return SignConvention.NONE
    if quantity.is_vector:
        return SignConvention.MAGNITUDE
    if name == "energy":
        return SignConvention.SIGNED
    if quantity.component is not None:
        is_in_plane = is_planar and quantity.component < 2
        return (
            (SignConvention.RIGHT, SignConvention.UP)[quantity.component]
            if is_in_plane
            else SignConvention.NONE
        )
    convention = next(
        (convention for suffix, convention in _CONVENTIONS_BY_SUFFIX.items() if name.endswith(suffix)),
        SignConvention.NONE,
    )
    return convention if is_planar or convention is SignConvention.SIGNED else SignConvention.NONE
