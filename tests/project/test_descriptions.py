"""Every key, part, name and command-line option has a description that can be read on its own."""

import re

import pytest
from typer.main import get_command

from mechanim.clip.examples import list_example_clips
from mechanim.clip.json_schema import build_clip_schema, build_lecture_schema
from mechanim.clip.lecture import load_lecture
from mechanim.clip.schema import build_file_model
from mechanim.clip.style.label_descriptions import describe_label
from mechanim.commands.cli import app
from mechanim_physics import find_system, system_names
from mechanim_physics.quantities import name_descriptions
from mechanim_physics.quantities.registry import PER_FORCE_QUANTITIES, QUANTITIES
from mechanim_physics.schema.tables import get_description, iter_fields
from mechanim_physics.systems.mechanism.parameters import EVENT_NAMES

SYSTEMS = [system for system in map(find_system, system_names()) if not system.is_custom]
MIN_WORD_COUNT = 5
# Openings that lack a subject, or that refer to another description.
FRAGMENT_PATTERN = r"(Of|In|At|To|From|For|By|Or|On|About|Along|Such|It|Its|They|That|Those|The same)\b"


def is_standalone(description):
    first_sentence = re.split(r"(?<=\.) (?=[A-Z])", description)[0]
    return (
        len(first_sentence.split()) >= MIN_WORD_COUNT
        and description[0].isupper()
        and description.endswith(".")
        and not re.match(FRAGMENT_PATTERN, description)
    )


def select_fragments(descriptions):
    return {name: text for name, text in descriptions if not is_standalone(text or "")}


def iter_schema_descriptions(schema, path=""):
    """Yield (path, description) for each property at any depth of the JSON `schema`."""
    for key, child in schema.items() if isinstance(schema, dict) else enumerate(schema):
        if key == "properties":
            yield from ((f"{path}.{name}", item.get("description")) for name, item in child.items())
        if isinstance(child, dict | list):
            yield from iter_schema_descriptions(child, f"{path}.{key}")


@pytest.mark.parametrize(
    "description",
    [
        "",
        "The same.",
        "In its place.",
        "Launch speed. Allowed values: from 0 to 1.",
        "Of the wheel, which is thin.",
        "It stays where it is at all times.",
        "The ball has this radius",
    ],
)
def test_fragments_are_detected(description):
    assert not is_standalone(description)


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: system.name)
def test_clip_keys_and_parts_are_described(system):
    descriptions = dict(iter_schema_descriptions(build_clip_schema(system)))
    assert ".duration" in "".join(descriptions)
    assert select_fragments(descriptions.items()) == {}


def test_lecture_keys_are_described():
    assert select_fragments(iter_schema_descriptions(build_lecture_schema())) == {}


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: system.name)
def test_no_label_has_the_fallback_description(system):
    fallback = describe_label("unknown", system)
    for path, field_info in iter_fields(build_file_model(system)):
        assert get_description(field_info) != fallback.replace("unknown", path.removeprefix("labels."))


def test_part_labels_name_their_part():
    tree = {"physics": {"ball": {"part": "ball"}}}
    fields = dict(iter_fields(build_file_model(find_system("mechanism"), tree)))
    for key in ("ball", "ball_name", "ball_symbol"):
        assert '"ball"' in get_description(fields[f"labels.{key}"])


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: system.name)
def test_results_are_described(system):
    # A result's description is a noun phrase, because `solve` prints it in a table.
    descriptions = {name: f"{spec.description}." for name, spec in system.results.items()}
    assert select_fragments(descriptions.items()) == {}


@pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: system.name)
def test_events_and_signals_are_described(system):
    clip = load_lecture(list_example_clips()[system.name]).get_only_clip()
    symbols = clip.problem.system_symbols
    event_names = set(symbols.events)
    for kind in getattr(system.parameters, "kinds", {}).values():
        event_names |= {*EVENT_NAMES, *kind.optional_event_names}
    events = name_descriptions.EVENT_DESCRIPTIONS.get(system.name, {})
    assert events.keys() >= event_names
    assert select_fragments(events.items()) == {}

    signals = name_descriptions.SIGNAL_DESCRIPTIONS.get(system.name, {})
    expected_units = system.signal_units | {signal.name: signal.unit for signal in symbols.signals}
    for name, unit in expected_units.items():
        assert name.startswith("tension_") or signals[name][0] == unit
    assert select_fragments((name, text) for name, (_, text) in signals.items()) == {}


@pytest.mark.parametrize(
    ("descriptions", "expected_names"),
    [
        (name_descriptions.QUANTITY_DESCRIPTIONS, QUANTITIES),
        (name_descriptions.PER_FORCE_QUANTITY_DESCRIPTIONS, PER_FORCE_QUANTITIES),
        (
            name_descriptions.FORCE_KIND_DESCRIPTIONS,
            [kind for system in SYSTEMS for kind in system.force_kinds],
        ),
    ],
    ids=["quantities", "per_force_quantities", "force_kinds"],
)
def test_quantities_and_forces_are_described(descriptions, expected_names):
    assert descriptions.keys() == set(expected_names)
    assert select_fragments(descriptions.items()) == {}


def test_commands_and_options_are_described():
    for name, command in get_command(app).commands.items():
        descriptions = [
            (name, command.help),
            *((parameter.name, parameter.help) for parameter in command.params),
        ]
        assert select_fragments(descriptions) == {}
