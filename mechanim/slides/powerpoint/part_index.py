"""Constant-time naming and lookup of the parts of a presentation."""

from collections import Counter
from pathlib import PurePosixPath
from typing import IO, Any

from pptx.opc.packuri import PackURI
from pptx.parts.image import Image, ImagePart


def index_parts(presentation: Any) -> None:
    """Replace the methods by which python-pptx traverses all of `presentation` for each new image or note.

    They make the time to write a deck quadratic in its slide count.
    """
    package = presentation.part.package
    used_stems = {PurePosixPath(part.partname).with_suffix("") for part in package.iter_parts()}
    last_numbers = Counter[PurePosixPath]()  # by a name's pattern, without its suffix
    image_parts: dict[str, ImagePart] = {}  # by SHA-1

    def allocate_part_name(pattern: str) -> PackURI:
        key = PurePosixPath(pattern).with_suffix("")
        last_numbers[key] += 1
        while PurePosixPath(str(key) % last_numbers[key]) in used_stems:
            last_numbers[key] += 1
        return PackURI(pattern % last_numbers[key])

    def get_or_add_image_part(file: IO[bytes]) -> ImagePart:
        image = Image.from_file(file)
        if image.sha1 not in image_parts:
            image_parts[image.sha1] = ImagePart.new(package, image)
        return image_parts[image.sha1]

    package.next_partname = allocate_part_name
    package.next_image_partname = lambda suffix: allocate_part_name(f"/ppt/media/image%d.{suffix}")
    package.next_media_partname = lambda suffix: allocate_part_name(f"/ppt/media/media%d.{suffix}")
    package.get_or_add_image_part = get_or_add_image_part
