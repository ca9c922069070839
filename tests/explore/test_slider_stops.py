"""The stops of a slider page: their values, their limits and their text."""

import base64
import json
import math
import zlib
from pathlib import Path

import pytest
from lxml import html

from helpers import run_cli
from mechanim.clip.loader import load_clip
from mechanim.explore.stops import MAX_STOP_COUNT, build_stop_grid, share_stop_limit

SLED = Path(__file__).parent / "sled.toml"
CANNON = 'system = "cannon"\nphysics = { speed = 20, angle = 37 }\n'
FINE_RANGES = "[vary]\nspeed = { from = 1, to = 1e6, step = 0.001 }\nangle = { from = 10, to = 80, step = 1 }"


def read_problem(page_path, index=0):
    content = html.parse(page_path).getroot().get_element_by_id(f"problem-{index}").text
    return json.loads(zlib.decompress(base64.b64decode(content)))


def test_a_list_is_sorted_by_size_and_starts_at_the_value_of_the_file(write_file):
    clip = load_clip(write_file(CANNON + 'vary.speed = ["90 km/h", "19 m/s", "36 km/h"]'))
    (slider,) = build_stop_grid(clip, 10).sliders
    assert (slider.values, slider.initial_index) == (["36 km/h", "19 m/s", "90 km/h"], 1)


def test_subsampled_sliders_keep_their_ends_and_the_value_of_the_file(write_file):
    speed, angle = build_stop_grid(load_clip(write_file(CANNON + FINE_RANGES)), 25).sliders
    assert angle.texts == ["10°", "28°", "37°", "62°", "80°"]
    assert [float(speed.values[index]) for index in (0, speed.initial_index, -1)] == [1, 20, 1e6]


def test_a_range_with_no_stops_left_gets_no_slider(write_file):
    grid = build_stop_grid(load_clip(write_file(CANNON + FINE_RANGES)), 3)
    assert [slider.name for slider in grid.sliders] == ["speed"]


def test_problems_share_the_limit_and_a_small_one_keeps_all_stops(write_file):
    large, small = (load_clip(write_file(CANNON + text)) for text in (FINE_RANGES, "vary.speed = [10, 20]"))
    share = (MAX_STOP_COUNT - 2) // 2
    assert share_stop_limit({"a": large, "b": small, "c": large}) == {"a": share, "b": 2, "c": share}


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (CANNON + FINE_RANGES, (), "71 of angle), and the limit is 500"),
        (CANNON + FINE_RANGES, ("--stops", "501"), "--stops: this is 501, and the limit is 500"),
        (CANNON, (), "vary: this is missing"),
        (CANNON + "vary.speed = [10, 20]", ("-o", "page.pdf"), "page.pdf must end in .html"),
        ('assume = ["speed > 15 m/s"]\n' + CANNON + "vary.speed = [5, 10]", (), "no slider stop is valid"),
        ('title = "A shot at 20 m/s"\n' + CANNON + "vary.speed = [10, 20]", (), '"20 m/s" is typed here'),
    ],
)
def test_an_impossible_page_is_refused(write_file, tmp_path, text, flags, expected):
    assert expected in run_cli("explore", write_file(text), "-o", tmp_path / "page.html", *flags, status=2)
    assert not list(tmp_path.glob("page.*"))


@pytest.mark.slow
def test_a_particle_group_is_refused(write_file):
    path = write_file(
        '[[clips]]\nuse = "bouncing_balls_gas"\nphysics.duration = 0.1\nvary.restitution = [0.9, 1]'
    )
    message = run_cli("explore", path, "-o", path.with_suffix(".html"), status=2)
    assert "cannot show a group of particles" in message


@pytest.mark.slow
def test_each_stop_has_the_answer_of_the_closed_form_or_its_reason(tmp_path):
    run_cli("explore", SLED, "-o", tmp_path / "sled.html")
    problem = read_problem(tmp_path / "sled.html")
    assert problem["initialIndices"] == [1, 0]
    cases = [(theta, mu) for theta in (15, 30, 45) for mu in (0.2, 0.4)]
    for (theta, mu), stop in zip(cases, problem["stops"], strict=True):
        acceleration = 9.81 * (math.sin(math.radians(theta)) - mu * math.cos(math.radians(theta)))
        if acceleration < 0:
            assert '"a > 0" is false' in stop["reason"]
            continue
        assert f"<b>{acceleration:#.3g}\u00a0m/s²</b>" in stop["answers"]
        assert f"slope of {theta}°, with a coefficient of {mu:.2f}." in stop["statement"]


@pytest.mark.slow
def test_a_slider_for_a_direction_does_not_take_the_symbol_of_another_angle(write_file, tmp_path):
    path = write_file('[[clips]]\nuse = "two_cables"\nvary."left.direction" = [145, 160]')
    run_cli("explore", path, "-o", tmp_path / "page.html")
    problem = read_problem(tmp_path / "page.html")
    assert problem["sliders"][0]["label"] == "left direction"
    assert problem["isStatic"]
