"""The right triangle that gives a change in height."""

import cmath
import math

import numpy as np

from mechanim.animation.context import AnimationContext
from mechanim.animation.dispatch import IllustrationView, create_illustration_view
from mechanim.animation.sections.states.canvas import Canvas
from mechanim.animation.sections.states.view import StateView
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.storyboard.sections.states.heights import HeightConstruction

_MIN_ANGLE, _MAX_ANGLE = math.radians(35), math.radians(65)  # as drawn, which leaves room for each label
# Lengths are in scene units.
_TITLE_HEIGHT, _MARGIN, _DIMENSION_OFFSET = 0.8, 0.3, 0.3
_CORNER_SIZE, _ARC_RADIUS, _LINE_WIDTH = 0.22, 0.8, 4.0


@create_illustration_view.register
def create_height_view(illustration: HeightConstruction, context: AnimationContext) -> IllustrationView:
    return HeightView(illustration, context)


class HeightView(StateView[HeightConstruction]):
    playback_stage_index = 2  # after the last, so that the figure stays in its first state

    def draw_card_contents(self, canvas: Canvas) -> None:
        construction, rect = self.illustration, canvas.rect
        canvas.start_group(0)
        title = canvas.draw_word("Height", is_heading=True)
        canvas.position_text("title", title, [(complex(rect.left, rect.top), 0j)])
        is_slope = construction.path_kind == "slope"
        latex = construction.leg_latex if is_slope else construction.difference_latex
        label_width = canvas.draw_math(latex, canvas.theme.text).bounds.width + 2 * _DIMENSION_OFFSET
        area = rect._replace(bottom=rect.bottom + _MARGIN, top=rect.top - _TITLE_HEIGHT)
        angle = float(np.clip(construction.angle, _MIN_ANGLE, _MAX_ANGLE))
        add_triangle = self._add_slope if is_slope else self._add_circle
        add_triangle(canvas, area, angle, area.width - label_width - _MARGIN)

    def _add_slope(self, canvas: Canvas, area: Rect, angle: float, max_width: float) -> None:
        sign = self.illustration.x_sign
        length = min(max_width / math.cos(angle), area.height / math.sin(angle))
        run, rise = sign * length * math.cos(angle), 1j * length * math.sin(angle)
        x = area.left + _MARGIN if sign > 0 else area.right - _MARGIN
        vertex = complex(x, (area.bottom + area.top) / 2) - rise / 2
        self._add_triangle(canvas, vertex, vertex + run, vertex + run + rise)
        canvas.start_group(0)
        start = vertex + run + sign * _DIMENSION_OFFSET
        canvas.add_dimension("leg", start, start + rise, self.illustration.leg_latex, complex(sign))

    def _add_circle(self, canvas: Canvas, area: Rect, angle: float, max_width: float) -> None:
        construction, color = self.illustration, canvas.theme.quantity_colors["potential"]
        is_swing = construction.path_kind == "swing"
        sign, vertical = (construction.x_sign, -1j) if is_swing else (-construction.x_sign, 1j)
        radius = min(max_width / math.sin(angle), area.height)
        x = area.right - _MARGIN - max_width if sign > 0 else area.left + _MARGIN + max_width
        center = complex(x, (area.bottom + area.top) / 2) - vertical * radius / 2
        corner, pole = center + vertical * radius * math.cos(angle), center + vertical * radius
        end = corner + sign * radius * math.sin(angle)
        angles = cmath.phase(vertical), cmath.phase(vertical) + cmath.phase((end - center) / vertical)
        canvas.add_arc("path", center, radius, angles, canvas.theme.outline, has_head=False)
        self._add_triangle(canvas, center, corner, end)
        canvas.add_dot("ends/0", end, color)
        canvas.start_group(0)
        offset, side = -sign * _DIMENSION_OFFSET, complex(-sign)
        canvas.add_dimension("leg", center + offset, corner + offset, construction.leg_latex, side)
        canvas.start_group(1)
        canvas.add_line("height", [corner, pole], color, 2 * _LINE_WIDTH)
        canvas.add_dot("ends/1", pole, color)
        anchor = (corner + pole) / 2 + offset, side
        canvas.add_label("height", construction.difference_latex, color, [anchor])

    def _add_triangle(self, canvas: Canvas, vertex: complex, corner: complex, end: complex) -> None:
        """Add the triangle with the angle at `vertex`, and with the right angle at `corner`."""
        construction, theme = self.illustration, canvas.theme
        canvas.add_dashed_line("adjacent", vertex, corner)
        canvas.add_dashed_line("opposite", corner, end)
        canvas.add_line("hypotenuse", [vertex, end], theme.text, _LINE_WIDTH)
        first, second = (_CORNER_SIZE * (point - corner) / abs(point - corner) for point in (vertex, end))
        square = [corner + first, corner + first + second, corner + second]
        canvas.add_line("right_angle", square, theme.outline, _LINE_WIDTH / 2)
        start, sweep = cmath.phase(corner - vertex), cmath.phase((end - vertex) / (corner - vertex))
        canvas.add_arc("angle", vertex, _ARC_RADIUS, (start, start + sweep), theme.text, has_head=False)
        bisector = cmath.rect(1, start + sweep / 2)
        anchor = vertex + _ARC_RADIUS * bisector, bisector
        canvas.add_label("angle", construction.angle_latex, theme.text, [anchor])
        anchor = (vertex + end) / 2, cmath.rect(1, start + sweep + math.copysign(math.pi / 2, sweep))
        canvas.add_label("hypotenuse", construction.length_latex, theme.text, [anchor])
