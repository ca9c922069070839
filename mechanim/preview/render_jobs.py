"""Jobs of the preview's worker processes: rendering a clip with its metadata."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any

from mechanim.analysis.descriptions import build_alt_text, list_outcome_rows
from mechanim.analysis.script import ClipScript, build_script
from mechanim.analysis.variants import SolvedVariant, merge_variant_events, solve_variants
from mechanim.backends.cairo.renderer import render_frame
from mechanim.clip import Clip
from mechanim.picture import Picture
from mechanim.preview.asking.traits import list_clip_traits
from mechanim.preview.hit_regions import compute_hit_regions
from mechanim.render import build_clip_picture, encode_video
from mechanim.runtime.error_reporting import Failure, capture_failure
from mechanim.runtime.process_settings import freeze_objects
from mechanim.text.markup import format_paragraph_html
from mechanim.video.options import RenderOptions, add_format_options, build_quality_options
from mechanim_physics.expressions.dimensions import parse_unit_dimension
from mechanim_physics.problems.solver import ProblemSolution, SharedMinimums

JobResponse = dict[str, Any]
_MAX_TIMELINE_MARKERS = 40
_OPENING_FRACTION = 1 / 7  # of the frames. Drawing them all takes less time than playing these.
_MIN_OPENING_FRAME_COUNT = 5
# A draft is local and temporary, so encoding speed matters more than size.
_FAST_ENCODER_OPTIONS = {"preset": "ultrafast", "crf": "16"}
# The (key, solution) pairs of the previous job, so that a change of labels or quality needs no solve.
_solution_cache: list[tuple[object, ProblemSolution]] = []


def preload_renderer() -> None:
    """Import the encoder ahead of the first job, and exclude all imported objects from garbage collection."""
    import mechanim.backends.video_writer  # noqa: F401

    freeze_objects()


def render_preview(clip: Clip, quality: str, still_fraction: float | None = None) -> Iterator[JobResponse]:
    """Yield the video with its metadata, and then the storyboard.

    Unless `still_fraction` is None, a JPEG still at that fraction of the timeline comes first, and then a
    video of the first frames, which the page plays while the others are drawn.
    """
    options = build_preview_options(quality)
    picture = build_clip_picture(clip, options, solve_with_cache(clip))
    if still_fraction is not None:
        yield {"still": encode_still(picture, round(still_fraction * picture.last_frame))}
    metadata = _build_clip_metadata(picture)
    opening_frame_count = round(_OPENING_FRACTION * picture.last_frame)
    if still_fraction is not None and opening_frame_count >= _MIN_OPENING_FRAME_COUNT:
        opening = replace(
            picture,
            last_frame=opening_frame_count - 1,
            timeline=replace(picture.timeline, hold_frame_count=0),
        )
        yield {"opening": base64.b64encode(encode_video(opening, options)).decode(), **metadata}
    yield {"video": base64.b64encode(encode_video(picture, options)).decode(), **metadata}
    yield _build_storyboard_response(picture)


def build_preview_options(quality: str) -> RenderOptions:
    return add_format_options(build_quality_options(quality)) | {"encoder_options": _FAST_ENCODER_OPTIONS}


def encode_still(picture: Picture, frame: int) -> str:
    """Return `frame` of `picture` as a base64 JPEG."""
    render_frame(picture, frame).convert("RGB").save(buffer := BytesIO(), "JPEG", quality=88)
    return base64.b64encode(buffer.getvalue()).decode()


def solve_with_cache(clip: Clip) -> list[SolvedVariant]:
    previous_entries = list(_solution_cache)
    _solution_cache[:] = []

    def solve_variant(variant_clip: Clip, minimums: SharedMinimums) -> ProblemSolution:
        problem_key = repr([variant_clip.tree.get(key) for key in ("given", "physics", "moments", "find")])
        referenced_values = (
            variant_clip.moments,
            variant_clip.formulas,
            [step.required_formulas for step in variant_clip.solution_steps],
            variant_clip.claims.list_expressions(),
            variant_clip.claims.list_events(),
        )
        key = (
            variant_clip.system,
            problem_key,
            variant_clip.style.decimal_mark,
            variant_clip.show.about,
            referenced_values,
            minimums,
        )
        cached_solution = next(
            (solution for cached_key, solution in previous_entries if cached_key == key), None
        )
        _solution_cache.append((key, cached_solution or variant_clip.compute_solution(minimums)))
        return _solution_cache[-1][1]

    return solve_variants(clip, solve_variant)


def _build_clip_metadata(picture: Picture) -> JobResponse:
    variants, timeline = picture.variants, picture.timeline
    merged_events = merge_variant_events(variants)
    time_format = picture.clip.number_style.create_fixed_format(merged_events.duration, "s")

    def format_time(time: float) -> str:
        return f"{time_format.format_digits(time)} {time_format.unit}"

    markers = {
        timeline.find_first_frame(event.time): (event.name, format_time(event.time))
        for event in reversed(merged_events.events[:_MAX_TIMELINE_MARKERS])
    }
    markers |= {frame: ("pause", format_time(timeline.times[frame])) for frame in timeline.pause_starts}
    return {
        "frameCount": len(timeline.times) + timeline.hold_frame_count,
        "frameRate": timeline.frame_rate,
        "hitRegions": compute_hit_regions(picture),
        "timeLabels": list(map(format_time, timeline.times.tolist())),
        "markers": [(frame, *marker) for frame, marker in sorted(markers.items())],
        "events": list(dict.fromkeys(event.name for event in merged_events.events)),
        "traits": list_clip_traits(variants),
        "unknowns": _format_unknowns(variants[0]),
        "description": build_alt_text(variants, 0, merged_events.duration, is_last=True),
        "results": [
            {
                "variant": ""
                if variant.variant_index is None
                else variant.format_label("variant").plain_text,
                "rows": list_outcome_rows(variant),
            }
            for variant in variants
        ],
    }


def _build_storyboard_response(picture: Picture) -> JobResponse:
    """Return the text of the slides, or its diagnostics, which do not invalidate the video."""
    script = capture_failure(lambda: build_script(picture.variants[0], picture.timeline))
    return {
        "storyboardDiagnostics": [diagnostic.to_dict() for diagnostic in script.diagnostics]
        if isinstance(script, Failure)
        else [],
        "storyboardHtml": "" if isinstance(script, Failure) else _format_storyboard_html(script),
    }


def _format_unknowns(variant: SolvedVariant) -> dict[str, str]:
    """Return the solved value of each unknown by key, as text that its field accepts."""
    texts = {}
    for unknown, value in zip(
        variant.solution.problem.unknowns, variant.solution.unknown_values, strict=True
    ):
        digits = f"{value / parse_unit_dimension(unknown.unit)[0]:.6g}".replace(
            ".", variant.clip.style.decimal_mark
        )
        texts[unknown.key] = f"{digits} {unknown.unit}".strip()
    return texts


def _format_storyboard_html(script: ClipScript) -> str:
    question_paragraphs = [
        paragraph for question in script.questions for paragraph in question.list_revealed()
    ]
    return "".join(
        map(
            format_paragraph_html,
            [
                *script.statement,
                *question_paragraphs,
                *(paragraph for step in script.list_steps() for paragraph in step),
            ],
        )
    )
