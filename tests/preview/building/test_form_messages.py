"""Diagnostics in the terms of the form, and the givens that the form creates."""

import re
from pathlib import Path

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.clip.toml_reader import parse_tree
from mechanim.preview.building.clip_form import build_labeled_form
from mechanim.preview.building.givens import build_wording_link
from mechanim.preview.edits.apply_edits import apply_edits
from mechanim.preview.wording.form_index import FormIndex
from mechanim.preview.wording.form_messages import translate_diagnostic
from mechanim.preview.wording.responses import translate_response
from mechanim_physics import InputError
from mechanim_physics.errors import Diagnostic

FILE_SYNTAX_PATTERN = re.compile(
    r'["{}`]|\[\[?[a-z]+\]|\bkeys?\b|[a-z]{2} = |--[a-z]|\b(?:physics|show|playback)\.\w'
    r"|the file|Value error|[a-z]_[a-z]"
)
CRATE = 'crate = { part = "block", mass = 5, on = "floor" }\n'
INVALID_PHYSICS = [
    "",
    'crate = { part = "block", mass = -5, on = "floor" }',
    'crate = { part = "block", mass = "5 m", on = "floor" }',
    'crate = { part = "block", mass = "heavy", on = "floor" }',
    'crate = { part = "block", mass = "?", on = "floor" }',
    'crate = { part = "block", mass = 5, weight = 3, on = "floor" }',
    'crate = { part = "block", on = "ramp" }',
    'crate = { part = "block", on = "floor", friction = 0.5, static_friction = 0.1 }',
    'crate = { part = "block", on = "floor", direction = "uphill", speed = 1 }',
    'crate = { part = "block", on = "floor", position = [1, 2], height = 3 }',
    CRATE + 'ramp = { part = "incline" }',
    CRATE + 'pulley = { part = "pulley" }',
    CRATE + 'river = { part = "current", speed = 1 }',
    CRATE + 'p = { part = "pulley" }\nrope = { part = "rope", ends = ["crate"], over = ["p"] }',
    CRATE + 'hole = { part = "hole" }',
    CRATE + 'rope = { part = "rope", ends = ["crate"] }',
    CRATE + 'spring = { part = "spring", ends = ["wall", "crate"], stiffness = 5, gap = 1 }',
    CRATE + 'push = { part = "force", on = "crate", size = 5, height = 1 }',
    'earth = { part = "planet", preset = "earth", fixed = true }',
    CRATE + 'cart = { part = "block", on = "floor", speed = -1 }\n[find]\nv = "impact.time"',
    CRATE + '[find]\nv = "final.crate.speed +"',
    CRATE + '[vary]\nq = ["1", "2"]',
    CRATE + '[playback]\npauses = [{ at = 0, text = "Is it {crate.colour}?" }]',
    CRATE + "[[compare]]\nphysics.gravity = 1",
    CRATE + "[playback]\nseconds = 0",
]


def parse_clip(physics):
    return parse_tree(f'system = "mechanism"\n[physics]\n{physics}')


def solve_tree(tree):
    return solve_variants(build_clip(tree, Path("clip.toml")))[0]


def translate_error(tree):
    with pytest.raises(InputError) as error:
        solve_tree(tree)
    return translate_diagnostic(error.value.diagnostics[0], FormIndex(build_labeled_form(tree, None)))


@pytest.mark.parametrize("physics", INVALID_PHYSICS)
def test_a_message_has_no_file_syntax(physics):
    result = translate_error(parse_clip(physics))
    text = f"{result['location']}: {result['message'].splitlines()[0]}"
    assert not FILE_SYNTAX_PATTERN.search(text)


def test_a_location_has_the_labels_of_the_page():
    assert translate_error(parse_clip(INVALID_PHYSICS[1]))["location"] == "Physics › crate › Mass"


