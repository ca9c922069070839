"""The axes of the figure's free-body diagrams, which the second law of a derivation uses too."""

from functools import cache

import numpy as np

from mechanim.analysis.diagrams.free_bodies.free_body import FreeBody
from mechanim.analysis.diagrams.vectors import build_force_overlays
from mechanim.analysis.tracks import Track
from mechanim.analysis.variants import SolvedVariant
from mechanim.derivation.sampling.runs import Node
from mechanim_physics.trajectory.array_types import Array, PlanarArray

_FRAME_COUNT = 60  # over the whole run, since a diagram chooses its axes for each phase of the motion
_ANGLE_TOLERANCE = 1e-5  # rad


class DiagramAxes:
    def __init__(self, variant: SolvedVariant, breakpoint_times: Array) -> None:
        self._variant = variant
        trajectory = variant.diagram_trajectory
        node_times = np.repeat(breakpoint_times, 2)
        times = np.append(node_times, np.linspace(0, trajectory.duration, _FRAME_COUNT))
        indices = np.arange(len(times))
        is_before = (indices < len(node_times)) & (indices % 2 == 0) & (times > 0)
        self._frames = trajectory.at(times.clip(max=trajectory.duration), before=is_before)
        self._get_axes = cache(self._compute_axes)

    def find_axis_sign(self, direction: complex, body: int, node: Node) -> int:
        """Return 1 or −1 if the diagram of `body` has the axis ±`direction` at `node`, and otherwise 0."""
        ratios = self._get_axes(body)[:, 2 * node.time_index + node.is_after] / direction
        return int(np.sign(ratios.real[np.abs(ratios.imag) < _ANGLE_TOLERANCE].sum()))

    def build_diagram(self, body: int) -> FreeBody | None:
        """Return the diagram of `body`, whose first frames are the nodes, or None if it has none."""
        variant, frames = self._variant, self._frames
        names = [entry.name for entry in frames.bodies]
        name = variant.lab_trajectory.bodies[body].name
        forces = build_force_overlays(variant, names.index(name)) if name in names else []
        return FreeBody(variant, Track(lambda _: frames), names.index(name), forces) if forces else None

    def _compute_axes(self, body: int) -> PlanarArray:
        """Return the unit axes, shape (xy, frame). A body that has no diagram has upright ones."""
        variant, frames = self._variant, self._frames
        if (diagram := self.build_diagram(body)) is None:
            return np.outer([1, 1j], np.ones(len(frames.times)))
        axes = np.array([diagram.x_axis, diagram.y_axis])
        if variant.lab_trajectory.is_spatial:  # in a derivation, x points away from the axis of rotation
            return np.where(frames.positions[:, diagram.body_index, 0] < 0, -axes.conjugate(), axes)
        return axes
