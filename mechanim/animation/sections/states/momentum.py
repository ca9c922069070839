"""The bodies before and after, with their velocities, and momentum arrows that add to one total."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate

from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import Element
from mechanim.animation.dispatch import IllustrationView, create_illustration_view
from mechanim.animation.sections.states.canvas import Canvas
from mechanim.animation.sections.states.momentum_vectors import add_vector_polygon, add_vertical_sum
from mechanim.animation.sections.states.view import StateView
from mechanim.graphics.annotations.arrow_geometry import ArrowStyle
from mechanim.graphics.scene_graph.geometry import Rect, to_xy
from mechanim.storyboard.sections.states.momentum import BodyState, MomentumSnapshots, MomentumSum

# Lengths are in scene units.
_HEADING_HEIGHT, _ROW_GAP = 0.35, 0.12
_MIN_ARROW_LENGTH, _MAX_ARROW_LENGTH = 0.28, 1.5
_MAX_SPRITE_HEIGHT, _MIN_SPRITE_SIZE = 1.3, 0.42
_VELOCITY_HEIGHT = 0.7  # of an arrow above a body, with its label
_PARTING_DISTANCE, _MIN_SCENE_SPRITE_SIZE = 0.18, 0.28
_SCENE_ARROW_SCALE = 0.65
_MAX_FITTING_COUNT = 30
_SIDE_NAMES = ("Before", "After")
_ROW_NAME_WIDTH, _OPPOSED_HEIGHT = 1.25, 0.68
_VECTOR_HEIGHT_FRACTION = 0.54  # of the card, for momenta that are not along x
_SUM_HEIGHT = 0.78  # of one side of an equation


@create_illustration_view.register
def create_momentum_view(illustration: MomentumSnapshots, context: AnimationContext) -> IllustrationView:
    return MomentumView(illustration, context)


class MomentumView(StateView[MomentumSnapshots]):
    @cached_property
    def _sprites(self) -> list[dict[str, Element]]:
        """The bodies of each side as the figure draws them."""
        bodies = self.context.example.variants[0].lab_trajectory.bodies
        planets = [body.name for body in bodies if body.is_gravity_source and self.illustration.is_angular]
        return [self.draw_bodies(side, planets) for side in (0, 1)]

    def draw_card_contents(self, canvas: Canvas) -> None:
        snapshots, rect = self.illustration, canvas.rect
        is_vertical = abs(snapshots.total.direction.imag) > 0.5
        if snapshots.vectors or is_vertical:
            boundary = rect.bottom + _VECTOR_HEIGHT_FRACTION * rect.height
        else:
            boundary = rect.bottom + sum(_measure_sum_rows(snapshots.total)) + _HEADING_HEIGHT + 0.1
        has_columns = snapshots.is_angular or snapshots.is_planar
        if has_columns:
            is_static = not any(state.velocity or state.spin for state in snapshots.sides[0])
            middle = rect.left + rect.width * (0.3 if is_static else 0.5)
            area = rect._replace(bottom=boundary + _ROW_GAP)
            cells = [area._replace(right=middle - _ROW_GAP), area._replace(left=middle + _ROW_GAP)]
            divider = [complex(middle, area.bottom), complex(middle, area.top)]
        else:
            middle = (boundary + rect.top) / 2
            cells = [
                rect._replace(bottom=middle + _ROW_GAP, top=rect.top - _ROW_GAP),
                rect._replace(bottom=boundary + _ROW_GAP, top=middle - _ROW_GAP),
            ]
            divider = [complex(rect.left, middle), complex(rect.right, middle)]
        for side, (name, cell) in enumerate(zip(_SIDE_NAMES, cells, strict=True)):
            canvas.start_group(side)
            if side:
                canvas.add_line("divider", divider, canvas.theme.grid, 2.5)
            canvas.position_text(
                f"heading/{side}",
                canvas.draw_word(name, is_heading=True),
                [(complex(cell.left, cell.top - 0.17), 0j)],
            )
            if has_columns:
                self._add_scene(
                    canvas, side, [cell._replace(top=cell.top - _HEADING_HEIGHT) for cell in cells]
                )
            else:
                self._add_row(canvas, side, cell._replace(left=cell.left + 1.1))
        canvas.start_group(2)
        canvas.add_line(
            "rule", [complex(rect.left, boundary), complex(rect.right, boundary)], canvas.theme.grid, 2.5
        )
        area = rect._replace(top=boundary - 0.1)
        title = canvas.draw_word("Angular momentum" if snapshots.is_angular else "Momentum", is_heading=True)
        canvas.position_text("sum/title", title, [(complex(area.left, area.top - 0.22), 0j)])
        if snapshots.vectors:
            add_vector_polygon(canvas, snapshots.vectors, area)
            return
        if not snapshots.is_angular:
            axis_name = ("y" if is_vertical else "x") * snapshots.is_planar
            center = complex(area.right - 0.3, area.top - 0.25)
            canvas.add_positive_direction("sum/axis", center, snapshots.total.direction, axis_name)
        # An impulse is in the first row, and is no momentum of the first state.
        has_impulse = len(snapshots.body_names) == 1 and not snapshots.is_angular
        if is_vertical:
            names = ("", "") if has_impulse else _SIDE_NAMES
            add_vertical_sum(canvas, snapshots.total, area._replace(top=area.top - 0.55), names)
        else:
            _add_sum(canvas, snapshots.total, rect, has_row_names=not has_impulse)

    def _add_row(self, canvas: Canvas, side: int, rect: Rect) -> None:
        """Add the bodies of a motion along x, side by side, each under its velocity."""
        states, sprites = self.illustration.sides[side], self._sprites[0]
        height = min(rect.height - _VELOCITY_HEIGHT, _MAX_SPRITE_HEIGHT)
        boxes = [sprite.bounds for sprite in sprites.values()] or [rect]
        scale = min(
            height / max(box.height for box in boxes), 0.75 * rect.width / sum(box.width for box in boxes)
        )
        scales = {
            name: max(scale, _MIN_SPRITE_SIZE / max(sprite.bounds.width, sprite.bounds.height))
            for name, sprite in sprites.items()
        }
        widths = {name: scales[name] * sprite.bounds.width for name, sprite in sprites.items()}
        row_height = max((scales[name] * sprite.bounds.height for name, sprite in sprites.items()), default=0)
        gap = (rect.width - sum(widths.values())) / len(states)
        x = rect.left + gap / 2
        for index, state in enumerate(states):
            left = x
            for name in (name for name in state.names if name in sprites):
                own_height = scales[name] * sprites[name].bounds.height
                is_projectile = own_height < 0.4 * row_height
                center = complex(
                    x + widths[name] / 2, rect.bottom + (row_height if is_projectile else own_height) / 2
                )
                canvas.add_sprite(f"bodies/{side}/{name}", sprites[name], scales[name], center)
                x += widths[name]
            top = complex((left + x) / 2, rect.bottom + row_height + 0.2)
            key, color = f"velocities/{side}/{index}", canvas.theme.quantity_colors["velocity"]
            if state.velocity:
                vector = self._scale_velocity(state.velocity.real)
                canvas.add_labeled_arrow(key, top - vector / 2, vector, state.velocity_latex, color, 1j)
            else:
                canvas.position_text(f"{key}/label", canvas.draw_word("At rest"), [(top - 0.15j, 1j)])
            x += gap

    def _add_scene(self, canvas: Canvas, side: int, rects: Sequence[Rect]) -> None:
        """Add the bodies at their relative positions, with their velocities and spins."""
        snapshots = self.illustration
        if not all(self._sprites):
            return
        scale = self._fit_scenes(rects)
        sprites = self._arrange_sprites(side, scale)
        box = self._measure_scene(side, scale)
        offset = _get_center(rects[side]) - _get_center(box)
        for name, sprite in sorted(
            sprites.items(), key=lambda item: -item[1].bounds.width - item[1].bounds.height
        ):
            canvas.add_sprite(f"bodies/{side}/{name}", sprite, 1.0, sprite.center + offset)
        if (point := snapshots.axis_point) is not None:
            axis = (
                self.context.figure.locate_point(self.figure_rect, (point.real, point.imag, 0)) * scale
                + offset
            )
            canvas.add_dot(f"axis/{side}", axis, canvas.theme.text)
            if len(snapshots.body_names) == 1 < len(sprites):  # an orbit
                canvas.add_dashed_line(
                    f"radius/{side}", axis, sprites[snapshots.body_names[0]].center + offset
                )
        color = canvas.theme.quantity_colors["velocity"]
        spin_latexes = {""}
        for index, (state, bounds) in enumerate(self._measure_clusters(side, sprites)):
            if arrow := self._locate_velocity(side, state, bounds):
                tail, vector = arrow
                key = f"velocities/{side}/{index}"
                canvas.add_labeled_arrow(key, tail + offset, vector, state.velocity_latex, color, 0.1 + 1j)
            if state.spin_latex not in spin_latexes:
                spin_latexes.add(state.spin_latex)
                _add_spin(canvas, f"spins/{side}/{index}", state, _get_center(bounds) + offset, bounds.height)

    def _fit_scenes(self, rects: Sequence[Rect]) -> float:
        """Return the largest scale at which each side fits in its one of `rects`, with its arrows."""
        size = max(max(sprite.bounds.width, sprite.bounds.height) for sprite in self._sprites[0].values())
        scale = rects[0].height / size
        for _ in range(_MAX_FITTING_COUNT):
            pairs = ((self._measure_scene(side, scale), rect) for side, rect in enumerate(rects))
            if all(box.width <= rect.width - 0.2 and box.height <= rect.height - 0.4 for box, rect in pairs):
                break
            scale *= 0.85
        return scale

    def _arrange_sprites(self, side: int, scale: float) -> dict[str, Element]:
        """Return the scaled sprites. Those of an impact are drawn apart, along their velocities."""
        snapshots = self.illustration
        is_parted = len(snapshots.sides[side]) > 1 and snapshots.times[0] == snapshots.times[1]
        shifts = {
            name: _PARTING_DISTANCE * (2 * side - 1) * state.velocity / abs(state.velocity)
            for state in snapshots.sides[side]
            for name in state.names
            if is_parted and state.velocity and not state.spin
        }
        sprites = {}
        for name, sprite in self._sprites[side].items():
            own_scale = max(scale, _MIN_SCENE_SPRITE_SIZE / max(sprite.bounds.width, sprite.bounds.height))
            sprites[name] = sprite.with_transform(
                own_scale, sprite.center * (scale - own_scale) + shifts.get(name, 0j)
            )
        return sprites

    def _measure_clusters(self, side: int, sprites: Mapping[str, Element]) -> list[tuple[BodyState, Rect]]:
        return [
            (state, Rect.from_rects(boxes))
            for state in self.illustration.sides[side]
            if (boxes := [sprites[name].bounds for name in state.names if name in sprites])
        ]

    def _measure_scene(self, side: int, scale: float) -> Rect:
        sprites = self._arrange_sprites(side, scale)
        boxes = [sprite.bounds for sprite in sprites.values()]
        for state, bounds in self._measure_clusters(side, sprites):
            if arrow := self._locate_velocity(side, state, bounds):
                boxes.append(Rect.from_points(to_xy([arrow[0], sum(arrow)])))
            if state.spin_latex:
                boxes.append(bounds._replace(top=max(bounds.top + 0.4, _get_center(bounds).imag + 0.75)))
        return Rect.from_rects(boxes)

    def _locate_velocity(self, side: int, state: BodyState, bounds: Rect) -> tuple[complex, complex] | None:
        """Return the tail and the vector of the arrow, which is behind a body that is about to strike."""
        snapshots = self.illustration
        if not state.velocity or (snapshots.is_angular and not state.velocity_latex):
            return None
        vector = _SCENE_ARROW_SCALE * self._scale_velocity(state.velocity)
        direction = vector / abs(vector)
        reach = 0.05 + 0.5 / max(abs(direction.real) / bounds.width, abs(direction.imag) / bounds.height)
        if not side and len(snapshots.sides[0]) > 1:
            return _get_center(bounds) - direction * reach - vector, vector
        return _get_center(bounds) + direction * reach, vector

    def _scale_velocity(self, velocity: complex) -> complex:
        peak = max(abs(state.velocity) for side in self.illustration.sides for state in side)
        length = max(_MAX_ARROW_LENGTH * abs(velocity) / peak, _MIN_ARROW_LENGTH)
        return length * velocity / abs(velocity)


def _get_center(rect: Rect) -> complex:
    return complex(rect.left + rect.right, rect.bottom + rect.top) / 2


def _add_spin(canvas: Canvas, key: str, state: BodyState, center: complex, height: float) -> None:
    color, radius = canvas.theme.quantity_colors["velocity"], max(height / 2 + 0.18, 0.55)
    sweep = math.copysign(min(0.5 / radius, 0.9), state.spin)
    canvas.add_arc(key, center, radius, (math.pi / 2 - sweep, math.pi / 2 + sweep), color, has_head=True)
    top = center + 1j * radius
    canvas.add_label(key, state.spin_latex, color, [(top, 1j), (top + 0.6, 1 + 0j), (top - 0.6, -1 + 0j)])


def _measure_sum_rows(total: MomentumSum) -> list[float]:
    """Return the height of each side's row. Opposed arrows have their labels on opposite sides."""
    return [_SUM_HEIGHT + _OPPOSED_HEIGHT * total.has_opposed_terms(side) for side in (0, 1)]


