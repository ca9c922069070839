"""The names under which the preview saves documents and uploaded images."""

from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from mechanim.preview.document import Document
from mechanim.preview.storage.file_names import resolve_save_path
from mechanim.preview.storage.images import store_image
from mechanim_physics import InputError


def encode_image(color, image_format="PNG"):
    Image.new("RGB", (8, 8), color).save(buffer := BytesIO(), image_format)
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["", "../a", "a/b", "a\\b", ".hidden", "NUL", "x" * 300])
def test_an_invalid_name_is_refused(name):
    with pytest.raises(InputError, match="name"):
        resolve_save_path(name, Path("untitled.toml"))


def test_save_as_stays_in_the_working_directory_and_keeps_an_existing_file(write_file):
    path = write_file("original", "week 1.2.toml").resolve()
    assert resolve_save_path(" week 1.2 ", Path("../elsewhere.toml")) == path
    with pytest.raises(FileExistsError):
        Document(None).save_as("replacement", path, should_overwrite=False)
    assert path.read_text() == "original"


def test_an_upload_never_replaces_a_file(tmp_path):
    contents = [encode_image("red"), encode_image("blue"), encode_image("red")]
    paths = [store_image(content, "car.png", "slide", tmp_path) for content in contents]
    assert [path.name for path in paths] == ["car.png", "car_2.png", "car.png"]
    assert [path.read_bytes() for path in paths] == contents


def test_a_photo_becomes_a_png_look(tmp_path):
    with Image.open(path := store_image(encode_image("red", "JPEG"), "car.JPG", "look", tmp_path)) as image:
        assert (path.name, image.format) == ("car.png", "PNG")


@pytest.mark.parametrize(
    ("name", "size", "expected"),
    [("a.png", 9, "cannot be read"), ("a.py", 9, "cannot be used"), ("a.png", 5_000_001, "has over")],
)
def test_an_invalid_image_is_not_stored(tmp_path, name, size, expected):
    (directory := tmp_path / "images").mkdir()
    with pytest.raises(InputError, match=expected):
        store_image(bytes(size), name, "look", directory)
    assert not list(directory.iterdir())
