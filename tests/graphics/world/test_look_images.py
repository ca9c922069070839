"""An instructor's own SVG or PNG file as a body's look."""

import numpy as np
import pytest
from PIL import Image

from helpers import build_test_scene
from mechanim.backends.cairo.renderer import render_frame
from mechanim.backends.render_cache import CacheEntry
from mechanim.clip import load_clip
from mechanim.clip.style.look_images import MAX_IMAGE_BYTES
from mechanim.picture import build_picture
from mechanim_physics import InputError

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 10">{}</svg>'
RECTANGLES = '<rect width="10" height="10" fill="#f00"/><rect x="10" width="10" height="10" fill="#00f"/>'


def write_clip(directory, look):
    path = directory / "clip.toml"
    body = f'{{ part = "block", on = "floor", speed = 1, look = "{look}" }}'
    path.write_text(f'system = "mechanism"\n[physics]\nbody = {body}\n[show]\nvectors = false\n')
    return path


def write_png(path, right_color="blue"):
    image = Image.new("RGB", (20, 10), "red")
    image.paste(right_color, (10, 0, 20, 10))
    image.save(path)


@pytest.mark.parametrize("name", ["own.svg", "own.PNG"])
def test_image_keeps_its_colors_and_proportions(tmp_path, name):
    (tmp_path / "own.svg").write_text(SVG.format(RECTANGLES))
    write_png(tmp_path / "own.PNG")
    picture = build_picture(load_clip(write_clip(tmp_path, name)), (854, 480))
    pixels = np.asarray(render_frame(picture, 0))[..., :3]
    red, blue = (np.argwhere((pixels == color).all(axis=2)) for color in ((255, 0, 0), (0, 0, 255)))
    assert red[:, 1].max() < blue[:, 1].min()
    height, width = np.ptp(np.vstack([red, blue]), axis=0)
    assert width / height == pytest.approx(2, rel=0.15)


def test_back_ends_give_the_same_pixels(tmp_path):
    write_png(tmp_path / "own.png")
    scene = build_test_scene(load_clip(write_clip(tmp_path, "own.png")), 426, 240)
    camera = scene.renderer.camera
    camera.redraw_mobjects(scene.mobjects)
    np.testing.assert_array_equal(camera.pixel_array, render_frame(scene.picture, 0))


def test_changed_image_changes_the_cache_key(tmp_path):
    clip_path, cache_paths = write_clip(tmp_path, "own.png"), set()
    for color in ("blue", "green", "blue"):
        write_png(tmp_path / "own.png", color)
        cache_paths.add(CacheEntry.get_cache_path(load_clip(clip_path), None, tmp_path))
    assert len(cache_paths) == 2


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("own.png", None, "there is no file"),
        ("own.png", "text", "cannot be read as a PNG"),
        ("own.png", " " * (MAX_IMAGE_BYTES + 1), "over 5,000,000 bytes"),
        ("own.svg", "<svg", "not a valid SVG"),
        ("own.svg", "<html/>", "not a valid SVG"),
        ("own.svg", SVG.format(""), "completely transparent"),
        ("own.svg", SVG.format('<image href="other.png"/>'), 'refers to "other.png"'),
        ("own.jpg", "", "neither an SVG nor a PNG"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_invalid_image_is_refused(tmp_path, name, content, expected):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError) as error:
        load_clip(write_clip(tmp_path, name))
    (diagnostic,) = error.value.diagnostics
    assert diagnostic.key == "physics.body.look"
    assert expected in diagnostic.message


def test_path_is_relative_to_the_clip_file(tmp_path):
    (directory := tmp_path / "week 1").mkdir()
    write_png(directory / "own.png")
    visuals = load_clip(write_clip(directory, "own.png")).compute_solution().visuals
    assert visuals.bodies[0].sprite == str(directory / "own.png")
