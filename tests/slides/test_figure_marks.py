"""The marks of a figure whose run is truncated."""

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.slides.figures import build_problem_figure

SLED = """
system = "mechanism"
find = { d = "rest.sled.x - foot.sled.x" }
moments.foot = "sled.displacement_y = -2 m"
show.marks = ["find.d"]
[physics]
hill = { part = "track", pieces = [{ drop = 2 }, { length = 7, friction = 0.4 }] }
sled = { part = "block", mass = 20, on = "hill" }
"""


def test_a_figure_lasts_until_a_listed_mark_after_the_last_named_moment(write_file):
    clip = load_clip(write_file(SLED))
    (variant,) = build_problem_figure(clip, solve_variants(clip), 400).variants
    assert variant.lab_trajectory.velocities[-1] == pytest.approx(0, abs=1e-6)
