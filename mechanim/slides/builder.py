"""Deck export: validation of a lecture, rendering of its uncached clips, and selection of the writer."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from mechanim.backends.render_cache import CacheEntry
from mechanim.clip import Clip
from mechanim.clip.lecture import Lecture
from mechanim.clip.loader import CHOICES_LABEL
from mechanim.picture import Picture
from mechanim.render import lay_out_clip
from mechanim.runtime.cache import evict_expired_entries
from mechanim.runtime.files import check_output_path, prepare_destination, replace_atomically
from mechanim.runtime.progress import report_progress
from mechanim.runtime.workers import WorkerPool
from mechanim.slides.deck import assemble_deck
from mechanim.slides.glyph_coverage import check_glyph_coverage
from mechanim.slides.pdf.handout_entry import HandoutEntry
from mechanim.slides.pdf.version_entries import build_version_entries
from mechanim.slides.video_segments import VideoSegments
from mechanim.versions.builder import DEFAULT_SEED, check_version_count
from mechanim.video.options import RenderOptions, add_format_options, build_quality_options
from mechanim_physics import InputError

CACHE_DIRECTORY = Path("media", "slides")
# Fixed, because the cache key does not cover a manim.cfg in the working directory.
_FIXED_ENCODER_OPTIONS = {"video_codec": "auto", "pixel_format": "auto", "video_encoder_options": {}}
_MAX_VIDEOS_BY_HEIGHT = ((20, 1080), (60, 720))  # (videos in a PowerPoint deck, height in pixels)


def build_deck(
    lecture: Lecture,
    quality: str | None,
    output_path: Path,
    template: Path | None = None,
    for_students: bool = False,
    with_answers: bool = False,
    cache_directory: Path = CACHE_DIRECTORY,
    version_count: int | None = None,
    seed: int | None = None,
) -> None:
    """Write `lecture` to `output_path`, in the format of its suffix (.pptx, .html or .pdf).

    `quality` is a Manim quality letter, or None for the default. `template` overrides `lecture.template`.
    `for_students` omits a deck's speaker notes, and `with_answers` makes a PDF the answer key.
    A PDF has `version_count` versions, which are drawn from `seed`.
    """
    suffix = output_path.suffix.lower()
    if suffix not in (".pptx", ".html", ".pdf"):
        raise InputError.at("-o", f"{output_path.name} must end in .pptx, .html or .pdf.")
    if template and suffix != ".pptx":
        raise InputError.at(
            "--template", f"{template.name} has an effect on a .pptx only, not on {output_path.name}."
        )
    if with_answers and suffix != ".pdf":
        raise InputError.at("--answers", f"this is for a .pdf. {output_path.name} has its answers already.")
    if for_students and with_answers:
        raise InputError.at("--students", "a .pdf is for students unless it has --answers. Leave one out.")
    if seed is not None and version_count is None:
        raise InputError.at("--seed", "this has no effect without --versions. Add that, or remove this.")
    if version_count is not None:
        if suffix != ".pdf":
            raise InputError.at("--versions", f"this is for a .pdf, not for {output_path.name}. Give -o.")
        check_version_count(lecture.clips, version_count)
    options = add_format_options(build_quality_options(quality or "h")) | _FIXED_ENCODER_OPTIONS
    check_output_path(output_path, filter(None, [*lecture.source_files, template]))
    template = template or lecture.template
    check_glyph_coverage(lecture)
    prepare_destination(output_path)
    if suffix == ".pptx":
        from mechanim.slides.powerpoint.writer import PowerPointWriter

        writer = PowerPointWriter(template)
        options |= choose_pptx_resolution(lecture, quality)
        clips = _adapt_clips(VideoSegments, lecture, should_show_titles=not template)
        with _open_video_segments(clips, options, cache_directory) as segments:
            content = writer.write_deck(assemble_deck(lecture, segments, for_students))
    elif suffix == ".html":
        from mechanim.explore.builder import build_slide_pages
        from mechanim.slides.html.writer import build_web_deck

        slider_pages = build_slide_pages(lecture)
        clips = _adapt_clips(VideoSegments, lecture)
        with _open_video_segments(clips, options, cache_directory) as segments:
            content = build_web_deck(assemble_deck(lecture, segments, for_students, slider_pages))
    elif version_count:
        from mechanim.slides.pdf.writer import build_versioned_handout

        clips = _adapt_clips(HandoutEntry, lecture)
        seed = DEFAULT_SEED if seed is None else seed
        entries_by_letter = build_version_entries(clips, version_count, seed, with_answers, cache_directory)
        content = build_versioned_handout(lecture, entries_by_letter, with_answers)
    else:
        from mechanim.slides.pdf.writer import build_handout

        clips = _adapt_clips(HandoutEntry, lecture)
        options = add_format_options(build_quality_options("l"))
        render_entry = partial(HandoutEntry.from_picture, is_answer_key=with_answers)
        cache_paths = {
            name: HandoutEntry.get_cache_path(
                clip, options | {"is_answer_key": with_answers}, cache_directory
            )
            for name, clip in clips.items()
        }
        with _open_entries(HandoutEntry, render_entry, clips, cache_paths, options) as entries:
            content = build_handout(lecture, dict(zip(clips, entries, strict=True)), with_answers)
    with replace_atomically(output_path, keep_on_failure=True) as temporary_path:
        temporary_path.write_bytes(content)
    evict_expired_entries(cache_directory)
    for warning in lecture.list_warnings():
        print(warning, file=sys.stderr)


def choose_pptx_resolution(lecture: Lecture, quality: str | None) -> RenderOptions:
    """Return the pixel size options for a PowerPoint deck, or no options if `quality` is set.

    The pixel height decreases with the video count, or PowerPoint on Windows runs out of memory.
    """
    if quality:
        return {}
    video_count = sum(
        1 + sum(pause.at != 0 for pause in clip.playback.pauses) for clip in lecture.clips.values()
    )
    height = next(
        (height for max_video_count, height in _MAX_VIDEOS_BY_HEIGHT if video_count <= max_video_count), 540
    )
    return {"pixel_width": height * 16 // 9, "pixel_height": height}


def _adapt_clips(
    entry_type: type[VideoSegments | HandoutEntry], lecture: Lecture, should_show_titles: bool = True
) -> dict[str, Clip]:
    # A vote's choices have a slide of their own.
    hidden_labels = frozenset([CHOICES_LABEL] if should_show_titles else [CHOICES_LABEL, "title"])
    return {
        name: replace(entry_type.adapt_clip(clip), hidden_labels=hidden_labels)
        for name, clip in lecture.clips.items()
    }


def _open_video_segments(
    clips: dict[str, Clip], options: RenderOptions, cache_directory: Path
) -> AbstractContextManager[Iterator[VideoSegments]]:
    cache_paths = {
        name: VideoSegments.get_cache_path(clip, options, cache_directory) for name, clip in clips.items()
    }
    render_entry = partial(VideoSegments.from_picture, options=options)
    return _open_entries(VideoSegments, render_entry, clips, cache_paths, options)


@contextmanager
def _open_entries[Entry: CacheEntry](
    entry_type: type[Entry],
    render_entry: Callable[[Clip, Picture], Entry],
    clips: dict[str, Clip],
    cache_paths: dict[str, Path],
    options: RenderOptions,
) -> Iterator[Iterator[Entry]]:
    """Lay out the uncached `clips` with `options`, and yield an iterator of all entries in order.

    It blocks only until its next entry is rendered, so that a writer runs while the workers render the rest.
    """
    # A custom system's code may read any file, so no cache key can cover its inputs.
    entries = {
        name: cached_entry
        for name, clip in clips.items()
        if not clip.system.is_custom and (cached_entry := entry_type.load_entry(cache_paths[name]))
    }
    uncached_clips = {name: clip for name, clip in clips.items() if name not in entries}
    print(f"Clips to render: {len(uncached_clips)}. Unchanged: {len(entries)}.", file=sys.stderr)

    def iterate_entries(results: Iterator[tuple[int, tuple[str, Entry]]]) -> Iterator[Entry]:
        for next_name in clips:
            while next_name not in entries:
                done_count, (name, entry) = next(results)
                entries[name] = entry
                entry.save_entry(cache_paths[name])
                report_progress("Clips finished", done_count, len(uncached_clips))
                if sys.stderr.isatty():
                    print(f"[{done_count}/{len(uncached_clips)}] {name or clips[name].path}", file=sys.stderr)
            yield entries.pop(next_name)

    with WorkerPool(len(uncached_clips)) as workers:
        pictures = dict(
            workers.run_named_jobs(
                {name: partial(lay_out_clip, clip, options) for name, clip in uncached_clips.items()}
            )
        )
        jobs = {name: partial(render_entry, clip, pictures[name]) for name, clip in uncached_clips.items()}
        yield iterate_entries(enumerate(workers.run_named_jobs(jobs), 1))
