"""Default free-body diagrams and force arrows."""

from collections.abc import Iterator, Sequence

import numpy as np

from mechanim.analysis.default_overlays.problem_traits import (
    Overlays,
    ProblemTraits,
    Question,
)
from mechanim.analysis.diagrams.vectors import build_force_overlays, build_vector_overlays
from mechanim.analysis.states.track_moments import has_loop, is_lone_on_track
from mechanim_physics.schema.field_types import normalize_name

_MAX_DIAGRAM_COUNT = 2


class ForceOverlaySelector(ProblemTraits):
    """The rules for a question about forces or torques."""

    def _is_about_forces(self, question: Question) -> bool:
        if question.name.endswith(("acceleration", "acceleration_x", "acceleration_y")):
            owners = [question.owner] if question.owner else list(self.body_indices)
            is_carried = any(map(self._get_carrier, owners)) and any(
                map(self.is_prescribed, self.body_indices)
            )
            return not (question.is_unknown or is_carried or all(map(self.is_prescribed, owners)))
        is_torque = question.name.endswith("torque") or (question.name == "size" and question.unit == "J")
        is_parameter = question.is_unknown and question.name in ("mass", "friction", "static_friction")
        return question.unit == "N" or is_torque or is_parameter

    def _iterate_loaded_bodies(self, question: Question) -> Iterator[int]:
        """Yield the indices of the bodies that `question` is about: its owner, or those that it acts on."""
        trajectory = self.variant.lab_trajectory
        if question.owner in self.body_indices:
            carrier = self._get_carrier(question.owner) if self.variant.is_static else ""
            yield from [self.body_indices[carrier]] if carrier in self.body_indices else []
            yield self.body_indices[question.owner]
            return
        forces = trajectory.forces
        is_related = np.array([normalize_name(source) == question.owner for source in forces.sources], bool)
        indices = np.unique(forces.bodies[is_related]).tolist() or list(self.body_indices.values())
        yield from [index for index in indices if not trajectory.bodies[index].is_auxiliary] or indices

    def _list_coupled_bodies(self, index: int) -> list[int]:
        """Return the indices of the free bodies that share a rope or a contact with the body at `index`."""
        trajectory = self.variant.lab_trajectory
        forces = trajectory.forces
        is_active = forces.vectors.any(axis=(0, 2))
        is_active &= np.isin(forces.kinds, ("tension", "normal", "contact"))
        sources = forces.sources[is_active & (forces.bodies == index)]
        is_shared = (forces.kinds == "tension") & np.isin(forces.sources, sources)
        is_contact = forces.sources == trajectory.bodies[index].name
        coupled_indices = set(forces.bodies[is_active & (is_shared | is_contact)].tolist()) - {index}
        return [
            self.body_indices[name]
            for name in self.moving_names
            if self.body_indices[name] in coupled_indices
            and not (self.is_prescribed(name) or self._has_arbitrary_weight(self.body_indices[name]))
        ]

    def _has_arbitrary_weight(self, index: int) -> bool:
        """Return whether the body at `index` has a default mass, while the file gives another body's."""
        bodies, names = self.variant.lab_trajectory.bodies, self.variant.notation.default_mass_names
        return (
            bodies[index].name in names
            and not bodies[index].is_lever
            and any(body.mass and not body.is_auxiliary and body.name not in names for body in bodies)
        )

    def _select_force_overlays(self, questions: Sequence[Question]) -> Overlays:
        variant = self.variant
        trajectory = variant.lab_trajectory
        if has_loop(variant) and is_lone_on_track(variant):  # beside a diagram, the loop would be too small
            return {"vectors": ("forces",), "bars": ()}
        if variant.variant_index is not None or not trajectory.has_all_forces:  # variants leave no space
            return {"vectors": ("spin", "applied")} if trajectory.spins.any() else {}
        indices = dict.fromkeys(
            index
            for question in questions
            for index in self._iterate_loaded_bodies(question)
            if not self._has_arbitrary_weight(index)
        )
        lever_indices = [index for index in indices if trajectory.bodies[index].is_lever]
        if variant.is_static and lever_indices:  # a load's own diagram only equates a force to its weight
            indices = dict.fromkeys(
                index
                for index in indices
                if index in lever_indices or len(build_force_overlays(variant, index)) > 2
            )
        if len(indices) == 1 and not variant.is_static:
            coupled_indices = self._list_coupled_bodies(*indices)
            if len(coupled_indices) == 1:  # the pair's equations determine the acceleration
                indices |= dict.fromkeys(coupled_indices)
        indices_with_forces = [index for index in indices if build_force_overlays(variant, index)][
            :_MAX_DIAGRAM_COUNT
        ]
        # At rest, a second diagram with only a weight and a tension would shrink the figure, and add little.
        force_counts = [len(build_force_overlays(variant, index)) for index in indices_with_forces]
        if variant.is_static and force_counts[1:] == [2] and force_counts[0] > 3:
            del indices_with_forces[1]
        overlays: Overlays = {
            "free_body": tuple(
                normalize_name(trajectory.bodies[index].name) for index in sorted(indices_with_forces)
            )
        }
        if variant.is_static:
            overlays["vectors"] = ("applied",)
        else:
            is_spinning = trajectory.spins[:, indices_with_forces].any()
            motion = "acceleration" if build_vector_overlays(variant, "acceleration") else "velocity"
            overlays["vectors"] = (motion, "applied", *["spin"] * bool(is_spinning))
            headings = np.unwrap(np.angle(trajectory.velocities[:, 0] @ (1, 1j, 0)))
            is_circling = len(trajectory.bodies) == 1 and trajectory.velocities[:, 0].any(axis=1).all()
            if is_circling and np.ptp(headings) > 1.5 * np.pi and np.abs(np.diff(headings)).max() < 1:
                # An acceleration along a rope would merge with it, so it is drawn only if it is asked for.
                is_asked = any("acceleration" in question.name for question in questions)
                overlays["vectors"] = ("velocity", *["acceleration"] * is_asked, *overlays["vectors"][1:])
            forces = trajectory.forces
            is_hinged = np.isin(indices_with_forces, forces.bodies[forces.kinds == "hinge"]).all()
            motions = (motion,) * (not is_hinged)
            if any(question.name == "angular_acceleration" for question in questions):
                overlays["vectors"] = (*motions, "applied", *self._select_angular_acceleration())
                # From above, the diagram of a hinged body would only repeat the figure's forces.
                if is_hinged and any(body.is_top_view for body in variant.visuals.bodies):
                    return {"vectors": overlays["vectors"], "bars": ()}
            elif is_hinged and is_spinning:
                overlays["vectors"] = ("applied", "spin")
        return overlays if indices_with_forces else {}

    def _select_angular_acceleration(self) -> tuple[str, ...]:
        """Return the entry of `show.vectors` for α, or none if α is 0 throughout."""
        return ("angular_acceleration",) * bool(build_vector_overlays(self.variant, "angular_acceleration"))
