"""Drawn objects that are not bodies, such as the ground or a cord. Lengths are in m."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from mechanim_physics.trajectory.array_types import Array, Point
from mechanim_physics.visuals.shapes import BodyShape

StrokeStyle = Literal[
    "ground",
    "walls",
    "level",
    "axis",
    "guide",
    "cord",
    "coil",
    "pin",
    "joint",
    "slab",  # a fixed surface, filled on the right-hand side of its points
    "solid",
    "setting",  # drawn as a solid, but no body touches it
    "backdrop",  # a faint solid behind the plane of motion
    "window",  # of a building
    "thrower",  # a person; her hand, then the bottom and the top of a line behind her
    "aircraft",  # the one that drops a load; its center, then its nose
    "liquid",
    "rail",
    "rough",
    "bar",
    "hand",
    "belt",
    "veil",  # a faint region that a motion sweeps
    "patch",  # the part of a surface that has its own friction
    "spool",  # the axle on which a rope is wound
    "mount",  # a bracket, from its base to its pin
    "spoke",  # a thin member of a structure, on which text may lie
    "gondola",  # the closed outline of a seat on a Ferris wheel
    "trestle",  # a strut under a rail
    "plane",  # the ground seen from above, which fills the viewport
    "band",  # a river or a road seen from above, unbounded; its two points span its width
    "disc",  # a table top seen from above; its center, then a point on its rim
]
Material = Literal[
    "", "water", "ice", "snow", "road", "railway", "grass", "sand", "wood", "air_track", "belt"
]
_PLATE_FRACTION = 0.14  # of a spring's relaxed length, for half the height of the plate at its free end


class PoseLookup(NamedTuple):
    """Accessors to the poses and signals at `times`, from which a decoration computes its outlines."""

    get_center: Callable[[str], Array]  # (time, xy), of the body with this name
    get_angle: Callable[[str], Array]
    get_signal: Callable[[str, str], Array]  # by part and name; zeros if there is no such signal
    times: Array


class Outline(NamedTuple):
    stroke_style: StrokeStyle
    points: Array  # (point, xy), or (time, point, xy) if animated. A coordinate may be infinite.
    name: str = ""  # key of the outline's label, if any
    material: Material = ""
    is_foreground: bool = False  # whether it is drawn in front of the bodies
    look: str = ""  # of an "aircraft", a key of `LOOKS`
    part_name: str = ""  # of the part that it draws, which the drawing code fills in

    @property
    def is_animated(self) -> bool:
        return self.points.ndim == 3


class Winding(NamedTuple):
    """The end of a single-span rope that is wound on a body."""

    rope_name: str
    body_name: str
    other_body_name: str  # at the other end, or "" for an anchor or a hand
    is_held: bool  # whether the other end is a hand


@dataclass(frozen=True, eq=False)
class Decoration(ABC):
    """A drawn object that is not a body. Its outlines are drawn under the name `part_name`."""

    part_name: str = field(default="", kw_only=True, compare=False)

    def assign_to_part(self, name: str) -> Decoration:
        """Return this decoration with `name` as its `part_name`, unless it has one."""
        return self if self.part_name else replace(self, part_name=name)

    @abstractmethod
    def compute_outlines(self, poses: PoseLookup) -> list[Outline]: ...

    def recede(self, distance: float) -> Decoration:
        """Return this decoration moved away from the bodies by `distance` (m), if it confines them."""
        return self

    def fit_to_bodies(self, shapes: Mapping[str, BodyShape], offsets: Mapping[str, complex]) -> Decoration:
        """Return this decoration fitted to the enlarged `shapes` and initial `offsets` (m), by name."""
        return self

    def list_windings(self) -> list[Winding]:
        """Return the ends of this decoration that are wound on a body."""
        return []

    def scale_windings(self, body_name: str, factor: float) -> Decoration:
        """Return this decoration with its wrap radius on `body_name` multiplied by `factor`."""
        return self


@dataclass(frozen=True)
class PivotMarker(Decoration):
    x: float
    y: float
    name: str = ""

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        return [Outline("pin", np.array([(self.x, self.y)], float), self.name)]


@dataclass(frozen=True)
class Ground(Decoration):
    """A half-plane, filled below y = `top`."""

    top: float
    left: float = -math.inf
    right: float = math.inf
    material: Material = ""

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        corners = [
            (self.left, self.top),
            (self.left, -math.inf),
            (self.right, -math.inf),
            (self.right, self.top),
        ]
        return [Outline("ground", np.array(corners), material=self.material)]

    def recede(self, distance: float) -> Decoration:
        return replace(self, top=self.top - distance)


@dataclass(frozen=True)
class ReferenceLine(Decoration):
    """A horizontal line at height `y`, which bodies do not collide with."""

    y: float

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        return [Outline("level", np.array([(-math.inf, self.y), (math.inf, self.y)]))]


@dataclass(frozen=True)
class BoundaryWalls(Decoration):
    """A rectangular enclosure with its lower left corner at the origin."""

    width: float
    height: float
    margin: float = 0.0  # by which each wall is drawn farther out

    def recede(self, distance: float) -> Decoration:
        return replace(self, margin=self.margin + distance)

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        size = np.add((self.width, self.height), 2 * self.margin)
        return [Outline("walls", np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size - self.margin)]


@dataclass(frozen=True)
class ReleasedSpring(Decoration):
    """A level coil on one body's right face, which another body compresses until they separate."""

    name: str
    body_names: tuple[str, str]  # from left to right
    half_widths: tuple[float, float]
    relaxed_length: float

    def fit_to_bodies(self, shapes: Mapping[str, BodyShape], offsets: Mapping[str, complex]) -> Decoration:
        left, right = (
            float(shapes[name].vertices[:, 0].max() + shapes[name].corner_radius) for name in self.body_names
        )
        return replace(self, half_widths=(left, right))

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        left, right = map(poses.get_center, self.body_names)
        lengths = (right[:, 0] - left[:, 0] - sum(self.half_widths)).clip(0, self.relaxed_length)
        start = np.column_stack([left[:, 0] + self.half_widths[0], np.minimum(left, right)[:, 1]])
        end = start + np.outer(lengths, (1, 0))
        plate = end[:, None] + np.outer((-1, 1), (0, _PLATE_FRACTION * self.relaxed_length))
        return [Outline("coil", np.stack([start, end], axis=1), self.name), Outline("bar", plate)]


@dataclass(frozen=True)
class ConnectorLine(Decoration):
    """A massless cord or spring. Each end is a fixed point or the name of a body."""

    start: Point | str
    end: Point | str
    stroke_style: StrokeStyle

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        ends = [
            poses.get_center(end) if isinstance(end, str) else np.array(end, float)
            for end in (self.start, self.end)
        ]
        return [Outline(self.stroke_style, np.stack(np.broadcast_arrays(*ends), axis=-2))]
