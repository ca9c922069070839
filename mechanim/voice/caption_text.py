"""Math as the Unicode text of captions and transcripts."""

import re
import unicodedata

from mechanim.text.latex import convert_latex_to_text
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan

_FRACTIONS = {unicodedata.normalize("NFKC", symbol).replace("⁄", "/"): symbol for symbol in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛"}
_SUBSCRIPTS = {unicodedata.normalize("NFKC", symbol): symbol for symbol in "ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ₀₁₂₃₄₅₆₇₈₉"}
# After a digit, a fraction is a factor, and its symbol would make a mixed number.
_FRACTION_PATTERN = re.compile(r"(?<!\d)\((\d/\d)\)(?!\d)")
_SUBSCRIPT_PATTERN = re.compile(r"_(?:\((\w+)\)|([a-z]))")
_BINARY_SIGN_PATTERN = re.compile(r"(?<=[\w)°′]) ?([+−]) ?")


def format_caption_span(span: TextSpan) -> str:
    if not span.is_math:
        return span.text
    text = convert_latex_to_text(span.text)
    text = _FRACTION_PATTERN.sub(lambda match: _FRACTIONS.get(match[1], match[0]), text)
    return _BINARY_SIGN_PATTERN.sub(r" \1 ", _SUBSCRIPT_PATTERN.sub(_format_subscript, text))


def format_caption_line(line: TextLine) -> str:
    return " ".join("".join(map(format_caption_span, line)).split())


def _format_subscript(match: re.Match[str]) -> str:
    letters = match[1] or match[2]
    if set(letters) <= _SUBSCRIPTS.keys():
        return "".join(map(_SUBSCRIPTS.__getitem__, letters))
    # Unicode lacks these subscripts. A word is written as it is spoken: "F wall".
    is_word = len(letters) > 2 and letters.isalpha() and letters.islower()
    separator = " " * match.string[match.end() : match.end() + 1].isalnum()
    return f"{' ' if is_word else '_'}{letters}{separator}" if match[1] else match[0]
