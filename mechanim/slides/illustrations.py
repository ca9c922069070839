"""Pictures of a storyboard's illustrations, as SVG and as PNG layers that appear by click."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from mechanim.animation.builder import animate_storyboard, register_sections
from mechanim.animation.context import COLUMN_GAP, AnimationContext
from mechanim.animation.core.effects import are_elements_equal
from mechanim.animation.core.elements import Element, Keyframe, flatten_keyframe, select_elements
from mechanim.animation.dispatch import create_illustration_view
from mechanim.animation.sections.board.layout import get_thumbnail_time
from mechanim.animation.sections.forces.steps import ARROW_PREFIX
from mechanim.animation.sections.forces.view import CARD_KEY
from mechanim.backends.cairo.compositor import PixelTransform
from mechanim.backends.cairo.renderer import ShapeRenderer
from mechanim.backends.render_cache import SerializableModel
from mechanim.backends.svg.writer import ShapeGroup, render_shape_groups
from mechanim.graphics.core.cards import CARD_PADDING
from mechanim.graphics.scene_graph.geometry import Rect, make_frame_rect
from mechanim.graphics.scene_graph.grayscale import convert_to_grayscale
from mechanim.slides.figures import FigureImage
from mechanim.speech.lines import describe_line
from mechanim.storyboard.sections.board.steps import BoardStep
from mechanim.storyboard.sections.forces.model import FreeBodyStep
from mechanim.storyboard.sections.states.steps import StateStep
from mechanim.storyboard.steps import Illustration, Section, Storyboard
from mechanim.video.stills import encode_png

type ReasoningStep = FreeBodyStep | StateStep

_DENSITY = 120  # pixels per scene unit
_SIDE_RECT = Rect(0, 0, 6.0, 6.5)  # scene units, of the column beside the equations
_THUMBNAIL_FRACTION = 0.24  # of that column's height
_PRINTED_RECT = Rect(0, 0, 6.4, 5.4)
_MARGIN = 0.06  # scene units, for the width of strokes


class LayeredPicture(SerializableModel):
    """A picture with one state for each step of a slide."""

    pixel_size: tuple[int, int]
    svg: str  # each group lists the steps at which it is visible in `data-steps`
    layers: list[bytes]  # an opaque PNG for each step, which covers the one before
    descriptions: list[str]  # the alt text of each step


class _StillContext(AnimationContext):
    """A context with no header and an undimmed figure, since a slide has its own title and may be printed."""

    def get_header(self, section: Section) -> dict[str, Element]:
        return {}

    def dim_element(self, element: Element) -> Element:
        return element


class IllustrationRenderer:
    def __init__(self, storyboard: Storyboard) -> None:
        self._storyboard = storyboard
        self._steps = [step for step in storyboard.steps if isinstance(step, FreeBodyStep | StateStep)]
        self._context = _StillContext(replace(storyboard, steps=tuple(self._steps)), make_frame_rect(16, 9))
        register_sections()

    def render_reasoning(self) -> Iterator[tuple[list[ReasoningStep], LayeredPicture]]:
        """Yield the steps that build each illustration beside the figure, and their picture."""
        pairs = zip(self._steps, animate_storyboard(self._context), strict=True)
        for _, group in groupby(pairs, lambda pair: pair[0].illustration.id):
            steps, animations = zip(*group, strict=True)
            descriptions = [self._describe_steps([step]) for step in steps]
            keyframes = [
                self._add_labels(step, item.end) for step, item in zip(steps, animations, strict=True)
            ]
            yield list(steps), self._render_picture(keyframes, descriptions)

    def render_side_picture(self, illustration: Illustration | None, description: str) -> LayeredPicture:
        """Return the finished `illustration` under a thumbnail, or else the figure with its labels.

        `description` is the figure's alt text.
        """
        figure, rect = self._context.figure, _SIDE_RECT
        if illustration is None:
            return self._render_picture([figure.draw_elements(rect)], [description])
        boundary = rect.top - _THUMBNAIL_FRACTION * rect.height
        time = get_thumbnail_time(illustration)
        keyframe = {
            **figure.draw_thumbnail(rect._replace(bottom=boundary + CARD_PADDING / 2), time),
            **self._draw_illustration(illustration, rect._replace(top=boundary)),
        }
        return self._render_picture([keyframe], [self._describe_illustration(illustration)])

    def list_illustrations(self) -> list[Illustration]:
        """Return the distinct illustrations of the solution, in the order of their first use."""
        steps = [*self._steps, *(step for step in self._storyboard.steps if isinstance(step, BoardStep))]
        return list({step.illustration.id: step.illustration for step in steps if step.illustration}.values())

    def render_vector_illustration(self, illustration: Illustration) -> FigureImage:
        """Return the finished `illustration` on its card, as an SVG."""
        keyframe = self._apply_theme(self._draw_illustration(illustration, _PRINTED_RECT))
        description = self._describe_illustration(illustration)
        groups = [ShapeGroup({}, list(flatten_keyframe(keyframe).values()))]
        svg = render_shape_groups(groups, *_fit_pixel_grid([keyframe]), description)
        return FigureImage(image=svg.encode(), description=description)

    def _add_labels(self, step: ReasoningStep, keyframe: Keyframe) -> Keyframe:
        """Return `keyframe` with the labels of the set-up, except those that a force's arrow would cross."""
        if not isinstance(step, FreeBodyStep) or step.illustration.time:
            return keyframe
        rect = self._context.content_rect._replace(right=keyframe[CARD_KEY].bounds.left - COLUMN_GAP)
        arrows = [element.bounds for element in select_elements(keyframe, ARROW_PREFIX).values()]
        labels = {
            key: element
            for key, element in self._context.figure.draw_elements(rect).items()
            if not element.is_empty and not any(_is_overlapping(element.bounds, box) for box in arrows)
        }
        return {**keyframe, **{key: element for key, element in labels.items() if key not in keyframe}}

    def _draw_illustration(self, illustration: Illustration, rect: Rect) -> Keyframe:
        return create_illustration_view(illustration, self._context).draw_elements(rect)

    def _describe_illustration(self, illustration: Illustration) -> str:
        return self._describe_steps([step for step in self._steps if step.illustration.id == illustration.id])

    def _describe_steps(self, steps: Sequence[ReasoningStep]) -> str:
        translate = self._context.translate
        sentences = [line for step in steps for line in step.sentences]
        # Only a free-body diagram can have no sentence.
        return " ".join(describe_line(line, translate.language_code) for line in sentences) or translate(
            "Forces"
        )

    def _apply_theme(self, keyframe: Keyframe) -> Keyframe:
        """Return the nonempty elements of `keyframe`, in grays if the theme is monochrome."""
        return {
            key: replace(element, shapes=tuple(map(convert_to_grayscale, element.shapes)))
            if self._context.theme.is_monochrome
            else element
            for key, element in keyframe.items()
            if not element.is_empty
        }

    def _render_picture(self, keyframes: Sequence[Keyframe], descriptions: list[str]) -> LayeredPicture:
        keyframes = list(map(self._apply_theme, keyframes))
        pixel_size, transform = _fit_pixel_grid(keyframes)
        renderer = ShapeRenderer(pixel_size, self._context.theme.background, transform)
        images = (renderer.render_image(flatten_keyframe(keyframe).items()) for keyframe in keyframes)
        return LayeredPicture(
            pixel_size=pixel_size,
            svg=render_shape_groups(
                _merge_keyframes(keyframes), pixel_size, transform, " ".join(descriptions)
            ),
            layers=list(map(encode_png, images)),
            descriptions=descriptions,
        )


