"""The drawing layers of a viewport, from back to front, and their extents."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from mechanim.analysis.asked_values import Magnitude
from mechanim.analysis.concealment import Concealment
from mechanim.analysis.diagrams.orbits import compute_sweep_interval, find_orbits
from mechanim.analysis.givens.event_captions import format_event_captions, is_measurement_relevant
from mechanim.analysis.givens.planets import is_circular_orbit_given
from mechanim.analysis.states.collisions import find_collision
from mechanim.analysis.states.track_moments import list_ghost_times
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import Track, sample_trajectory
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.system_defaults import EventDimensionSpec
from mechanim.graphics.annotations.label_placement import LabelPlacer
from mechanim.graphics.annotations.measurements import Measurement
from mechanim.graphics.core.text import TextBlock
from mechanim.graphics.core.viewport import Extent, Viewport, compute_view_axes
from mechanim.graphics.layout.ghost_visibility import hide_covered_ghosts, list_ghost_obstacles
from mechanim.graphics.layout.scene_hooks import SceneHooks
from mechanim.graphics.layout.state_arrows import InitialArrow, StateArrowSet
from mechanim.graphics.layout.viewport_labels import ViewportLabels
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.nodes import (
    ProceduralNode,
    SceneNode,
    TransformNode,
    TranslationNode,
    VisibilityNode,
    group_by_name,
    make_stroke,
)
from mechanim.graphics.world import bodies, connectors, decorations, particles, scenery, terrain
from mechanim.graphics.world.fragments import join_fragments
from mechanim.graphics.world.ghosts import draw_default_ghosts, draw_strobes
from mechanim.graphics.world.grid import GridLines, LabelGap, compute_grid_lines, compute_ring_lines
from mechanim.graphics.world.highlights.orbits import draw_foci, draw_sectors
from mechanim.graphics.world.highlights.overlaps import OverlapNode
from mechanim.graphics.world.trails import draw_flight_paths, draw_orbit_paths, draw_rim_trails, draw_trails
from mechanim.text.numbers import round_time_up
from mechanim_physics import InputError
from mechanim_physics.measures import center_of_mass
from mechanim_physics.trajectory.array_types import Mask
from mechanim_physics.visuals.decorations import Outline

_DEFAULT_STROBE_COUNT = 14
_MAX_STROBE_COUNT = 200
_SURFACE_STYLES = ("slab", "solid", "rail")


class ViewportLayers:
    """The drawing state that all variants share, so that they are comparable: scales, colors and extents."""

    def __init__(
        self,
        variants: Sequence[SolvedVariant],
        timeline: Timeline,
        hooks: SceneHooks,
        text_size: float,
        is_compact: bool,
    ) -> None:
        """If `is_compact`, arrows are short."""
        view_model = variants[0].view_model
        self._overlaid_variants = [variant for variant in variants if variant.is_overlaid]
        self._variants = variants
        self._timeline = timeline
        self._text_size = text_size
        self.show = view_model.show
        self.theme = view_model.theme
        self.axes = compute_view_axes(view_model.show.view)
        self.is_lab_frame = variants[0].frame_weights is None
        self.arrows = StateArrowSet(variants, timeline, self.axes, text_size, is_compact)
        self.labels = {
            variant.variant_index: ViewportLabels(variant, timeline, text_size) for variant in variants
        }
        self.inset = hooks.make_inset(variants)
        self._hooks = hooks
        self.max_color_speed = None
        if any(appearance.is_backdrop for variant in variants for appearance in variant.appearances):
            for key in ("foci", "equal_areas", "center_of_mass"):
                if getattr(self.show, key):
                    raise InputError.at(
                        f"show.{key}", f"{key} lies outside the planet's close_up. Remove one."
                    )
        if self.show.color_by == "speed":
            if not any(particles.find_particle_indices(variant.lab_trajectory) for variant in variants):
                raise InputError.at("show.color_by", "this colors a crowd, and these few bodies are not one.")
            self.max_color_speed = max(
                particles.compute_max_color_speed(variant.in_reference_frame, view_model.number_style)
                for variant in variants
            )
        duration = max(variant.lab_trajectory.duration for variant in variants)
        self.strobe_interval = self.show.strobes
        if self.strobe_interval == math.inf:
            self.strobe_interval = round_time_up(duration / _DEFAULT_STROBE_COUNT)
        elif 0 < self.strobe_interval < duration / _MAX_STROBE_COUNT:
            raise InputError.at(
                "show.strobes",
                f"{self.strobe_interval:g} s is over {_MAX_STROBE_COUNT} images. "
                f"Give at least {duration / _MAX_STROBE_COUNT:.2g} s.",
            )
        self.sweep_interval = compute_sweep_interval(variants[0])

    @cached_property
    def scene_extents(self) -> list[Extent]:
        """The extents of the bodies and the scenery, without their annotations."""
        return [
            extent
            for variant in self._variants
            for extent in self._compute_solid_extents(variant)
            + _sweep_extents(
                variant, terrain.compute_terrain_extents(variant.visuals, variant.lab_display_trajectory)
            )
            + _compute_block_extents(variant)
        ]

    @cached_property
    def extents(self) -> list[Extent]:
        return self.scene_extents + [
            extent
            for variant in self._variants
            for extent in self._occupied_extents[variant.variant_index]
            + self.labels[variant.variant_index].compute_extents()
        ]

    @cached_property
    def _occupied_extents(self) -> dict[int | None, list[Extent]]:
        """The extents of the solid objects and their arrows, by the index of a variant."""
        return {
            variant.variant_index: self._compute_solid_extents(variant) + self.arrows.compute_extents(variant)
            for variant in self._variants
        }

    def build_measurements(self, variant: SolvedVariant) -> list[Measurement]:
        """Return the event measurements. There are none in a moving frame, or for overlaid variants."""
        specs = (
            variant.view_model.system_defaults.marks if self.is_lab_frame and not variant.is_overlaid else []
        )
        return [
            Measurement(
                spec.kind,
                event,
                *format_event_captions(variant, spec),
                self._find_hidden_frames(variant, spec),
                self._text_size,
            )
            for spec in specs
            if (event := variant.lab_trajectory.first(spec.event))
            and spec.label not in variant.view_model.empty_labels
            and (
                {spec.label, spec.result} & set(self.show.marks)
                if self.show.is_field_set("marks")
                else is_measurement_relevant(variant, spec)
            )
            and (spec.kind == "height" or np.ptp(variant.lab_trajectory.positions[..., 0]))
        ]

    def _find_hidden_frames(self, variant: SolvedVariant, spec: EventDimensionSpec) -> Mask:
        """Return the frames that hide a measurement; up to the last pause for a custom result label."""
        if spec.label in variant.view_model.explicit_labels and variant.format_label(spec.label).masked_runs:
            return ~self._timeline.is_answered
        length = Magnitude.from_value(variant.solution.evaluator.trajectory.results[spec.result] or 0.0, "m")
        return Concealment(variant, self._timeline).find_frames_asking_for(length)

    def _compute_solid_extents(self, variant: SolvedVariant) -> list[Extent]:
        lab_extents = terrain.compute_pin_extents(
            variant.visuals, variant.lab_display_trajectory
        ) + self._hooks.compute_extents(variant)
        if self.show.about:
            lab_extents.append(
                Extent(Rect.from_points([self.show.about]), Rect(0, 0, 0, 0).with_margin(bodies.HALO_RADIUS))
            )
        return (
            bodies.compute_body_extents(variant.display_trajectory, variant.appearances)
            + particles.compute_particle_extents(variant.visuals, variant.in_reference_frame, self.axes)
            + _sweep_extents(variant, lab_extents)
        )

    def draw_layers(
        self, variant: SolvedVariant, viewport: Viewport, step: float, labels: Sequence[TextBlock]
    ) -> dict[str, Sequence[SceneNode]]:
        """Return each layer's nodes by name, back to front, so that variants can be interleaved."""
        show = self.show
        theme = self.theme
        solid_outlines, dashed_outlines = self._partition_outlines(variant)
        placer = LabelPlacer(
            viewport.rect,
            len(viewport.frames.times),
            viewport.timeline.frame_rate,
            theme.background,
            viewport.timeline.static_frames,
        )
        measurements = zip(self.build_measurements(variant), labels, strict=True)
        measurement_nodes = [
            node
            for measurement, label in measurements
            for node in measurement.draw_nodes(
                label, viewport, placer, self._compute_occupied_rect(variant, viewport, solid_outlines), theme
            )
        ]
        lab_origins = viewport.state.map(lambda state: variant.compute_lab_origin(state.times))
        lines: Track[list[Outline]] = Track(lambda _: [])
        if _has_lines(solid_outlines):
            lines = sample_trajectory(viewport.timeline, variant.lab_display_trajectory).map(
                partial(decorations.compute_outlines, variant.visuals)
            )
        outlines = lines if lines.frames else Track(lambda _: solid_outlines)

        def draw_in_lab_frame(draw_nodes: Callable[[Viewport], list[SceneNode]]) -> Sequence[SceneNode]:
            """Return the result of `draw_nodes` at rest in the lab, and so moving in any other frame."""
            static_nodes = draw_nodes(viewport)
            if self.is_lab_frame or not static_nodes:
                return static_nodes
            return [
                ProceduralNode(
                    lambda instant: draw_nodes(
                        replace(viewport, origin=viewport.to_screen(lab_origins.get_value(instant)))
                    )
                )
            ]

        def draw_terrain(lab_viewport: Viewport) -> list[SceneNode]:
            return group_by_name(
                [*scenery.draw_terrain(solid_outlines, lab_viewport, placer.gaps, theme), *texture_nodes]
            )

        def draw_point_markers(lab_viewport: Viewport) -> list[SceneNode]:
            axis = [lab_viewport.to_screen(np.array([*show.about, 0]))] if show.about else []
            return decorations.draw_pins(solid_outlines, lab_viewport, theme) + [
                TranslationNode([decorations.draw_axis_marker(theme)], position) for position in axis
            ]

        marker = TransformNode(
            [bodies.draw_center_of_mass_marker(theme)], viewport.track_point(center_of_mass)
        )
        has_grid = show.grid and not (variant.is_overlaid and variant.variant_index)
        sectors = find_orbits(variant, "equal_areas") if self.sweep_interval else []
        line_nodes = connectors.draw_lines(lines, viewport, lab_origins, theme)
        # The speckles, patches and treads of a fixed surface are in the group of that surface.
        surface_names = {line.part_name for line in solid_outlines if line.stroke_style in _SURFACE_STYLES}
        surface_names -= {
            line.part_name for line in solid_outlines if line.stroke_style in ("cord", "coil", "bar")
        }
        texture_nodes = [node for node in line_nodes if self.is_lab_frame and node.name in surface_names]
        sprites = join_fragments(bodies.draw_bodies(viewport, theme), viewport, theme)
        layers: dict[str, Sequence[SceneNode]] = {
            "backdrop": self._hooks.draw_backdrop(variant, viewport),
            "grid": [],
            "terrain": draw_in_lab_frame(draw_terrain),
            "dashed_terrain": draw_in_lab_frame(
                lambda lab_viewport: scenery.draw_dashed_terrain(dashed_outlines, lab_viewport, variant.color)
            ),
            "equal_areas": [draw_sectors(orbit, self.sweep_interval, viewport) for orbit in sectors],
            "strobes": self._draw_ghosts(variant, viewport, sprites, line_nodes),
            "orbit_paths": draw_orbit_paths(viewport, show, is_circular_orbit_given(variant)),
            "system_trails": self._hooks.draw_trails(variant, viewport)
            or (draw_flight_paths(viewport, show, theme) if self.is_lab_frame else []),
            "trails": [
                VisibilityNode(draw_trails(viewport, show, theme), viewport.timeline.get_visibility("trails"))
            ]
            if show.trails
            else [],
            "marks": measurement_nodes,
            "connectors": group_by_name(node for node in line_nodes if node not in texture_nodes),
            "particles": [
                particles.ParticleNode(variant.in_reference_frame, viewport, theme, self.max_color_speed)
            ]
            if particles.find_particle_indices(variant.lab_trajectory)
            else [],
            "faces": self._hooks.draw_solids(variant, viewport),
            "bodies": [*sprites, OverlapNode(viewport, theme)],
            "system_fixtures": draw_in_lab_frame(partial(self._hooks.draw_fixtures, variant)),
            "front_connectors": group_by_name(
                connectors.draw_lines(lines, viewport, lab_origins, theme, is_foreground=True)
            ),
            "hands": connectors.draw_hands(lines, viewport, lab_origins, theme),
            "carriers": connectors.draw_carriers(lines, viewport, lab_origins, theme),
            "rim_trails": draw_rim_trails(viewport, show) if show.rim_trail else [],
            "foci": draw_foci(find_orbits(variant, "foci"), viewport, theme) if show.foci else [],
            "pins": [
                *decorations.draw_joints(lines, viewport, lab_origins, theme),
                *draw_in_lab_frame(draw_point_markers),
            ],
            "arrows": [],
            "center_of_mass": [marker] if should_mark_center_of_mass(variant) else [],
        }
        placer.set_scene([node for nodes in layers.values() for node in nodes])
        if ghost_obstacles := list_ghost_obstacles(layers["strobes"]):
            placer.add_obstacles(ghost_obstacles)
        annotations = self.labels[variant.variant_index].draw_labels(viewport, placer, outlines, self.arrows)
        annotation_nodes = [*measurement_nodes, *annotations.marks, *annotations.arrows, *annotations.labels]
        return layers | {
            "strobes": hide_covered_ghosts(
                layers["strobes"], [*annotation_nodes, *line_nodes], viewport, placer.keyframes
            ),
            "grid": [self._draw_grid(viewport, step, solid_outlines, placer.gaps)] if has_grid else [],
            "terrain": draw_in_lab_frame(draw_terrain),  # with the gaps that the labels have added
            "marks": [*measurement_nodes, *annotations.marks],
            "arrows": annotations.arrows,
            "labels": [
                *annotations.labels,
                *(node.label for node in annotations.arrows if isinstance(node, InitialArrow) and node.label),
            ],
        }

    def _draw_ghosts(
        self,
        variant: SolvedVariant,
        viewport: Viewport,
        sprites: Sequence[SceneNode],
        lines: Sequence[SceneNode],
    ) -> list[SceneNode]:
        if self.strobe_interval:
            return draw_strobes(viewport, sprites, self.strobe_interval, self.show.center_of_mass, self.theme)
        has_ghosts = self.is_lab_frame and self.show.view == "side" and not self.show.is_field_set("strobes")
        has_ghosts &= not self.show.tail  # a short trail would not connect a ghost to its body
        has_ghosts &= not variant.view_model.system_defaults.marks  # which have their own position markers
        if not has_ghosts:
            return []
        has_collision_card = self.show.snapshots and len(viewport.frames.bodies) > 1
        if has_collision_card:  # so only a later motion needs a starting point
            collision = find_collision(variant)
            if not collision or collision.has_constant_final_velocities:
                return []
            target = max(viewport.frames.bodies, key=lambda body: body.mass)
            sprites = [sprite for sprite in sprites if sprite.name == target.name]
        return draw_default_ghosts(
            viewport,
            sprites,
            lines,
            self.theme,
            annotated_indices=self.arrows.annotated_indices,
            shows_initial_state=bool(variant.visuals.parts)
            and not (self.show.free_body or has_collision_card),
            has_intermediate_ghosts=not variant.visuals.parts,
            asked_times=list_ghost_times(variant),
        )

    def _partition_outlines(self, variant: SolvedVariant) -> tuple[list[Outline], list[Outline]]:
        """Return the solid outlines, and the dashed ones, which another variant crosses."""
        others = [
            other
            for other in self._overlaid_variants
            if other.visuals.decorations != variant.visuals.decorations
        ]
        solid_outlines = []
        dashed_outlines = []
        for outline in decorations.compute_outlines(variant.visuals, variant.lab_display_trajectory):
            if not any(
                terrain.is_crossed(outline, other.visuals, other.lab_display_trajectory) for other in others
            ):
                solid_outlines.append(outline)
            elif terrain.is_touched(outline, variant.visuals, variant.lab_trajectory):
                dashed_outlines.append(outline)
        return solid_outlines, dashed_outlines

    def _compute_occupied_rect(
        self, variant: SolvedVariant, viewport: Viewport, outlines: Sequence[Outline]
    ) -> Rect:
        """Return the screen bounds of all solid objects, extended down to the lowest ground surface."""
        bounds = viewport.compute_bounds(self._occupied_extents[variant.variant_index])
        grounds = decorations.project_outlines(outlines, "ground", viewport) if self.is_lab_frame else []
        return bounds._replace(bottom=min([bounds.bottom, *(corners[:, 1].max() for corners in grounds)]))

    def _draw_grid(
        self, viewport: Viewport, step: float, outlines: Sequence[Outline], gaps: list[LabelGap]
    ) -> SceneNode:
        if self.show.view != "side":
            return make_stroke(
                compute_ring_lines(viewport, step, center_of_mass(viewport.frames)[-1]), self.theme.grid, 2.2
            )
        boxes = decorations.project_outlines(outlines, "walls", viewport) if self.is_lab_frame else []
        rect = Rect.from_points(boxes[0]) if boxes else viewport.rect
        return GridLines(compute_grid_lines(viewport, rect, step), gaps, self.theme.grid, 1.8)


