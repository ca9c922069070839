"""Plain text as spoken words: its quantities, equation numbers, letters and Unicode math."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from mechanim.speech.numbers import NUMBER_PATTERN, speak_common_fraction, speak_number
from mechanim.speech.plain_math import convert_plain_math
from mechanim.speech.symbols import speak_symbol
from mechanim.speech.units import Unit, match_unit, speak_quantity, speak_unit
from mechanim.speech.vocabulary import Vocabulary

FORMULA_PLACEHOLDER = "\ufffc"  # stands for a math span, and is copied to the output
_OPERATORS = "=≈≠<>≤≥+−×·⋅÷±∝"
_LETTER = "A-Za-zÀ-ÖØ-öø-ÿ"
_WORD_PATTERN = re.compile(r"(?:[^\s\ufffc\u2e80-\u9fff\uff00-\uffef,;:!?“”\"«»¿¡—–…]|(?<=[0-9]),(?=[0-9]))+")
_MATH_PATTERN = re.compile(
    rf"[{_OPERATORS}Α-ωϑ-ϵµℓ¼-¾⅐-⅞²³¹⁰-ₜᵢ-ᵥⱼ′″^\u2200-\u22ff\u0302-\u0308\u20d7]|^\(?\w{{1,2}}_\w"
    r"|^\(?\w{1,3}\)?[/*]\(?\w{1,2}\)?$|^[0-9]+[A-Za-z]{1,3}$|^[A-Za-z][0-9]$|^[A-Za-z]'$"
    r"|^(?:sqrt|(?:arc)?(?:sin|cos|tan)|[A-Za-z])\("
)
_QUANTITY_PATTERN = re.compile(
    rf"(?P<number>[-−+]?(?:{NUMBER_PATTERN}))(?:\s?–\s?(?P<upper>{NUMBER_PATTERN})|/(?P<denominator>[0-9]+))?"
)
# Units that are recognized without a number.
_BARE_UNIT_PATTERN = re.compile(
    r"[kcm]m|k[gNJW]|[kM]?Hz|rpm|rad|°[CF]|N[/·⋅][ms]|\S+/(?:s²?|s\^2|min)|(?:k[gm]|mi|rev|rad|N[·⋅]m)[/·⋅²].+"
)
_ORDINAL_PATTERN = re.compile(r"[0-9]+(?:st|nd|rd|th|er|re|ème|\.?[ºª])\b|[0-9]{3}0s\b|[0-9]+:[0-9]{2}\b")


@dataclass(frozen=True)
class ProseSpeaker:
    """The speaker of text outside math."""

    vocabulary: Vocabulary
    speak_latex: Callable[[str], str]

    def speak_text(self, text: str) -> str:
        parts = []
        position = 0
        while position < len(text):
            before, remainder = text[:position], text[position:]
            words, length = (
                self._match_citation(before, remainder)
                or self._match_quantity(before, remainder)
                or self._match_bare_unit(remainder)
                or self._match_word(before, remainder)
            )
            parts.append(words)
            position += length
        return "".join(parts)

    def match_unit_after_number(self, text: str, is_attributive: bool = False) -> tuple[Unit, int]:
        """Return the unit at the start of `text`, which follows a number, and its length with the gap."""
        gap = text[:1] if text[:1].isspace() or text[:1] == "-" else ""
        unit, length = match_unit(text[len(gap) :])
        spelling, remainder = text[len(gap) : len(gap) + length], text[len(gap) + length :]
        is_word = (
            gap == " "
            and self.vocabulary.get_pattern("ambiguous_unit").fullmatch(spelling)
            and re.match(r"\s+[\w\ufffc(]", remainder)
            and not (is_attributive or self.vocabulary.get_pattern("unit_suffix").match(remainder))
        )
        # English words such as "turns" need no expansion.
        is_spelled_out = len(spelling) > 3 and spelling.isalpha() and spelling.islower()
        is_spelled_out &= spelling in (
            "turn",
            "turns",
            "cycle",
            "cycles",
            "kilo",
            "kilos",
            "gravity",
            "rotations",
        )
        return (unit, len(gap) + length) if unit and not (is_word or is_spelled_out) else ((), 0)

    def _match_citation(self, before: str, text: str) -> tuple[str, int] | None:
        match = re.match(r"[(（]([0-9]{1,2})[)）]", text)
        if not match or re.search(f"[{_LETTER})]$", before):
            return None
        number = speak_number(match[1], self.vocabulary)
        if not before.strip() and re.match(r"\s+[A-Z]", text[match.end() :]):
            return f"{number},", match.end()  # a list marker
        named_pattern = (
            self.vocabulary.get_pattern("equation_prefix").pattern + r"\s*(\(\d+\)\W*\w{0,3}\s*)*$"
        )
        is_named = re.search(named_pattern, before)
        return number if is_named else self.vocabulary.fill_template("equation", number), match.end()

    def _match_quantity(self, before: str, text: str) -> tuple[str, int] | None:
        if match := _ORDINAL_PATTERN.match(text):
            return match[0], match.end()
        match = _QUANTITY_PATTERN.match(text)
        if not match:
            return None
        vocabulary = self.vocabulary
        number, remainder = match["number"], text[match.end() :]
        has_determiner = bool(vocabulary.get_pattern("attributive_prefix").search(before))
        unit, length = self.match_unit_after_number(remainder, has_determiner)
        after = remainder[length:]
        is_coefficient = len(match[0]) == length == 1 and remainder[0].isalpha() and remainder[0] not in "sN"
        if is_coefficient or re.match(rf"[{_LETTER}Α-ω√(/^²³*{_OPERATORS}]", after):
            return None
        is_attributive = bool(
            (has_determiner or remainder.startswith("-"))
            and vocabulary.get_pattern("attributive_suffix").match(after)
        )
        if match["denominator"]:
            words = self.speak_latex(match[0])
            is_proper = speak_common_fraction(number, match["denominator"], vocabulary)
            words = f"{words} {speak_unit(unit, vocabulary, is_plural=not is_proper)}".strip()
        else:
            words = speak_quantity(match["upper"] or number, unit, vocabulary, is_attributive)
        if match["upper"]:
            words = vocabulary.fill_template("range", speak_number(number, vocabulary), words)
        return words, match.end() + length

    def _match_bare_unit(self, text: str) -> tuple[str, int] | None:
        unit, length = match_unit(text)
        if unit and _BARE_UNIT_PATTERN.fullmatch(text[:length]):
            return speak_unit(unit, self.vocabulary), length
        return None

    def _match_word(self, before: str, text: str) -> tuple[str, int]:
        match = _WORD_PATTERN.match(text)
        word = match[0].rstrip(".") if match else ""
        while word.endswith((")", "]")) and len(re.findall(r"[)\]]", word)) > len(re.findall(r"[(\[]", word)):
            word = word[:-1].rstrip(".")
        if re.fullmatch(r"\(\w\)", word):
            return f"{speak_symbol(word[1], self.vocabulary)},", len(word)
        is_enclosed = word.startswith("(") and word.find(")") in (-1, len(word) - 1)
        if not word or is_enclosed:
            return text[0], 1
        if (relation := re.search("[=≈<>≤≥]+", word)) and relation[0] != word:
            word = word[: relation.start()] or relation[0]
        after = text[len(word) :]
        if word in ("<=", ">=", "->"):
            return speak_symbol({"<=": "≤", ">=": "≥", "->": "→"}[word], self.vocabulary), 2
        if len(word) == 1 and not word.isalnum():
            return self._speak_sign(word, before, after), 1
        if prefix := re.match(rf"[{_LETTER}]+-(?=[{_LETTER}0-9]{{3}})|[{_LETTER}]['’](?=\w)", word):
            return prefix[0], prefix.end()
        # The sign in "at −4" is unary, so the word before it is not an operand.
        precedes_operator = re.match(rf"(?!\s+[+−±]\S)\s*[{_OPERATORS}]", after)
        is_operand = re.search(rf"[{_OPERATORS}]\s*$", before) or precedes_operator
        if (
            _MATH_PATTERN.search(word)
            or (is_operand and re.fullmatch("[A-Za-z]{1,2}|[^eiou]{3}|sin|cos|tan", word))
            or self._is_letter(word, before, after)
        ):
            return self.speak_latex(convert_plain_math(word)), len(word)
        return re.sub("[_*]", " ", word), len(word)

    def _speak_sign(self, sign: str, before: str, after: str) -> str:
        """Return the words for a lone symbol, or `sign` itself if it is punctuation."""
        if sign in "-*":
            is_operator = re.search(r"(\b\w|[0-9\ufffc₀-₉²])\s$", before) and re.match(
                r"\s(\w\b|[0-9\ufffc])", after
            )
            if not is_operator:
                return sign.strip("*")
            sign = "−" if sign == "-" else "×"
        elif unicodedata.category(sign)[0] == "P" and sign not in "%&·/′":
            return sign
        return f" {speak_symbol(sign, self.vocabulary)} "

    def _is_letter(self, word: str, before: str, after: str) -> bool:
        """Return whether `word` is the letter A, as opposed to the article."""
        if word not in ("a", "A"):
            return False
        is_within_sentence = word == "A" and re.search(r"[a-z,]\s+$", before)
        is_final = re.match(r"[.,;:?)]|$", after)
        return bool(
            is_within_sentence or is_final or self.vocabulary.get_pattern("letter_suffix").match(after)
        )
