import json
import tomllib

import jsonschema
import pytest

from helpers import run_cli
from mechanim.clip.json_schema import build_clip_schema, build_lecture_schema
from mechanim.clip.lecture import load_lecture
from mechanim.storyboard.builder import build_storyboard
from mechanim.text.templates import TextSpan
from mechanim_physics import InputError, find_system

CLIP = """
system = "mechanism"
problem = "A cart moves at {v}."
given = { v = "2.0 m/s" }
physics.cart = { part = "block", on = "floor", speed = "= v" }
"""
LECTURE = """
title = "It's $5"
[[clips]]
title = "Sets"
text = 'The set {x} has $\\theta$. It costs \\$3.'
[[clips]]
use = "cart.toml"
"""


def test_narration_has_values_and_math_and_can_be_silent(write_file):
    def list_sentences(*settings):
        text = CLIP + "narration.Problem = 'Here $v$ is {v}. Twice that is {2 * v:.2f}.'"
        steps = build_storyboard(load_lecture(write_file(text), settings).clips[""]).steps
        return next(step.sentences for step in steps if step.id == "problem")

    assert list_sentences() == (
        (TextSpan("Here "), TextSpan("v", is_math=True), TextSpan(" is 2.0\xa0m/s.")),
        (TextSpan("Twice that is 4.00\xa0m/s."),),
    )
    assert list_sentences("narration.problem=") == ()


@pytest.mark.parametrize("file_key", ['"forces.cart"', "forces.cart"])
@pytest.mark.parametrize("entry_key", ['"Forces.Cart"', "forces.cart"])
def test_entry_overrides_a_dotted_id_with_or_without_quotes(write_file, file_key, entry_key):
    write_file(f'{CLIP}[narration]\n{file_key} = "Old"\ncheck = "Kept"', "cart.toml")
    path = write_file(f'{LECTURE}narration.{entry_key} = "New"')
    (clip,) = load_lecture(path, ["narration.2.solve.1={v} it is"]).clips.values()
    texts = {step_id: template.text for step_id, template in clip.narration.items()}
    assert texts == {"forces.cart": "New", "check": "Kept", "solve.1": "{v} it is"}


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (CLIP + 'narration = "Hello"', "narration: this must be a table of step ids"),
        (CLIP + "narration.problem = false", "narration.problem: false is not text"),
        (CLIP + 'narration.problem = "{2 * v + cart.mass}"', "narration.problem: "),
        (CLIP + '[narration]\n"a.b" = "x"\na.b = "y"', "narration.a.b: this is set twice"),
        (LECTURE + '[narration]\n"3.problem" = "x"', "narration.3.problem: no step has this id"),
        (LECTURE + 'narration.problem = "x"\n[narration]\n2.problem = "y"', "has other words for this"),
    ],
)
def test_invalid_narration_is_refused_with_its_key(write_file, text, expected_message):
    write_file(CLIP, "cart.toml")
    with pytest.raises(InputError) as error:
        load_lecture(write_file(text))
    assert expected_message in str(error.value)


@pytest.mark.slow
def test_check_suggests_the_id_of_a_step(write_file):
    message = run_cli("check", write_file(CLIP + 'narration.problme = "x"'), status=2)
    assert "narration.problme: no step has this id. Did you mean problem?" in message


def test_pasted_script_gives_the_same_script(write_file):
    write_file(CLIP, "cart.toml")
    script = run_cli("video", write_file(LECTURE), "--script")
    narration = tomllib.loads(script)["narration"]
    assert list(narration)[:3] == ["title", "1.slide", "2.problem"]
    assert narration["1.slide"].splitlines() == ["Sets", r"The set {{x}} has $\theta$.", r"It costs \$3."]
    assert run_cli("video", write_file(LECTURE + script), "--script") == script


def test_json_schemas_accept_narration():
    def validate_tree(tree, schema):
        jsonschema.Draft7Validator(schema).validate(tree)

    clip_schema, lecture_schema = json.loads(
        json.dumps([build_clip_schema(find_system("cannon")), build_lecture_schema()])
    )
    narration = tomllib.loads('"solve.1" = "x"\nforces.cart.weight = ""')
    validate_tree({"narration": narration}, clip_schema)
    validate_tree({"narration": narration, "clips": [{"narration": narration}]}, lecture_schema)
    with pytest.raises(jsonschema.ValidationError):
        validate_tree({"narration": {"problem": False}}, lecture_schema)
