"""Selection of the default overlays by the first rule that fits a question."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mechanim.analysis.default_overlays.forces import ForceOverlaySelector
from mechanim.analysis.default_overlays.motion import MotionOverlaySelector
from mechanim.analysis.default_overlays.problem_traits import RELATIVE_TOLERANCE, Overlays, has_variation
from mechanim.analysis.diagrams.vectors import build_vector_overlays
from mechanim.analysis.givens.planets import find_circular_satellite
from mechanim.analysis.states.collisions import find_collision
from mechanim.analysis.states.momentum_changes import is_impulse_asked
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.defaults import PANEL_KEYS
from mechanim.clip.schema import GraphSpec
from mechanim_physics import measures
from mechanim_physics.problems.variables import MomentQuantityRef, ResultRef
from mechanim_physics.schema.dynamic_tables import DynamicTable

_MAX_LOST_FRACTION = 0.9  # of the energy; beside a greater loss, the other bars are too short to see
_ROTATIONAL_NAMES = ("spin", "angular_acceleration", "angle", "angular_momentum", "torque")
_MIN_OBLIQUE_FRACTION = 0.02  # of the peak momentum; a bullet's drop under gravity is less
_MAX_SPEED_RATIO = 10  # between the peaks of the curves in one graph


class _OverlaySelector(ForceOverlaySelector, MotionOverlaySelector):
    def select_overlays(self) -> Overlays:
        """Return the overlays for the first rule that fits a question, or none if nothing is asked."""
        trajectory = self.variant.lab_trajectory
        if not self.questions:
            return {}
        units = {question.unit for question in self.questions}
        names = [question.name for question in self.questions]
        if self.variant.is_static:
            return self._select_force_overlays(self.questions) if "kg·m²" not in units else {}
        if any(body.is_gravity_source for body in trajectory.bodies):
            return self._select_gravitation_overlays()
        if self.has_all_masses and self.variant.variant_index is None and is_impulse_asked(self.variant):
            return {
                "vectors": ("velocity", "applied"),
                "snapshots": True,
                "trails": bool(np.ptp(trajectory.positions[:, 0, :2], axis=0).round(9).all()),
            }
        if self.has_collision:
            if not self.has_all_masses:
                return self._select_kinematic_overlays() | {"vectors": ("velocity",)}
            collision = find_collision(self.variant)
            if collision and collision.is_collinear and self.variant.variant_index is None:
                return {"vectors": ("velocity",), "snapshots": True, "bars": ("energy",) * ("J" in units)}
            if "J" in units:
                return {"vectors": ("velocity",), "bars": ("energy",)}
            if self.has_energy_exchange and not self._is_ballistic:
                return self._select_recoil_overlays()
            if trajectory.spins.any() and any(name in _ROTATIONAL_NAMES for name in names):
                return {"vectors": ("velocity", "spin"), "bars": ("angular_momentum",)}
            momenta = (trajectory.velocities * trajectory.masses[:, None]) @ (1, 1j, 0)
            peak_momentum = momenta.flat[np.abs(momenta).argmax()]
            is_oblique = np.abs((momenta / (peak_momentum or 1)).imag).max() > _MIN_OBLIQUE_FRACTION
            is_sliding = trajectory.forces.vectors[:, trajectory.forces.kinds == "kinetic_friction"].any()
            if (
                is_sliding
                and not is_oblique
                and has_variation(momenta.sum(axis=1).real, 1e5 * abs(peak_momentum))
            ):
                return self._select_sliding_overlays()
            panel = "vector_sum" if is_oblique and not self.has_energy_exchange else "bars"
            return {"vectors": ("velocity",), panel: ("momentum",)}
        results = [item for item in self.variant.clip.problem.dependencies if isinstance(item, ResultRef)]
        is_about_period = any("period" in name for name in (*names, *(result.name for result in results)))
        if is_about_period or self._is_about_oscillator_position:
            motion = "velocity" if self.moving_names else "spin"
            return {"vectors": (motion,), "graphs": self._select_position_graphs()}
        force_questions = list(filter(self._is_about_forces, self.questions))
        # The diagram of a single force explains less than the motion that it causes.
        if force_questions and trajectory.forces.vectors.any(axis=(0, 2)).sum() > 1:
            return self._select_force_overlays(force_questions)
        net_forces = [
            f"{question.owner}.force"
            for question in force_questions
            if question.name == "force" and question.owner in self.moving_names
        ]
        if net_forces and all(build_vector_overlays(self.variant, entry) for entry in net_forces):
            return self._select_kinematic_overlays() | {"vectors": ("velocity", *dict.fromkeys(net_forces))}
        if work_questions := [
            question for question in self.questions if question.name.endswith(("_work", "_power"))
        ]:
            if work_questions[0].name.endswith("_power"):
                return self._select_force_overlays(work_questions)
            entry = ".".join(filter(None, [work_questions[0].owner, "work"]))
            powers = np.abs(
                (trajectory.forces.vectors * trajectory.velocities[:, trajectory.forces.bodies]).sum(axis=-1)
            ).max(axis=0, initial=0)
            is_comparison = (powers > RELATIVE_TOLERANCE * powers.max(initial=0)).sum() > 1
            owner, name, *_ = work_questions[0]
            if is_comparison or owner not in self.moving_names:
                return {"vectors": ("velocity", "applied"), "bars": (entry,)}
            graph = GraphSpec(
                (f"={owner}.{name}",),
                x_quantity=f"{owner}.distance",
                label=self.variant.clip.translator("Work"),
            )
            return {"vectors": ("velocity", "applied"), "graphs": (graph,)}
        is_rotational = bool(trajectory.spins.any()) and (
            not self.moving_names
            or any(name in _ROTATIONAL_NAMES for name in names)
            or any(map(self.is_prescribed, self.body_indices.keys() - self.moving_names))
        )
        asked_vectors = [
            f"{question.owner}.acceleration"
            for question in self.questions
            if question.owner in self.moving_names and question.name.endswith("acceleration")
        ]
        vectors = ("spin", *dict.fromkeys(asked_vectors)) if is_rotational else ("velocity",)
        if self._is_rolling:
            vectors = tuple(dict.fromkeys(("velocity", "spin", *vectors)))
        is_timed = "s" in units or any(name.endswith("acceleration") for name in names)
        if "J" not in units and self.has_energy_exchange and self._is_driven_uniformly:
            # The total energy changes, so its bars would leave most of their card empty.
            return self._select_kinematic_overlays() | {"vectors": (*vectors, "applied")}
        if self.has_all_masses and (
            "J" in units or (self.has_energy_exchange and not (is_timed or self._is_ballistic))
        ):
            return {"vectors": (*vectors, "applied"), "bars": ("energy",)}
        if is_rotational:
            is_stated = "angular_acceleration" in names or any(map(self.is_prescribed, self.body_indices))
            if is_stated and not self.moving_names:
                has_torque = bool(build_vector_overlays(self.variant, "applied"))  # two arcs at most
                alpha = self._select_angular_acceleration()
                vectors = (alpha or vectors) if has_torque else vectors + alpha
            return {"vectors": (*vectors, "applied"), "graphs": self._select_spin_graphs()}
        return self._select_kinematic_overlays() | ({"vectors": vectors} if self._is_rolling else {})

    @property
    def _is_about_oscillator_position(self) -> bool:
        """Whether every find is a final position of a lone body that oscillates on a spring."""
        trajectory = self.variant.lab_trajectory
        variables = self.variant.clip.problem.dependencies
        return (
            len(trajectory.bodies) == 1
            and "spring" in trajectory.forces.kinds
            and sum(event.name == "turn" for event in trajectory.events) > 1
            and all(question.unit == "m" for question in self.questions)
            and all(isinstance(item, MomentQuantityRef) and item.moment == "final" for item in variables)
        )

    @property
    def _is_driven_uniformly(self) -> bool:
        """Whether an applied force acts on a lone body, whose acceleration is constant."""
        trajectory = self.variant.lab_trajectory
        accelerations = trajectory.accelerations[trajectory.times < trajectory.duration]
        return (
            len(trajectory.bodies) == 1
            and bool(trajectory.forces.vectors[:, trajectory.forces.kinds == "applied"].any())
            and bool(accelerations.any())
            and not (trajectory.spins.any() or has_variation(accelerations, np.abs(accelerations).max()))
        )

    def _select_gravitation_overlays(self) -> Overlays:
        """Return the arrows of a circular orbit, or else a card of energies, altitude or speed."""
        trajectory = self.variant.lab_trajectory
        units = {question.unit for question in self.questions}
        overlays: Overlays = {"vectors": ("velocity",)}
        if self.variant.variant_index is not None:
            return {}
        if self.has_all_masses and "J" in units:
            return overlays | {"bars": ("energy",)}
        if (index := find_circular_satellite(trajectory)) is not None:
            # In a low orbit, the arrow of gravity would cover the planet's name and radius.
            radius = self.variant.visuals.bodies[1 - index].shape.corner_radius
            distance = np.linalg.norm(trajectory.positions[0, 1] - trajectory.positions[0, 0])
            return overlays if radius > 0.5 * distance else {}
        if len(self.moving_names) != 1 or not self.has_energy_exchange:
            return {}
        if self.has_all_masses and "m/s" in units:
            return overlays | {"bars": ("energy",)}
        name = "altitude" if any(question.name == "altitude" for question in self.questions) else "speed"
        graph = GraphSpec(
            (f"={self.moving_names[0]}.{name}",), label=self.variant.clip.translator(name.capitalize())
        )
        return overlays | {"graphs": (graph,)}

    def _select_sliding_overlays(self) -> Overlays:
        """Return the overlays for a collision after which friction removes the momentum."""
        speeds = np.linalg.norm(self.variant.lab_trajectory.velocities, axis=-1).max(axis=0)
        peaks = {name: speeds[self.body_indices[name]] for name in self._graphed_names}
        entries = tuple(
            f"{name}.velocity"
            for name, peak in peaks.items()
            if peak <= _MAX_SPEED_RATIO * min(peaks.values())
        )
        return {"vectors": entries, "graphs": (GraphSpec(entries),)}

    def _select_recoil_overlays(self) -> Overlays:
        """Return the overlays for a collision whose target then rises or compresses a spring."""
        trajectory = self.variant.lab_trajectory
        if trajectory.lost_energy[-1] < _MAX_LOST_FRACTION * measures.kinetic_energy(trajectory).max():
            return {"vectors": ("velocity",), "bars": ("energy",)}
        name = max(self.body_indices, key=lambda name: trajectory.masses[self.body_indices[name]])
        is_rising = np.ptp(trajectory.positions[:, self.body_indices[name], 1]) > 1e-9
        label = self.variant.clip.translator("Height" if is_rising else "Displacement")
        graph = GraphSpec((f"{name}.displacement_{'y' if is_rising else 'x'}",), label=label)
        return {"vectors": (f"{name}.velocity",), "graphs": (graph,)}


def select_default_overlays(variants: Sequence[SolvedVariant]) -> Overlays:
    """Return the values for keys that the file leaves out, if its system is built from parts.

    A file that sets any panel, even to an empty list, gets no other, and keeps its system's default arrows.
    """
    clip = variants[0].clip
    show = clip.show
    if not isinstance(clip.physics, DynamicTable) or any(map(show.is_field_set, PANEL_KEYS)):
        return {}
    selector = _OverlaySelector(variants[0])
    overlays = selector.select_overlays()
    if any(overlays.get(key) for key in PANEL_KEYS):
        overlays = {"bars": (), **overlays}
    if not selector.has_all_masses:
        overlays |= {"bars": (), "vector_sum": ()}
    if show.values or show.components:  # these refer to the default arrows
        overlays.pop("vectors", None)
    return {
        key: value
        for key, value in overlays.items()
        if not show.is_field_set(key) and value != show.get_value(key)
    }


def list_overlay_candidates(variants: Sequence[SolvedVariant]) -> list[Overlays]:
    """Return sets of default overlays, each to be used if those before it do not fit in the frame."""
    overlays = select_default_overlays(variants)
    candidates = [overlays] if overlays else []
    if len(overlays.get("free_body", ())) > 1:
        owners = {question.owner for question in _OverlaySelector(variants[0]).questions}
        name = max(overlays["free_body"], key=owners.__contains__)
        candidates.append(overlays | {"free_body": (name,)})
    if overlays.get("snapshots") and overlays.get("bars"):
        candidates.append(overlays | {"snapshots": False})
    show = variants[0].clip.show
    base = {"bars": ()} if overlays.get("bars") == () and variants[0].notation.default_mass_names else {}
    return [
        *candidates,
        *([base] if base not in candidates else []),
        *([base | {"givens": False}] if show.givens and not show.is_field_set("givens") else []),
    ]


def apply_overlays(variants: Sequence[SolvedVariant], overlays: Overlays) -> list[SolvedVariant]:
    """Return `variants` with `overlays` as the defaults of `[show]`."""
    return [
        replace(variant, clip=replace(variant.clip, show=variant.clip.show.with_defaults(**overlays)))
        if overlays
        else variant
        for variant in variants
    ]
