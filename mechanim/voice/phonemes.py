"""Conversion of words to phonemes by eSpeak NG."""

import ctypes
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from mechanim_physics.errors import InputError, quote_value

_SYNCHRONOUS_OUTPUT = 2
_DO_NOT_EXIT = 0x8000
_UTF8_TEXT = 1
_IPA_PHONEMES = 2
# eSpeak omits punctuation, from which a Piper voice takes its pauses and intonation.
_CLAUSE_PATTERN = re.compile(r"""(.+?)(?:([,;:.!?])[)"'”’»]*(?:\s+|$)|$)""", re.DOTALL)
_LANGUAGE_SWITCH_PATTERN = re.compile(r"\([^)]*\)")
_PUNCTUATION_REPLACEMENTS = str.maketrans(
    {mark: f"{ascii} " for mark, ascii in zip("，、；：。！？—…", ",,;:.!?,,", strict=True)}
)


def convert_to_phonemes(text: str, espeak_voice: str, language_code: str) -> str:
    """Return `text` in the International Phonetic Alphabet, with its punctuation, in decomposed form."""
    library = _load_espeak()
    if library.espeak_SetVoiceByName(espeak_voice.encode()):
        raise InputError.at("--voice", f"eSpeak NG has no voice {quote_value(espeak_voice)}.")
    clauses = [
        phonemes + punctuation
        for words, punctuation in _CLAUSE_PATTERN.findall(text.translate(_PUNCTUATION_REPLACEMENTS))
        if (phonemes := _convert_clause(library, words, _load_pronunciations().get(language_code, {})))
    ]
    return unicodedata.normalize("NFD", " ".join(clauses))


def _convert_clause(library: ctypes.CDLL, words: str, pronunciations: Mapping[str, str]) -> str:
    def convert_words(text: str) -> str:
        return _LANGUAGE_SWITCH_PATTERN.sub("", " ".join(_iterate_clause_phonemes(library, text))).strip()

    phonemes = convert_words(words)
    for word in re.findall(r"\w+", words):
        if correction := pronunciations.get(word.lower()):
            phonemes = re.sub(rf"(?<!\S){re.escape(convert_words(word))}", correction, phonemes)
    return phonemes


def _iterate_clause_phonemes(library: ctypes.CDLL, words: str) -> Iterator[str]:
    buffer = ctypes.create_string_buffer(words.encode())
    cursor = ctypes.c_void_p(ctypes.addressof(buffer))
    while cursor.value:
        yield (library.espeak_TextToPhonemes(ctypes.byref(cursor), _UTF8_TEXT, _IPA_PHONEMES) or b"").decode()


@cache
def _load_pronunciations() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("pronunciations.toml").read_text(encoding="utf-8"))


@cache
def _load_espeak() -> ctypes.CDLL:
    import espeakng_loader

    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    library.espeak_Initialize(
        _SYNCHRONOUS_OUTPUT, 0, os.fsencode(espeakng_loader.get_data_path()), _DO_NOT_EXIT
    )
    return library
