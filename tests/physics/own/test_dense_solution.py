import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp

from mechanim_physics.own.dense_solution import DenseSolution, StepPolynomial
from mechanim_physics.own.discontinuity_detection import find_discontinuity_probe_times


def compute_rates(time, state):
    return state[1], -9.81 * math.sin(state[0])


@pytest.mark.parametrize("method", ["LSODA", "DOP853"])
def test_the_polynomials_equal_the_dense_output_of_scipy(method):
    expected = solve_ivp(compute_rates, (0, 3), (2, 0), method, dense_output=True, rtol=1e-12, atol=1e-13).sol
    steps = [StepPolynomial(interpolant) for interpolant in expected.interpolants]
    solution = DenseSolution(expected.ts.tolist(), steps)
    times = np.random.default_rng(0).uniform(0, 3, 50)
    assert solution.sample_states(times) == approx(expected(times).T, abs=1e-13)
    assert np.array([solution.evaluate_state(time) for time in times]) == approx(expected(times).T, abs=1e-13)
    step = steps[len(steps) // 2]
    (state,), (change,) = step.sample_states_and_changes(np.array([(step.start_time + step.end_time) / 2]))
    assert change / (step.end_time - step.start_time) == approx(compute_rates(0, state), abs=1e-8)


def test_a_sign_change_of_the_state_is_located_in_a_few_calls():
    call_times = []
    probe_times = find_discontinuity_probe_times(
        lambda time, state: call_times.append(time), lambda time: [math.sin(time)], [3, 4], np.array([1e-9])
    )
    for expected_time in (math.pi - 1e-9, math.pi + 1e-9):
        assert np.abs(probe_times - expected_time).min() < 4e-15
    assert len(call_times) <= 8
