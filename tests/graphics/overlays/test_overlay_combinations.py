"""Each overlay either works for a variant, or raises an error that names the actual cause."""

import numpy as np
import pytest
from pytest import approx

from helpers import build_test_scene, find_visible_nodes, read_node_texts, read_visible_text, seek_frame
from mechanim.analysis.diagrams.potential_curves import build_potential_well
from mechanim.analysis.diagrams.vector_sums import build_vector_sum
from mechanim.graphics.annotations.arrow_geometry import Arrow, CurvedArrow
from mechanim.graphics.core.readouts import NumberNode, SumLineNode
from mechanim.graphics.scene_graph.nodes import TransformNode
from mechanim_physics import InputError

# α = 20 N × 0.2 m / 0.04 kg·m² = 100 rad/s²
LONE_PULLEY = """
physics.drum = { part = "pulley", radius = 0.2, inertia = 0.04 }
physics.cord = { part = "rope", ends = ["drum", "hand"], pull = 20 }
physics.duration = 0.3
"""
CIRCULAR_ORBIT = """
physics.star = { part = "planet", mass = 4e30 }
physics.companion = { part = "planet", mass = 1e30, orbits = "star", separation = "2 au" }
"""


@pytest.fixture
def build_scene(make_clip):
    def build_scene(text, system="mechanism"):
        scene = build_test_scene(make_clip(system, text), 854, 480, 3)
        seek_frame(scene, -1)
        return scene

    return build_scene


def test_point_mass_has_a_free_body_diagram(build_scene):
    scene = build_scene('physics.ball.mass = 2\nshow.free_body = ["ball"]', "cannon")
    assert read_node_texts(scene, SumLineNode) == ["= 19.6 N"]


def test_lone_pulley_has_force_arrows(build_scene):
    scene = build_scene(LONE_PULLEY + 'show = { vectors = ["forces", "torque"], values = true, bars = [] }')
    assert (len(find_visible_nodes(scene, Arrow)), len(find_visible_nodes(scene, CurvedArrow))) == (2, 1)
    assert sorted(read_node_texts(scene, NumberNode)) == ["20.0", "20.0", "4.00"]


def test_lone_pulley_has_a_rim_trail(build_scene):
    with_trail, without = (
        build_scene(f"{LONE_PULLEY}show.rim_trail = {value}") for value in ("true", "false")
    )
    assert (
        len(find_visible_nodes(with_trail, TransformNode))
        == len(find_visible_nodes(without, TransformNode)) + 1
    )


def test_lone_pulley_has_readouts(build_scene):
    scene = build_scene(LONE_PULLEY + 'show = { readouts = ["spin"], bars = [] }')
    assert [abs(float(text.replace("−", "-"))) for text in read_node_texts(scene, NumberNode)] == [30]


def test_variants_have_a_graph_against_position(build_scene):
    text = """
    show.graphs = [{ y = "speed", x = "x" }]
    compare = [{ label = "Low", physics.angle = 30 }, { label = "High", physics.angle = 60 }]
    """
    assert any(label.startswith("Speed") for label in read_visible_text(build_scene(text, "cannon")))


def test_circular_orbit_has_a_potential_diagram(build_scene):
    scene = build_scene(CIRCULAR_ORBIT + "show.potential_diagram = true")
    well = build_potential_well(scene.picture.variants[0], scene.picture.timeline)
    assert well.energies.frames == approx(well.curve_energies.min(), rel=1e-4)


def test_vector_sum_skips_a_body_at_rest(build_scene):
    scene = build_scene("""
    physics.wall_block = { part = "block", on = "floor" }
    physics.sled = { part = "block", on = "floor", lane = "far", speed = 2 }
    physics.duration = 1
    show.vector_sum = ["displacement"]
    """)
    addends = build_vector_sum("displacement", scene.picture.variants[0], scene.picture.timeline).addends
    assert [values.frames[-1] for values, _, _ in addends] == approx([2])


def test_balanced_forces_and_torques_read_zero(build_scene):
    scene = build_scene("""
    physics.beam = { part = "rod", mass = 7, length = 3, hinge = 0, angle = 20 }
    physics.cable = { part = "rope", ends = ["beam", "wall"], at = 3, direction = 140 }
    show = { readouts = ["beam.force", "beam.torque"], bars = [] }
    """)
    assert read_node_texts(scene, NumberNode) == ["0.00", "0.00"]


@pytest.mark.parametrize("overlay", ['free_body = ["a"]', 'vectors = ["forces"]', 'vector_sum = ["forces"]'])
def test_force_overlays_raise_if_forces_are_incomplete(build_scene, overlay):
    text = f"""
    show.{overlay}
    [physics]
    restitution = 0.2
    wall_restitution = 0.2
    duration = 1
    balls = [
        {{ name = "a", position = [1, 0.2], radius = 0.2, velocity = [0, 0] }},
        {{ name = "b", position = [1, 0.7], radius = 0.2, velocity = [0, 0] }},
    ]
    """
    with pytest.raises(InputError, match="lasting contact"):
        build_scene(text, "bouncing_balls")


def test_angular_momentum_arrow_error_names_the_body_axis(build_scene):
    with pytest.raises(InputError, match="about the body's own axis"):
        build_scene(CIRCULAR_ORBIT + 'show.vectors = ["angular_momentum"]')


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('on = "floor", x = "= 1 m*s / t"', "b.x: this formula has no value at t = 0"),
        ('on = "floor", x = "= 1 m * sqrt(t / 1 s - 1)"', "b.x: this formula has no value"),
        ('on = "floor", x = "= 1 m * sqrt(t / 1 s)"', "b.x: this formula's first derivative has no value"),
        ('circle = 2, speed = "= 1 m/s * ln(t / 1 s)"', "b.speed: this formula has no value"),
    ],
)
def test_prescribed_motion_without_an_initial_value_raises(build_scene, keys, expected):
    with pytest.raises(InputError, match=expected):
        build_scene(f'physics.b = {{ part = "block", {keys} }}\nphysics.duration = 2')


def test_later_stage_needs_no_value_at_time_zero(make_clip):
    text = """
    physics.b.part = "block"
    physics.b.on = "floor"
    physics.b.stages = [{ speed = 1, duration = 1 }, { speed = "= 1 m / t" }]
    physics.duration = 2
    """
    positions = make_clip("mechanism", text).compute_solution().trajectory.positions
    assert np.ptp(positions[:, 0, 0]) == approx(1 + np.log(2))
