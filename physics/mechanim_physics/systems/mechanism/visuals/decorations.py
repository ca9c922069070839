"""Decorations that give the outlines of surfaces, ropes, springs and struts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from mechanim_physics.multibody.constraints.ropes import Attachment, compute_common_tangent
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.visuals.decorations import (
    Decoration,
    Material,
    Outline,
    PoseLookup,
    StrokeStyle,
    Winding,
)

_MIN_STEEP_SINE = 0.7  # of a span whose hand can reach a ceiling or a floor
_SAMPLE_FRACTIONS = np.linspace(0, 1, 17)
_UNIT_CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 25))


def _to_xy_points(planar: PlanarArray) -> Array:
    return np.stack([planar.real, planar.imag], axis=-1)


@dataclass(frozen=True)
class PolylineDecoration(Decoration):
    """A polyline that is static, or that moves with `body_name`. A slab is on its right-hand side."""

    stroke_style: StrokeStyle
    points: tuple[complex, ...]
    body_name: str = ""
    name: str = ""  # of the part whose label is anchored here
    material: Material = ""
    is_foreground: bool = False

    @classmethod
    def from_points(
        cls, stroke_style: StrokeStyle, points: Iterable[complex], body_name: str = "", name: str = ""
    ) -> Self:
        return cls(stroke_style, tuple(map(complex, points)), body_name, name)

    def compute_outlines(self, pose_lookup: PoseLookup) -> list[Outline]:
        points = _to_xy_points(np.array(self.points))
        return [
            Outline(
                self.stroke_style,
                points + pose_lookup.get_center(self.body_name)[:, None] if self.body_name else points,
                self.name,
                self.material,
                is_foreground=self.is_foreground
                or (bool(self.body_name) and self.stroke_style in ("rough", "patch")),
            )
        ]


@dataclass(frozen=True)
class BeltDecoration(Decoration):
    """A reference point on a conveyor belt, whose displacement shows the belt's travel."""

    speed: float

    def compute_outlines(self, pose_lookup: PoseLookup) -> list[Outline]:
        return [Outline("belt", np.outer(pose_lookup.times, (self.speed, 0))[:, None])]


class ConnectorEndpoint(NamedTuple):
    """The drawn position of an `Attachment`, relative to the drawn center of its body."""

    body_name: str
    offset: complex
    arm: complex = 0j
    wrap_radius: float = 0.0

    @classmethod
    def from_attachment(cls, attachment: Attachment) -> Self:
        if isinstance(body := attachment.body, BodySpec):
            return cls(
                body.name, attachment.offset - body.display_offset, attachment.arm, attachment.wrap_radius
            )
        return cls("", attachment.offset)

    def compute_positions(self, pose_lookup: PoseLookup) -> PlanarArray:
        """Return the positions in m at `pose_lookup.times`, shape (time,)."""
        if not self.body_name:
            return np.full(len(pose_lookup.times), self.offset)
        return np.asarray(
            pose_lookup.get_center(self.body_name) @ (1, 1j)
            + self.offset
            + self.arm * np.exp(1j * pose_lookup.get_angle(self.body_name))
        )


