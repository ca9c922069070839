"""Generator of media/worked_example.gif, from the README: ./run python tools/readme_animation.py"""

import re
import tomllib
from itertools import groupby
from pathlib import Path

from PIL import Image
from storyboard_sheet import iterate_frames

from mechanim.clip.loader import build_clip
from mechanim.storyboard.builder import build_storyboard

ROOT = Path(__file__).parents[1]
PIXEL_SIZE = 854, 480
FRAME_MS = 70
MAX_HOLD_MS = 900  # the GIF has no voice, so a still frame need not wait for it
PALETTE_SAMPLE_COUNT = 12


def main() -> None:
    clip_text = re.findall(r"```toml\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[0]
    storyboard = build_storyboard(build_clip(tomllib.loads(clip_text), Path("crate.toml")))
    images = (
        image.convert("RGB") for _, image in iterate_frames(storyboard, PIXEL_SIZE, FRAME_MS / 1000, ("",))
    )
    frames, durations = [], []
    for _, repeats in groupby(images, Image.Image.tobytes):
        frame, *copies = repeats
        if frames or copies:  # a viewer that does not animate shows the first frame, so skip the fade-in
            frames.append(frame)
            durations.append(min(FRAME_MS * (1 + len(copies)), MAX_HOLD_MS))
    samples = frames[:: len(frames) // PALETTE_SAMPLE_COUNT]
    mosaic = Image.frombytes(
        "RGB", (PIXEL_SIZE[0], PIXEL_SIZE[1] * len(samples)), b"".join(map(Image.Image.tobytes, samples))
    )
    palette = mosaic.quantize(255)  # one entry stays free for unchanged pixels
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(ROOT / "media" / "worked_example.gif", append_images=others, duration=durations, loop=0)


if __name__ == "__main__":
    main()
