"""Detection of characters for which no installed font has a glyph."""

import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache

import typst

from mechanim.clip.lecture import Lecture
from mechanim.clip.static_slide import StaticSlide
from mechanim.slides.typst_compiler import open_compiler
from mechanim.text.symbol_font import decode_symbol_font
from mechanim_physics.errors import Diagnostic, InputError

_UNPRINTED_KEYS = ("notes", "alt", "narration")


def check_glyph_coverage(lecture: Lecture) -> None:
    """Raise InputError, naming the keys, if `lecture` prints characters that no font covers."""
    keys: dict[str, str] = {}  # each character's first key
    for key, text in _iterate_lecture_texts(lecture):
        keys = dict.fromkeys(decode_symbol_font(text), key) | keys
    # A private-use character has a meaning only in a font that the file names.
    has_custom_font = any(clip.style.is_field_set("font") for clip in lecture.clips.values())
    private_use_characters = [
        character for character in keys if unicodedata.category(character) == "Co" and not has_custom_font
    ]
    non_ascii_characters = [
        character for character in keys if not character.isascii() and unicodedata.category(character) != "Cf"
    ]
    missing_characters = sorted(
        {*private_use_characters, *_find_missing_glyphs("".join(non_ascii_characters))}
    )
    if missing_characters:
        raise InputError(
            *(
                Diagnostic(keys[character], _describe_missing_glyph(character))
                for character in missing_characters[:5]
            )
        )


def _describe_missing_glyph(character: str) -> str:
    code = f"U+{ord(character):04X}"
    if unicodedata.category(character) == "Co":
        return f"no font here has {code}, a private-use character. Type the symbol again, or remove it."
    return f'no font here has "{character}" ({code}). Install one that does, or remove it.'


def _iterate_lecture_texts(lecture: Lecture) -> Iterator[tuple[str, str]]:
    yield from _iterate_texts({"title": lecture.title, "style": {"words": lecture.style.words}}, "")
    for name, entry in lecture.entries.items():
        if isinstance(entry, StaticSlide):
            lines = {
                "title": entry.title,
                "text": [span for paragraph in entry.text for span in paragraph.runs],
            }
            texts = [(key, span.text) for key, line in lines.items() for span in line]
        else:
            texts = [*_iterate_texts(entry.tree, ""), *_iterate_texts(entry.labels, "labels")]
        yield from ((f"{name}: {key}" if name else key, text) for key, text in texts)


def _iterate_texts(value: object, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, Mapping):
        for name, item in value.items():
            if name not in _UNPRINTED_KEYS:
                yield key or name, name
                yield from _iterate_texts(item, f"{key}.{name}" if key else name)
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _iterate_texts(item, f"{key}[{number}]")


@cache
def _find_missing_glyphs(characters: str) -> str:
    """Return those of `characters` that have no glyph, by bisection.

    Typst reports a missing glyph only when it writes PDF/A, which forbids one.
    """
    if not characters:
        return ""
    try:
        with open_compiler("typst/glyphs.typ", {"characters": list(characters)}) as compiler:
            compiler.compile(format="pdf", pdf_standards="a-2b")
    except typst.TypstError as error:
        if "could not be displayed" not in str(error):
            raise
        if middle := len(characters) // 2:
            return _find_missing_glyphs(characters[:middle]) + _find_missing_glyphs(characters[middle:])
        return characters
    return ""
