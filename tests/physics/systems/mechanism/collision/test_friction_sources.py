import pytest
from pytest import approx

from mechanism_inputs import GRAVITY, evaluate_formula, make_part


@pytest.mark.parametrize(
    ("surface", "body", "kinetic", "static"),
    [
        ({"friction": 0.2}, {"static_friction": 0.6}, 0.2, 0.6),
        ({"static_friction": 0.6}, {"friction": 0.2}, 0.2, 0.6),
        ({"friction": 0.2, "static_friction": 0.3}, {"static_friction": 0.6}, 0.2, 0.6),
        ({"friction": 0.4, "static_friction": 0.6}, {"friction": 0.2}, 0.2, 0.6),
        ({"friction": 0.6}, {"friction": 0.2}, 0.2, 0.2),
    ],
)
@pytest.mark.parametrize("seen_from_above", [False, True])
def test_each_coefficient_comes_from_the_body_or_else_the_surface(
    surface, body, kinetic, static, seen_from_above
):
    for factor, expected in ((0.99, 0), (1.1, (1.1 * static - kinetic) * GRAVITY)):
        acceleration = evaluate_formula(
            "final.crate.acceleration_x",
            floor=make_part("floor", **surface),
            crate=make_part("block", on="floor", **body),
            push=make_part("force", on="crate", size=factor * static * GRAVITY),
            seen_from_above=seen_from_above,
            duration=1,
        )
        assert acceleration == approx(expected, abs=1e-9)


def test_track_piece_inherits_the_other_coefficient():
    track = make_part("track", friction=0.2, pieces=[{"length": 9, "static_friction": 0.6}])
    distance = evaluate_formula(
        "rest.crate.distance", track=track, crate=make_part("block", on="track", speed=3)
    )
    assert distance == approx(9 / (2 * 0.2 * GRAVITY))


@pytest.mark.parametrize(
    ("kind", "shot", "target", "floor", "expected_friction"),
    [
        ("block", {"friction": 0.4}, {"friction": 0.4}, {}, 0.4),
        ("block", {}, {}, {"friction": 0.4}, 0.4),
        ("block", {}, {"friction": 0.4}, {}, 0.4),
        ("block", {"friction": 0.8}, {"friction": 0.4}, {}, 0.5),
        ("block", {"friction": 0.8}, {}, {}, 0.2),
        ("ball", {}, {"friction": 0.4}, {"friction": 0.1}, 0.4),
    ],
)
def test_stuck_pair_seen_from_above_slides_with_its_total_weight(
    kind, shot, target, floor, expected_friction
):
    distance = evaluate_formula(
        "rest.parked.distance",
        seen_from_above=True,
        restitution=0,
        floor=make_part("floor", **floor),
        parked=make_part("block", mass=3, **target),
        moving=make_part(kind, mass=1, speed=12, aimed_at="parked", **shot),
    )
    assert distance == approx(3**2 / (2 * expected_friction * GRAVITY))


def test_aimed_body_on_a_rough_floor_arrives_with_its_stated_speed():
    speed = evaluate_formula(
        "after.impact.parked.speed",
        seen_from_above=True,
        floor=make_part("floor", friction=0.4),
        parked=make_part("block", mass=3),
        moving=make_part("block", mass=1, speed=6, aimed_at="parked"),
    )
    assert speed == approx(3)


@pytest.mark.parametrize(
    "parts",
    [
        {"sled": make_part("rod", length=2, speed=4, friction=0.25)},
        {
            "sled": make_part("block", speed=4, friction=0.25),
            "load": make_part("block", mass=5, fixed_to="sled"),
        },
    ],
)
def test_rods_and_fixed_loads_have_friction_seen_from_above(parts):
    acceleration = evaluate_formula("initial.sled.acceleration_x", seen_from_above=True, **parts)
    assert acceleration == approx(-0.25 * GRAVITY)


def test_stuck_puck_brings_a_hinged_rod_to_rest():
    angle = evaluate_formula(
        "final.arm.angle - initial.arm.angle",
        seen_from_above=True,
        restitution=0,
        floor=make_part("floor", friction=0.2),
        arm=make_part("rod", mass=3, length=2, angle=90, hinge="center"),
        puck=make_part("ball", aimed_at="arm", at=2, speed=4),
        duration=4,
    )
    # Inertia 2 kg·m² and spin 2 rad/s give 4 J, which the friction torque removes.
    assert angle == approx(-4 / (0.2 * GRAVITY))
