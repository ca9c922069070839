"""The drawing of a free-body diagram at one zoom. Points are x + iy, and the body's center is the origin."""

import cmath
import math
from functools import cached_property

import numpy as np

from mechanim.analysis.diagrams.vectors import project_to_plane
from mechanim.analysis.tracks import hold_track
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import Element, Layer
from mechanim.animation.sections.forces.canvas import (
    LABEL_WEIGHT,
    Canvas,
    TextCache,
    draw_arrow,
    make_curved_arrow,
)
from mechanim.graphics.annotations.arrow_geometry import (
    ArrowStyle,
    make_styled_outline,
    separate_collinear_arrows,
)
from mechanim.graphics.annotations.obstacles import Obstacle
from mechanim.graphics.panels.force_diagrams.marks import LANE_GAP
from mechanim.graphics.panels.force_diagrams.scale import DiagramScale
from mechanim.graphics.scene_graph.geometry import Rect, make_arc, make_circle, make_segments, to_xy
from mechanim.graphics.scene_graph.nodes import TransformNode, make_fill, make_stroke
from mechanim.graphics.world.bodies import compute_facing, draw_body_sprite
from mechanim.storyboard.sections.forces.diagrams import is_aligned, is_parallel
from mechanim.storyboard.sections.forces.model import (
    AXES_GROUP,
    BODY_GROUP,
    COMPONENTS_GROUP,
    PIVOT_GROUP,
    ROTATION_GROUP,
    TORQUE_GROUPS,
    AngleMark,
    Axis,
    DiagramForce,
    FreeBodyIllustration,
)
from mechanim.text.templates import TextSpan
from mechanim_physics.trajectory.array_types import PlanarArray

# Lengths are in scene units. Those of bodies and forces are for a zoom of 1.
_PARTICLE_HALF_SIZE, _DISC_RADIUS, _BOX_HALF_SIZE, _ROD_HALF_LENGTH = 0.42, 1.0, 1.2, 2.2
_MAX_LENGTH, _MAX_ROD_FORCE_LENGTH, _WEAK_LENGTH = 2.3, 1.5, 0.85
_THIN_WEIGHT = 0.48
_SMALL_TEXT_SCALE = 0.88
_KEY_LENGTH, _ACCELERATION_LENGTH = 0.55, 0.95
_MIN_COMPONENT_EXCESS = 0.18  # beyond a force that covers it
_ANGLE_LABEL_WIDTH, _MIN_LEG_LENGTH = 0.42, 0.7
_MAX_ENCLOSED_WIDTH = 0.4  # of a label inside the arrow of the positive rotation
_MIN_STEEP_ROD_ANGLE = math.radians(58)
_MIN_REPEAT_LENGTH = 1.6  # of an arrow whose angle is marked although an equal one is
_LEVER_ARM_OFFSETS = np.array([0, *(sign * step for step in np.arange(0.3, 2.6, 0.15) for sign in (-1, 1))])
_CORNERS = np.exp(1j * math.pi * np.array([0.25, 0.75, -0.25, -0.75, 0, 1, 0.5, -0.5]))


def draw_pivot(point: complex, color: str) -> Element:
    nodes = [make_fill(make_circle(0.055), color), make_stroke(make_circle(0.15), color, 3)]
    return Element.from_nodes(nodes, Layer.FRONT).with_transform(offset=point)


def draw_acceleration(tail: complex, direction: complex, color: str) -> Element:
    outline = make_styled_outline(tail, _ACCELERATION_LENGTH * direction, ArrowStyle.ACCELERATION)
    return Element.from_nodes([make_fill(outline, color)])


