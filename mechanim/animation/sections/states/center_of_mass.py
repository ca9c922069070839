"""The displacements of two bodies, and the vertical line on which their center of mass stays."""

from mechanim.animation.context import AnimationContext
from mechanim.animation.dispatch import IllustrationView, create_illustration_view
from mechanim.animation.sections.states.canvas import Canvas
from mechanim.animation.sections.states.view import StateView
from mechanim.graphics.annotations.arrow_geometry import ArrowStyle
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.storyboard.sections.states.center_of_mass import CenterOfMassShifts

# Lengths are in scene units.
_HEADING_HEIGHT, _SPRITE_SIZE, _MIN_ARROW_LENGTH, _LINE_OVERHANG = 0.6, 0.9, 0.45, 0.5
_ARROW_FRACTION = 0.42  # of the card's width, for the longest arrow


@create_illustration_view.register
def create_center_of_mass_view(
    illustration: CenterOfMassShifts, context: AnimationContext
) -> IllustrationView:
    return CenterOfMassView(illustration, context)


class CenterOfMassView(StateView[CenterOfMassShifts]):
    def draw_card_contents(self, canvas: Canvas) -> None:
        rect, shifts = canvas.rect, self.illustration.shifts
        variant = self.context.example.variants[0]
        middle, max_length = (rect.left + rect.right) / 2, _ARROW_FRACTION * rect.width
        max_displacement = max(abs(shift.displacement) for shift in shifts)
        top = rect.top - _HEADING_HEIGHT
        row_height = (top - rect.bottom) / (len(shifts) + 1)
        canvas.start_group(0)
        title = canvas.draw_word("Displacement", is_heading=True)
        canvas.position_text("title", title, [(complex(rect.left, rect.top), 0j)])
        canvas.add_dashed_line("origin", complex(middle, top), complex(middle, rect.bottom))
        sprites = self.draw_bodies(0)
        for index, shift in enumerate(shifts):
            sign = 1 if shift.displacement > 0 else -1
            color = variant.body_colors[variant.lab_trajectory.index(shift.name)]
            tail = complex(middle, top - (index + 0.5) * row_height)
            if sprite := sprites.get(shift.name):
                canvas.start_group(0)
                scale = _SPRITE_SIZE / max(sprite.bounds.width / 1.5, sprite.bounds.height)
                canvas.add_sprite(f"bodies/{index}", sprite, scale, tail - sign * max_length / 2)
            canvas.start_group(1)
            length = max(max_length * abs(shift.displacement) / max_displacement, _MIN_ARROW_LENGTH)
            canvas.add_labeled_arrow(
                f"shifts/{index}",
                tail,
                sign * length,
                shift.displacement_latex,
                color,
                1j,
                ArrowStyle.DISTANCE,
            )
            canvas.start_group(2)
            tail = complex(middle, rect.bottom + 0.4 * row_height)
            canvas.add_labeled_arrow(
                f"products/{index}", tail, sign * max_length, shift.product_latex, color, 1j
            )

    def draw_figure_marks(self, canvas: Canvas) -> None:
        shifts, time = self.illustration.shifts, self.illustration.times[0]
        total_mass = sum(shift.mass for shift in shifts)
        x = sum(shift.mass * self.locate_body(shift.name, time).real for shift in shifts) / total_mass
        bounds = Rect.from_rects(body.bounds for body in self.draw_bodies(0).values())
        top = complex(x, min(bounds.top + _LINE_OVERHANG, canvas.rect.top))
        bottom = complex(x, max(bounds.bottom - _LINE_OVERHANG, canvas.rect.bottom))
        canvas.start_group(0)
        canvas.add_dashed_line("center", top, bottom, canvas.theme.text)
        text = canvas.draw_word("Center of mass", canvas.theme.text)
        canvas.position_text(
            "center/label", text, [(top, 1j), (bottom, -1j), (top, -1 + 0j), (bottom, 1 + 0j)]
        )
