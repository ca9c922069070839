import pytest

from mechanim.speech.lines import speak_line
from mechanim.text.templates import TextSpan


@pytest.mark.parametrize(
    ("text", "expected_words"),
    [
        ("It slows at −4 m/s².", "It slows at negative four meters per second squared."),
        ("It is −3 m or +2 m.", "It is negative three meters or plus two meters."),
        ("Use mg − 3.", "Use m g minus three."),
    ],
)
def test_a_short_word_before_a_signed_number_is_not_spelled(text, expected_words):
    assert speak_line((TextSpan(text),), "en") == expected_words
