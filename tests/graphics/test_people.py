"""A person's hands and feet end on the contact points."""

import numpy as np
import pytest

from mechanim.graphics.sprites.person import poses
from mechanim.graphics.sprites.person.gear import Gear, infer_gear
from mechanim.graphics.sprites.person.pose_selection import select_performance
from mechanim.graphics.sprites.person.skeleton import ANKLE_Y, ARM_LENGTH, solve_middle_joint
from mechanim.graphics.sprites.person.surroundings import Surroundings
from mechanim.graphics.world.decorations import compute_outlines
from mechanim.picture import build_picture


@pytest.fixture
def build_viewport(make_clip):
    def build_viewport(physics):
        clip = make_clip("mechanism", f"show.vectors = []\nplayback.seconds = 2\n[physics]\n{physics}")
        return build_picture(clip, (854, 480)).viewports[0]

    return build_viewport


def list_outlines(viewport, stroke_style):
    outlines = compute_outlines(viewport.visuals, viewport.frames)
    return [outline.points @ (1, 1j) for outline in outlines if outline.stroke_style == stroke_style]


def locate_joint(viewport, name, joint):
    """Return the joint's position in m in each frame, and the person's drawn height in m."""
    index = viewport.frames.index(name)
    height = viewport.appearances[index].shape.extent
    surroundings = Surroundings(viewport, index, height, compute_outlines(viewport.visuals, viewport.frames))
    pose, _, facings = select_performance(surroundings, infer_gear(name))
    local = np.real(getattr(pose, joint)) * facings + 1j * np.imag(getattr(pose, joint))
    return surroundings.get_centers(index) + local * height * surroundings.rotations, height


def test_limb_segments_keep_their_length():
    roots, ends = np.zeros(3, complex), np.array([0.1, 0.2j, -0.3 + 0.1j])
    middles = solve_middle_joint(roots, ends, 0.4, 1)
    assert np.abs([middles - roots, middles - ends]) == pytest.approx(0.2)


@pytest.mark.parametrize("hand", [0.4 + 0.1j, 0.2 - 0.3j, 0.3 + 0.5j])
def test_body_bends_until_the_hands_are_in_reach(hand):
    assert abs(poses.STANDING.with_hands_at(hand, hand).shoulder - hand) <= ARM_LENGTH


@pytest.mark.parametrize("run_weight", [0.0, 1.0])
def test_planted_foot_does_not_slip(run_weight):
    distances = np.linspace(0, 0.3, 20)
    ankles = poses.make_gait_pose(distances, run_weight).near_ankle + distances
    assert ankles.imag == pytest.approx(ANKLE_Y)
    assert np.ptp(ankles.real) < 1e-12


def test_gear_follows_the_words_of_a_name():
    assert infer_gear("ice_skater2") == Gear.SKATES
    assert infer_gear("whiskier") == Gear.NONE


def test_tightrope_is_under_the_feet(build_viewport):
    viewport = build_viewport("""
        acrobat = { part = "block", mass = 55 }
        a = { part = "rope", ends = ["acrobat", "wall"], direction = 170 }
        b = { part = "rope", ends = ["acrobat", "wall"], direction = 10 }""")
    ankles, height = locate_joint(viewport, "acrobat", "near_ankle")
    for rope in list_outlines(viewport, "cord"):
        assert abs(ankles[0] - rope[0, 0]) < 0.12 * height


def test_bungee_jumper_is_upright_and_small_beside_her_cord(build_viewport):
    viewport = build_viewport("""
        jumper = { part = "block", mass = 60 }
        cord = { part = "rope", ends = ["ceiling", "jumper"], length = 10, stiffness = 200, slack = 10 }
        duration = 3""")
    ankles, height = locate_joint(viewport, "jumper", "near_ankle")
    (cord,) = list_outlines(viewport, "cord")
    hips, _ = locate_joint(viewport, "jumper", "hip")
    assert np.abs(hips - cord[:, -1]).max() < 0.12 * height
    assert (ankles.imag < hips.imag).all()
    assert height < 5  # m, half of the cord
    (platform,) = list_outlines(viewport, "slab")
    assert cord[0, 0] == pytest.approx(platform[0])
    assert platform[0].imag == pytest.approx(viewport.frames.positions[0, 0, 1] - height / 2)


def test_hanging_person_grips_the_rope(build_viewport):
    viewport = build_viewport("""
        tarzan = { part = "block", mass = 80 }
        vine = { part = "rope", ends = ["ceiling", "tarzan"], length = 8, swing = 35 }
        duration = 2""")
    (vine,) = list_outlines(viewport, "cord")
    for joint in ("near_hand", "far_hand"):
        fractions = (locate_joint(viewport, "tarzan", joint)[0] - vine[:, 0]) / (vine[:, -1] - vine[:, 0])
        assert fractions.imag == pytest.approx(0, abs=1e-6)
        assert ((fractions.real > 0) & (fractions.real < 1)).all()


def test_skaters_push_off_with_their_hands_together(build_viewport):
    viewport = build_viewport("""
        man = { part = "block", mass = 80, on = "floor" }
        girl = { part = "block", mass = 35, on = "floor" }
        push = { part = "explosion", ends = ["man", "girl"], energy = 50, when = "0.5 s" }
        duration = 2""")
    (left, height), (right, _) = (locate_joint(viewport, name, "near_hand") for name in ("man", "girl"))
    assert abs(left[0] - right[0]) < 0.06 * height


def test_hand_stays_under_the_ceiling(build_viewport):
    viewport = build_viewport("""
        load = { part = "block", mass = 10 }
        low = { part = "pulley", carries = "load" }
        high = { part = "pulley" }
        rope = { part = "rope", ends = ["low", "hand"], over = ["high", "low"], pull = 45 }""")
    (hand,), (ceiling,) = (list_outlines(viewport, style) for style in ("hand", "slab"))
    assert hand[0, 0].imag < hand[:, 0].imag.max() < ceiling.imag.min()
