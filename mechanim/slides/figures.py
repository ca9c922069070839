"""Still figures of a clip for text slides and handouts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, ImageChops, ImageDraw

from mechanim.analysis.diagrams.asked_dimensions import find_schematic_dimensions
from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.diagrams.distance_dimensions import find_distance_dimensions
from mechanim.analysis.states.playback_end import find_braking_stop_time
from mechanim.analysis.timeline import plan_timeline
from mechanim.analysis.variants import SolvedVariant, add_playback_moments, merge_variant_events
from mechanim.backends.cairo.renderer import render_frame
from mechanim.backends.cairo.tiles import PixelBox
from mechanim.backends.render_cache import SerializableModel
from mechanim.backends.svg.writer import render_svg
from mechanim.clip import Clip
from mechanim.clip.loader import HEADER_LABELS
from mechanim.clip.schema import Pause
from mechanim.figures.problem_overlays import (
    DISABLED_NUMERIC_OVERLAYS,
    filter_present_vectors,
    is_problem_clip,
    select_problem_overlays,
)
from mechanim.picture import Picture, build_picture
from mechanim_physics import InputError

FIGURE_ASPECT_RATIO = 9 / 8  # of the column beside a slide's text
_TEXT_SCALES = (1.25, 1.0)  # the first gives labels the size of a clip's, on half of a slide
_MIN_WIDTH_FRACTION = 0.85  # limits cropping, which magnifies the text on the slide
_MIN_CARD_HEIGHT_FRACTION = 0.8
_CARD_RADIUS_FRACTION = 0.025  # of the image's width
_LEVEL_RUN_FRACTION = 0.4  # of the duration; the rest would only shrink the bodies


class FigureImage(SerializableModel):
    """An encoded image and its alt text."""

    image: bytes
    description: str


def build_problem_figure(
    clip: Clip,
    variants: Sequence[SolvedVariant],
    width: int,
    aspect_ratio: float = FIGURE_ASPECT_RATIO,
    should_list_givens: bool = False,
) -> Picture:
    """Return a picture, `width` pixels wide, that shows the given quantities and no results.

    Its timeline has a pause at t = 0, then the pauses of `clip`, then a pause at the end.
    With `should_list_givens`, it lists the values that no label shows, for a slide without the statement.
    """
    show_overrides = select_problem_overlays(clip, variants)
    if should_list_givens:
        del show_overrides["givens"]
    variants = _truncate_variants(clip, variants)
    if is_problem_clip(variants[0]):
        variants = _shorten_level_run(clip, variants)
    boundary_pauses = [
        Pause.model_construct(at=time, seconds=0.0) for time in (0.0, merge_variant_events(variants).duration)
    ]
    empty_mark_labels = {mark.label: "" for mark in clip.system_defaults.marks}
    if (
        len(variants) == 1
        and all(pause.at == 0 for pause in clip.playback.pauses)
        and find_schematic_dimensions(variants[0])
    ):
        variants = [replace(variants[0], clip=replace(variants[0].clip, is_schematic=True))]
        empty_mark_labels["scale"] = ""
    return _build_figure(
        clip,
        variants,
        width,
        aspect_ratio,
        show_overrides,
        [boundary_pauses[0], *clip.playback.pauses, boundary_pauses[1]],
        empty_mark_labels,
    )


def build_solution_figure(
    clip: Clip,
    variants: Sequence[SolvedVariant],
    width: int,
    aspect_ratio: float = FIGURE_ASPECT_RATIO,
    should_show_diagrams: bool = True,
) -> tuple[Picture, int]:
    """Return a picture for the solution, `width` pixels wide and in card colors, and a frame index.

    With free-body diagrams of a moving system, the index is the last pause's, or 0 with no pause.
    Otherwise it is -1.
    """
    show_overrides: dict[str, Any] = dict(DISABLED_NUMERIC_OVERLAYS)
    if not should_show_diagrams:
        show_overrides["free_body"] = ()
    elif clip.show.free_body:
        show_overrides["vectors"] = filter_present_vectors(variants, ["forces"])
    clip = replace(clip, theme=clip.theme.card_theme)
    variants = [
        replace(
            variant, clip=replace(variant.clip, theme=variant.clip.theme.card_theme, should_show_answers=True)
        )
        for variant in _truncate_variants(clip, variants)
    ]
    if not clip.show.free_body or variants[0].is_static:
        return _build_figure(clip, variants, width, aspect_ratio, show_overrides, [], {}), -1
    variants = _shorten_level_run(clip, variants)
    pauses = [Pause.model_construct(at=pause.at, seconds=0.0) for pause in clip.playback.pauses]
    picture = _build_figure(clip, variants, width, aspect_ratio, show_overrides, pauses, {})
    return picture, picture.timeline.pause_starts[-1] if pauses else 0


def render_figure(picture: Picture, frame: int, description: str, page_color: str = "") -> FigureImage:
    """Render the frame at index `frame` as a PNG, cropped to its content plus a margin.

    With `page_color`, the image is a card, whose rounded corners are filled with that color.
    """
    from mechanim.video.stills import encode_png

    image = render_frame(picture, frame).convert("RGB")
    image = image.crop(_compute_crop_box(image, picture, is_card=bool(page_color)))
    if page_color:
        mask = Image.new("L", (2 * image.width, 2 * image.height))  # supersampled
        ImageDraw.Draw(mask).rounded_rectangle((0, 0, *mask.size), _CARD_RADIUS_FRACTION * mask.width, 255)
        image = Image.composite(image, Image.new("RGB", image.size, page_color), mask.reduce(2))
    return FigureImage(image=encode_png(image), description=description)


def render_vector_figure(
    picture: Picture, frame: int, description: str, is_card: bool = False
) -> FigureImage:
    """Render the frame at index `frame` as an SVG, cropped as by `render_figure`."""
    left, _, right, _ = box = _compute_crop_box(render_frame(picture, frame).convert("RGB"), picture, is_card)
    radius = is_card * _CARD_RADIUS_FRACTION * (right - left)
    image = render_svg(picture, frame, description, crop_box=box, corner_radius=radius)
    return FigureImage(image=image, description=description)


def _compute_crop_box(image: Image.Image, picture: Picture, is_card: bool) -> PixelBox:
    """Return the bounds of the content of `image`, an RGB frame of `picture`, plus a margin."""
    difference = ImageChops.difference(image, Image.new("RGB", image.size, picture.clip.theme.background))
    left, top, right, bottom = difference.point(lambda level: level > 3).getbbox() or (0, 0, *image.size)
    margin = image.width // (24 if is_card else 60)
    left, right = _expand_interval(left - margin, right + margin, _MIN_WIDTH_FRACTION, image.width)
    top, bottom = _expand_interval(
        top - margin, bottom + margin, _MIN_CARD_HEIGHT_FRACTION * is_card, image.height
    )
    return left, top, right, bottom


def _expand_interval(start: int, end: int, min_fraction: float, limit: int) -> tuple[int, int]:
    """Return the interval, expanded to at least `min_fraction` × `limit` and moved into [0, `limit`]."""
    length = min(max(end - start, round(min_fraction * limit)), limit)
    start = min(max((start + end - length) // 2, 0), limit - length)
    return start, start + length


def _truncate_variants(clip: Clip, variants: Sequence[SolvedVariant]) -> Sequence[SolvedVariant]:
    """Return `variants` truncated at the last named moment or pause, or at the stop of a braking body.

    Later motion would shrink the figure.
    """
    if stop_time := find_braking_stop_time(variants):
        return _set_end_times(variants, [stop_time])
    moment_times = [
        event.time
        for variant in variants
        for name in variant.clip.problem.moments
        if (event := variant.lab_trajectory.first(name))
    ]
    if not any(moment_times):
        return variants
    timeline = plan_timeline(add_playback_moments(variants), clip.playback, 15)
    end_time = max([*moment_times, *timeline.times[timeline.pause_starts].tolist()])
    return _set_end_times(variants, [end_time * (1 + 1e-9)] * len(variants))


def _set_end_times(variants: Sequence[SolvedVariant], end_times: Sequence[float]) -> Sequence[SolvedVariant]:
    """Return `variants` truncated at `end_times` (s), unless that removes a mark that `show.marks` lists."""
    truncated_variants = [
        replace(variant, end_time=end_time) for variant, end_time in zip(variants, end_times, strict=True)
    ]
    try:
        for variant in truncated_variants:
            if variant.clip.show.is_field_set("marks"):
                select_marks(variant)
    except InputError:
        return variants
    return truncated_variants


def _shorten_level_run(clip: Clip, variants: Sequence[SolvedVariant]) -> Sequence[SolvedVariant]:
    """Return `variants` for a figure at t = 0, truncated if the run is level and has nothing to mark."""
    if any(pause.at != 0 for pause in clip.playback.pauses):
        return variants
    for variant in variants:
        trajectory = variant.lab_trajectory
        is_level = not np.ptp(trajectory.positions[..., 1:], axis=0).round(9).any()
        if (
            not is_level
            or trajectory.events
            or variant.clip.problem.moments
            or find_distance_dimensions(variant)
        ):
            return variants
    end_times = [_LEVEL_RUN_FRACTION * variant.lab_trajectory.duration for variant in variants]
    return _set_end_times(variants, end_times)


def _build_figure(
    clip: Clip,
    variants: Sequence[SolvedVariant],
    width: int,
    aspect_ratio: float,
    show_overrides: dict[str, Any],
    pauses: Sequence[Pause],
    label_overrides: dict[str, str],
) -> Picture:
    """Build the picture with the overrides and `pauses`, at the largest of `_TEXT_SCALES` that fits."""
    empty_question_labels = {f"playback.pauses[{index + 1}].text": "" for index in range(len(pauses))}

    def override_clip(original: Clip, text_size: float) -> Clip:
        return replace(
            original,
            show=original.show.model_copy(update=show_overrides),
            playback=original.playback.model_copy(
                update={"pauses": tuple(pauses), "slow_motion": (), "seconds": 2.0}
            ),
            style=original.style.model_copy(update={"text_size": max(text_size, original.style.text_size)}),
            labels={**original.labels, **empty_question_labels, **label_overrides},
            hidden_labels=HEADER_LABELS,
        )

    def build_with_text_size(text_size: float) -> Picture:
        figure_variants = [
            replace(variant, clip=override_clip(variant.clip, text_size)) for variant in variants
        ]
        return build_picture(
            override_clip(clip, text_size), (width, round(width / aspect_ratio)), variants=figure_variants
        )

    has_given_list = "givens" not in show_overrides  # which leaves no space for larger text
    for text_size in () if has_given_list else _TEXT_SCALES[:-1]:
        with suppress(InputError):  # the text at this size leaves no space for the viewport
            return build_with_text_size(text_size)
    return build_with_text_size(_TEXT_SCALES[-1])
