"""Checks of each sentence such as "`T` is 14.1 N" against the TOML block that precedes it."""

import json
import re

import pytest

from helpers import ROOT, run_cli

PAGES = [ROOT / "docs/problems.md", *sorted((ROOT / "docs/models").glob("*.md"))]
EXAMPLES = [
    pytest.param(
        clip_text,
        quoted_values,
        id=f"{page.stem}-{index}",
        marks=[pytest.mark.slow] * (page.stem not in ("problems", "mechanism")),
    )
    for page in PAGES
    for index, (clip_text, following_text) in enumerate(
        re.findall(r"```toml\n(.*?)```(.*?)(?=\n## |\Z)", page.read_text("utf-8"), re.DOTALL)
    )
    if (quoted_values := re.findall(r"`(\w+)`\sis\s(\d[\d.]*)\s(?:m|N|J|s|rad|kg)\b", following_text))
]


@pytest.mark.parametrize(("clip_text", "quoted_values"), EXAMPLES)
def test_quoted_answers_match_the_solver(write_file, clip_text, quoted_values):
    results = json.loads(run_cli("solve", write_file(clip_text), "--json"))["results"]
    for name, expected in quoted_values:
        decimal_count = len(expected.partition(".")[2])
        assert f"{results[name]:.{decimal_count}f}" == expected
