"""Degenerate input gives a result or an input error, and never a library warning."""

import warnings
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from pptx import Presentation

from helpers import build_test_scene, run_cli
from mechanim.clip.static_slide import read_image
from mechanim_physics import InputError, system_registry

TIFF_HEADER = b"Exif\0\0II*\0\x08\0\0\0"
OSCILLATOR = """
import numpy as np
from scipy import integrate, optimize
from mechanim_physics.own import Ball, Cord, Equations, Ground, result
{preamble}

class {class_name}(Equations):
    def start(self):
        return {start}

    def rates(self, time, state):
        return state[1], {acceleration}

    def shapes(self, time, state):
        return [{shapes}]

    def events(self, time, state):
        return dict(turn={event})

    @result("s")
    def answer(self, motion):
        return {answer}
"""


@pytest.fixture(autouse=True)
def isolate_system_registry(monkeypatch):
    monkeypatch.setattr(system_registry, "_custom_systems", {})
    monkeypatch.setattr(system_registry, "_loaded_sources", {})


def solve_custom_system(write_file, status, **overrides):
    name = "oscillator"
    defaults = {
        "class_name": name.capitalize(),
        "preamble": "",
        "start": "1, 0",
        "acceleration": "-state[0]",
        "shapes": 'Ball("bob", 1, (state[0], 0))',
        "event": "state[1]",
        "answer": "motion.duration",
    }
    source_path = write_file(OSCILLATOR.format(**defaults | overrides), "oscillator.py")
    return run_cli(
        "solve",
        write_file(f'system = "{name}"\nphysics.duration = 0.5'),
        "--system",
        source_path,
        status=status,
    )


@pytest.fixture(autouse=True)
def reject_recorded_warnings():
    """Fail on any recorded warning. A warning raised as an error in a custom system would be caught."""
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)
        warnings.simplefilter("ignore", DeprecationWarning)
        yield
    assert [str(record.message) for record in records] == []


@pytest.mark.parametrize(
    ("name", "exif"),
    [
        ("truncated.jpg", TIFF_HEADER + b"\x05\0\x12\x01\x03\0"),
        ("two_orientations.jpg", TIFF_HEADER + b"\x01\0\x12\x01\x03\0\x02\0\0\0\x01\0\x01\0\0\0\0\0"),
        ("invalid.png", b"not EXIF data at all"),
    ],
    ids=["truncated", "two orientations", "invalid"],
)
def test_image_with_corrupt_metadata_is_read(name, exif):
    Image.new("RGB", (9, 5)).save(name, exif=exif)
    assert Image.open(BytesIO(read_image(Path(name)))).size == (9, 5)


def test_narrow_image_keeps_one_pixel():
    Image.new("RGB", (30_000, 1)).save("line.png")
    assert Image.open(BytesIO(read_image(Path("line.png")))).size == (2400, 1)


def test_16_bit_image_keeps_its_gray_level():
    Image.new("I;16", (4, 4), 257 * 80).save("scan.png")
    assert Image.open(BytesIO(read_image(Path("scan.png")))).getpixel((0, 0)) == (80, 80, 80)


def test_oversized_images_are_rejected():
    Image.new("1", (10_000, 10_000)).save("huge.png")
    with pytest.raises(InputError, match="over 80,000,000 pixels"):
        read_image(Path("huge.png"))
    metadata = PngInfo()
    metadata.add_text("comment", "a" * 3_000_000, zip=True)
    Image.new("RGB", (4, 4)).save("verbose.png", pnginfo=metadata)
    with pytest.raises(InputError, match="cannot be read as an image"):
        read_image(Path("verbose.png"))


@pytest.mark.parametrize("defect", ["unlisted slide", "no slide size", "duplicate entry"])
def test_irregular_template_gives_a_valid_deck(build_deck_file, defect):
    template = Presentation()
    for _ in range(2):
        template.slides.add_slide(template.slide_layouts[1])
    if defect == "unlisted slide":
        template.element.sldIdLst.remove(template.element.sldIdLst[0])
    if defect == "no slide size":
        template.element.remove(template.element.sldSz)
    template.save("template.pptx")
    if defect == "duplicate entry":
        with warnings.catch_warnings(action="ignore"), zipfile.ZipFile("template.pptx", "a") as archive:
            archive.writestr("docProps/app.xml", archive.read("docProps/app.xml"))
    path = build_deck_file("deck.pptx", 'template = "template.pptx"\n[[clips]]\ntitle = "Forces"')
    with zipfile.ZipFile(path) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
    assert Presentation(path).slides[-1].shapes.title.text == "Forces"


@pytest.mark.parametrize(
    "overrides",
    [
        {"preamble": 'TABLE = np.arange(2) / np.arange(2)\nSYMBOL = "\\mu"'},
        {"event": "1 / np.float64(state[1])"},
        {"answer": "np.mean([])"},
    ],
    ids=["module level", "event", "empty mean"],
)
def test_custom_system_with_an_unused_nan_solves(write_file, overrides):
    assert "bob" in solve_custom_system(write_file, 0, **overrides).lower()


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"start": "np.sqrt(-1.0), 0"}, "start must return finite numbers, not [nan, 0.0]"),
        ({"start": "np.emath.sqrt(-1.0), 0"}, "ComplexWarning"),
        ({"acceleration": "np.emath.sqrt(0.2 - time)"}, "the rates are complex numbers"),
        ({"shapes": 'Ball("bob", 1, (np.log(time), 0))'}, "not a finite number"),
        ({"shapes": 'Ball("bob", 1, (1e200 * state[0], 0))'}, "the limit is 1e+100"),
        ({"shapes": 'Ball("bob", 1, (state[0], 0), np.nan)'}, "at least 0, not nan"),
        ({"shapes": 'Ball("bob", 1, (state[0], 0)), Ground(np.nan)'}, "Ground must be finite, not nan"),
        ({"shapes": 'Ball("bob", 1, (state[0], 0)), Cord((np.inf, 0), "bob")'}, "not at (inf, 0)"),
        ({"answer": "integrate.quad(lambda x: 1 / x, 0, 1)[0]"}, "line 22: IntegrationWarning"),
        ({"answer": "optimize.fsolve(lambda x: x * x + 1, 1)[0]"}, "line 22: RuntimeWarning"),
    ],
)
def test_custom_system_with_an_invalid_number_is_rejected(write_file, overrides, expected):
    assert expected in solve_custom_system(write_file, 2, **overrides)


def test_overflowing_path_is_rejected(make_clip):
    with pytest.raises(InputError, match=r"physics\.x: .* exceeds 1e\+100"):
        make_clip("space_path", 'physics.x = "= 1e300 m/s * t"').compute_solution()


def test_singular_equations_are_rejected(make_clip):
    text = """
    physics.disk = { part = "wheel", mass = 2, radius = 1, spin = 1, hinge = "center" }
    physics.bead = { part = "ball", fixed_to = "disk", at = "= 1 m * exp(170 * t / 1 s)" }
    physics.duration = 2
    """
    with pytest.raises(InputError, match="singular"):
        make_clip("mechanism", text).compute_solution()


def test_a_near_zero_force_gives_a_finite_layout(make_clip):
    text = """
    physics.sled = { part = "block", on = "floor", mass = 2 }
    physics.push = { part = "force", on = "sled", size = "= 1e-300 N/s * t" }
    physics.duration = 2
    """
    scene = build_test_scene(make_clip("mechanism", text), 854, 480, 3)
    assert np.isfinite(scene.picture.viewports[0].scale)
