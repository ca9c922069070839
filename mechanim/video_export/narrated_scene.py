"""A Scene of a clip file's storyboard, whose MP4 gets the audio, the captions and the chapters."""

import os
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

from manim import config

from mechanim.backends.manim.storyboard.scene import StoryboardScene
from mechanim.clip import Clip
from mechanim.scene import ClipFileScene
from mechanim.scene_paths import resolve_class_path
from mechanim.storyboard.builder import build_default_storyboard
from mechanim.storyboard.steps import Storyboard
from mechanim.text.paragraphs import format_plain_line
from mechanim.video_export.muxer import copy_video_packets, write_mp4
from mechanim.video_export.output_files import check_output_files, replace_output_files
from mechanim.video_export.timeline import StepNarration, VideoTimeline
from mechanim.voice.recordings import match_recordings
from mechanim.voice.source import SpeechSource
from mechanim_physics import InputError

_NO_VOICE = "none"
_SILENT_FORMATS = ("gif", "png", "png-sequence", "none")


class NarratedScene(ClipFileScene, StoryboardScene):
    """A subclass names its `clip` and its directory of `recordings` relative to its own file.

    `voice` is a voice's name or path, or "none". The variable MECHANIM_VOICE overrides it.
    """

    voice: ClassVar[str | None] = None
    recordings: ClassVar[str | Path | None] = None

    def __init__(self, renderer: Any = None, **options: Any) -> None:
        with self._configure_for_clip() as clip:
            storyboard = build_default_storyboard(clip)
            super().__init__(storyboard, self._create_speech_source(clip, storyboard), renderer, **options)
            if not _is_silent_format():
                check_output_files(self.output.planned_path, [clip.path])
                self.output.set_publisher(self._publish_video)

    def _create_speech_source(self, clip: Clip, storyboard: Storyboard) -> SpeechSource:
        if not _is_silent_format() and (config.transparent or config.format not in ("auto", "mp4")):
            raise InputError.at("--format", "a narrated video is an opaque mp4. Leave out --format and -t.")
        voice = os.environ.get("MECHANIM_VOICE") or self.voice
        has_voice = voice != _NO_VOICE and not _is_silent_format()
        recordings = {}
        if self.recordings:
            step_ids = [step.id for step in storyboard.steps]
            recordings = match_recordings(resolve_class_path(type(self), "recordings"), step_ids)
        return SpeechSource(
            clip.translator.language_code,
            voice if has_voice else None,
            has_voice,
            recordings,
            config.get_dir("media_dir") / "speech",
        )

    def _publish_video(self, silent_path: Path, output_path: Path) -> None:
        translator = self.storyboard.example.clip.translator
        # A step lasts until the next one starts, since a subclass may play its own animations in between.
        boundaries = [0.0, *(step.start for step in self.played_steps[1:]), self.time]
        timeline = VideoTimeline(
            [
                StepNarration.from_schedule(
                    translator(step.section),
                    end - start,
                    step.schedule.with_delay(step.start - start),
                    step.speech,
                    translator.language_code,
                )
                for step, (start, end) in zip(self.played_steps, pairwise(boundaries), strict=False)
            ]
        )
        title = format_plain_line(self.storyboard.example.script.title)
        narrated_path = silent_path.with_stem(f"{silent_path.stem}_narrated")
        write_mp4(
            narrated_path,
            timeline,
            lambda container: copy_video_packets(silent_path, container),
            title,
            translator.language_code,
        )
        replace_output_files(output_path, narrated_path, timeline)


def _is_silent_format() -> bool:
    """Return whether the output has no continuous audio track: a still, a GIF, or only some animations."""
    is_excerpt = config.from_animation_number > 0 or 0 <= config.upto_animation_number < float("inf")
    return bool(config.dry_run or config.save_last_frame or is_excerpt or config.format in _SILENT_FORMATS)
