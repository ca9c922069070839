"""Assembly of finished steps into an MP4 with audio, subtitles and chapters, without re-encoding."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Stream
from av.subtitles.codeccontext import SubtitleCodecContext

from mechanim.video_export.entry_renderer import RenderedStep
from mechanim.video_export.segment_encoder import FRAME_RATE, configure_codec
from mechanim.video_export.segment_files import iterate_packets
from mechanim.video_export.timeline import VideoTimeline
from mechanim.voice.captions import Cue
from mechanim.voice.track import add_audio_stream, encode_audio_packets

_ISO_639_2_CODES = {"en": "eng", "es": "spa", "fr": "fra", "de": "deu", "pt": "por", "zh": "zho"}
_MILLISECOND, _FRAME_DURATION = Fraction(1, 1000), Fraction(1, FRAME_RATE)
# FFmpeg's subtitle encoders take their default style from the header of an ASS script.
_SUBTITLE_HEADER = b"""[Script Info]
ScriptType: v4.00+
PlayResX: 384
PlayResY: 288

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, BackColour, Alignment
Style: Default,Arial,16,&Hffffff,&H0,2
"""


type PacketSource = Callable[[OutputContainer], Iterable[av.Packet[Any]]]  # it adds its stream when called


def write_mp4(
    path: Path, timeline: VideoTimeline, add_video: PacketSource, title: str, language_code: str
) -> None:
    with av.open(path, "w", "mp4", options={"movflags": "+faststart"}) as container:
        sources = [add_video(container)]
        if timeline.audio_placements:
            audio = add_audio_stream(container)
            sources.append(encode_audio_packets(audio, timeline.audio_placements, timeline.duration))
        if timeline.cues:
            sources.append(_iterate_subtitle_packets(_add_subtitle_stream(container), timeline.cues))
        for stream in list(container.streams)[1:]:
            stream.metadata["language"] = _ISO_639_2_CODES[language_code]
        if title:
            container.metadata["title"] = title
        _set_chapters(container, timeline)
        container.start_encoding()
        for packet in heapq.merge(*sources, key=lambda packet: (packet.dts or 0) * float(packet.time_base)):
            container.mux(packet)


def _add_subtitle_stream(container: OutputContainer) -> Stream:
    stream = container.add_stream("mov_text")
    assert isinstance(stream.codec_context, SubtitleCodecContext)
    stream.codec_context.subtitle_header = _SUBTITLE_HEADER
    stream.time_base = stream.codec_context.time_base = _MILLISECOND
    return stream


def _set_chapters(container: OutputContainer, timeline: VideoTimeline) -> None:
    ends = [*(chapter.start for chapter in timeline.chapters[1:]), timeline.duration]
    container.set_chapters(
        [
            {
                "id": index,
                "start": round(1000 * chapter.start),
                "end": round(1000 * end),
                "time_base": _MILLISECOND,
                "metadata": {"title": chapter.title},
            }
            for index, (chapter, end) in enumerate(zip(timeline.chapters, ends, strict=True))
        ]
    )


def join_segment_packets(
    container: OutputContainer,
    steps: Sequence[RenderedStep],
    pixel_size: tuple[int, int],
    on_progress: Callable[[float], None],
) -> Iterator[av.Packet[Any]]:
    """Add a stream for the segments of `steps`. Each keyframe reports the completed fraction."""
    stream = container.add_stream("libx264", FRAME_RATE)
    configure_codec(stream.codec_context, pixel_size)
    stream.time_base = _FRAME_DURATION
    duration = sum(step.narration.duration for step in steps)

    def iterate_video_packets() -> Iterator[av.Packet[Any]]:
        packets = (packet for step in steps for packet in iterate_packets(step.segment_path))
        for index, (data, is_keyframe) in enumerate(packets):
            if is_keyframe:
                on_progress(index / FRAME_RATE / duration)
            yield _create_packet(stream, data, index, 1, _FRAME_DURATION, is_keyframe)

    return iterate_video_packets()


def copy_video_packets(source_path: Path, container: OutputContainer) -> Iterator[av.Packet[Any]]:
    """Add a stream for the video in the file `source_path`."""
    reader = av.open(source_path)
    stream = container.add_stream_from_template(reader.streams.video[0])

    def iterate_video_packets() -> Iterator[av.Packet[Any]]:
        with reader:
            for packet in reader.demux(reader.streams.video[0]):
                if packet.dts is not None:
                    packet.stream = stream
                    yield packet

    return iterate_video_packets()


def _iterate_subtitle_packets(stream: Stream, cues: Iterable[Cue]) -> Iterator[av.Packet[Any]]:
    """Yield each cue as 3GPP timed text: its length in two bytes, and its UTF-8. The muxer fills the gaps."""
    for cue in cues:
        text = "\n".join(cue.lines).encode()
        start, end = round(1000 * cue.start), round(1000 * cue.end)
        if end > start:
            yield _create_packet(stream, len(text).to_bytes(2) + text, start, end - start, _MILLISECOND, True)


def _create_packet(
    stream: Stream, data: bytes, start: int, duration: int, time_base: Fraction, is_keyframe: bool
) -> av.Packet[Any]:
    packet = av.Packet(data)
    packet.stream, packet.time_base, packet.is_keyframe = stream, time_base, is_keyframe
    packet.pts, packet.dts, packet.duration = start, start, duration
    return packet
