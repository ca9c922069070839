"""The accepted and the rejected spellings of units."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError, find_system, solve
from mechanim_physics.problems.problem import Problem
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.units.catalog import find_unit, get_pint_names

FOOT_POUND = 0.3048 * 0.45359237 * 9.80665  # J


def parse_key(text, unit):
    return NumberField("", unit, -math.inf, math.inf).parse_value(text)


def evaluate_formula(text, **given):
    return Problem(find_system("cannon"), {}, given).parse_formula(text)


SPELLINGS = [
    ("m", 2 * 6.371e6, ["2 R_E", "2 R_earth", "2 R_Earth", "2 R⊕", "2 R_⊕"]),
    ("kg", 3 * 5.972e24, ["3 M_E", "3 m_E", "3 M_earth", "3 M⊕"]),
    ("kg", 2 * 1.989e30, ["2 M_sun", "2 M_Sun", "2 M☉", "2 M_⊙"]),
    ("kg", 9.1093837e-31, ["1 m_e"]),
    ("J", 250 * 4184, ["250 Cal", "250 Calories", "250 kcal", "250 Kcal", "250000 cal"]),
    (
        "N·m",
        10,
        ["10 Nm", "10 N-m", "10 N∙m", "10 N•m", "10 N m", "0.01 kNm", "1000 Ncm", "10 newton-meters"],
    ),
    ("N·m", 10 * FOOT_POUND, ["10 ft-lb", "10 lb-ft", "10 ft·lb", "10 ft-lbs", "10 ftlb", "120 in-lb"]),
    ("W", FOOT_POUND, ["1 ft-lb/s"]),
    ("kg/s", 3, ["3 Ns/m", "3 N-s/m", "3 N∙s/m", "3 Nsm⁻¹", "3 kgs⁻¹", "3 N s m⁻¹"]),
    ("kg·m/s", 3, ["3 Ns", "3 kgm/s", "3 kgms⁻¹", "3 kg-m/s"]),
    ("kg·m²/s", 3, ["3 Js", "3 Nms", "3 kgm²/s"]),
    ("N/m", 3, ["3 Nm⁻¹"]),
    ("m/s²", 3, ["3 Nkg⁻¹", "3 m s⁻²"]),
    ("rad/s", 4 * math.pi, ["120 r/min", "120 rev/min", "120 RPM", "2 r/s", "2 cycles/s"]),
    ("kg", 2e-3, ["2.00 × 10−3 kg", "2.00×10–3 kg", "2.00 x 10-3 kg", "2,00·10−3 kg", "2 × 10⁻³ kg"]),
    ("kg", 2e3, ["2 × 10³ kg", "2 x 10^3 kg", "2*10^3 kg"]),
    ("", 2e-3, ["2.00 × 10−3"]),
]


@pytest.mark.parametrize(("unit", "expected", "spellings"), SPELLINGS, ids=[row[2][0] for row in SPELLINGS])
def test_spelling_has_one_value_in_a_key_a_given_and_a_formula(unit, expected, spellings):
    for text in spellings:
        values = [
            parse_key(text, unit),
            evaluate_formula("q", q=text).expression,
            evaluate_formula(f"1 * {text}").expression,
        ]
        assert values == approx([expected] * 3, rel=1e-7, abs=0), text


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("10 NM", "N·m", 10),
        ("2 foot-pounds", "J", 2 * FOOT_POUND),
        ("2 solar masses", "kg", 2 * 1.989e30),
        ("1 light-year", "m", 299_792_458 * 365.25 * 86400),
        ("2 metric tons", "kg", 2000),
        ("3 meters per second squared", "m/s²", 3),
        ("60 r.p.m.", "rad/s", math.tau),
        ("2.00 × 10 −3 kg", "kg", 2e-3),
    ],
)
def test_key_accepts_a_spelling_of_several_words(text, unit, expected):
    assert parse_key(text, unit) == approx(expected)


@pytest.mark.parametrize(
    ("text", "unit", "message"),
    [
        ("2 r_e", "m", "R_E for the Earth"),
        ("2 M_e", "kg", "M_E for the Earth"),
        ("2 M_S", "kg", "M_sun or M_saturn"),
        ("2 M_P", "kg", "not a known unit"),
        ("250 CAL", "J", "kcal"),
        ("2 am", "m", "not a known unit"),
        ("2 point", "m", "not a known unit"),
        ("2 alpha", "", "not a known unit"),
        ("2.00 × 103 kg", "kg", r"Write 10\^3"),
    ],
)
def test_ambiguous_or_unlisted_unit_is_rejected(text, unit, message):
    with pytest.raises(InputError, match=message):
        parse_key(text, unit)
    with pytest.raises(InputError, match=message):
        evaluate_formula("q", q=text)


def test_every_listed_spelling_has_a_size():
    assert [name for name in get_pint_names() if not find_unit(name).size > 0] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [("5 kg-m", 3), ("2*10-3", 17), ("2 × 10 - 3", 17), ("1/2*10^3", 500), ("12e24 kg/M_E", 2)],
)
def test_arithmetic_is_not_parsed_as_a_unit_or_an_exponent(text, expected):
    assert evaluate_formula(text, m="2 kg", M_E="6e24 kg").expression == approx(expected)


def test_celsius_cannot_be_mixed_with_kelvin():
    assert evaluate_formula("T - 5 °C", T="20 °C") == (15, "°C")
    assert evaluate_formula("c * 2 kg * T", c="4186 J/(kg·°C)", T="20 ℃") == (approx(167_440), "J")
    with pytest.raises(InputError, match="Give it in K"):
        evaluate_formula("k * T", k="1.38e-23 J/K", T="20 °C")


@pytest.mark.parametrize("is_given", [False, True])
def test_unknown_force_in_pounds_is_shown_as_a_force(make_clip, is_given):
    given, size = ('given.F = "? lb"', "= F") if is_given else ("", "? lb")
    text = f"""{given}
        physics.box = {{part = "block", mass = "1 slug", on = "floor"}}
        physics.push = {{part = "force", on = "box", size = "{size}"}}
        physics.duration = 0.01
        physics.so_that = "initial.box.acceleration_x = 3 ft/s^2"
    """
    solution = make_clip("mechanism", text).compute_solution()
    assert solution.problem.unknowns[0].format_value(solution.unknown_values[0]) == "3\u00a0lb"
    assert [result.unit for result in solution.requested_results.values()] == ["N"]


def test_torque_in_a_condition_takes_a_hyphenated_unit():
    wheel = {"part": "wheel", "hinge": "center", "inertia": 2}
    motor = {"part": "torque", "on": "wheel", "size": "?"}
    trajectory = solve(
        "mechanism", wheel=wheel, motor=motor, duration=0.01, so_that="initial.wheel.torque = 10 ft-lb"
    )
    assert trajectory.results["motor.size"] == approx(10 * FOOT_POUND)
