"""Print a worked example's script, and save contact sheets of its frames, paced by reading time.

./run python tools/storyboard_sheet.py crate.toml media/sheets/crate
"""

import argparse
from collections.abc import Iterator
from itertools import batched
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from mechanim.animation.builder import animate_storyboard
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import flatten_keyframe
from mechanim.animation.core.schedule import schedule_step
from mechanim.backends.cairo.renderer import ShapeRenderer
from mechanim.clip.lecture import load_lecture
from mechanim.graphics.scene_graph.geometry import make_frame_rect
from mechanim.speech.reading_time import estimate_reading_time
from mechanim.storyboard.builder import build_storyboard
from mechanim.storyboard.steps import Storyboard
from mechanim.text.paragraphs import format_plain_line

_SHEET_WIDTH = 1920
_LABEL_HEIGHT = 18


def iterate_frames(
    storyboard: Storyboard, pixel_size: tuple[int, int], interval: float | None, id_prefixes: tuple[str, ...]
) -> Iterator[tuple[str, Image.Image]]:
    """Yield a label and an image for every `interval` seconds, or for each step's end if it is None."""
    context = AnimationContext(storyboard, make_frame_rect(*pixel_size))
    renderer = ShapeRenderer(pixel_size, context.theme.background)
    language_code = context.translate.language_code
    start = 0.0
    for step, animation in zip(storyboard.steps, animate_storyboard(context), strict=True):
        durations = [estimate_reading_time(line, language_code) for line in step.sentences]
        schedule = schedule_step(animation, step.sentences, durations, language_code)
        print(f"{start:6.1f} s  {step.id}: {' '.join(map(format_plain_line, step.sentences))}")
        times = np.arange(-start % interval, schedule.duration, interval) if interval else [schedule.duration]
        for time in times if step.id.startswith(id_prefixes) else ():
            shapes = flatten_keyframe(schedule.evaluate_keyframe(time))
            yield f"{start + time:.1f} s  {step.id}", renderer.render_image(shapes.items())
        start += schedule.duration
    print(f"{start:6.1f} s  in all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a clip or a lecture")
    parser.add_argument("output_prefix", type=Path)
    parser.add_argument("--entries", type=int, nargs="+", help="the numbers of a lecture's clips, from 1")
    parser.add_argument("--every", type=float, help="seconds between frames; by default, each step's end")
    parser.add_argument("--steps", nargs="+", default=[""], help="only the steps whose id starts so")
    parser.add_argument("--columns", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], dest="settings")
    arguments = parser.parse_args()
    column_count = arguments.columns
    width = _SHEET_WIDTH // column_count
    height = width * 9 // 16
    frames = (
        frame
        for number, clip in enumerate(load_lecture(arguments.file, arguments.settings).clips.values(), 1)
        if number in (arguments.entries or [number])
        for frame in iterate_frames(
            build_storyboard(clip), (width, height), arguments.every, tuple(arguments.steps)
        )
    )
    arguments.output_prefix.parent.mkdir(parents=True, exist_ok=True)
    row_height = height + _LABEL_HEIGHT
    for number, batch in enumerate(batched(frames, column_count * (column_count + 1), strict=False), 1):
        row_count = -(-len(batch) // column_count)
        sheet = Image.new("RGB", (_SHEET_WIDTH, row_count * row_height), "#C8CCD8")
        for index, (label, image) in enumerate(batch):
            row, column = divmod(index, column_count)
            sheet.paste(image.crop((1, 0, width - 1, height)), (column * width, row * row_height))
            position = column * width + 4, row * row_height + height + 1
            ImageDraw.Draw(sheet).text(position, label, "black", font_size=13)
        path = f"{arguments.output_prefix}_{number}.png"
        sheet.save(path, compress_level=1)
        print(path)


if __name__ == "__main__":
    main()
