"""Captions of timed sentences, and the text of their WebVTT file and of the transcript."""

import html
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from mechanim.text.paragraphs import TextLine
from mechanim.voice.caption_layout import split_cue_texts
from mechanim.voice.caption_text import format_caption_line

_HOLD_SECONDS = 0.7  # after its speech, a cue stays this long unless the next one starts


class Cue(NamedTuple):
    start: float  # s
    end: float
    lines: tuple[str, ...]  # one or two lines of plain text


def build_cues(sentences: Iterable[tuple[TextLine, float, float]], language_code: str) -> list[Cue]:
    """Return the cues of `sentences`, each of which is a line, its start and its duration in s, in order."""
    cues = []
    for line, start, duration in sentences:
        cue_texts = split_cue_texts(line, language_code)
        weights = list(accumulate((text.spoken_length for text in cue_texts), initial=0.0))
        times = [start + duration * weight / (weights[-1] or 1) for weight in weights]
        cues += [Cue(times[index], times[index + 1], text.lines) for index, text in enumerate(cue_texts)]
    next_starts = [cue.start for cue in cues[1:]] + [cue.end for cue in cues[-1:]]
    return [
        cue._replace(end=min(cue.end + _HOLD_SECONDS, next_start))
        for cue, next_start in zip(cues, next_starts, strict=True)
    ]


def format_webvtt(cues: Iterable[Cue]) -> str:
    blocks = [
        f"{_format_timestamp(cue.start)} --> {_format_timestamp(cue.end)}\n"
        + html.escape("\n".join(cue.lines), quote=False)
        for cue in cues
    ]
    return "\n\n".join(["WEBVTT", *blocks]) + "\n"


def format_transcript(chapters: Iterable[tuple[str, float, Sequence[TextLine]]]) -> str:
    """Return the text of `chapters`, each of which is a title, its start in s, and its sentences."""
    blocks = [
        "\n".join(
            [
                f"[{_format_timestamp(start)[:-4].removeprefix('00:')}] {title}",
                *map(format_caption_line, lines),
            ]
        )
        for title, start, lines in chapters
    ]
    return "\n\n".join(blocks) + "\n"


def _format_timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
