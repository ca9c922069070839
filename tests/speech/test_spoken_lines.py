"""The words for formulas, quantities and sentences."""

import re

import pytest

from mechanim.clip.style.translations import LANGUAGE_CODES
from mechanim.speech.lines import describe_formula, speak_line
from mechanim.speech.sentences import split_sentences
from mechanim.speech.units import parse_unit, speak_unit
from mechanim.speech.vocabulary import Vocabulary
from mechanim.text.paragraphs import format_plain_line
from mechanim.text.templates import parse_literal_template
from mechanim_physics.schema.units.catalog import get_pint_names


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (r"$m_1 g\sin\theta - \mu_k N = ma$", "m one g sine theta minus mu k N equals m eigh"),
        (r"$\frac12 m v_0^2$", "one half m v naught squared"),
        (r"$\sqrt{2gh}$", "the square root of two g h"),
        (r"$\frac{x-y}{x+y}g$", "x minus y, all over x plus y, times g"),
        (r"$\vec r\times\vec F$", "vector r cross vector F"),
        (r"$\int_0^t v\,dt$", "the integral from zero to t of v d t"),
        ("A 3 kg crate moves 1 m in 2 min.", "A three kilogram crate moves one meter in two minutes."),
        (
            "6×10⁻¹¹ N·m²/kg²",
            "six times ten to the negative eleven newton meters squared per kilogram squared",
        ),
        ("−2,5 m/s$^2$", "negative two point five meters per second squared"),
        ("$v = 12\\,000$ km/h", "v equals twelve thousand kilometers per hour"),
        ("Put (1) in equation (2), in m/s.", "Put equation one in equation two, in meters per second."),
        ("Block A has m₁ and θ.", "Block eigh has m one and theta."),
        ("It is 12 in long, with 2 in the box.", "It is twelve inches long, with two in the box."),
    ],
)
def test_english_line(template, expected):
    assert speak_line(parse_literal_template(template), "en") == expected


@pytest.mark.parametrize("language_code", LANGUAGE_CODES.values())
def test_every_catalog_unit_has_words(language_code):
    for spelling in (*get_pint_names(), "°C", "M_sun", "R_E"):
        words = speak_unit(parse_unit(spelling), Vocabulary(language_code, is_phonetic=True))
        assert re.fullmatch(r"(?:[^\W\d_]|[ '-])+", words), spelling


def test_number_agrees_with_unit_gender():
    assert speak_line(parse_literal_template("1 s, 1 m"), "de") == "eine Sekunde, ein Meter"


def test_alt_text_keeps_digits_and_letters():
    assert describe_formula(r"a = 2.5\,\mathrm{m/s^2}", "en") == "a equals 2.5 meters per second squared"


@pytest.mark.parametrize(
    "sentences",
    [["It moves 2.5 m.", "See Fig. 2.", "Why?"], ["Das 2. Gesetz, z. B. Hier."], ["你好。", "再见！"]],
)
def test_sentence_boundaries(sentences):
    line = parse_literal_template(" ".join(sentences))
    assert list(map(format_plain_line, split_sentences(line))) == sentences
