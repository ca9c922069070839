"""Scale invariance of each system's results, from nuclear to galactic lengths."""

import pytest
from pytest import approx

from mechanim.clip.loader import build_clip
from mechanim.picture import build_picture
from mechanim_physics import solve
from picture_checks import assert_no_overlaps


def build_problems(length, mass, speed):
    gravity, stiffness = speed**2 / length, mass * (speed / length) ** 2

    def make_ball(mass_factor, x, y, vx):
        return {
            "mass": mass_factor * mass,
            "radius": length / 4,
            "position": [x * length, y * length],
            "velocity": vx * speed,
        }

    pair, box = [make_ball(1, 1, 2, 3), make_ball(2, 4, 2.2, -1)], {"width": 8 * length, "height": 4 * length}
    cannon_keys = {
        "speed": speed,
        "gravity": gravity,
        "height": length,
        "ball": {"mass": mass, "diameter": length / 20},
    }
    bullet = {"mass": mass, "radius": length, "speed": speed}
    return {
        "puck": (
            "puck_stick",
            {"puck": {"mass": mass, "speed": speed}, "stick": {"mass": mass, "length": length}},
        ),
        "vacuum": ("cannon", cannon_keys),
        "linear air": ("cannon", cannon_keys | {"air": {"rate": speed / length}}),
        "spring": ("spring_collision", {"stiffness": 1e4 * stiffness, "a": pair[0], "b": pair[1]}),
        "space": ("bouncing_balls", {"box": False, "balls": pair}),
        "sticking": ("bouncing_balls", {"box": False, "restitution": 0, "balls": pair}),
        "box": (
            "bouncing_balls",
            {
                "box": box,
                "gravity": gravity,
                "restitution": 0.5,
                "balls": pair,
                "duration": 9 * length / speed,
            },
        ),
        "bullets": (
            "bullets",
            {
                "pieces": 1,
                "stiffness": 1e2 * stiffness,
                "left": bullet,
                "right": bullet,
                "duration": 9 * length / speed,
            },
        ),
    }


SCALES = {"nuclei": (1e-15, 1.67e-27, 2e7), "stars": (7e8, 2e30, 3e5), "galaxies": (3e20, 1e42, 1e5)}


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("name", build_problems(1, 1, 1))
def test_results_are_scale_invariant(name, scale, tmp_path):
    (system, unit_keys), (_, scaled_keys) = (
        build_problems(1, 1, 1)[name],
        build_problems(*SCALES[scale])[name],
    )
    length, _, speed = SCALES[scale]
    expected, actual = solve(system, **unit_keys), solve(system, **scaled_keys)
    assert actual.velocities[-1] / speed == approx(expected.velocities[-1], abs=1e-3)
    assert actual.events[0].time * speed / length == approx(expected.events[0].time)
    tree = {"system": system, "physics": scaled_keys, "show": {"readouts": ["time"]}}
    assert_no_overlaps(build_picture(build_clip(tree, tmp_path / "clip.toml"), (854, 480)))
