"""The time that it takes to read a sentence, which paces a video without a voice."""

from mechanim.speech.lines import speak_line
from mechanim.text.paragraphs import TextLine

_CHARACTERS_PER_SECOND = {"zh": 4.5}
_DEFAULT_CHARACTERS_PER_SECOND = 15.0


def estimate_reading_time(line: TextLine, language_code: str) -> float:
    """Return the duration in s of `line`, with its math counted as spoken."""
    rate = _CHARACTERS_PER_SECOND.get(language_code, _DEFAULT_CHARACTERS_PER_SECOND)
    return len(speak_line(line, language_code)) / rate
