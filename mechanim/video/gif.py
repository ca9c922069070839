"""GIF encoding with a per-clip palette, in two passes so that frames are not buffered in memory."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.filter import Graph
from av.filter.context import FilterContext


def write_gif(segment_paths: list[str], target: Path, width: int, height: int, frame_rate: Fraction) -> None:
    """Concatenate the videos at `segment_paths` into the GIF `target`, of `width` × `height` pixels."""

    def add_source(graph: Graph, width: int = width, height: int = height) -> FilterContext:
        return graph.add_buffer(
            width=width, height=height, format=av.VideoFormat("bgra"), time_base=1 / frame_rate
        )

    palette_graph = Graph()
    palette_graph.link_nodes(
        add_source(palette_graph), palette_graph.add("palettegen"), palette_graph.add("buffersink")
    ).configure()
    for frame in _decode_frames(segment_paths, frame_rate):
        palette_graph.vpush(frame)
        with suppress(av.BlockingIOError):  # a filter consumes input only when pulled
            palette_graph.vpull()
    palette_graph.vpush(None)
    palette = palette_graph.vpull()
    palette.pts = 0

    quantize_graph = Graph()
    frame_source = add_source(quantize_graph)
    palette_source = add_source(quantize_graph, palette.width, palette.height)
    quantizer = quantize_graph.add("paletteuse", "dither=none:diff_mode=rectangle")
    frame_source.link_to(quantizer, 0, 0)
    palette_source.link_to(quantizer, 0, 1)
    quantizer.link_to(quantize_graph.add("buffersink"))
    quantize_graph.configure()
    palette_source.push(palette)
    palette_source.push(None)

    with av.open(target, "w", "gif") as container:
        stream = container.add_stream("gif", rate=frame_rate)
        codec = stream.codec_context
        codec.width = width
        codec.height = height
        codec.pix_fmt = "pal8"
        for decoded_frame in chain(_decode_frames(segment_paths, frame_rate), [None]):
            frame_source.push(decoded_frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    container.mux(stream.encode(quantize_graph.vpull()))
        container.mux(stream.encode())


def _decode_frames(segment_paths: list[str], frame_rate: Fraction) -> Iterator[av.VideoFrame]:
    """Yield the BGRA frames of all the videos at `segment_paths`, with consecutive timestamps."""
    index = 0
    for segment_path in segment_paths:
        with av.open(segment_path) as video:
            for decoded in video.decode(video=0):
                frame = av.VideoFrame.from_ndarray(decoded.to_ndarray(format="bgra"), format="bgra")
                frame.pts = index
                frame.time_base = 1 / frame_rate
                index += 1
                yield frame
