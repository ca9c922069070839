"""Without `duration`, a run that repeats or rests is extended until it contains every moment in use."""

import math

import pytest
from pytest import approx

from mechanim_physics import solve

# The period is 1 s and the amplitude is 0.1 m. The default duration is two periods.
OSCILLATOR = {
    "cart": {"part": "block", "on": "floor"},
    "spring": {
        "part": "spring",
        "ends": ["wall", "cart"],
        "stiffness": math.tau**2,
        "stretch": 0.1,
    },
}


@pytest.mark.parametrize(
    ("moment", "expected_time"),
    [
        pytest.param("turn_18", 9, id="event count"),
        pytest.param("cart.distance = 3.7 m", 9.25, id="condition"),
    ],
)
def test_periodic_run_is_extended_until_it_reaches_a_moment(moment, expected_time):
    trajectory = solve("mechanism", **OSCILLATOR, moments={"late": moment}, find={"T": "late.time"})
    assert trajectory.results["T"] == approx(expected_time)


@pytest.mark.parametrize("factor", [3, 30])
def test_run_at_rest_is_extended_until_it_reaches_a_formula_of_another_moment(factor):
    """The formula has no value in the default run, which ends before `early`."""
    trajectory = solve(
        "mechanism",
        crate={"part": "block", "on": "floor", "speed": 2, "friction": 0.5},
        moments={"early": "5 s", "late": f"= {factor} * early.time"},
        find={"T": "late.time", "d": "late.crate.distance"},
    )
    assert trajectory.results["T"] == approx(5 * factor)
    assert trajectory.results["d"] == approx(2**2 / (2 * 0.5 * 9.81))
