"""Perspective view of the road, the conical pendulum and the rotor."""

import cmath
import math
from dataclasses import replace
from functools import partial

import numpy as np

from mechanim_physics.systems.turning.parameters import TurningParameters
from mechanim_physics.trajectory.array_types import UP_VECTOR, PlanarArray
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import (
    AngleAnchor,
    AnnotationAnchor,
    LabelAnchor,
    LengthAnchor,
    make_friction_anchors,
)
from mechanim_physics.visuals.perspective import (
    ROAD_PROJECTION,
    ProjectedPolyline,
    build_perspective_model,
    build_section_view,
    make_cone_outline,
    project_circle,
    project_points,
)
from mechanim_physics.visuals.shapes import Box, Disc
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

ROTOR_DEPTH_FRACTION = 0.6  # from the rider's initial height down to the floor, ÷ radius
_MIN_ROAD_FRACTION = 0.36  # drawn width ÷ radius, unless the car skids
_RADIUS_DIRECTION = np.array([0.8, 0, 0.6])  # oblique, as the car is on the x axis at each half lap
_SECTION_FRACTION = 1.9  # length of the cross section's slope ÷ radius


class RoadGeometry:
    """The drawn road, and under it the cross section of a banked one. Points are x + iy, in m."""

    def __init__(self, parameters: TurningParameters, trajectory: Trajectory) -> None:
        self._radius = radius = parameters.radius
        width = (
            parameters.width
            if trajectory.first("slip")
            else max(parameters.width, _MIN_ROAD_FRACTION * radius)
        )
        self._edge_offset = width / 2 * parameters.slope_direction
        self.car_half_length = min(0.25 * radius, max(0.7 * width, 0.14 * radius))
        self.bottom = float(self.project_base().imag.min())
        # From behind, the axis is on the right, as in the free-body diagram.
        angle = abs(parameters.slope_angle)
        rise = _SECTION_FRACTION * radius / (1 + math.sin(angle) ** 2) * cmath.exp(1j * angle)
        rise = complex(-math.copysign(rise.real, parameters.bank), rise.imag)
        self.section_car_size = 0.42 * radius
        height = max(rise.imag, 0.62 * rise.imag + self.section_car_size * 0.9 * abs(rise.real / rise))
        foot = -rise.real / 2 + 1j * (self.bottom - height - 0.14 * radius)
        # The foot of the slope, its top, and the right angle.
        self.section = foot + np.array([0, rise, rise.real] if parameters.bank else [], complex)

    def project_ring(self, side: int) -> PlanarArray:
        """Project the inner edge, the center line or the outer edge, for a `side` of −1, 0 or 1."""
        offset = side * self._edge_offset
        return project_circle(self._radius + offset.real, offset.imag, ROAD_PROJECTION)

    def project_base(self) -> PlanarArray:
        """Project the foot of the outer wall."""
        depth = abs(self._edge_offset.imag) + 0.03 * self._radius
        return project_circle(self._radius + self._edge_offset.real, -depth, ROAD_PROJECTION)


def project_rotor_rims(radius: float) -> list[PlanarArray]:
    """Return the projected top and bottom rims of a rotor of `radius` (m)."""
    return [project_circle(1.12 * radius, height * radius) for height in (0.7, -ROTOR_DEPTH_FRACTION - 0.42)]


def _build_value_anchors(
    parameters: TurningParameters, position: complex, direction: complex
) -> list[LabelAnchor]:
    symbols = {"speed": "v", "period": "T", "spin": r"\omega"}
    anchors = [
        *(LabelAnchor(key, position, direction, symbol=symbol) for key, symbol in symbols.items()),
        *make_friction_anchors("", parameters.is_field_set("static_friction"), position, direction),
    ]
    # No fixed point is near the moving body, so these values are listed.
    return [anchor._replace(is_on_request=True) for anchor in anchors]


def build_visuals(parameters: TurningParameters, trajectory: Trajectory) -> VisualModel:
    build_model = {"bend": _build_bend, "conical_pendulum": _build_pendulum, "rotor": _build_rotor}[
        parameters.kind
    ]
    section_transform = partial(_build_section, is_as_drawn=parameters.kind != "bend")
    return replace(build_model(parameters, trajectory), section_transform=section_transform)


