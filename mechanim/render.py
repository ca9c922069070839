"""Rendering of a validated clip to a file, without Manim."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mechanim.analysis.script import build_script
from mechanim.analysis.tracks import Instant
from mechanim.analysis.variants import SolvedVariant, solve_variants
from mechanim.clip import Clip
from mechanim.derivation.mistakes.votes import fill_auto_choices
from mechanim.picture import Picture, build_picture
from mechanim.runtime.files import prepare_destination, replace_atomically
from mechanim.runtime.workers import exit_on_sigterm
from mechanim.video.options import STILL_FORMATS, RenderOptions


def build_clip_picture(
    clip: Clip,
    options: RenderOptions,
    variants: list[SolvedVariant] | None = None,
    until: str | float | None = None,
) -> Picture:
    """Return the picture of `clip` at the size and the frame rate in `options`."""
    pixel_size = options["pixel_width"], options["pixel_height"]
    return build_picture(clip, pixel_size, options["frame_rate"], variants, until)


def lay_out_clip(clip: Clip, options: RenderOptions) -> Picture:
    """Solve and lay out `clip` without rendering.

    Raises InputError for the errors that loading the clip cannot detect.
    """
    picture = build_clip_picture(clip, options, fill_auto_choices(solve_variants(clip)))
    build_script(picture.variants[0], picture.timeline)
    return picture


def render_clip(
    clip: Clip, options: RenderOptions, destination: Path, until: str | float | None = None
) -> None:
    """Render `clip` to `destination`. The motion stops at `until`, a time in s or an event."""
    picture = build_clip_picture(clip, options, until=until)
    prepare_destination(destination)
    with (
        _write_temporary_file(picture, options) as path,
        replace_atomically(destination, keep_on_failure=True) as temporary_path,
    ):
        shutil.copyfile(path, temporary_path)


def encode_video(picture: Picture, options: RenderOptions) -> bytes:
    """Return the video of `picture` in the format of `options`."""
    with _write_temporary_file(picture, options) as path:
        return path.read_bytes()


@contextmanager
def _write_temporary_file(picture: Picture, options: RenderOptions) -> Iterator[Path]:
    with exit_on_sigterm(), TemporaryDirectory(prefix="mechanim-") as directory:
        _write_picture(picture, options, path := Path(directory, "clip"))
        yield path


def _write_picture(picture: Picture, options: RenderOptions, path: Path) -> None:
    """Write the video of `picture` to `path`, or its last frame if `options` name a still format."""
    format, is_transparent = options.get("format", "mp4"), options.get("is_transparent", False)
    if format == "png":
        from mechanim.backends.cairo.renderer import PictureRenderer

        PictureRenderer(picture, is_transparent).render_instant(Instant(picture.last_frame)).save(path, "PNG")
    elif format in STILL_FORMATS:
        from mechanim.analysis.descriptions import build_alt_text
        from mechanim.backends.cairo.pdf import render_pdf
        from mechanim.backends.svg.writer import render_svg

        time = float(picture.timeline.times[picture.last_frame])
        # A still may go into an exam, so its description has no result.
        description = build_alt_text(picture.variants, time, time, is_last=False)
        render_document = render_svg if format == "svg" else render_pdf
        path.write_bytes(render_document(picture, -1, description, is_transparent))
    else:
        from mechanim.backends.video_writer import write_video  # imports FFmpeg

        encoder_options, has_progress_bar = options.get("encoder_options"), options.get("has_progress_bar")
        write_video(picture, path, format, is_transparent, encoder_options, bool(has_progress_bar))
