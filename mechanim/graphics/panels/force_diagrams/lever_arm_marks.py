"""The lever arms in the free-body diagram of a rigid body. Points are x + iy."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from mechanim.analysis.tracks import hold_track
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.annotations.label_placement import PROXIMITY_OFFSET_COSTS, Annotation
from mechanim.graphics.core.flow_layout import TextItem
from mechanim.graphics.panels.force_diagrams.body import PIVOT_RADIUS, DiagramBody
from mechanim.graphics.panels.force_diagrams.marks import (
    LANE_GAP,
    MIN_PARALLEL_COSINE,
    DashedLine,
    Marks,
    make_thin_arrow,
    project_vectors,
)
from mechanim.text.templates import TextSpan
from mechanim_physics.trajectory.array_types import Mask, PlanarArray


@dataclass(frozen=True, eq=False)
class LeverArmMarks:
    drawn_body: DiagramBody
    arrows: Mapping[int, Arrow]  # by the force's index
    is_visible: Mask
    color: str
    text_size: float

    def _is_covered(self, vector: complex) -> bool:
        """Return whether a force's arrow initially lies along `vector` from the origin."""
        return any(
            abs(arrow.tails[0] - self.drawn_body.origin) < PIVOT_RADIUS
            and (vector / arrow.directions[0]).real > MIN_PARALLEL_COSINE * abs(vector)
            for arrow in self.arrows.values()
        )

    def _select_lever_arm_side(self, index: int) -> PlanarArray:
        """Return the normal to the rod on whose side fewer forces cross the lever arm of force `index`."""
        arrow = self.arrows[index]
        span = (arrow.tails[0] - self.drawn_body.origin) or 1
        balance = sum(
            (other.directions[0] / arrow.directions[0]).real
            for other in self.arrows.values()
            if 0.02 < ((other.tails[0] - self.drawn_body.origin) / span).real < 0.98
        )
        return np.asarray(arrow.directions if balance < -0.5 else -arrow.directions)

    def generate_marks(self) -> Iterator[Marks]:
        """Yield each lever arm that has a symbol of its own: from the pivot to the force's line of action."""
        body = self.drawn_body.free_body
        origins = hold_track(np.full(len(self.is_visible), self.drawn_body.origin))
        levels: dict[bool, float] = {}
        arms = [item for item in body.lever_arms.descriptions.items() if item[1].needs_mark]
        for index, arm in sorted(arms, key=lambda item: np.abs(body.lever_arms.offsets[:, item[0]]).max()):
            arrow, points = self.arrows[index], self.drawn_body.track_points(index)
            is_visible = arrow.is_visible & self.is_visible
            feet = points.map(
                lambda point, vector: point + project_vectors(self.drawn_body.origin - point, vector),
                arrow.head_track.map(np.subtract, arrow.tail_track),
            )
            offsets, normals = np.zeros(len(is_visible), complex), -arrow.directions
            if (
                self.drawn_body.is_rod and np.abs(feet.frames - points.frames).max() < 0.2
            ):  # it would lie along the rod
                normals = self._select_lever_arm_side(index)
                side = bool((normals / (feet.frames - self.drawn_body.origin + 1e-12)).imag.sum() > 0)
                levels[side] = levels.get(side, -0.22) + 0.58
                offsets = normals * levels[side]
            elif self._is_covered(feet.frames[0] - self.drawn_body.origin):
                normals = arrow.directions
                offsets = LANE_GAP * normals
            starts, ends = (track.map(np.add, hold_track(offsets)) for track in (origins, feet))
            color = self.color  # so that it does not look like a force
            symbol = body.mass_symbol._replace(runs=(TextSpan(arm.distance, True),))
            # The label is in the widest gap between the forces that cross the line.
            tails = np.array([other.tails[0] for other in self.arrows.values()])
            crossings = ((tails - starts.frames[0]) / ((ends.frames[0] - starts.frames[0]) or 1)).real
            edges = np.unique([0, 1, *crossings.clip(0, 1)])
            widest = int(np.diff(edges).argmax())
            fraction = float(edges[widest : widest + 2].mean())
            targets = starts.map(lambda start, end, fraction=fraction: start + fraction * (end - start), ends)
            label = Annotation(
                TextItem(symbol, color).measure_block(math.inf, self.text_size),
                targets,
                normals,
                0.07,
                is_visible,
                color,
                PROXIMITY_OFFSET_COSTS,
            )
            yield make_thin_arrow(targets, starts, is_visible, color)
            yield make_thin_arrow(targets, ends, is_visible, color)._replace(
                labels=[label], dashed_lines=[DashedLine(points, ends, is_visible)]
            )
