"""The Scenes in scenes/figures."""

import math
from itertools import combinations

import numpy as np
import pytest
from manim import DL, UR, Dot
from mechanim.scenes.figures.data_on_a_graph import DataOnAGraph, fit_terminal_speed, read_points
from mechanim.scenes.figures.earth_and_moon import EarthAndMoon
from mechanim.scenes.figures.rewound_collision import RewoundCollision
from mechanim.scenes.figures.tilting_ramp import TiltingRamp

from mechanim import Figure
from mechanim.backends.manim.members.figure_panels import GraphPanel


def run_scene(scene_class, mobject_type=Figure):
    """Return the mobjects of `mobject_type` that the Scene ends with."""
    scene = scene_class(skip_animations=True)
    scene.construct()
    return [member for member in scene.get_mobject_family_members() if isinstance(member, mobject_type)]


@pytest.mark.slow
def test_ramp_ends_with_a_sliding_crate():
    (figure,) = run_scene(TiltingRamp)
    angle = figure.get_value("theta")
    assert math.tan(angle) == pytest.approx(0.6, abs=0.002)
    expected = 9.81 * (math.sin(angle) - 0.45 * math.cos(angle)) * figure.duration
    assert figure.get_value("crate.speed") == pytest.approx(expected, rel=2e-3)


@pytest.mark.slow
def test_pendulums_have_the_stated_ratio_of_periods():
    earth, moon = run_scene(EarthAndMoon)
    earth.time.set_value(moon.time.get_value() * math.sqrt(1.62 / 9.81))
    assert moon.time.get_value() == 6
    assert earth.get_value("bob.x") == pytest.approx(moon.get_value("bob.x"))


@pytest.mark.slow
def test_puck_stops_only_in_the_elastic_collision():
    (figure,) = run_scene(RewoundCollision)
    assert figure.get_value("puck.speed") == pytest.approx(3 * (1 - 1.2 / 2), rel=1e-3)
    figure.get_parameter("restitution").set_value(1)
    assert figure.get_value("puck.speed") == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("ranges", [None, {"restitution": (0.2, 1)}])
def test_bar_names_do_not_overlap_when_a_parameter_adds_a_bar(ranges):
    figure = Figure("puck_stick_elastic", ranges=ranges)
    bars = figure.get_bars("energy", width=5.6, height=6)
    figure.get_parameter("restitution").set_value(0.2)
    names = [
        leaf
        for leaf in bars.family_members_with_points()
        if leaf.get_fill_opacity() and leaf.get_fill_color().to_hex() == figure.theme.quiet_text.upper()
    ]
    assert len(names) >= 3
    for first, second in combinations(names, 2):
        gaps = np.maximum(
            first.get_corner(DL) - second.get_corner(UR), second.get_corner(DL) - first.get_corner(UR)
        )
        assert gaps[:2].max() > 0


@pytest.mark.slow
def test_points_of_another_file_stay_at_their_values(write_file):
    rows = [(time, 8 * math.tanh(9.81 * time / 8)) for time in (0.5, 1, 2, 3)]
    path = write_file("".join(f"{time},{speed}\n" for time, speed in rows), "fall.csv")
    scene_class = type("Measured", (DataOnAGraph,), {"csv_path": path, "mass": 0.06})
    figure, graph, *dots = run_scene(scene_class, Figure | GraphPanel | Dot)
    assert figure.get_value("ball.speed") == pytest.approx(rows[-1][1], rel=1e-5)
    assert np.array([dot.get_center() for dot in dots]) == pytest.approx(graph.c2p(*np.transpose(rows)))


def test_sample_file_is_described_as_computed():
    note, points = read_points(DataOnAGraph.csv_path)
    assert "not measured" in note
    assert fit_terminal_speed(points) == pytest.approx(2.4, abs=0.05)


@pytest.mark.parametrize(
    "text",
    [
        "0.1,1.5\n0.2,2\n",
        "\ufefft (s),v (m/s),trial\r\n0,,1\r\n0.1,-1.5,1\r\n0.2,-2,1\r\n\r\n\r\n",
        "Zeit;Tempo\n0,1;1,5\n0,2;2\n\n\n",
        '"t","v"\n"0,1","1,5"\n"0,2","2"\n',
        "mass A\nt\tv\n1.0E-1\t1.5\n2.0E-1\t2\n",
    ],
)
def test_exported_files_give_the_same_points(tmp_path, text):
    (path := tmp_path / "fall.csv").write_bytes(text.encode())
    note, points = read_points(path)
    assert (note, points.tolist()) == ("Points from fall.csv", [[0.1, 1.5], [0.2, 2]])


def test_file_without_points_is_refused(write_file):
    with pytest.raises(SystemExit, match=r"fall\.csv needs at least 2 rows"):
        read_points(write_file("t,v\n", "fall.csv"))
