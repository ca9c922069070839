"""Consistency of formulas across video, PowerPoint, the HTML deck and the PDF."""

import base64
import re
import shutil
import subprocess
import unicodedata
from collections import Counter
from io import BytesIO

import numpy as np
import pytest
from latex2mathml import commands
from latex2mathml.symbols_parser import SYMBOLS
from lxml import etree
from pptx import Presentation
from pypdf import PdfReader

from mechanim.clip.style.themes import THEMES
from mechanim.graphics.core.glyphs import get_math_outlines
from mechanim.slides.powerpoint.equations import MATH_NAMESPACE, create_equation
from mechanim.slides.typst_compiler import TypstTextBox, _serialize_boxes, measure_boxes, open_compiler
from mechanim.text.latex import adapt_to_ziamath, convert_latex_to_text, typeset_formula
from mechanim.text.markup import format_line_html, get_math_font_path
from mechanim.text.mathml import convert_to_mathml
from mechanim.text.paragraphs import Paragraph
from mechanim.text.templates import TextSpan
from mechanim_physics import InputError

LIGHT = THEMES["light"]
ENVIRONMENTS = (
    *("aligned", "align", "align*", "split", "gathered", "gather*", "multline", "eqnarray", "equation"),
    *("cases", "dcases", "rcases", "matrix", "pmatrix", "bmatrix", "Bmatrix", "vmatrix", "Vmatrix"),
    "smallmatrix",
)
# Maps each formula to the letters and digits that it prints.
EXPECTED_LETTERS = {
    r"\boldsymbol{\tau} = I\bm{\alpha}": "𝝉𝐼𝜶",
    r"\mathbf{F_N} \mathbf{F} \textbf{v} {\bf a}": "𝐅𝐍𝐅𝐯𝐚",
    r"\mathbb{RA} \mathcal{LA} \mathsf{ab} \mathtt{ab} \mathfrak{ab}": "ℝ𝔸ℒ𝒜𝖺𝖻𝚊𝚋𝔞𝔟",
    r"\Delta \phi \epsilon \mathrm{d} x": "Δ𝜙𝜖d𝑥",
    r"x = -2 mm + 2mu": "𝑥2𝑚𝑚2𝑚𝑢",
    r"\int\! F\,dx \negthinspace a \thinspace b": "𝐹𝑑𝑥𝑎𝑏",
    r"\binom{n}{k}^2 \begin{pmatrix} a \end{pmatrix}^T": "𝑛𝑘2𝑎𝑇",
    r"\not{p} \mathop{a} \mathrel{b}": "𝑝𝑎𝑏",
}


def create_box(latex):
    return TypstTextBox([Paragraph((TextSpan(latex, True),))], 10, 500)


def count_letters(text):
    # pypdf reads a piece of a stretched arrow as a Latin-1 letter.
    letters = re.sub("[À-ÿ]", "", text)
    return Counter(
        character for character in letters if unicodedata.category(character) in ("Lu", "Ll", "Nd")
    )


def italicize(text):
    from ziamath.styles import MathVariant, styledstr

    return styledstr(text, MathVariant(italic=True))


def parse_web_math(latex):
    return etree.fromstring(format_line_html((TextSpan(latex, True),)))


def create_office_math(latex):
    return create_equation(
        latex, lambda color, *_: etree.Element("properties", color=color), is_display_mode=False
    )


def get_web_text(latex):
    return "".join(
        italicize(node.text)
        if node.tag == "mi" and len(node.text) == 1 and "mathvariant" not in node.attrib
        else node.text
        for node in parse_web_math(latex).xpath("//*[text()][not(ancestor::mphantom)]")
    )


def get_office_text(latex):
    return "".join(
        italicize(run[-1].text)
        if run.xpath("m:rPr/m:sty[@m:val='i']", namespaces={"m": MATH_NAMESPACE})
        else run[-1].text
        for run in create_office_math(latex).xpath(
            "//m:r[not(ancestor::m:phant)]", namespaces={"m": MATH_NAMESPACE}
        )
    )


def get_video_text(latex):
    import ziamath

    def get_node_text(node):
        if hasattr(node, "glyph"):
            return "" if node.phantom else ziamath.styledchr(node.char, node.style.mathvariant)
        return "".join(map(get_node_text, getattr(node, "nodes", [])))

    return get_node_text(ziamath.Math(adapt_to_ziamath(convert_to_mathml(latex))).node)


def get_pdf_texts(formulas):
    data = _serialize_boxes(list(map(create_box, formulas)), LIGHT, "en", should_render=True)
    with open_compiler("typst/text_boxes.typ", data) as document:
        return [page.extract_text() for page in PdfReader(BytesIO(document.compile(format="pdf"))).pages]


def is_accepted(latex):
    try:
        typeset_formula(latex)
    except InputError:
        return False
    return True


@pytest.mark.slow
def test_every_accepted_command_prints_the_same_letters_in_every_format():
    names = {name for name in vars(commands).values() if isinstance(name, str)}
    names |= {*commands.CONVERSION_MAP, *commands.GLOBAL_FONTS, *commands.FUNCTIONS, *sorted(SYMBOLS)[::40]}
    formulas = []
    for name in sorted(name for name in names if name.startswith("\\")):
        usages = (f"x {name}{{a}}{{b}} y", f"x {name}{{2pt}}{{1pt}} y", f"x {name}( y")
        formulas += next(([usage] for usage in usages if is_accepted(usage)), [])
    formulas += [rf"\begin{{{name}}} a &= b \\ c &= d \end{{{name}}}" for name in ENVIRONMENTS]
    assert len(formulas) > 350
    mismatches = []
    for latex, pdf_text in zip(formulas, get_pdf_texts(formulas), strict=True):
        texts = [get_video_text(latex), get_web_text(latex), get_office_text(latex), pdf_text]
        if any(count_letters(text) != count_letters(texts[0]) for text in texts):
            mismatches.append((latex, texts))
        assert convert_latex_to_text(latex)
    assert not mismatches, "\n".join(map(str, mismatches))


