"""The setting, such as a cliff or a balloon, from which a body that starts in the air is launched."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mechanim_physics.schema.body_styles import get_look
from mechanim_physics.schema.look_catalog import LOOKS
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.visuals.decorations import PolylineDecoration
from mechanim_physics.systems.mechanism.visuals.ground_materials import select_ground_material
from mechanim_physics.trajectory.array_types import PlanarArray, to_xyz
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import AnnotationAnchor, LengthAnchor
from mechanim_physics.visuals.buildings import Building
from mechanim_physics.visuals.decorations import Decoration, Material, Outline, PoseLookup, StrokeStyle
from mechanim_physics.visuals.setting_keywords import (
    SettingKind,
    find_setting_kind,
    has_motion_verb,
    has_water_landing,
)
from mechanim_physics.visuals.shapes import BodyShape
from mechanim_physics.visuals.visual_model import VisualModel

_RESISTANCE_KINDS = {"drag", "air"}
_FLIGHT_FORCE_KINDS = {"gravity", *_RESISTANCE_KINDS}
_MIN_THROW_HEIGHT, _MAX_THROW_HEIGHT = 0.8, 3.0  # m
_THROWER_HEIGHT = 1.75  # m
# In heights of the thrower.
_MIN_HAND_HEIGHT, _MAX_HAND_HEIGHT, _MAX_THROWN_SIZE = 0.85, 1.06, 0.3
_CORNER_TOLERANCE = 0.4  # of a body's half height, by which it may overlap the edge as it leaves
_EDGE_GAP = 0.25  # of a body's half width, where it falls past the face
# Of a cliff's width. They center the height's dimension, after a launch sideways or a fall past the face.
_LAUNCH_INSET, _FALL_INSET = 0.35, 0.55
# By kind: the minimum half length in half widths of the load, and the half length in widths of a cliff.
_AIRCRAFT_SIZES = {
    SettingKind.PLANE: (3.0, 0.4),
    SettingKind.HELICOPTER: (3.0, 0.3),
    SettingKind.BALLOON: (1.4, 0.18),
}
# In widths from the edge and heights of a cliff. The face is undercut, so that no falling body meets it.
_CLIFF_POINTS = np.array(
    [0.16, 0.16 + 0.14j, 0.11 + 0.27j, 0.11 + 0.46j, 0.05 + 0.57j, 0.05 + 0.78j, 0.9j, 1j, 1 + 1j, 1]
)
_SAMPLE_COUNT = 400


@dataclass(frozen=True, eq=False)
class LaunchSetting(Decoration):
    """Scenery behind the launch point, which the drawn body never enters. It is no physical surface."""

    kind: SettingKind
    body_name: str
    height: float  # m
    side: float  # the sign of x toward the flight
    width: float  # m, of a cliff or a table
    path: PlanarArray  # m, of the body's drawn center
    shape: BodyShape
    material: Material
    drift: complex  # m/s, the velocity of an aircraft

    def fit_to_bodies(self, shapes: Mapping[str, BodyShape], offsets: Mapping[str, complex]) -> Decoration:
        return replace(self, shape=shapes[self.body_name], path=self.path + offsets[self.body_name])

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        half_size = complex(*self.shape.vertices.max(axis=0) + self.shape.corner_radius)
        if self.kind == SettingKind.THROWER:
            return self._compute_thrower_outlines(half_size)
        if self.kind == SettingKind.NONE:
            return []
        if self.kind in _AIRCRAFT_SIZES:
            return [self._compute_aircraft_outline(half_size, poses)]
        if self.kind == SettingKind.BRIDGE:
            return self._compute_bridge_outlines()
        edge, width = self._compute_edge_x(half_size), self.width
        if self.kind == SettingKind.CLIFF:
            corners = edge - self.side * width * _CLIFF_POINTS.real + 1j * self.height * _CLIFF_POINTS.imag
            return [self._make_outline("setting", list(corners))]
        if self.kind in (SettingKind.ROOF, SettingKind.WINDOW):
            extra_floor_count = int(self.kind == SettingKind.WINDOW)
            building = Building(edge, self.side, width, self.height, 0.0, extra_floor_count, self.material)
            return building.compute_outlines(poses)
        thickness = self.height / 14
        legs = [
            self._make_box(edge - self.side * inset, thickness, 0.0, self.height - thickness)
            for inset in (thickness, width - 2 * thickness)
        ]
        return [*legs, self._make_box(edge, width, self.height - thickness, self.height)]

    def _compute_aircraft_outline(self, half_size: complex, poses: PoseLookup) -> Outline:
        load_factor, width_factor = _AIRCRAFT_SIZES[self.kind]
        half_length = max(load_factor * half_size.real, width_factor * self.width)
        look = LOOKS[self.kind]
        belly_depth = half_length * (
            0.2 if self.kind == SettingKind.PLANE else look.half_height / look.half_width
        )
        centers = self.path[0] + 1j * (half_size.imag + belly_depth) + self.drift * poses.times
        ends = centers[:, None] + np.array([0, self.side * half_length])
        return Outline("aircraft", to_xyz(ends)[..., :2], look=self.kind)

    def _compute_bridge_outlines(self) -> list[Outline]:
        """Return an arch bridge behind the plane of the flight, centered on the launch point."""
        angles = np.linspace(0, np.pi, 33)
        arch = 1.05 * np.cos(angles) + 0.9j * np.sin(angles)
        corners = np.array([-1.2, -1.2 + 1j, 1.2 + 1j, 1.2, *arch])
        points = self.path[0].real + self.width * corners.real + 1j * self.height * corners.imag
        return [self._make_outline("backdrop", list(points))]

    def _compute_thrower_outlines(self, half_size: complex) -> list[Outline]:
        """Return a person who is enlarged with the body, or nothing if the body would still be too large."""
        hand = self.path[0] - self.side * half_size.real
        proportionate_height = min(16 * half_size.imag, hand.imag / _MIN_HAND_HEIGHT)
        height = max(_THROWER_HEIGHT, proportionate_height, hand.imag / _MAX_HAND_HEIGHT)
        if 2 * half_size.imag > _MAX_THROWN_SIZE * height:
            return []
        rear = hand.real - self.side * height / 2
        return [self._make_outline("thrower", [hand, rear, rear + 1j * height])]

    def _compute_edge_x(self, half_size: complex) -> float:
        """Return the x in m of the farthest edge that the body clears."""
        distances = self.side * (self.path.real - self.path[0].real)
        heights = (self.path.imag - self.height) / half_size.imag
        if self.kind == SettingKind.WINDOW:  # the wall continues above the body
            heights = np.zeros(len(heights))
        half_widths = (
            np.sqrt(1 - heights.clip(0, 1) ** 2) if self.shape.is_circular else np.ones(len(heights))
        )
        half_widths *= half_size.real * (1 if distances.any() else 1 + _EDGE_GAP)
        limits = (distances - half_widths)[heights < 1 - _CORNER_TOLERANCE]
        return float(self.path[0].real + self.side * limits.min(initial=0.0))

    def _make_box(self, edge: float, width: float, bottom: float, top: float) -> Outline:
        corners = np.array([edge, edge - self.side * width]).repeat(2) + 1j * np.array(
            [bottom, top, top, bottom]
        )
        return self._make_outline("setting", list(corners))

    def _make_outline(self, stroke_style: StrokeStyle, points: list[complex]) -> Outline:
        return Outline(stroke_style, to_xyz(np.array(points))[:, :2], material=self.material)

    def orient_anchor(self, anchor: AnnotationAnchor) -> AnnotationAnchor:
        """Return `anchor`, moved clear of the flight and the thrower if it marks the launch height."""
        if not (isinstance(anchor, LengthAnchor) and anchor.key == f"{self.body_name}.height"):
            return anchor
        if self.kind == SettingKind.THROWER:
            return anchor._replace(
                offset_direction=complex(self.side), is_inline=bool(np.ptp(self.path.real))
            )
        anchor = anchor._replace(offset_direction=complex(-self.side))
        if self.kind == SettingKind.TABLE:  # at its far end
            shift = self.side * self.width
            return anchor._replace(start=anchor.start - shift, end=anchor.end - shift, clearance=0.0)
        if self.kind in (*_AIRCRAFT_SIZES, SettingKind.BRIDGE, SettingKind.NONE):
            return anchor
        return anchor._replace(
            clearance=(_LAUNCH_INSET if np.ptp(self.path.real) else _FALL_INSET) * self.width
        )


def add_launch_setting(
    builder: ModelBuilder, trajectory: Trajectory, visuals: VisualModel, wording: str
) -> VisualModel:
    """Return `visuals` with the setting that `wording` or the name of a part mentions."""
    wording = "\n".join([wording, *builder.parts])
    setting = _build_launch_setting(builder, trajectory, visuals, wording)
    if not setting:
        return visuals
    has_water = has_water_landing(wording)
    decorations = (
        replace(line, material="water")
        if has_water
        and isinstance(line, PolylineDecoration)
        and line.stroke_style == "slab"
        and np.isinf(line.points[0])
        else line
        for line in visuals.decorations
    )
    return replace(
        visuals,
        decorations=(*decorations, setting.assign_to_part(setting.kind)),
        annotation_anchors=tuple(map(setting.orient_anchor, visuals.annotation_anchors)),
    )


def _build_launch_setting(
    builder: ModelBuilder, trajectory: Trajectory, visuals: VisualModel, wording: str
) -> LaunchSetting | None:
    """Return the setting of bodies that start in free flight at one height over a bare floor, if any."""
    bodies = list(builder.bodies.values())
    height = bodies[0].layout.height
    terrain = builder.terrain
    if (
        not (height and terrain.floor and builder.environment.in_plane_gravity)
        or terrain.static_surfaces
        or terrain.boundaries
        or builder.relations.connectors
        or any(other.layout.height != height or not _is_in_flight(other, trajectory) for other in bodies)
    ):
        return None
    state = visuals.apply_display_transform(trajectory).at(
        np.linspace(0, 1, _SAMPLE_COUNT) ** 2 * trajectory.duration
    )
    paths = state.positions @ (1, 1j, 0)
    side = -1.0 if (paths[-1] - paths[0]).real.sum() < 0 else 1.0
    body = min(bodies, key=lambda other: side * paths[0, other.index].real)
    path = np.asarray(paths[:, body.index], complex)
    velocity = complex(state.velocities[0, body.index] @ (1, 1j, 0))
    kind = _select_kind(body, height, velocity, wording)
    if (side * (paths.real - paths[0].real)).min() < -1e-6 * height:
        return None
    width = (
        0.8 * height
        if kind == SettingKind.TABLE
        else 0.62 * max(float(np.ptp(path.imag)), height, float(np.ptp(path.real)) / 2)
    )
    width = max(width, 3 * body.visual.half_width)
    shape = body.visual.to_appearance().shape
    material = "" if kind == SettingKind.TABLE else select_ground_material(builder)
    return LaunchSetting(
        kind,
        body.name,
        height,
        side,
        width,
        path,
        shape,
        "" if material == "water" else material,
        velocity if kind == SettingKind.PLANE or has_motion_verb(wording) else 0j,
    )


def _is_in_flight(body: BodySpec, trajectory: Trajectory) -> bool:
    """Return whether `body` is a projectile at the start, as opposed to an aircraft or a skydiver."""
    kinds = {force.kind for force in trajectory.forces_on(body.name) if force.vector[0].any()}
    is_skydiver = body.visual.sprite == "person" and not kinds.isdisjoint(_RESISTANCE_KINDS)
    is_aircraft = body.visual.is_airborne and not get_look(body.visual.sprite).is_projectile
    return kinds <= _FLIGHT_FORCE_KINDS and not (
        body.is_prescribed or body.length or is_skydiver or is_aircraft
    )


def _select_kind(body: BodySpec, height: float, velocity: complex, wording: str) -> SettingKind:
    """Return the setting in `wording`, if it fits a launch from `height` (m) at `velocity` (m/s)."""
    kind = find_setting_kind(wording, re.findall("[a-z]+", f"{body.name} {body.visual.sprite}".lower()))
    if kind == SettingKind.THROWER:
        is_possible = _MIN_THROW_HEIGHT <= height <= _MAX_THROW_HEIGHT and body.visual.sprite != "person"
        return kind if is_possible else SettingKind.NONE
    return SettingKind.NONE if kind == SettingKind.PLANE and not velocity.real else kind