def _build_bend(parameters: TurningParameters, trajectory: Trajectory) -> VisualModel:
    road = RoadGeometry(parameters, trajectory)
    rim = complex(parameters.radius * _RADIUS_DIRECTION @ ROAD_PROJECTION)
    # The infield of a small track has no room for a value.
    anchors: list[AnnotationAnchor] = [LengthAnchor("radius", 0j, rim, 0j, is_value_listed=True)]
    if parameters.bank:
        foot, top, corner = map(complex, road.section)
        start = cmath.phase(corner - foot)
        end = start + cmath.phase((top - foot) / (corner - foot))
        anchors.append(AngleAnchor("bank", foot, start, end, is_value_listed=True))
    x = 0.75 * parameters.radius * bool(parameters.bank)
    anchors += [
        anchor._replace(symbol="v_0") if anchor.key == "speed" and trajectory.first("slip") else anchor
        for anchor in _build_value_anchors(parameters, complex(x, road.bottom), -1j)
    ]
    appearance = BodyAppearance(Disc(0.9 * road.car_half_length), is_hidden=True)
    return replace(
        build_perspective_model(appearance, (), axes=ROAD_PROJECTION),
        annotation_anchors=tuple(anchors),
        has_enlarged_bodies=True,
    )


def _build_pendulum(parameters: TurningParameters, trajectory: Trajectory) -> VisualModel:
    radius, length = parameters.radius, parameters.length
    top = complex(project_points(length * math.cos(parameters.slope_angle) * UP_VECTOR))
    circle = project_circle(radius)
    decorations = [
        ProjectedPolyline("veil", make_cone_outline(top, circle)),
        ProjectedPolyline("level", circle),
        ProjectedPolyline("slab", top + length * np.array([0.2, -0.2])),
        ProjectedPolyline("level", np.array([-radius, top, 0])),
        ProjectedPolyline(
            "cord",
            lambda times: np.column_stack(
                [top + 0 * times, project_points(trajectory.at(times).positions[:, 0])]
            ),
            "string",
        ),
    ]
    # The length and the angle are marked on the initial position of the string.
    is_derived = not parameters.is_field_set("radius")
    rim = complex(project_points(radius * _RADIUS_DIRECTION))
    anchors: tuple[AnnotationAnchor, ...] = (
        LengthAnchor("radius", 0j, rim, 0j, is_value_listed=is_derived, is_always_shown=True),
        LabelAnchor("length", (top - radius) / 2, 1j * (top + radius), symbol="L", is_required=True),
        AngleAnchor("angle", top, -math.pi / 2, cmath.phase(-radius - top), is_always_shown=True),
        *_build_value_anchors(parameters, 1j * float(circle.imag.min()), -1j),
    )
    appearance = BodyAppearance(Disc(length / 14), "ball")
    return replace(build_perspective_model(appearance, decorations), annotation_anchors=anchors)


def _build_rotor(parameters: TurningParameters, trajectory: Trajectory) -> VisualModel:
    radius = parameters.radius
    top, floor = project_rotor_rims(radius)
    floor_center = 1j * float(floor[0].imag)
    anchors: tuple[AnnotationAnchor, ...] = (
        LengthAnchor("radius", floor_center, complex(floor[0]), 0j),
        *_build_value_anchors(parameters, 1j * float(floor.imag.min()), -1j),
    )
    axis = ProjectedPolyline("level", np.array([floor_center, 1j * top[0].imag]))
    appearance = BodyAppearance(Box(0.17 * radius, 0.42 * radius), "person")
    return replace(build_perspective_model(appearance, [axis]), annotation_anchors=anchors)


def _build_section(trajectory: Trajectory, is_as_drawn: bool) -> Trajectory:
    """Return `trajectory` in the vertical plane through the body.

    The axis is on the right, or if `is_as_drawn`, on the side on which the perspective view has it.
    """

    def project_state(state: Trajectory) -> Trajectory:
        horizontal_positions = state.positions[:, 0] * (1, 0, 1)
        if is_as_drawn:
            horizontal_positions *= np.where(horizontal_positions[:, :1] > 0, -1, 1)
        return build_section_view(
            state, -horizontal_positions / np.linalg.norm(horizontal_positions, axis=1, keepdims=True)
        )

    return trajectory.apply_transform(project_state)
