"""The mapping from magnitudes to arrow lengths."""

import numpy as np
import pytest
from pytest import approx

from mechanim.graphics.annotations.arrow_geometry import MIN_ARROW_LENGTH
from mechanim.graphics.annotations.arrow_scale import ArrowScale


def test_comparable_magnitudes_are_proportional():
    values = np.array([[10.0], [-5j], [7]])
    scale = ArrowScale.from_values(values, 1.5)
    assert scale.compute_arrows(values) == approx(0.15 * values)
    assert not scale.is_distorted(values).any()


@pytest.mark.parametrize("seed", range(5))
def test_lengths_keep_their_order_within_the_limits(seed):
    generator = np.random.default_rng(seed)
    values = 10 ** generator.uniform(-2, 2, (6, 1)) * generator.uniform(0.5, 1, (6, 40))
    values[0, 3] *= 1000
    scale = ArrowScale.from_values(values, 1.5)
    magnitudes = np.sort(values[1:].ravel())
    lengths = scale.compute_lengths(magnitudes)
    assert (np.diff(lengths) > 0).all()
    assert MIN_ARROW_LENGTH <= lengths[0] < lengths[-1] <= 1.5
    is_unmarked = ~scale.is_distorted(magnitudes)
    assert lengths[is_unmarked] == approx(scale.factor * magnitudes[is_unmarked], rel=0.2)


def test_brief_peak_is_shortened_and_marked():
    weight, drag = np.full(100, 700.0), np.full(100, 350.0)
    drag[50:53] = 20_000
    scale = ArrowScale.from_values([weight, drag], 2.4)
    assert scale.compute_lengths(700) == approx(2 * scale.compute_lengths(350))
    assert scale.is_distorted([350, 700, 20_000]).tolist() == [False, False, True]


def test_rounding_error_has_no_arrow():
    scale = ArrowScale.from_values([[5.0, 1e-13, 0.0]], 1.5)
    assert scale.compute_lengths([1e-13, 0.0]).tolist() == [0, 0]
