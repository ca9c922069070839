"""mechanim's use of Manim's private API."""

import re

import pytest

from helpers import ROOT, SHORT_PLAYBACK, count_differing_pixels, decode_frames, render_with_manim
from mechanim.backends.manim import compatibility


@pytest.mark.parametrize("qualified_name", compatibility.REQUIRED_PRIVATE_NAMES)
def test_required_private_name_exists_in_manim(qualified_name):
    assert qualified_name not in compatibility.find_missing_names()


def test_fallback_renderer_produces_the_same_frames(write_file, monkeypatch):
    clip = write_file(f'system = "cannon"\n{SHORT_PLAYBACK}')
    incremental_frames = decode_frames(render_with_manim(clip))
    monkeypatch.setattr(compatibility, "find_missing_names", lambda: ["anything"])
    pairs = list(zip(incremental_frames, decode_frames(render_with_manim(clip)), strict=True))
    assert len(pairs) == 7 and max(count_differing_pixels(*pair) for pair in pairs) < 300


def test_only_the_manim_backend_imports_manim_submodules():
    for path in (ROOT / "mechanim").rglob("*.py"):
        submodule_imports = re.findall(r"from manim\.(?!typing)\S+", path.read_text("utf-8"))
        assert not submodule_imports or path.parent.name == "manim", path
