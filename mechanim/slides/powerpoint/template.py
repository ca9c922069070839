"""Loading of a PowerPoint template, and selection of its layout and footers."""

import re
import zipfile
from copy import deepcopy
from io import BytesIO
from pathlib import Path
from typing import Any

from lxml.etree import XMLSyntaxError
from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.opc.package import PartFactory
from pptx.parts.media import MediaPart
from pptx.util import Inches, Pt

from mechanim.slides.pagination import TextBounds
from mechanim_physics import InputError

CLIP_ASPECT_RATIO = 16 / 9
_FOOTER_ATTRIBUTES = {
    PP_PLACEHOLDER.DATE: "dt",
    PP_PLACEHOLDER.FOOTER: "ftr",
    PP_PLACEHOLDER.SLIDE_NUMBER: "sldNum",
}
BODY_PLACEHOLDER_TYPES = (PP_PLACEHOLDER.OBJECT, PP_PLACEHOLDER.BODY)


def open_template(template_path: Path) -> Any:
    """Return the presentation at `template_path`, a .pptx or .potx file.

    The content type of a .potx is rewritten, because python-pptx accepts only that of a .pptx.
    """
    try:
        with zipfile.ZipFile(template_path) as source, zipfile.ZipFile(buffer := BytesIO(), "w") as target:
            for name in dict.fromkeys(source.namelist()):
                content = source.read(name)
                if name == "[Content_Types].xml":
                    content = content.replace(b".template.main", b".presentation.main")
                target.writestr(name, content)
            # python-pptx can add a video only if all existing audio and video parts load as `MediaPart`.
            for content_type in re.findall(
                rb'ContentType="((?:audio|video)/.+?)"', source.read("[Content_Types].xml")
            ):
                PartFactory.part_type_for.setdefault(content_type.decode(), MediaPart)
        presentation = Presentation(buffer)
    except zipfile.BadZipFile, KeyError, ValueError, XMLSyntaxError:
        raise InputError.at(
            "template", f"{template_path} is not a .pptx or .potx file. Save it as one."
        ) from None
    if presentation.slide_width is None:  # the size is optional, and defaults to 10 × 7.5 in
        presentation.slide_width, presentation.slide_height = Inches(10), Inches(7.5)
    _remove_unlisted_slides(presentation)
    return presentation


def _remove_unlisted_slides(presentation: Any) -> None:
    """Remove the parts of deleted slides, whose file names would collide with those of new slides."""
    listed_ids = presentation.element.xpath("p:sldIdLst/p:sldId/@r:id")
    for relationship in list(presentation.part.rels.values()):
        if relationship.reltype == RELATIONSHIP_TYPE.SLIDE and relationship.rId not in listed_ids:
            presentation.part.rels.pop(relationship.rId)


def select_layout(presentation: Any) -> tuple[Any, TextBounds]:
    """Return the best layout with an unrotated title among all masters, and its content bounds in points."""
    used_master = (
        presentation.slides[-1].slide_layout.slide_master
        if len(presentation.slides)
        else presentation.slide_master
    )
    candidates = []
    for master in presentation.slide_masters:
        for layout in master.slide_layouts:
            if content := _find_content_bounds(layout, presentation.slide_height):
                simplicity_score, bounds = content
                clip_width = min(bounds.width, bounds.height * CLIP_ASPECT_RATIO)
                is_wide_enough = clip_width > 0.4 * presentation.slide_width
                is_standard_layout = layout.element.get("type") == "obj"  # Title and Content
                candidates.append(
                    (
                        (
                            is_wide_enough,
                            simplicity_score,
                            master == used_master,
                            is_standard_layout,
                            clip_width,
                        ),
                        layout,
                        bounds,
                    )
                )
    if not candidates:
        raise InputError.at(
            "template", "none of its layouts has a title with space below. Add the layout Title and Content."
        )
    _, layout, bounds = max(candidates, key=lambda candidate: candidate[0])
    return layout, TextBounds(*(side / Pt(1) for side in bounds))


