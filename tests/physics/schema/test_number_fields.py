"""Parsing and formatting of numbers with units."""

import math

import pytest
from pytest import approx

from mechanim.text.numbers import convert_to_display_unit, round_up
from mechanim_physics import InputError
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.number_format import format_quantity


def parse_number(raw_value, unit):
    return NumberField("", unit, -1e30, 1e30).parse_value(raw_value)


@pytest.mark.parametrize(
    ("unit", "value", "spellings"),
    [
        (
            "kg",
            1.5,
            [1.5, "1.5", "1,5 kg", "1.5kg", " 1500 g ", "1 500 g", "1\u202f500\u00a0g", "1.5 KG", "1500 G"],
        ),
        (
            "kg",
            1.5,
            ["1,50 Kg", "1.5e3 g", "1,5×10³ g", "1.5 x 10^3 grams", "1'500 g", "1,500.0 g", "1.500,0 g"],
        ),
        ("kg", 0.145, ["0,145 kg", ".145", "145 g", "１４５ g"]),
        ("kg", 1.5e6, ["1,500,000", "1.500.000 kg", "1500 tonnes"]),
        ("kg", 0.45359237, ["1 lb", "1 lbs", "16 oz"]),
        (
            "m/s",
            -20,
            [
                "−20",
                "–20 m/s",
                "-72 km/h",
                "- 72 KM/H",
                "-72 kmh",
                "-20 m s⁻¹",
                "-20 m·s^-1",
                "-20 ms-1",
                "-20 ms⁻¹",
            ],
        ),
        ("m/s", 0.44704, ["1 mph", "1 mile per hour"]),
        ("m/s²", 9.81, ["9.81 m/s²", "9,81 m/s^2", "9.81 m/s2", "9.81 m/s/s", "9.81 m/s**2", "9.81 N/kg"]),
        ("kg/m³", 1.225, ["1.225 kg/m³", "1.225 g/L"]),
        ("1/s", 0.25, ["0.25 1/s", "0.25/s", "0.25 s^-1", "15 per min"]),
        ("m", 0.002, ["2 mm", "2 MM", "2000 µm", "2000 μm", "0.2 cm"]),
        ("deg", 30, [30, "30", "30°", "30º", "30 Degrees", f"{math.pi / 6} rad"]),
        ("", 0.5, ["0,5", "50%", "50 %", "1/2"]),
        ("kg", 0.5, ["½ kg", "1/2 (kg)", "5×10^(-1) kg", "0.5 kgs"]),
        ("kg", 1500, ["1½ tonnes", "1 1/2 t", "1.5×10³ kg"]),
        ("kg", 1000, ["10³ kg", "10^3"]),
        ("deg", 45, ["π/4", "pi/4 rad", "0.125 rev"]),
        ("rad/s", 4 * math.pi, ["2 rev/s", "120 rpm", "4π rad/s"]),
        ("m/s²", 0.38 * 9.80665, ["0.38 g"]),
        ("N/m", 3, ["3 kg/(s²)", "3 (N/m)", "3 J/(m·m)"]),
        ("N/m", 5e7, ["50 MN/m", "50000 KN/M", "5e7 n/m"]),
    ],
)
def test_number_field_parses_common_notations(unit, value, spellings):
    assert [parse_number(raw_value, unit) for raw_value in spellings] == approx([value] * len(spellings))


@pytest.mark.parametrize(
    ("raw_value", "unit", "message"),
    [
        ("1,500 kg", "kg", "1500 or 1.500"),
        ("5 NM", "m", "nautical"),
        ("1 ton", "kg", "tonne or short_ton"),
        ("170 gr", "kg", "grain"),
        ("5 Mg", "kg", "typo for mg"),
        ("20 degC", "K", "like K"),
        ("3 dB", "", "plain number"),
        ("2 Mt", "kg", "tonne or m"),
        ("3 m", "kg", "like kg"),
        ("30 %", "deg", "like deg"),
        ("30°", "", "plain number"),
        ("9**9**9 kg", "kg", "not a known unit"),
        ("1 kg^999999", "kg", "not a known unit"),
        ("1 5 kg", "kg", "not a known unit"),
        ("5 ft 3 in", "m", "not a known unit"),
        ("1-2 m", "m", "not a known unit"),
        ("1.2.3", "m", "not a number"),
        ("", "m", "not a number"),
        ("1e999", "m", "out of range"),
        (10**400, "m", "out of range"),
        (math.inf, "m", "out of range"),
        (math.nan, "m", "not a number"),
        (True, "m", "not a number"),
        ([1], "m", "not a number"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_ambiguous_or_invalid_number_is_rejected(raw_value, unit, message):
    with pytest.raises(InputError, match=message):
        parse_number(raw_value, unit)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((40.7747, "m"), "40.8 m"),
        ((27.98, "m"), "28.0 m"),
        ((2.0, "kg"), "2 kg"),
        ((1234.5678, "m"), "1235 m"),
        ((99.96, "m"), "100 m"),
        ((-0.001, "m", ".2f"), "0.00 m"),
        ((-3.0, "m/s^2"), "−3 m/s²"),
        ((0.25, "1/s"), "0.25 1/s"),
        ((5e7, "N/m"), "5×10⁷ N/m"),
        ((45.0, "deg"), "45°"),
        ((20000.0, ""), "20\u202f000"),
        (convert_to_display_unit(0.002, "m"), "2 mm"),
        (convert_to_display_unit(45_900, "m"), "45.9 km"),
    ],
)
def test_format_quantity_rounds_and_formats_units(arguments, expected):
    assert format_quantity(*arguments).replace("\u00a0", " ") == expected


def test_round_up_returns_next_1_2_5_value():
    assert [round_up(value) for value in (0.011, 0.2, 0.21, 6, 1000)] == [0.02, 0.2, 0.5, 10, 1000]


def test_letter_case_disambiguates_a_unit():
    assert NumberField("", "T", 0, 1).parse_value("5 mT") == approx(0.005)


def test_point_before_three_digits_is_rejected_with_decimal_comma(make_clip):
    def parse_mass(raw_value):
        return make_clip(
            "cannon", f'physics.ball.mass = "{raw_value}"\nstyle.decimal_mark = ","'
        ).physics.ball.mass

    assert [parse_mass(raw_value) for raw_value in ("1,500 kg", "1.5 kg", "0.500 kg", "1.500,0 kg")] == [
        1.5,
        1.5,
        0.5,
        1500,
    ]
    with pytest.raises(InputError, match="1500 or 1,500"):
        parse_mass("1.500 kg")
