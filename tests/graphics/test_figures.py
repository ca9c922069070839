"""Free-body diagrams, marks, sums and the other elements of a textbook figure."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from helpers import (
    build_test_scene,
    find_visible_nodes,
    has_point_inside,
    list_bounding_boxes,
    list_nodes,
    read_node_texts,
    read_symbols,
    read_visible_text,
    seek_frame,
)
from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.diagrams.orbits import find_orbits
from mechanim.analysis.diagrams.printed_sums import round_terms
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.clip.examples import list_example_clips
from mechanim.clip.loader import build_clip
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.annotations.label_placement import LabelNode
from mechanim.graphics.core.readouts import NumberNode, SumLineNode
from mechanim.graphics.scene_graph.nodes import DynamicPathNode
from mechanim.graphics.world.decorations import compute_outlines
from mechanim.picture import build_picture
from mechanim_physics import InputError
from mechanim_physics.measures import compute_point_positions
from mechanim_physics.multibody.forces.force_elements import GRAVITATIONAL_CONSTANT
from mechanim_physics.visuals.annotation_anchors import AngleAnchor
from picture_checks import assert_no_overlaps
from random_mechanisms import generate_mechanism


def build_example(name, *settings, frame_rate=15):
    return build_test_scene(load_clip(list_example_clips()[name], settings), 854, 480, frame_rate)


def read_sum_lines(scene, frame):
    return read_node_texts(scene, SumLineNode, frame)


@pytest.mark.parametrize(
    ("name", "equations"),
    [
        ("mechanism", ["T−f_k−m_1gsintheta=m_1a", "N−m_1gcostheta=0"]),
        ("atwood", ["T−m_1g=m_1a", "m_2g−T=m_2a"]),
        ("pendulum", ["T−mgcostheta=mv^2/r"]),
        ("ladder", ["f−N_2=0", "N_1−mg=0", "N_2Lsintheta−mg(L/2)costheta=0"]),
        ("rolling", ["mgsintheta−f_s=ma", "f_sR=Ialpha"]),
        ("turning", ["f_scostheta+Nsintheta=mv^2/r", "Ncostheta−f_ssintheta−mg=0"]),
        ("conical_pendulum", ["Tsintheta=mv^2/r"]),
    ],
)
def test_second_law_equations_match_the_forces(name, equations):
    # A wrapped equation continues on the next line after its operator.
    scene = build_example(name, *["show.second_law=true"] * (name == "ladder"))
    lines = re.sub(r"(?<=[+−])\n", "", "\n".join(read_symbols(scene))).splitlines()
    assert set(equations) <= set(lines)


@pytest.mark.parametrize("name", ["incline", "pendulum", "falling_rod", "skid"])
def test_printed_terms_add_up_to_the_printed_sum(name):
    settings = {
        "skid": ['show.free_body=["car"]'],
        "falling_rod": ['show.free_body=["rod"]', "physics.until=rod.angle = -90°"],
    }
    clip = load_clip(list_example_clips()[name], settings.get(name, []))
    scene = build_test_scene(clip, 1280, 480, 15)  # with room for numbers
    for frame in range(0, scene.picture.last_frame, 5):
        lines = read_sum_lines(scene, frame)
        assert lines
        for line in lines:
            *terms, total = map(float, re.findall(r"-?[\d.]+", re.sub(r"\s", "", line).replace("−", "-")))
            assert sum(terms) == approx(total, abs=1e-9) if terms else line.startswith("=")


def test_rounding_changes_each_term_by_less_than_one():
    for terms in np.random.default_rng(0).normal(0, 30, (200, 5)):
        rounded, total = round_terms(terms)
        assert sum(rounded) == total == round(terms.sum()) and np.abs(rounded - terms).max() < 1


def test_friction_symbol_matches_the_contact_state_in_every_frame():
    scene = build_example("friction", "playback.seconds=4")
    slip = scene.trajectory.first("slip").time
    for frame, time in enumerate(scene.picture.timeline.times[8:], 8):
        assert {"f_s", "f_k"} & set(read_symbols(scene, frame)) == {"f_s" if time < slip else "f_k"}


def test_equilibrium_force_arrows_sum_to_zero():
    scene = build_example("two_cables", "show.vectors=[]")
    seek_frame(scene, -1)
    arrows = find_visible_nodes(scene, Arrow)
    assert len(arrows) == 3 and sum(arrow.vectors[-1] for arrow in arrows) == approx(0, abs=1e-9)


def test_angle_arc_matches_its_label():
    for name in ("two_cables", "boom", "pulled_at_an_angle", "ladder", "pendulum", "incline"):
        angles = [
            entry
            for entry in select_marks(build_example(name).picture.variants[0])
            if isinstance(entry[0], AngleAnchor)
        ]
        assert angles
        for anchor, caption in angles:
            assert abs(math.degrees(anchor.end - anchor.start)) == approx(
                float(caption.text.rpartition("= ")[2].removesuffix("°"))
            )
            assert abs(anchor.end - anchor.start) <= math.pi / 2


def test_unknown_is_marked_with_a_question_mark_until_it_is_answered(make_clip):
    text = """
    playback.pauses = [{at = 0, text = "How steep?"}]
    [physics]
    ramp = { part = "incline", angle = "?" }
    crate = { part = "block", on = "ramp" }
    so_that = "initial.crate.acceleration = 4.905 m/s^2"
    """
    scene = build_test_scene(make_clip("mechanism", text), 854, 480)
    assert "theta=?" in read_symbols(scene, 0) and not any(
        "30" in symbol for symbol in read_symbols(scene, 0)
    )
    assert "theta=30°" in read_symbols(scene)


def test_pause_hides_the_listed_overlays():
    scene = build_example(
        "mechanism", "show.values=true", 'playback.pauses=[{at = 0.1, hide = ["acceleration"]}]'
    )
    pause_frame = scene.picture.timeline.pause_starts[0]
    assert "a=" not in read_symbols(scene, pause_frame) and not read_sum_lines(scene, pause_frame)
    assert "a=" in read_symbols(scene) and read_sum_lines(scene, -1)


def test_graph_states_its_slope_and_its_area():
    scene = build_example(
        "braking", 'show.graphs=[{y = "car.velocity", slope = true, area = true}]', "show.values=false"
    )
    seek_frame(scene, scene.picture.timeline.find_first_frame(2.0))
    assert "−6.00" in [node.text for node in find_visible_nodes(scene, NumberNode)]
    seek_frame(scene, -1)
    assert f"{20 * 0.8 + 20**2 / 12:.1f}" in [node.text for node in find_visible_nodes(scene, NumberNode)]


def test_rim_velocity_is_double_at_the_top_and_zero_at_the_bottom():
    scene = build_example("cycloid")
    speeds = sorted(abs(arrow.vectors[5]) for arrow in list_nodes(scene) if isinstance(arrow, Arrow))
    assert np.divide(speeds, speeds[1]) == approx([0, 1, 2**0.5, 2**0.5, 2], abs=1e-9)


def test_focal_distances_sum_to_the_major_axis():
    scene = build_example("ellipse")
    frames = scene.picture.viewports[0].frames
    (orbit,) = find_orbits(scene.picture.variants[0], "foci")
    positions = frames.positions[:, orbit.body_index] @ (1, 1j, 0)
    total = abs(positions - orbit.compute_center(frames)) + abs(positions - orbit.compute_empty_focus(frames))
    energy = 8000**2 / 2 - GRAVITATIONAL_CONSTANT * 5.972e24 / 9.371e6
    assert total == approx(-GRAVITATIONAL_CONSTANT * 5.972e24 / energy, rel=1e-8)
    assert {"Not to scale", "1 h in each second"} <= set(read_visible_text(scene))


def test_value_in_perspective_is_the_3d_magnitude():
    scene = build_example(
        "conical_pendulum", "show.values=true", "show.vectors=['acceleration']", "show.free_body=[]"
    )
    for frame in (3, 12, 25):
        seek_frame(scene, frame)
        assert [node.text for node in find_visible_nodes(scene, NumberNode)] == [
            f"{9.81 * math.tan(math.radians(35)):.2f}"
        ]


def test_bodies_in_lanes_do_not_overlap():
    viewport = build_example("rolling_race").picture.viewports[0]
    assert np.diff(viewport.centers[0].imag).min() > 2 * 0.12 * viewport.scale


def test_label_positions_are_independent_of_the_frame_rate():
    slow, fast = (
        [
            node
            for node in list_nodes(build_example("mechanism", "playback.seconds=4", frame_rate=frame_rate))
            if isinstance(node, LabelNode)
        ]
        for frame_rate in (15, 60)
    )
    assert len(slow) > 5
    for one, other in zip(slow, fast, strict=True):
        assert one.centers[one.is_visible] == approx(other.centers[::4][one.is_visible], abs=0.02)


FAST_RELOCATION = pytest.mark.xfail(strict=True, reason="the velocity's label moves 1.6 units in 4 frames")


@pytest.mark.parametrize(
    "name",
    [
        "mechanism",
        pytest.param("pendulum", marks=FAST_RELOCATION),
        "spring",
        "turning",
        "ellipse",
        "cannon_vectors",
    ],
)
def test_label_positions_are_continuous(name):
    scene = build_example(name, "playback.seconds=8", frame_rate=60)
    # An axis label of a free-body diagram has no name, and reverses with the acceleration.
    for label in (node for node in list_nodes(scene) if isinstance(node, LabelNode) and node.name):
        is_continuous = label.is_visible[1:] & label.is_visible[:-1]
        for arrow in list_nodes(scene):
            if isinstance(arrow, Arrow) and label.name == f"{arrow.name}.label":
                is_continuous &= np.abs(np.diff(arrow.directions)) < 1  # a label reverses with its arrow
        # A wide label has farther to go around its target.
        assert np.abs(np.diff(label.centers))[is_continuous].max(initial=0) < 0.3 + 0.4 * label.half_size.real


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_random_mechanism_has_no_overlaps(seed):
    shape = [(854, 480), (640, 480), (480, 854)][seed % 3]
    physics = generate_mechanism(seed, has_rotation=seed % 2 == 1)
    assert_no_overlaps(
        build_picture(build_clip({"system": "mechanism", "physics": physics}, Path("a.toml")), shape)
    )


@pytest.mark.parametrize(
    ("name", "setting", "message"),
    [
        ("incline", "show.foci=true", "nothing here orbits"),
        ("incline", "show.rim_trail=true", "no wheel or ball turns"),
        ("incline", "show.marks=['ramp.angel']", "Did you mean ramp.angle"),
        ("incline", "show.free_body=['crte']", "Did you mean crate"),
        ("incline", "show.histogram=true", "show.histogram"),
        ("carts", "show.potential_diagram=true", "one place alone"),
        ("ellipse", "show.equal_areas=1", "over 120 areas"),
    ],
)
def test_inapplicable_overlay_raises(name, setting, message):
    with pytest.raises(InputError, match=message):
        build_example(name, setting)


CRATE = """
[physics]
crate = { part = "block", mass = 20, on = "floor", friction = 0.6 }
push = { part = "force", on = "crate", size = 100 }
"""


def build_force_comparison(make_clip, *sizes):
    variants = "".join(f'[[compare]]\nlabel = "{size}"\nphysics.push.size = {size}\n' for size in sizes)
    return build_test_scene(make_clip("mechanism", CRATE + variants), 854, 480)


def test_static_variant_has_the_same_body_size_and_all_forces(make_clip):
    scene = build_force_comparison(make_clip, 100, 180)
    still, moving = (variant.appearances[0].shape.vertices for variant in scene.picture.variants)
    assert still == approx(moving, rel=0.1)
    assert len(find_visible_nodes(scene, Arrow)) == 8  # in the first frame


def test_default_arrows_and_marks_shrink_to_fit(make_clip):
    assert_no_overlaps(build_force_comparison(make_clip, 20, 30, 120, 180).picture)
    washers = "".join(
        f'w{n} = {{ part = "ball", mass = 0.02, fixed_to = "rod", at = {n / 10} }}\n' for n in range(6)
    )
    rod = 'rod = { part = "rod", mass = 0, length = 0.5, hinge = "center", spin = 30 }'
    scene = build_test_scene(make_clip("mechanism", f"[physics]\ngravity = 0\n{rod}\n{washers}"), 854, 480)
    assert scene.length(0.5) > 2


@pytest.mark.parametrize(
    ("keys", "is_marked"),
    [
        ('until = "crate.distance = 7 m"', True),
        ('push.size = "?"\nduration = 2\nso_that = "final.crate.x = 7 m"', True),
        (
            'until = "crate.distance = 7 m"\ncrate.speed = -6',
            False,
        ),  # the body reverses, so distance ≠ displacement
    ],
)
def test_distance_that_the_problem_states_is_marked(make_clip, keys, is_marked):
    parts = 'crate.part = "block"\ncrate.on = "floor"\npush.part = "force"\npush.on = "crate"'
    size = "" if "size" in keys else "push.size = 4"
    scene = build_test_scene(make_clip("mechanism", f"[physics]\n{parts}\n{size}\n{keys}"), 854, 480)
    assert any(text.endswith("= 7 m") for text in read_visible_text(scene, 0)) == is_marked


@pytest.mark.parametrize("cord", ['ends = ["top", "plank"], over = ["wheel"]', 'ends = ["top", "wall"]'])
def test_plank_does_not_intersect_the_wall(make_clip, cord):
    text = f"""[physics]
