"""The @font-face rules of a web deck, whose fonts are data URLs so that it needs no network."""

import base64
import string
from functools import cache
from io import BytesIO

import fontpkg
from fontTools.subset import Options, Subsetter
from fontTools.ttLib import TTFont

from mechanim.text.fonts import TEXT_FONT
from mechanim.text.markup import get_math_font_path


def format_text_font_face(text: str) -> str:
    """Return the rule for TEXT_FONT in all weights, subset to ASCII and the characters of `text`."""
    font = _subset_text_font(frozenset(string.printable + text))
    return _format_font_face("Deck Text", "woff", font, "100 900")


def format_math_font_face() -> str:
    return _format_font_face("Deck Math", "ttf", get_math_font_path().read_bytes(), "normal")


def _format_font_face(family: str, subtype: str, font: bytes, weight: str) -> str:
    url = f"data:font/{subtype};base64,{base64.b64encode(font).decode()}"
    return f'@font-face {{ font-family: "{family}"; font-weight: {weight}; src: url({url}); }}'


@cache
def _subset_text_font(characters: frozenset[str]) -> bytes:
    font = TTFont(fontpkg.path(TEXT_FONT), recalcTimestamp=False)
    # All name records are kept, as they include the license.
    subsetter = Subsetter(Options(layout_features=["kern", "mark", "mkmk", "ccmp"], name_IDs=["*"]))
    subsetter.populate(unicodes=map(ord, characters))
    subsetter.subset(font)
    font.flavor = "woff"
    font.save(buffer := BytesIO())
    return buffer.getvalue()
