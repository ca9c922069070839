"""Letters and single symbols as spoken words."""

import re
import unicodedata

from mechanim.speech.vocabulary import Vocabulary

_DOTLESS_LETTERS = str.maketrans("ıȷ∆", "ijΔ")


def normalize_letters(text: str) -> str:
    """Replace the font variants in `text`, such as 𝐅, ℓ and ϕ, with plain letters and digits."""
    return "".join(
        unicodedata.normalize("NFKC", character)
        if unicodedata.decomposition(character).startswith("<font>") or character in "µϵϑϰϕϱϖ"
        else character
        for character in text
    ).translate(_DOTLESS_LETTERS)


def speak_symbol(symbol: str, vocabulary: Vocabulary) -> str:
    """Return the words for one character. A symbol that no table has gets its Unicode name."""
    if words := vocabulary.get_table("relations").get(symbol):
        return words
    if words := vocabulary.get_table("symbols").get(symbol.lower()):
        return words
    if symbol.isalnum():
        respelling = vocabulary.get_table("respellings").get(symbol.lower(), symbol)
        return respelling if vocabulary.is_phonetic and respelling != symbol.lower() else symbol
    return unicodedata.name(symbol).lower() if unicodedata.category(symbol) in ("Sm", "Sc") else ""


def speak_name(name: str, vocabulary: Vocabulary) -> str:
    """Return `name` unchanged if it is pronounceable, as "net" is, or else letter by letter, as for "cm"."""
    if re.fullmatch(r"(?=.*[aeiouà-ÿ])[A-Za-zÀ-ÿ][a-zß-ÿ]{2,}|up|in|on|of|by|to|[^\0-\u03ff]{2,}", name):
        return name
    return " ".join(speak_symbol(letter, vocabulary) for letter in name)