plank = {{ part = "block", mass = 4, on = "floor", friction = 0.4 }}
top = {{ part = "block", mass = 2, on = "plank", friction = 0.4 }}
wall = {{ part = "wall", side = "right" }}
{'wheel = { part = "pulley", on = "wall" }' * ("wheel" in cord)}
cord = {{ part = "rope", {cord} }}
pull = {{ part = "force", on = "plank", size = 45, direction = "left" }}
"""
    (variant,) = solve_variants(make_clip("mechanism", text))
    trajectory = variant.display_trajectory
    front = trajectory.positions[:, 0, 0].max() + variant.appearances[0].shape.vertices[:, 0].max()
    walls = [
        outline.points
        for outline in compute_outlines(variant.visuals, trajectory)
        if outline.stroke_style == "slab" and np.ptp(outline.points[:, 1])
    ]
    assert front < min(points[:, 0].min() for points in walls)


def test_starting_speed_does_not_follow_its_body_after_an_impact(make_clip):
    scene = build_test_scene(make_clip("mechanism", "playback.seconds = 0.8\nshow.givens = false"), 854, 480)
    assert any("2 m/s" in text for text in read_visible_text(scene, 0))
    labels = [entry.node for name, entry in scene.picture.graph.entries.items() if name.endswith(".speed")]
    assert [np.ptp(label.centers) for label in labels if isinstance(label, LabelNode)] == [0]


def test_applied_force_arrow_does_not_overlap_the_next_body(make_clip):
    text = """[physics]
