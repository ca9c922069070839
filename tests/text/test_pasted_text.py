"""Parsing of text pasted from problem banks and from Word."""

from pathlib import Path

import pytest

from helpers import run_cli
from mechanim.text.templates import LabelField, parse_literal_template


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("A plank of length $L = $ 2.5 m slides.", ["L ="]),
        ("If $L = $2.5 m and $m =$3 kg, find $ x $.", ["L =", "m =", "x"]),
        ("Masses $m = $ 2 kg and $M = $ 3 kg", ["m =", "M ="]),
        ("So $ F = ma $, $ mgh $, $ 2 + 3 $ and $v $", ["F = ma", "mgh", "2 + 3", "v"]),
        (r"3$\times$10 at $\theta = $30°", [r"\times", r"\theta ="]),
        ("$2m = $ 4 kg, $ sin x $ and $ μ $", ["2m =", "sin x", "μ"]),
        ("Block 1 $ v = 2 $ moves", ["v = 2"]),
        ("It costs $5, $x$ of it tax", ["x"]),
        (r"Pay \$5 for $ x $ or $\$6$", ["x", r"\$6"]),
        (r"\begin{align*} a &= b \end{align*}", [r"\begin{align*} a &= b \end{align*}"]),
    ],
)
def test_math_may_have_spaces_inside_its_dollar_signs(template, expected):
    assert [span.text for span in parse_literal_template(template) if span.is_math] == expected


@pytest.mark.parametrize(
    "template",
    [
        *("$5 and $10", "$5-$10", "$5 + $10 = $15", "$ 5 or $ 10", "$5, $6, $7", "5 $ et 10 $", "5 $ + 6 $"),
        *("in $ and in $ per kg", "$5 each = $10", "$5/kg or $2/lb", "$ $", "$2.50 a day, in US$ only"),
    ],
)
def test_currency_stays_text(template):
    assert [(span.text, span.is_math) for span in parse_literal_template(template)] == [(template, False)]


def test_symbol_font_characters_become_unicode():
    raw_text = "30\uf0b0, \uf06d = 0.2, \uf044x \uf0b4 \uf077, $\uf071 \uf0a3 \uf070$, \uf0e5F \uf0bb \uf057"
    assert LabelField("").parse_value(raw_text) == "30°, μ = 0.2, Δx × ω, $θ ≤ π$, ∑F ≈ Ω"


def test_a_value_may_have_a_symbol_font_unit(make_clip):
    assert make_clip("cannon", 'physics.angle = "30\uf0b0"').physics.angle == pytest.approx(30)


@pytest.mark.parametrize("character", ["\uf0a7", "\U0010fffd", "\U0003fff0"])
@pytest.mark.parametrize("output", ["", "a.pdf", "a.html", "a.pptx"])
def test_a_character_with_no_glyph_is_rejected(write_file, output, character):
    path = write_file(f"[[clips]]\ntitle = 'Fine: μ ≤ 1'\ntext = 'A {character} B'")
    message = run_cli(*(["slides", path, "-o", output] if output else ["check", path]), status=2)
    assert "text: no font" in message and f"U+{ord(character):04X}" in message
    assert not Path(output).is_file()
