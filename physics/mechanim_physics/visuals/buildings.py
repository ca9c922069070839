"""A building with windows, from which a body is launched. Lengths are in m."""

from dataclasses import dataclass, replace

import numpy as np

from mechanim_physics.visuals.decorations import Decoration, Material, Outline, PoseLookup, StrokeStyle

_FLOOR_COUNT, _WINDOW_COLUMN_COUNT = 5, 4  # below the launch height


@dataclass(frozen=True)
class Building(Decoration):
    """A building whose face is at x = `edge`, with its roof or a sill at `height` above `base`."""

    edge: float
    side: float  # the sign of x toward the flight
    width: float
    height: float
    base: float = 0.0
    extra_floor_count: int = 0  # above `height`
    material: Material = ""

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        floor_height, pitch = self.height / (_FLOOR_COUNT + 0.4), self.width / (_WINDOW_COLUMN_COUNT + 0.5)
        windows = [
            self._make_box(
                "window",
                pitch * (column + 0.5),
                pitch / 2,
                floor_height * (row + 0.4),
                floor_height * (row + 0.95),
            )
            for row in range(_FLOOR_COUNT + self.extra_floor_count)
            for column in range(_WINDOW_COLUMN_COUNT)
        ]
        top = self.height + self.extra_floor_count * floor_height
        return [*windows, self._make_box("setting", 0.0, self.width, 0.0, top)]

    def recede(self, distance: float) -> Decoration:
        return replace(self, base=self.base - distance)

    def _make_box(self, style: StrokeStyle, inset: float, width: float, bottom: float, top: float) -> Outline:
        xs = self.edge - self.side * np.array([inset, inset + width]).repeat(2)
        ys = self.base + np.array([bottom, top, top, bottom])
        return Outline(style, np.column_stack([xs, ys]), material=self.material)
