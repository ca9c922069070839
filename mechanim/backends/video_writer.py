"""Rendering of a picture to a video file, without Manim."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
from tqdm import tqdm

from mechanim.analysis.tracks import Instant
from mechanim.backends.cairo.renderer import PictureRenderer, unpremultiply_alpha
from mechanim.backends.cairo.tiles import FramePatch, Pixels
from mechanim.backends.video_encoding import CodecSettings, FrameEncoder, select_codec_settings
from mechanim.picture import Picture
from mechanim.runtime.progress import report_progress
from mechanim.video.gif import write_gif
from mechanim_physics.numerics.progress import CANCELLATION_HOOK

_MAX_PENDING_FRAME_COUNT = 6
_NTSC_FACTOR = Fraction(1000, 1001)
_NTSC_TOLERANCE = 0.02  # frames per second, as in Manim


def write_video(
    picture: Picture,
    path: Path,
    format: str = "mp4",
    is_transparent: bool = False,
    encoder_options: Mapping[str, str] | None = None,
    has_progress_bar: bool = False,
) -> None:
    """Write the motion of `picture` and its final hold to `path`. Each pause starts a keyframe."""
    settings = select_codec_settings(format, picture.pixel_size, is_transparent, encoder_options or {})
    if format != "gif":
        _encode_picture(picture, path, format, settings, is_transparent, has_progress_bar)
        return
    with TemporaryDirectory(prefix="mechanim-") as directory:
        lossless_path = Path(directory, "lossless.mp4")
        _encode_picture(picture, lossless_path, "mp4", settings, is_transparent, has_progress_bar)
        frame_rate = convert_frame_rate(picture.timeline.frame_rate)
        write_gif([str(lossless_path)], path, *picture.pixel_size, frame_rate)


def convert_frame_rate(frame_rate: float) -> Fraction:
    """Return `frame_rate` as a fraction, in which 29.97 and its relatives are the exact NTSC rates."""
    ntsc_rate = round(frame_rate / _NTSC_FACTOR) * _NTSC_FACTOR
    if frame_rate % 1 and abs(frame_rate - ntsc_rate) < _NTSC_TOLERANCE:
        return ntsc_rate
    return Fraction(frame_rate).limit_denominator(10_000)


def _encode_picture(
    picture: Picture,
    path: Path,
    container_format: str,
    settings: CodecSettings,
    is_transparent: bool,
    has_progress_bar: bool,
) -> None:
    frame_rate = convert_frame_rate(picture.timeline.frame_rate)
    # With the index first, playback can start before a download ends.
    container_options = {} if container_format == "webm" else {"movflags": "+faststart"}
    with av.open(path, "w", container_format, options=container_options) as container:
        stream = container.add_stream(settings.codec, frame_rate, dict(settings.options))
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = picture.pixel_size
        stream.codec_context.pix_fmt = settings.pixel_format
        encoder = FrameEncoder(container, frame_rate, set(picture.timeline.pause_starts))
        # Color conversion and encoding release the GIL, so they overlap with the drawing of later frames.
        with ThreadPoolExecutor(1) as executor:
            pending: deque[Future[None]] = deque()
            for frame in _iterate_frames(picture, settings, is_transparent, has_progress_bar):
                pending.append(executor.submit(encoder.encode_frame, *frame))
                if len(pending) > _MAX_PENDING_FRAME_COUNT:
                    pending.popleft().result()
            for future in pending:
                future.result()
        container.mux(stream.encode())


def _iterate_frames(
    picture: Picture, settings: CodecSettings, is_transparent: bool, has_progress_bar: bool
) -> Iterator[tuple[Pixels | FramePatch, int]]:
    """Yield a copy of each frame, or of its changed tiles, and its repeat count."""
    renderer = PictureRenderer(picture, is_transparent)
    frames = range(picture.last_frame + 1)
    name = picture.clip.path.name
    for frame in tqdm(frames, name, leave=False, disable=None) if has_progress_bar else frames:
        CANCELLATION_HOOK.get()()
        report_progress("Drawing the motion", frame, len(frames))
        renderer.draw_instant(Instant(frame))
        pixels, changed_tiles = renderer.pixels, renderer.compositor.pop_changed_tiles()
        repeat_count = 1 + picture.timeline.hold_frame_count * (frame == frames[-1])
        if settings.can_apply_patches and frame:
            yield FramePatch.from_changed_tiles(pixels, changed_tiles), repeat_count
        else:
            yield unpremultiply_alpha(pixels) if is_transparent else pixels.copy(), repeat_count
