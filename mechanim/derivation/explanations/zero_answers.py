"""The reason that a find is zero, which no equation can give."""

from contextlib import suppress

import numpy as np

from mechanim.derivation.explanations.cases import explain_case
from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Note
from mechanim.derivation.model.given_motion import GivenMotion
from mechanim.derivation.result import DerivationError, Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.expressions.tree import Expression
from mechanim_physics.problems.variables import MomentQuantityRef

_ORDERS = {"speed": 1, "velocity": 1, "spin": 1, "acceleration": 2, "angular_acceleration": 2}


def explain_zero(model: MotionModel, find: Expression) -> tuple[Phrase, tuple[Note, ...]] | None:
    """Return the reason and the notes for a `find` that is zero in every run, or None if none is known."""
    if not isinstance(find, MomentQuantityRef) or find.moment == "mean":
        return None
    body = model.find_body(find.reference.owner) if len(model.bodies) > 1 else 0
    if body is None:
        return None
    name, node = find.reference.name.removesuffix("_x").removesuffix("_y"), model.runs.get_node(find)
    motion = GivenMotion(model)
    for profile in motion.profiles if name in _ORDERS else ():
        is_asked = (profile.axis is None) == (name in ("spin", "angular_acceleration")) and (
            len(motion.profiles) == 1 or find.reference.name.endswith(f"_{profile.axis_name}")
        )
        time = model.get_duration(0, node.time_index)
        if is_asked and not model.pool.list_unknowns(time):
            with suppress(DerivationError):
                formula, notes = motion.derive_formula(profile, _ORDERS[name])
                values = model.evaluate(formula.xreplace({model.statement.time: time}))
                if is_equal(
                    values, 0.0, np.abs(model.evaluate(formula.xreplace({model.statement.time: time / 3})))
                ):
                    return Phrase("At that time" if node.time_index else "At the start"), notes
    reason = _find_reason(model, body, find.reference.name, node)
    notes = explain_case(model, body, node)
    return reason and (reason._replace(arguments={"body": model.get_body_name(body)}), notes)


def _find_reason(model: MotionModel, body: int, name: str, node: Node) -> Phrase | None:
    index = min(max(node.time_index - (not node.is_after), 0), model.runs.breakpoint_count - 2)
    samples = model.runs.list_snapshots(index, index + 1)
    part = {"_x": np.real, "_y": np.imag}.get(name[-2:], np.asarray)
    name = name.removesuffix("_x").removesuffix("_y")

    def is_always_zero(field: str, scale_field: str) -> bool:
        return model.is_zero(part([getattr(sample, field)[body] for sample in samples]), scale_field, body)

    if name in ("speed", "velocity", "momentum", "kinetic_energy"):
        if model.is_zero(np.array([sample.speeds[body] for sample in samples]), "speeds", body):
            return Phrase("{body}, the position is constant then")
        is_at_rest = model.is_zero(model.runs.snapshots[node].speeds[body], "speeds", body)
        if is_always_zero("velocities", "speeds"):
            return Phrase("{body}, there is no motion in this direction")
        return (
            Phrase(
                "{body}, at rest for an instant" if is_at_rest else "{body}, at an extreme of this coordinate"
            )
            if node.time_index
            else Phrase("{body}, at the start")
        )
    if name in ("acceleration", "force") and (model.is_driven(body) or model.is_spatial):
        is_steady = is_always_zero("accelerations", "accelerations")
        return Phrase("{body}, this velocity is constant") if is_steady else None
    if name in ("acceleration", "force"):
        return Phrase("{body}, the forces balance")
    if name == "displacement":
        return Phrase("{body}, the final position is the initial one")
    source, _, suffix = name.rpartition("_")
    if suffix in ("work", "power"):
        mask = model.variant.solution.trajectory.forces.get_name_mask(source)
        cosines = [
            (np.sign(force.vector) * np.sign(sample.velocities[body]).conjugate()).real
            for sample in model.runs.list_snapshots(0, max(node.time_index, 1))
            for label, force in sample.forces.items()
            if label[0] == body and mask[force.column] and force.vector.all() and sample.speeds[body].all()
        ]
        if cosines and is_equal(np.array(cosines), 0.0, 1.0):
            return Phrase("The force is perpendicular to the motion")
    return None
