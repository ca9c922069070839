"""Breaking of a sentence into cues of at most two lines."""

import math
import re
import unicodedata
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from mechanim.speech.lines import speak_line
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim.voice.caption_text import format_caption_span

MAX_LINE_WIDTH = 42  # characters, of which a Chinese one counts as two
_CUE_COST = 7.0
_LINE_COST = 1.0
_CUE_BREAK_FACTOR = 2.0  # a bad break matters more between cues than between lines
_RELATIONS = tuple("=≈≠<>≤≥→")
_OPERATORS = tuple("+−-×·/±")
_CHINESE = "[\u3400-\u9fff]"
# A break is possible at a space, after Chinese punctuation, and on either side of a Chinese character.
_BREAK_PATTERN = re.compile(
    rf"(?<= )|(?<=[，、；：。！？])(?![ ”）])"
    rf"|(?<={_CHINESE})(?![ ，、；：。！？”）])|(?<![“（])(?={_CHINESE})"
)
_NUMBER_END_PATTERN = re.compile(r"(?<![^\W\d])[\d½¼¾]+[⁻⁰¹²³⁴-⁹]*\)?$")
_UNIT_END_PATTERN = re.compile(r"[\d⁰¹²³⁴-⁹]\s[^\W\d]+(?: per(?: \w+)?)?$")
_UNIT_FACTOR_PATTERN = re.compile(
    r"(?:[A-Za-z]{1,2}|per|(?:second|minute|hour|meter)s?|squared)(?![^\W⁰¹²³⁴-⁹])"
)
# A line reads best if it starts with one of these words, and never ends with one.
_CLAUSE_WORDS = {
    "en": "and but so because since while which that when where if until unless or then before after",
    "es": "y pero porque que cuando donde si mientras o así",
    "fr": "et mais donc car qui que quand où si ou puis",
    "de": "und aber also weil da dass wenn während oder denn",
    "pt": "e mas porque que quando onde se enquanto ou então",
}
_PHRASE_WORDS = {
    "en": "of to in on at by for from with along into onto toward against about over under as than is are",
    "es": "de del a al en por para con sobre hacia es",
    "fr": "de du à au en par pour avec sur vers dans est",
    "de": "von vom zu zum zur in im an am auf mit für nach ist",
    "pt": "de do da em no na por para com sobre ao é",
}
_DETERMINERS = {
    "en": "the a an its their each this no",
    "es": "el la los las un una su cada",
    "fr": "le la les un une des son sa chaque",
    "de": "der die das den dem des ein eine einen einem einer",
    "pt": "o a os as um uma seu sua cada",
}


class CueText(NamedTuple):
    lines: tuple[str, ...]
    spoken_length: float  # in characters of spoken words


class _Character(NamedTuple):
    text: str
    math_span_index: int | None
    spoken_length: float


def split_cue_texts(line: TextLine, language_code: str) -> list[CueText]:
    """Return the cues of `line` that minimize the total cost of their breaks and their imbalance."""
    characters = _list_characters(line, language_code)
    text = "".join(character.text for character in characters)
    if not text:
        return []
    offsets = list(accumulate(map(_measure_width, text), initial=0))
    break_costs = _find_break_costs(text, characters, language_code)
    indices = list(break_costs)

    def measure_line(start: int, end: int) -> int:
        return offsets[end] - offsets[start] - (text[end - 1] == " ")

    @cache
    def list_line_ends(start: int) -> list[int]:
        return [end for end in indices if start < end and measure_line(start, end) <= MAX_LINE_WIDTH]

    # The lowest cost of the text from each index on, and the line ends of its first cue
    best: dict[int, tuple[float, tuple[int, ...]]] = {len(text): (0.0, ())}
    for start in reversed(indices[:-1]):
        candidates: list[tuple[float, tuple[int, ...]]] = []
        for middle in list_line_ends(start):
            for end in [middle, *list_line_ends(middle)]:
                cost = _CUE_COST + _CUE_BREAK_FACTOR * break_costs[end] + best[end][0]
                cost += 6 * (1 - measure_line(start, end) / (2 * MAX_LINE_WIDTH)) ** 2
                if end > middle:
                    imbalance = (measure_line(start, middle) - measure_line(middle, end)) / MAX_LINE_WIDTH
                    cost += _LINE_COST + break_costs[middle] + 6 * imbalance**2
                candidates.append((cost, (middle, end) if end > middle else (end,)))
        best[start] = min(candidates, default=(math.inf, ()))
    cue_texts, start = [], 0
    while ends := best[start][1]:
        lines = tuple(text[first:last].strip() for first, last in pairwise((start, *ends)))
        cue_texts.append(CueText(lines, sum(item.spoken_length for item in characters[start : ends[-1]])))
        start = ends[-1]
    return cue_texts


