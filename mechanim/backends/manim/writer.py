"""A Manim file writer that works in a private temporary directory.

Renders never share partial files, and the finished file replaces its destination atomically.
"""

import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy as np
from manim import SceneFileWriter
from manim.scene.scene_file_writer import _SceneFileWriterSettings
from manim.typing import RGBAPixelArray, StrPath

from mechanim.backends.cairo.renderer import unpremultiply_alpha
from mechanim.backends.cairo.tiles import FramePatch, TileMask
from mechanim.backends.manim.encoding import TaggedEncoder, tune_codec_settings
from mechanim.runtime.files import Publisher, replace_atomically
from mechanim.video.gif import write_gif
from mechanim.video.remux import remux_with_fast_start


class _FullFrame:
    def __init__(self, pixels: RGBAPixelArray) -> None:
        self.pixels = pixels.copy()


class ClipWriter(SceneFileWriter):
    def __init__(self, settings: _SceneFileWriterSettings) -> None:
        self._has_last_frame = False
        self.publisher: Publisher | None = None  # of an MP4, in place of a plain copy
        self.next_keyframes: list[int] = []  # the frames at which the next animation's video can be cut
        self.temporary_directory = TemporaryDirectory(prefix="mechanim-")
        directory = Path(self.temporary_directory.name)
        plan = settings.plan
        self.destination = plan.primary_artifact  # None for a dry run
        self._temporary_path = (
            directory / f"draft{plan.primary_artifact.suffix if plan.primary_artifact else ''}"
        )
        private_plan = replace(
            plan,
            primary_artifact=self._temporary_path,
            image_sequence_dir=self._temporary_path,
            fallback_image=directory / "still.png",
            segment_cache_dir=directory / "segments",
            concat_manifest=directory / "segments.txt",
        )
        super().__init__(replace(settings, plan=private_plan))

    def begin_animation(self, *arguments: Any, **options: Any) -> None:
        super().begin_animation(*arguments, **options)
        self._has_last_frame, self.next_keyframes = False, []  # each animation gets a new encoder

    def capture_frame(self, pixels: RGBAPixelArray, changed_tiles: TileMask) -> Any:
        """Return a copy of `pixels` for `write_frame`: only `changed_tiles` if patches are supported."""
        if not (
            self.video_encoder
            and tune_codec_settings(self.video_encoder, self.output_spec.is_gif).can_apply_patches
        ):
            return pixels.copy()
        return (
            FramePatch.from_changed_tiles(np.asarray(pixels, np.uint8), changed_tiles)
            if self._has_last_frame
            else _FullFrame(pixels)
        )

    def write_frame(self, pixels: Any, *, repeat: int = 1) -> None:
        # A frame that a Scene adds directly cannot be the base of the camera's next patch.
        self._has_last_frame = isinstance(pixels, FramePatch | _FullFrame)
        super().write_frame(
            self._unpremultiply_alpha(pixels.pixels if isinstance(pixels, _FullFrame) else pixels),
            repeat=repeat,
        )

    def _unpremultiply_alpha(self, pixels: RGBAPixelArray) -> RGBAPixelArray:
        if not self.output_spec.transparent:
            return pixels
        return cast(RGBAPixelArray, unpremultiply_alpha(np.asarray(pixels, np.uint8)))

    def _create_segment_encoder(self, target: Path) -> TaggedEncoder:
        assert self.video_encoder is not None
        return TaggedEncoder(target, self.video_encoder, self.output_spec.is_gif, self.next_keyframes)

    @staticmethod
    def _concat_manifest_bytes(input_files: list[str]) -> bytes:
        """Return the concat manifest with apostrophes escaped (Manim does not), as in a user name."""
        paths = (Path(file).as_posix().replace("'", r"'\''") for file in input_files)
        return "".join(f"file 'file:{path}'\n" for path in paths).encode()

    def combine_files(
        self,
        input_files: list[str],
        output_file: Path,
        create_gif: bool = False,
        includes_sound: bool = False,
    ) -> None:
        if create_gif and (spec := self.video_encoder):
            write_gif(input_files, output_file, spec.width, spec.height, spec.frame_rate)
        else:
            super().combine_files(input_files, output_file, includes_sound=includes_sound)

    def finish(self) -> None:
        super().finish()
        if self.destination and self._temporary_path.is_dir():
            self._publish_frames(self.destination)
        elif self.destination and self._temporary_path.exists():
            self._publish_file(self._temporary_path, self.destination)

    def save_image(self, pixels: RGBAPixelArray) -> None:
        super().save_image(self._unpremultiply_alpha(pixels))
        if self.destination:
            # A Scene that never plays gives a still where a video was planned.
            path = self.destination if self.output_spec.is_still else self.destination.with_suffix(".png")
            self._publish_file(self.image_file_path, path)

    def print_file_ready_message(self, file_path: StrPath) -> None:
        if Path(file_path).parent != self._temporary_path.parent:
            super().print_file_ready_message(file_path)

    def _publish_file(self, source: Path, destination: Path) -> None:
        if self.publisher and source.suffix == ".mp4":
            self.publisher(source, destination)
        else:
            with replace_atomically(destination, keep_on_failure=True) as temporary_path:
                if source.suffix in (".mp4", ".mov"):
                    remux_with_fast_start(source, temporary_path, source.suffix[1:])
                else:
                    shutil.copyfile(source, temporary_path)
        self.print_file_ready_message(destination)

    def _publish_frames(self, directory: Path) -> None:
        shutil.copytree(self._temporary_path, directory, dirs_exist_ok=True)
        names = [frame.stem for frame in self._temporary_path.iterdir()]
        for number in count(len(names)):  # delete the remaining frames of an earlier, longer clip
            if not (frame := directory / f"{number:0{min(map(len, names), default=1)}}.png").exists():
                break
            frame.unlink()
        self.print_file_ready_message(directory)
