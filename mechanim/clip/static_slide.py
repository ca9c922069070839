"""Lecture slides that have only text or an image."""

from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Annotated

from pydantic import Field

from mechanim.clip.schema import NARRATION_FIELD
from mechanim.clip.style.image_decoding import decode_raster_image
from mechanim.clip.style.themes import Theme
from mechanim.text.paragraphs import Paragraph, TextLine
from mechanim.text.templates import MAX_TEXT_LENGTH, LabelField, PlainTextField
from mechanim_physics.schema.tables import Table

_IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
_MAX_IMAGE_SIDE = 2400  # pixels
_MAX_PIXEL_COUNT = 80_000_000


class StaticSlideTable(Table):
    title: Annotated[str, LabelField("This is the heading of the slide. Put math between dollar signs.")] = ""
    text: Annotated[
        str,
        LabelField(
            "This is the body of the slide, and it can have paragraphs and lists. Put math between dollar "
            "signs.",
            MAX_TEXT_LENGTH,
        ),
    ] = ""
    image: Annotated[
        str,
        PlainTextField(
            "The slide shows the picture in this PNG, JPEG, GIF or WebP file. The path starts from the "
            "directory of the lecture file."
        ),
    ] = ""
    alt: Annotated[
        str, PlainTextField("These words describe the slide's picture for students who use a screen reader.")
    ] = ""
    notes: Annotated[
        str,
        PlainTextField("These are your speaker notes for the slide. Students do not see them on the screen."),
    ] = ""
    narration: Annotated[dict[str, str], NARRATION_FIELD] = Field(default_factory=dict)


@dataclass(frozen=True)
class StaticSlide:
    title: TextLine
    text: list[Paragraph]
    image: bytes
    image_path: Path | None
    alt_text: str
    notes: str
    theme: Theme
    narration: Mapping[str, TextLine]  # by normalized step id


def read_image(path: Path) -> bytes:
    """Return the image at `path` as PNG or JPEG, with its EXIF orientation applied and metadata removed."""
    from PIL import Image

    failure_text = "cannot be read as an image. Save it as a PNG or a JPEG."
    image, image_format = decode_raster_image(path, path.name, _IMAGE_FORMATS, _MAX_PIXEL_COUNT, failure_text)
    is_jpeg = image_format in ("JPEG", "MPO")
    scale = min(_MAX_IMAGE_SIDE / max(image.size), 1)
    image = image.resize((max(round(image.width * scale), 1), max(round(image.height * scale), 1)))
    # Flatten onto white, because black lines on a transparent background are invisible on a dark slide.
    flattened = Image.new("RGB", image.size, "white")
    flattened.paste(image, mask=image)
    flattened.save(buffer := BytesIO(), "JPEG" if is_jpeg else "PNG", quality=90)
    return buffer.getvalue()
