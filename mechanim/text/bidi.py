"""Script-dependent text handling: bidirectional ordering and line breaking."""

import re
import unicodedata

LEFT_TO_RIGHT_MARK, RIGHT_TO_LEFT_MARK = "\u200e", "\u200f"  # zero-width characters
# Thai, Lao, Tibetan, Burmese, Khmer, Chinese and Japanese, which have no spaces between words.
UNSPACED_SCRIPT_PATTERN = re.compile(r"[\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uff01-\uff60]")


def has_right_to_left(text: str) -> bool:
    return any(_list_letter_directions(text))


def is_right_to_left(text: str) -> bool:
    """Return whether the first letter of `text`, or a majority of its letters, is right-to-left.

    The majority counts because a right-to-left sentence may begin with a Latin symbol.
    """
    directions = _list_letter_directions(text)
    return bool(directions) and (directions[0] or 2 * sum(directions) > len(directions))


def add_direction_mark(text: str, right_to_left: bool) -> str:
    """Prefix a right-to-left `text` with U+200F if needed, for programs that test only the first letter."""
    return RIGHT_TO_LEFT_MARK + text if right_to_left and not _list_letter_directions(text)[0] else text


def isolate_left_to_right(text: str) -> str:
    """Enclose `text` in U+200E marks, so that −3 m/s or (1, 2) keeps its order in right-to-left text."""
    return text if has_right_to_left(text) else f"{LEFT_TO_RIGHT_MARK}{text}{LEFT_TO_RIGHT_MARK}"


def compute_visual_order(line: str, right_to_left: bool) -> list[tuple[int, bool]]:
    """Return (index in `line`, is right-to-left) for each character, in display order from left to right."""
    if not (right_to_left or has_right_to_left(line)):
        return [(index, False) for index in range(len(line))]
    from fpdf.bidi import BidiParagraph  # Unicode's bidirectional algorithm
    from fpdf.enums import TextDirection

    paragraph = BidiParagraph(
        line, TextDirection.RTL if right_to_left else TextDirection.LTR, preserve_bn_chars=True
    )
    return [
        (character.character_index, character.embedding_level % 2 == 1)
        for character in paragraph.get_reordered_characters()
    ]


def split_at_line_breaks(text: str) -> list[str]:
    """Split `text` where a line may break, if its script has no spaces. Otherwise return it whole."""
    if not UNSPACED_SCRIPT_PATTERN.search(text):
        return [text]
    from icu4py.breakers import LineBreaker

    return list(LineBreaker(text, "en"))


def _list_letter_directions(text: str) -> list[bool]:
    """Return, for each letter of `text`, whether it is right-to-left."""
    return [
        bidi_class != "L"
        for bidi_class in map(unicodedata.bidirectional, text)
        if bidi_class in ("L", "R", "AL")
    ]
