"""Agreement of an English indefinite article with the spoken form of the number that follows it."""

import re

# A capital A within a sentence is a label, as in "point A".
_ARTICLE_PATTERN = re.compile(r"(?:(?<![^\s(])(a)n?|(?:^|(?<=[.!?:]\s)|(?<=\n))\s*(A)n?)(?=\s+$)")
# Eight, eighty and eight hundred; eleven and eighteen, also as a count of thousands or millions.
_VOWEL_NUMBER_PATTERN = re.compile(r"8|1[18](?:\d{3})*(?!\d)")
_ENGLISH_WORD_PATTERN = re.compile(r"\b(?:the|is|of|and|with|at|from|what|how|its|find)\b", re.IGNORECASE)


def has_english_words(text: str) -> bool:
    """Return whether `text` is English. A file in another language need not set `style.language`."""
    return bool(_ENGLISH_WORD_PATTERN.search(text))


def correct_final_article(text: str, value_text: str) -> str:
    """Return `text` with its final "a" or "an" matched to `value_text`, if that starts with a number."""
    match = _ARTICLE_PATTERN.search(text)
    if not (match and re.match(r"[−-]?\d", value_text)):
        return text
    suffix = "n" if _VOWEL_NUMBER_PATTERN.match(value_text) else ""
    return text[: match.end(1 if match[1] else 2)] + suffix + text[match.end() :]