@pytest.mark.parametrize(("latex", "expected"), EXPECTED_LETTERS.items())
def test_font_variants_apply_in_every_format(latex, expected):
    assert count_letters(get_web_text(latex)) == count_letters(expected)
    assert count_letters(get_office_text(latex)) == count_letters(expected)
    assert count_letters(get_pdf_texts([latex])[0]) == count_letters(expected)
    assert count_letters(get_video_text(latex)) == count_letters(expected)


@pytest.mark.parametrize(
    ("space", "expected_ems"),
    [(r"\hspace{10pt}", 1), (r"\hspace*{3mm}", 0.854), (r"\kern.5em", 0.5), (r"\qquad", 2), (r"\!", -1 / 6)],
)
def test_a_space_has_the_same_width_in_every_format(space, expected_ems):
    formulas = ["1{}1", f"1{space}{{}}1"]
    boxes = [create_box(latex)._replace(width=None) for latex in formulas]
    pdf_widths = [width / 11.2 for width, _ in measure_boxes(boxes, LIGHT, "en")]
    video_widths = [
        np.ptp(np.vstack([piece.outline for piece in get_math_outlines(latex, "DejaVu Sans")])[:, 0]) / 1.1
        for latex in formulas
    ]
    assert [*np.diff(pdf_widths), *np.diff(video_widths)] == pytest.approx([expected_ems] * 2, abs=0.01)
    widths = {
        "\u2003": 1,
        "\u2002": 1 / 2,
        "\u2004": 1 / 3,
        "\u2005": 1 / 4,
        "\u2009": 1 / 6,
        "\u200a": 1 / 18,
    }
    office_width = sum(widths.get(character, 0) for character in get_office_text(formulas[1]))
    assert office_width == pytest.approx(max(0, expected_ems), abs=0.05)


def test_chromium_and_typst_give_a_formula_the_same_width(page):
    formulas = [
        *(r"a\hspace{10pt}b\hspace{3mm}c", r"a\!\!\!\!b", r"\sin\theta\cos\theta", "a/b/c/d", "1{,}5{,}5"),
        *(
            r"\begin{aligned} F &= ma \\ &= 6 \end{aligned}",
            r"a = b \\ c = d",
            r"\left[x\right]",
            r"\boxed{x}",
        ),
    ]
    font = base64.b64encode(get_math_font_path().read_bytes()).decode()
    style = f"@font-face {{ font-family: M; src: url(data:font/ttf;base64,{font}) }} math {{ font: 100px M }}"
    page.set_content(
        f"<style>{style}</style>"
        + "<br>".join(format_line_html((TextSpan(formula, True),)) for formula in formulas)
    )
    page.evaluate("document.fonts.load('100px M')")
    web_widths = page.eval_on_selector_all(
        "math", "elements => elements.map(element => element.getBoundingClientRect().width / 100)"
    )
    sizes = measure_boxes([create_box(latex)._replace(width=None) for latex in formulas], LIGHT, "en")
    assert web_widths == pytest.approx([width / 11.2 for width, _ in sizes], abs=0.25)


def test_aligned_rows_align_at_their_relation():
    latex = r"\begin{aligned} F &= ma \\ &= 6 \end{aligned}"
    assert [cell.get("columnalign") for cell in parse_web_math(latex).iter("mtd")] == ["right", "left"] * 2
    rows = create_office_math(latex).find(".//{*}eqArr")
    assert ["".join(row.itertext()) for row in rows] == ["F&=ma", "&=6"]
    assert "&" not in get_pdf_texts([latex])[0] + get_web_text(latex) + convert_latex_to_text(latex)


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"30^\circ", "30°"),
        (r"\text{50% \& \{a\}}", "50% & {a}"),
        (r"\big\{ 1 \big\}", "{1}"),
        (r"1 \not= 2", "1≠2"),
    ],
)
def test_escapes_print_their_character(latex, expected):
    for text in (get_web_text(latex), get_pdf_texts([latex])[0], convert_latex_to_text(latex)):
        assert re.sub(r"\s", "", text) == expected.replace(" ", "")


def test_a_fraction_bar_in_powerpoint_has_the_color_of_its_formula():
    properties = create_office_math(r"\textcolor{red}{\frac{1}{2}}").find(".//{*}fPr/{*}ctrlPr/properties")
    assert properties.get("color") == "#FF0000"


@pytest.mark.parametrize(
    ("latex", "message"),
    [(r"\begin{pmatrx} 1 & 2 \end{pmatrx}", "pmatrx"), (r"a\hspace{wide}b", "wide.* is not a length")],
)
def test_unsupported_math_is_rejected(latex, message):
    with pytest.raises(InputError, match=message):
        typeset_formula(latex)


def test_powerpoint_equations_require_a14_and_libreoffice_shows_the_fallback_image(build_deck_file, tmp_path):
    path = build_deck_file("deck.pptx", "[[clips]]\ntext = 'Work is $\\int\\! F\\,dx$.'")
    (slide,) = Presentation(path).slides
    assert slide.element.xpath("//*[local-name()='Choice'][.//*[local-name()='oMath']]/@Requires") == ["a14"]
    if not shutil.which("soffice"):
        pytest.skip("needs LibreOffice")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "pdf", path], check=True, capture_output=True
    )
    (pdf_page,) = PdfReader("deck.pdf").pages
    assert len(pdf_page.images) == 1 and "Work" not in pdf_page.extract_text()
