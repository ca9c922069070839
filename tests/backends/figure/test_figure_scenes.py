"""A Figure in Manim's Scenes and animations."""

import doctest
import inspect

import manim
import numpy as np
import pytest
from manim import DEGREES, RED, RIGHT, UP, FadeIn, FadeOut, Group, Scene
from manim.utils.hashing import get_hash_from_play_call
from PIL import Image

from helpers import count_differing_pixels, decode_frames
from mechanim import Figure, PlayMotion
from mechanim.backends.manim.members.figure_panels import DiagramPanel, FigurePanel, GraphPanel

PUBLIC_MEMBERS = {
    member.__qualname__: member
    for owner in (Figure, FigurePanel, GraphPanel, DiagramPanel)
    for name, value in vars(owner).items()
    if not name.startswith("_") and inspect.isfunction(member := getattr(value, "fget", value))
} | {owner.__name__: owner for owner in (Figure, FigurePanel, GraphPanel, DiagramPanel, PlayMotion)}


@pytest.mark.parametrize("name", PUBLIC_MEMBERS)
def test_docstring_example_runs(name):
    examples = doctest.DocTestParser().get_examples(inspect.getdoc(PUBLIC_MEMBERS[name]))
    assert examples
    namespace = vars(manim) | {
        "Figure": Figure,
        "PlayMotion": PlayMotion,
        "scene": Scene(skip_animations=True),
    }
    exec("".join(example.source for example in examples), namespace)


def draw_at_time(source, time):
    figure = Figure(source)
    figure.time.set_value(time)
    return figure


@pytest.mark.parametrize("skip_animations", [False, True])
@pytest.mark.parametrize("scene_class", [Scene, manim.MovingCameraScene])
def test_transforms_and_styles_last_through_motion(
    crate_source, capture_pixels, scene_class, skip_animations
):
    scene, figure = scene_class(skip_animations=skip_animations), Figure(crate_source)
    scene.play(FadeIn(figure, shift=UP), run_time=0.5)
    scene.play(figure.animate.scale(0.6).rotate(0.3).shift(RIGHT).set_opacity(0.5), run_time=0.5)
    figure.get_vector("crate", "velocity").set_color(RED)
    scene.play(PlayMotion(figure, until="1.3 s"), run_time=0.5)
    expected = draw_at_time(crate_source, 1.3).scale(0.6).rotate(0.3).shift(RIGHT).set_opacity(0.5)
    expected.get_vector("crate", "velocity").set_color(RED)
    assert np.abs(capture_pixels(*scene.mobjects) - capture_pixels(expected)).max() <= 2