def _add_sum(canvas: Canvas, total: MomentumSum, rect: Rect, has_row_names: bool) -> None:
    """Add a row for each side of an equation, with its terms as arrows from tip to tail."""
    default_color = canvas.theme.quantity_colors["momentum"]
    sign = -1 if total.direction.real < -0.5 else 1
    sides = [
        sorted((term for term in side if term.value), key=lambda term: term.value < 0) for side in total.sides
    ]
    ends = [[0.0, *accumulate(sign * term.value for term in side)] for side in sides]
    low, high = min(map(min, ends)), max(map(max, ends))
    left, right = rect.left + _ROW_NAME_WIDTH * has_row_names, rect.right - 0.1
    scale = (right - left) / (high - low)
    origin, heights = left - low * scale, _measure_sum_rows(total)
    bottom, top = rect.bottom, rect.bottom + sum(heights) - 0.15
    canvas.add_line("sum/origin", [complex(origin, bottom), complex(origin, top)], canvas.theme.outline, 2.2)
    if abs(end := ends[1][-1] * scale) > 0.05:
        canvas.add_dashed_line(
            "sum/total", complex(origin + end, bottom), complex(origin + end, top), canvas.theme.text
        )
    for side, terms in enumerate(sides):
        is_opposed = total.has_opposed_terms(side)
        y = bottom + (1 - side) * heights[1] + 0.15 + _OPPOSED_HEIGHT * is_opposed
        canvas.start_group(2)
        if has_row_names:
            name = canvas.draw_word(_SIDE_NAMES[side])
            canvas.position_text(f"sum/{side}/name", name, [(complex(rect.left, y + 0.1), 0j)])
        if not terms:
            anchors = [(complex(origin, y + 0.1), direction) for direction in (1 + 0j, -1 + 0j)]
            canvas.add_label("sum/origin", "0", default_color, anchors)
            continue
        width = sum(canvas.draw_math(term.latex, default_color).bounds.width + 0.3 for term in terms)
        text_scale = min((right - left) * (1 + 0.5 * is_opposed) / width, 1.0)
        for index, (term, start) in enumerate(zip(terms, ends[side], strict=False)):
            key, color = f"sum/{side}/{index}", total.colors.get(term.latex, default_color)
            is_lower = is_opposed and term.value < 0
            tail, vector = complex(origin + scale * start, y - 0.22 * is_lower), sign * scale * term.value
            canvas.add_arrow(key, tail, vector, color, ArrowStyle.FORCE)
            normal = -1j if is_lower else 1j
            anchors = [(tail + fraction * vector, normal) for fraction in (0.5, 0.25, 0.75)]
            anchors += [(tail + vector / 2 + 0.3 * normal, direction) for direction in (1 + 0j, -1 + 0j)]
            anchors += [(tail + 0.1 * normal, -vector / abs(vector) + 0j)] * (len(terms) == 1)
            canvas.add_label(key, term.latex, color, anchors, text_scale)
