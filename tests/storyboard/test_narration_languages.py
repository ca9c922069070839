"""Narration in the languages other than English."""

import re
from functools import cache

import pytest

from mechanim.clip.lecture import load_lecture
from mechanim.clip.style.translations import LANGUAGE_CODES
from mechanim.storyboard.builder import build_storyboard
from mechanim.storyboard.narrator import Narrator, load_templates
from mechanim.text.paragraphs import format_plain_line

TRANSLATED_CODES = [code for code in LANGUAGE_CODES.values() if code != "en"]
BODY_NAMES = {"es": "caja", "fr": "caisse", "de": "Kiste", "pt": "caixa", "zh": "木箱"}
# With no statement, so that one is composed from the keys.
CLIP_TEXT = """
system = "mechanism"
[style]
language = "{code}"
[physics]
p = {{ part = "incline", angle = "30°" }}
"{name}" = {{ part = "block", mass = "2.5 kg", on = "p", friction = 0.2 }}
[find]
a = "initial.{name}.acceleration"
"""


@cache
def collect_words(language_code):
    text = " ".join(wording for wordings in load_templates(language_code).values() for wording in wordings)
    return set(re.findall(r"[^\W\d_]{3,}", re.sub(r"\{\w+\}", " ", text).lower()))


def collect_placeholders(wordings):
    return {name for wording in wordings for name in re.findall(r"\{(\w+)\}", wording)}


@pytest.mark.parametrize("code", TRANSLATED_CODES)
def test_language_has_the_english_keys_and_only_their_placeholders(code):
    english, translated = load_templates("en"), load_templates(code)
    assert translated.keys() == english.keys()
    for name, wordings in translated.items():
        # Each force's sentence is given its body, for a language that has no neutral pronoun.
        allowed = collect_placeholders(english[name]) | ({"body"} if name.startswith("forces.") else set())
        assert wordings and all(wordings), name
        assert collect_placeholders(wordings) <= allowed, name


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            "es",
            "El ángulo del plano es 30°. El coeficiente de rozamiento es 0.2. «Caja» tiene una masa",
        ),
        (
            "fr",
            "L’angle du plan incliné vaut 30°. Le coefficient de frottement vaut 0.2. « Caisse » a une masse",
        ),
        (
            "de",
            "Der Winkel der Ebene beträgt 30°. Die Reibungszahl beträgt 0.2. „Kiste“ hat eine Masse",
        ),
        ("pt", "O ângulo do plano é 30°. O coeficiente de atrito é 0.2. “Caixa” tem massa de 2.5 kg."),
        ("zh", "斜面的角度为30°。摩擦因数为0.2。木箱的质量为2.5 kg。"),
    ],
)
def test_script_has_no_english_words(code, expected, write_file):
    [clip] = load_lecture(write_file(CLIP_TEXT.format(code=code, name=BODY_NAMES[code])), []).clips.values()
    storyboard = build_storyboard(clip)
    lines = [line for step in storyboard.steps for line in step.sentences]
    text = " ".join(span.text for line in lines for span in line if not span.is_math)
    assert set(re.findall(r"[a-zß-ÿ]+", text.lower())) & (collect_words("en") - collect_words(code)) == set()
    statement = format_plain_line(storyboard.steps[0].paragraphs[0].runs)
    assert expected in " ".join(statement.split())


@pytest.mark.parametrize(
    ("code", "source", "expected"),
    [
        ("es", "el eje", "respecto al eje,"),
        ("es", "«El eje»", "respecto a «El eje»,"),
        ("fr", "le pivot", "par rapport au pivot,"),
        ("de", "der Nagel", "um den Nagel,"),
        ("pt", "a dobradiça", "em relação à dobradiça,"),
    ],
)
def test_preposition_contracts_with_an_article_but_not_a_label(code, source, expected):
    assert expected in format_plain_line(Narrator(code).compose_line("forces.pivot_hinge", source=source))


def test_term_cues_occur_in_their_sentence_after_a_contraction(write_file):
    [clip] = load_lecture(write_file(CLIP_TEXT.format(code="pt", name="caixa")), []).clips.values()
    steps = [step for step in build_storyboard(clip).steps if any(getattr(step, "term_cues", ()))]
    sentences = [format_plain_line(step.sentences[0]) for step in steps]
    assert "é igual à massa" in sentences[0]
    for step, sentence in zip(steps, sentences, strict=True):
        assert [cue for cue in step.term_cues if cue not in sentence] == []
