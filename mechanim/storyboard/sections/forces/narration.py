"""The sentence for each force: what exerts it, and why it points as it does."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mechanim.derivation.model.body_nouns import get_part_kind
from mechanim.storyboard.narrator import Narrator, load_templates
from mechanim.storyboard.sections.forces.diagrams import TOLERANCE, BodyState, is_aligned, is_parallel
from mechanim.storyboard.sections.forces.model import DiagramForce, FreeBodyIllustration
from mechanim.storyboard.sections.forces.names import PartNames
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim_physics.trajectory.trajectory import Signal

_NORMAL_KINDS = ("normal", "contact", "support")
_SIMPLE_TEMPLATES = {"applied": "applied", "drive": "drive", "thrust": "thrust", "pivot": "hinge"}


def make_math(latex: str) -> TextLine:
    return (TextSpan(latex, True),)


def is_upright(vector: complex) -> bool:
    return is_parallel(vector, 1) or is_parallel(vector, 1j)


@dataclass(frozen=True)
class ForceNarrator:
    narrator: Narrator
    names: PartNames
    state: BodyState
    diagram: FreeBodyIllustration
    # Those that earlier diagrams of this variant have shown, by the name of the body that each acts on.
    earlier_forces: Sequence[tuple[str, DiagramForce]] = field(default_factory=list)
    is_brief: bool = False

    def compose_sentence(self, template: str, **arguments: TextLine) -> TextLine:
        body = self.names.compose_bodies(self.diagram.body_indices)
        name = f"forces.{template}"
        index, *other_indices = self.diagram.body_indices
        is_person = self.state.variant.diagram_appearances[index].is_person and not other_indices
        if is_person and f"{name}_person" in load_templates(self.narrator.language_code):
            name += "_person"
        first, *rest = self.narrator.compose_line(name, body=body, **arguments)
        return (
            first if first.is_math else first._replace(text=first.text[0].upper() + first.text[1:]),
            *rest,
        )

    def is_along_slope(self, vector: complex) -> bool:
        normals = (force.vector for force in self.diagram.forces if force.kind == "normal")
        return not (is_upright(vector) or self.is_top_view) and any(
            is_parallel(vector, 1j * normal) for normal in normals
        )

    @property
    def is_top_view(self) -> bool:
        return not self.state.variant.lab_trajectory.gravity

    def compose_direction(self, vector: complex, is_short: bool = False) -> TextLine:
        unit = vector / abs(vector)
        vertical = ("up" if unit.imag > 0 else "down") * (abs(unit.imag) > TOLERANCE)
        horizontal = ("right" if unit.real > 0 else "left") * (abs(unit.real) > TOLERANCE)
        name = "_".join(filter(None, [vertical, horizontal]))
        if self.is_along_slope(vector):
            name = f"{vertical}hill" + "_short" * is_short
        elif vertical and self.is_top_view:
            name = "shown"
        return self.narrator.compose_line(f"forces.direction_{name}")

    def group_forces(self) -> list[list[DiagramForce]]:
        """Return the forces of each sentence. Weights, ropes or supports that are alike share one."""
        groups: dict[object, list[DiagramForce]] = {}
        for force in self.diagram.forces:
            groups.setdefault(self._get_sentence_key(force), []).append(force)
        return list(groups.values())

    def _get_sentence_key(self, force: DiagramForce) -> object:
        if self._is_load(force):
            return ("loads", self._is_suspended(force)) if force.kind == "joint" else force
        if force.source == "gravity" or force.kind == "tension":
            return force.kind
        if force.kind == "kinetic_friction":
            return force.kind, force.source, complex(np.round(force.direction, 3))
        if force.kind == "normal":
            is_support = get_part_kind(self.state.variant, force.source) == "support"
            return is_support or force.source, complex(np.round(force.direction, 3))
        return force

    def describe_forces(self, forces: Sequence[DiagramForce]) -> TextLine:
        force = forces[0]
        sources = [self.names.compose_name(entry.source) for entry in forces]
        arguments = {
            "symbol": make_math(force.symbol),
            "source": sources[0],
            "sources": self.names.compose_list(sources),
            "noun": (TextSpan(self.names.select_noun(force.source)),),
        }
        if force.vector:
            arguments |= {
                "direction": self.compose_direction(force.vector),
                "motion": self.compose_direction(-force.vector),
                "short_motion": self.compose_direction(-force.vector, is_short=True),
            }
        template = self._select_template(force) if len(forces) == 1 else self._select_shared_template(forces)
        return self.compose_sentence(template, **arguments)

    def _select_shared_template(self, forces: Sequence[DiagramForce]) -> str:
        has_one_source = len({force.source for force in forces}) == 1
        if forces[0].kind == "normal" and not has_one_source:
            return "supports"
        if forces[0].kind == "normal":
            return "normals" if len(self.diagram.body_indices) > 1 else self._select_template(forces[0])
        if forces[0].kind == "kinetic_friction":
            return self._select_template(forces[0])
        if self._is_suspended(forces[0]):
            return "loads_suspended"
        if forces[0].kind != "tension":
            return "weight_system" if forces[0].kind == "gravity" else "loads"
        if not has_one_source:
            return "tensions"
        return "strands_unequal" if len(forces) == 2 and forces[0].symbol != forces[1].symbol else "strands"

    def _select_template(self, force: DiagramForce) -> str:
        if force.couple:
            if force.couple * self.state.frame.spins[0, force.body_index] < 0:
                return "couple_opposed"
            return "couple_counterclockwise" if force.couple > 0 else "couple_clockwise"
        if force.kind == "gravity":
            if force.source != "gravity":
                return "gravitation_only" if len(self.diagram.forces) == 1 else "gravitation"
            return (
                "weight_brief" if self._is_known(force) else "weight" + "_extended" * self.diagram.is_extended
            )
        if self._is_load(force):
            if self._is_suspended(force):
                return "load_suspended"
            return "load" if force.kind == "joint" else "load_hanging"
        if force.kind.endswith(("friction", "rubbing")):
            return "third_law_friction" if self._has_partner(force) else self._select_friction_template(force)
        if force.kind in _NORMAL_KINDS:
            return self._select_normal_template(force)
        if force.kind == "tension":
            return self._select_tension_template(force)
        if force.kind == "spring":
            stretches = self.state.frame.signals.get(Signal(force.source, "stretch", "m"))
            return (
                "spring"
                if stretches is None
                else "spring_stretched"
                if stretches[0] > 0
                else "spring_compressed"
            )
        if force.kind in ("drag", "air"):
            is_opposed = is_aligned(-force.vector, self.state.get_velocity(force.body_index))
            return "drag" if is_opposed else "drag_relative"
        if force.kind == "hinge":
            return "axle" if self.is_wheel else "hinge"
        if force.kind == "joint" and self._find_body_index(force.source) is not None:
            return "joint"
        if force.kind == "joint" and get_part_kind(self.state.variant, force.source):
            return "contact"
        return _SIMPLE_TEMPLATES.get(force.kind, "other")

    @property
    def is_wheel(self) -> bool:
        index = self.diagram.body_indices[0]
        shape = self.state.variant.diagram_appearances[index].shape
        return shape.is_circular and self.state.frame.bodies[index].has_rotation

    def _find_body_index(self, name: str) -> int | None:
        return next((index for index, body in enumerate(self.state.frame.bodies) if body.name == name), None)

    def _is_known(self, force: DiagramForce) -> bool:
        return self.is_brief or any(other.kind == force.kind for _, other in self.earlier_forces)

    def _is_load(self, force: DiagramForce) -> bool:
        """Return whether `force` is the weight of a body at rest that rests on this one or hangs from it."""
        variant = self.state.variant
        weights = variant.lab_trajectory.gravity * np.delete(self.state.frame.masses, force.body_index)
        return (
            force.kind in ("joint", "tension")
            and self.diagram.is_extended
            and variant.is_static
            and is_aligned(force.vector, -1j)
            and bool(np.isclose(weights, abs(force.vector)).any())
        )

    def _is_suspended(self, force: DiagramForce) -> bool:
        """Return whether `force` is exerted by a fixed load that is drawn hanging from its hook."""
        index = self._find_body_index(force.source)
        return (
            force.kind == "joint"
            and index is not None
            and bool(self.state.variant.diagram_appearances[index].hook)
        )

    def _has_partner(self, force: DiagramForce) -> bool:
        """Return whether an earlier diagram has the force that pairs with `force` by the third law."""
        name = self.state.frame.bodies[force.body_index].name
        return any(
            (body, other.source) == (force.source, name) and np.isclose(other.vector, -force.vector)
            for body, other in self.earlier_forces
        )

    def _select_normal_template(self, force: DiagramForce) -> str:
        if self._has_partner(force):
            return "third_law"
        if get_part_kind(self.state.variant, force.source) == "support":
            return "support"
        if force.kind == "contact" and self._find_body_index(force.source) is not None:
            return "contact"
        if any(axis.is_radial and is_aligned(axis.direction, force.vector) for axis in self.diagram.axes):
            return "normal_inward"
        forces = self.state.variant.diagram_trajectory.forces
        vectors = forces.vectors[:, (forces.sources == force.source) & (forces.kinds == "normal")]
        slopes_elsewhere = abs(vectors[..., 0]).max(initial=0) > 1e-6 * abs(vectors).max(initial=0)
        has_radial_axis = any(axis.is_radial for axis in self.diagram.axes)
        if slopes_elsewhere and is_aligned(force.vector, 1j) and not has_radial_axis:
            return "normal_level"
        others = [other for other in self.diagram.forces if other is not force]
        is_second = any(
            other.kind in _NORMAL_KINDS for other in self.diagram.forces[: self.diagram.forces.index(force)]
        )
        if is_second and self.diagram.is_extended and all(other.source != force.source for other in others):
            return "normal_smooth"
        if is_second or self._is_known(force):
            return "contact" if is_upright(force.vector) else "normal_oblique_brief"
        return "normal_upright" if is_upright(force.vector) else "normal"

    def _select_tension_template(self, force: DiagramForce) -> str:
        stated = self.state.frame.signals.get(Signal(force.source, "tension", "N"))
        if stated is not None and stated[0] < 0:
            return "tension_rod"
        if self._find_body_index(force.source) is not None:  # the axle of a pulley
            return "tension_brief"
        name = self.state.frame.bodies[force.body_index].name
        others = [
            other for body, other in self.earlier_forces if other.source == force.source and body != name
        ]
        if any(other.symbol == force.symbol for other in others):
            return "tension_same"
        if any(not np.isclose(abs(other.vector), abs(force.vector)) for other in others):
            return "tension_different"
        return "tension_brief" if self._is_known(force) else "tension"

    def _select_friction_template(self, force: DiagramForce) -> str:
        state, variant, index = self.state, self.state.variant, force.body_index
        source_index = self._find_body_index(force.source)
        is_on_moving_body = (
            source_index is not None and variant.lab_trajectory.velocities[:, source_index].any()
        ) or (source_index is not None and variant.lab_trajectory.spins[:, source_index].any())
        is_rotating = self.is_wheel and variant.lab_trajectory.spins[:, index].any()
        if force.kind.startswith("kinetic"):
            motion = state.get_velocity(index) or state.acceleration
            is_plain = not (is_on_moving_body or is_rotating or variant.lab_trajectory.is_spatial)
            if not (is_rotating or variant.lab_trajectory.is_spatial) and is_aligned(motion, force.vector):
                return "friction_slower"
            if not (is_plain and is_aligned(motion, -force.vector)):
                return "friction_slipping"
            return "friction_sliding" + "_system" * (len(self.diagram.body_indices) > 1)
        if any(axis.is_radial and is_aligned(axis.direction, force.vector) for axis in self.diagram.axes):
            is_alone = all(
                other is force or is_parallel(other.vector, 1j * force.vector)
                for other in self.diagram.forces
            )
            return "friction_centripetal" if is_alone else "friction_other"
        if force.kind != "static_friction":
            return "friction_other"
        if is_rotating:
            is_driven = any(other.couple * force.vector.real < 0 for other in self.diagram.forces)
            return "friction_driving" if is_driven else "friction_rolling"
        if is_on_moving_body and not is_parallel(state.acceleration, 1j * force.vector):
            return "friction_carrying" if is_aligned(state.acceleration, force.vector) else "friction_other"
        return "friction_contact" if self.diagram.is_extended else "friction_holding"
