"""A solution's slides and notes, which come from the storyboard, and the illustrations of an answer key."""

import re
from functools import partial
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageColor
from pptx import Presentation
from pypdf import PdfReader

from helpers import SHORT_PLAYBACK, run_cli
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.clip.style.themes import THEMES
from mechanim.slides.illustrations import LayeredPicture
from mechanim.slides.narration import build_deck_storyboard, collect_narrations
from mechanim.slides.pagination import TextBounds
from mechanim.slides.pdf.handout_entry import HandoutEntry
from mechanim.slides.solution import FIGURE_ID, SolutionRow, WrittenSolution
from mechanim.slides.solution_layout import paginate_solution
from mechanim.slides.typst_compiler import TypstTextBox, measure_boxes
from mechanim.text.fonts import TEXT_FONT
from mechanim.text.paragraphs import Paragraph, format_plain_line, format_plain_paragraphs
from mechanim.text.templates import TextSpan

SLOPE = f"""system = "mechanism"
problem = "Find the acceleration."
notes = "Whisper"
given = {{ m = "2 kg", theta = "30°", mu = "0.2", g = "9.81 m/s^2" }}
physics.ramp = {{ part = "incline", angle = "= theta" }}
physics.crate = {{ part = "block", mass = "= m", on = "ramp", friction = "= mu" }}
find.a = "initial.crate.acceleration"
narration."forces.crate.normal" = "The ramp holds up {{m}}."
{SHORT_PLAYBACK}
"""
DERIVED_SLOPE = f"derive = true\n{SLOPE}"
BOUNDS = TextBounds(27, 70, 906, 446)
measure_sizes = partial(measure_boxes, theme=THEMES["dark"], language="en", font=TEXT_FONT)


def paginate_rows(rows):
    picture = LayeredPicture(pixel_size=(6, 6), svg="", layers=[b""], descriptions=[""])
    return paginate_solution(WrittenSolution(rows=rows, pictures={FIGURE_ID: picture}), BOUNDS, measure_sizes)


def list_formulas(page):
    return [text for step in page.steps for text in step if text.paragraphs[0].role == "formula"]


def measure_width(page, text, latex):
    paragraph = Paragraph((TextSpan(latex, is_math=True),))
    return measure_sizes([TypstTextBox([paragraph], text.scale * page.font_size, None)])[0][0]


def count_clicks(slide):
    return len(slide.element.xpath(".//p:cTn[@nodeType='clickEffect']"))


def test_equals_signs_are_aligned():
    left_sides = ["a", r"m g \sin \theta - f_k", "N"]
    (page,) = paginate_rows([SolutionRow(latex=f"{left} = x") for left in left_sides])
    positions = [
        text.bounds.left + measure_width(page, text, left)
        for text, left in zip(list_formulas(page), left_sides, strict=True)
    ]
    assert np.ptp(positions) < 0.5  # points


def test_a_slide_repeats_the_equations_that_it_cites():
    reason = Paragraph((TextSpan("Reason"),), role="reason")
    rows = [SolutionRow(reason, f"x = {number}", number) for number in range(1, 11)]
    rows[-1] = rows[-1]._replace(cited_indices=(1, 8))
    _, second = paginate_rows(rows)
    text = format_plain_paragraphs([text.paragraphs[0] for step in second.steps for text in step])
    numbers = re.findall(r"\((\d+)\)", text)
    assert (numbers[0], numbers.count("9"), "1" in numbers) == ("2", 1, False)
    assert len(second.steps) == len(second.narrations)  # a repeated equation takes no click


@pytest.mark.parametrize("latex", [" + ".join(["m g h"] * 20), rf"\sqrt{{{' + '.join(['m g h'] * 7)}}}"])
def test_a_wide_formula_stays_clear_of_the_picture(latex):
    (page,) = paginate_rows([SolutionRow(latex=f"E = {latex}")])
    formulas = list_formulas(page)
    assert " ".join(text.paragraphs[0].runs[0].text for text in formulas) == f"E = {latex}"
    for text in formulas:
        width = measure_width(page, text, text.paragraphs[0].runs[0].text)
        assert text.bounds.left + text.scale * page.font_size + width < page.picture[0].left


def test_a_clip_without_derive_ignores_the_narration_of_the_derivation(write_file):
    clip = load_clip(write_file(SLOPE))
    narrations = collect_narrations(build_deck_storyboard(clip, solve_variants(clip)))
    assert list(narrations) == ["problem", "check"]


