from pathlib import Path

import pytest

from mechanim.clip.loader import build_clip, build_clip_with_values
from mechanim.clip.toml_reader import apply_setting, parse_tree
from mechanim.preview.edits.apply_edits import build_edited_text
from mechanim_physics import InputError

CLIP = """
system = "mechanism"
given = { m = "2.0 kg", M = "170 g", theta = "30°", mu = 0.2, w = "= 2 * m", u = "150 cm/s" }
physics.slope = { part = "incline", angle = "= theta" }
physics.crate = { part = "block", mass = "= m", on = "slope", friction = "= mu", speed = "1.5 m/s" }
"""


def load_varied_clip(vary_text, *settings):
    tree = parse_tree(f"{CLIP}[vary]\n{vary_text}")
    for setting in settings:
        apply_setting(tree, setting)
    return build_clip(tree, Path("clip.toml"))


@pytest.mark.parametrize(
    ("vary_text", "expected"),
    [
        ('m = { from = "2.0 kg", to = "3.2 kg", step = "0.5 kg" }', ["2.0 kg", "2.5 kg", "3.0 kg"]),
        ("mu = { from = 0.1, to = 0.3, step = 0.10 }", ["0.10", "0.20", "0.30"]),
        ('m = { From = "1,5 kg", to = "2000 g", step = "250 g" }', ["1.50 kg", "1.75 kg", "2.00 kg"]),
        ("theta = { from = 20, to = 30, step = 10 }", ["20°", "30°"]),
        ('m = { from = "9×10³ kg", to = "1.1e4 kg", step = "1000 kg" }', ["9e3 kg", "1.0e4 kg", "1.1e4 kg"]),
        ('M = ["100 g", "0.1 kg", "0.25 kg"]', ["100 g", "0.25 kg"]),
        ('crate.speed = { from = "1 m/s", to = "7.2 km/h", step = "1 m/s" }', ["1 m/s", "2 m/s"]),
        ('"physics.Crate.speed" = [1, 2.50]', ["1", "2.50"]),
    ],
)
def test_values_keep_the_unit_and_the_decimals(vary_text, expected):
    (value_range,) = load_varied_clip(vary_text).ranges.values()
    assert list(value_range.values) == expected


def test_a_huge_range_is_indexed_without_expansion():
    values = load_varied_clip("m = { from = 1, to = 1000, step = 0.00000001 }").ranges["m"].values
    assert (len(values), values[-2]) == (99_900_000_001, "999.99999999 kg")


def test_three_decimals_are_not_thousands_in_a_file_with_decimal_commas():
    clip = load_varied_clip(
        'm = { from = "1,125 kg", to = "2 kg", step = "0,125 kg" }', "style.decimal_mark=,"
    )
    version = build_clip_with_values(clip, {"m": clip.ranges["m"].values[1]})
    assert version.problem.parse_formula("m").expression == 1.25


@pytest.mark.parametrize(
    ("vary_text", "expected"),
    [
        ("m = { from = 6, to = 2, step = 1 }", "vary.m: this range is empty"),
        ("m = []", "vary.m: this list is empty"),
        ("m = { from = 2, to = 6 }", "vary.m.step: this is missing"),
        ("m = { from = 2, to = 6, step = 0 }", "vary.m.step: 0 must be more than zero"),
        ("m = { min = 2, max = 6 }", "vary.m.min: a range has no such key"),
        ('m = { from = "2 kg", to = "6 m", step = "1 kg" }', 'vary.m.to: "m" does not fit'),
        ('m = ["2 s", "3 s"]', 'vary.m: "2 s" cannot replace m = "2.0 kg"'),
        ('mu = ["2 kg"]', 'vary.mu: "2 kg" cannot replace mu'),
        ("M = [100, 200]", "vary.M: 100 has no unit"),
        ('crate.speed = ["2 kg"]', 'vary.crate.speed: "kg" does not fit'),
        ("crate.mass = [1, 2]", 'vary.crate.mass: crate.mass is the formula "= m"'),
        ("w = [1, 2]", "vary.w: w is the formula"),
        ('u = ["1 m/s"]', "vary.u: crate.speed has this value as a number"),
        ("thetta = [1, 2]", "is not a given or a key of [physics]. Did you mean theta?"),
        ("m = { from = 1, to = 1e30, step = 1 }", "vary.m.step: 1 gives more than"),
    ],
)
def test_an_invalid_range_names_its_key_and_the_cause(vary_text, expected):
    with pytest.raises(InputError) as error:
        load_varied_clip(vary_text)
    assert expected in str(error.value)


def test_values_replace_givens_and_keys():
    clip = load_varied_clip("m = [3, 4]\ncrate.speed = [1, 2]\nduration = [1, 2]")
    physics = build_clip_with_values(clip, {"m": "4 kg", "crate.speed": "2", "duration": "1"}).physics
    crate = physics.get_value("crate")
    assert (crate.mass, crate.speed, physics.duration) == (4, 2, 1)
    assert clip.tree["given"]["m"] == "2.0 kg"


@pytest.mark.parametrize("setting", ["given.m=5 kg", "vary.m=false"])
def test_a_setting_removes_only_its_own_range(setting):
    assert list(load_varied_clip("m = [3, 4]\ncrate.speed = [1, 2]", setting).ranges) == ["crate.speed"]


def test_a_range_follows_its_given_in_the_preview():
    text = f'{CLIP}vary.m = ["3 kg"]\nvary.mu = [0.1]\nvary.theta = [20]\n'
    edits = [(["given", "m"], "m1", "rename"), (["given", "mu"], "?"), (["given", "theta"], "40°")]
    assert parse_tree(build_edited_text(text, edits))["vary"] == {"m1": ["3 kg"], "theta": [20]}
