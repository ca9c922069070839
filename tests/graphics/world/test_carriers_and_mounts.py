"""The drawing of flames, cabins, Ferris wheels, belts and rope anchors."""

import numpy as np
import pytest

from helpers import solve_with_visuals
from mechanim.analysis.default_overlays import select_default_overlays
from mechanim.analysis.tracks import Instant
from mechanim.analysis.variants import solve_variants
from mechanim.graphics.world.decorations import compute_outlines
from mechanim.picture import build_picture

ELEVATOR = {"part": "block", "acceleration": 2, "direction": "up"}


def compute_scene(wording="", **physics):
    """Return the visual model, the display trajectory and the outlines of a mechanism."""
    trajectory, visuals = solve_with_visuals("mechanism", **physics)
    visuals = visuals.fit_to_wording(wording)
    display = visuals.apply_display_transform(trajectory)
    return visuals, display, compute_outlines(visuals, display)


def select_outlines(outlines, stroke_style):
    return [outline for outline in outlines if outline.stroke_style == stroke_style]


@pytest.mark.parametrize(("name", "degrees"), [("lander", 90), ("satellite", 180), ("rocket", 60)])
def test_flame_opposes_thrust(make_clip, name, degrees):
    text = f"""[physics]
duration = 1
{name} = {{ part = "block", mass = 1, height = 50 }}
thrust = {{ part = "force", on = "{name}", size = 30, direction = {degrees} }}
"""
    group = build_picture(make_clip("mechanism", text), (320, 180)).graph.entries[f"bodies/{name}"].node
    flame, body = (
        np.vstack([shape.points for shape in node.evaluate_shapes(Instant(5))]) @ (1, 1j, 0)
        for node in group.children[:2]
    )
    tip = flame[np.abs(flame - body.mean()).argmax()]
    assert np.angle((body.mean() - tip) * np.exp(-1j * np.radians(degrees))) == pytest.approx(0, abs=0.15)


@pytest.mark.parametrize(
    ("name", "carrier", "link"),
    [
        ("elevator", ELEVATOR, {"part": "rope"}),
        ("elevator", ELEVATOR, {"part": "spring", "stiffness": 300}),
        ("car", {"part": "block", "on": "floor", "acceleration": 3}, {"part": "rope", "length": 0.3}),
    ],
)
def test_load_hangs_inside_carrier_from_ceiling(name, carrier, link):
    load = {"part": "block", "mass": 3}
    visuals, display, outlines = compute_scene(
        **{name: carrier}, lamp=load, link=link | {"ends": [name, "lamp"]}
    )
    cabin_size, load_size = (body.shape.vertices.max(axis=0) for body in visuals.bodies)
    centers = display.positions[..., :2]
    assert (np.abs(centers[:, 1] - centers[:, 0]) + load_size < cabin_size).all()
    (line,) = (outline for outline in outlines if outline.name == "link")
    np.testing.assert_allclose(line.points[:, 0, 1] - centers[:, 0, 1], cabin_size[1], rtol=0.11)


def test_load_hangs_below_helicopter():
    visuals, display, _ = compute_scene(
        helicopter=ELEVATOR, crate={"part": "block"}, cable={"part": "rope", "ends": ["helicopter", "crate"]}
    )
    assert -np.diff(display.positions[0, :, 1]) > sum(body.shape.half_height for body in visuals.bodies)


@pytest.mark.parametrize(("mass", "expected"), [("", ("lamp",)), (", mass = 500", ("elevator", "lamp"))])
def test_default_diagrams_omit_body_with_default_mass(make_clip, mass, expected):
    text = f"""[physics]
elevator = {{ part = "block", acceleration = 2, direction = "up"{mass} }}
lamp = {{ part = "block", mass = 3 }}
cord = {{ part = "rope", ends = ["elevator", "lamp"] }}
[find]
T = "initial.cord.tension"
"""
    assert select_default_overlays(solve_variants(make_clip("mechanism", text)))["free_body"] == expected


@pytest.mark.parametrize(
    ("name", "wording", "has_wheel"),
    [("boy", "", True), ("crate", "On a Ferris wheel", True), ("pilot", "", False), ("stone", "", False)],
)
def test_rider_on_vertical_circle_has_gondola(name, wording, has_wheel):
    visuals, display, outlines = compute_scene(wording, **{name: {"part": "block", "circle": 8, "speed": 2}})
    gondolas = select_outlines(outlines, "gondola")
    assert bool(gondolas) == has_wheel
    assert visuals.bodies[0].is_seated == (name in ("boy", "pilot"))
    for gondola in gondolas[:1]:
        offsets = gondola.points - display.positions[:, :1, :2]
        assert np.ptp(offsets, axis=0).max() < 1e-9
        assert offsets[..., 1].min() < 0