first = { part = "block", on = "floor" }
second = { part = "block", on = "floor", gap = 0 }
push = { part = "force", on = "first", size = 10 }
[show]
vectors = ["applied"]
"""
    scene = build_test_scene(make_clip("mechanism", text), 854, 480)
    (arrow,) = find_visible_nodes(scene, Arrow)
    assert -7 < arrow.bounds.left < arrow.bounds.right < scene.position("first")[0]


def build_opposing_forces(make_clip, forward, back, show_keys=""):
    text = f"""[physics]
crate = {{ part = "block", mass = 10, on = "floor" }}
push = {{ part = "force", on = "crate", size = {forward} }}
rub = {{ part = "force", on = "crate", size = {back}, direction = "left" }}
[show]
{show_keys}
"""
    scene = build_test_scene(make_clip("mechanism", text), 854, 480)
    seek_frame(scene, -1)
    return scene, sorted(find_visible_nodes(scene, Arrow), key=lambda arrow: arrow.vectors[-1].real)


def test_weak_force_is_drawn_enlarged_and_marked(make_clip):
    scene, (back, *others) = build_opposing_forces(make_clip, 100, 0.5, "")
    assert 0.25 < -back.vectors[-1].real < 0.5 * others[-1].vectors[-1].real
    assert "Arrows not to scale" in read_visible_text(scene)


@pytest.mark.parametrize(("forward", "back"), [(12, 9), (11, 1), (5, 4), (4, 4), (0.3, 8), (4000, 30)])
def test_enlargement_preserves_the_net_force_direction(make_clip, forward, back):
    scene, (left, one, other, right) = build_opposing_forces(make_clip, forward, back, 'vectors = ["forces"]')
    net = (left.vectors + right.vectors)[-1].real
    assert np.sign(round(net, 9)) == np.sign(forward - back)
    assert (one.vectors + other.vectors)[-1] == approx(0, abs=1e-9)
    is_proportional = -left.vectors[-1].real / right.vectors[-1].real == approx(back / forward, rel=0.2)
    assert is_proportional or {"Arrows not to scale", "Not to scale"} & set(read_visible_text(scene))


def test_no_dash_of_an_axis_lies_within_a_label():
    scene = build_example("incline")
    seek_frame(scene, -1)
    dashes = max((node.points for node in find_visible_nodes(scene, DynamicPathNode)), key=len)
    assert len(dashes) > 40 and not any(
        has_point_inside(dashes, box) for box in list_bounding_boxes(scene, LabelNode)
    )


@pytest.mark.parametrize(("until", "exits_medium"), [(', until = "bullet.x = 0.15 m"', True), ("", False)])
def test_medium_is_drawn_where_its_force_acts(make_clip, until, exits_medium):
    text = f"""labels.plank = "Pine"
