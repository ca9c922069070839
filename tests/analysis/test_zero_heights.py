"""Bars, readouts and graphs measure potential energy from each body's lowest position."""

import math

import numpy as np
import pytest

from mechanim.analysis.diagrams.bar_sets import build_bar_sets
from mechanim.analysis.diagrams.printed_sums import round_addends
from mechanim.analysis.series import build_sources
from mechanim.analysis.timeline import plan_timeline
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.text.numbers import NumberStyle

LAUNCHER = """ball = { part = "ball", mass = 0.1 }
spring = { part = "spring", ends = ["floor", "ball"], stiffness = 400, stretch = -0.1, attached = false }
duration = 0.5
"""
HOOP = 'hoop = { part = "wheel", mass = 2, radius = 0.5, hollow = true, on = "floor", speed = 3 }\n'
RAMP = """ramp = { part = "incline", angle = 30 }
disk = { part = "wheel", mass = 2, radius = 0.1, on = "ramp" }
until = "disk.distance = 2 m"
"""
PENDULUM = """bob = { part = "ball", mass = 1 }
cord = { part = "rope", ends = ["ceiling", "bob"], length = 2, swing = 60 }
duration = 1.1
"""
DROP = 'ball = { part = "ball", mass = 1, height = 20 }\nuntil = "ball.y = 5 m"\n'


def solve_bars(tmp_path, text):
    path = tmp_path / "clip.toml"
    path.write_text(f'system = "mechanism"\n[physics]\n{text}')
    (variant,) = solve_variants(load_clip(path))
    timeline = plan_timeline(variant.lab_trajectory, variant.clip.playback, 15)
    (bars,) = build_bar_sets("energy", variant, timeline)
    return variant, {label.text: values.frames for label, values, _ in bars.rows}


@pytest.mark.parametrize(
    ("text", "expected_total"),
    [
        (LAUNCHER, 400 * 0.1**2 / 2),
        (HOOP, 2 * 3**2),
        (RAMP, 2 * 9.81 * 2 * math.sin(math.pi / 6)),
        (RAMP + '[find]\nloss = "initial.energy - final.energy"', 2 * 9.81),
        (PENDULUM, 9.81 * 2 * (1 - math.cos(math.pi / 3))),
        (DROP, 9.81 * 20),
    ],
    ids=["launcher", "hoop", "ramp", "difference", "pendulum", "given_height"],
)
def test_bars_and_readout_have_the_textbook_total(tmp_path, text, expected_total):
    variant, bars = solve_bars(tmp_path, text)
    (source,) = build_sources("energy", "show.readouts", [variant])
    assert sum(bars.values()) == pytest.approx(expected_total, rel=1e-6)
    assert source.compute_values(np.zeros(1)) == pytest.approx(expected_total, rel=1e-6)


def test_constant_potential_energy_has_no_bar(tmp_path):
    assert list(solve_bars(tmp_path, HOOP)[1]) == ["Translation", "Rotation"]


@pytest.mark.parametrize(
    "table",
    [
        '[find]\nU = "initial.hoop.potential_energy"',
        "[show]\naxes = true",
        '[show]\ngraphs = [{ y = "=energy / 2" }]',
    ],
)
def test_explicit_zero_is_y_0(tmp_path, table):
    assert solve_bars(tmp_path, HOOP + table)[1]["Potential"] == pytest.approx(2 * 9.81 * 0.5)


def test_printed_bars_add_up_to_a_total_that_is_a_rounding_tie():
    number_format = NumberStyle().create_fixed_format(1.125, "J")
    rounded = round_addends(np.array([[0, 1.125], [0.4, 0.725]]), number_format)
    assert rounded.sum(axis=1) == pytest.approx(float(number_format.format_digits(1.125)))
