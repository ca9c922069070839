import random
from itertools import pairwise

import pytest

from mechanim.text.paragraphs import format_plain_line
from mechanim.text.templates import TextSpan
from mechanim.voice.captions import Cue, build_cues, format_transcript, format_webvtt


def parse_line(text):
    return tuple(TextSpan(part, index % 2 == 1) for index, part in enumerate(text.split("$")) if part)


def list_caption_lines(text, language_code="en"):
    return [line for cue in build_cues([(parse_line(text), 0, 9)], language_code) for line in cue.lines]


def test_a_sentence_breaks_between_its_clauses():
    assert list_caption_lines("The weight is 196 N downward, and the normal force is 170 N.") == [
        "The weight is 196 N downward,",
        "and the normal force is 170 N.",
    ]


def test_a_short_equation_stays_on_one_line():
    lines = list_caption_lines(
        "A string is wound on a disk with $I = 0.014$ kg m², and gives 13 N·m at 33 rpm."
    )
    assert any("I = 0.014 kg m²" in line for line in lines)


def test_math_is_shown_as_symbols():
    assert list_caption_lines(r"So $v^2 = 2\mu g d$.") == ["So v² = 2μgd."]
    assert list_caption_lines(r"$\frac{1}{2}mv^2-\mu_k N=-F_{net}+F_y$") == ["½mv² − μₖ N = −Fₙₑₜ + F_y"]
    assert list_caption_lines(r"$2\frac{1}{2}$") == ["2(1/2)"]


def test_random_sentences_fit_and_keep_each_number_with_its_unit():
    generator = random.Random(1)
    quantities = ["9.8 m/s²", "12 N m", "3 in", r"$20\,\mathrm{kg}$", "6.67×10⁻¹¹ N", "4 meters per second"]
    words = ["the", "crate", "slides", "acceleration", "and", "ramp,", "friction", "with", *quantities]
    for _ in range(40):
        chosen_words = generator.choices(words, k=generator.randint(1, 35))
        line = parse_line(" ".join(chosen_words))
        cues = build_cues([(line, 2, 10)], "en")
        lines = [text for cue in cues for text in cue.lines]
        assert max(map(len, lines)) <= 42
        assert max(len(cue.lines) for cue in cues) <= 2
        assert " ".join(lines).split() == format_plain_line(line).split()
        for quantity in quantities:
            text = format_plain_line(parse_line(quantity))
            assert sum(line.count(text) for line in lines) == chosen_words.count(quantity), lines
        assert (cues[0].start, cues[-1].end) == pytest.approx((2, 12))
        assert all(first.start < first.end == second.start for first, second in pairwise(cues))


def test_a_word_longer_than_a_line_is_split():
    lines = list_caption_lines("x" * 100)
    assert "".join(lines) == "x" * 100
    assert max(map(len, lines)) <= 42


def test_chinese_breaks_between_words_within_21_characters():
    text = "一个质量为20 千克的木箱沿着光滑的斜面加速下滑并且在摩擦力的作用下最终停止在水平地面上。"
    lines = list_caption_lines(text, "zh")
    assert "".join(lines) == text
    assert max(map(len, lines)) <= 23
    assert all(any(word in line for line in lines) for word in ("20 千克", "下滑", "并且", "摩擦力", "加速"))


def test_a_cue_is_held_until_the_next_one_or_briefly():
    line = parse_line("Pause and decide.")
    cues = build_cues([(line, 0, 1), (line, 1.3, 1), ((), 3, 0), (line, 9, 1)], "en")
    assert [cue.end for cue in cues] == pytest.approx([1.3, 3.0, 10])


def test_webvtt_escapes_markup():
    assert format_webvtt([Cue(59.9996, 3601.5, ("<b>a & b", "c --> d"))]) == (
        "WEBVTT\n\n00:01:00.000 --> 01:00:01.500\n&lt;b&gt;a &amp; b\nc --&gt; d\n"
    )


def test_the_transcript_has_a_heading_for_each_chapter():
    chapters = [("Problem", 0, [parse_line("Find\n$x^2$.")]), ("Check", 3675.2, [parse_line("It stops.")])]
    assert format_transcript(chapters) == "[00:00] Problem\nFind x².\n\n[01:01:15] Check\nIt stops.\n"
