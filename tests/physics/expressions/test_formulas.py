"""Formula parsing, unit checking and their error messages."""

import math
import random

import pytest
from pytest import approx

from mechanim_physics import InputError, find_system, solve
from mechanim_physics.problems.problem import Problem

GIVEN = {"m": "2 kg", "M": "3 kg", "θ": "30°", "W": "10 lb", "n": 3, "v₀": "= 2 * speed"}


def parse_formula(text):
    return Problem(find_system("cannon"), {"speed": 20, "gravity": 9.81}, GIVEN).parse_formula(text)


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("-2^2 + 2^3^2", 508, ""),
        ("2^-1 * (1 + +3) / -4", -0.5, ""),
        ("M - m", 1, "kg"),
        ("m * speed² / 2", 400, "J"),
        ("m × 9,8 meter/s^2", 19.6, "N"),
        ("sqrt(2 * 10 km / 5 s^2)", 4000**0.5, "m^0.5/s"),
        ("72 km/h + v0", 60, "m/s"),
        ("90° - θ", math.pi / 3, "rad"),
        ("sin(θ) + cos(pi/3) + ln(exp(1))", 2, ""),
        ("atan(1)", math.pi / 4, "rad"),
        ("60 rpm * 50 cm", math.pi, "m/s"),
        ("19.62 meter/s/gravity", 2, "s"),
        ("2 nm * 3 N + 1 Nm / 1e9", 7e-9, "J"),
        ("1 rev / 2 s", math.pi, "rad/s"),
        ("G * m * M / (1 km)^2", 6.6743e-11 * 6e-6, "N"),
        ("W + 1 N", 45.482216, "N"),
        ("W + m", 6.5359237, "kg"),
        ("speed^n / speed^2", 20, "m/s"),
    ],
)
def test_formula_evaluates_to_expected_value_and_unit(text, value, unit):
    assert parse_formula(text) == (approx(value), unit)


@pytest.mark.parametrize(
    ("text", "expected_message", "expected_span"),
    [
        ("m + speed", "a mass, and the second is a speed", "m + speed"),
        ("2 * sin(30)", "30°", "30"),
        ("θ + 10", "10°", "10"),
        ("sin(m)", "a mass, but sin needs an angle", "m"),
        ("0.5 m * speed^2", "both a unit and a given", "m"),
        ("2 speed", "put *", "2 speed"),
        ("m (1 + 2)", "put *", "m ("),
        ("sqr(4)", "Did you mean sqrt", "sqr("),
        ("sin θ", "brackets", "sin θ"),
        ("1 + rnage", "Did you mean range", "rnage"),
        ("ball.speed", "final.ball.speed", "ball.speed"),
        ("apx.ball.speed", "Did you mean apex", "apx.ball.speed"),
        ("apex.ball.sped", "Did you mean speed", "apex.ball.sped"),
        ("(1 + 2", "never closed", "("),
        ("1 + 2)", "never opened", ")"),
        ("1 * / 2", "missing", "/"),
        ("sqrt(-1)", "no value", "sqrt(-1)"),
        ("1 / 0", "divides by zero", "1 / 0"),
        ("2^m", "a power is a plain number", "m"),
        ("1,500 * m", "1500 or 1.500", "1,500"),
        ("__import__('os')", "no meaning", "'"),
    ],
)
def test_error_message_marks_the_offending_span(text, expected_message, expected_span):
    with pytest.raises(InputError) as error:
        parse_formula(text)
    message, formula_line, caret_line = str(error.value).split("\n")
    assert expected_message in message
    assert (
        "".join(character for character, mark in zip(formula_line, caret_line, strict=False) if mark == "^")
        == expected_span
    )


@pytest.mark.parametrize("text", ["(" * 21 + "1" + ")" * 21, "-" * 200 + "1", "1" * 501])
def test_formula_exceeding_size_limits_is_rejected(text):
    with pytest.raises(InputError, match="at most"):
        parse_formula(text)


def test_exponential_expansion_of_givens_is_rejected():
    given = {"a0": "= range", **{f"a{n + 1}": f"= a{n} + a{n}" for n in range(20)}}
    with pytest.raises(InputError, match="over 1000 parts"):
        solve("cannon", given=given)


TOKENS = [
    *"+-*/^()., °π=<?'",
    "m",
    "θ",
    "2",
    "0.5",
    "1e400",
    "kg",
    "sin",
    "sqrt(",
    "apex.",
    "ball.",
    "speed",
    "if",
    "t",
]


@pytest.mark.parametrize("seed", range(4))
def test_random_text_parses_or_raises_input_error(seed):
    rng = random.Random(seed)
    problem = Problem(find_system("cannon"), {}, GIVEN)
    accepted_count = 0
    for _ in range(1500):
        text = "".join(rng.choices(TOKENS, k=rng.randint(0, 7)))
        for parse in (problem.parse_formula, problem.parse_moment):
            try:
                accepted_count += bool(parse(text))
            except InputError as error:
                assert str(error)
    assert accepted_count > 50


@pytest.mark.parametrize("seed", range(4))
def test_operator_precedence_matches_arithmetic(seed):
    rng = random.Random(seed)

    def generate_random_sum(depth):
        """Return the value and the text of a random sum, with only the necessary parentheses."""
        total, text = 0, ""
        for _ in range(rng.randint(1, 3)):
            value, inner = (
                generate_random_sum(depth - 1) if depth else (digit := rng.randint(1, 9), str(digit))
            )
            sign, power, divisor = rng.choice("+-"), rng.randint(1, 2), rng.randint(1, 5)
            total += (-1 if sign == "-" else 1) * value**power / divisor
            text += f"{sign}{f'({inner})' if depth else inner}^{power}/{divisor}"
        return total, text

    for _ in range(30):
        value, text = generate_random_sum(1)
        assert parse_formula(text).expression == approx(value)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"speed": "= 2 * d", "given": {"d": "3 m"}}, "speed: this is a length, but speed needs m/s"),
        ({"angle": "= a", "given": {"a": 30}}, "angle: is a in degrees"),
        ({"speed": "= a", "given": {"a": "= b", "b": "= a"}}, "a needs b needs a"),
        ({"speed": "= range / 1 s"}, "speed: .*outcome of the run"),
        ({"speed": "= ball.mass / 1 kg * 1 m/s"}, "ball.mass, which the file leaves out"),
        ({"height": "= air.density * 1 m^4/kg", "air": {"altitude": 900}}, "air.density: .*Give it"),
        ({"given": {"a": "2 * 3"}}, "given.a: .*starts with ="),
        ({"given": {"t": "1 s"}, "moments": {"a": "t = 1 s"}}, "no given can have that name"),
        ({"given": {"sin": 1}}, "given.sin: .*already"),
        ({"moments": {"apex": 1}}, "moments.apex: .*already"),
        ({"moments": {"a": "b", "b": "t = a.time"}}, "circular"),
        ({"moments": {"a": "range = 3"}}, "nothing in .* changes"),
        ({"so_that": "range = 3"}, "so_that: .*no effect"),
        ({"speed": "?", "angle": "?", "so_that": "range = 3"}, "one condition"),
        ({"speed": "? kg", "so_that": "range = 3"}, "speed: .*m/s"),
        ({"speed": "= a * b", "so_that": "range = 3", "given": {"a": "?", "b": "?"}}, '"\\? kg"'),
    ],
)
def test_invalid_problem_statement_is_rejected(keys, message):
    with pytest.raises(InputError, match=message):
        solve("cannon", **keys)
