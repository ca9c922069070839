"""The marks of problems about straight runs, flights and river crossings."""

import math

import numpy as np
from pytest import approx, fixture, mark

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.givens.event_captions import is_measurement_relevant
from mechanim.analysis.states.initial_velocities import find_speed_caption
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.picture import build_picture

RIVER = (
    "seen_from_above = true",
    'river = { part = "current", speed = 2 }',
    'boat = { part = "block", speed = 5, direction = 120, relative_to = "river" }',
    'until = "boat.displacement_y = 200 m"',
)


@fixture
def load_lines(tmp_path):
    def load_file(*lines, system="mechanism"):
        path = tmp_path / "clip.toml"
        path.write_text("\n".join([f'system = "{system}"', "[physics]", *lines]), encoding="utf-8")
        return load_clip(path)

    return load_file


def collect_anchors(variant):
    return {anchor.key: anchor for anchor, _ in select_marks(variant)}


def test_speed_from_a_given_labels_the_initial_arrow(load_lines):
    ball = 'ball = { part = "ball", height = 9, speed = "= v0", direction = "down" }'
    (variant,) = solve_variants(load_lines(ball, "[given]", 'v0 = "6 m/s"'))
    assert find_speed_caption(variant, 0).value_names == {"v0", "ball.speed"}


def test_horizontal_distance_of_a_flight_is_dimensioned_and_zero_height_is_not(load_lines):
    ball = 'ball = { part = "ball", height = 0, speed = 20, direction = 40 }'
    (variant,) = solve_variants(load_lines(ball, 'until = "ball.displacement_x = 30 m"'))
    anchors = collect_anchors(variant)
    assert anchors["ball.distance"].end - anchors["ball.distance"].start == approx(30)
    assert "ball.height" not in anchors


def test_river_crossing_has_its_width_and_triangle_between_the_banks(load_lines):
    picture = build_picture(load_lines(*RIVER), (854, 480))
    (variant,) = picture.variants
    anchors, banks = collect_anchors(variant), np.array(variant.visuals.river_banks)
    assert np.imag([anchors["boat.distance"].start, anchors["boat.distance"].end]) == approx(banks.imag)
    assert anchors["boat.direction"].end - anchors["boat.direction"].start == approx(math.radians(30))
    heads = np.array([leaf.node.heads for leaf in picture.graph.leaves if isinstance(leaf.node, Arrow)])
    near, far = picture.viewports[0].complex_to_screen(banks).imag
    assert len(heads) == 3 and near < heads.imag.min() and heads.imag.max() < far


def test_vehicle_is_short_beside_its_trip_and_noted_as_enlarged(load_lines):
    car = 'car = { part = "block", on = "floor", speed = 30, acceleration = 0 }'
    (variant,) = solve_variants(load_lines(car, "duration = 10"))
    assert variant.visuals.bodies[0].shape.extent < 300 / 4
    assert variant.visuals.has_enlarged_bodies


@mark.parametrize(("formula", "is_length"), [("flight_time", False), ("range", True)])
def test_cannon_marks_follow_the_find(load_lines, formula, is_length):
    (variant,) = solve_variants(load_lines("speed = 30", "[find]", f'q = "{formula}"', system="cannon"))
    specs = variant.clip.system_defaults.marks
    assert [is_measurement_relevant(variant, spec) for spec in specs] == [is_length] * 2
    assert ("find.q" in collect_anchors(variant)) is not is_length
