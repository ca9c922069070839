"""`integrate_ode` against the closed form of the harmonic oscillator, x = A cos(ωt)."""

import math
import subprocess
import sys

import numpy as np
import pytest

from mechanim_physics.numerics.ode import integrate_ode


def integrate_oscillator(amplitude, period, period_count, **options):
    frequency = math.tau / period
    return integrate_ode(
        lambda _, state: [state[1], -(frequency**2) * state[0]],
        [amplitude, 0],
        period_count * period,
        [amplitude, amplitude * frequency],
        time_scale=period,
        **options,
    )


@pytest.mark.parametrize(("amplitude", "period"), [(1.0, 1.0), (1e-15, 1e-21), (1e20, 1e15)])
class TestAtEveryScale:
    def test_states_match_the_closed_form(self, amplitude, period):
        solution = integrate_oscillator(amplitude, period, 3)
        assert solution.is_complete and solution.guard_index is None
        times, states = solution.sample_steps(4)
        assert times[[0, -1]] / period == pytest.approx([0, 3], rel=1e-15)
        assert len(times) == 4 * (len(solution.scaled_step_times) - 1) + 1
        assert np.array_equal(times, solution.compute_sample_times(4))
        phases = math.tau * times / period
        for positions, velocities in (states, solution.evaluate_states(times)):
            assert positions / amplitude == pytest.approx(np.cos(phases), abs=1e-10)
            assert velocities / amplitude * period / math.tau == pytest.approx(-np.sin(phases), abs=1e-10)

    def test_first_downward_crossing_ends_the_integration(self, amplitude, period):
        # The first guard rises through zero at a sixth of the period, which must not count.
        guards = [lambda _, state: amplitude / 2 - state[0], lambda _, state: state[0]]
        solution = integrate_oscillator(amplitude, period, 3, guards=guards)
        assert solution.guard_index == 1 and not solution.is_complete and not solution.has_failed
        assert solution.compute_sample_times(1)[-1] / period == pytest.approx(1 / 4, rel=1e-11)


def test_rates_and_guards_receive_unscaled_time():
    solution = integrate_ode(
        lambda time, _: [2 * time], [0], 100, [1], time_scale=7, guards=[lambda time, _: 30 - time]
    )
    times, states = solution.sample_steps(1)
    assert (times[-1], states[0, -1]) == pytest.approx((30, 900), rel=1e-12)


def test_max_step_is_in_units_of_the_time_scale():
    solution = integrate_oscillator(1.0, 50.0, 1, max_scaled_step=0.01)
    assert np.diff(solution.compute_sample_times(1)).max() == pytest.approx(0.5)


def test_finite_time_singularity_is_reported_as_a_failure():
    solution = integrate_ode(lambda _, state: state**2, [1], 2, [1])  # y = 1 / (1 − t)
    assert solution.has_failed and not solution.is_complete
    assert solution.compute_sample_times(1)[-1] == pytest.approx(1)


def test_solving_without_an_ode_does_not_import_scipy():
    script = (
        "import sys; from mechanim_physics import solve; solve('puck_stick'); solve('turning');"
        "assert 'mechanim_physics.numerics.ode' in sys.modules and 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
