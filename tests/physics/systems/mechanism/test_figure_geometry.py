"""Geometric properties of a mechanism's figure. Points and vectors are x + iy, in meters."""

import cmath
import math

import pytest
from pytest import approx

from helpers import solve_with_visuals


def solve_figure(duration=0.2, **parts):
    """Return the trajectory as it is drawn, the bodies' shapes by name, and the annotation anchors by key."""
    trajectory, visuals = solve_with_visuals("mechanism", **parts, duration=duration)
    shapes = {
        body.name: appearance.shape
        for body, appearance in zip(trajectory.bodies, visuals.bodies, strict=True)
    }
    return (
        visuals.apply_display_transform(trajectory),
        shapes,
        {anchor.key: anchor for anchor in visuals.annotation_anchors},
    )


def get_center(figure, name):
    return figure.positions[0, figure.index(name)] @ (1, 1j, 0)


def get_extent(figure, shapes, name, direction):
    """Return the minimum and the maximum of the initial outline of `name` along the unit `direction`."""
    index = figure.index(name)
    shape = shapes[name]
    corners = get_center(figure, name) + shape.vertices @ (1, 1j) * cmath.exp(1j * figure.angles[0, index])
    projections = (corners / direction).real
    return projections.min() - shape.corner_radius, projections.max() + shape.corner_radius


def solve_loaded_rod(angle, look="person", hinge=0):
    return solve_figure(
        rod={"part": "rod", "length": 2, "hinge": hinge, "angle": angle},
        load={"part": "block", "fixed_to": "rod", "at": 1.5, "look": look},
    )


@pytest.mark.parametrize("ends", [["shell", "piece"], ["piece", "shell"]])
@pytest.mark.parametrize("direction", [0, 90, 200])
def test_explosion_ends_are_drawn_in_the_order_in_which_they_separate(ends, direction):
    figure, *_ = solve_figure(
        shell={"part": "block", "height": 5, "look": "crate"},
        piece={"part": "block", "look": "crate"},
        charge={"part": "explosion", "ends": ends, "energy": 4, "when": 0.1, "direction": direction},
    )
    first, second = map(figure.index, ends)
    unit_vector = cmath.rect(1, math.radians(direction))
    offset = get_center(figure, ends[1]) - get_center(figure, ends[0])
    assert offset / abs(offset) == approx(unit_vector)
    # v = √(2 E / μ), with μ = 0.5 kg
    assert (figure.velocities[-1, second] - figure.velocities[-1, first]) @ (1, 1j, 0) == approx(
        4 * unit_vector
    )


@pytest.mark.parametrize("masses", [(1, 2), (3, 1)])
@pytest.mark.parametrize("pulley_keys", [{}, {"mass": 2, "radius": 0.1}])
def test_atwood_blocks_start_level_and_stay_below_the_pulley(masses, pulley_keys):
    figure, shapes, _ = solve_figure(
        left={"part": "block", "mass": masses[0]},
        right={"part": "block", "mass": masses[1]},
        pulley={"part": "pulley", **pulley_keys},
        rope={"part": "rope", "ends": ["left", "right"], "over": ["pulley"]},
        duration=0.5,
    )
    assert get_center(figure, "left").imag == approx(get_center(figure, "right").imag)
    pulley_bottom, _ = get_extent(figure, shapes, "pulley", 1j)
    for name in ("left", "right"):
        heights = figure.positions[:, figure.index(name), 1]
        _, top = get_extent(figure, shapes, name, 1j)
        assert top + heights.max() - heights[0] < pulley_bottom


@pytest.mark.parametrize("angle", [0, 30, -20, 150])
def test_person_on_a_rod_starts_upright_above_the_attachment_point(angle):
    figure, shapes, _ = solve_loaded_rod(angle)
    attachment_point = cmath.rect(1.5, math.radians(angle))
    bottom, _ = get_extent(figure, shapes, "load", 1j)
    rod_radius = shapes["rod"].corner_radius
    assert figure.angles[0, figure.index("load")] == approx(0)
    assert get_center(figure, "load").real == approx(attachment_point.real)
    assert bottom == approx(attachment_point.imag + rod_radius)


@pytest.mark.parametrize("angle", [0, 30, -20, 150])
def test_dimension_lines_of_a_rod_are_parallel_to_it_and_have_the_stated_lengths(angle):
    *_, anchors = solve_loaded_rod(angle)
    axis = cmath.rect(1, math.radians(angle))
    for key, length in (("rod.length", 2), ("load.at", 1.5)):
        dimension = anchors[key]
        assert (dimension.start, dimension.end) == approx((0, length * axis))
        assert abs((dimension.offset_direction / axis).imag) == approx(1)
        assert (dimension.offset_direction / axis).real == approx(0)


@pytest.mark.parametrize("look", ["barrel", "crate", "person"])
@pytest.mark.parametrize("hinge", [0, 1])  # the dimensions are under a swinging rod, and above a seesaw
def test_dimension_lines_of_a_horizontal_rod_do_not_overlap_its_load(look, hinge):
    figure, shapes, anchors = solve_loaded_rod(0, look, hinge)
    for key in ("rod.length", "load.at"):
        dimension = anchors[key]
        extents = [
            get_extent(figure, shapes, name, dimension.offset_direction)[1] for name in ("rod", "load")
        ]
        assert (dimension.start / dimension.offset_direction).real + dimension.clearance == approx(
            max(extents)
        )


@pytest.mark.parametrize(
    ("surface", "surface_keys", "slope"),
    [
        ("floor", {"speed": 2}, 0),
        ("floor", {"speed": -2}, 0),
        ("table", {}, 0),
        ("incline", {"angle": 30}, 30),
        ("incline", {"angle": 30, "rises": "left"}, -30),
    ],
)
def test_surface_labels_are_below_the_surface_and_body_labels_above_it(surface, surface_keys, slope):
    *_, anchors = solve_figure(
        ground={"part": surface, "friction": 0.3, **surface_keys},
        crate={"part": "block", "on": "ground", "speed": 1},
    )
    normal = 1j * cmath.rect(1, math.radians(slope))
    assert anchors["crate.speed"].offset_direction == approx(normal)
    for key in {"friction", "speed"} & {"friction", *surface_keys}:
        assert anchors[f"ground.{key}"].offset_direction == approx(-normal)
