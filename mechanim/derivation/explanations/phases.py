"""The phase or the position of a motion to which an equation applies."""

import re
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import sympy

from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.derivation.definitions import KINETIC_LOSS_REASON
from mechanim.derivation.explanations.remarks import (
    Notes,
    explain_vertical_velocity,
    is_free_fall,
    make_remark,
)
from mechanim.derivation.model.dynamics import PIVOT_KINDS, MotionModel, SymbolicForce
from mechanim.derivation.model.equations import Note
from mechanim.derivation.result import Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.expressions.tree import Expression, FunctionCall
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.schema.field_types import normalize_name

_RADIAL_TEMPLATES = {
    1: "{body} at the top, toward the center",
    0: "{body}, toward the center",
    -1: "{body} at the bottom, toward the center",
}
_FORCE_EXTREMA = {  # by the moment and the side of the circle
    ("max", -1): Phrase("The force is greatest at the bottom, where it acts against the weight."),
    ("min", 1): Phrase("The force is least at the top, where the weight points toward the center."),
}
_FREE_FORCE_MAXIMUM = Phrase(
    "The force is greatest at the bottom, where the speed is greatest and the weight points outward."
)
_POSITION_PATTERN = re.compile(r"\b(bottom|top|foot|lowest|highest point)\b", re.IGNORECASE)
_EXTREMUM_PATTERN = re.compile(
    r"\b(greatest|largest|fastest|least|smallest|max|min|(top|highest|lowest) (speed|tension))", re.IGNORECASE
)
_FORCE_DIRECTIONS: dict[complex, Phrase] = {
    1: Phrase("This force points to the right."),
    -1: Phrase("This force points to the left."),
    1j: Phrase("This force points upward."),
    -1j: Phrase("This force points downward."),
}


def _get_circle_side(model: MotionModel, body: int, node: Node) -> int:
    """Return 1 if `body` is at the top of a vertical circle at `node`, −1 at the bottom, and otherwise 0."""
    normal = model.find_normal_acceleration(body, node)
    if normal is None or model.is_spatial or not model.variant.lab_trajectory.gravity:
        return 0
    return -int(np.sign(normal[0].imag)) if is_equal(normal.real, 0.0, np.abs(normal)) else 0


def select_radial_template(model: MotionModel, body: int, node: Node) -> str:
    return _RADIAL_TEMPLATES[_get_circle_side(model, body, node)]


def _select_phase_template(model: MotionModel, body: int, index: int) -> str:
    """Return the template for the segment that starts at the breakpoint `index`."""
    if is_free_fall(model, body, Node(index, True)):
        return "{body} in free fall, constant acceleration"
    sample = model.runs.list_snapshots(index, index + 1)[0]
    if (sample.accelerations[body][0] * sample.velocities[body][0].conjugate()).real > 0:
        return "{body} speeding up, constant acceleration"
    return "{body} slowing down, constant acceleration"


def describe_phase(model: MotionModel, body: int, start: Node) -> Phrase | None:
    """Return the reason for the phase that follows `start`, if it is a free fall or one of several."""

    def get_acceleration(index: int) -> complex:
        return complex(np.round(model.runs.snapshots[Node(index, True)].accelerations[body][0], 6))

    segments = range(model.runs.breakpoint_count - 1)
    starts = [next(group) for _, group in groupby(segments, get_acceleration)]
    templates = {
        index: _select_phase_template(model, body, index) for index in starts if get_acceleration(index)
    }
    number = sum(index <= start.time_index for index in starts)
    is_one_of_several = len(templates) > 1 and starts[number - 1] in templates
    if not (is_one_of_several or (starts[number - 1] in templates and is_free_fall(model, body, start))):
        return None
    arguments = {"body": model.get_body_name(body)}
    if len(set(templates.values())) < len(templates):
        return Phrase("{body} in phase {number}, constant acceleration", arguments | {"number": str(number)})
    return Phrase(templates[starts[number - 1]], arguments)


def _is_launch(model: MotionModel, body: int, node: Node) -> bool:
    """Return whether every spring on `body` is unattached, and is relaxed at `node`."""
    springs = [
        label[1] for label in model.runs.snapshots[node].forces if label[0] == body and label[2] == "spring"
    ]
    return all(
        (entry := model.variant.entries.get(f"{normalize_name(spring)}.attached"))
        and entry.value is False
        and not model.get_stretch(spring, node.time_index)
        for spring in springs
    )


def _is_extremum_asked(model: MotionModel) -> bool:
    """Return False if the statement names the top or the bottom, and asks for no extreme value."""
    statement = model.variant.clip.labels[STATEMENT_LABEL]
    return bool(_EXTREMUM_PATTERN.search(statement) or not _POSITION_PATTERN.search(statement))


