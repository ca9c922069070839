"""Behavior that must not depend on the Python version, the installed programs or the video decoder."""

import ast
import re
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from io import BytesIO

import av
import pytest
from packaging.utils import canonicalize_name

from helpers import ROOT, run_cli
from mechanim.clip import load_clip
from mechanim.video.options import add_format_options, build_quality_options

SHORT_CLIP = 'system = "cannon"\n[playback]\nseconds = 0.1\nhold = 0\n'


def read_h264_level(file):
    with av.open(file) as container:
        return container.streams.video[0].codec_context.level


@pytest.mark.parametrize(
    ("quality", "resolution", "flags", "expected"),
    [
        ("k", None, {}, 30),
        ("h", "3840,2160", {}, 30),
        ("p", None, {}, 60),
        ("k", None, {"fps": 60}, 60),
        ("k", None, {"format": "webm"}, 60),
    ],
)
def test_preset_frame_rate_keeps_an_mp4_within_level_5_1(quality, resolution, flags, expected):
    assert add_format_options(build_quality_options(quality, resolution), **flags)["frame_rate"] == expected


def test_4k_videos_are_encoded_at_level_5_1_by_both_commands(write_file, run_process, tmp_path):
    clip = write_file(SHORT_CLIP)
    run_cli("slides", clip, "-qk", "-o", "deck.pptx")
    with zipfile.ZipFile("deck.pptx") as deck:
        (name,) = (name for name in deck.namelist() if name.endswith(".mp4"))
        assert read_h264_level(BytesIO(deck.read(name))) == 51
    run_process("manim", "-qk", ROOT / "scenes/cannon.py", "Cannon", MECHANIM_CLIP=clip)
    assert [read_h264_level(str(path)) for path in tmp_path.glob("media/videos/**/*.mp4")] == [51]


def test_missing_latex_is_named_as_a_missing_program(write_file, run_process):
    source = (
        "from manim import MathTex\nfrom mechanim.scenes.cannon import Cannon\n"
        "class WithTex(Cannon):\n    def construct(self):\n        self.add(MathTex('x^2'))\n"
    )
    message = run_process("manim", "-ql", write_file(source, "with_tex.py"), "WithTex", status=1).stderr
    assert "needs the program latex" in message and "No such file" not in message


def test_toml_1_1_is_read_by_every_supported_python(write_file):
    text = 'system = "cannon"\ntitle = "\\x41"\nphysics = {\n  speed = 12, # m/s\n  angle = 30,\n}\n'
    parameters = load_clip(write_file(text), ["physics={height = 2,}"]).physics
    assert (parameters.speed, parameters.angle, parameters.height) == (12, 30, 2)


def test_every_imported_library_is_a_declared_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = [*project["dependencies"], *project["optional-dependencies"]["voice"]]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    declared |= {"ipython", "pydantic_core"}  # a notebook brings the first, and pydantic pins the second
    modules = {
        (node.module if isinstance(node, ast.ImportFrom) else node.names[0].name).partition(".")[0]
        for directory in ("mechanim", "physics", "scenes")
        for path in (ROOT / directory).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level)
    } - {*sys.stdlib_module_names, "mechanim", "mechanim_physics"}
    distributions = packages_distributions()
    names_by_module = {module: set(map(canonicalize_name, distributions[module])) for module in modules}
    declared_names = set(map(canonicalize_name, declared))
    assert [module for module, names in names_by_module.items() if not names & declared_names] == []
