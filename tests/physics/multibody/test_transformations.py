"""A random mechanism's motion is invariant under transformations of its input."""

import math

import pytest

from mechanim_physics import solve
from mechanism_transformations import (
    DURATION,
    TRANSFORMATIONS,
    Variant,
    compute_speed_difference,
    evaluate_probe,
    round_numbers,
)
from random_layouts import generate_layout
from random_mechanisms import generate_mechanism


def assert_speeds_are_invariant(physics):
    original = solve("mechanism", **physics)
    differences = {
        name: compute_speed_difference(original, variant)
        for name, transform in TRANSFORMATIONS.items()
        if (variant := transform(physics))
    }
    assert differences == pytest.approx(dict.fromkeys(differences, 0.0), abs=1e-7)


@pytest.mark.parametrize(("seed", "is_rounded"), [(8, False), (11, True), (23, True), (24, False)])
def test_transformations_preserve_the_speeds(seed, is_rounded):
    physics = generate_mechanism(seed, has_rotation=bool(seed % 2)) | {"duration": DURATION}
    assert_speeds_are_invariant(round_numbers(physics) if is_rounded else physics)


@pytest.mark.parametrize("seed", [4, 12, 21, 28, 34, 46])
def test_transformations_preserve_the_speeds_of_a_layout(seed):
    assert_speeds_are_invariant(generate_layout(seed) | {"duration": DURATION})


def test_transformations_preserve_an_answer_although_assumed_dimensions_change():
    physics = generate_layout(51) | {"duration": DURATION}
    values = [evaluate_probe(TRANSFORMATIONS[name](physics)) for name in ("extend", "scale_up", "idle_part")]
    assert values == pytest.approx([evaluate_probe(Variant(physics)) or math.nan] * len(values))