def _explain_maximum(model: MotionModel, body: int, quantity: str, node: Node) -> Phrase | None:
    """Return where the speed or the acceleration of an oscillating `body` is greatest."""
    snapshot = model.runs.snapshots[node]
    has_spring = any(label[0] == body and label[2] == "spring" for label in snapshot.forces)
    is_carried = quantity.endswith("friction_force") and any(
        label[2] == "spring" for label in snapshot.forces
    )
    if (is_carried or (quantity == "acceleration" and has_spring)) and model.is_zero(
        snapshot.speeds[body], "speeds", body
    ):
        return Phrase("The acceleration is greatest at a turning point, where the net force is greatest.")
    if quantity != "speed" or not node.time_index:
        return None
    if has_spring and _is_launch(model, body, node):
        template = "The {body} leaves the spring at the relaxed length, with no energy left in the spring."
        return make_remark(model, template, body)[0].reason
    if has_spring and model.is_zero(snapshot.accelerations[body], "accelerations", body):
        return Phrase("The speed is greatest where the net force is zero.")
    if _get_circle_side(model, body, node) < 0 and not model.is_driven(body) and _is_extremum_asked(model):
        return Phrase("The speed is greatest at the lowest point.")
    return None


def _is_kinetic_loss(model: MotionModel, operands: Sequence[Expression]) -> bool:
    """Return whether `operands` are one kinetic energy, first at an earlier and then at a later time."""
    first, second = operands
    return (
        isinstance(first, MomentQuantityRef)
        and isinstance(second, MomentQuantityRef)
        and first.reference == second.reference
        and first.reference.name == "kinetic_energy"
        and model.runs.get_node(first) < model.runs.get_node(second)
    )


def _is_dissipated_work(model: MotionModel, work: Expression) -> bool:
    """Return whether `work` is that of the friction of surfaces at rest, which all becomes thermal energy."""
    if not (isinstance(work, MomentQuantityRef) and work.reference.name.endswith("friction_work")):
        return False
    sources = {label[1] for label in model.runs.snapshots[Node(0, True)].forces if "friction" in label[2]}
    return all(map(model.is_fixed_surface, sources))


def _find_driving_force(model: MotionModel, body: int, find: MomentQuantityRef) -> SymbolicForce | None:
    """Return the force whose power is `find`, if it is along the velocity of a `body` that has no spin."""
    source, _, suffix = find.reference.name.rpartition("_")
    node = model.runs.get_node(find)
    if suffix != "power" or find.moment == "mean" or model.get_spin(body, node):
        return None
    forces = [force for force in model.list_forces(body, node) if normalize_name(force.source) == source]
    direction = np.sign(model.runs.snapshots[node].velocities[body])
    is_parallel = (
        len(forces) == 1 and len(forces[0].vector) == 1 and is_equal(forces[0].vector[0].direction, direction)
    )
    return forces[0] if is_parallel else None


def explain_driving_force(model: MotionModel, name: str) -> Notes:
    """Return why the force in the power `name` is a formula in the weight, if the forces balance."""
    formula = model.variant.clip.problem.finds.get(name)
    find = formula.expression if formula else None
    if not isinstance(find, MomentQuantityRef) or (body := model.find_body(find.reference.owner)) is None:
        return ()
    force = _find_driving_force(model, body, find)
    if force is None or force.kind not in ("applied", "tension"):
        return ()
    if not (size := force.vector[0].scalar).has(model.gravity):
        return ()
    samples = model.list_adjacent(model.runs.get_node(find))
    if not all(model.is_zero(sample.accelerations[body], "accelerations", body) for sample in samples):
        return ()
    template = "The {body} has a constant velocity, so the forces balance, and {equation}."
    (note,) = make_remark(model, template, body, equation="$F = #0$")
    return (note._replace(argument_expressions=(size,)),)


def refine_definition(model: MotionModel, name: str, expression: sympy.Expr) -> Phrase | None:
    """Return a more specific reason than its quantity's name for the find `name`, which is `expression`."""
    find = model.variant.clip.problem.finds[name].expression
    if isinstance(find, FunctionCall) and find.function == "-" and _is_kinetic_loss(model, find.operands):
        return KINETIC_LOSS_REASON
    is_magnitude = isinstance(find, FunctionCall) and find.function in ("negative", "abs")
    if is_magnitude and isinstance(find, FunctionCall) and _is_dissipated_work(model, find.operands[0]):
        return Phrase("The work done against friction, which becomes thermal energy")
    if not isinstance(find, MomentQuantityRef) or find.moment == "mean":
        return None
    quantity, body = find.reference.name, model.find_body(find.reference.owner)
    if quantity in ("height", "y") and len(sympy.Add.make_args(expression)) == 2:
        initial = model.runs.snapshots[Node(0, False)].positions[body or 0].imag
        if any(is_equal(model.evaluate(term), initial) for term in expression.args):
            if model.evaluate(expression)[0] < initial[0]:
                return Phrase("The initial height minus the drop")
            return Phrase("The initial height plus the rise")
    if body is not None and _find_driving_force(model, body, find) is not None:
        return Phrase("Power is force times speed, $P = F v$")
    if quantity in ("acceleration", "force") and body is not None:
        node = model.runs.get_node(find)
        normal = model.find_normal_acceleration(body, node)
        is_radial = normal is not None and is_equal(normal, model.runs.snapshots[node].accelerations[body])
        if is_radial and model.find_path_radius(body, node) and not is_free_fall(model, body, node):
            if quantity == "force":
                return Phrase("The net force gives the centripetal acceleration")
            return Phrase("Centripetal acceleration")
    return None


