"""The names, articles, values and arrows of a loaded beam and of a collision."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import STATEMENT_LABEL, build_clip
from mechanim.derivation.mistakes.votes import fill_auto_choices
from mechanim.derivation.presentation import derive_variant, list_derived_steps
from mechanim.graphics.annotations.vectors.scale_fitting import MAX_COMPACT_LENGTH, select_scale
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.forces.names import PartNames
from mechanim.text.paragraphs import format_plain_line

BEAM = """
problem = "A cable holds the beam."
physics.beam = {{ part = "rod", mass = 25, length = 3, hinge = 0 }}
physics.cable = {{ part = "rope", ends = ["beam", "wall"], at = 3, direction = 140 }}
physics.{name} = {{ part = "block", mass = 60{keys} }}
find.T = "initial.cable.tension"
"""
FIXED_KEYS = ', fixed_to = "beam", at = 3'


def solve_text(text):
    return solve_variants(build_clip(tomllib.loads(f'system = "mechanism"\n{text}'), Path("problem.toml")))[0]


@pytest.mark.parametrize(
    ("name", "expected"), [("cord", "the cord"), ("rope2", "rope 2"), ("short", "the short cable")]
)
def test_two_ropes_have_distinct_names(name, expected):
    rope = f'physics.{name} = {{ part = "rope", ends = ["beam", "sign"], at = 3 }}'
    names = PartNames(solve_text(BEAM.format(name="sign", keys="") + rope), Narrator("en"))
    assert [format_plain_line(names.compose_name(part)) for part in (name, "cable")] == [
        expected,
        "the cable",
    ]


def test_only_suspended_looks_are_drawn_below_the_beam():
    for name, expected_side in (("sign", -1), ("lamp", -1), ("bucket", -1), ("crate", 1)):
        trajectory = solve_text(BEAM.format(name=name, keys=FIXED_KEYS)).display_trajectory
        beam_height, load_height = trajectory.positions[0, :, 1]
        assert np.sign(load_height - beam_height) == expected_side


def test_correct_choice_has_the_digits_of_the_solution():
    vote = 'playback.pauses = [{ at = 0, text = "What is the tension?", choices = "auto" }]'
    (variant,) = fill_auto_choices([solve_text(BEAM.format(name="sign", keys=FIXED_KEYS) + vote)])
    (index,) = variant.correct_choices[0]
    assert variant.clip.playback.pauses[0].choices[index].text == "1106\u00a0N"


@pytest.mark.parametrize(
    ("statement", "mass", "expected"),
    [
        ("A {m} box is here.", 80, "An 80 kg box is here."),
        ("It is an {m} box.", 1800, "It is a 1800 kg box."),
        ("It is a {m} box.", 11.5, "It is an 11.5 kg box."),
        ("The mass is, for box A {m}.", 8, "The mass is, for box A 8 kg."),
        ("Equivale a {m}.", 8, "Equivale a 8 kg."),
    ],
)
def test_article_agrees_with_spoken_number(statement, mass, expected):
    variant = solve_text(
        f'problem = "{statement}"\ngiven.m = "{mass} kg"\n'
        'physics.box = { part = "block", mass = "= m", on = "floor", speed = 1 }'
    )
    assert variant.format_label(STATEMENT_LABEL).plain_text.replace("\u00a0", " ") == expected


def test_unequal_speeds_have_proportional_arrows_in_a_compact_figure():
    speeds = np.array([[18, 12], [8, 12]], complex)
    fast, slow = select_scale(list(speeds), MAX_COMPACT_LENGTH, "m/s", False, 9.81).compute_lengths([18, 8])
    assert fast / slow == pytest.approx(18 / 8, rel=0.05)


def test_small_kinetic_loss_is_a_difference_of_two_values():
    variant = solve_text("""
        physics.car = { part = "block", mass = 1200, on = "floor", speed = 18 }
        physics.van = { part = "block", mass = 1800, on = "floor", speed = 14 }
        physics.restitution = 0
        find.Q = "final.lost_energy"
    """)
    text = list_derived_steps(variant, derive_variant(variant))[-1].text
    assert "".join(text.split()).endswith("K_i−K_f=370800J−365040J=5760J")
