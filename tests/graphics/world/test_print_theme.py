"""The print theme: only grays, with dashes in place of colors."""

import numpy as np
import pytest
from lxml import etree
from PIL import Image

from mechanim.analysis.tracks import Instant
from mechanim.analysis.variants import solve_variants
from mechanim.backends.cairo.renderer import render_frame
from mechanim.clip import load_clip
from mechanim.clip.examples import find_example
from mechanim.graphics.scene_graph.geometry import make_dashed_polyline
from mechanim.graphics.world.trails import TrailNode
from mechanim.picture import build_picture
from mechanim.slides.pdf.handout_entry import HandoutEntry


def load_print_clip(example, *settings):
    return load_clip(find_example(example), ["style.theme=print", *settings])


def assert_gray(pixels):
    assert not np.ptp(np.asarray(pixels)[..., :3], axis=-1).any()
    assert np.asarray(pixels)[..., 0].min() < 60


def test_dashes_follow_their_pattern_around_a_corner():
    dashes = make_dashed_polyline(np.array([(0.0, 0), (4, 0), (4, 3)]), (2, 1)).reshape(-1, 4, 3)
    expected = [[(0, 0), (2, 0)], [(3, 0), (4, 0)], [(4, 0), (4, 1)], [(4, 2), (4, 3)]]
    assert dashes[:, ::3, :2] == pytest.approx(np.array(expected))


def test_curves_of_a_graph_differ_by_their_dashes():
    picture = build_picture(load_print_clip("cannon_vectors"), (480, 270))
    assert_gray(render_frame(picture, -1))
    last = Instant(picture.last_frame)
    curves = [
        entry.node.evaluate_shapes(last)[0].points
        for entry in picture.graph.leaves
        if type(entry.node) is TrailNode and entry.id.startswith("panels/")
    ]
    has_gaps = [not np.allclose(points[3:-1:4], points[4::4]) for points in curves]
    assert has_gaps == [False, True]
    assert any(
        "– – –" in entry.node.get_text(last).replace("\u00a0", " ")
        for entry in picture.graph.entries.values()
    )


@pytest.mark.slow
@pytest.mark.parametrize("example", ["mechanism", "bullets", "river", "turning", "wall_rebound", "skater"])
def test_frame_has_only_grays(example):
    assert_gray(render_frame(build_picture(load_print_clip(example), (480, 270)), -1))


@pytest.mark.slow
def test_image_of_a_look_is_gray(tmp_path):
    Image.new("RGB", (4, 3), "red").save(path := tmp_path / "photo.png")
    clip = load_print_clip("mechanism", f'physics.crate.look="{path.as_posix()}"')
    assert_gray(render_frame(build_picture(clip, (480, 270)), -1))


@pytest.mark.slow
def test_legend_shows_the_dashes_of_each_overlaid_variant():
    picture = build_picture(load_print_clip("compare_air"), (854, 480))
    texts = [entry.node.get_text(Instant(picture.last_frame)) for entry in picture.graph.entries.values()]
    assert any(text.startswith("In air") and text.replace("\u00a0", " ").endswith("– – –") for text in texts)


@pytest.mark.slow
def test_worksheet_keeps_the_print_theme():
    clip = HandoutEntry.adapt_clip(load_print_clip("mechanism"))
    entry = HandoutEntry.from_clip(clip, solve_variants(clip), {})
    for figure in (entry.problem_figure, entry.solution_figure):
        colors = set(etree.fromstring(figure.image).xpath("//@fill | //@stroke")) - {"none"}
        assert colors and all(color[1:] == color[1:3] * 3 for color in colors)


@pytest.mark.slow
def test_figure_and_its_panel_have_only_grays():
    from manim import Camera

    from mechanim import Figure

    figure = Figure("mechanism", style={"theme": "print"})
    camera = Camera(background_color="#FFFFFF", pixel_width=480, pixel_height=270)
    camera.capture_mobjects([figure, figure.get_free_body_diagram("crate")])
    assert_gray(camera.pixel_array)
