"""Default graphs and arrows of a motion."""

from functools import cached_property

import numpy as np

from mechanim.analysis.default_overlays.problem_traits import (
    RELATIVE_TOLERANCE,
    Overlays,
    ProblemTraits,
    has_variation,
)
from mechanim.clip.schema import GraphSpec
from mechanim_physics.schema.field_types import normalize_name

_MAX_GRAPHED_BODY_COUNT = 3
_COORDINATE_TOLERANCE = 1e-3  # of the range of a stretch


class MotionOverlaySelector(ProblemTraits):
    """The rules for a question about positions, velocities or times."""

    @cached_property
    def _graphed_names(self) -> list[str]:
        """The moving bodies: all of a few, or else those that the questions name."""
        asked_names = [
            name for name in self.moving_names if any(name == item.owner for item in self.questions)
        ]
        is_few = len(self.moving_names) <= _MAX_GRAPHED_BODY_COUNT
        return self.moving_names if is_few else (asked_names or self.moving_names)[:_MAX_GRAPHED_BODY_COUNT]

    def _select_spin_graphs(self) -> tuple[GraphSpec, ...]:
        spins = self.variant.lab_trajectory.spins
        columns = {f"{name}.spin": spins[:, index] for name, index in self.body_indices.items()}
        distinct = {
            values.round(9).tobytes(): entry for entry, values in reversed(columns.items()) if values.any()
        }
        is_about_angle = all(question.name == "angle" for question in self.questions)
        is_varying = not is_about_angle and has_variation(spins, float(np.abs(spins).max()))
        entries = [entry if is_varying else entry.replace(".spin", ".angle") for entry in distinct.values()]
        label = self.variant.clip.translator("Angular velocity") if is_varying and len(entries) == 1 else ""
        return (GraphSpec(tuple(entries[::-1][:_MAX_GRAPHED_BODY_COUNT]), label=label),)

    def _select_position_graphs(self) -> tuple[GraphSpec, ...]:
        trajectory = self.variant.lab_trajectory
        rotating_names = [
            name for name, index in self.body_indices.items() if trajectory.spins[:, index].any()
        ]
        twists = [signal for signal in trajectory.signals if signal.name == "twist"]
        if len(twists) == len(rotating_names) == 1:  # a body's own angle counts from its initial orientation
            formula = f"={normalize_name(twists[0].owner)}.twist"
            return (GraphSpec((formula,), label=self.variant.clip.translator("Angle")),)
        if rotating_names and (trajectory.pivot is not None or not self.moving_names):
            angles = trajectory.angles[:, self.body_indices[rotating_names[0]]]
            vertical_degrees = 360 * round((np.degrees(angles.mean()) + 90) / 360) - 90
            if abs(np.degrees(angles.max() + angles.min()) / 2 - vertical_degrees) < 1:  # a hanging rod
                formula = f"={rotating_names[0]}.angle - ({vertical_degrees}°)"
                return (GraphSpec((formula,), label=self.variant.clip.translator("Angle")),)
            return (GraphSpec((f"{rotating_names[0]}.angle",)),)
        rope_names = [
            normalize_name(signal.owner)
            for signal, values in trajectory.signals.items()
            if signal.name == "swing" and 0.01 < np.ptp(values) < np.pi
        ]
        if len(rope_names) == len(trajectory.bodies) == 1 and trajectory.gravity:
            return (GraphSpec((f"={rope_names[0]}.swing",), label=self.variant.clip.translator("Angle")),)
        indices = [self.body_indices[name] for name in self._graphed_names]
        axis_index = int(np.ptp(trajectory.positions[:, indices, :2], axis=0).max(axis=0, initial=0).argmax())
        if len(indices) == 1 and (graph := self._select_stretch_graph(indices[0], axis_index)):
            return (graph,)
        entries = tuple(f"{name}.{'xy'[axis_index]}" for name in self._graphed_names)
        return (GraphSpec(entries),) if indices else ()

    def _select_stretch_graph(self, body_index: int, axis_index: int) -> GraphSpec | None:
        """Return the graph of a spring's stretch, or None if the figure marks the coordinate `axis_index`.

        That needs a motion along the axis, with its origin at the relaxed position or at the midpoint.
        """
        trajectory = self.variant.lab_trajectory
        springs = trajectory.forces.sources[
            (trajectory.forces.kinds == "spring") & (trajectory.forces.bodies == body_index)
        ]
        signals = [item for item in trajectory.signals if item.name == "stretch" and item.owner in springs]
        if not signals:
            return None
        stretches = trajectory.signals[signals[0]]
        coordinates = trajectory.positions[:, body_index, axis_index]
        tolerance = _COORDINATE_TOLERANCE * np.ptp(stretches)
        is_along_axis = abs(np.ptp(coordinates) - np.ptp(stretches)) < tolerance
        is_centered = abs(coordinates.max() + coordinates.min()) < 10 * tolerance  # extremes are sampled
        is_from_relaxed = np.abs(np.abs(coordinates) - np.abs(stretches)).max() < tolerance
        travel = np.linalg.norm(np.ptp(trajectory.positions[:, body_index], axis=0))
        is_along_spring = abs(travel - np.ptp(stretches)) < tolerance
        if not is_along_spring or (is_along_axis and (is_centered or is_from_relaxed)):
            return None
        formula = f"={normalize_name(signals[0].owner)}.stretch"
        return GraphSpec((formula,), label=self.variant.clip.translator("Stretch"))

    def _select_kinematic_overlays(self) -> Overlays:
        names = self._graphed_names
        overlays: Overlays = {"vectors": ("velocity", "acceleration", "applied")}
        if not names:
            return {}
        velocities = self.variant.lab_trajectory.velocities[:, [self.body_indices[name] for name in names]]
        speeds = np.linalg.norm(velocities, axis=-1)
        scale = float(speeds.max())
        is_straight = all(
            np.linalg.matrix_rank(velocities[:, column], RELATIVE_TOLERANCE * scale) < 2
            for column in range(len(names))
        )
        is_horizontal = np.abs(velocities[..., 1]).max() <= RELATIVE_TOLERANCE * scale
        is_pursuit = len(names) > 1 and any(map(self.is_prescribed, names))
        trajectory = self.variant.lab_trajectory
        # The velocity jumps at a landing, which is no part of the problem, but the height is continuous.
        has_landed = (landing := trajectory.first("landing")) and landing.time < 0.999 * trajectory.duration
        if has_landed and len(names) == 1:
            overlays |= {"trails": not is_straight, "graphs": (GraphSpec((f"{names[0]}.height",)),)}
        elif not is_straight:
            overlays["trails"] = True
            # The path itself answers a question about a distance.
            is_about_path = all(question.unit == "m" for question in self.questions)
            if has_variation(speeds, scale) and len(names) == 1 and not is_about_path:
                overlays["graphs"] = (GraphSpec((f"{names[0]}.velocity_x", f"{names[0]}.velocity_y")),)
        elif is_horizontal and (not has_variation(speeds, scale) or is_pursuit):
            overlays["graphs"] = (GraphSpec(tuple(f"{name}.x" for name in names)),)
        elif has_variation(speeds, scale):
            overlays["graphs"] = (GraphSpec(tuple(f"{name}.velocity" for name in names)),)
        return overlays
