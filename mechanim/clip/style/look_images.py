"""The instructor's own SVG or PNG file as a body's `look`."""

import hashlib
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from mechanim.clip.style.image_decoding import decode_raster_image
from mechanim_physics.errors import InputError, prefix_error_keys
from mechanim_physics.schema.body_styles import is_image_look
from mechanim_physics.schema.key_paths import KeyPath, format_key_path, set_value_at_path

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_IMAGE_BYTES = 5_000_000
MAX_PIXEL_COUNT = 25_000_000
_RASTER_SIDE = 768  # pixels, of the longer side
_INTERNAL_REFERENCE = re.compile(r"\s*(#|data:image/(png|jpeg|gif|webp)[;,])")
_SVG_TEMPLATE = f"""#set page(width: auto, height: auto, margin: 0pt, fill: none)
#context {{
  let size = measure(image("look.svg"))
  let side = if size.width > size.height {{ (width: {_RASTER_SIDE}pt) }} else {{ (height: {_RASTER_SIDE}pt) }}
  image("look.svg", ..side)
}}"""


@dataclass(frozen=True, eq=False)
class LookImage:
    """A decoded image, cropped to its visible pixels."""

    image: Image  # RGBA, premultiplied
    digest: str  # of the file's content

    def __deepcopy__(self, memo: dict[int, Any]) -> LookImage:
        return self

    def unpremultiply_alpha(self) -> Image:
        from PIL.Image import frombytes

        return frombytes("RGBa", self.image.size, self.image.tobytes()).convert("RGBA")


def iterate_image_looks(tree: Any, clip_path: Path, key_path: KeyPath = ()) -> Iterator[tuple[KeyPath, Path]]:
    """Yield the key path and the absolute file path of each `look` in the raw `tree` that names an image."""
    children = tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, list) else ()
    for key, value in children:
        if str(key).lower().rpartition(".")[2] == "look" and isinstance(value, str) and is_image_look(value):
            yield (*key_path, key), clip_path.absolute().parent / value.strip().replace("\\", "/")
        else:
            yield from iterate_image_looks(value, clip_path, (*key_path, key))


def resolve_image_looks(physics: Any, clip_path: Path) -> Any:
    """Return the `physics` table with absolute image paths. Raise InputError if an image is invalid."""
    image_looks = list(iterate_image_looks(physics, clip_path))
    resolved = deepcopy(physics) if image_looks else physics
    for key_path, image_path in image_looks:
        with prefix_error_keys(format_key_path(("physics", *key_path))):
            load_look_image(image_path)
        set_value_at_path(resolved, key_path, str(image_path))
    return resolved


def load_look_image(path: Path) -> LookImage:
    """Return the image at `path`. Decoding is cached by the file's content."""
    try:
        if not path.is_file():
            raise InputError.at("", f"there is no file {path}. The path is relative to the clip file.")
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise InputError.at("", f"{path.name} has over {MAX_IMAGE_BYTES:,} bytes. Save it smaller.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError.at("", f"{path.name} cannot be read: {error.strerror}.") from None
    return _decode_image(content, path.name)


@lru_cache(maxsize=16)
def _decode_image(content: bytes, file_name: str) -> LookImage:
    png = _rasterize_svg(content, file_name) if file_name.lower().endswith(".svg") else content
    failure_text = "cannot be read as a PNG image. Save it again."
    image, _ = decode_raster_image(BytesIO(png), file_name, ("PNG",), MAX_PIXEL_COUNT, failure_text)
    if not (visible_box := image.getbbox()):
        raise InputError.at("", f"{file_name} is completely transparent.")
    image = image.crop(visible_box).convert("RGBa")
    image.thumbnail((_RASTER_SIDE, _RASTER_SIDE))
    return LookImage(image, hashlib.sha256(content).hexdigest())


def _rasterize_svg(content: bytes, file_name: str) -> bytes:
    """Return the SVG `content` as a PNG. Raise InputError if it refers to another file or a URL."""
    import typst
    from lxml import etree

    try:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities="internal", no_network=True))
    except etree.XMLSyntaxError as error:
        raise InputError.at("", f"{file_name} is not a valid SVG file: {error.msg}.") from None
    for reference in root.xpath("//*[local-name() != 'a']/@*[local-name() = 'href']"):
        if not _INTERNAL_REFERENCE.match(reference):
            raise InputError.at(
                "", f'{file_name} refers to "{reference[:60]}". Embed that as a PNG or a JPEG, or remove it.'
            )
    with TemporaryDirectory(prefix="mechanim-") as root_directory:
        Path(root_directory, "look.svg").write_bytes(etree.tostring(root))
        (template_path := Path(root_directory, "look.typ")).write_text(_SVG_TEMPLATE, encoding="utf-8")
        try:
            png = typst.compile(template_path, root=Path(root_directory), format="png", ppi=72)
        except typst.TypstError as error:
            raise InputError.at("", f"{file_name} is not a valid SVG file: {error.message}.") from None
    assert isinstance(png, bytes)  # one page
    return png
