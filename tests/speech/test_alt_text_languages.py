"""Alt text in the languages other than English."""

import re
import tomllib
from importlib.resources import files

from mechanim.analysis.descriptions import build_alt_text
from mechanim.analysis.variants import solve_variants
from mechanim.clip.lecture import load_lecture

CLIP_TEXT = """
system = "mechanism"
[style]
language = "de"
[physics]
Brett = { part = "incline", angle = "30°" }
Kiste = { part = "block", mass = "2 kg", on = "Brett" }
"""


def test_translations_have_the_english_placeholders():
    table = tomllib.loads((files("mechanim.clip.style") / "alt_text.toml").read_text(encoding="utf-8"))
    for english, translations in table.items():
        placeholders = [sorted(re.findall(r"\{\w+\}", text)) for text in (english, *translations)]
        assert placeholders == [placeholders[0]] * 6, english


def test_alt_text_follows_the_language(write_file):
    [clip] = load_lecture(write_file(CLIP_TEXT), []).clips.values()
    text = build_alt_text(solve_variants(clip), 0, 0, is_last=False)
    assert text.startswith("Abbildung: ")
    assert "Aufbau: brett (schiefe Ebene); kiste (Klotz) auf Brett." in text
    assert text.endswith("Kiste, am Anfang: in Ruhe.")
