"""Drawing of the road with its car, and of the rotor's drum."""

import math
from functools import cache
from typing import cast

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.solids import (
    FaceSet,
    draw_solid,
    make_caps,
    make_circle_profile,
    make_planar_polygon,
    make_sides,
)
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.layout.scene_hooks import SceneHooks
from mechanim.graphics.scene_graph.geometry import Rect, make_segments, to_xy
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, make_fill, make_stroke
from mechanim.graphics.sprites.colors import SpriteColors, compute_sprite_colors
from mechanim.graphics.world.materials import get_material_colors
from mechanim_physics import Trajectory
from mechanim_physics.systems.turning.parameters import TurningParameters
from mechanim_physics.systems.turning.visuals import RoadGeometry, project_rotor_rims
from mechanim_physics.trajectory.array_types import UP_VECTOR, Array, PlanarArray
from mechanim_physics.visuals.perspective import ROAD_PROJECTION

# Side profiles of the car, counterclockwise. x is forward, y is up, and the unit is half its length.
_BODY_PROFILE = np.array(
    [-0.96 + 0.12j, 0.96 + 0.12j, 1 + 0.3j, 0.9 + 0.42j, 0.5 + 0.48j, -0.94 + 0.48j, -1 + 0.3j]
)
_CABIN_PROFILE = np.array([-0.78 + 0.48j, 0.48 + 0.48j, 0.16 + 0.78j, -0.54 + 0.78j])
_WINDOW_PROFILES = (
    np.array([-0.13 + 0.51j, 0.36 + 0.51j, 0.13 + 0.73j, -0.13 + 0.73j]),
    np.array([-0.66 + 0.51j, -0.21 + 0.51j, -0.21 + 0.73j, -0.5 + 0.73j]),
)
_BODY_HALF_WIDTH, _CABIN_HALF_WIDTH, _WHEEL_RADIUS = 0.45, 0.4, 0.21
_TAIL_LAMP_COLOR = "#E0313F"
_DRUM_PANEL_COUNT = 12


