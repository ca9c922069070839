"""A ceiling's `height` positions the ropes and springs that are anchored to it."""

import math

import pytest

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, make_part

CEILING = make_part("ceiling", height=3)


def make_rope(**keys):
    return make_part("rope", ends=["roof", "bob"], **keys)


def make_spring(**keys):
    return make_part("spring", ends=["bob", "roof"], stiffness=100, **keys)


@pytest.mark.parametrize(
    ("bob", "connector", "expected_height"),
    [
        (make_part("ball"), make_rope(length=1), 2),
        (make_part("ball", radius=0.1), make_rope(length=2, swing=60), 2),
        (make_part("block"), make_spring(length=1, stretch=0.2), 1.8),
        (make_part("rod", length=1, angle=90), make_rope(length=1, at=1), 1.5),
        (make_part("ball", height=1), make_rope(length=2), 1),
    ],
)
def test_connector_length_sets_body_height(bob, connector, expected_height):
    height = evaluate_formula("initial.bob.height", roof=CEILING, bob=bob, cord=connector, duration=0.1)
    assert height == pytest.approx(expected_height)


def test_cut_rope_drops_body_to_floor():
    time = evaluate_formula(
        "landing.time", roof=CEILING, bob=make_part("ball"), cord=make_rope(length=1, cut=0.5)
    )
    assert time == pytest.approx(0.5 + math.sqrt(2 * 2 / GRAVITY))


@pytest.mark.parametrize("keys", [{"height": 2}, {"position": [0, 2]}])
def test_body_height_sets_rope_length(keys):
    speed = evaluate_formula(
        "max.bob.speed", roof=CEILING, bob=make_part("ball", **keys), cord=make_rope(swing=60)
    )
    assert speed == pytest.approx(math.sqrt(2 * GRAVITY * 1))  # the rope is 2 m long, so the bob drops 1 m


def test_body_height_sets_spring_stretch():
    stretch = evaluate_formula(
        "initial.coil.stretch", roof=CEILING, bob=make_part("block", height=1.5), coil=make_spring(length=1)
    )
    assert stretch == pytest.approx(0.5)


def test_lower_body_hangs_from_anchored_body():
    height = evaluate_formula(
        "initial.lower.height",
        roof=CEILING,
        lower=make_part("block"),
        bob=make_part("block"),
        cord=make_rope(length=1),
        link=make_part("rope", ends=["bob", "lower"], length=1.5),
    )
    assert height == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("bob", "connector"),
    [
        (make_part("ball", height=1), make_rope(length=1)),
        (make_part("ball", height=4), make_rope()),
        (make_part("ball"), make_rope(length=4)),
    ],
)
def test_inconsistent_heights_are_refused(bob, connector):
    with pytest.raises(InputError, match=r"roof\.height: 3 m"):
        evaluate_formula("initial.cord.tension", roof=CEILING, bob=bob, cord=connector)
