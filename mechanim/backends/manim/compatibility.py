"""The entry points to code that uses Manim's private API, for speed and for atomic file output.

That code is imported only if Manim has all of REQUIRED_PRIVATE_NAMES. Otherwise Manim's renderer is used.
"""

import importlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, reduce
from pathlib import Path

from manim import CairoRenderer, Camera, config, tempconfig

from mechanim.runtime.files import Publisher, prepare_destination

_WRITER_MODULE = "manim.scene.scene_file_writer"
REQUIRED_PRIVATE_NAMES = (
    "manim:config._d",
    "manim._config.video_encoder:VideoEncoderSpec",
    "manim.scene.video_segment_encoder:VideoSegmentEncoder.write_frame",
    f"{_WRITER_MODULE}:_SceneFileWriterSettings",
    f"{_WRITER_MODULE}:SceneFileWriter._create_segment_encoder",
    f"{_WRITER_MODULE}:SceneFileWriter._concat_manifest_bytes",
    f"{_WRITER_MODULE}:SceneFileWriter.combine_files",
)


@cache
def find_missing_names() -> list[str]:
    return [qualified_name for qualified_name in REQUIRED_PRIVATE_NAMES if not _is_importable(qualified_name)]


def _is_importable(qualified_name: str) -> bool:
    module, _, path = qualified_name.partition(":")
    with suppress(ImportError, AttributeError):
        return reduce(getattr, path.split("."), importlib.import_module(module)) is not None
    return False


@contextmanager
def override_config(options: Mapping[str, object]) -> Iterator[None]:
    """Apply `options` temporarily, like `tempconfig` but without its 11 ms reset of Manim's base classes."""
    if find_missing_names():
        with tempconfig(dict(options)):
            yield
        return
    original = config.copy()
    config.update({key: value for key, value in options.items() if key in original})
    try:
        yield
    finally:
        if config.renderer != original.renderer:
            config.renderer = original.renderer
        config._d.update(original._d)
        config.tex_template = original.tex_template


def create_renderer(camera: type[Camera] | None, skips_animations: bool) -> CairoRenderer:
    """Return a renderer, which redraws incrementally unless the Scene has a custom `camera` class."""
    if find_missing_names():
        return CairoRenderer(camera_class=camera, skip_animations=skips_animations)
    from mechanim.backends.manim.renderer import ClipRenderer
    from mechanim.backends.manim.writer import ClipWriter

    return CairoRenderer(ClipWriter, camera, skips_animations) if camera else ClipRenderer(skips_animations)


class SceneOutput:
    """The output file of a Scene, for both ClipWriter and Manim's own writer."""

    def __init__(self, renderer: CairoRenderer) -> None:
        self._writer = renderer.file_writer
        self._clip_writer = None
        self._publisher: Publisher | None = None
        if not find_missing_names():
            from mechanim.backends.manim.writer import ClipWriter

            self._clip_writer = self._writer if isinstance(self._writer, ClipWriter) else None
        if (writer := self._clip_writer) and writer.destination and not writer.output_spec.is_image_sequence:
            prepare_destination(writer.destination)

    @property
    def path(self) -> Path | None:
        """The path of the written file, or None before it is written."""
        written_path = getattr(self._writer, "final_file_path", None)
        return written_path and Path(written_path)

    @property
    def planned_path(self) -> Path:
        """The path of the video that will be written."""
        writer = self._clip_writer
        return Path((writer and writer.destination) or self._writer.movie_file_path)

    def set_publisher(self, publisher: Publisher) -> None:
        """Have `publisher` write the output file from the rendered MP4."""
        self._publisher = publisher
        if self._clip_writer:
            self._clip_writer.publisher = publisher

    def request_keyframes(self, frames: list[int]) -> None:
        """Request keyframes at the indices `frames` of the next animation."""
        if self._clip_writer:
            self._clip_writer.next_keyframes = frames

    def publish_file(self) -> None:
        """Apply the publisher to the file of Manim's own writer. ClipWriter applies it itself."""
        if self._publisher and not self._clip_writer:
            self._publisher(self.planned_path, self.planned_path)

    def remove_temporary_files(self) -> None:
        if self._clip_writer:
            self._clip_writer.temporary_directory.cleanup()
