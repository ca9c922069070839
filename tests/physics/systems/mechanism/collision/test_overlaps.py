"""Bodies that start inside each other are an input error."""

import pytest

from mechanim_physics import InputError
from mechanism_inputs import evaluate_formula, make_part


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (make_part("ball", radius=0.5, position=[0, 0]), make_part("ball", radius=0.5, position=[0, 0.7])),
        (make_part("block", width=1, on="floor", at=0), make_part("block", width=1, on="floor", at=0.7)),
        (make_part("rod", length=2, position=[0, 0]), make_part("ball", radius=0.5, position=[0, 0.2])),
    ],
)
def test_initial_overlap_names_both_bodies_and_the_depth(first, second):
    with pytest.raises(InputError, match=r"(first and second|second and first) overlap by 0\.3 m"):
        evaluate_formula("final.first.speed", first=first, second=second)
