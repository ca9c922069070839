"""The positions of arrows, labels and marks in a figure."""

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.tracks import Instant
from mechanim.graphics.annotations.arrow_geometry import MIN_ARROW_LENGTH, ArrowStyle
from mechanim.graphics.annotations.label_placement import (
    CLEARANCE,
    DIRECTIONAL_OFFSET_COSTS,
    Annotation,
    LabelPlacer,
)
from mechanim.graphics.annotations.obstacles import Obstacle
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.scene_graph.geometry import Rect, make_circle, make_segments
from mechanim.graphics.scene_graph.nodes import make_fill, make_stroke
from mechanim.picture import build_picture
from mechanim.text.colors import compute_contrast_ratio

BLOCK = LayoutBlock(1.0, 0.4, 0.2, lambda left, top: [])


@pytest.fixture
def draw_clip(make_clip):
    return lambda text: build_picture(make_clip("mechanism", f"playback.seconds = 2\n{text}"), (854, 480))


def get_node(picture, prefix):
    return next(entry.node for name, entry in picture.graph.entries.items() if name.startswith(prefix))


def get_bounds(picture, name, frame=0):
    shapes = picture.graph.evaluate_shapes(Instant(frame))[picture.graph.entries[name].leaf_range]
    return Rect.from_points(np.vstack([shape.points for shape in shapes]))


@pytest.mark.parametrize("is_background", [False, True])
def test_label_avoids_a_drawn_line_even_of_a_background(is_background):
    line = make_stroke(make_segments((-4, 0.3), (4, 0.3)), "#FFFFFF", 2)
    placer = LabelPlacer(Rect(-4, -4, 4, 4), 3, 15, "#000000")
    placer.set_scene([line.set_background() if is_background else line])
    (label,) = placer.position_annotation(Annotation(BLOCK, 0j))
    assert abs(label.centers[0].imag - 0.3) > 0.2


def test_label_with_fewest_free_positions_is_placed_first():
    walls = make_stroke(
        make_segments([(-4, 0), (-4, 0.65), (0.3, -0.3)], [(0.6, 0), (0.6, 0.65), (4, -0.3)]), "#FFFFFF", 2
    )
    placer = LabelPlacer(Rect(-0.6, -4, 4, 4), 3, 15, "#000000")
    placer.set_scene([walls])
    free, confined = placer.position_annotations(
        [Annotation(BLOCK, 0.7 + 0.3j, -1 + 0j), Annotation(BLOCK, 0j, offset_costs=DIRECTIONAL_OFFSET_COSTS)]
    )
    assert confined.centers[0] == approx((CLEARANCE + 0.2) * 1j)
    assert free.is_visible.all() and not free.is_blocked


def test_acceleration_arrows_are_on_the_outer_sides_of_an_atwood_machine(draw_clip):
    picture = draw_clip("""[physics]
wheel = { part = "pulley" }
left = { part = "block", mass = 2 }
right = { part = "block", mass = 5 }
cord = { part = "rope", ends = ["left", "right"], over = "wheel" }
[show]
vectors = ["acceleration"]
""")
    left, right = (get_node(picture, f"arrows/{name}.acceleration") for name in ("left", "right"))
    assert left.tails[0].real < get_bounds(picture, "bodies/left").left
    assert right.tails[0].real > get_bounds(picture, "bodies/right").right
    assert left.arrow_style is ArrowStyle.ACCELERATION


def test_downward_push_is_drawn_from_behind_with_its_angle(draw_clip):
    picture = draw_clip("""[physics]
crate = { part = "block", mass = 8, on = "floor" }
push = { part = "force", on = "crate", size = 40, direction = -30 }
[show]
vectors = ["applied"]
""")
    arrow, body = get_node(picture, "arrows/crate.applied"), get_bounds(picture, "bodies/crate")
    assert arrow.tails[0].real < body.left and arrow.heads[0].imag > body.bottom
    assert get_bounds(picture, "marks/push.direction").right == approx(arrow.heads[0].real, abs=0.01)


