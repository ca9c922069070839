"""Remarks that state the origin of a lever arm or a height in an equation, such as L/2."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import sympy

from mechanim.derivation.explanations.remarks import Notes, make_remark
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Equation, Note
from mechanim.derivation.result import DerivationError
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.problems.variables import MomentQuantityRef

_HEIGHT_TEMPLATES = {  # by whether the body is a uniform rod, and whether it rises
    (False, False): "From the geometry, the {body} descends by {length}.",
    (False, True): "From the geometry, the {body} rises by {length}.",
    (True, False): "The center of mass of the uniform {body} is at its middle, and descends by {length}.",
    (True, True): "The center of mass of the uniform {body} is at its middle, and rises by {length}.",
}


def _make_length_remark(model: MotionModel, template: str, body: int, length: sympy.Expr) -> Note:
    (note,) = make_remark(model, template, body, length="$#0$")
    return note._replace(argument_expressions=(length,))


def explain_rod_weights(model: MotionModel, bodies: Sequence[int], torque: sympy.Expr) -> Notes:
    """Return where the weight of each uniform rod in `bodies` acts, if `torque` has half its length."""
    if not model.variant.lab_trajectory.gravity:
        return ()
    terms = sympy.Add.make_args(sympy.expand(torque))
    template = "The {body} is uniform, so its weight acts at its center, {length} from each end."
    return tuple(
        _make_length_remark(model, template, body, length / 2)
        for body in bodies
        if (length := model.find_rod_length(body)) is not None
        and any(term.has(length) and not term.as_coeff_Mul()[0].is_Integer for term in terms)
    )


def _explain_heights(model: MotionModel, bodies: Sequence[int], start: Node, end: Node) -> Iterator[Note]:
    """Yield each distinct change of height that is not a single symbol."""
    rises = {model.get_rise(body, start.time_index, end.time_index): body for body in reversed(bodies)}
    for rise, body in reversed(rises.items()):
        height = model.make_positive(rise)
        if height and not height.is_Symbol:
            template = _HEIGHT_TEMPLATES[model.find_rod_length(body) is not None, height == rise]
            yield _make_length_remark(model, template, body, height)


def explain_gravity_work(model: MotionModel, name: str) -> Notes:
    """Return the change of height in the find `name`, if it is the work of uniform gravity."""
    formula = model.variant.clip.problem.finds.get(name)
    find = formula.expression if formula else None
    if not isinstance(find, MomentQuantityRef) or find.reference.name != "gravity_work":
        return ()
    body = model.find_body(find.reference.owner)
    if body is not None and find.moment != "mean" and model.variant.lab_trajectory.gravity:
        with suppress(DerivationError):
            return tuple(_explain_heights(model, [body], Node(0, True), model.runs.get_node(find)))
    return ()


def _explain_impact_arms(model: MotionModel, bodies: Sequence[int], start: Node, end: Node) -> Iterator[Note]:
    """Yield the lever arm of each free body that strikes a hinged one, unless it is a single symbol."""
    rotor = next(filter(None, (model.find_rotor(body, start) for body in bodies)), None)
    if rotor is None:
        return
    snapshot = model.runs.snapshots[start]
    for body in bodies:
        is_struck = any(
            model.has_impulse([body], index) for index in range(start.time_index, end.time_index + 1)
        )
        if is_struck and body not in rotor.bodies and snapshot.speeds[body].all():
            offsets = (snapshot.positions[body] - rotor.pivot) / np.sign(snapshot.velocities[body])
            if is_equal(offsets.imag, 0.0, np.abs(offsets)):
                continue
            arm = model.get_length(np.abs(offsets.imag), start.time_index)
            if not arm.is_Symbol:
                template = "The {body} strikes at a perpendicular distance {length} from the pivot."
                yield _make_length_remark(model, template, body, arm)


def _explain_orbit_radius(model: MotionModel, bodies: Sequence[int], node: Node) -> Iterator[Note]:
    """Yield the distance of a body from the center of a planet, if it is a sum such as R + h."""
    planets = [index for index, entry in enumerate(model.bodies) if entry.is_gravity_source]
    if len(planets) == len(bodies) == 1 and planets[0] != bodies[0]:
        distance = model.get_separation(bodies[0], planets[0], node.time_index)
        if distance.is_Add:
            template = "The distance of the {body} from the center of attraction is {length}."
            yield _make_length_remark(model, template, bodies[0], distance)


def explain_geometry(model: MotionModel, equation: Equation) -> Notes:
    """Return the remarks on the lever arms and the heights in the starting `equation`."""
    if equation.subject is None:
        return ()
    bodies, nodes = equation.subject.bodies, [Node(*node) for node in equation.subject.nodes]
    notes: list[Note] = []
    with suppress(DerivationError):
        if equation.principle == "torque":
            notes += explain_rod_weights(model, bodies, equation.left)
        elif equation.principle == "energy" and model.variant.lab_trajectory.gravity:
            notes += _explain_heights(model, bodies, *nodes)
        elif equation.principle == "second_law":
            notes += _explain_orbit_radius(model, bodies, nodes[0])
        elif equation.principle == "angular_momentum" and len(nodes) == 2:
            notes += _explain_impact_arms(model, bodies, *nodes)
    symbols = equation.left.free_symbols | equation.right.free_symbols
    return tuple(note for note in notes if note.argument_expressions[0].free_symbols <= symbols)