@dataclass(frozen=True)
class RopeDecoration(Decoration):
    """A rope that wraps around its pulleys and sags when it is slack."""

    name: str
    endpoints: tuple[ConnectorEndpoint, ...]
    stroke_style: StrokeStyle
    hand_index: int | None = None  # 0 or −1, if an end is the hand
    spool_indices: tuple[int, ...] = ()  # of the ends that are wound on an axle inside a body's rim
    hand_heights: tuple[float, float] = (-np.inf, np.inf)  # m; at a limit, the rope runs through the hand
    dash_length: float = 0.0  # m; if positive, dashes continue the rope in place of a hand

    def compute_outlines(self, pose_lookup: PoseLookup) -> list[Outline]:
        centers = [end.compute_positions(pose_lookup) for end in self.endpoints]
        if self.hand_index is not None:
            centers[self.hand_index] = self._compute_hand_positions(centers, pose_lookup)
        scale = np.where(pose_lookup.get_signal(self.name, "cut") > 0.5, 0.0, 1.0)[:, None]
        spans = []
        directions = []
        for index, (start, end) in enumerate(pairwise(self.endpoints)):
            length, direction = compute_common_tangent(
                centers[index + 1] - centers[index] + 1e-300, end.wrap_radius - start.wrap_radius
            )
            slack = pose_lookup.get_signal(self.name, f"slack {index}").clip(0)
            spans.append(
                _compute_sag_curve(
                    centers[index] - 1j * start.wrap_radius * direction, length, direction, slack
                )
            )
            directions.append(direction)
        curves = [spans[0]]
        for index, end in enumerate(self.endpoints[1:-1], 1):
            wrap_sign = np.sign(end.wrap_radius)
            wrap_angle = wrap_sign * (
                (wrap_sign * np.angle(directions[index] / directions[index - 1]) + 0.5) % (2 * np.pi) - 0.5
            )
            arc_directions = directions[index - 1][:, None] * np.exp(
                1j * wrap_angle[:, None] * _SAMPLE_FRACTIONS
            )
            curves += [centers[index][:, None] - 1j * end.wrap_radius * arc_directions, spans[index]]
        points = np.hstack(curves)
        # A cut rope collapses to the point at which it was anchored.
        anchor_point = points[
            :, 0 if not self.endpoints[0].body_name or self.endpoints[-1].body_name else -1, None
        ]
        outlines = [
            Outline(
                self.stroke_style,
                _to_xy_points(anchor_point + (points - anchor_point) * scale),
                self.name,
                is_foreground=bool(self.spool_indices),
            )
        ]
        for index in self.spool_indices:
            rim = centers[index][:, None] + self.endpoints[index].wrap_radius * _UNIT_CIRCLE
            outlines.append(Outline("spool", _to_xy_points(rim), is_foreground=True))
        if self.hand_index is not None:
            grip = points[:, [0, 1] if self.hand_index == 0 else [-1, -2]]
            outlines += self._compute_free_end_outlines(grip, scale)
        return outlines

    def _compute_free_end_outlines(self, grip: PlanarArray, scale: Array) -> list[Outline]:
        """`grip` has the rope's end and its neighbor, shape (time, 2). `scale` is 0 once the rope is cut."""
        if not self.dash_length:
            return [Outline("hand", _to_xy_points(grip), self.name)]
        end = grip[:, :1]
        step = self.dash_length * scale * np.exp(1j * np.angle(end - grip[:, 1:]))
        return [Outline("cord", _to_xy_points(end + step * [index, index + 1])) for index in (1, 3)]

    def list_windings(self) -> list[Winding]:
        if len(self.endpoints) > 2:
            return []
        first, last = self.endpoints
        return [
            Winding(self.name, end.body_name, other.body_name, self.hand_index is not None)
            for end, other in ((first, last), (last, first))
            if end.wrap_radius
        ]

    def scale_windings(self, body_name: str, factor: float) -> Decoration:
        endpoints = [
            end._replace(wrap_radius=factor * end.wrap_radius) if end.body_name == body_name else end
            for end in self.endpoints
        ]
        if self.hand_index is not None:  # the hand's offset is from the drum's center
            hand = endpoints[self.hand_index]
            endpoints[self.hand_index] = hand._replace(offset=factor * hand.offset)
        return replace(self, endpoints=tuple(endpoints))

    def _compute_hand_positions(self, centers: list[PlanarArray], pose_lookup: PoseLookup) -> PlanarArray:
        """Return the hand's positions, which follow the adjacent endpoint plus the rope that it unwinds."""
        is_first = self.hand_index == 0
        neighbor_index, hand_index = (1, 0) if is_first else (-2, -1)
        end = self.endpoints[neighbor_index]
        offset = self.endpoints[hand_index].offset
        _, direction = compute_common_tangent(
            -offset if is_first else offset, end.wrap_radius if is_first else -end.wrap_radius
        )
        if len(self.endpoints) == 2:  # a rope that unwinds runs through the hand, so that the drum is large
            return np.asarray(centers[neighbor_index] + offset)
        angles = pose_lookup.get_angle(end.body_name)
        positions = centers[neighbor_index] + offset + direction * end.wrap_radius * angles
        outward = -direction if is_first else direction
        if abs(outward.imag) > _MIN_STEEP_SINE:
            positions += outward * (positions.imag.clip(*self.hand_heights) - positions.imag) / outward.imag
        distances = ((positions - centers[neighbor_index]) / outward).real
        min_distance = min((offset / outward).real, abs(end.wrap_radius) + 0.35 * abs(offset))
        return np.asarray(positions + outward * (min_distance - distances).clip(0))


def _compute_sag_curve(
    start: PlanarArray, length: Array, direction: PlanarArray, slack: Array
) -> PlanarArray:
    """Return a parabola about `slack` longer than its chord, shape (time, point).

    The parabola sags downward, or if the chord is vertical, sideways and with more slack downward.
    """
    depth = np.minimum(np.sqrt(3 * length * slack / 8 + slack**2 / 4), 0.6 * (length + slack))
    sag_direction = -1j * direction * np.where(direction.real < -COINCIDENCE_TOLERANCE, -1, 1)
    sag_direction = np.exp(1j * np.angle(sag_direction - 1.2j * slack / (length + slack + 1e-300)))
    return np.asarray(
        start[:, None]
        + np.outer(length * direction, _SAMPLE_FRACTIONS)
        + np.outer(depth * sag_direction, 4 * _SAMPLE_FRACTIONS * (1 - _SAMPLE_FRACTIONS))
    )


@dataclass(frozen=True)
class SpringDecoration(Decoration):
    """A coil between two bodies' faces. A compression spring lies along `direction` and ends in a plate."""

    name: str
    endpoints: tuple[ConnectorEndpoint, ConnectorEndpoint]
    max_length: float | None = None  # m; None unless it is a compression spring
    direction: complex = 1 + 0j
    plate_half_width: float = 0.0  # m

    def compute_outlines(self, pose_lookup: PoseLookup) -> list[Outline]:
        start, end = (endpoint.compute_positions(pose_lookup) for endpoint in self.endpoints)
        if self.max_length is None:
            return [Outline("coil", _to_xy_points(np.column_stack([start, end])), self.name)]
        end = start + self.direction * (
            self.max_length + pose_lookup.get_signal(self.name, "stretch").clip(max=0)
        )
        plate = end[:, None] + 1j * self.direction * self.plate_half_width * np.array([-1, 1])
        return [
            Outline("coil", _to_xy_points(np.column_stack([start, end])), self.name),
            Outline("bar", _to_xy_points(plate)),
        ]


@dataclass(frozen=True)
class StrutDecoration(Decoration):
    """A straight, massless bar or cable between two endpoints."""

    endpoints: tuple[ConnectorEndpoint, ConnectorEndpoint]
    stroke_style: StrokeStyle = "bar"
    is_foreground: bool = False

    def compute_outlines(self, pose_lookup: PoseLookup) -> list[Outline]:
        return [
            Outline(
                self.stroke_style,
                _to_xy_points(
                    np.column_stack([end.compute_positions(pose_lookup) for end in self.endpoints])
                ),
                is_foreground=self.is_foreground,
            )
        ]
