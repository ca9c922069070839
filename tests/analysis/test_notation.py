"""One set of symbols for a problem, its list of givens, and the overlays that follow from its finds."""

import pytest

from mechanim.analysis.default_overlays import select_default_overlays
from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.diagrams.vectors import build_force_overlays, build_vector_overlays
from mechanim.analysis.givens.given_list import list_givens, select_listed_givens
from mechanim.picture import build_picture

STACK = """
[given]
m1 = "1.0 kg"
m2 = "4.0 kg"
[physics]
sled = { part = "block", mass = "= m2", on = "floor" }
box = { part = "block", mass = "= m1", on = "sled", friction = 0.2 }
tug = { part = "force", on = "sled", size = "40.0 N" }
duration = 0.3
"""
RAMP = """
[physics]
ramp = { part = "incline", angle = 25, height = "2.0 m" }
crate = { part = "block", mass = 4, on = "ramp", at = "top" }
"""
CARTS = """
[physics]
a = { part = "block", mass = 2, on = "floor", speed = "3.0 m/s" }
b = { part = "block", mass = 1, on = "floor", gap = 1 }
"""
RUNNER = """
[physics]
runner = { part = "block", on = "floor", speed = "?", acceleration = "0.50 m/s^2" }
duration = "4.0 s"
so_that = "final.runner.speed = 7.00 m/s"
"""


def read_text(caption):
    return caption.plain_text.replace("\xa0", " ")


def get_forces(variant, body_index):
    return {force.symbol.plain_text: force for force in build_force_overlays(variant, body_index)}


@pytest.mark.parametrize("show", ["", 'free_body = ["box", "sled"]', 'free_body = ["sled"]'])
def test_subscripts_follow_the_givens_whatever_is_shown(solve_text, show):
    variant = solve_text(f"{STACK}[show]\n{show}")
    sled, box = get_forces(variant, 0), get_forces(variant, 1)
    assert set(sled) == {"m₂g", "N₂", "N₁", "f_k", "F"} and set(box) == {"m₁g", "N₁", "f_k"}
    assert all(sled[pair].color == box[pair].color for pair in ("N₁", "f_k"))
    assert [vector.symbol.plain_text for vector in build_vector_overlays(variant, "acceleration")] == [
        "a₂",
        "a₁",
    ]


def test_finds_name_tensions_and_equal_angles_share_a_symbol(solve_text):
    variant = solve_text("""
    given = { beta = "20°", R = "1 m" }
    find = { T2 = "initial.west.tension", T1 = "initial.east.tension" }
    [physics]
    lamp = { part = "block", mass = 3 }
    west = { part = "rope", ends = ["lamp", "ceiling"], direction = "= 180° - beta", length = "= R" }
    east = { part = "rope", ends = ["lamp", "ceiling"], direction = 20 }
    """)
    sources = {symbol: force.overlay_names[2] for symbol, force in get_forces(variant, 0).items()}
    assert sources == {"mg": "gravity", "T₂": "west", "T₁": "east"}
    symbols = [variant.notation.find_key_symbol(f"{name}.direction") for name in ("west", "east")]
    assert [symbol.caption.plain_text for symbol in symbols] == ["β", "β"]


def test_hinge_force_yields_its_symbol_to_a_given_radius(solve_text):
    variant = solve_text("""
    given.R = "0.2 m"
    physics.disk = { part = "wheel", hinge = "center", radius = "= R", spin = 2 }
    """)
    assert set(get_forces(variant, 0)) == {"mg", "H"}


@pytest.mark.parametrize("name", ["scale", "time", "frame", "title"])
def test_part_name_does_not_replace_a_built_in_label(solve_text, name):
    variant = solve_text(f'physics.{name} = {{ part = "block", mass = 2, on = "floor" }}')
    assert read_text(variant.format_part_label(name)) == "m = 2 kg"
    assert variant.clip.labels[name] == {"time": "Time", "frame": "Frame of {name}"}.get(name, "")


def test_label_of_a_part_with_a_built_in_name_is_the_parts(solve_text):
    variant = solve_text(f'labels.slope = "Hill"\n{RAMP.replace("ramp", "slope")}')
    assert "slope" in variant.view_model.labeled_names
    assert (variant.format_part_label("slope").text, variant.format_label("slope").text) == ("Hill", "Slope")


def test_givens_keep_their_typed_digits_and_an_unknown_is_masked(solve_text):
    captions = [read_text(given.caption.masked_caption) for given in list_givens(solve_text(RUNNER))]
    assert sorted(captions) == ["a = 0.50 m/s²", "t = 4.0 s", "v_f = 7.00 m/s", "v₀ = ?"]


def test_condition_is_listed_with_its_sides_swapped(solve_text):
    variant = solve_text(RUNNER.replace("final.runner.speed = 7.00 m/s", "7.00 m/s = final.runner.speed"))
    assert "v_f = 7.00 m/s" in [read_text(given.caption) for given in list_givens(variant)]


def test_listed_mark_keeps_only_its_symbol(solve_text):
    variant = solve_text(RAMP)
    for listed_keys, expected_marks, expected_lines in [
        ((), ["θ = 25°", "h = 2.0 m"], ["m = 4 kg"]),
        ({"ramp.height"}, ["θ = 25°", "h"], ["h = 2.0 m", "m = 4 kg"]),
    ]:
        captions = [caption for _, caption in select_marks(variant, listed_keys)]
        assert list(map(read_text, captions)) == expected_marks
        assert [
            read_text(given.caption) for given in select_listed_givens(variant, captions)
        ] == expected_lines


@pytest.mark.parametrize(
    ("text", "find", "key", "expected"),
    [
        (STACK, "initial.box.friction_force", "free_body", ("sled", "box")),
        (RAMP, "initial.crate.acceleration", "free_body", ("crate",)),
        (RAMP, "max.crate.speed", "bars", ("energy",)),
        (CARTS, "final.b.speed", "snapshots", True),
        (RUNNER, "final.runner.distance", "graphs", ((("runner.velocity",), "time", False, False, ""),)),
    ],
)
def test_default_card_follows_the_find(solve_text, text, find, key, expected):
    text += f'[find]\nx = "{find}"\n'
    assert select_default_overlays([solve_text(text)])[key] == expected
    assert not select_default_overlays([solve_text(f"{text}[show]\nbars = []")])


def test_default_card_is_hidden_until_the_question_is_answered(make_clip):
    text = f'playback.pauses = [{{ at = 0, text = "How fast?" }}]\n{RAMP}[find]\nv = "max.crate.speed"'
    picture = build_picture(make_clip("mechanism", text), (854, 480))
    assert picture.variants[0].clip.show.bars == ("energy",)
    assert picture.timeline.get_visibility("bars")[[0, -1]].tolist() == [False, True]
