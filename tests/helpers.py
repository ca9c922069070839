"""Helpers that several test modules share."""

import importlib
import os
import re
from io import BytesIO
from pathlib import Path

import av
import numpy as np
import pytest
from pypdf import PdfReader
from typer.testing import CliRunner

from mechanim.analysis.tracks import Instant
from mechanim.clip import load_clip
from mechanim.commands.cli import app
from mechanim.graphics.core.text import TextNode
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.shapes import NO_POINTS
from mechanim_physics import find_system
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.solver import solve_problem

ROOT = Path(__file__).parents[1]
SHORT_PLAYBACK = "[playback]\nseconds = 0.4\nhold = 0\n"
# Out of 255. Cairo antialiases in 15 levels, and may differ by one level under a clip region.
MAX_PIXEL_DIFFERENCE = 18
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or limits")


def decode_frames(path):
    """Return the RGB frames of a video, given as a path or as bytes."""
    with av.open(BytesIO(path) if isinstance(path, bytes) else str(path)) as video:
        return [frame.to_ndarray(format="rgb24").astype(np.int32) for frame in video.decode(video=0)]


def count_differing_pixels(first, second):
    """Return the number of pixels that differ by more than video compression explains."""
    first, second = (np.asarray(image)[..., :3].astype(int) for image in (first, second))
    return int((np.abs(first - second).mean(axis=-1) > 48).sum())


def solve_with_visuals(system, **physics):
    """Return the trajectory and the visual model for the keys `physics`."""
    solution = solve_problem(Problem(find_system(system), physics, reference_point=None))
    return solution.trajectory, solution.visuals


def sample_log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def get_scene_class(system):
    """Return the Scene class for the system named `system`. A custom system gets a generated subclass."""
    class_name = system.title().replace("_", "")
    if find_system(system).is_custom:
        return type(class_name, (importlib.import_module("mechanim.scene").ClipScene,), {"system": system})
    return getattr(importlib.import_module(f"mechanim.scenes.{system}"), class_name)


def apply_manim_config(options):
    from mechanim.backends.manim.compatibility import override_config

    return override_config({"verbosity": "ERROR", **options})


def render_with_manim(clip_path, **options):
    """Render the clip file at 480 × 270 with its system's Scene, and return the output path."""
    clip = load_clip(clip_path)
    with apply_manim_config({"pixel_width": 480, "pixel_height": 270, "frame_rate": 15, **options}):
        (scene := get_scene_class(clip.system.name)(clip=clip)).render()
    return scene.output.path


def build_test_scene(clip, width, height, frame_rate=15, **arguments):
    """Return a Scene that writes no file."""
    options = {"pixel_width": width, "pixel_height": height, "frame_rate": frame_rate, "format": "none"}
    with apply_manim_config(options):
        return get_scene_class(clip.system.name)(clip=clip, **arguments)


class DrawnNode:
    """A scene graph node evaluated at one instant. Other attributes are delegated to the node."""

    def __init__(self, entry, shapes, instant):
        self.leaf_range, self.node, self.shapes = entry.leaf_range, entry.node, shapes[entry.leaf_range]
        self.points = np.vstack([NO_POINTS, *(shape.points for shape in self.shapes)])
        self.text = self.node.get_text(instant)

    def __getattr__(self, name):
        return getattr(self.node, name)

    @property
    def bounds(self):
        """The bounding box of the curves' anchors, without handles, which may lie far outside a curve."""
        return Rect.from_points(self.points.reshape(-1, 4, 3)[:, ::3])

    @property
    def center(self):
        return np.append(self.bounds.corners.mean(axis=0), 0)

    def is_within(self, others):
        return any(
            other.leaf_range.start <= self.leaf_range.start < other.leaf_range.stop for other in others
        )


def find_nodes(picture, kind, frame):
    """Return the nodes of class `kind` that are visible at index `frame`."""
    instant = Instant(frame % len(picture.timeline.times))
    shapes = picture.graph.evaluate_shapes(instant)
    entries = (entry for entry in picture.graph.entries.values() if isinstance(entry.node, kind))
    return [node for entry in entries if len((node := DrawnNode(entry, shapes, instant)).points)]


def list_nodes(scene):
    return [entry.node for entry in scene.picture.graph.entries.values()]


def find_visible_nodes(scene, kind):
    return find_nodes(scene.picture, kind, scene.frame)


def seek_frame(scene, frame):
    scene.frame = frame % len(scene.picture.timeline.times)
    scene.update_mobjects(0)


def read_visible_text(scene, frame=-1):
    """Seek to `frame`, and return the text of each visible TextNode."""
    return [text.replace("\u00a0", " ") for text in read_node_texts(scene, TextNode, frame)]


def read_symbols(scene, frame=-1):
    """Return `read_visible_text` without LaTeX markup and whitespace."""
    return [re.sub(r"\\,|[$\\{}\s]", "", text) for text in read_visible_text(scene, frame)]


def read_node_texts(scene, kind, frame=-1):
    """Seek to `frame`, and return the text of each visible node of class `kind`."""
    seek_frame(scene, frame)
    return [node.text for node in find_visible_nodes(scene, kind)]


def invoke_cli(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def run_cli(*arguments, status=0):
    """Run the `mechanim` command in this process. Return its stdout, or its stderr if `status` is not 0."""
    result = invoke_cli(*arguments, status=status)
    return result.stderr if status else result.stdout


def read_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def is_intersecting(first, second):
    intersection = first.intersect_with(second)
    return intersection.width >= 0 and intersection.height >= 0


def list_bounding_boxes(scene, kind):
    return [Rect.from_points(node.points) for node in find_visible_nodes(scene, kind)]


def has_point_inside(points, rect):
    x, y = points.T[:2]
    return ((x > rect.left) & (x < rect.right) & (y > rect.bottom) & (y < rect.top)).any()


def extract_pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def locate_field(page, key):
    return page.locator(f"[id='key:{key}']")


def wait_for_render(page):
    page.wait_for_function("() => getElement('viewer').dataset.state == 'current' && form.structureKey")


def save_preview_file(page, name):
    """Click Save in the preview's `page`, and return the text of the file `name`."""
    from playwright.sync_api import expect

    wait_for_render(page)
    page.click("#save")
    if page.locator("#save-dialog").count():
        page.fill("#save-name", name)
        should_overwrite = Path(name).exists()
        page.click("#confirm-save")
        if should_overwrite:
            page.get_by_role("button", name="Replace it").click()
    expect(page.locator("#notice")).to_contain_text(f"Saved {name}")
    return Path(name).read_text("utf-8")


def start_export(page, label):
    """Start the export that has `label` in the Make dialog of the preview's `page`."""
    if not page.is_visible("#export-dialog"):
        page.click("#open-export")
    page.locator("#export-outputs").get_by_label(label).check()
    page.click("#start-export")


def expect_result(page, result):
    from playwright.sync_api import expect

    expect(page.locator("#summary:not(.outdated) td").first).to_have_text(result)
    expect(page.locator("#viewer")).to_have_attribute("data-state", "current")
