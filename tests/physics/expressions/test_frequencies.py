"""Conversion between Hz, revolutions and radians in keys, formulas and labels."""

import math

import pytest
from pytest import approx

from mechanim.analysis.labels import build_caption
from mechanim.analysis.variants import solve_variants
from mechanim.analysis.worked_solution import build_worked_solution
from mechanim_physics import InputError, find_system, solve
from mechanim_physics.problems.problem import Problem
from mechanim_physics.schema.field_types import NumberField

FIVE_HERTZ = ["5 Hz", "5 rev/s", "300 rpm", "5 cycles/s", "= 1 / 0.2 s"]
OMEGA = 10 * math.pi
DISK = {"part": "wheel", "radius": 0.5, "hinge": "center"}


def evaluate_formula(text, **given):
    return Problem(find_system("cannon"), {}, {"r": "2 m", "m": "3 kg", **given}).parse_formula(text)


@pytest.mark.parametrize("frequency", FIVE_HERTZ)
@pytest.mark.parametrize(
    "formula", ["f", "2 * pi * f", "f * pi * 2", "6.2832 * f", "2 * f - f", "f + 0 rad/s"]
)
def test_frequency_sets_a_spin(frequency, formula):
    problem = Problem(find_system("mechanism"), {"disk": {**DISK, "spin": f"= {formula}"}}, {"f": frequency})
    assert problem.initial_parameters.parts["disk"].spin == approx(OMEGA, rel=1e-5)


@pytest.mark.parametrize("frequency", FIVE_HERTZ)
@pytest.mark.parametrize(
    ("text", "expected", "unit"),
    [
        ("1 / f", 0.2, "s"),
        ("f^-1", 0.2, "s"),
        ("10 / f", 2, "s"),
        ("1 / (2 * f - f)", 0.2, "s"),
        ("2 * pi * f", OMEGA, "rad/s"),
        ("2 * pi * r * f", 2 * OMEGA, "m/s"),
        ("4 * pi^2 * m * r * f^2", 6 * OMEGA**2, "N"),
        ("m * (2 * pi * f)^2 * r", 6 * OMEGA**2, "N"),
        ("sin(2 * pi * f * 0.01 s + 0.5 rad)", math.sin(OMEGA / 100 + 0.5), ""),
    ],
)
def test_formula_of_a_frequency_does_not_depend_on_its_unit(frequency, text, expected, unit):
    assert evaluate_formula(text, f=frequency) == (approx(expected), unit)


@pytest.mark.parametrize("spin", ["300 rpm", f"{OMEGA} rad/s"])
@pytest.mark.parametrize(
    ("text", "expected", "unit"),
    [
        ("r * w", 2 * OMEGA, "m/s"),
        ("2 * pi / w", 0.2, "s"),
        ("1 / w * 2 * pi", 0.2, "s"),
        ("w / (2 * pi)", 5, "Hz"),
        ("w * 2 s / (2 * pi)", 10, ""),
        ("4 * r / r / w", 4 / OMEGA, "s"),
        ("90° / w", 0.05, "s"),
        ("0.5 * rho * pi * r^5 * w^2", 16 * math.pi * OMEGA**2, "J"),
    ],
)
def test_formula_of_an_angular_speed_does_not_depend_on_its_unit(spin, text, expected, unit):
    assert evaluate_formula(text, w=spin, rho="1 kg/m^3") == (approx(expected), unit)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 * pi * n / 60", "Leave out the 60"),
        ("60 / n", "Leave out the 60"),
        ("n * pi / 30", "ambiguous"),
        ("2 * pi * r * density * r^2 * n", "ambiguous"),
    ],
)
def test_second_conversion_of_rpm_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        evaluate_formula(text, n="300 rpm", density="1 kg/m")


@pytest.mark.parametrize(
    ("text", "unit", "expected"), [("5 Hz", "rad/s", OMEGA), ("300 rpm", "Hz", 5), ("2 Hz/s", "rpm/s", 120)]
)
def test_key_converts_between_hertz_and_revolutions(text, unit, expected):
    assert NumberField("", unit, 0, 1e6).parse_value(text) == approx(expected)


@pytest.mark.parametrize(
    "condition", ["final.disk.spin = f", "f = final.disk.spin", "final.disk.spin = 5 Hz", "1 / T = n"]
)
def test_condition_compares_a_spin_with_a_frequency(condition):
    given = {"f": "5 Hz", "n": "300 rpm", "T": "? near 1 s"}
    trajectory = solve(
        "mechanism", disk={**DISK, "spin": "= 2 * pi / T"}, duration=0.01, given=given, so_that=condition
    )
    assert trajectory.results["T"] == approx(0.2)


@pytest.mark.parametrize(
    ("given", "spin", "label", "expected"),
    [
        ("", "? Hz", "{disk.spin}", "5 Hz"),
        ("given.f = '? Hz'", "= f", "{f}", "5 Hz"),
        ("given.f = '?'", "= 2 * pi * f", "{f}", "5 1/s"),
        ("style.units = ['Hz']", "?", "{final.disk.spin}", "5 Hz"),
    ],
)
def test_label_shows_a_spin_as_a_frequency(make_clip, given, spin, label, expected):
    text = f"""{given}
        labels.note = "{label}"
        physics.disk = {{part = "wheel", hinge = "center", spin = "{spin}"}}
        physics.so_that = "final.disk.spin = 300 rpm"
        physics.duration = 0.01
    """
    clip = make_clip("mechanism", text)
    assert build_caption(clip, clip.compute_solution(), "note").plain_text.replace("\u00a0", " ") == expected


def test_worked_step_substitutes_revolutions_where_it_counts_them(make_clip):
    text = 'given.f = "300 rpm"\nsolution = [{formula = "T = 1 / f"}, {formula = "v = f * 2 m"}]'
    period, speed = (
        str(step) for step in build_worked_solution(solve_variants(make_clip("cannon", text))[0])
    )
    assert "rev/s" in period and "0.2" in period
    assert "rad/s" in speed and "62.8" in speed
