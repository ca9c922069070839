"""Generator of the tests' reference frames: ./run python tools/reference_frames.py

Inspect each changed frame before committing it.
"""

from pathlib import Path

from PIL.Image import Image

from mechanim.backends.cairo.renderer import render_frame
from mechanim.clip import load_clip
from mechanim.clip.examples import find_example
from mechanim.picture import build_picture

FRAME_DIRECTORY = Path(__file__).parents[1] / "tests" / "frames"
THEMES = {
    "cannon_cliff": "light",
    "cannon_vectors": "dark",
    "puck_stick_pivoted": "dark",
    "spring_collision_impulse": "light",
    "bouncing_balls_cradle": "light",
    "wall_rebound": "dark",
    "mechanism": "light",
    "ladder": "dark",
    "turning": "light",
}


def render_last_frame(example: str) -> Image:
    clip = load_clip(find_example(example), [f"style.theme={THEMES[example]}"])
    return render_frame(build_picture(clip, (480, 270)), -1).convert("RGB")


if __name__ == "__main__":
    FRAME_DIRECTORY.mkdir(exist_ok=True)
    for name in THEMES:
        render_last_frame(name).quantize(256).save(FRAME_DIRECTORY / f"{name}.png", optimize=True)
