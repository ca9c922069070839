"""What each shipped lecture says is what its clip shows."""

import math
from functools import cache

import numpy as np
import pytest
from pytest import approx

from helpers import build_test_scene, find_visible_nodes, seek_frame
from mechanim.analysis.variants import solve_variants
from mechanim.clip.examples import list_example_lectures
from mechanim.clip.lecture import load_lecture
from mechanim.derivation.presentation import derive_variant
from mechanim.graphics.panels.bars import BarNode
from mechanim.render import lay_out_clip
from mechanim.video.options import build_quality_options
from mechanim_physics import InputError, measures


@cache
def load_example_lecture(name):
    return load_lecture(list_example_lectures()[name])


def clips_of(lecture):
    return list(load_example_lecture(lecture).clips.values())


def motions_of(clip):
    return [run.lab_trajectory for run in solve_variants(clip)]


WEEKS = [name for name in list_example_lectures() if name.startswith("week_")]


def test_the_course_has_13_weeks_and_85_problems():
    assert len(WEEKS) == 13 and sum(len(clips_of(week)) for week in WEEKS) >= 85


@pytest.mark.parametrize("week", WEEKS)
@pytest.mark.slow
def test_every_problem_of_the_course_has_a_vote_and_a_solution_that_holds(week):
    assert not load_example_lecture(week).list_warnings()
    for clip in clips_of(week):
        # This refuses a step that disagrees with the simulation.
        runs = lay_out_clip(clip, build_quality_options("l")).variants
        assert all(choice.when for choice in clip.playback.pauses[0].choices)
        assert len(runs[0].correct_choices[0]) == 1
        if clip.solution_steps:
            assert all(step.text for step in clip.solution_steps)
            assert clip.solution_steps[-1].equation.expected
        else:
            assert clip.tree["derive"]
            assert all(answer.formula for answer in derive_variant(runs[0]).answers.values())


def test_a_wrong_step_in_the_course_would_be_noticed(write_file):
    text = (
        list_example_lectures()["week_04_friction"]
        .read_text("utf-8")
        .replace('"v_t = sqrt(m * g / c)"', '"v_t = sqrt(4 * m * g / c)"')
    )
    with pytest.raises(InputError, match=r"105\sm/s"):
        lay_out_clip(load_lecture(write_file(text)).clips["clip 7"], build_quality_options("l"))


def test_the_bars_show_that_rotation_wins():
    scene = build_test_scene(clips_of("lecture_momentum")[4], 854, 480)
    seek_frame(scene, -1)
    translation, rotation = (
        (bar.points[4] - bar.points[0]).sum() for bar in find_visible_nodes(scene, BarNode)
    )
    assert rotation / translation == approx(4 / 3)


def test_the_momentum_lecture():
    forces, cradle, wreck, puck, _, compared, _ = clips_of("lecture_momentum")
    (forces,), (cradle,), (wreck,), (puck,) = map(motions_of, (forces, cradle, wreck, puck))
    assert forces.bodies[0].mass > forces.bodies[1].mass
    assert cradle.velocities[-1, :, 0] == approx(cradle.velocities[0, ::-1, 0])
    assert (wreck.masses @ wreck.velocities[0])[:2] == approx([24_000, 15_000])
    for vx, vy, _ in wreck.velocities[-1]:
        assert (math.degrees(math.atan2(vy, vx)), math.hypot(vx, vy)) == approx((32, 8.84), abs=0.01)
    for motion in (puck, *motions_of(compared)):
        assert np.ptp(measures.momentum(motion), axis=0) == approx(0, abs=1e-12)
    elastic, lodging = motions_of(compared)
    assert elastic.lost_energy[-1] == approx(0) and lodging.lost_energy[-1] > 0.1


def test_the_projectile_lecture():
    _, (vectors,), angles, (cliff,), (vacuum, air) = map(motions_of, clips_of("lecture_projectiles"))
    assert vectors.results["landing_speed"] == approx(np.linalg.norm(vectors.velocities[0]))
    ranges = [trajectory.results["range"] for trajectory in angles]
    assert ranges == approx(ranges[::-1]) and np.argmax(ranges) == 2
    vx, vy, _ = cliff.velocities[0, 0]
    assert math.degrees(math.atan2(vy, vx) - cliff.results["best_angle"]) == pytest.approx(0, abs=0.5)
    assert 0.4 < 1 - air.results["range"] / vacuum.results["range"] < 0.5
    assert np.linalg.norm(air.forces["air"][0]) > np.linalg.norm(air.forces["gravity"][0])