@pytest.mark.parametrize(("name", "expected_speeds"), [("walkway", [0.9]), ("wind", [])])
def test_walkway_has_moving_treads(name, expected_speeds):
    walker = {"part": "block", "on": "floor", "speed": 1.3, "relative_to": name}
    _, display, outlines = compute_scene(duration=4, man=walker, **{name: {"part": "current", "speed": 0.9}})
    speeds = [belt.points[-1, 0, 0] / display.duration for belt in select_outlines(outlines, "belt")]
    assert speeds == pytest.approx(expected_speeds)
    assert (select_outlines(outlines, "slab")[0].material == "belt") == bool(expected_speeds)


def test_rocket_named_ship_stands_on_plain_ground():
    rocket = {"part": "rocket", "mass": 100, "fuel": 50, "burn_rate": 2, "exhaust_speed": 2000}
    *_, outlines = compute_scene(duration=2, ship=rocket | {"on": "floor", "direction": "up"})
    assert [slab.material for slab in select_outlines(outlines, "slab")] == [""]


def test_rope_without_length_ends_on_shared_ceiling():
    *_, outlines = compute_scene(
        sign={"part": "block", "mass": 10},
        left={"part": "rope", "ends": ["sign", "ceiling"], "direction": 150, "length": 2},
        right={"part": "rope", "ends": ["sign", "ceiling"], "direction": 55},
    )
    (ceiling,) = select_outlines(outlines, "slab")
    for rope, degrees in zip(select_outlines(outlines, "cord"), (150, 55), strict=True):
        start, end = rope.points[0, [0, -1]] @ (1, 1j)
        assert end.imag == pytest.approx(ceiling.points[0, 1])
        assert np.angle(end - start, deg=True) == pytest.approx(degrees)


def test_rope_without_length_ends_on_declared_wall():
    *_, outlines = compute_scene(
        side={"part": "wall"},
        ball={"part": "ball", "mass": 4, "radius": 0.1, "against": "side", "friction": 0},
        cord={"part": "rope", "ends": ["ball", "wall"], "axle": 0, "direction": 115},
    )
    (wall,) = select_outlines(outlines, "slab")
    assert select_outlines(outlines, "cord")[0].points[0, -1, 0] == pytest.approx(wall.points[0, 0])


@pytest.mark.parametrize(
    ("name", "wording", "expected"),
    [("diver", "", "water"), ("stone", "It hits the sea.", "water"), ("stone", "From a water tower", "")],
)
def test_flight_ends_in_named_water(name, wording, expected):
    *_, outlines = compute_scene(
        wording, until="landing", **{name: {"part": "block", "height": 9, "speed": 3}}
    )
    assert select_outlines(outlines, "slab")[0].material == expected


@pytest.mark.parametrize("hinge", [0, 1.5])
def test_wheelbarrow_has_wheel_on_ground(hinge):
    *_, outlines = compute_scene(
        "A wheelbarrow", duration=0.1, frame={"part": "rod", "length": 1.5, "hinge": hinge, "angle": 0}
    )
    (wheel,), (pin,), (ground,) = (select_outlines(outlines, style) for style in ("setting", "pin", "slab"))
    np.testing.assert_allclose(wheel.points.mean(axis=0), pin.points[0], atol=1e-9)
    assert wheel.points[:, 1].min() == pytest.approx(ground.points[0, 1])


def test_swinging_monkey_grips_rope_end():
    visuals, display, outlines = compute_scene(
        monkey={"part": "block", "speed": 4},
        vine={"part": "rope", "ends": ["ceiling", "monkey"], "length": 6},
    )
    (monkey,), (vine,) = visuals.bodies, select_outlines(outlines, "cord")
    arms = (vine.points[:, -1] - display.positions[:, 0, :2]) @ (1, 1j) * np.exp(-1j * display.angles[:, 0])
    assert monkey.sprite == "monkey_hanging"
    np.testing.assert_allclose(arms, 1.3j * monkey.shape.half_height, atol=1e-6)


def test_rotor_diagram_has_normal_force_toward_drawn_axis():
    trajectory, visuals = solve_with_visuals("turning", kind="rotor", radius=2.5, period=2, friction=0.45)
    forces = visuals.section_transform(trajectory).forces
    normal_xs = forces.vectors[:, forces.kinds == "normal", 0].sum(axis=1)
    assert (normal_xs * visuals.apply_display_transform(trajectory).positions[:, 0, 0] < 1e-6).all()


def test_initial_arrow_is_on_tangent_of_struck_wheel(make_clip):
    text = """[physics]
seen_from_above = true
restitution = 0
disc = { part = "wheel", mass = 100, radius = 1.5, hinge = "center" }
child = { part = "block", mass = 30, speed = 4, aimed_at = "disc", at = 1.5 }
[find]
omega = "after.impact.disc.spin"
"""
    entries = build_picture(make_clip("mechanism", text), (854, 480)).graph.entries
    arrow = entries["arrows/child.initial_velocity"].node
    center = entries["bodies/child"].node.children[0].positions.frames[0]
    assert ((center - arrow.tails[0]) / arrow.vectors[0]).imag == pytest.approx(0, abs=1e-6)