class _TurningHooks(SceneHooks):
    def compute_extents(self, variant: SolvedVariant) -> list[Extent]:
        parameters = _get_parameters(variant)
        if parameters.kind == "conical_pendulum":
            return []
        if parameters.kind == "rotor":
            return [Extent(Rect.from_points(to_xy(np.concatenate(project_rotor_rims(parameters.radius)))))]
        road = RoadGeometry(parameters, variant.lab_trajectory)
        points = [road.project_ring(1), road.project_ring(-1), road.project_base(), road.section]
        return [Extent(Rect.from_points(to_xy(np.concatenate(points))))]

    def draw_backdrop(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        parameters, theme = _get_parameters(variant), variant.view_model.theme
        if parameters.kind == "rotor":
            return [GroupNode(_draw_drum(parameters.radius, viewport, theme)).set_name("drum")]
        if parameters.kind == "bend":
            road = RoadGeometry(parameters, variant.lab_trajectory)
            section = GroupNode(_draw_section(road, viewport, theme)).set_name("section")
            return [_draw_road(road, viewport, theme).set_name("road"), *[section] * bool(section.children)]
        return []

    def draw_solids(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        parameters = _get_parameters(variant)
        if parameters.kind != "bend":
            return []
        size = RoadGeometry(parameters, variant.lab_trajectory).car_half_length * viewport.scale
        start = variant.lab_trajectory
        direction = math.copysign(1, np.cross(start.positions[0, 0], UP_VECTOR) @ start.velocities[0, 0])

        def compute_basis(state: Trajectory) -> PlanarArray:
            centers = variant.lab_trajectory.at(state.times).positions[:, 0]
            outward = centers * (1, 0, 1) / np.hypot(centers[:, :1], centers[:, 2:])
            normal = 1j * parameters.slope_direction
            up = normal.real * outward + normal.imag * UP_VECTOR
            forward = np.cross(outward, UP_VECTOR) * direction
            axes = np.stack([forward, up, np.cross(forward, up)], axis=1) @ ROAD_PROJECTION
            return np.column_stack([viewport.complex_to_screen(centers @ ROAD_PROJECTION), size * axes])

        car = _build_car(compute_sprite_colors(viewport.colors[0], variant.view_model.theme))
        return [GroupNode(draw_solid(car, viewport.state.map(compute_basis))).set_name("car")]


def _get_parameters(variant: SolvedVariant) -> TurningParameters:
    return cast(TurningParameters, variant.solution.evaluator.parameters)


@cache
def _build_car(colors: SpriteColors) -> tuple[FaceSet, ...]:
    hubs = [x + 1j * _WHEEL_RADIUS for x in (-0.58, 0.6)]
    tires = [make_circle_profile(_WHEEL_RADIUS, hub, 14) for hub in hubs]
    body_sides = make_sides(_BODY_PROFILE, -_BODY_HALF_WIDTH, _BODY_HALF_WIDTH)
    cabin_sides = make_sides(_CABIN_PROFILE, -_CABIN_HALF_WIDTH, _CABIN_HALF_WIDTH)
    screens = [face.mean(axis=0) + 0.82 * (face - face.mean(axis=0)) for face in cabin_sides[1::2]]
    lamp_spans = ((-0.41, -0.22), (0.22, 0.41))

    def make_decals(profiles: list[PlanarArray], half_width: float) -> list[Array]:
        return [face for profile in profiles for face in make_caps(profile, -half_width, half_width)]

    layers = [
        (
            [
                face
                for tire in tires
                for span in ((-0.46, -0.26), (0.26, 0.46))
                for face in make_sides(tire, *span)
            ],
            colors.dark,
        ),
        ([*body_sides, *make_decals([_BODY_PROFILE], _BODY_HALF_WIDTH)], colors.shade),
        ([*body_sides[2:6], *cabin_sides[1:]], colors.fill),
        (make_decals([_CABIN_PROFILE], _CABIN_HALF_WIDTH), colors.shade),
        ([*screens, *make_decals(list(_WINDOW_PROFILES), _CABIN_HALF_WIDTH)], colors.glass),
        ([make_sides(_BODY_PROFILE, *span)[2] for span in lamp_spans], colors.white),
        ([make_sides(_BODY_PROFILE, *span)[5] for span in lamp_spans], _TAIL_LAMP_COLOR),
        (make_decals(tires, 0.46), colors.dark),
        (make_decals([make_circle_profile(0.1, hub, 10) for hub in hubs], 0.46), colors.metal),
    ]
    return tuple(FaceSet.from_faces(faces, color) for faces, color in layers)


def _draw_road(road: RoadGeometry, viewport: Viewport, theme: Theme) -> SceneNode:
    """Return the infield, the embankment and the road, whose dashed center line is the circle's path."""
    asphalt, grass = get_material_colors("road", theme), get_material_colors("grass", theme)
    inner, center, outer = (viewport.complex_to_screen(road.project_ring(side)) for side in (-1, 0, 1))
    base = viewport.complex_to_screen(road.project_base())
    front = slice(len(outer) // 2, None) if outer[1].imag > outer[0].imag else slice(len(outer) // 2 + 1)
    embankment = make_planar_polygon(np.concatenate([outer[front], base[front][::-1]]))
    marking_color = theme.blend_with_background(theme.text, 0.55)
    return GroupNode(
        [
            make_fill(make_planar_polygon(inner), theme.blend_with_background(grass.fill, 0.6)),
            make_fill(make_planar_polygon(np.concatenate([outer, inner[::-1]])), asphalt.fill),
            make_stroke(make_segments(to_xy(center[:-1:2]), to_xy(center[1::2])), marking_color, 2.5),
            make_fill(embankment, theme.ground),
            make_stroke(make_planar_polygon(outer), asphalt.edge, 2.5),
        ]
    ).set_background()


def _draw_section(road: RoadGeometry, viewport: Viewport, theme: Theme) -> list[SceneNode]:
    """Return the cross section of a banked road at its true angle, with the car seen from behind."""
    if not len(road.section):
        return []
    foot, top, _ = corners = viewport.complex_to_screen(road.section)
    across = (top - foot) / abs(top - foot) * math.copysign(1, (top - foot).real)
    basis = np.array([foot + 0.62 * (top - foot), 0, 1j * across, across])
    basis[1:] *= road.section_car_size * viewport.scale
    return [
        make_fill(make_planar_polygon(corners), theme.ground),
        make_stroke(make_segments(*to_xy([foot, top])), get_material_colors("road", theme).edge, 4),
        *draw_solid(_build_car(compute_sprite_colors(viewport.colors[0], theme)), basis),
    ]


def _draw_drum(radius: float, viewport: Viewport, theme: Theme) -> list[SceneNode]:
    """Return the floor and the back wall. The front wall is cut away."""
    top, bottom = map(viewport.complex_to_screen, project_rotor_rims(radius))
    if top[1].imag < top[0].imag:
        top, bottom = top[::-1], bottom[::-1]
    step = len(top) // 2 // _DRUM_PANEL_COUNT
    panels = [
        make_planar_polygon(
            np.concatenate([top[start : start + step + 1], bottom[start : start + step + 1][::-1]])
        )
        for start in range(0, _DRUM_PANEL_COUNT * step, step)
    ]
    interior = [
        make_fill(make_planar_polygon(bottom), theme.blend_with_background(theme.outline, 0.12)),
        make_fill(np.vstack(panels), theme.ground),
        make_fill(np.vstack(panels[::2]), theme.outline, 0.12),
        make_stroke(make_planar_polygon(bottom), theme.blend_with_background(theme.outline, 0.6), 3),
    ]
    ends = [0, len(top) // 2]
    return [
        GroupNode(interior).set_background(),
        make_stroke(make_segments(to_xy(top[ends]), to_xy(bottom[ends])), theme.outline, 4),
        make_stroke(make_planar_polygon(top), theme.outline, 5),
    ]


HOOKS = _TurningHooks()