def should_mark_center_of_mass(variant: SolvedVariant) -> bool:
    """Return whether the marker is requested, or a displayed angular momentum is taken about that point."""
    show = variant.view_model.show
    shows_angular_momentum = any(
        name.endswith("angular_momentum") for name in (*show.bars, *show.displayed_quantities)
    )
    return show.center_of_mass or (shows_angular_momentum and variant.fixed_axis is None)


def _compute_block_extents(variant: SolvedVariant) -> list[Extent]:
    """Return a minimum extent, so that a block with little motion does not fill the frame."""
    blocks = [appearance.shape for appearance in variant.appearances if appearance.shape.is_rectangular]
    has_rod = any(appearance.shape.is_slender for appearance in variant.appearances)
    if not blocks or has_rod or variant.lab_trajectory.is_spatial:
        return []
    size = min(float(np.ptp(shape.vertices, axis=0).min()) for shape in blocks)
    is_visible = [not appearance.is_backdrop for appearance in variant.appearances]
    x, y = Rect.from_points(variant.display_trajectory.positions[:, is_visible]).corners.mean(axis=0).tolist()
    return [Extent(Rect(x - 3.5 * size, y, x + 3.5 * size, y))]


def _sweep_extents(variant: SolvedVariant, extents: list[Extent]) -> list[Extent]:
    """Return the lab-frame `extents`, swept along the lab's motion in the reference frame."""
    if variant.frame_weights is None:
        return extents
    path = Rect.from_points(-(variant.frame_weights @ variant.lab_display_trajectory.positions))
    return [extent._replace(world=Rect(*np.add(extent.world, path).tolist())) for extent in extents]


def _has_lines(outlines: Sequence[Outline]) -> bool:
    return any(
        outline.is_animated or outline.stroke_style in ("cord", "coil", "bar", "rough")
        for outline in outlines
    )
