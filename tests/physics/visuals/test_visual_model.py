"""The separation of drawing hints from the trajectory."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from helpers import solve_with_visuals
from mechanim.analysis.variants import solve_variants
from mechanim_physics import InputError, solve, system_names
from mechanim_physics.trajectory.aggregation import aggregate_groups
from mechanim_physics.visuals.annotation_anchors import make_friction_anchors
from mechanim_physics.visuals.shapes import Box, ConvexPolygon, Disc, Rod
from mechanim_physics.visuals.visual_model import VisualModel
from mechanism_inputs import make_part

MOVABLE_PULLEY = {
    "load": make_part("block", mass=2),
    "sheave": make_part("pulley", carries="load"),
    "cord": make_part("rope", ends=["ceiling", "hand"], over=["sheave"], pull=12),
}
SMALL_INPUTS = {"bullets": {"pieces": 2}, "mechanism": MOVABLE_PULLEY}


@pytest.fixture
def built_models(monkeypatch):
    """A list to which each new VisualModel is appended."""
    models = []
    initialize = VisualModel.__init__

    def record_model(self, *arguments, **keywords):
        initialize(self, *arguments, **keywords)
        models.append(self)

    monkeypatch.setattr(VisualModel, "__init__", record_model)
    return models


@pytest.mark.parametrize("system", system_names())
def test_visual_model_is_built_only_on_request(system, built_models):
    solve(system, **SMALL_INPUTS.get(system, {}))
    assert built_models == []
    trajectory, visuals = solve_with_visuals(system, **SMALL_INPUTS.get(system, {}))
    assert built_models[-1] is visuals and len(visuals.bodies) == len(trajectory.bodies)
    assert (visuals.section_transform is not None) == trajectory.is_spatial


def test_search_builds_one_visual_model_for_the_final_run(built_models):
    solve_with_visuals("cannon", speed=20, angle=45)
    count_per_run = len(built_models)
    _, visuals = solve_with_visuals("cannon", speed="?", angle=45, so_that="range = 50 m")
    assert len(built_models) == 2 * count_per_run and built_models[-1] is visuals


def test_truncated_variant_has_hints_for_the_truncated_motion(make_clip):
    (variant,) = solve_variants(make_clip("space_path", '[physics]\nx = "= t * 1 m/s"\nduration = 4'))
    x_axis, *_ = (
        line for line in replace(variant, end_time=1).visuals.decorations if line.stroke_style == "axis"
    )
    assert x_axis.points.real.max() == approx(1.25)  # a quarter beyond the path


def test_body_roles_are_physical_fields():
    load, sheave = solve("mechanism", **MOVABLE_PULLEY).bodies
    assert (sheave.is_auxiliary, sheave.carried_body, load.is_auxiliary) == (True, "load", False)
    (beam,) = solve("mechanism", beam=make_part("rod", length=2, hinge=0)).bodies
    assert beam.is_lever and beam.has_rotation and not load.is_lever and not load.has_rotation


def test_close_up_is_validated_without_visuals():
    with pytest.raises(InputError, match="close_up"):
        solve(
            "mechanism",
            earth=make_part("planet", preset="earth", close_up=True),
            probe=make_part("ball", orbits="earth", altitude="400 km"),
            duration=3000,
        )


def test_appearances_are_aggregated_like_bodies():
    balls = [{"name": "truck", "radius": 0.4}]
    trajectory, visuals = solve_with_visuals(
        "bouncing_balls", balls=balls, random={"count": 30}, duration=0.1
    )
    truck, crowd = visuals.aggregate_appearances(trajectory.bodies)
    assert [body.name for body in aggregate_groups(trajectory).bodies] == ["truck", "crowd"]
    assert (truck.shape, truck.sprite, crowd.shape) == (Disc(0.4), "truck", Disc(0.0))


@pytest.mark.parametrize(
    ("shape", "capabilities", "half_extents"),
    [
        (Disc(2), (True, False, False), (2, 2)),
        (Rod(4, 1), (False, True, False), (0.5, 2.5)),
        (Rod(4, 1, direction=(-1, 0)), (False, True, False), (2.5, 0.5)),
        (Box(3, 1), (False, False, True), (3, 1)),
        (ConvexPolygon(((-2, 0), (0, -1), (2, 0), (0, 1))), (False, False, False), (2, 1)),
    ],
)
def test_shape_declares_its_capabilities(shape, capabilities, half_extents):
    assert (shape.is_circular, shape.is_slender, shape.is_rectangular) == capabilities
    assert np.abs(shape.vertices).max(axis=0) + shape.corner_radius == approx(half_extents)


@pytest.mark.parametrize(("has_static_key", "symbol"), [(True, r"\mu_k"), (False, r"\mu")])
def test_friction_symbol_depends_on_the_static_key(has_static_key, symbol):
    kinetic, static = make_friction_anchors("ramp.", has_static_key, 0j, 1j)
    assert (kinetic.key, kinetic.symbol, static.symbol) == ("ramp.friction", symbol, r"\mu_s")
    assert kinetic.placement == static.placement and bool(kinetic.symbols_by_force) != has_static_key
