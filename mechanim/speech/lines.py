"""Conversion of a line of text and math to spoken words."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache, partial

from mechanim.speech.formula_tokens import get_plain_text
from mechanim.speech.formulas import FormulaSpeaker
from mechanim.speech.numbers import NUMBER_PATTERN, SUPERSCRIPT_PATTERN
from mechanim.speech.prose import FORMULA_PLACEHOLDER, ProseSpeaker
from mechanim.speech.symbols import normalize_letters, speak_symbol
from mechanim.speech.units import parse_unit
from mechanim.speech.vocabulary import Vocabulary
from mechanim.text.latex import convert_latex_to_text
from mechanim.text.mathml import convert_to_mathml
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan

_CACHE_SIZE = 4096
_IDEOGRAPH = "[\u2e80-\u9fff\uff00-\uffef]"


def speak_line(line: TextLine, language_code: str) -> str:
    """Return `line` as the words that a voice reads in the language `language_code`."""
    return _convert_line(tuple(line), Vocabulary(language_code, is_phonetic=True))


def describe_line(line: TextLine, language_code: str) -> str:
    """Return `line` as alt text. It has the words of `speak_line`, but keeps digits and letters."""
    return _convert_line(tuple(line), Vocabulary(language_code, is_phonetic=False))


def describe_formula(latex: str, language_code: str) -> str:
    """Return the alt text of the formula `latex`."""
    return describe_line((TextSpan(latex, is_math=True),), language_code)


@lru_cache(_CACHE_SIZE)
def _convert_line(line: TextLine, vocabulary: Vocabulary) -> str:
    speaker = _create_prose_speaker(vocabulary)
    text, formulas = _extract_formulas(line, speaker)
    spoken_formulas = (_speak_latex(latex, vocabulary) for latex in formulas)
    words = re.sub(FORMULA_PLACEHOLDER, lambda _: f" {next(spoken_formulas)} ", speaker.speak_text(text))
    return _normalize_pauses(words)


def _extract_formulas(line: TextLine, speaker: ProseSpeaker) -> tuple[str, list[str]]:
    """Return the text of `line` with a placeholder for each formula, and the formulas.

    A quantity may be partly text and partly math, as in "9.8 m/s$^2$" or "$v = 3$ m/s". It is made whole.
    """
    text = ""
    formulas: list[str] = []
    for span in line:
        if not span.is_math:
            part = normalize_letters(span.text).replace(FORMULA_PLACEHOLDER, "")
            text += "".join(character for character in part if unicodedata.category(character) != "Cf")
        elif part := _convert_quantity_part(span.text, text):
            text += part
        else:
            text += FORMULA_PLACEHOLDER
            formulas.append(span.text)
    parts = text.split(FORMULA_PLACEHOLDER)
    for index, latex in enumerate(formulas):
        if re.search(r"(=|\\approx|≈).*([0-9]|10\^\{[^{}]*\}|\\pi)$|\\pi$", latex):
            length = speaker.match_unit_after_number(parts[index + 1])[1]
            if length:
                formulas[index] += rf"\,\text{{{parts[index + 1][:length].strip().replace('%', r'\%')}}}"
                parts[index + 1] = parts[index + 1][length:]
    return FORMULA_PLACEHOLDER.join(parts), formulas


def _convert_quantity_part(latex: str, preceding_text: str) -> str:
    """Return `latex` as text if it is a quantity, or continues one in `preceding_text`. Otherwise ""."""
    is_script = latex.removeprefix("{}").startswith("^")
    text = convert_latex_to_text(f"{{}}{latex}" if is_script else latex)
    is_upright = bool(re.search(r"\\(text|mathrm|rm|SI|si|qty|unit|circ|%)", latex))
    if match := re.match(rf"[−+]?(?:{NUMBER_PATTERN})", text):
        unit_text = text[match.end() :].strip()
        if not unit_text or (is_upright and parse_unit(unit_text)):
            return f"{match[0]}\u00a0{unit_text}" if unit_text else text
        return ""
    follows_number = re.search(r"[0-9⁰¹²³⁴-⁹]\s?$", preceding_text)
    is_unit = follows_number and ((is_upright and parse_unit(text)) or text in ("μ", "×", "Ω"))
    return text if is_unit or re.fullmatch(f"{SUPERSCRIPT_PATTERN}|°[CF]?|⋅", text) else ""


def _create_prose_speaker(vocabulary: Vocabulary) -> ProseSpeaker:
    return ProseSpeaker(vocabulary, partial(_speak_plain_math, vocabulary=vocabulary))


def _speak_plain_math(latex: str, vocabulary: Vocabulary) -> str:
    """Return the words for `latex`, which was converted from plain text and may be malformed."""
    with suppress(Exception):  # latex2mathml's errors share no base class
        return f" {_speak_latex(latex, vocabulary)} "
    return " ".join(speak_symbol(character, vocabulary) for character in re.sub(r"\\[a-z]+", "", latex))


@lru_cache(_CACHE_SIZE)
def _speak_latex(latex: str, vocabulary: Vocabulary) -> str:
    root = convert_to_mathml(latex)
    # A subscript tells two letters apart, so only those without one need the word "capital".
    subscripted = {id(child) for element in root.iter() if "sub" in element.tag for child in element.iter()}
    letters = {
        get_plain_text(element)
        for element in root.iter("mi")
        if id(element) not in subscripted and "mathvariant" not in element.attrib
    }
    capitals = frozenset(letter for letter in letters if letter.isupper() and letter.lower() in letters)
    speaker = FormulaSpeaker(vocabulary, _create_prose_speaker(vocabulary).speak_text, capitals - {"G"})
    return speaker.speak_element(root).strip(", ")


def _normalize_pauses(text: str) -> str:
    """Remove redundant spaces and commas."""
    text = re.sub(r"\s+([,.;:!?)]|-(?=\w)|['’]s\b)", r"\1", " ".join(text.split()))
    text = re.sub(r",+(?=[,.;:!?])|(?<=\()\s", "", text)
    return re.sub(rf"(?<={_IDEOGRAPH}) (?={_IDEOGRAPH})", "", text).strip(", ")
