"""Console output for encodings such as cp1252, which lack the minus sign and other symbols."""

import re
import unicodedata
from typing import Any, TextIO

_SUPERSCRIPT_PATTERN = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_ASCII_REPLACEMENTS = str.maketrans(
    {"−": "-", "×": "x", "·": "*", "µ": "u", "μ": "u", "°": " deg", "π": "pi", "√": "sqrt", "→": "->"}
    | {"≤": "<=", "≥": ">=", "“": '"', "”": '"', "\u00a0": " ", "\u202f": " ", "\u200e": "", "\u200f": ""}
)


class TransliteratingStream:
    """A text stream wrapper that transliterates to ASCII each character that its encoding lacks."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        if not self._can_encode(text):
            text = _SUPERSCRIPT_PATTERN.sub(self._transliterate_exponent, text)
            text = "".join(
                character if self._can_encode(character) else self._transliterate_character(character)
                for character in text
            )
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _can_encode(self, text: str) -> bool:
        try:
            text.encode(self._stream.encoding)
        except UnicodeEncodeError:
            return False
        return True

    def _transliterate_exponent(self, match: re.Match[str]) -> str:
        """Transliterate a whole exponent, because cp1252 has the ² of 10⁻²⁷ but not the ⁻ or the ⁷."""
        return match[0] if self._can_encode(match[0]) else "^" + unicodedata.normalize("NFKC", match[0])

    @staticmethod
    def _transliterate_character(character: str) -> str:
        return character.translate(_ASCII_REPLACEMENTS).encode("ascii", "backslashreplace").decode()