[physics]
gravity = 0
duration = 0.001
bullet = {{ part = "block", mass = 0.01, speed = 300, position = [0, 0] }}
plank = {{ part = "force", on = "bullet", size = -4000, medium = "solid", from = "bullet.x = 0.1 m"{until} }}
"""
    scene = build_test_scene(make_clip("mechanism", text), 854, 480)
    variant = scene.picture.variants[0]
    (plank,) = compute_outlines(variant.visuals, variant.lab_display_trajectory)
    near, far = np.sort(plank.points[:, 0])[[0, -1]]
    assert near == approx(0.1)
    assert far == approx(0.15) if exits_medium else far > scene.trajectory.positions[-1, 0, 0]
    assert (
        read_visible_text(scene, 0).count("Pine")
        == read_visible_text(scene, scene.picture.last_frame // 2).count("Pine")
        == 1
    )
    assert_no_overlaps(scene.picture)


SHORT_FLIGHT = """[physics]
moon = { part = "planet", preset = "moon", fixed = true, close_up = true }
rock = { part = "ball", orbits = "moon", altitude = 0, direction = 45, speed = %d }
"""


def test_short_flight_from_a_planet_fills_a_close_up(make_clip):
    scene = build_test_scene(make_clip("mechanism", "show.strobes = true\n" + SHORT_FLIGHT % 600), 854, 480)
    assert np.ptp(scene.picture.viewports[0].centers[:, 1].imag) > 2 and "Moon" in read_visible_text(scene)
    assert_no_overlaps(scene.picture)
    for text, message in (
        (SHORT_FLIGHT % 1700, "too far round"),
        ("show.foci = true\n" + SHORT_FLIGHT % 600, "close_up"),
    ):
        with pytest.raises(InputError, match=message):
            build_test_scene(make_clip("mechanism", text), 854, 480)


@pytest.mark.parametrize(("name", "axes"), [("space_path", "xyz"), ("conical_pendulum", "xz")])
def test_components_in_perspective_lie_along_the_axes_of_space(name, axes):
    scene = build_example(name, "show.components=true", "show.vectors=['velocity']", "show.free_body=[]")
    *parts, resultant = (node.vectors[7] for node in list_nodes(scene) if isinstance(node, Arrow))
    velocity = scene.trajectory.at(scene.picture.timeline.times[7]).velocities[0, 0]
    expected = (velocity * scene.picture.viewports[0].visuals.projected_axes)[
        ["xyz".index(axis) for axis in axes]
    ]
    assert np.divide(parts, resultant) == approx(expected / expected.sum())


def test_block_at_the_foot_of_a_wedge_stays_above_the_floor(make_clip):
    text = """[physics]
