import re
from pathlib import Path

import pytest
from pypdf import PdfReader

from mechanim.clip.lecture import load_lecture
from mechanim.slides.builder import build_deck
from mechanim.slides.pdf.version_entries import format_version_letter
from mechanim_physics import InputError

LECTURE = """
title = "Falls"

[[clips]]
system = "cannon"
problem = "A stone is dropped from {h}. How long does it fall?"
given = { h = "20 m", g = "10 m/s^2" }
physics = { speed = 0, height = "= h" }
find.T = "flight_time"
vary.h = ["5 m", "45 m"]
playback.pauses = [{ at = 0, text = "It takes", choices = [
    { text = "under two seconds", when = "T < 2 s" },
    { text = "no less", when = "T >= 2 s" },
] }]
"""
FIXED_PROBLEM = """
[[clips]]
system = "cannon"
problem = "A ball is thrown straight up at {speed}. How high does it go?"
physics = { speed = 10, angle = 90, gravity = 10 }
solution = [{ formula = "H = speed^2 / (2 * gravity)", equals = "apex_height" }]
"""


def write_handout(name, **options):
    Path("week.toml").write_text(LECTURE + 3 * FIXED_PROBLEM)
    build_deck(load_lecture(Path("week.toml")), None, Path(name), **options)
    reader = PdfReader(name)
    assert b"pdfuaid:part>1<" in reader.root_object["/Metadata"].get_data()
    return [" ".join(page.extract_text().split()) for page in reader.pages]


@pytest.mark.slow
def test_each_version_starts_a_sheet_and_the_key_has_its_answers():
    pages = write_handout("week.pdf", version_count=2, seed=7)
    assert [re.findall(r"Version (\w)", page)[-1] for page in pages] == [*"AAAABBB"]
    assert pages[3] == "Version A"  # the reverse of its last sheet
    assert pages[1].count("thrown straight up") == 2 and pages[6].endswith("3 / 3")
    heights = [re.search(r"dropped from (\d+) m", page)[1] for page in pages[::4]]
    assert sorted(heights) == ["45", "5"]

    table_page = write_handout("key.pdf", version_count=2, seed=7, with_answers=True)[0]
    expected = [{"5": ("1", "A"), "45": ("3", "B")}[height] for height in heights]
    assert re.findall(r"= (\d)(?:\.0+)? s 1\.1: (\w)", table_page) == expected
    assert len(re.findall(r"= 5(?:\.0+)? m", table_page)) == 6


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("week.pptx", {"version_count": 2}, "--versions: this is for a .pdf"),
        ("week.pdf", {"seed": 2}, "--seed: this has no effect"),
        ("week.pdf", {"version_count": 3}, "clip 1: vary.h: there are only 2"),
    ],
)
def test_invalid_options_are_refused_before_any_output(name, options, expected):
    with pytest.raises(InputError, match=expected):
        write_handout(name, **options)
    assert not Path(name).exists()


def test_letters_continue_past_z():
    assert [format_version_letter(index) for index in (0, 25, 26, 27, 99)] == ["A", "Z", "AA", "AB", "CV"]
