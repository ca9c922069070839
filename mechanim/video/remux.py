"""Copying and splitting of videos without re-encoding."""

from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import av


def cut_video(video: bytes, boundary_frames: Sequence[int]) -> Iterator[bytes]:
    """Yield an MP4 for each consecutive pair of `boundary_frames`, which must be keyframe indices.

    Adjacent segments both contain the packet of their shared boundary frame.
    """
    for first_frame, last_frame in pairwise(boundary_frames):
        with av.open(BytesIO(video), "r") as reader, TemporaryDirectory(prefix="mechanim-") as directory:
            source = reader.streams.video[0]
            segment_path = Path(directory, "part.mp4")
            with av.open(segment_path, "w", options={"movflags": "+faststart"}) as writer:
                stream = writer.add_stream_from_template(source)
                start_pts = None
                for packet in reader.demux(source):
                    if packet.pts is None or packet.dts is None:
                        continue
                    frame_index = round(packet.pts * packet.time_base * (source.guessed_rate or 0))
                    assert frame_index != first_frame or packet.is_keyframe
                    if first_frame <= frame_index <= last_frame:
                        start_pts = packet.pts if start_pts is None else start_pts
                        packet.pts = packet.pts - start_pts
                        packet.dts = packet.dts - start_pts
                        packet.stream = stream
                        writer.mux(packet)
            yield segment_path.read_bytes()


def remux_with_fast_start(source: Path, target: Path, container_format: str) -> None:
    """Copy `source` to `target` with the index first, so that playback can start before a download ends."""
    with (
        av.open(source) as reader,
        av.open(target, "w", container_format, options={"movflags": "+faststart"}) as writer,
    ):
        writer.metadata.update(reader.metadata)
        streams = [writer.add_stream_from_template(stream) for stream in reader.streams]
        codec = writer.streams.video[0].codec_context
        if codec.name.startswith("prores") and str(codec.pix_fmt).startswith("yuva"):
            codec.codec_tag = "ap4h"  # a copied stream defaults to ProRes 422, which has no alpha
        for packet in reader.demux():
            if packet.dts is not None:
                packet.stream = streams[packet.stream_index]
                writer.mux(packet)
