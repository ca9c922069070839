"""The contents of cards: free-body diagrams, their equations, bar charts and graphs."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from helpers import find_nodes
from mechanim.analysis.diagrams.bar_sets import build_bar_sets
from mechanim.analysis.diagrams.curves import build_curves
from mechanim.analysis.diagrams.printed_sums import round_addends
from mechanim.analysis.tracks import Instant
from mechanim.clip.loader import build_clip
from mechanim.graphics.annotations.arrow_geometry import MIN_ARROW_LENGTH, Arrow
from mechanim.graphics.core.readouts import NumberNode, SumLineNode
from mechanim.graphics.core.text import TextNode
from mechanim.graphics.panels.axes import PlotAxis
from mechanim.graphics.panels.bars import BarNode
from mechanim.graphics.panels.force_diagrams.scale import MIN_FORCE_LENGTH, DiagramScale
from mechanim.graphics.panels.free_body import MIN_DIAGRAM_ARROW_LENGTH, FreeBodyNode
from mechanim.picture import build_picture
from mechanim.text.caption import Caption
from mechanim.text.numbers import FixedFormat


def build_mechanism(physics, show, **tables):
    tree = {"system": "mechanism", "physics": physics, "show": {"vectors": [], **show}, **tables}
    return build_picture(build_clip(tree, Path("clip.toml")), (854, 480))


def list_descendants(node, kind):
    return [node] * isinstance(node, kind) + [
        descendant for child in node.children for descendant in list_descendants(child, kind)
    ]


def list_diagrams(picture):
    return [entry.node for entry in picture.graph.entries.values() if isinstance(entry.node, FreeBodyNode)]


def read_texts(picture, kind=TextNode):
    return [node.text for node in find_nodes(picture, kind, picture.last_frame)]


def build_atwood(heavy_mass):
    physics = {
        "wheel": {"part": "pulley"},
        "light": {"part": "block", "mass": 2},
        "heavy": {"part": "block", "mass": heavy_mass},
        "cord": {"part": "rope", "ends": ["light", "heavy"], "over": ["wheel"]},
        "duration": 0.2,
    }
    return build_mechanism(physics, {"free_body": ["light", "heavy"]})


@pytest.mark.parametrize(("heavy_mass", "is_proportional"), [(3, True), (40, False)])
def test_diagrams_share_one_scale(heavy_mass, is_proportional):
    picture = build_atwood(heavy_mass)
    (light_weight, light_tension), (heavy_weight, heavy_tension) = (
        sorted(arrow.vectors[0].imag for arrow in list_descendants(diagram, Arrow))
        for diagram in list_diagrams(picture)
    )
    assert light_tension == approx(heavy_tension)
    assert MIN_FORCE_LENGTH <= -light_weight < light_tension < -heavy_weight
    assert -heavy_weight > 0.99 * MIN_DIAGRAM_ARROW_LENGTH
    assert {"Arrows not to scale", "Not to scale"}.isdisjoint(read_texts(picture)) == is_proportional


def test_y_axis_points_along_each_acceleration():
    offsets = []
    for diagram in list_diagrams(build_atwood(3)):
        labels = [node for node in list_descendants(diagram, TextNode) if node.get_text(Instant(0)) == "$y$"]
        nodes = list_descendants(diagram, object)
        (label,) = [node for node in nodes if labels[0] in node.children]
        (axis,) = nodes[nodes.index(label) - 1].evaluate_shapes(Instant(0))
        offsets.append(label.centers[0].imag - axis.points[:, 1].mean())
    assert offsets[0] > 0 > offsets[1]


def test_weak_force_has_a_legible_arrow():
    physics = {
        "sled": {"part": "block", "mass": 50, "on": "floor", "friction": 0.01, "speed": 2},
        "duration": 0.2,
    }
    (diagram,) = list_diagrams(build_mechanism(physics, {"free_body": ["sled"]}))
    friction, *others = sorted(list_descendants(diagram, Arrow), key=lambda arrow: abs(arrow.vectors[0]))
    assert -friction.vectors[0].real >= MIN_ARROW_LENGTH
    assert abs(friction.vectors[0]) < 0.7 * abs(others[0].vectors[0])


def test_irregular_lever_arm_is_marked_in_the_diagram():
    physics = {
        "beam": {"part": "rod", "mass": 20, "length": 3, "hinge": 0.2},
        "cable": {"part": "rope", "ends": ["beam", "ceiling"], "at": 2.6},
    }
    texts = read_texts(build_mechanism(physics, {"free_body": ["beam"]}))
    assert {r"$\ell_{1}$", r"$\ell_{2}$", r"$T \,\ell_{2}$ − $mg \,\ell_{1}$ = $0$"} <= set(texts)


def test_bars_are_upright_with_their_values():
    physics = {"stone": {"part": "ball", "mass": 2, "height": 10}, "gravity": 10, "duration": 0.5}
    picture = build_mechanism(physics, {"bars": ["energy"]})
    heights = [
        bar.points[4, 1] - bar.points[0, 1] for bar in find_nodes(picture, BarNode, picture.last_frame)
    ]
    assert heights[1] / heights[0] == approx(175 / 25)
    assert read_texts(picture, NumberNode) == ["25", "175", "200"]


def test_future_of_a_curve_is_hidden_until_the_last_pause_ends():
    physics = {"stone": {"part": "ball", "height": 10}, "duration": 0.5}
    picture = build_mechanism(
        physics, {"graphs": ["speed"]}, playback={"pauses": [{"at": 0.2, "text": "Why?"}]}
    )
    future = picture.graph.entries["panels/graph/future"].node
    frames = (0, picture.timeline.pause_starts[0], picture.last_frame)
    assert [len(future.evaluate_shapes(Instant(frame))[0].points) > 0 for frame in frames] == [
        False,
        False,
        True,
    ]


def test_diagram_scale_is_increasing_and_is_proportional_or_lengthens_every_weak_force():
    for peaks in 10 ** np.random.default_rng(0).uniform(0, 2.5, (100, 4)):
        scale = DiagramScale.from_forces(peaks[:, None], 1.6, 0.8)
        if 1.6 * peaks.min() / peaks.max() >= MIN_FORCE_LENGTH:
            assert scale.compute_lengths(peaks) == approx(1.6 * peaks / peaks.max())
            continue
        assert scale.compute_lengths(peaks).min() >= MIN_FORCE_LENGTH
        assert (np.diff(scale.compute_lengths(np.geomspace(peaks.min(), peaks.max(), 50))) > 0).all()


def test_weak_forces_of_different_magnitudes_differ_visibly():
    forces = np.array([[800], [3200], [14000]])
    weakest, weak, _ = DiagramScale.from_forces(forces, 1.6, 0.8).compute_lengths(forces.ravel())
    assert weak > 1.3 * weakest


def test_axis_without_a_force_component_is_omitted():
    texts = read_texts(build_atwood(3))
    assert "$y$" in texts and "$x$" not in texts


def test_constant_terms_are_each_rounded_to_nearest():
    physics = {
        "sled": {"part": "block", "mass": 10, "on": "floor", "friction": 0.214, "speed": 1},
        "push": {"part": "force", "on": "sled", "size": 150.6},
        "gravity": 10,
        "duration": 0.2,
    }
    picture = build_mechanism(physics, {"free_body": ["sled"]})
    line = find_nodes(picture, SumLineNode, picture.last_frame)[0]
    assert line.get_text(Instant(picture.last_frame)) == "150.6 − 21.4 = 129.2 N"


def test_hidden_cards_show_a_question_mark_until_the_pause_ends():
    physics = {"stone": {"part": "ball", "height": 10}, "duration": 0.5}
    pause = {"at": 0.2, "text": "Predict.", "hide": ["free_body", "bars"]}
    picture = build_mechanism(
        physics, {"free_body": ["stone"], "bars": ["energy"]}, playback={"pauses": [pause]}
    )
    nodes = [entry.node for entry in picture.graph.entries.values() if entry.node.name == "placeholder"]
    assert len(nodes) == 2
    for node in nodes:
        assert node.evaluate_shapes(Instant(0))[0].points.size
        assert not node.evaluate_shapes(Instant(picture.last_frame))[0].points.size


def test_value_of_a_negative_bar_is_at_its_negative_end():
    physics = {"stone": {"part": "ball", "mass": 2, "height": 10}, "duration": 0.5}
    picture = build_mechanism(physics, {"bars": ["momentum"]})
    (bar,), (value,) = (find_nodes(picture, kind, picture.last_frame) for kind in (BarNode, NumberNode))
    assert value.text.startswith("−")
    assert (value.points.max(axis=0) < (bar.points.min(axis=0) + bar.points.max(axis=0)) / 2).any()


def test_vector_sum_closes_until_its_arrows_become_collinear():
    physics = {"stone": {"part": "ball", "height": 10, "velocity": [4, 3]}, "gravity": 10, "duration": 0.3}
    picture = build_mechanism(physics, {"vector_sum": ["velocity"]})
    resultant, second, first = list_descendants(picture.graph.entries["panels/vector_sum"].node, Arrow)
    assert resultant.tails[0] == approx(first.tails[0])
    assert resultant.heads[0] == approx(second.heads[0])


def test_short_axis_has_a_tick_beyond_its_data():
    axis = PlotAxis.from_rounded_range(Caption("", (), ""), "", 0, 2890, FixedFormat(1.0, "", 0, "."))
    assert axis.fit_ticks(1.3, lambda _: 0.55).ticks == (0, 1500, 3000)


@pytest.mark.parametrize("seed", range(3))
def test_ticks_enclose_the_data_and_keep_their_spacing(seed):
    rng = np.random.default_rng(seed)
    for _ in range(200):
        low, high = np.sort(rng.normal(0, 10 ** rng.uniform(-3, 4), 2))
        axis = PlotAxis.from_rounded_range(Caption("", (), ""), "", low, high, FixedFormat(1.0, "", 0, "."))
        length = rng.uniform(1.5, 6)
        fitted = axis.fit_ticks(length, lambda _: 0.55)
        assert fitted.low <= low and high <= fitted.high < fitted.low + 1.4 * (high - low)
        gaps = [second - first for first, second in pairwise(fitted.ticks)]
        assert min(gaps) * length / (fitted.high - fitted.low) >= 0.5


def test_sliding_friction_is_drawn_to_scale():
    physics = {
        "sled": {"part": "block", "mass": 50, "on": "floor", "friction": 0.38, "speed": 2},
        "duration": 0.2,
    }
    (diagram,) = list_diagrams(build_mechanism(physics, {"free_body": ["sled"]}))
    lengths = [abs(arrow.vectors[0]) for arrow in list_descendants(diagram, Arrow)]
    assert min(lengths) / max(lengths) == approx(0.38)


def test_default_bars_of_a_hinged_rod_have_one_kinetic_energy_and_a_positive_total():
    physics = {"bar": {"part": "rod", "mass": 4, "length": 1, "hinge": 0, "angle": 0}, "gravity": 10}
    picture = build_mechanism(physics | {"duration": 0.6}, {}, find={"w": "max.bar.spin"})
    (bars,) = build_bar_sets("energy", picture.variants[0], picture.timeline)
    assert [label.text for label, _, _ in bars.rows] == ["Kinetic", "Potential"]
    assert sum(track.frames for _, track, _ in bars.rows) == approx(20, rel=1e-3)  # m g L / 2


def test_asked_period_is_marked_between_two_peaks():
    physics = {
        "load": {"part": "block", "mass": 1},
        "coil": {"part": "spring", "ends": ["ceiling", "load"], "stiffness": 16, "stretch": 0},
    }
    picture = build_mechanism(physics, {}, find={"P": "period"})
    (curve,) = build_curves(picture.variants[0].clip.show.graphs[0], picture.variants, picture.timeline)
    assert curve.find_asked_period() == ("P", approx(0), approx(np.pi / 2))
    assert "$P$" in read_texts(picture)


def test_default_diagram_has_no_numbers():
    physics = {"sled": {"part": "block", "mass": 5, "on": "floor", "friction": 0.4, "speed": 2}}
    picture = build_mechanism(physics | {"duration": 0.2}, {}, find={"a": "initial.sled.acceleration"})
    assert list_diagrams(picture) and not read_texts(picture, SumLineNode)


def test_normal_force_on_a_rolling_ball_starts_at_its_center():
    physics = {
        "ramp": {"part": "incline", "angle": 15},
        "wheel": {"part": "wheel", "mass": 1, "radius": 0.1, "on": "ramp"},
        "duration": 0.2,
    }
    (diagram,) = list_diagrams(build_mechanism(physics, {"free_body": ["wheel"]}))
    _, normal, weight = sorted(list_descendants(diagram, Arrow), key=lambda arrow: abs(arrow.vectors[0]))
    assert normal.tails[0] == approx(weight.tails[0])


def test_equal_lever_arms_put_the_weaker_force_on_the_other_side_of_a_beam():
    physics = {
        "beam": {"part": "rod", "mass": 20, "length": 4, "hinge": 0},
        "cable": {"part": "rope", "ends": ["beam", "ceiling"], "at": 4},
        "load": {"part": "block", "mass": 50, "on": "beam", "at": 2},
    }
    (diagram,) = list_diagrams(build_mechanism(physics, {"free_body": ["beam"]}))
    downward = [arrow for arrow in list_descendants(diagram, Arrow) if arrow.vectors[0].imag < 0]
    weight, load = sorted(downward, key=lambda arrow: abs(arrow.vectors[0]))
    assert weight.heads[0] == approx(load.tails[0], abs=0.1)


def test_printed_bars_add_up_to_the_printed_total():
    addends = np.random.default_rng(0).normal(0, 5e3, (200, 4)) * (1, 1, 1, 0)
    rounded = round_addends(addends, FixedFormat(1e3, "kJ", 1, "."))
    assert rounded.sum(axis=1) == approx(addends.sum(axis=1).round(-2))
    assert np.abs(rounded - addends).max() < 100 and not rounded[:, 3].any()


def test_single_work_bar_has_its_final_value_and_a_prefix():
    physics = {
        "sled": {"part": "block", "mass": 100, "on": "floor"},
        "push": {"part": "force", "on": "sled", "size": 500},
        "duration": 2,
    }
    picture = build_mechanism(physics, {"bars": ["work"]})
    assert {"Work (kJ)", "Final"} <= set(read_texts(picture))
    assert [node.text for node in find_nodes(picture, NumberNode, 0)] == ["0.00", "5.00"]


def test_large_forces_are_summed_in_kilonewtons():
    physics = {"go_kart": {"part": "block", "mass": 4800, "on": "floor"}, "gravity": 10, "duration": 0.2}
    picture = build_mechanism(physics, {"free_body": ["go_kart"]})
    assert read_texts(picture, SumLineNode) == ["48.0 − 48.0 = 0 kN"]
    assert "Go-kart" in read_texts(picture)


def test_asked_time_is_marked_on_the_graph():
    physics = {"stone": {"part": "ball", "height": 5}, "gravity": 10, "until": "landing"}
    picture = build_mechanism(physics, {"graphs": ["speed"]}, find={"t1": "landing.time"})
    (curve,) = build_curves(picture.variants[0].clip.show.graphs[0], picture.variants, picture.timeline)
    assert curve.find_asked_point() == ("t1", approx(1), approx(10), True)
    assert "$t_{1}$" in read_texts(picture)
