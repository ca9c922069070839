"""Validation and storage of uploaded images."""

from io import BytesIO
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from mechanim.clip.static_slide import read_image
from mechanim.clip.style.image_decoding import decode_raster_image
from mechanim.clip.style.look_images import MAX_IMAGE_BYTES, MAX_PIXEL_COUNT, load_look_image
from mechanim.preview.fields import FormNode, iterate_nodes
from mechanim.preview.storage.file_names import FORBIDDEN_CHARACTER_PATTERN, validate_file_name
from mechanim_physics import InputError
from mechanim_physics.schema.body_styles import is_image_look

_PHOTO_SUFFIXES = (".jpg", ".jpeg", ".gif", ".webp")
_SUFFIXES_BY_PURPOSE = {"look": (".png", ".svg", *_PHOTO_SUFFIXES), "slide": (".png", *_PHOTO_SUFFIXES)}
_CONVERTED_SIDE = 768  # pixels


def mark_upload_fields(nodes: list[FormNode], needs_absolute_look: bool) -> list[FormNode]:
    """Add `upload` to each of `nodes` that takes an image, and return them.

    `needs_absolute_look` is true if a look's path is relative to another file than the document.
    """
    for node in iterate_nodes(nodes):
        purpose = "look" if node["path"][-1] == "look" else "slide" if node["path"] == ["image"] else None
        if purpose and "rawValue" in node:
            node["upload"] = {
                "purpose": purpose,
                "suffixes": _SUFFIXES_BY_PURPOSE[purpose],
                "maxByteCount": MAX_IMAGE_BYTES,
                "isAbsolute": needs_absolute_look,
            }
            if is_image_look(str(node["rawValue"])):
                node["value"] = node["rawValue"]  # the effective value is an absolute path
    return nodes


def store_image(content: bytes, raw_name: str, purpose: str, directory: Path) -> Path:
    """Validate `content` as a "look" or a "slide" picture, and write it to a new file in `directory`.

    If `raw_name` is taken by other content, the name gets a number.
    """
    name = Path(FORBIDDEN_CHARACTER_PATTERN.sub("_", raw_name).strip(". "))
    validate_file_name(name.name)
    suffixes = _SUFFIXES_BY_PURPOSE[purpose]
    if name.suffix.lower() not in suffixes:
        raise InputError.at("", f"{name} cannot be used here. Choose a file of type {', '.join(suffixes)}.")
    if len(content) > MAX_IMAGE_BYTES:
        raise InputError.at("", f"{name} has over {MAX_IMAGE_BYTES:,} bytes. Save it smaller.")
    if purpose == "look" and not is_image_look(name.name):
        content, name = _convert_to_png(content, name.name), name.with_suffix(".png")
    with TemporaryDirectory(prefix="mechanim-") as temporary_directory:
        (temporary_path := Path(temporary_directory, name)).write_bytes(content)
        (load_look_image if purpose == "look" else read_image)(temporary_path)
    for number in count(1):
        path = directory / (name if number == 1 else name.with_stem(f"{name.stem}_{number}"))
        try:
            with path.open("xb") as file:
                file.write(content)
            break
        except FileExistsError:
            if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
                break
    return path


def _convert_to_png(content: bytes, file_name: str) -> bytes:
    failure_text = "cannot be read as an image. Save it as a PNG or a JPEG."
    formats = ("PNG", "JPEG", "GIF", "WEBP")
    image, _ = decode_raster_image(BytesIO(content), file_name, formats, MAX_PIXEL_COUNT, failure_text)
    image.thumbnail((_CONVERTED_SIDE, _CONVERTED_SIDE))
    image.save(buffer := BytesIO(), "PNG")
    return buffer.getvalue()