def test_notes_have_the_custom_narration_and_follow_the_language(write_file):
    clip = load_clip(write_file(f'narration.problem = "Hallo."\n{SLOPE}'), ["style.language=de"])
    narrations = collect_narrations(build_deck_storyboard(clip, solve_variants(clip)))
    texts = {step_id: format_plain_line(line) for step_id, line in narrations.items()}
    assert texts == {"problem": "Hallo.", "check": "„Crate“ wird gleichmäßig schneller."}


@pytest.mark.slow
def test_powerpoint_has_a_force_to_a_click_and_then_native_equations(build_deck_file):
    problem, _, forces, equations, algebra = Presentation(build_deck_file("a.pptx", DERIVED_SLOPE)).slides
    assert "3.21" not in problem.element.xml + problem.notes_slide.element.xml
    _title, *layers = forces.shapes
    assert count_clicks(forces) == len(layers) - 1 == 5
    friction_color = ImageColor.getrgb(THEMES["dark"].quantity_colors["friction"])
    has_friction = [
        (np.asarray(Image.open(BytesIO(layer.image.blob))) == friction_color).all(axis=2).any()
        for layer in layers
    ]
    assert has_friction.index(True) == 3 and has_friction[-1]
    assert "friction" in layers[3].element.nvPicPr.cNvPr.get("descr")
    notes = forces.notes_slide.notes_text_frame.text
    assert notes.startswith("Whisper\n\n") and "\n\nClick 2: The ramp holds up 2\u00a0kg.\n\n" in notes
    assert count_clicks(equations) == 2 and len(equations.element.findall(".//{*}oMathPara")) == 3
    assert THEMES["dark"].quantity_colors["friction"][1:] in equations.element.xml
    assert "3.21" not in equations.element.xml and "3.21" in algebra.element.xml
    students = Presentation(build_deck_file("b.pptx", DERIVED_SLOPE, "--students"))
    assert not any(slide.has_notes_slide or "holds up" in slide.element.xml for slide in students.slides)


@pytest.mark.slow
def test_the_web_deck_reveals_friction_on_its_click(build_deck_file, page):
    page.goto(build_deck_file("a.html", DERIVED_SLOPE).absolute().as_uri() + "#3.2")
    friction = page.locator(
        f"#current-slide path[fill='{THEMES['dark'].quantity_colors['friction']}']:visible"
    )
    page.wait_for_function("() => !isLoading && deckState.step == 2")
    assert page.locator("#current-slide svg[role=img]").count() == 1 and not friction.count()
    page.keyboard.press("ArrowRight")
    page.wait_for_function("() => !isLoading && deckState.step == 3")
    assert friction.count() and "friction" in page.text_content("#live-region")


@pytest.mark.slow
def test_an_unknown_step_id_is_rejected(write_file):
    path = write_file(DERIVED_SLOPE.replace("crate.normal", "crate.norml"))
    assert "forces.crate.normal" in run_cli("slides", path, "-ql", status=2)


@pytest.mark.slow
def test_only_the_answer_key_has_the_finished_diagram(build_deck_file, write_file):
    text = f'style.theme = "print"\n{DERIVED_SLOPE}'
    clip = HandoutEntry.adapt_clip(load_clip(write_file(text)))
    (diagram,) = HandoutEntry.from_clip(clip, solve_variants(clip), {}).illustrations
    assert {
        len(set(bytes.fromhex(color))) for color in re.findall(r'"#(\w{6})"', diagram.image.decode())
    } == {1}
    for flags, has_diagram in (([], False), (["--answers"], True)):
        reader = PdfReader(build_deck_file("a.pdf", text, *flags))
        objects = (reader.get_object(number) for number in range(1, reader.trailer["/Size"]))
        alt_texts = [item.get("/Alt") for item in objects if isinstance(item, dict)]
        assert (diagram.description in alt_texts) == has_diagram
        assert b"pdfuaid" in reader.xmp_metadata.stream.get_data() and not reader.pages[0].images


def test_a_system_without_a_diagram_plane_has_a_storyboard(write_file):
    text = 'system = "space_path"\nphysics = { x = "= 1 m/s * t", duration = 1 }\n'
    clip = load_clip(write_file(text + 'solution = [{ text = "Look." }]'))
    narrations = collect_narrations(build_deck_storyboard(clip, solve_variants(clip)))
    assert format_plain_line(narrations["solve.1"]) == "Look."
