"""Free-body diagrams contain every force, and their printed sums are correct."""

import numpy as np
import pytest
from pytest import approx

from helpers import build_test_scene, find_visible_nodes, read_node_texts, read_symbols
from mechanim.analysis.diagrams.vectors import build_force_overlays
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.core.readouts import NumberNode, SumLineNode

# 98 N against a friction of 0.2 × 50 kg × 9.81 m/s² = 98.1 N.
NEARLY_BALANCED = """
physics.sled = { part = "block", mass = 50, on = "floor", friction = 0.2, speed = 3 }
physics.push = { part = "force", on = "sled", size = 98 }
physics.duration = 1
"""
TACKLE = """
physics.load = {{ part = "block", mass = 6 }}
physics.lower = {{ part = "pulley", carries = "load", mass = {pulley_mass} }}
physics.upper = {{ part = "pulley" }}
physics.duration = 0.5
"""
TWO_STRANDS = (
    'physics.cord = { part = "rope", ends = ["ceiling", "hand"], over = ["lower", "upper"], pull = 36 }\n'
)


@pytest.fixture
def build_scene(make_clip):
    return lambda text: build_test_scene(make_clip("mechanism", text), 854, 480, 5)


def test_small_net_force_prints_with_enough_decimals(build_scene):
    scene = build_scene(NEARLY_BALANCED + 'show.free_body = ["sled"]')
    assert read_node_texts(scene, SumLineNode, 1)[0] == "98.1 − 98.0 = 0.1 N"
    scene = build_scene(NEARLY_BALANCED.replace("98", "98.097") + 'show.free_body = ["sled"]')
    assert read_node_texts(scene, SumLineNode)[0] == "98.100 − 98.097 = 0.003 N"


def test_small_net_torque_prints_with_enough_decimals(build_scene):
    scene = build_scene("""
    physics.disk = { part = "pulley", mass = 2, radius = 0.5 }
    physics.cord = { part = "rope", ends = ["disk", "hand"], pull = 100 }
    physics.brake = { part = "torque", on = "disk", size = -49.98 }
    physics.duration = 1
    show.free_body = ["disk"]
    """)
    assert read_node_texts(scene, SumLineNode)[-1] == "50.00 − 49.98 = 0.02 N·m"


def test_small_net_force_label_is_nonzero(build_scene):
    scene = build_scene(
        NEARLY_BALANCED + 'show = { vectors = ["forces", "force"], values = true, bars = [] }'
    )
    assert sorted(read_node_texts(scene, NumberNode)) == ["0.1", "490.5", "490.5", "98.0", "98.1"]
    scene = build_scene(NEARLY_BALANCED + 'show = { vectors = ["force"], values = true, bars = [] }')
    assert read_node_texts(scene, NumberNode) == ["0.100"]


def test_small_constant_net_force_between_large_ones_is_nonzero(build_scene):
    scene = build_scene("""
    physics.sled = { part = "block", mass = 50, on = "floor", friction = 0.2, speed = 9 }
    physics.push = { part = "force", on = "sled", size = 98.09, from = 0.5, until = 1.5 }
    physics.duration = 2
    show = { free_body = ["sled"], readouts = ["force"] }
    """)
    frame = scene.picture.timeline.find_first_frame(1)
    assert read_node_texts(scene, SumLineNode, frame)[0] == "98.10 − 98.09 = 0.01 N"
    assert read_node_texts(scene, NumberNode, frame) == ["−0.010"]


def test_decaying_net_force_never_prints_as_equal_to_zero(make_clip):
    text = """
    show.free_body = ["ball"]
    [physics]
    speed = 0
    height = 55
    ball = { mass = 0.003, diameter = 0.04 }
    air.model = "quadratic"
    """
    scene = build_test_scene(make_clip("cannon", text), 854, 480, 5)
    lines = [
        read_node_texts(scene, SumLineNode, frame)[0] for frame in range(1, scene.picture.last_frame + 1)
    ]
    assert lines[-1].endswith("≈ 0") and not any(line.endswith("= 0") for line in lines)