def explain_direction(model: MotionModel, name: str) -> Notes:
    """Return the direction of the find `name`, if it is a force's magnitude or a negative velocity."""
    formula = model.variant.clip.problem.finds.get(name)
    find = formula.expression if formula else None
    if not isinstance(find, MomentQuantityRef) or find.moment == "mean" or model.is_spatial:
        return ()
    body, node = model.find_body(find.reference.owner), model.runs.get_node(find)
    if body is None:
        return ()
    if find.reference.name in ("force", "hinge_force", "pivot_force"):
        return _explain_force_direction(model, body, node, find.reference.name == "force")
    velocity = model.runs.snapshots[node].velocities[body][0]
    is_leftward = is_equal(np.sign(velocity), -1) and not model.is_zero(velocity, "speeds", body)
    if find.reference.name == "velocity_x" and is_leftward:
        return make_remark(model, "The minus sign means that the {body} moves to the left.", body)
    return ()


def _explain_force_direction(model: MotionModel, body: int, node: Node, is_net: bool) -> Notes:
    """Return the direction of the net force on `body`, or else of its hinge's, if that has a name."""
    snapshot = model.runs.snapshots[node]
    vectors = [
        force.vector[0]
        for label, force in snapshot.forces.items()
        if label[0] == body and (is_net or label[2] in PIVOT_KINDS)
    ]
    if is_equal(sum(vectors), 0.0, np.abs(vectors).sum()):
        return ()
    direction = np.sign(sum(vectors))
    for other, entry in enumerate(model.bodies):
        offset = snapshot.positions[other][0] - snapshot.positions[body][0]
        if entry.is_gravity_source and is_equal(np.sign(offset), direction):
            return make_remark(model, "This force points toward the {body}.", other)
    has_vertical = bool(model.variant.lab_trajectory.gravity)
    if is_net and model.find_path_radius(body, node) is not None:
        return ()
    return tuple(
        Note(remark)
        for axis, remark in _FORCE_DIRECTIONS.items()
        if is_equal(direction, axis) and (has_vertical or not axis.imag)
    )


def explain_extremum(model: MotionModel, name: str) -> Notes:
    """Return where the find `name` has its extreme value, if it is a speed, an acceleration or a force."""
    formula = model.variant.clip.problem.finds.get(name)
    find = formula.expression if formula else None
    if not (isinstance(find, MomentQuantityRef)):
        return ()
    node, quantity = model.runs.get_node(find), find.reference.name
    bodies = [index for index, entry in enumerate(model.bodies) if entry.mass]
    body = bodies[0] if len(bodies) == 1 else model.find_body(find.reference.owner)
    if body is None:
        return ()
    if (find.moment, quantity) == ("min", "speed") and is_free_fall(model, body, node):
        velocity = model.runs.snapshots[node].velocities[body]
        if node.time_index and velocity.real.all() and model.is_zero(velocity.imag, "speeds", body):
            template = "The {body} is slowest at its highest point, where its velocity is horizontal."
            return make_remark(model, template, body)
    if quantity == "speed" and is_free_fall(model, body, node) and node.time_index:
        return explain_vertical_velocity(model, body, Node(node.time_index, False))
    if find.moment == "max" and (reason := _explain_maximum(model, body, quantity, node)):
        return (Note(reason),)
    if quantity in ("tension", "normal_force", "drive_force") and model.find_path_radius(body, node):
        reason = _FORCE_EXTREMA.get((find.moment, _get_circle_side(model, body, node)))
        speeds = [snapshot.speeds[body][0] for snapshot in model.runs.snapshots.values()]
        is_fastest = min(speeds) < 0.99 * max(speeds) < model.runs.snapshots[node].speeds[body][0]
        if reason and find.moment == "max" and is_fastest and not model.is_driven(body):
            reason = _FREE_FORCE_MAXIMUM
        return (Note(reason),) if reason and _is_extremum_asked(model) else ()
    return ()