class DiagramDrawing:
    """Each key of the elements starts with its group: "weight/arrow", "components/weight/0/label"."""

    def __init__(
        self,
        illustration: FreeBodyIllustration,
        context: AnimationContext,
        texts: TextCache,
        zoom: float,
        size: complex,
    ) -> None:
        self._diagram, self._context, self._texts, self._zoom = illustration, context, texts, zoom
        self._theme = context.theme.card_theme
        self._guide_color = self._theme.blend_with_background(self._theme.outline, 0.9)
        self._variant = context.example.variants[illustration.variant_index]
        self._frame = self._variant.diagram_trajectory.at(illustration.time, before=illustration.is_before)
        index = illustration.body_indices[0]
        self._shape = self._variant.diagram_appearances[index].shape
        self._orientation = cmath.exp(1j * self._frame.angles[0, index])
        self._is_rod = illustration.is_extended and self._shape.is_slender
        self._forces = {force.name: force for force in illustration.forces if force.vector}
        self._canvas = Canvas(size)

    def draw_elements(self) -> dict[str, Element]:
        diagram, canvas = self._diagram, self._canvas
        self._add_bodies()
        component_arrows = {
            f"{COMPONENTS_GROUP}/{force.name}/{index}": (force, index, *self._add_component(force, index))
            for force in self._forces.values()
            for index in range(len(force.components))
        }
        for name, force in self._forces.items():
            tail, vector = self._tails[name], self._vectors[name]
            arrow = draw_arrow(tail, vector, force.color, self._theme.background)
            canvas.add_arrow(f"{name}/arrow", arrow, tail, vector)
        if diagram.pivot is not None:
            pivot = diagram.pivot * self._scale
            marker = draw_pivot(pivot, self._theme.text)
            canvas.add_element(f"{PIVOT_GROUP}/marker", marker, [Obstacle(pivot, radius=0.16)])
        elif not diagram.is_extended:
            dot = Element.from_nodes([make_fill(make_circle(0.075), self._theme.text)], Layer.FRONT)
            canvas.add_element(f"{BODY_GROUP}/dot", dot)
        self._add_couples()
        for axis in () if self._is_rod else diagram.axes:
            self._add_axis(axis)
        marked_symbols = set()
        for angle in sorted(
            diagram.angles, key=lambda angle: -abs(self._vectors.get(angle.force_name, math.inf))
        ):
            # A repeated angle on a short arrow would crowd the body.
            if (
                angle.symbol not in marked_symbols
                or abs(self._vectors[angle.force_name]) > _MIN_REPEAT_LENGTH
            ):
                marked_symbols.add(angle.symbol)
                self._add_angle(angle)
        # A component at the head of its force has only one free side, so its label is placed first.
        for key, (force, index, tail, vector) in component_arrows.items():
            if tail != self._tails[force.name]:
                self._add_component_label(key, force, index, tail, vector)
        for name in sorted(self._forces, key=lambda name: abs(self._vectors[name])):
            label = self._get_math(self._forces[name].symbol, self._forces[name].color)
            self._add_arrow_label(f"{name}/label", label, self._tails[name], self._vectors[name])
        for key, (force, index, tail, vector) in component_arrows.items():
            if tail == self._tails[force.name]:
                self._add_component_label(key, force, index, tail, vector)
        for force in sorted(self._forces.values(), key=lambda force: abs(self._find_lever_arm(force))):
            if force.torque_sign:
                self._add_lever_arm(force)
        self._add_legends()
        return canvas.collect_elements()

    def _get_math(self, latex: str, color: str, scale: float = 1.0) -> Element:
        return self._texts.get_text((TextSpan(latex, True),), color, scale)

    @cached_property
    def _half_size(self) -> float:
        if not self._diagram.is_extended:
            return _PARTICLE_HALF_SIZE * math.sqrt(self._zoom)
        size = _ROD_HALF_LENGTH if self._is_rod else _BOX_HALF_SIZE
        return self._zoom * (_DISC_RADIUS if self._shape.is_circular else size)

    @cached_property
    def _scale(self) -> float:
        """The drawn length of 1 m of an extended body, or 0 for a particle."""
        radius = float(np.abs(self._shape.vertices).max()) + self._shape.corner_radius
        return self._half_size / radius if radius and self._diagram.is_extended else 0.0

    def _fit_particles(self, positions: PlanarArray) -> tuple[float, complex]:
        """Return the scale at which the bodies at `positions` (m) stand for a particle, and their center."""
        shapes = [self._variant.diagram_appearances[index].shape for index in self._diagram.body_indices]
        bounds = Rect.from_rects(
            Rect.from_points(shape.vertices + to_xy(position)).with_margin(shape.corner_radius)
            for shape, position in zip(shapes, positions, strict=True)
        )
        size = max(math.sqrt(bounds.width * bounds.height), bounds.width / 2, bounds.height / 2)
        center = complex(bounds.left + bounds.right, bounds.bottom + bounds.top) / 2
        return (2 * self._half_size / size if size else 0.0), center

    @property
    def is_to_scale(self) -> bool:
        vectors = [force.vector for force in self._forces.values()]
        return not vectors or self._force_scale.is_proportional(vectors)

    @cached_property
    def _vectors(self) -> dict[str, complex]:
        forces = self._forces.items()
        return {name: complex(self._force_scale.compute_arrows(force.vector)) for name, force in forces}

    @cached_property
    def _force_scale(self) -> DiagramScale:
        length = _MAX_ROD_FORCE_LENGTH * self._zoom**0.7 if self._is_rod else _MAX_LENGTH * self._zoom
        values = [np.array([force.vector]) for force in self._forces.values()]
        oblique_peak = min(
            (abs(force.vector) for force in self._forces.values() if force.components), default=math.inf
        )
        # A weak oblique force needs room for its angle and for the labels of its components.
        has_weak_oblique = oblique_peak < max(abs(force.vector) for force in self._forces.values()) / 2
        weak_length = length / 2 if has_weak_oblique else min(_WEAK_LENGTH, length / 2)
        return DiagramScale.from_forces(values, length, weak_length, oblique_peak)

    @cached_property
    def _tails(self) -> dict[str, complex]:
        points = [
            # From the rim, an arrow through the center would overlap those that start there.
            0j
            if self._shape.is_circular and is_aligned(force.arm, -force.vector)
            else force.arm * self._scale
            for force in self._forces.values()
        ]
        tails, vectors = (
            [hold_track(np.array([value])) for value in row] for row in (points, self._vectors.values())
        )
        tails = separate_collinear_arrows(tails, vectors, LANE_GAP)
        return {name: complex(track.frames[0]) for name, track in zip(self._forces, tails, strict=True)}

    def _add_bodies(self) -> None:
        variant, indices = self._variant, list(self._diagram.body_indices)
        positions = project_to_plane(self._frame.positions)[0, indices]
        is_extended = self._diagram.is_extended
        scale, origin = (self._scale, positions[0]) if is_extended else self._fit_particles(positions)
        centers = (positions - origin) * scale
        nodes = []
        for index, center in zip(indices, centers, strict=True):
            sprite = draw_body_sprite(
                variant.diagram_appearances[index],
                scale,
                variant.body_colors[index],
                self._theme,
                facing=compute_facing(variant.diagram_trajectory, index),
            )
            angles = hold_track(self._frame.angles[:, index])
            nodes.append(TransformNode([sprite], hold_track(np.array([center])), angles))
        body = self._copy_lying_person() or Element.from_nodes(nodes, Layer.FIGURE)
        obstacles = [Obstacle(0j, radius=1.05 * self._half_size, weight=0.25)]
        if self._is_rod:
            end = self._half_size * self._orientation
            radius = max(self._shape.corner_radius * self._scale, 0.05)
            obstacles = [Obstacle.from_segment(-end, end, radius, 1.0)]
        elif self._diagram.is_extended:  # a label may be inside the outline
            rim = self._half_size * np.exp(2j * math.pi * np.arange(25) / 24)
            obstacles = [Obstacle(point, radius=0.06, weight=0.06) for point in rim]
        body = body.with_tint(self._theme.background, 0.25 if self._is_rod else 0.62)
        self._canvas.add_element(f"{BODY_GROUP}/sprite", body, obstacles)

    def _copy_lying_person(self) -> Element | None:
        """Return the figure's drawing of a horizontal person, for whom the upright sprite is no likeness."""
        diagram, figure = self._diagram, self._context.figure
        index, *others = diagram.body_indices
        width, height = np.ptp(self._shape.vertices, axis=0)
        is_lying = self._variant.diagram_appearances[index].is_person and width > height
        if others or diagram.is_extended or not is_lying:
            return None
        key = figure.get_body_key(self._frame.bodies[index].name, diagram.variant_index)
        person = figure.draw_elements(self._context.content_rect, diagram.time, has_labels=False).get(key)
        if person is None or person.is_empty:
            return None
        scale = 4 * self._half_size / person.bounds.width
        return Element(person.shapes, Layer.FIGURE).with_transform(scale, -scale * person.center)

    def _add_couples(self) -> None:
        radius = min(self._half_size, _DISC_RADIUS * self._zoom)
        for force in self._diagram.forces:
            if force.couple:
                radius += 0.32
                center, sweep = (self._diagram.pivot or 0) * self._scale, math.copysign(2.2, force.couple)
                node = make_curved_arrow(center, radius, sweep, force.color, self._theme.background)
                self._canvas.add_element(f"{force.name}/arrow", Element.from_nodes([node]), node.obstacles)
                label = {f"{force.name}/label": self._get_math(force.symbol, force.color)}
                self._canvas.add_label(label, [(complex(node.heads[0]), complex(node.directions[0]), 0.0)])

    def _project_arrow(self, name: str, direction: complex) -> complex:
        return direction * (self._vectors[name] / direction).real

    def _add_component(self, force: DiagramForce, index: int) -> tuple[complex, complex]:
        """Return the tail and the vector. A component that another arrow would hide ends at the head."""
        direction = force.components[index].direction
        tail, vector = self._tails[force.name], self._project_arrow(force.name, direction)
        head = tail + self._vectors[force.name]
        key = f"{COMPONENTS_GROUP}/{force.name}/{index}"
        if self._is_component_covered(force, index):
            tail = head - vector
        elif not self._is_component_covered(force, 1 - index):
            self._canvas.add_dashed_line(f"{key}/guide", head - vector, head, self._guide_color)
        arrow = draw_arrow(tail, vector, force.color, self._theme.background, _THIN_WEIGHT)
        self._canvas.add_arrow(f"{key}/arrow", arrow, tail, vector)
        return tail, vector

    def _is_component_covered(self, force: DiagramForce, index: int) -> bool:
        """Return whether another arrow from the same point lies on the component and hides it."""
        direction = force.components[index].direction
        tail, vector = self._tails[force.name], self._project_arrow(force.name, direction)
        # Two components along one half of an axis would have ambiguous labels.
        return any(
            other is not force
            and abs(self._tails[name] - tail) < LANE_GAP
            and any(is_aligned(component.direction, direction) for component in other.components[1:])
            for name, other in self._forces.items()
        ) or any(
            other is not force
            and abs(self._tails[name] - tail) < LANE_GAP
            and (
                is_aligned(other.vector, direction)
                or (
                    other.components
                    and (self._vectors[name] / direction).real > max(abs(vector) - _MIN_COMPONENT_EXCESS, 0)
                )
            )
            for name, other in self._forces.items()
        )

    def _add_component_label(
        self, key: str, force: DiagramForce, index: int, tail: complex, vector: complex
    ) -> None:
        label = self._get_math(force.components[index].symbol, force.color, _SMALL_TEXT_SCALE)
        outward = -force.components[1 - index].direction * (1 if tail == self._tails[force.name] else -1)
        targets = [(tail + fraction * vector, outward, 0.0) for fraction in (0.7, 0.5, 0.9)]
        if tail == self._tails[force.name]:
            targets.insert(0, (tail + vector, outward + vector / abs(vector), 0.0))
        self._canvas.add_label({f"{key}/label": label}, targets, 0.3)

    def _add_arrow_label(self, key: str, label: Element, tail: complex, vector: complex) -> None:
        direction = vector / abs(vector)
        head = tail + vector
        targets = [(head, direction, 0.0)]
        for inset, cost in ((0.15, 0.0), (abs(vector) / 2, 0.25)):
            targets += [(head - inset * direction, side * direction, cost) for side in (-1j, 1j)]
        self._canvas.add_label({key: label}, targets)

    def _measure_reach(self, direction: complex) -> float:
        """Return how far the arrows and the components that start at the origin extend along `direction`."""
        lengths = (
            ((self._tails[name] + self._vectors[name]) / direction).real
            for name, force in self._forces.items()
            if force.components or is_parallel(force.vector, direction)
        )
        return max([self._half_size + 0.25, *lengths])

    def _add_axis(self, axis: Axis) -> None:
        key, direction = f"{AXES_GROUP}/{axis.name}", axis.direction
        end = direction * max(self._measure_reach(direction) + 0.5, 1.5 * self._zoom)
        start = -direction * self._measure_reach(-direction)
        self._canvas.add_dashed_line(f"{key}/line", start, end - 0.2 * direction, self._guide_color)
        tail, vector = end - 0.3 * direction, 0.3 * direction
        arrow = draw_arrow(tail, vector, self._guide_color, self._theme.background, 0.3)
        self._canvas.add_arrow(f"{key}/arrow", arrow, tail, vector)
        span = TextSpan(self._context.translate("to center")) if axis.is_radial else TextSpan(axis.name, True)
        label = self._texts.get_text((span,), self._theme.quiet_text, 0.7 if axis.is_radial else 0.85)
        preferred = 1j if axis.is_radial and abs(direction.real) > 0.7 else direction
        self._canvas.add_label({f"{key}/label": label}, [(end, preferred, 0.0)])

    def _add_angle(self, angle: AngleMark) -> None:
        if force := self._forces.get(angle.force_name):
            vertex, vector, color = self._tails[force.name], self._vectors[force.name], force.color
        else:  # at the lower end of the rod
            vector = self._half_size * self._orientation * math.copysign(1, self._orientation.imag)
            vertex, color = -vector, self._theme.text
        group = COMPONENTS_GROUP if force and force.components else force.name if force else BODY_GROUP
        key = f"{group}/angle/{angle.force_name}"
        side = angle.reference * math.copysign(1, (vector / angle.reference).real)
        sweep = cmath.phase(vector / side)
        radius = min(max(0.55 / math.sqrt(abs(sweep)), 0.7), 0.55 * abs(vector))
        # A label outside the closed triangle of a force and its components would seem to name a side.
        leg = abs(vector) * math.cos(sweep)
        is_enclosed = (
            bool(force and force.components) and radius + 2 * _ANGLE_LABEL_WIDTH > leg > _MIN_LEG_LENGTH
        )
        if is_enclosed:
            radius = leg - _ANGLE_LABEL_WIDTH
        arc = make_stroke(make_arc(cmath.phase(side), sweep) * radius, color, 2.2)
        bisector = side * cmath.exp(0.5j * sweep)
        obstacles = [Obstacle(vertex + radius * bisector, radius=0.03)]
        self._canvas.add_element(
            f"{key}/arc", Element.from_nodes([arc]).with_transform(offset=vertex), obstacles
        )
        if not (force and force.components) and not (self._is_rod and is_parallel(side, self._orientation)):
            self._canvas.add_dashed_line(
                f"{key}/line", vertex, vertex + (radius + 0.6) * side, self._guide_color
            )
        label = self._get_math(angle.symbol, color, 0.8)
        # The weight of a steep rod passes just outside the arc, so that label is inside the arc.
        if is_enclosed or (not force and abs(sweep) > _MIN_STEEP_ROD_ANGLE):
            distance = radius + (0.45 if is_enclosed else -0.5) * _ANGLE_LABEL_WIDTH
            scale = min(max(0.62 * distance * abs(math.tan(sweep)) / label.bounds.height, 0.7), 1.0)
            center = vertex + distance * bisector
            obstacle = Obstacle(center, radius=0.12, weight=LABEL_WEIGHT)
            self._canvas.add_element(f"{key}/label", label.with_transform(scale, center), [obstacle])
            return
        targets = [(vertex + radius * bisector, bisector, 0.0)]
        targets.append((vertex + radius * side, side * -1j * math.copysign(1, sweep), 0.7))
        self._canvas.add_label({f"{key}/label": label}, targets, 1.0)

    def _find_lever_arm(self, force: DiagramForce) -> complex:
        """Return the perpendicular from the pivot to the line of action of `force`."""
        offset = (force.arm - (self._diagram.pivot or 0)) * self._scale
        return 1j * force.direction * (offset / force.direction).imag

    def _add_lever_arm(self, force: DiagramForce) -> None:
        """Add a dimension line, which is moved along the force until it is clear of the other elements."""
        canvas, key = self._canvas, f"{TORQUE_GROUPS[force.torque_sign]}/{force.name}"
        pivot, arm = (self._diagram.pivot or 0) * self._scale, self._find_lever_arm(force)
        samples = pivot + np.add.outer(_LEVER_ARM_OFFSETS * force.direction, arm * np.linspace(0, 1, 16))
        overlaps = canvas.measure_overlaps(samples, 0.13 + 0.13j)
        costs = 4 * overlaps[:, 2:-2].clip(max=2).mean(axis=1) + (overlaps >= LABEL_WEIGHT).any(axis=1)
        offset = float(_LEVER_ARM_OFFSETS[(costs + 0.45 * np.abs(_LEVER_ARM_OFFSETS)).argmin()])
        start = pivot + offset * force.direction
        end, tick = start + arm, 0.09 * force.direction
        path = make_segments(to_xy([start, start - tick, end - tick]), to_xy([end, start + tick, end + tick]))
        line = Element.from_nodes([make_stroke(path, force.color, 2.2)], Layer.FIGURE)
        canvas.add_element(f"{key}/line", line, [Obstacle.from_segment(start, end, 0.02, 1.0)])
        for point, foot in ((pivot, start), (force.arm * self._scale, end)):
            canvas.add_dashed_line(f"{key}/guide", point, foot, self._guide_color)
        if force.lever_arm_symbol:
            label = self._get_math(force.lever_arm_symbol, force.color, 0.8)
            side = force.direction * math.copysign(1, offset or -1)
            targets = [
                (start + fraction * arm, sign * side, 0.6 * abs(fraction - 0.5) + 0.1 * (sign < 0))
                for fraction in (0.5, 0.35, 0.65, 0.2, 0.8)
                for sign in (1, -1)
            ]
            canvas.add_label({f"{key}/label": label}, targets, 0.6)

    def _add_legends(self) -> None:
        """Add the acceleration, the positive rotation and a rod's axes, each in a free corner."""
        diagram, theme = self._diagram, self._theme
        color = theme.quantity_colors["acceleration"]
        legends = []
        if diagram.acceleration:
            direction = diagram.acceleration.direction
            arrow = draw_acceleration(-_ACCELERATION_LENGTH / 2 * direction, direction, color)
            side = 1j * direction * math.copysign(1, direction.real + 0.01 * -direction.imag)
            label = self._get_math(diagram.acceleration.symbol, color)
            offset = side * (
                0.17 + abs(side.real) * label.bounds.width / 2 + abs(side.imag) * label.bounds.height / 2
            )
            key = f"{AXES_GROUP}/acceleration"
            legends.append({f"{key}/arrow": arrow, f"{key}/label": label.with_transform(offset=offset)})
        if diagram.pivot is not None and (diagram.has_sign_convention or diagram.rotation_symbol):
            color = color if diagram.rotation_symbol else theme.quiet_text
            node = make_curved_arrow(0j, 0.6, 4.2 * diagram.rotation_sign, color, theme.background)
            label = self._get_math(diagram.rotation_symbol or "+", color, 0.85)
            if label.bounds.width > _MAX_ENCLOSED_WIDTH:
                label = label.with_transform(offset=0.55 + label.bounds.width / 2)
            legends.append(
                {
                    f"{ROTATION_GROUP}/arrow": Element.from_nodes([node]).with_transform(0.62),
                    f"{ROTATION_GROUP}/label": label,
                }
            )
        if self._is_rod and diagram.axes:
            legends.append({})
            for axis in diagram.axes:
                key, vector = f"{AXES_GROUP}/{axis.name}", _KEY_LENGTH * axis.direction
                label = self._get_math(axis.name, theme.quiet_text, 0.85)
                legends[-1][f"{key}/arrow"] = draw_arrow(0j, vector, self._guide_color, theme.background, 0.3)
                legends[-1][f"{key}/label"] = label.with_transform(offset=vector + 0.2 * axis.direction)
        radius = max(self._half_size * (0.75 if self._is_rod else 1.0) + 0.35, 1.25 * self._zoom)
        for legend in legends:
            targets = [
                (factor * radius * corner, corner, 0.03 * index + factor - 1)
                for index, corner in enumerate(_CORNERS.tolist())
                for factor in (1.0, 1.5)
            ]
            self._canvas.add_label(legend, targets, margin=0.3)
