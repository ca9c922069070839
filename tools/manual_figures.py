"""Generator of media/manual/: ./run python tools/manual_figures.py [PAGE_OR_IMAGE_NAME...]

Each link to media/manual/NAME.png is drawn from the last TOML block before it, in the light theme.
A comment after the link, on the same line, may give the options of `build_option_parser`:

    ![A crate](../media/manual/crate.png) <!-- --at "0.5 s" --set show.trails=true -->

`--output` needs pdftoppm for a PDF, and Chromium for a web page.
"""

import re
import shlex
import shutil
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from mechanim.backends.cairo.renderer import render_frame
from mechanim.clip.lecture import load_lecture
from mechanim.clip.schema import MomentField
from mechanim.picture import build_picture
from mechanim.storyboard.builder import build_storyboard
from mechanim_physics.system_registry import load_systems

ROOT = Path(__file__).parents[1]
FIGURE_DIRECTORY = ROOT / "media" / "manual"
FIGURE_LINK = re.compile(r"media/manual/(?P<name>[\w-]+)\.png.*?(?:<!--(?P<options>.*?)-->)?$", re.MULTILINE)
PALETTE_SIZE = 256
ANIMATION_TIMEOUT_MS = 3000


@dataclass(frozen=True)
class FigureLink:
    page: Path
    name: str
    options: str
    preceding_text: str


def build_option_parser() -> ArgumentParser:
    parser = ArgumentParser()
    parser.add_argument("--at", help="a time or a moment; the default is the last frame")
    parser.add_argument("--fraction", type=float, default=1, help="the position in the playback, 0 to 1")
    parser.add_argument("--set", action="append", default=[], help="a KEY=VALUE override")
    parser.add_argument("--size", default="854x480", help="WIDTHxHEIGHT in pixels")
    parser.add_argument("--clip", type=int, help="the number of a lecture's entry")
    parser.add_argument("--file", help='a "Save this as" file of the page, in place of the last block')
    parser.add_argument("--system", action="store_true", help="load the last Python block before the link")
    parser.add_argument("--step", help="the id of a narrated video's step, whose last frame is drawn")
    parser.add_argument("--output", help="the .pdf or .html that a command before the link writes")
    parser.add_argument("--page", default="1", help='the page of --output, or "SLIDE.CLICK" in a deck')
    return parser


def iterate_figure_links() -> Iterator[FigureLink]:
    for page in sorted((ROOT / "docs").rglob("*.md")):
        text = page.read_text("utf-8")
        for match in FIGURE_LINK.finditer(text):
            yield FigureLink(page, match["name"], match["options"] or "", text[: match.start()])


def find_last_block(text: str, language: str) -> str:
    return str(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)[-1])


def render_clip_frame(
    link: FigureLink, options: Namespace, size: tuple[int, int], working_directory: Path
) -> Image.Image:
    """Render a frame of the clip before `link`, or of its narrated video if `options.step` is set."""
    path = working_directory / (options.file or f"{link.name}.toml")
    if not options.file:
        path.write_text(find_last_block(link.preceding_text, "toml"), "utf-8")
    if options.system:
        load_systems(link.page, find_last_block(link.preceding_text, "python"))
    clip, *_ = load_lecture(path, ["style.theme=light", *options.set], options.clip).clips.values()
    if options.step:
        from storyboard_sheet import iterate_frames  # on sys.path only when this file is run as a script

        _, image = next(iterate_frames(build_storyboard(clip), size, None, (options.step,)))
        return image
    until = None if options.at is None else MomentField("").parse_value(options.at)
    picture = build_picture(clip, size, until=until)
    return render_frame(picture, round(options.fraction * picture.last_frame))


def run_documented_commands(link: FigureLink, output_name: str, working_directory: Path) -> Path:
    """Run the last command before `link` that writes `output_name`, and each `mechanim new` before it."""
    lines = re.findall(r"(?m)^mechanim .*", link.preceding_text)
    commands = [shlex.split(line, comments=True) for line in lines]
    *_, command = (words for words in commands if "-o" in words and output_name in words)
    if output_name.endswith(".html"):
        command += ["--set", "style.theme=light", *["-ql"] * (command[1] == "slides")]
    for words in (*(words for words in commands if words[1] == "new"), command):
        subprocess.run(words, cwd=working_directory, check=True, stdout=subprocess.DEVNULL)
    return working_directory / output_name


def rasterize_pdf_page(path: Path, page_number: str, size: tuple[int, int]) -> Image.Image:
    """Scale a page to the width of `size`, and crop its top to the height of `size`."""
    width, height = map(str, size)
    flags = [
        "-png",
        "-f",
        page_number,
        "-singlefile",
        "-scale-to-x",
        width,
        "-scale-to-y",
        "-1",
        "-H",
        height,
    ]
    return Image.open(BytesIO(subprocess.check_output(["pdftoppm", *flags, path])))


def capture_web_page(path: Path, url_hash: str, size: tuple[int, int]) -> Image.Image:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        page.goto(f"{path.as_uri()}#{url_hash}")
        page.wait_for_timeout(ANIMATION_TIMEOUT_MS)
        return Image.open(BytesIO(page.screenshot()))


def write_figure(link: FigureLink, working_directory: Path) -> Path:
    """Draw the figure of `link`, with its page's files in `working_directory`. Return the PNG's path."""
    options = build_option_parser().parse_args(shlex.split(link.options))
    for name, text in re.findall(r"Save this as `(.+?)`.*?```\w+\n(.*?)```", link.preceding_text, re.DOTALL):
        (working_directory / name).write_text(text, "utf-8")
    width, height = map(int, options.size.split("x"))
    if options.output:
        path = run_documented_commands(link, options.output, working_directory)
        capture_page = rasterize_pdf_page if path.suffix == ".pdf" else capture_web_page
        image = capture_page(path, options.page, (width, height))
    else:
        image = render_clip_frame(link, options, (width, height), working_directory)
    output_path = FIGURE_DIRECTORY / f"{link.name}.png"
    # The default method tints a white background.
    image.convert("RGB").quantize(PALETTE_SIZE, Image.Quantize.MAXCOVERAGE).save(output_path, optimize=True)
    return output_path


def main(selected_names: list[str]) -> None:
    FIGURE_DIRECTORY.mkdir(exist_ok=True)
    selected_stems = {Path(name).stem for name in selected_names}
    for link in iterate_figure_links():
        if not selected_stems or selected_stems & {link.page.stem, link.name}:
            with TemporaryDirectory() as working_directory:
                print(write_figure(link, Path(working_directory)).relative_to(ROOT))


if __name__ == "__main__":
    main(sys.argv[1:])
