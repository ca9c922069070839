"""Remarks that explain a value which an equation has already substituted, such as a speed of zero."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from mechanim.derivation.model.dynamics import MotionModel
from mechanim.derivation.model.equations import Note
from mechanim.derivation.result import Phrase
from mechanim.derivation.sampling.runs import Node
from mechanim.derivation.sampling.variables import is_equal
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.trajectory.array_types import PlanarArray

type Notes = tuple[Note, ...]


def make_remark(model: MotionModel, template: str, body: int, **arguments: str) -> Notes:
    """Return `template` as a note, in which {body} is within a sentence."""
    return (Note(Phrase(template, {"body": model.get_inline_name(body), **arguments})),)


def _is_at_rest(model: MotionModel, bodies: Sequence[int], node: Node) -> bool:
    snapshot = model.runs.snapshots[node]
    return all(
        model.is_zero(snapshot.speeds[body], "speeds", body)
        and model.is_zero(snapshot.spins[body], "spins", body)
        for body in bodies
    )


def is_free_fall(model: MotionModel, body: int, node: Node) -> bool:
    """Return whether the acceleration of `body` at `node` is that of gravity, in the file's own run."""
    gravity = model.variant.lab_trajectory.gravity
    return bool(gravity) and is_equal(model.runs.snapshots[node].accelerations[body][0], -1j * gravity)


def explain_initial_state(model: MotionModel, bodies: Sequence[int], node: Node) -> Notes:
    if node.time_index or not _is_at_rest(model, bodies, node):
        return ()
    if len(bodies) > 1:
        return (Note(Phrase("The bodies start from rest.")),)
    return make_remark(model, "The {body} starts from rest.", bodies[0])


def explain_final_state(model: MotionModel, bodies: Sequence[int], node: Node) -> Notes:
    """Return why the speed of `bodies` is zero at `node`, if it is."""
    if not (node.time_index and _is_at_rest(model, bodies, node)):
        return ()
    body = bodies[0]
    velocities = model.runs.list_snapshots(node.time_index - 1, node.time_index)[-1].velocities[list(bodies)]
    velocity = velocities[0]
    is_level = not model.variant.lab_trajectory.gravity or model.is_zero(velocity.imag, "speeds", body)
    if len(bodies) > 1:
        if not is_level and (velocities.imag > 0).all():
            return (Note(Phrase("At their highest point, the speed of the bodies is zero.")),)
        return (Note(Phrase("The bodies stop, so their final speed is zero.")),)
    if model.is_zero(velocity, "speeds", body):
        return make_remark(model, "The {body} stops, so its final angular velocity is zero.", body)
    if any(entry.is_gravity_source for entry in model.bodies) and not model.has_impulse(
        bodies, node.time_index
    ):
        return make_remark(model, "At its greatest distance, the speed of the {body} is zero.", body)
    if is_level or (model.is_driven(body) and not is_free_fall(model, body, node)):
        return make_remark(model, "The {body} stops, so the final speed is zero.", body)
    if velocity[0].imag > 0:
        return make_remark(model, "At its highest point, the speed of the {body} is zero.", body)
    return make_remark(model, "At its lowest point, the speed of the {body} is zero.", body)


def explain_smooth_surface(model: MotionModel, bodies: Sequence[int], start: Node, end: Node) -> Notes:
    """Return why the energy of one body is conserved, if only gravity, springs and fixed surfaces act."""
    labels = {
        label
        for sample in model.runs.list_snapshots(start.time_index, end.time_index)
        for label, force in sample.forces.items()
        if label[0] in bodies and force.vector.any()
    }
    kinds = {label[2] for label in labels}
    is_smooth = kinds - {"spring"} == {"gravity", "normal"} and all(
        model.is_fixed_surface(label[1]) for label in labels if label[2] != "spring"
    )
    if len(bodies) > 1 or not is_smooth:
        return ()
    notes = (Note(Phrase("There is no friction, and the normal force does no work.")),)
    if _is_at_rest(model, bodies, end) and _is_slope_angle_unused(model):
        template = (
            "The potential energy depends only on the height, so the angle of the slope does not matter."
        )
        return (*notes, Note(Phrase(template)))
    return () if "spring" in kinds else notes


def _is_slope_angle_unused(model: MotionModel) -> bool:
    """Return whether a body starts on the level below a slope of stated angle, and only heights are asked."""
    variant = model.variant
    problem = variant.clip.problem
    forces = variant.lab_trajectory.forces
    normal = forces.vectors[0, forces.kinds == "normal"].sum(axis=0)
    return bool(
        not problem.unknowns
        and normal[1] > 0
        and np.isclose(normal[0] / normal[1], 0)
        and any(key.endswith(".angle") and entry.raw_value for key, entry in variant.entries.items())
        and all(
            isinstance(find.expression, MomentQuantityRef)
            and find.expression.moment in ("max", "turn")
            and find.expression.reference.name in ("height", "y")
            for find in problem.finds.values()
        )
    )


