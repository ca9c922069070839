"""Every part that is drawn is one named member of a Figure."""

import numpy as np
import pytest

from mechanim import Figure
from mechanim.clip.examples import list_example_clips

UNDRAWN_KINDS = {"explosion", "impulse", "burn"}


def test_incline_is_one_member_with_its_texture(crate_source):
    figure = Figure(crate_source)
    ramp = figure.get_part("ramp")
    assert ramp.height / ramp.width == pytest.approx(np.tan(np.radians(30)), rel=0.05)
    assert figure.get_part("floor").get_top()[1] == pytest.approx(ramp.get_bottom()[1], abs=0.15)
    assert [member_id for member_id in figure.list_members() if member_id.endswith("/ramp")] == [
        "terrain/ramp"
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "names"),
    [
        ("cannon", ["cannon", "ground"]),
        ("puck_stick", ["ice"]),
        ("ladder", ["wall", "floor"]),
        ("lift", ["cable", "ceiling"]),
        ("hole", ["table"]),
        ("turning", ["road"]),
    ],
)
def test_undeclared_scenery_has_a_name(example, names):
    figure = Figure(example)
    assert all(len(figure.get_part(name).get_all_points()) for name in names)


@pytest.mark.slow
@pytest.mark.parametrize("example", list_example_clips())
def test_every_drawn_part_has_one_member(example):
    figure = Figure(example)
    variant = figure.trackers.get_state().variants[0]
    names = {body.group or body.name for body in variant.lab_trajectory.bodies}
    names |= {
        name
        for name, appearance in variant.visuals.parts.items()
        if not appearance.is_load and variant.clip.tree["physics"][name]["part"] not in UNDRAWN_KINDS
    }
    if "inset/variant_1" in figure.list_members():  # a close-up replaces the bodies
        names = set()
    for name in names:
        assert figure.get_part(name).family_members_with_points() or figure.get_part(name).submobjects
    layers = ("terrain/", "connectors/", "front_connectors/")
    assert not [key for key in figure.list_members() if key.startswith(layers) and "#" in key]
