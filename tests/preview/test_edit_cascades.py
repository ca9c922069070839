"""Cascading edits, which change other keys than the edited one."""

from pathlib import Path

import pytest

from mechanim.clip.lecture import build_lecture
from mechanim.clip.toml_reader import parse_tree
from mechanim.preview.edits.apply_edits import build_edited_text, build_edited_tree
from mechanim.preview.fields import iterate_nodes
from mechanim.preview.form import build_clip_form
from mechanim_physics import InputError

PULLEY_CLIP = """system = "mechanism"
[physics]
slope = { part = "incline", angle = 30 }
crate = { part = "block", on = "slope" }
wheel = { part = "pulley", on = "slope" }
load = { part = "block" }
lower = { part = "pulley", carries = "load" }
cord = { part = "rope", ends = ["crate", "ceiling"], over = ["wheel", "lower"] }
"""


@pytest.mark.parametrize(
    ("part", "key"),
    [("wheel", "cord.over"), ("lower", "cord.over"), ("slope", "crate.on"), ("load", "lower.carries")],
)
def test_a_reference_to_a_removed_part_is_reported_at_its_field(part, key):
    tree = build_edited_tree(PULLEY_CLIP, [(["physics", part], None)])
    with pytest.raises(InputError, match=f'{key}.*"{part}", and there is no such part'):
        build_lecture(tree, Path("clip.toml"))
    (node,) = (node for node in iterate_nodes(build_clip_form(tree, None)) if node["key"] == f"physics.{key}")
    assert part in node["choices"]


@pytest.mark.parametrize(
    ("text", "path", "label"),
    [
        ('system = "cannon"\n', [], "As given"),
        ('system = "cannon"\nlabels.base = "Earth"\n', [], "Earth"),
        ('style.language = "de"\n[[clips]]\nuse = "cannon"\n', ["clips", 0], None),
    ],
)
def test_a_second_variant_makes_the_base_variant_explicit(text, path, label):
    def list_variants(text):
        (clip,) = build_lecture(parse_tree(text), Path("clip.toml")).clips.values()
        return [(variant.labels["variant"], variant.physics.speed) for variant in clip.variants]

    def add_variant(text, index):
        return build_edited_text(
            text, [([*path, "compare", index], {"label": "V", "physics": {"speed": index + 1}})]
        )

    with_one = add_variant(text, 0)
    with_two = add_variant(with_one, 1)
    assert list_variants(with_two) == [*list_variants(with_one), ("V", 2)]
    assert label in (None, list_variants(with_two)[0][0])
    assert list_variants(build_edited_text(with_two, [([*path, "compare", 1], None)] * 2)) == []


@pytest.mark.parametrize(
    ("correct", "edit", "expected"),
    [
        ("B", (1, 0, "move"), "A"),
        ("a and c", (2, 1, "move"), "A, B"),
        ("C", (0, None), "B"),
        ("B", (1, None), None),
        ("B", (3, {"text": "new"}), "B"),
        ("C", (0, {"text": "new"}, "insert"), "D"),
        ("a bit", (1, 0, "move"), "a bit"),
    ],
)
def test_correct_letters_are_remapped_when_choices_change(correct, edit, expected):
    choices = '[{ text = "none" }, { text = "a bit" }, { text = "all" }]'
    text = f'[[clips]]\n[[clips.playback.pauses]]\nchoices = {choices}\ncorrect = "{correct}"\n'
    path = ["clips", 0, "playback", "pauses", 0, "choices", edit[0]]
    (pause,) = build_edited_tree(text, [(path, *edit[1:])])["clips"][0]["playback"]["pauses"]
    assert pause.get("correct") == expected
