"""The catalog of looks, the inference of a look from a name, and the fit of a sprite to its motion."""

import numpy as np
import pytest

from helpers import solve_with_visuals
from mechanim.analysis.tracks import Instant
from mechanim.clip.style.themes import THEMES
from mechanim.graphics.sprites.artwork import load_artwork
from mechanim.graphics.sprites.colors import compute_luminance, compute_sprite_colors
from mechanim.graphics.sprites.designs import compute_drawn_vertices, select_inner_label_color
from mechanim.graphics.world.bodies import compute_facing, draw_body_sprite
from mechanim.graphics.world.decorations import compute_outlines
from mechanim_physics import InputError
from mechanim_physics.schema.body_styles import TOP_VIEW_SUFFIX, infer_sprite
from mechanim_physics.schema.look_catalog import LOOKS, TOP_VIEW_ASPECTS, LookShape
from mechanim_physics.visuals.shapes import Box
from mechanim_physics.visuals.visual_model import BodyAppearance


def solve_display(**physics):
    trajectory, visuals = solve_with_visuals("mechanism", **physics)
    return visuals.apply_display_transform(trajectory), visuals


def make_block(**keys):
    return {"part": "block", **keys}


def test_every_look_has_art_of_its_proportions():
    aspects = {name: look.half_height / look.half_width for name, look in LOOKS.items()}
    aspects |= {name + TOP_VIEW_SUFFIX: aspect for name, aspect in TOP_VIEW_ASPECTS.items()}
    for name, aspect in aspects.items():
        if name != "person":
            half_size = load_artwork(name).half_size
            is_rod = name in LOOKS and LOOKS[name].shape is LookShape.ROD
            assert is_rod or half_size.imag / half_size.real == pytest.approx(aspect, rel=0.1), name


def test_no_spelling_names_two_looks():
    spellings = [
        word.replace("_", "") for name, look in LOOKS.items() for word in (name, *look.synonyms.split())
    ]
    assert len(spellings) == len(set(spellings))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("car1", "car"),
        ("truck_b", "truck"),
        ("redCar", "car"),
        ("boxes", "crate"),
        ("bus", "bus"),
        ("tennis_ball", "tennis_ball"),
        ("Merry-go-round", "merry_go_round"),
        ("girl2", "person"),
        ("truck_wheel", ""),
        ("carpet", ""),
        ("m1", ""),
    ],
)
def test_name_implies_look(name, expected):
    assert infer_sprite(name) == expected


def test_inferred_look_suits_the_shape():
    wheel = {"part": "wheel", "radius": 1, "hinge": "center", "spin": 1}
    sprites = [solve_display(**{name: wheel})[1].bodies[0].sprite for name in ("turbine", "car")]
    assert sprites == ["wind_turbine", "wheel"]
    assert solve_display(dog=make_block(on="floor", size=[0.2, 2]))[1].bodies[0].sprite == ""


def test_inferred_look_changes_no_result():
    """A bullet embeds in its target, whose friction then bears both weights."""

    def compute_velocities(name):
        target = make_block(mass=1, on="floor", friction=0.3)
        shot = make_block(mass=0.5, speed=10, aimed_at="target")
        trajectory, _ = solve_with_visuals(
            "mechanism", seen_from_above=True, restitution=0, target=target, **{name: shot}
        )
        impact_time = trajectory.impulses.times[0]
        return trajectory.at(np.array([impact_time + 0.3])).velocities

    for name in ("bullet1", "bus", "child"):
        np.testing.assert_allclose(compute_velocities(name), compute_velocities("shot"), atol=1e-8)


@pytest.mark.parametrize("theme", THEMES.values())
def test_fills_are_bright_and_contrast_with_inner_labels(theme):
    for color in theme.body_colors:
        fill = compute_luminance(compute_sprite_colors(color, theme).fill)
        text = compute_luminance(select_inner_label_color(color, theme))
        assert fill > 0.12
        assert (max(fill, text) + 0.05) / (min(fill, text) + 0.05) > 3.5


def test_ghost_is_faint():
    ghost = draw_body_sprite(BodyAppearance(Box(2, 1), "car"), 1, "#FFB74A", THEMES["dark"], opacity=0.2)
    assert {shape.style.fill_opacity for shape in ghost.evaluate_shapes(Instant(0))} == {0.2}


