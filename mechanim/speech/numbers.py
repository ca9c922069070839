"""Numbers as spoken words."""

import re
import unicodedata
from functools import cache

from mechanim.speech.vocabulary import Vocabulary

SUPERSCRIPT_PATTERN = "[⁺⁻]?[⁰¹²³⁴-⁹]+"
NUMERAL_PATTERN = (
    r"(?:[1-9][0-9]{0,2}(?:[ ,\u00a0\u2009\u202f][0-9]{3})+(?![0-9])|[0-9]+)(?:[.,][0-9]+)?|\.[0-9]+"
)
# Digits, a power of ten, or both.
NUMBER_PATTERN = (
    rf"(?:(?:{NUMERAL_PATTERN})\s?[×x·⋅*]\s?)?10(?:{SUPERSCRIPT_PATTERN}|\^[-−+]?[0-9]+)"
    rf"|(?:{NUMERAL_PATTERN})(?:[eE][-−+]?[0-9]+)?"
)
_POWER_PATTERN = re.compile(rf"(.+)[eE](.+)|(?:(.+?)\s?[×x·⋅*]\s?)?10({SUPERSCRIPT_PATTERN}|\^.+)")
_DECIMAL_POINT_LANGUAGES = ("en", "zh")
_MAX_SPELLED_DIGITS = 15  # ICU's numbers are doubles


def speak_number(number: str, vocabulary: Vocabulary, gender: str = "") -> str:
    """Return the words for `number`, a match of NUMBER_PATTERN with an optional sign.

    `gender` is "masculine" or "feminine" if a noun follows.
    """
    if number[0] in "-−+":
        sign = "positive" if number[0] == "+" else "negative"
        return vocabulary.fill_template(sign, speak_number(number[1:], vocabulary, gender))
    if match := _POWER_PATTERN.fullmatch(number):
        exponent = speak_number(str(parse_exponent(match[2] or match[4])), vocabulary)
        power = vocabulary.fill_template("power", speak_number("10", vocabulary), exponent)
        mantissa = match[1] or match[3]
        times = vocabulary.get_table("symbols")["×"]
        return f"{speak_number(mantissa, vocabulary)} {times} {power}" if mantissa else power
    integer, _, decimals = normalize_numeral(number, vocabulary).partition(".")
    if not vocabulary.is_phonetic:
        decimal_mark = "." if vocabulary.language_code in _DECIMAL_POINT_LANGUAGES else ","
        return f"{integer}{decimal_mark}{decimals}" if decimals else integer
    if not decimals:
        rule_set = vocabulary.fill_template(f"{gender}_rule_set") if gender else "numbering"
        return _spell_integer(integer, vocabulary.language_code, rule_set)
    groups = [decimals] if vocabulary.get_pattern("grouped_decimals").fullmatch(decimals) else decimals
    words = [_spell_integer(digits, vocabulary.language_code) for digits in (integer, *groups)]
    return " ".join([words[0], vocabulary.fill_template("decimal_mark"), *words[1:]])


def parse_exponent(text: str) -> int:
    """Return the value of an exponent such as "⁻¹¹" or "^2"."""
    return int(unicodedata.normalize("NFKC", text).replace("−", "-").strip("^"))


def normalize_numeral(numeral: str, vocabulary: Vocabulary) -> str:
    """Return `numeral` with a decimal point and no digit grouping. "1,500" depends on the language."""
    numeral = "".join(numeral.split())
    has_point_convention = vocabulary.language_code in _DECIMAL_POINT_LANGUAGES
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", numeral) and (
        has_point_convention or len(re.findall("[.,]", numeral)) > 1
    ):
        numeral = numeral.replace(",", "")
    return re.sub(r"^\.", "0.", re.sub(r"[.,](?=.*[.,])", "", numeral).replace(",", "."))


def speak_common_fraction(numerator: str, denominator: str, vocabulary: Vocabulary) -> str | None:
    """Return words such as "two thirds", or None if the fraction has no such name."""
    forms = vocabulary.get_table("fractions").get(denominator)
    if not (forms and re.fullmatch("[0-9]{1,2}", numerator)):
        return None
    count = speak_number(numerator, vocabulary._replace(is_phonetic=True), "masculine")
    return vocabulary.inflect_noun(forms, numerator != "1").format(count)


@cache
def _spell_integer(digits: str, language_code: str, rule_set: str = "numbering") -> str:
    from icu4py.messageformat import MessageFormat

    if len(digits) > _MAX_SPELLED_DIGITS:
        return " ".join(_spell_integer(digit, language_code) for digit in digits)
    words = MessageFormat(f"{{n,spellout,%spellout-{rule_set}}}", language_code).format({"n": int(digits)})
    return words.replace("\u00ad", "").replace("〇", "零")