def test_initial_speed_stays_at_the_start_and_a_vanishing_velocity_is_unmarked(draw_clip):
    picture = draw_clip("""[physics]
crate = { part = "block", on = "floor", speed = 6, friction = 0.3 }
[show]
vectors = ["velocity"]
givens = false
""")
    label, arrow = get_node(picture, "labels/crate.speed"), get_node(picture, "arrows/crate.velocity")
    assert label.is_visible.all() and np.ptp(label.centers) == 0
    assert np.abs(arrow.vectors[arrow.is_visible]).min() >= MIN_ARROW_LENGTH
    assert not any("to scale" in entry.node.get_text(Instant(0)) for entry in picture.graph.entries.values())


def test_force_named_push_is_drawn_from_behind(draw_clip):
    picture = draw_clip("""[physics]
crate = { part = "block", mass = 8, on = "floor" }
push = { part = "force", on = "crate", size = 40 }
[show]
vectors = ["applied"]
""")
    arrow, body = get_node(picture, "arrows/crate.applied"), get_bounds(picture, "bodies/crate")
    assert arrow.heads[0].real == approx(body.left, abs=0.05)


def test_coupled_bodies_share_the_velocity_arrow_of_the_heavier(draw_clip):
    picture = draw_clip("""[physics]
heavy = { part = "block", mass = 8, on = "floor", speed = 3, at = 0 }
light = { part = "block", mass = 2, on = "floor", speed = 1, at = 2 }
restitution = 0
duration = 2
""")
    heavy, light = (get_node(picture, f"arrows/{name}.velocity") for name in ("heavy", "light"))
    assert heavy.is_visible.all()
    assert light.is_visible[0] and not light.is_visible[-1]


def test_label_on_a_bright_body_is_dark_and_has_no_halo():
    block = BLOCK._replace(draw_nodes=lambda left, top: [make_fill(make_circle(0.1), "#FFFFFF")])
    placer = LabelPlacer(Rect(-4, -4, 4, 4), 3, 15, "#000000")
    placer.set_scene([make_fill(make_circle(3), "#FFB347")])
    placer.add_obstacles([Obstacle(0j, radius=3, weight=0.2)])
    (label,) = placer.position_annotation(Annotation(block, 0j))
    (shape,) = label.evaluate_shapes(Instant(0))
    assert compute_contrast_ratio(shape.style.fill_colors[0], "#FFB347") > 7
    assert shape.style.halo_width == 0


def test_label_stays_visible_while_an_obstacle_passes_over_its_target():
    placer = LabelPlacer(Rect(-6, -4, 6, 4), 60, 15, "#000000")
    placer.add_obstacles([Obstacle(np.linspace(-5, 5, 60) + 0j, radius=0.9)])
    label = placer.position_annotation(Annotation(BLOCK, 0j))[-1]
    assert label.is_visible.all()


def test_value_that_does_not_fit_moves_to_the_list_of_givens(draw_clip):
    picture = draw_clip("""[physics]
beam = { part = "rod", length = 4, mass = 3, hinge = 0 }
near = { part = "ball", mass = 1, fixed_to = "beam", at = 0.25 }
far = { part = "ball", mass = 1, fixed_to = "beam", at = 0.55 }
seen_from_above = true
duration = 1
""")
    texts = {name: entry.node.get_text(Instant(0)) for name, entry in picture.graph.entries.items()}
    assert [name.partition("/")[0] for name, text in texts.items() if "0.25" in text] == ["panels"]
    assert any(name.startswith("labels/near.at/") and text for name, text in texts.items())


def test_push_label_is_in_line_with_its_arrow_and_the_mass_label_is_in_line_with_none(draw_clip):
    picture = draw_clip(
        """[physics]
        crate = { part = "block", mass = "28 kg", on = "floor" }
        push = { part = "force", on = "crate", size = "140 N" }
        [find]
        a = "initial.crate.acceleration"
        """
    )
    push, acceleration = (get_node(picture, f"arrows/crate.{kind}") for kind in ("applied", "acceleration"))
    assert get_node(picture, f"labels/{push.name}.label").centers.imag == approx(push.tails.imag)
    mass_label = picture.graph.entries["labels/crate"].node
    offsets = (mass_label.centers - acceleration.tails)[[0, len(push.tails) // 2, -1]]
    assert (np.abs(offsets.imag) > mass_label.half_size.imag).all()