def explain_vertical_velocity(model: MotionModel, body: int, node: Node) -> Notes:
    """Return why the vertical velocity of a projectile is zero at `node`, if it is."""
    snapshot = model.runs.snapshots[node]
    if not model.is_zero(snapshot.velocities[body].imag, "speeds", body) or _is_at_rest(model, [body], node):
        return ()
    if node.is_after and not model.variant.lab_trajectory.gravity:
        return make_remark(model, "The {body} has no initial velocity along $y$.", body)
    if node.is_after:
        template = "The {body} sets off horizontally, so its initial vertical velocity is zero."
        return make_remark(model, template, body)
    if model.variant.lab_trajectory.gravity and snapshot.accelerations[body][0].imag < 0:
        return make_remark(model, "At its highest point, the vertical velocity of the {body} is zero.", body)
    return ()


def explain_common_velocity(model: MotionModel, bodies: Sequence[int], start: Node, end: Node) -> Notes:
    """Return why `bodies` have one velocity at `end`, if they had different ones at `start`."""

    def is_common(node: Node) -> bool:
        velocities = model.runs.snapshots[node].velocities[list(bodies)]
        return bool(velocities.any()) and is_equal(velocities, velocities[0])

    if is_common(start) or not is_common(end):
        return ()
    return (Note(Phrase("Afterward the bodies move together, so they have the same velocity.")),)


def explain_acceleration(model: MotionModel, body: int, node: Node) -> Notes:
    """Return why the acceleration of `body` is zero, or has the size of that of another body."""
    adjacent = model.list_adjacent(node)
    if all(model.is_zero(sample.accelerations[body], "accelerations", body) for sample in adjacent):
        if (
            not model.bodies[body].mass
            or model.bodies[body].is_auxiliary
            or model.get_spin_rate(body, node)
            or model.get_spin(body, node)
        ):
            return ()
        if _is_at_rest(model, [body], node):
            return make_remark(model, "The {body} is at rest, so the forces balance.", body)
        return make_remark(model, "The {body} has a constant velocity, so the forces balance.", body)
    return explain_linked_acceleration(model, body, node)


def explain_system_acceleration(model: MotionModel, body: int, node: Node) -> Notes:
    """Return why the bodies of a system that contains `body` have one acceleration, unless it is zero."""
    acceleration = model.runs.snapshots[node].accelerations[body]
    has_rope = any(label[2] == "tension" for label in model.runs.snapshots[node].forces)
    if has_rope or node.time_index or model.is_zero(acceleration, "accelerations", body):
        return explain_linked_acceleration(model, body, node)
    return (Note(Phrase("The bodies move together, so they have the same acceleration.")),)


def explain_apsides(model: MotionModel, body: int, center: PlanarArray, nodes: Sequence[Node]) -> Notes:
    """Return why the angular momentum of an orbiting `body` about `center` is m v r at `nodes`, if it is."""
    snapshots = (model.runs.snapshots[node] for node in nodes)
    has_planet = any(entry.is_gravity_source for entry in model.bodies)
    is_orbiting = has_planet and not model.bodies[body].is_gravity_source
    if is_orbiting and all(
        is_equal(
            np.sign(sample.velocities[body] * (sample.positions[body] - center).conjugate()).real, 0.0, 1.0
        )
        for sample in snapshots
    ):
        return (
            Note(Phrase("At the nearest and farthest points, the velocity is perpendicular to the radius.")),
        )
    return ()


def explain_symmetry(model: MotionModel, body: int, node: Node) -> Notes:
    """Return why two ropes on `body` have one tension, if they do."""
    pulls = [force for force in model.list_forces(body, node) if force.kind == "tension" and force.vector]
    if any(
        first.source != second.source
        and first.vector[0].scalar == second.vector[0].scalar
        and is_equal(first.vector[0].direction, -second.vector[0].direction.conjugate())
        for first, second in combinations(pulls, 2)
    ):
        return (Note(Phrase("By symmetry, the two tensions are equal.")),)
    return ()


def explain_linked_acceleration(model: MotionModel, body: int, node: Node) -> Notes:
    """Return why `body` has the size of acceleration of the others on its ropes, if it does."""
    snapshot = model.runs.snapshots[node]
    ropes = {label[1] for label in snapshot.forces if label[0] == body and label[2] == "tension"}
    ends = {
        label[0]
        for label, force in snapshot.forces.items()
        if label[1] in ropes and force.vector.all() and not model.bodies[label[0]].is_auxiliary
    }
    sizes = np.abs(snapshot.accelerations[list(ends)])
    if (
        len(ends) > 1
        and not any(map(model.is_driven, ends))  # that acceleration is given
        and not model.is_zero(sizes[0], "accelerations", body)
        and is_equal(sizes, sizes[0])
        and model.find_path_radius(body, node) is None
    ):
        return (Note(Phrase("The rope does not stretch, so the bodies have the same size of acceleration.")),)
    return ()
