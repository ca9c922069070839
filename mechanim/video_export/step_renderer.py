"""Rendering of a scheduled step to H.264 packets, with optional captions below the picture."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from mechanim.animation.core.elements import Element, Keyframe, Layer, flatten_keyframe
from mechanim.animation.core.schedule import StepSchedule
from mechanim.backends.cairo.renderer import ShapeRenderer, make_pixel_transform
from mechanim.backends.cairo.tiles import FramePatch
from mechanim.backends.frame_conversion import FrameConverter
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.text import TextNode, typeset_caption
from mechanim.graphics.scene_graph.geometry import Rect, make_frame_rect, make_polygon
from mechanim.graphics.scene_graph.nodes import make_fill
from mechanim.text.caption import Caption
from mechanim.text.templates import TextSpan
from mechanim.video_export.segment_encoder import FRAME_RATE, PIXEL_FORMAT, SegmentEncoder
from mechanim.voice.captions import Cue

_PICTURE_FRACTION = 0.85  # of the frame's height, above burned captions
_CAPTION_SIZE = 0.47  # scene units of the picture


class FrameOptions(NamedTuple):
    pixel_size: tuple[int, int]
    has_burned_captions: bool = False

    @property
    def frame(self) -> Rect:
        return make_frame_rect(*self.pixel_size)


class StepRenderer:
    """The renderer of one entry's steps, in any order. It redraws and converts only the changed tiles."""

    def __init__(self, options: FrameOptions, theme: Theme, font: str) -> None:
        self._options, self._theme, self._font = options, theme, font
        scale = _PICTURE_FRACTION if options.has_burned_captions else 1.0
        transform = make_pixel_transform(options.pixel_size)
        transform = transform._replace(origin_y=scale * transform.origin_y, density=scale * transform.density)
        self._renderer = ShapeRenderer(options.pixel_size, theme.background, transform)
        self._converter = FrameConverter(*options.pixel_size, PIXEL_FORMAT)
        frame = options.frame
        self._band_rect = Rect(
            frame.left / scale, frame.top - frame.height / scale, frame.right / scale, frame.bottom
        )
        left, bottom, right, top = self._band_rect
        outline = make_polygon([(left, top), (right, top), (right, bottom), (left, bottom)])
        self._band = Element.from_nodes([make_fill(outline, theme.card_theme.background)], Layer.CARD)

    def render_step(self, schedule: StepSchedule, burned_cues: Sequence[Cue]) -> list[tuple[bytes, bool]]:
        """Return a packet for each frame. The times of `burned_cues` are from the start of the step."""
        encoder = SegmentEncoder(self._options.pixel_size)
        previous_keyframe, previous_lines = None, None
        for index in range(schedule.count_frames(FRAME_RATE)):
            time = index / FRAME_RATE
            keyframe = schedule.evaluate_keyframe(time)
            lines = next((cue.lines for cue in burned_cues if cue.start <= time < cue.end), ())
            is_new = keyframe is not previous_keyframe or lines != previous_lines
            if (is_new and self._update_frame(keyframe, lines)) or index == 0:
                encoder.encode_frame(self._converter.frame)
            else:
                encoder.hold_frame(self._converter.frame)
            previous_keyframe, previous_lines = keyframe, lines
        return encoder.packets

    def _update_frame(self, keyframe: Keyframe, caption_lines: tuple[str, ...]) -> bool:
        """Draw `keyframe` and its caption into the converter's frame. Return whether any tile changed."""
        if self._options.has_burned_captions:
            caption = _draw_caption(caption_lines, self._band_rect, self._font, self._theme.text)
            keyframe = {"caption/band": self._band, **keyframe, "caption/text": caption}
        self._renderer.draw_shapes(flatten_keyframe(keyframe).items())
        changed_tiles = self._renderer.compositor.pop_changed_tiles()
        if changed_tiles.mean() > 0.7:
            self._converter.replace_pixels(self._renderer.pixels)
        elif changed_tiles.any():
            self._converter.apply_patch(FramePatch.from_changed_tiles(self._renderer.pixels, changed_tiles))
        return bool(changed_tiles.any())


@lru_cache(maxsize=1)
def _draw_caption(lines: tuple[str, ...], band: Rect, font: str, color: str) -> Element:
    caption = Caption("narration", (TextSpan("\n".join(lines)),), font)
    block = typeset_caption(caption, band.width, _CAPTION_SIZE, True)
    top = band.top - max(band.height - block.height, 0) / 2
    return Element.from_nodes([TextNode(block, -block.width / 2, top, color)], Layer.FRONT)
