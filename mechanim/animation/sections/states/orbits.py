"""An elliptical orbit, with the distance and the velocity at its nearest and farthest points."""

import math

import numpy as np

from mechanim.animation.context import AnimationContext
from mechanim.animation.dispatch import IllustrationView, create_illustration_view
from mechanim.animation.sections.states.canvas import Canvas
from mechanim.animation.sections.states.view import StateView
from mechanim.storyboard.sections.states.orbits import OrbitEllipse

# Lengths are in scene units.
_SIDE_MARGIN, _DIMENSION_HEIGHT = 0.7, 0.75
_MIN_ARROW_LENGTH, _MAX_ARROW_LENGTH = 0.45, 1.4
_PLANET_SIZE = 0.5
_MAX_DRAWN_ECCENTRICITY = 0.72  # beyond which the nearest distance is too short for its label


@create_illustration_view.register
def create_orbit_view(illustration: OrbitEllipse, context: AnimationContext) -> IllustrationView:
    return OrbitView(illustration, context)


class OrbitView(StateView[OrbitEllipse]):
    playback_stage_index = 0

    def draw_card_contents(self, canvas: Canvas) -> None:
        orbit, rect = self.illustration, canvas.rect
        variant = self.context.example.variants[0]
        eccentricity = min(orbit.eccentricity, _MAX_DRAWN_ECCENTRICITY)
        aspect_ratio = math.sqrt(1 - eccentricity**2)
        dimensions_height = _DIMENSION_HEIGHT * (1 + bool(orbit.semimajor_latex))
        area = rect._replace(bottom=rect.bottom + dimensions_height + 0.2, top=rect.top - 0.1)
        major = min(area.width / 2 - _SIDE_MARGIN, area.height / 2 / aspect_ratio)
        center = complex(area.left + area.right, area.bottom + area.top) / 2
        sign = 1 if orbit.is_nearest_on_right else -1
        focus, ends = center + sign * eccentricity * major, [center + sign * major, center - sign * major]
        angles = np.linspace(0, 2 * np.pi, 97)
        canvas.start_group(0)
        canvas.add_line(
            "ellipse",
            center + major * (np.cos(angles) + 1j * aspect_ratio * np.sin(angles)),
            canvas.theme.outline,
            3.0,
        )
        sprites = self.draw_bodies(0, [orbit.planet_name])
        if planet := sprites.get(orbit.planet_name):
            canvas.add_sprite("planet", planet, _PLANET_SIZE / planet.bounds.width, focus)
        if eccentricity < orbit.eccentricity:
            canvas.position_text(
                "scale", canvas.draw_word("Not to scale"), [(complex(rect.left, rect.top), 0j)]
            )
        y = center.imag - major * aspect_ratio - 0.25
        # The speeds are inversely proportional to the distances.
        lengths = (
            _MAX_ARROW_LENGTH,
            max(_MAX_ARROW_LENGTH * (1 - eccentricity) / (1 + eccentricity), _MIN_ARROW_LENGTH),
        )
        for index, (end, length) in enumerate(zip(ends, lengths, strict=True)):
            canvas.start_group(1)
            outward = (end - center) / major
            vector = 1j * outward * length * (1 if orbit.is_counterclockwise else -1)
            if orbit.distance_latexes[index]:
                canvas.add_dashed_line(f"guides/{index}", end, complex(end.real, y))
                canvas.add_dashed_line("guides/focus", focus - 0.5j * _PLANET_SIZE, complex(focus.real, y))
                canvas.add_dimension(
                    f"distances/{index}",
                    complex(focus.real, y),
                    complex(end.real, y),
                    orbit.distance_latexes[index],
                    -1j,
                )
            color = canvas.theme.quantity_colors["velocity"]
            canvas.add_labeled_arrow(
                f"velocities/{index}", end, vector, orbit.speed_latexes[index], color, outward
            )
            canvas.add_dot(
                f"bodies/{index}", end, variant.body_colors[variant.lab_trajectory.index(orbit.body_names[0])]
            )
        if orbit.semimajor_latex:
            canvas.start_group(1)
            first, second = (complex(end.real, y - _DIMENSION_HEIGHT) for end in ends)
            canvas.add_dimension("axis", first, second, f"2{orbit.semimajor_latex}", -1j)
            canvas.keys_by_latex[orbit.semimajor_latex] = ["axis/label", "axis"]