@pytest.mark.parametrize("is_grouped", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_figure_moves_while_it_is_animated(crate_source, capture_pixels, order, is_grouped):
    scene, figure = Scene(), Figure(crate_source)
    scene.add(target := Group(figure) if is_grouped else figure)
    offsets = []
    scene.add_updater(
        lambda dt: offsets.append((figure.time.get_value(), crate.get_center() - figure.c2p(0, 0)))
    )
    crate = figure.get_part("crate")
    scene.play(*[target.animate.shift(2 * RIGHT), PlayMotion(figure, until=1.6)][::order], run_time=1)
    time, offset = offsets[2]
    halfway = draw_at_time(crate_source, time)
    assert time == pytest.approx(0.8)
    assert offset == pytest.approx(halfway.get_part("crate").get_center() - halfway.c2p(0, 0))
    expected = draw_at_time(crate_source, 1.6).shift(2 * RIGHT)
    assert np.abs(capture_pixels(figure) - capture_pixels(expected)).max() <= 2


def test_copy_has_its_own_time_and_parameters(crate_source, capture_pixels):
    original = Figure(crate_source)
    original.get_parameter("theta")
    pixels, duplicate = capture_pixels(original), original.copy()
    scene = Scene().add(original)
    scene.play(PlayMotion(duplicate, until=1), run_time=0.5)
    assert duplicate in scene.mobjects
    assert np.array_equal(capture_pixels(duplicate), capture_pixels(draw_at_time(crate_source, 1)))
    scene.play(duplicate.get_parameter("theta").animate.set_value(40 * DEGREES), run_time=0.5)
    assert duplicate.get_value("theta") == pytest.approx(40 * DEGREES)
    assert np.array_equal(capture_pixels(original), pixels)


def test_restyling_reaches_the_leaves_that_a_parameter_adds(crate_source):
    figure = Figure(crate_source).set_color(RED).set_opacity(0.4)
    figure.get_parameter("theta").set_value(41.234 * DEGREES)
    leaves = figure.family_members_with_points()
    assert {leaf.get_fill_color().to_hex() for leaf in leaves if leaf.get_fill_opacity()} == {RED.to_hex()}
    assert max(leaf.get_fill_opacity() for leaf in leaves) == pytest.approx(0.4)


def test_removed_member_stays_removed_while_the_rest_moves(crate_source):
    scene, figure = Scene(), Figure(crate_source)
    normal, crate = figure.get_force("crate", "normal"), figure.get_part("crate")
    scene.add(figure).play(FadeOut(normal), run_time=0.5)
    scene.play(PlayMotion(figure, until=1), run_time=0.5)
    assert normal not in scene.get_mobject_family_members()
    assert crate in scene.moving_mobjects
    assert crate.get_center() == pytest.approx(draw_at_time(crate_source, 1).get_part("crate").get_center())


@pytest.mark.parametrize("animation", [manim.Create, FadeIn, manim.Indicate, manim.GrowFromCenter])
def test_animation_of_a_member_leaves_the_figure_whole(crate_source, capture_pixels, animation):
    scene, figure = Scene(), Figure(crate_source)
    diagram = figure.get_free_body_diagram("crate").shift(4 * RIGHT)
    pixels = capture_pixels(figure, diagram)
    scene.add(figure, diagram).play(animation(figure.get_force("crate", "normal")), run_time=0.5)
    scene.play(manim.TransformFromCopy(figure.get_force("crate", "normal"), diagram.get_force("normal")))
    assert np.abs(capture_pixels(*scene.mobjects) - pixels).max() <= 2
    scene.play(PlayMotion(figure, until=1), run_time=0.5)
    expected = draw_at_time(crate_source, 1)
    expected_pixels = capture_pixels(expected, expected.get_free_body_diagram("crate").shift(4 * RIGHT))
    assert np.abs(capture_pixels(*scene.mobjects) - expected_pixels).max() <= 2


def test_created_figure_starts_invisible(crate_source, capture_pixels):
    manim.Create(figure := Figure(crate_source)).begin()
    assert np.array_equal(capture_pixels(figure), capture_pixels())


def test_motion_is_linear_between_moments_unless_given_a_rate_function():
    figure = Figure("cannon")
    apex_time = figure.get_time("apex")
    for options, fraction in (({}, 0.25), ({"rate_func": np.square}, 0.0625)):
        animation = PlayMotion(figure, start="apex", **options)
        animation.begin()
        animation.interpolate(0.25)
        assert figure.time.get_value() == pytest.approx(apex_time + fraction * (figure.duration - apex_time))


def test_cache_key_changes_with_a_value_that_the_first_frame_does_not_show():
    def compute_key(restitution):
        scene, figure = Scene(), Figure("puck_stick", physics={"restitution": restitution})
        figure.submobjects = [figure.submobjects[0]]
        options = {"backend": "cairo", "encoder_fingerprint": "x", "renderer_state": None}
        return get_hash_from_play_call(
            scene, scene.camera, [], [figure], **options
        ), figure.trackers.fingerprint

    keys, fingerprints = zip(*map(compute_key, (0.5, 0.5, 0.6)), strict=True)
    assert keys[0] == keys[1] != keys[2]
    assert fingerprints[1] != fingerprints[2]


def test_own_image_is_drawn_by_a_plain_scene(crate_source, capture_pixels, tmp_path):
    Image.new("RGB", (20, 20), "#00FF00").save(tmp_path / "crate.png")
    figure = Figure(crate_source, physics={"crate": {"look": "crate.png"}}, show={"vectors": []})
    figure.time.set_value(1)
    x, y, _ = figure.get_part("crate").get_center() * 180 / 8
    assert capture_pixels(figure)[round(90 - y), round(160 + x), :3].tolist() == [0, 255, 0]


STILL_SCENE = """
from manim import *
from mechanim import Figure, PlayMotion

class Still(MovingCameraScene):
    def construct(self):
        self.add(figure := Figure("cannon"))
        {statement}
"""


@pytest.mark.parametrize(
    "statement", ["figure.time.set_value(1.5)", "self.play(PlayMotion(figure, until='1.5 s'))"]
)
def test_last_frame_flag_shows_the_final_time(run_process, write_file, capture_pixels, statement):
    path = write_file(STILL_SCENE.format(statement=statement), "still.py")
    run_process("manim", "-s", "-r", "320,180", path, "Still")
    pixels = np.array(Image.open(next(path.parent.glob("media/images/*/*.png"))), int)
    assert np.abs(pixels - capture_pixels(draw_at_time("cannon", 1.5))).max() <= 2


def test_notebook_magic_renders_a_figure(run_process, tmp_path):
    cell = STILL_SCENE.format(statement="self.play(PlayMotion(figure, run_time=0.4))")
    script = f"import manim; get_ipython().run_cell_magic('manim', '-ql Still', {cell!r})"
    assert "Video object" in run_process("ipython", "--no-banner", "-c", script, IPYTHONDIR="ipython").stdout
    first, *_, last = decode_frames(next((tmp_path / "media/jupyter").iterdir()))
    assert count_differing_pixels(first, last) > 100