def _list_characters(line: TextLine, language_code: str) -> list[_Character]:
    """Return the displayed characters of `line`, with no repeated, leading or trailing spaces."""
    characters: list[_Character] = []
    for index, span in enumerate(line):
        # A number stays with the next word, so that its unit is spoken as a unit.
        parts = [span.text] if span.is_math else re.split(r"(?<=\D\s)|(?<=[，、；：])", span.text)
        for part in filter(None, parts):
            text = format_caption_span(span._replace(text=part))
            is_words = not span.is_math and part.strip(" ,.").isalpha()
            spoken_text = text if is_words else speak_line((TextSpan(part, span.is_math),), language_code)
            for symbol in re.sub(r"[^\S\xa0\u202f\u2009]", " ", text):
                if symbol != " " or (characters and characters[-1].text != " "):
                    length = max(len(spoken_text), 1) / len(text)
                    characters.append(_Character(symbol, index if span.is_math else None, length))
    while characters and characters[-1].text.isspace():
        characters.pop()
    return characters


def _find_break_costs(text: str, characters: list[_Character], language_code: str) -> dict[int, float]:
    """Return the cost of a break before each index of `text` at which one is possible, in ascending order."""
    costs = {0: 0.0, len(text): 0.0}
    for index in (match.start() for match in _BREAK_PATTERN.finditer(text) if 0 < match.start() < len(text)):
        span_index = characters[index].math_span_index
        is_in_math = span_index is not None and span_index == characters[index - 1].math_span_index
        before, after = text[max(index - 30, 0) : index].rstrip(), text[index : index + 20]
        costs[index] = _score_break(before, after, is_in_math, language_code)
    if language_code == "zh":
        from icu4py.breakers import WordBreaker

        word_ends = set(accumulate(map(len, WordBreaker(text, language_code)), initial=0))
        costs = {index: cost for index, cost in costs.items() if index in word_ends}
    for start, end in pairwise(sorted(costs)):
        if sum(map(_measure_width, text[start:end].rstrip(" "))) > MAX_LINE_WIDTH:
            costs |= {
                index: 60.0
                for index in range(start + 1, end)
                if _measure_width(text[index]) and text[index] != " "
            }
    return dict(sorted(costs.items()))


def _score_break(before: str, after: str, is_in_math: bool, language_code: str) -> float:
    def is_listed(word: str, *word_lists: dict[str, str]) -> bool:
        return any(word.lower() in words.get(language_code, "").split() for words in word_lists)

    last_word, next_word = before.rpartition(" ")[2], after.partition(" ")[0]
    if after.startswith(_RELATIONS):
        return 17
    if before.endswith(_RELATIONS + _OPERATORS) or after.startswith(tuple("×·/,;:.!?%)")):
        return 30
    if after.startswith(_OPERATORS) and (is_in_math or len(next_word) == 1):
        return 18
    is_next_word_listed = not is_in_math and is_listed(next_word, _CLAUSE_WORDS, _PHRASE_WORDS, _DETERMINERS)
    if _NUMBER_END_PATTERN.search(before) and (not is_next_word_listed or next_word == "in"):  # inches
        return 100
    if _UNIT_END_PATTERN.search(before) and _UNIT_FACTOR_PATTERN.match(after) and not is_next_word_listed:
        return 100
    if is_in_math:
        return 20
    if before.endswith(tuple(",;:.!?—，、；：。！？")):
        return 0
    if is_listed(last_word, _CLAUSE_WORDS, _PHRASE_WORDS, _DETERMINERS):
        return 8 if is_listed(last_word, _DETERMINERS) else 5
    if is_listed(next_word, _CLAUSE_WORDS):
        return 1
    return 2 if is_next_word_listed and next_word != "of" else 4


def _measure_width(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
