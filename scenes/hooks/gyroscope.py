"""Drawing of the gyroscope's wheel, axle and stand as solids."""

from typing import cast

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.core.solids import (
    FaceSet,
    connect_rings,
    draw_solid,
    lift_profile,
    make_caps,
    make_circle_profile,
    make_sides,
)
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.layout.scene_hooks import SceneHooks
from mechanim.graphics.scene_graph.geometry import Rect, make_rounded_polygon, to_xy
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, VisibilityNode, make_fill
from mechanim.graphics.sprites.colors import compute_sprite_colors
from mechanim_physics.systems.gyroscope.parameters import GyroscopeParameters
from mechanim_physics.systems.gyroscope.visuals import (
    GYROSCOPE_PROJECTION,
    compute_axle_frames,
    compute_stand_height,
    enlarge_wheel,
)
from mechanim_physics.trajectory.array_types import Array, PlanarArray

_VIEW_DIRECTION = np.cross(GYROSCOPE_PROJECTION.real, GYROSCOPE_PROJECTION.imag)
_UPRIGHT_AXES = GYROSCOPE_PROJECTION[[2, 0, 1]]  # of a solid whose z axis is vertical
_RIM_FRACTION = 0.86  # inner ÷ outer radius
_BASE_FRACTION = 0.42  # radius of the base ÷ the larger of the arm and the wheel's radius


class _GyroscopeHooks(SceneHooks):
    def compute_extents(self, variant: SolvedVariant) -> list[Extent]:
        parameters = _get_parameters(variant)
        axes = compute_axle_frames(variant.lab_trajectory) @ GYROSCOPE_PROJECTION
        rim = lift_profile(make_circle_profile(1.04 * parameters.radius, vertex_count=24), parameters.arm)
        base_radius = _BASE_FRACTION * max(parameters.arm, parameters.radius)
        height = compute_stand_height(parameters, variant.lab_trajectory)
        base = lift_profile(make_circle_profile(base_radius), -height - 0.15 * base_radius) @ _UPRIGHT_AXES
        return [Extent(Rect.from_points(to_xy(np.append(axes @ rim.T, base))))]

    def draw_backdrop(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        parameters, theme = _get_parameters(variant), variant.view_model.theme
        radius = _BASE_FRACTION * max(parameters.arm, parameters.radius)
        top = -compute_stand_height(parameters, variant.lab_trajectory)
        prism = make_circle_profile(radius), top - 0.15 * radius, top
        faces = [
            FaceSet.from_faces(make_sides(*prism), theme.ground),
            FaceSet.from_faces(make_caps(*prism), theme.blend_with_background(theme.outline, 0.5)),
        ]
        return [GroupNode(draw_solid(faces, _make_upright_basis(viewport))).set_name("base")]

    def draw_solids(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        parameters, theme = _get_parameters(variant), variant.view_model.theme
        arm, size = parameters.arm, max(parameters.arm, parameters.radius)
        frames = viewport.state.map(lambda state: compute_axle_frames(variant.lab_trajectory.at(state.times)))
        bases = frames.map(
            lambda axes: np.insert(
                axes @ GYROSCOPE_PROJECTION * viewport.scale, 0, viewport.complex_to_screen(0j), 1
            )
        )
        half_thickness = min(0.07 * parameters.radius, 0.3 * arm)
        metal = compute_sprite_colors(viewport.colors[0], theme).metal
        post_rings = [
            lift_profile(make_circle_profile(fraction * size, vertex_count=12), z)
            for fraction, z in ((0.05, -compute_stand_height(parameters, variant.lab_trajectory)), (0.018, 0))
        ]
        post = [FaceSet.from_faces(connect_rings(*post_rings), theme.outline)]

        def draw_axle(start: float, end: float) -> list[SceneNode]:
            prism = make_circle_profile(0.024 * size, vertex_count=12), start, end
            return draw_solid([FaceSet.from_faces([*make_sides(*prism), *make_caps(*prism)], metal)], bases)

        def draw_inner_parts() -> list[SceneNode]:
            pivot = make_rounded_polygon(viewport.origin[None, :2], 0.05 * size * viewport.scale)
            return [
                *draw_solid(post, _make_upright_basis(viewport)),
                *draw_axle(0, arm - half_thickness),
                make_fill(pivot, theme.text),
            ]

        def draw_outer_parts() -> list[SceneNode]:
            return draw_axle(arm + half_thickness, arm + half_thickness + 0.16 * size)

        *wheel, arrow_faces = _build_wheel(variant, viewport, half_thickness)
        spin_arrows = [arrow_faces] if parameters.spin else []
        # The wheel's plane separates the two groups, so the side that faces the camera is drawn last.
        is_facing = frames.frames[:, 2] @ _VIEW_DIRECTION > 0
        return [
            VisibilityNode(draw_inner_parts(), is_facing),
            VisibilityNode(draw_outer_parts(), ~is_facing),
            GroupNode(draw_solid(wheel, bases)).set_name("top"),
            GroupNode(draw_solid(spin_arrows, bases)).set_background(),
            VisibilityNode(draw_outer_parts(), is_facing),
            VisibilityNode(draw_inner_parts(), ~is_facing),
        ]


def _get_parameters(variant: SolvedVariant) -> GyroscopeParameters:
    return enlarge_wheel(cast(GyroscopeParameters, variant.solution.evaluator.parameters))


def _make_upright_basis(viewport: Viewport) -> PlanarArray:
    return np.append(viewport.complex_to_screen(0j), _UPRIGHT_AXES * viewport.scale)


def _build_wheel(variant: SolvedVariant, viewport: Viewport, half_thickness: float) -> list[FaceSet]:
    """Return the wheel about the z axis, then its spin arrows. Its web is muted, as vectors lie on it."""
    parameters, theme = _get_parameters(variant), variant.view_model.theme
    colors = compute_sprite_colors(viewport.colors[0], theme)
    span = parameters.arm - half_thickness, parameters.arm + half_thickness
    outer, inner = (make_circle_profile(fraction * parameters.radius) for fraction in (1, _RIM_FRACTION))
    web_color = theme.blend_with_background(colors.fill, 0.3)
    return [
        *([FaceSet.from_faces(make_sides(inner[::-1], *span), colors.shade)] * parameters.hollow),
        FaceSet.from_faces(make_caps(inner, *span), web_color, 0.45 if parameters.hollow else 1),
        FaceSet.from_faces(make_sides(outer, *span), colors.shade),
        FaceSet.from_faces(
            make_caps(np.concatenate([outer, outer[:1], inner[:1], inner[::-1]]), *span), colors.fill
        ),
        FaceSet.from_faces(_make_spin_arrows(parameters, span), colors.fill, 0.4),
    ]


def _make_spin_arrows(parameters: GyroscopeParameters, span: tuple[float, float]) -> list[Array]:
    """Return a curved arrow on each face of the wheel, in the direction of the spin."""
    arc = np.exp(1j * np.linspace(-0.9, 0.6, 12))
    head = np.array([0.76, 0.63 * np.exp(0.36j), 0.52]) * arc[-1]
    profile = parameters.radius * np.concatenate([0.665 * arc, head, 0.615 * arc[::-1]])
    return make_caps(1j * (profile if parameters.spin > 0 else profile[::-1].conj()), *span)


HOOKS = _GyroscopeHooks()
