import pytest

from mechanim.text.numbers import NumberStyle


@pytest.mark.parametrize("relative_error", [-1e-12, 0, 1e-12])
@pytest.mark.parametrize(
    ("value", "expected"), [(4.905, "4.91"), (-2.125, "−2.13"), (49.05, "49.1"), (4.9049, "4.90")]
)
def test_a_tie_rounds_away_from_zero_whatever_the_solvers_error(value, expected, relative_error):
    style, computed = NumberStyle(), value * (1 + relative_error)
    assert style.format_si_value(computed, "") == expected
    assert style.create_fixed_format(abs(value), "").format_digits(computed) == expected
