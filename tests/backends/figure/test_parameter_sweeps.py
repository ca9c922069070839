"""A figure is continuous in its parameters, and its arrows stay proportional to the values."""

import math

import numpy as np
import pytest

from mechanim import Figure
from mechanim.graphics.annotations.obstacles import Obstacle, ObstacleSet


def get_centers(group):
    """Return the center of each visible arrow and label, by its id."""
    return {
        name: member.get_center()
        for name, member in group.list_members().items()
        if name.startswith(("arrows/", "labels/", "free_body.crate/crate."))
        and "_friction_symbol" not in name
        and len(member.get_all_points())
    }


def measure_arrow(member):
    points = member.submobjects[0].points
    return np.linalg.norm(points[:, None] - points, axis=-1).max()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("theta", np.radians(np.linspace(30, 45, 11))),
        pytest.param("theta", np.radians(np.linspace(30, 5, 101)), marks=pytest.mark.slow),
        pytest.param("mu", np.linspace(0.2, 0, 21), marks=pytest.mark.slow),
        pytest.param("m", np.linspace(4, 9, 21), marks=pytest.mark.slow),
    ],
)
def test_arrows_and_labels_do_not_jump(crate_source, name, values):
    figure = Figure(crate_source)
    diagram = figure.get_free_body_diagram("crate")
    figure.time.set_value(0.3)
    previous = get_centers(figure) | get_centers(diagram)
    assert len(previous) > 15
    for value in values[1:]:
        figure.get_parameter(name).set_value(value)
        centers = get_centers(figure) | get_centers(diagram)
        steps = {key: np.linalg.norm(centers[key] - previous[key]) for key in centers.keys() & previous}
        assert max(steps.values()) < 0.3, (value, max(steps, key=steps.get))
        previous = centers


@pytest.mark.slow
def test_friction_label_leaves_a_flat_ramp(crate_source):
    figure = Figure(crate_source)
    figure.get_parameter("theta").set_value(math.radians(6))
    assert figure.get_label("crate.friction").get_top()[1] < figure.coords_to_point(0, 0)[1]


def test_figure_at_rest_gains_a_proportional_acceleration(crate_source):
    figure = Figure(crate_source, given={"theta": "5°"}, show={"vectors": ["acceleration"]})
    ratios = []
    for angle in map(math.radians, (25, 35)):
        figure.get_parameter("theta").set_value(angle)
        expected = 9.8 * (math.sin(angle) - 0.2 * math.cos(angle))
        assert figure.get_value("crate.acceleration") == pytest.approx(expected)
        ratios.append(measure_arrow(figure.get_vector("crate", "acceleration")) / expected)
    assert ratios[0] == pytest.approx(ratios[1], rel=0.01)
    assert figure.duration == 2


def test_diagram_covers_the_range_of_the_mass(crate_source):
    figure = Figure(crate_source, ranges={"m": (4, 12)}, show={"vectors": []})
    diagram = figure.get_free_body_diagram("crate")
    length = measure_arrow(diagram.get_force("gravity"))
    figure.get_parameter("m").set_value(12)
    assert measure_arrow(diagram.get_force("gravity")) == pytest.approx(3 * length, rel=0.01)


def test_displacement_is_zero_at_contact_and_clears_the_obstacle():
    gaps = np.array([0.1, 0.0, -0.05, -0.2])
    obstacles = ObstacleSet(len(gaps))
    obstacles.add_obstacles([Obstacle(0j, 1 + 1j)])
    displacements = obstacles.compute_displacements(1.5 + gaps + 0j, 0.5 + 0.2j)
    assert displacements == pytest.approx([0, 0, 0.05, 0.2], abs=1e-4)
