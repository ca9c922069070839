"""Shapes of a custom system. A point is (x, y), in meters.

A solve creates each shape up to a million times, and a frozen dataclass takes four times as long to create.
"""

from dataclasses import dataclass
from typing import ClassVar

from mechanim_physics.trajectory.array_types import Point
from mechanim_physics.visuals.decorations import Ground, StrokeStyle


@dataclass(slots=True)
class Ball:
    """A point mass at the point `at`. `radius` affects only the drawing, and defaults to suit the motion."""

    name: str
    mass: float
    at: Point
    radius: float | None = None


@dataclass(slots=True)
class Stick:
    """A uniform, rigid rod."""

    name: str
    mass: float
    start: Point
    end: Point


@dataclass(slots=True)
class Connector:
    """A drawn line from `start` to `end`, each a body's name or a fixed point. It exerts no force."""

    start: Point | str
    end: Point | str
    stroke_style: ClassVar[StrokeStyle]


class Cord(Connector):
    """A `Connector` that is drawn straight."""

    stroke_style = "cord"


class Spring(Connector):
    """A `Connector` that is drawn as a coil."""

    stroke_style = "coil"


CustomShape = Ball | Stick | Connector | Ground
