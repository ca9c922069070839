"""Generator of media/gallery/ and docs/gallery.md: ./run python tools/gallery.py"""

import re
import tomllib
from pathlib import Path

from mechanim.backends.cairo.renderer import render_frame
from mechanim.clip import Clip, load_clip
from mechanim.clip.examples import list_example_clips, read_example_summary
from mechanim.clip.loader import build_clip
from mechanim.picture import build_picture
from mechanim_physics.system_registry import load_systems

ROOT = Path(__file__).parents[1]
GALLERY_DIRECTORY = ROOT / "media" / "gallery"
THUMBNAIL_DIRECTORY = ROOT / "mechanim" / "web" / "gallery"  # for the preview
TUTORIALS = {"own_pendulum": "own-systems.md"}


def format_entry(name: str, path: Path) -> str:
    """Return the Markdown section for the example `name`, whose file is at `path`."""
    text = path.read_text("utf-8")
    uncommented_text = re.sub(r"\n+", "\n", re.sub(r"(?m)(^| +)#( .*)?$", "", text)).strip()
    assert tomllib.loads(uncommented_text) == tomllib.loads(text), f"{name} has a # inside a value"
    return (
        f"## [`{name}`](../config/{path.parent.name}/{path.name})\n\n{read_example_summary(path)}\n\n"
        f'<img src="../media/gallery/{name}.png" alt="A frame of it" width="440" align="right">\n\n'
        f'```toml\n{uncommented_text}\n```\n\n<br clear="right">'
    )


def build_page() -> str:
    introduction = (
        "# Gallery\n\nEach example's keys, beside one of its frames. `mechanim new NAME` copies one with its "
        "comments, and `mechanim preview NAME` plays it. `./run python tools/gallery.py` makes this page and "
        "its pictures."
    )
    return (
        "\n\n".join([introduction, *(format_entry(*example) for example in list_example_clips().items())])
        + "\n"
    )


def load_tutorial_clip(path: Path) -> Clip:
    """Load the first TOML block of the page at `path`, after running its first Python block, if any."""
    blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", path.read_text("utf-8"), re.DOTALL)))
    if "python" in blocks:
        load_systems(path, blocks["python"])
    return build_clip(tomllib.loads(blocks["toml"]), path)


def main() -> None:
    (ROOT / "docs" / "gallery.md").write_text(build_page(), encoding="utf-8")
    clips = {name: load_clip(path) for name, path in list_example_clips().items()}
    clips |= {name: load_tutorial_clip(ROOT / "docs" / file) for name, file in TUTORIALS.items()}
    for name, clip in clips.items():
        picture = build_picture(clip, (960, 540))
        should_use_middle_frame = picture.variants[0].visuals.display_transform and not (
            picture.variants[0].is_static or clip.show.graphs
        )
        frame = render_frame(picture, round(0.55 * picture.last_frame) if should_use_middle_frame else -1)
        if name in list_example_clips():
            frame.convert("RGB").resize((400, 225)).save(THUMBNAIL_DIRECTORY / f"{name}.webp", quality=70)
        frame.convert("RGB").quantize(256).save(GALLERY_DIRECTORY / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