wedge = { part = "incline", angle = 40, height = 1, mass = 5 }
block = { part = "block", on = "wedge", at = "top" }
"""
    (variant,) = solve_variants(make_clip("mechanism", text))
    physical, display = variant.lab_trajectory, variant.display_trajectory
    corners = variant.appearances[1].shape.vertices
    lowest = min(compute_point_positions(display, 1, corner)[:, 1].min() for corner in corners)
    assert physical.positions[-1, 1, 1] == approx(0, abs=1e-9) and abs(lowest) < 0.05 * np.ptp(corners[:, 0])


def test_lift_hangs_from_a_cable():
    variant = build_example("lift").picture.variants[0]
    trajectory = variant.lab_display_trajectory
    (cable,) = (
        outline.points
        for outline in compute_outlines(variant.visuals, trajectory)
        if outline.stroke_style == "cord"
    )
    assert np.ptp(cable[:, 0] - trajectory.positions[:, 0, :2], axis=0) == approx(0, abs=1e-9)
    assert not np.ptp(cable[:, 1], axis=0).any() and (cable[:, 1, 1] > cable[:, 0, 1]).all()


def test_brief_peak_of_drag_leaves_the_weight_to_scale(make_clip):
    text = """[physics]
person = { part = "block", mass = 80, height = 2000 }
air = { part = "drag", on = "person", quadratic = 0.25 }
chute = { part = "drag", on = "person", quadratic = 20, from = "10 s" }
"""
    scene = build_test_scene(make_clip("mechanism", text), 854, 480)
    assert np.abs(scene.picture.graph.entries["arrows/person.gravity"].node.vectors).min() > 0.9


def build_diagram_scene(make_clip, parts, *bodies):
    text = f"show.free_body = {list(bodies)}\n[physics]\n" + "\n".join(parts)
    return build_test_scene(make_clip("mechanism", text), 1280, 480)


@pytest.mark.parametrize(("mass", "expected"), [(2e6, "19.6−19.6=0MN"), (2e8, "(1.96−1.96)×10⁹=0")])
def test_sum_that_is_zero_keeps_its_prefix_or_power_of_ten(make_clip, mass, expected):
    scene = build_diagram_scene(
        make_clip, [f'ship = {{ part = "block", mass = {mass}, on = "floor", speed = 1 }}'], "ship"
    )
    assert [re.sub(r"\s", "", line) for line in read_sum_lines(scene, 3)] == [expected]


def test_centripetal_term_appears_only_for_a_circular_orbit(make_clip):
    earth = 'earth = { part = "planet", preset = "earth", fixed = true }'
    for speed, is_circular in (("", True), (", speed = 9500", False)):
        craft = f'craft = {{ part = "ball", orbits = "earth", altitude = 3e5{speed} }}'
        assert (
            "F_g=GMm/r^2=mv^2/r" in read_symbols(build_diagram_scene(make_clip, [earth, craft], "craft"))
        ) == is_circular


def test_symbol_has_one_value_in_all_the_diagrams(make_clip):
    wedge = 'wedge = { part = "incline", angle = 30, mass = 5, length = 2 }'
    scene = build_diagram_scene(
        make_clip, [wedge, 'box = { part = "block", on = "wedge", at = "top" }'], "box", "wedge"
    )
    assert {"m_textboxgsintheta=m_textboxa_textbox,x", "N_2sintheta=ma_textwedge"} <= set(read_symbols(scene))


def test_rounding_error_is_not_printed_as_a_torque(make_clip):
    rod = 'rod = { part = "rod", length = 1, hinge = "center", spin = 2 }'
    parts = ["seen_from_above = true", rod, 'bead = { part = "ball", fixed_to = "rod", at = 1 }']
    lines = read_sum_lines(build_diagram_scene(make_clip, parts, "rod"), 9)
    assert lines and not any("N·m" in line for line in lines)