def test_static_scene_has_all_forces_in_every_frame(build_scene):
    text = """
    physics.ramp = { part = "incline", angle = 20 }
    physics.crate = { part = "block", mass = 2, on = "ramp", friction = 0.6 }
    show = { free_body = ["crate"], vectors = ["forces"] }
    """
    scene = build_scene(text)
    symbols = read_symbols(scene, 0)
    assert [symbols.count(symbol) for symbol in ("mg", "N", "f_s")] == [2, 2, 2]
    assert symbols == read_symbols(scene, -1)


@pytest.mark.parametrize(
    ("rope", "strand_count", "tension"),
    [
        (TWO_STRANDS, 2, 36),
        (
            'physics.top = { part = "pulley" }\n'
            'physics.cord = { part = "rope", ends = ["load", "hand"], pull = 24, '
            'over = ["top", "lower", "upper"] }\n',
            3,
            24,
        ),
        (
            'physics.top = { part = "pulley" }\nphysics.second = { part = "pulley", carries = "load" }\n'
            'physics.cord = { part = "rope", ends = ["ceiling", "hand"], pull = 18, '
            'over = ["second", "top", "lower", "upper"] }\n',
            4,
            18,
        ),
    ],
    ids=["movable pulley", "three strands", "four strands"],
)
def test_each_strand_has_an_arrow_and_a_term(make_clip, rope, strand_count, tension):
    show = 'show = { vectors = ["load.forces"], free_body = ["load"] }'
    clip = make_clip("mechanism", TACKLE.format(pulley_mass=0) + rope + show)
    scene = build_test_scene(clip, 1280, 480, 5)  # with room for numbers
    assert "+".join("T" * strand_count) + "−mg=ma" in read_symbols(scene)
    assert read_node_texts(scene, SumLineNode) == [
        " + ".join([f"{tension}.0"] * strand_count) + " − 58.9 = 13.1 N"
    ]
    tails = [arrow.tails[-1] for arrow in find_visible_nodes(scene, Arrow) if arrow.vectors[-1].imag > 0]
    assert len(np.unique(np.round(tails, 1))) == 2 * strand_count


def test_isolated_pulley_has_both_strands_and_a_distinct_axle_force(build_scene):
    show = 'show = { vectors = [], free_body = ["load", "lower"] }'
    symbols = read_symbols(build_scene(TACKLE.format(pulley_mass=0) + TWO_STRANDS + show))
    assert {"R−mg=ma", "T+T−R=0"} <= set(symbols)


def test_load_under_a_massive_pulley_has_the_axle_force(build_scene):
    scene = build_scene(TACKLE.format(pulley_mass=1) + TWO_STRANDS + 'show.free_body = ["load"]')
    assert "R−mg=ma" in read_symbols(scene)
    # a = (2F − (m + M)g) / (m + M + I/r²), with I/r² = M/2
    expected = 6 * (72 - 7 * 9.81) / 7.5
    assert float(read_node_texts(scene, SumLineNode)[0].split()[-2]) == approx(expected, abs=0.05)


def test_equal_strands_print_equal_terms(build_scene):
    rope = TWO_STRANDS.replace("36", "36.04")
    scene = build_scene(
        TACKLE.format(pulley_mass=0).replace("6 ", "6.002 ") + rope + 'show.free_body = ["load"]'
    )
    assert read_node_texts(scene, SumLineNode) == ["36.04 + 36.04 − 58.88 = 13.20 N"]


def test_diagram_has_more_than_forty_forces(build_scene):
    pushes = "".join(
        f'physics.p{index} = {{ part = "force", on = "sled", size = 1 }}\n' for index in range(41)
    )
    sled = 'physics.sled = { part = "block", on = "floor" }\nphysics.duration = 0.2\n'
    variant = build_scene(sled + pushes + 'show.vectors = ["velocity"]').picture.variants[0]
    assert sum(
        force.compute_values(variant.display_trajectory)[0] for force in build_force_overlays(variant, 0)
    ) == approx(41)
