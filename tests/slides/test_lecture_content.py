"""Problem slides, static slides and student versions in each output format."""

import re
import zipfile
from pathlib import Path

import pytest
from lxml import etree
from PIL import Image
from pptx import Presentation
from pypdf import PdfReader

from helpers import SHORT_PLAYBACK, extract_pdf_text, run_cli
from mechanim.clip.lecture import load_lecture
from mechanim.slides.builder import choose_pptx_resolution
from mechanim.slides.powerpoint.equations import create_equation

RAMP = (Path(__file__).parent / "ramp.toml").read_text("utf-8")


def extract_document_text(path):
    if path.suffix == ".pdf":
        return extract_pdf_text(path)
    if path.suffix == ".html":
        return re.sub(r'<script type="text/plain".*|base64,[^")]*', "", path.read_text("utf-8"))
    with zipfile.ZipFile(path) as parts:
        return "".join(parts.read(name).decode() for name in parts.namelist() if name.endswith(".xml"))


def extract_slide_text(slide):
    return "".join(slide.element.xpath(".//*[local-name()='t']/text()")).replace("\u00a0", " ")


def test_slide_order_is_statement_vote_video_answer_solution(build_deck_file):
    slides = list(Presentation(build_deck_file("a.pptx", RAMP)).slides)
    problem, vote, first, last, answer, _bars, solution = map(extract_slide_text, slides)
    assert "from rest, 2.0 m above" in problem and "C\tat the same speed" in vote
    assert not re.search("✓|Only the height|6.26", problem + vote + first + last)
    assert [bool(slide.element.xpath(".//p:video")) for slide in slides] == [0, 0, 1, 1, 0, 0, 0]
    assert "C ✓\tat the same speed" in answer and "Only the height counts." in answer and "6.26" in solution
    page = slides[-1].element
    _formula_id, animated_shape_id, _box_id = page.xpath(".//p:cTn[@nodeType='clickEffect']//p:spTgt/@spid")
    (step,) = page.xpath(
        f".//*[local-name()='Choice'][@Requires='a14']/p:sp[.//p:cNvPr/@id='{animated_shape_id}']"
    )
    assert len(step.findall(".//{*}rad")) == 1 and page.xpath(".//*[local-name()='Fallback']//a:blip")


def test_a_changed_given_updates_every_format_and_student_versions_omit_notes(build_deck_file):
    height_flags = ("--set", "given.h=5.0 m")
    for name, flags, has_notes, has_answers in (
        ("a.pptx", [], True, True),
        ("a.html", [], True, True),
        ("b.pptx", ["--students"], False, True),
        ("b.html", ["--students"], False, True),
        ("a.pdf", [], False, False),
        ("key.pdf", ["--answers"], False, True),
    ):
        text = extract_document_text(build_deck_file(name, RAMP, *height_flags, *flags))
        assert re.search(r"5\.0\sm", text) and "6.26" not in text, name
        assert ("Whisper" in text) == has_notes, name
        assert [answer in text for answer in ("9.90", "Only the height", "It glides")] == [has_answers] * 3, (
            name
        )
    assert "<msqrt>" in extract_document_text(Path("a.html"))


def test_an_incorrect_solution_fails_slides_and_check(write_file):
    clip_path = write_file(RAMP.replace("2 * g", "g"))
    for command in (["slides", clip_path, "-ql", "-o", "a.html"], ["check", clip_path]):
        assert re.search(r"solution\[2\].formula: .*4\.43.*6\.26", run_cli(*command, status=2))
    assert not Path("a.html").exists()


def test_a_worksheet_omits_the_value_of_an_unknown(build_deck_file):
    text = 'system = "cannon"\ntitle = "At {speed}"\nproblem = "Is it {speed}?"\n'
    text += '[physics]\nspeed = "?"\nso_that = "range = 50 m"'
    assert b"22.1" not in build_deck_file("a.pdf", text).read_bytes() and "22.1" not in extract_pdf_text(
        "a.pdf"
    )
    assert "Is it ?" in extract_pdf_text("a.pdf") and "Find Speed" in extract_pdf_text("a.pdf")
    assert "Speed = 22.1 m/s" in extract_pdf_text(build_deck_file("key.pdf", text, "--answers"))


def test_static_slides_are_escaped_in_every_format_and_paginated(build_deck_file):
    Image.new("RGBA", (40, 20)).save("sketch.png")
    points = "\n".join(f"- Point {number}" for number in range(20))
    lecture = f"""
        style = {{ language = "fr", paper = "letter" }}
        [[clips]]
        title = "<b>Plan</b> #1"
        text = \'''{points}\n\n$$\\frac{{a}}{{b}}$$\'''
        [[clips]]
        image = "sketch.png"
        alt = "A sketch"
    """
    *pages, picture = Presentation(build_deck_file("a.pptx", lecture)).slides
    assert len(pages) > 1 and len(re.findall("Point", "".join(map(extract_slide_text, pages)))) == 20
    assert picture.shapes[0].element.nvPicPr.cNvPr.get("descr") == "A sketch"
    page = extract_document_text(build_deck_file("a.html", lecture))
    assert "&lt;b&gt;Plan" in page and "<mfrac" in page and 'lang="fr"' in page and "Suivant" in page
    assert "<b>Plan</b> #1" in extract_pdf_text(
        build_deck_file("a.pdf", lecture)
    ) and "Nom" in extract_pdf_text("a.pdf")
    assert PdfReader("a.pdf").pages[0].mediabox.width == 612


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('image = "none.png"', "no file"),
        ('image = "clip.toml"', "cannot be read as an image"),
        ('notes = "x"', "empty"),
    ],
)
def test_an_invalid_static_slide_is_rejected(write_file, entry, message):
    assert message in run_cli("check", write_file(f"[[clips]]\n{entry}"), status=2)


def test_the_student_version_omits_template_notes(build_deck_file):
    template = Presentation()
    template.slides.add_slide(template.slide_layouts[0]).notes_slide.notes_text_frame.text = "Whisper"
    template.save("own.pptx")
    assert "Whisper" not in extract_document_text(
        build_deck_file("a.pptx", '[[clips]]\ntitle = "A"', "--template", "own.pptx", "--students")
    )


@pytest.mark.parametrize(
    ("latex", "tags"),
    [
        (r"\vec{F}", "acc"),
        (r"\sqrt[3]{x}", "rad"),
        (r"\sum_i m_i = M", "nary sSub"),
        (r"\left(\frac{a}{b}\right)^2", "sSup d f"),
        (r"\begin{pmatrix}1\\2\end{pmatrix}", "d m"),
    ],
)
def test_latex_converts_to_office_math_elements(latex, tags):
    equation = create_equation(latex, lambda *_: etree.Element("properties"), is_display_mode=False)
    names = [etree.QName(node).localname for node in equation.iter()]
    assert [name for name in names if name in ("acc", "rad", "nary", "sSub", "sSup", "d", "f", "m")][
        1:
    ] == tags.split()


def test_pptx_resolution_decreases_with_video_count(write_file):
    def get_pixel_height(count):
        return choose_pptx_resolution(load_lecture(write_file('[[clips]]\nuse = "cannon"\n' * count)), None)[
            "pixel_height"
        ]

    assert [get_pixel_height(20), get_pixel_height(21), get_pixel_height(60), get_pixel_height(61)] == [
        1080,
        720,
        720,
        540,
    ]


def test_progress_is_not_printed_without_a_terminal(write_file, run_process):
    clip = write_file(f'system = "cannon"\n{SHORT_PLAYBACK}')
    assert run_process("mechanim", "render", clip, "-ql").stderr == ""
