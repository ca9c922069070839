"""Decoding of an untrusted raster image."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from mechanim_physics.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image


def decode_raster_image(
    file: Path | IO[bytes], file_name: str, formats: tuple[str, ...], max_pixel_count: int, failure_text: str
) -> tuple[Image, str | None]:
    """Return the 8-bit RGBA image in `file`, with its EXIF orientation applied, and its Pillow format.

    Raise InputError above `max_pixel_count`, or with `failure_text` if it is none of `formats`.
    """
    from PIL import Image, ImageOps

    try:
        # Pillow warns of corrupt metadata, which is unused, and of sizes above `max_pixel_count`.
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=formats) as source:
            if source.width * source.height > max_pixel_count:
                raise Image.DecompressionBombError
            source.load()
            with suppress(SyntaxError):  # unreadable EXIF data has no orientation
                ImageOps.exif_transpose(source, in_place=True)
            # convert() would clip 16-bit gray levels to 255 instead of scaling them.
            is_16_bit = source.mode.startswith("I;16")
            image = source.convert("I").point(lambda level: level / 257) if is_16_bit else source
            return image.convert("RGBA"), source.format
    except Image.DecompressionBombError:
        raise InputError.at(
            "", f"{file_name} has over {max_pixel_count:,} pixels. Save it smaller."
        ) from None
    except OSError, SyntaxError, ValueError:
        raise InputError.at("", f"{file_name} {failure_text}") from None