def _is_overlapping(first: Rect, second: Rect) -> bool:
    overlap = first.intersect_with(second)
    return overlap.width > 0 and overlap.height > 0


def _fit_pixel_grid(keyframes: Sequence[Keyframe]) -> tuple[tuple[int, int], PixelTransform]:
    """Return the pixel size and the transform of an image that contains all `keyframes`."""
    boxes = (element.bounds for keyframe in keyframes for element in keyframe.values())
    bounds = Rect.from_rects(boxes).with_margin(_MARGIN)
    pixel_size = round(bounds.width * _DENSITY), round(bounds.height * _DENSITY)
    return pixel_size, PixelTransform(-bounds.left * _DENSITY, bounds.top * _DENSITY, _DENSITY)


def _merge_keyframes(keyframes: Sequence[Keyframe]) -> list[ShapeGroup]:
    """Return each distinct element once, in drawing order, with the indices of the keyframes that have it."""
    keys: list[str] = []
    versions: dict[str, list[tuple[Element, list[int]]]] = {}
    for index, keyframe in enumerate(keyframes):
        position = 0
        for key, element in keyframe.items():
            if key not in versions:
                keys.insert(position, key)
                versions[key] = []
            position = max(position, keys.index(key) + 1)
            matches = [indices for other, indices in versions[key] if are_elements_equal(other, element)]
            if matches:
                matches[0].append(index)
            else:
                versions[key].append((element, [index]))
    ordered = sorted((version for key in keys for version in versions[key]), key=lambda pair: pair[0].layer)
    return [
        ShapeGroup({"data-steps": " ".join(map(str, indices))} if keyframes[1:] else {}, element.shapes)
        for element, indices in ordered
    ]