def test_rocket_in_vertical_flight_is_upright():
    display, _ = solve_display(booster=make_block(height=50, speed=20, direction="up"))
    np.testing.assert_allclose(display.angles, np.pi / 2)


@pytest.mark.parametrize("direction", [40, 140])
def test_nose_follows_the_velocity_and_is_not_upside_down(direction):
    display, _ = solve_display(arrow=make_block(height=2, speed=20, direction=direction))
    frames = display.at(np.linspace(0, 2, 5))
    noses = compute_facing(frames, 0) * np.exp(1j * frames.angles[:, 0])
    velocities = frames.velocities[:, 0] @ (1, 1j, 0)
    np.testing.assert_allclose(noses, velocities / np.abs(velocities), atol=0.01)
    assert (np.cos(frames.angles) > 0).all()


def test_jet_on_a_circle_is_a_top_view_along_its_velocity():
    display, visuals = solve_display(seen_from_above=True, jet=make_block(circle=100, speed=50))
    assert visuals.bodies[0].sprite == "jet_from_above"
    np.testing.assert_allclose(50 * np.exp(1j * display.angles[:, 0]), display.velocities[:, 0] @ (1, 1j, 0))


def test_cab_is_beyond_the_bed_of_a_loaded_truck():
    _, visuals = solve_display(
        truck=make_block(on="floor", acceleration=1), crate=make_block(mass=5, on="truck", friction=0.5)
    )
    bed, drawn = visuals.bodies[0].shape.vertices, compute_drawn_vertices(visuals.bodies[0], facing=-1)
    assert drawn[:, 0].min() < bed[:, 0].min()
    assert drawn[:, 0].max() == pytest.approx(bed[:, 0].max())


def test_passenger_is_inside_the_elevator():
    display, visuals = solve_display(
        elevator=make_block(mass=500, acceleration=1, direction="up"),
        man=make_block(mass=70, fixed_to="elevator"),
    )
    offset = np.abs(display.positions[0, 1] - display.positions[0, 0])[:2]
    assert (offset + visuals.bodies[1].shape.vertices[2] < visuals.bodies[0].shape.vertices[2]).all()


def test_slanted_ropes_meet_the_hook():
    display, visuals = solve_display(
        sign=make_block(mass=5),
        left={"part": "rope", "ends": ["sign", "ceiling"], "direction": 150},
        right={"part": "rope", "ends": ["sign", "ceiling"], "direction": 45},
    )
    hook = display.positions[0, 0, :2] + (0, visuals.bodies[0].shape.vertices[2, 1])
    ropes = [outline for outline in compute_outlines(visuals, display) if outline.name in ("left", "right")]
    np.testing.assert_allclose([rope.points[0, 0] for rope in ropes], [hook, hook], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("mass1", "weight"), ("counterweight", "weight"), ("brick", "brick"), ("gizmo", "")],
)
def test_hanging_block_is_a_weight_only_by_name(name, expected):
    _, visuals = solve_display(
        **{name: make_block(mass=1)},
        b=make_block(mass=1),
        pulley={"part": "pulley"},
        rope={"part": "rope", "ends": [name, "b"], "over": "pulley"},
    )
    assert [body.sprite for body in visuals.bodies[:2]] == [expected, ""]


@pytest.mark.parametrize("name", ["marble", "ball2", "bead", "stone"])
def test_block_with_a_round_name_is_a_disc(name):
    display, visuals = solve_display(**{name: make_block(on="floor", speed=1)})
    assert visuals.bodies[0].shape.is_circular
    assert display.positions[0, 0, 1] == pytest.approx(visuals.bodies[0].shape.corner_radius)


def test_rod_refuses_a_look_of_another_shape():
    with pytest.raises(InputError, match="a rod cannot be drawn as car"):
        solve_display(bar={"part": "rod", "length": 1, "hinge": 0, "look": "car"})


@pytest.mark.parametrize("surface", [{}, {"on": "floor"}])
@pytest.mark.parametrize("speed", [9, -9])
def test_thrown_body_does_not_cross_its_thrower(speed, surface):
    display, _ = solve_display(
        gravity=9.8 * bool(surface),
        package=make_block(mass=6, **surface),
        astronaut=make_block(mass=90, **surface),
        throw={"part": "explosion", "ends": ["package", "astronaut"], "velocities": [[speed, 0]]},
    )
    assert (speed * (display.positions[:, 0, 0] - display.positions[:, 1, 0]) > 0).all()