def _find_content_bounds(layout: Any, slide_height: int) -> tuple[int, TextBounds] | None:
    """Return a simplicity score and the content bounds in EMU, or None if `layout` is unsuitable.

    With a single body placeholder, the score is 2 and the bounds are the body's. Otherwise the bounds are the
    area below the title, and the score is 1 if the title is the only placeholder besides footers, or else 0.
    """
    shapes = [
        shape for shape in layout.placeholders if shape.placeholder_format.type not in _FOOTER_ATTRIBUTES
    ]
    title = next((shape for shape in shapes if shape.placeholder_format.type == PP_PLACEHOLDER.TITLE), None)
    if title is None or any(shape.width is None for shape in shapes) or _is_rotated(title, layout):
        return None
    other_shapes = [shape for shape in shapes if shape is not title]
    if len(other_shapes) == 1 and other_shapes[0].placeholder_format.type in BODY_PLACEHOLDER_TYPES:
        body = other_shapes[0]
        return 2, TextBounds(body.left, body.top, body.width, body.height)
    title_bottom = title.top + title.height
    footer_tops = [
        shape.top for shape in layout.placeholders if shape.placeholder_format.type in _FOOTER_ATTRIBUTES
    ]
    bottom = min(
        [int(0.92 * slide_height), *(top for top in footer_tops if top and top > 0.75 * slide_height)]
    )
    if title_bottom > slide_height / 2:
        return None
    return int(not other_shapes), TextBounds(title.left, title_bottom, title.width, bottom - title_bottom)


def _is_rotated(title: Any, layout: Any) -> bool:
    title_elements = [title.element, *_find_master_titles(layout)]
    text_directions = [value for shape in title_elements for value in shape.xpath("p:txBody/a:bodyPr/@vert")]
    rotations = title.element.xpath("p:spPr/a:xfrm/@rot | p:txBody/a:bodyPr/@rot")
    is_rotated = any(
        10 < int(rotation) / 60_000 % 360 < 350 and int(rotation) != -60_000_000 for rotation in rotations
    )
    return is_rotated or text_directions[:1] not in ([], ["horz"])


def _find_master_titles(layout: Any) -> list[Any]:
    return list(layout.slide_master.element.xpath(".//p:sp[p:nvSpPr/p:nvPr/p:ph/@type='title']"))


def get_title_alignment(layout: Any) -> str:
    """Return the DrawingML alignment of the title in `layout`: `l`, `ctr` or `r`."""
    alignment_xpath = ".//p:sp[p:nvSpPr/p:nvPr/p:ph/@type='title']//a:lvl1pPr/@algn"
    master = layout.slide_master.element
    alignments = [*layout.element.xpath(alignment_xpath), *master.xpath(alignment_xpath)]
    return str([*alignments, *master.xpath("p:txStyles/p:titleStyle/a:lvl1pPr/@algn"), "l"][0])


def collect_footers(presentation: Any, layout: Any) -> list[Any]:
    """Return the footer, date and slide number shapes, which a new slide shows only if it has copies."""
    footer_settings = [*layout.element.xpath("p:hf"), *layout.slide_master.element.xpath("p:hf")]
    existing_footers = {
        shape.placeholder_format.type: shape
        for slide in presentation.slides
        for shape in slide.placeholders
        if shape.placeholder_format.type in _FOOTER_ATTRIBUTES and shape.has_text_frame
    }
    footers = []
    for placeholder in layout.placeholders:
        placeholder_type = placeholder.placeholder_format.type
        if placeholder_type not in _FOOTER_ATTRIBUTES or not placeholder.has_text_frame:
            continue
        # Nearly every layout has a date placeholder, so the date is off unless the template enables it.
        is_enabled = (
            footer_settings[0].get(_FOOTER_ATTRIBUTES[placeholder_type], "1") in ("1", "true")
            if footer_settings
            else placeholder_type != PP_PLACEHOLDER.DATE
        )
        text_source = existing_footers.get(placeholder_type, placeholder)
        if (is_enabled or placeholder_type in existing_footers) and text_source.text_frame.text.strip():
            footer = deepcopy(placeholder.element)
            footer.replace(footer.txBody, deepcopy(text_source.element.txBody))
            for inherited in footer.xpath("p:spPr/* | p:txBody/a:lstStyle/* | .//*[@r:id]"):
                inherited.getparent().remove(inherited)
            footers.append(footer)
    return footers
