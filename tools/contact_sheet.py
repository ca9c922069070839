"""Tile frames of clips into one image for visual review.

./run python tools/contact_sheet.py sheet.png                     every example
./run python tools/contact_sheet.py sheet.png a.toml -r 640,480 --set style.theme=light
"""

import argparse
from pathlib import Path

from PIL import Image

from mechanim.analysis.variants import merge_variant_events
from mechanim.backends.cairo.renderer import render_frame
from mechanim.clip import load_clip
from mechanim.clip.examples import list_example_clips
from mechanim.picture import build_picture

GUTTER = 6  # pixels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sheet", type=Path)
    parser.add_argument("clips", type=Path, nargs="*", default=list(list_example_clips().values()))
    parser.add_argument("-r", default="854,480", metavar="W,H")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument(
        "--frames", default="first,event,last", help="of first, event, last, or a fraction of the run"
    )
    parser.add_argument("--columns", type=int, default=3)
    arguments = parser.parse_args()
    width, height = map(int, arguments.r.split(","))

    frames = []
    for path in arguments.clips:
        picture = build_picture(load_clip(path, arguments.set), (width, height))
        trajectory = merge_variant_events(picture.variants)
        named_times = {
            "first": 0.0,
            "event": trajectory.events[0].time if trajectory.events else trajectory.duration / 2,
            "last": trajectory.duration,
        }
        for moment in arguments.frames.split(","):
            time = named_times[moment] if moment in named_times else float(moment) * trajectory.duration
            frames.append(render_frame(picture, picture.timeline.find_first_frame(time)))

    row_count = -(-len(frames) // arguments.columns)
    sheet = Image.new("RGB", (arguments.columns * (width + GUTTER), row_count * (height + GUTTER)), "gray")
    for index, frame in enumerate(frames):
        row, column = divmod(index, arguments.columns)
        sheet.paste(frame, (column * (width + GUTTER), row * (height + GUTTER)))
    sheet.save(arguments.sheet)


if __name__ == "__main__":
    main()
