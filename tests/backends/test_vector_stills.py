"""Stills as SVG and PDF, and the vector figures of worksheets."""

import re
import shutil
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import typst
from lxml import etree
from PIL import Image, ImageFilter
from pypdf import PdfReader

from helpers import run_cli
from mechanim.analysis.variants import solve_variants
from mechanim.backends.cairo.pdf import render_pdf
from mechanim.backends.cairo.renderer import render_frame
from mechanim.backends.svg.writer import render_svg
from mechanim.clip import load_clip
from mechanim.clip.examples import find_example
from mechanim.picture import build_picture
from mechanim.slides.pdf.handout_entry import HandoutEntry

CRATE = """system = "mechanism"
[physics]
ramp = { part = "incline", angle = 30 }
crate = { part = "block", mass = 4, on = "ramp", friction = 0.2, look = "%s" }
[find]
a = "initial.crate.acceleration"
[show]
vectors = ["forces"]
"""
SIZE = (640, 360)


def rasterize_document(document, suffix):
    """Return the SVG or PDF `document` as Typst draws it, at one pixel for each of its own."""
    Path(f"still.{suffix}").write_bytes(document)
    Path("page.typ").write_text(
        "#set page(width: auto, height: auto, margin: 0pt, fill: none)\n"
        f'#image("still.{suffix}", width: {SIZE[0]}pt)'
    )
    return Image.open(BytesIO(typst.compile("page.typ", format="png", ppi=72))).convert("RGBA")


def assert_documents_match_the_png(picture, tolerance=40):
    def blur_image(image):
        return np.asarray(image.convert("RGB").filter(ImageFilter.GaussianBlur(1.5)), int)

    expected = blur_image(render_frame(picture, -1))
    for suffix, render_document in (("svg", render_svg), ("pdf", render_pdf)):
        actual = blur_image(rasterize_document(render_document(picture, -1, "A figure."), suffix))
        assert np.abs(actual - expected).max() < tolerance, suffix


def list_ids(document):
    return etree.fromstring(document).xpath("//@id")


def test_documents_match_the_png_with_an_embedded_image(write_file, tmp_path):
    image = Image.new("RGBA", (40, 30), (255, 0, 0, 255))
    image.paste((0, 80, 255, 128), (0, 0, 20, 15))
    image.save(tmp_path / "photo.png")
    picture = build_picture(load_clip(write_file(CRATE % "photo.png")), SIZE)
    assert_documents_match_the_png(picture)
    assert b"data:image/png;base64," in render_svg(picture, -1, "")


@pytest.mark.slow
@pytest.mark.parametrize(
    "example",
    ["cannon", "puck_stick", "bullets", "bouncing_balls", "gyroscope", "turning", "wall_rebound", "river"],
)
def test_documents_match_the_png_for_each_system(example):
    picture = build_picture(load_clip(find_example(example)), SIZE)
    assert_documents_match_the_png(picture, 70 if "particles" in picture.graph.entries else 40)


def test_svg_has_unique_ids_and_escaped_text(write_file):
    picture = build_picture(load_clip(write_file(CRATE % "box")), SIZE)
    document = render_svg(picture, -1, "<b>A & B</b>\x01. More.")
    ids = list_ids(document)
    assert {"terrain-ramp", "bodies-crate", "arrows-crate-gravity", "labels-crate-gravity-label"} <= set(ids)
    assert len(ids) == len(set(ids)) and all(re.fullmatch(r"[a-z][\w-]*", name) for name in ids)
    assert [element.text for element in etree.fromstring(document)[:2]] == [
        "<b>A & B</b>",
        "<b>A & B</b>. More.",
    ]


def test_render_command_writes_each_format(write_file):
    path = write_file('system = "cannon"')
    run_cli("render", path, "--at", "apex", "--format", "svg", "-r", "641,360", "-t")
    document = Path("media/images/clip@apex.svg").read_bytes()
    assert etree.fromstring(document).get("viewBox") == "0 0 641 360"
    assert "background" not in list_ids(document)
    run_cli("render", path, "-s", "-o", "figure.pdf", "-r", "640,360")
    (page,) = PdfReader("figure.pdf").pages
    assert (page.mediabox.width, page.mediabox.height, len(page.images)) == (480, 270, 0)


def test_render_command_keeps_the_image_of_a_look(write_file, tmp_path):
    Image.new("RGB", (4, 3), "red").save(tmp_path / "photo.png")
    shutil.copy(tmp_path / "photo.png", tmp_path / "original.png")
    run_cli("render", write_file(CRATE % "photo.png"), "-o", tmp_path / "photo.png", status=2)
    assert (tmp_path / "photo.png").read_bytes() == (tmp_path / "original.png").read_bytes()


def test_worksheet_figure_is_an_svg_without_the_answer(write_file):
    clip = HandoutEntry.adapt_clip(load_clip(write_file(CRATE % "box")))
    entry = HandoutEntry.from_clip(clip, solve_variants(clip), {})
    problem, solution = (
        " ".join(etree.fromstring(figure.image).xpath("//@id | //text()"))
        for figure in (entry.problem_figure, entry.solution_figure)
    )
    assert "terrain-ramp" in problem
    assert "3.2" in solution  # a = g (sin 30° − 0.2 cos 30°), in m/s²
    assert "3.2" not in problem and "arrows-crate-acceleration" not in problem
