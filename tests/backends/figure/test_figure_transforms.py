"""Animations that replace a Figure's points: Transform, Restore, Succession and Write."""

import manim
import numpy as np
import pytest
from manim import LEFT, RED, Circle, Scene, Succession, Transform

from mechanim import Figure, PlayMotion


@pytest.fixture
def assert_same_pixels(capture_pixels):
    def assert_same_pixels(scene, *expected):
        assert np.abs(capture_pixels(*scene.mobjects) - capture_pixels(*expected)).max() <= 2

    return assert_same_pixels


def set_trackers(figure, time, **parameters):
    for name, value in parameters.items():
        figure.get_parameter(name).set_value(value)
    figure.time.set_value(time)
    return figure


@pytest.mark.slow
def test_restore_keeps_the_trackers_and_forgets_the_restyling(crate_source, assert_same_pixels):
    scene, figure = Scene(skip_animations=True), Figure(crate_source)
    expected = figure.copy()
    scene.add(figure.save_state())
    set_trackers(figure.scale(0.5).shift(LEFT).set_color(RED), 1, theta=0.6543)
    scene.play(manim.Restore(figure))
    assert_same_pixels(scene, set_trackers(expected, 1, theta=0.6543))
    set_trackers(figure, 0.5, theta=0.4)
    assert_same_pixels(scene, set_trackers(expected, 0.5, theta=0.4))


def test_later_animation_of_a_succession_keeps_the_time(crate_source, assert_same_pixels):
    scene, figure = Scene(skip_animations=True), Figure(crate_source)
    expected = set_trackers(figure.copy(), 1).shift(LEFT)
    scene.add(figure).play(Succession(PlayMotion(figure, until=1), figure.animate.shift(LEFT)))
    assert_same_pixels(scene, expected)


def test_figure_transformed_into_another_plays_that_motion(crate_source, assert_same_pixels):
    scene, figure, target = Scene(skip_animations=True), Figure(crate_source), Figure("cannon").shift(LEFT)
    scene.add(figure).play(Transform(figure, target))
    scene.play(PlayMotion(figure, until=1))
    assert target.time.get_value() == 0
    assert_same_pixels(scene, set_trackers(target, 1))


@pytest.mark.slow
def test_figure_transformed_into_a_changed_copy_takes_its_values(crate_source, assert_same_pixels):
    scene, figure = Scene(skip_animations=True), Figure(crate_source)
    theta, target = figure.get_parameter("theta"), set_trackers(figure.copy(), 1, theta=0.7)
    scene.add(figure).play(Transform(figure, target))
    assert (figure.time.get_value(), theta.get_value()) == (1, 0.7)
    theta.set_value(0.6)
    assert_same_pixels(scene, set_trackers(target, 1, theta=0.6))


def test_figure_transformed_into_a_shape_can_be_restored(crate_source, assert_same_pixels):
    scene, figure = Scene(skip_animations=True), Figure(crate_source)
    expected = set_trackers(figure.copy(), 1)
    scene.add(figure.save_state()).play(Transform(figure, Circle()))
    scene.play(manim.Restore(figure))
    scene.play(PlayMotion(figure, until=1))
    assert_same_pixels(scene, expected)


@pytest.mark.parametrize("is_member", [False, True])
def test_target_of_transform_from_copy_still_moves(crate_source, assert_same_pixels, is_member):
    scene, figure = Scene(skip_animations=True), Figure(crate_source)
    expected = set_trackers(figure.copy(), 1)
    source = manim.VGroup(*(manim.VGroup(Circle(), manim.Square()) for _ in range(12)))
    scene.add(figure).play(manim.TransformFromCopy(source, figure.get_part("crate") if is_member else figure))
    scene.play(PlayMotion(figure, until=1))
    assert_same_pixels(scene, expected)


def test_figure_becomes_another_at_its_own_position(crate_source, assert_same_pixels):
    scene, figure, other = Scene(), Figure(crate_source).scale(0.5).shift(LEFT), Figure("cannon")
    expected = other.copy().match_width(figure).move_to(figure)
    scene.add(figure.become(other, match_width=True, match_center=True))
    set_trackers(figure, 1)
    assert_same_pixels(scene, set_trackers(expected, 1))


def test_nested_group_is_replaced_by_a_figure(crate_source, assert_same_pixels):
    scene, figure = Scene(skip_animations=True), Figure(crate_source)
    expected = figure.copy()
    scene.play(manim.ReplacementTransform(manim.VGroup(manim.VGroup(Circle(), Circle())), figure))
    assert_same_pixels(scene, expected)


@pytest.mark.slow
def test_crowd_can_be_written_and_transformed(crate_source, assert_same_pixels):
    scene, figure = Scene(), Figure("bouncing_balls_gas", physics={"duration": 0.1})
    expected = figure.copy()
    scene.play(manim.Write(figure), run_time=0.75)
    assert_same_pixels(scene, expected)
    scene.play(manim.ReplacementTransform(figure, target := Figure(crate_source)), run_time=0.5)
    scene.play(manim.ReplacementTransform(target, expected), run_time=0.5)
    assert scene.mobjects == [expected]