def test_each_reading_of_an_ambiguity_is_a_fix_that_resolves_it():
    physics = (
        'truck = { part = "block", on = "floor", speed = 3, mass = 9, width = 9 }\n'
        'crate = { part = "block", on = "truck", friction = 0.3 }\n[find]\nv = "initial.crate.speed"'
    )
    speeds = []
    *fixes, link = translate_error(parse_clip(physics))["fixes"]
    assert link == {"label": "Go to crate › Speed", "key": "physics.crate.speed"}
    for fix in fixes:
        apply_edits(tree := parse_clip(physics), fix["edits"], Path())
        solution = solve_tree(tree).solution
        speeds.append(solution.evaluator.evaluate_scalar(solution.problem.finds["v"].expression))
    assert speeds == pytest.approx([0, 3])


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('"my key = 1" is false.', "“my key = 1” is false."),
        ("there is no file own.png.", "There is no file own.png."),
        ("too many. Give larger steps, or add --stops 125 to use fewer.", "Too many. Give larger steps."),
        ('give it a range under [vary], as in m = { from = "0.5 kg" }.', "Give it a range under “Versions”."),
        ("this depends on crate.mass.", "This depends on Physics › crate › Mass."),
    ],
)
def test_only_syntax_is_translated(message, expected):
    index = FormIndex(build_labeled_form(parse_clip(CRATE), None))
    assert translate_diagnostic(Diagnostic("", message), index)["message"] == expected


def test_the_errors_of_an_export_are_translated():
    response = {"errors": ['Problem: "5 kg" is typed here. Write {m} in its place.'], "remedy": ""}
    expected = "Problem: “5 kg” is typed here. Write the inserted value “m” in its place."
    assert translate_response(response, list) == {"errors": [expected], "remedy": ""}


def test_every_number_becomes_a_given_with_the_same_motion():
    tree = parse_clip(
        'ramp = { part = "incline", angle = 30 }\n'
        'crate = { part = "block", mass = "500 g", on = "ramp", friction = "0.20", size = [0.4, 0.2] }\n'
        'push = { part = "force", on = "crate", size = 9, direction = "uphill" }\n'
        '[find]\nF = "initial.crate.acceleration"\n[vary]\nramp.angle = ["20°", "30°"]'
    )
    for key in ("ramp.angle", "crate.mass", "crate.friction", "crate.size", "push.size", "gravity"):
        index = FormIndex(build_labeled_form(tree, build_clip(tree, Path("clip.toml"))))
        apply_edits(tree, index.find_node(key)["givenEdits"], Path())
    assert tree["given"] == {
        **{"theta": "30°", "m": "500 g", "mu": "0.20", "d_x": "0.4 m", "d_y": "0.2 m"},
        **{"F2": "9 N", "g": "9.81 m/s²"},
    }
    assert tree["vary"]["theta"] == ["20°", "30°"]
    solution = solve_tree(tree).solution
    expected = 18 - 9.81 * (0.5 + 0.1 * 3**0.5)
    assert solution.evaluator.evaluate_scalar(solution.problem.finds["F"].expression) == pytest.approx(
        expected, rel=1e-4
    )


def test_removing_a_given_restores_its_number():
    tree = parse_clip('crate = { part = "block", mass = "= m" }\n[given]\nm = "5 kg"')
    tree["problem"] = r"It has {m} and $\vec{m}$."
    apply_edits(tree, [(["given", "m"], None)], Path())
    assert (tree["physics"]["crate"]["mass"], tree["problem"]) == ("5 kg", r"It has 5 kg and $\vec{m}$.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A 5.0 kg crate on 30 degrees, with friction 0.20.", "A {m} crate on {theta}, with friction {mu}."),
        ("A 5 kg crate hits a 5 kg cart.", None),
        ("It has 15 kg, 0.5 kg, 0.25, $5 kg$ and 2 m/s.", None),
    ],
)
def test_only_an_unambiguous_typed_value_is_linked(text, expected):
    link = build_wording_link(text, {"m": "5 kg", "theta": "30°", "mu": "0.2", "h": "2 m", "q": "?"})
    assert (link and link["value"]) == expected
