"""The SVG document of one frame. Its user units are the pixels of the same frame as a PNG."""

import base64
import re
import unicodedata
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import chain, count
from typing import NamedTuple

from lxml import etree

from mechanim.analysis.tracks import Instant
from mechanim.backends.cairo.compositor import PixelTransform
from mechanim.backends.cairo.particles import iterate_particle_circles
from mechanim.backends.cairo.renderer import make_pixel_transform
from mechanim.backends.cairo.tiles import PixelBox
from mechanim.backends.svg.path_data import format_number, format_path_data
from mechanim.clip.style.look_images import LookImage
from mechanim.graphics.scene_graph.members import Member, build_member_tree
from mechanim.graphics.scene_graph.shapes import STROKE_WIDTH_UNIT, ParticleShape, PathStyle, Shape
from mechanim.picture import Picture

_SVG_NAMESPACE = "http://www.w3.org/2000/svg"
_XLINK_NAMESPACE = "http://www.w3.org/1999/xlink"
_CAIRO_MITER_LIMIT = "10"
_LABEL_ID_PATTERN = re.compile(r"labels/(?!variant_\d+$).+|.+\.label")
_NON_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

type _Attributes = dict[str, str]


class ShapeGroup(NamedTuple):
    attributes: _Attributes  # of its `g` element
    shapes: Sequence[Shape]


def render_svg(
    picture: Picture,
    frame: int,
    description: str,
    is_transparent: bool = False,
    crop_box: PixelBox | None = None,
    corner_radius: float = 0.0,
) -> bytes:
    """Return the frame at index `frame`, where -1 is the last. `description` is its alt text.

    `crop_box` is the part to show, and `corner_radius` rounds its background. Both are in pixels.
    """
    left, top, right, bottom = crop_box or (0, 0, *picture.pixel_size)
    size = {"width": str(right - left), "height": str(bottom - top)}
    root = _create_root((left, top, right, bottom), description)
    if not is_transparent:
        corner = {"x": str(left), "y": str(top), "rx": format_number(corner_radius)}
        _add_element(
            root, "rect", {"id": "background", **corner, **size, "fill": picture.clip.theme.background}
        )
    _FrameWriter(picture, frame).add_children(root, build_member_tree(picture.graph))
    return bytes(etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True))


def render_shape_groups(
    groups: Iterable[ShapeGroup], pixel_size: tuple[int, int], transform: PixelTransform, description: str
) -> str:
    """Return an `svg` element with a transparent background, which can be inlined in HTML."""
    root = _create_root((0, 0, *pixel_size), description)
    writer = _ShapeWriter(transform)
    for attributes, shapes in groups:
        group = _add_element(root, "g", attributes)
        for shape in shapes:
            writer.add_shape(group, shape)
    return str(etree.tostring(root, encoding="unicode"))


def _create_root(box: PixelBox, description: str) -> etree._Element:
    left, top, right, bottom = box
    attributes = {
        "width": str(right - left),
        "height": str(bottom - top),
        "viewBox": f"{left} {top} {right - left} {bottom - top}",
        "role": "img",
        "stroke-miterlimit": _CAIRO_MITER_LIMIT,
    }
    root = etree.Element(
        f"{{{_SVG_NAMESPACE}}}svg", attributes, nsmap={None: _SVG_NAMESPACE, "xlink": _XLINK_NAMESPACE}
    )
    description = _NON_XML_CHARACTERS.sub("", description)
    _add_element(root, "title", {}).text = description.partition(". ")[0]
    _add_element(root, "desc", {}).text = description
    return root


def _add_element(parent: etree._Element, tag: str, attributes: _Attributes) -> etree._Element:
    return etree.SubElement(parent, f"{{{_SVG_NAMESPACE}}}{tag}", attributes)


def _is_label_text(child: Member, parent: Member) -> bool:
    """Return whether `child` is the text within the label `parent`, which needs no group of its own."""
    return bool(_LABEL_ID_PATTERN.fullmatch(parent.id)) and child.id.startswith(f"{parent.id}/")


class _ShapeWriter:
    def __init__(self, transform: PixelTransform) -> None:
        self._transform = transform
        self._used_ids = {"background"}

    def add_shape(self, parent: etree._Element, shape: Shape) -> None:
        if isinstance(shape, ParticleShape):
            self._add_particles(parent, shape)
        elif len(shape.points):
            self._add_path(parent, shape)

    def _allocate_id(self, member_id: str) -> str:
        """Return an unused XML name, such as `arrows-crate-gravity` for `arrows/crate.gravity`."""
        stem = re.sub(r"\W+", "-", unicodedata.normalize("NFKC", member_id)).strip("-")
        candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
        element_id = next(candidate for candidate in candidates if candidate not in self._used_ids)
        self._used_ids.add(element_id)
        return element_id

    def _add_path(self, parent: etree._Element, shape: Shape) -> None:
        style = shape.style
        data = {"d": format_path_data(shape.points, self._transform)}
        if style.halo_width:
            halo = style.with_stroke(style.halo_color, style.halo_width)
            _add_element(parent, "path", {"fill": "none"} | self._format_stroke(halo) | data)
        if style.image:
            self._add_image(parent, shape, style.image)
            style = style._replace(fill_opacity=0.0)
        if style.fill_opacity or style.stroke_width:
            _add_element(parent, "path", self._format_fill(parent, style) | self._format_stroke(style) | data)

    def _add_particles(self, parent: etree._Element, shape: ParticleShape) -> None:
        for center, radius, style in iterate_particle_circles(shape):
            x, y = self._transform.transform_points(center[None])[0]
            values = {"cx": x, "cy": y, "r": radius * self._transform.density}
            geometry = {key: format_number(value) for key, value in values.items()}
            _add_element(
                parent, "circle", geometry | self._format_fill(parent, style) | self._format_stroke(style)
            )

    def _add_image(self, parent: etree._Element, shape: Shape, look: LookImage) -> None:
        """Add `look` in the parallelogram `shape`, which runs from its top left through its top right."""
        origin, top_right, _, bottom_left = self._transform.transform_points(shape.points[:16:4])
        width, height = look.image.size
        matrix = (*(top_right - origin) / width, *(bottom_left - origin) / height, *origin)
        look.unpremultiply_alpha().save(buffer := BytesIO(), "PNG")
        encoded = base64.b64encode(buffer.getvalue()).decode()
        attributes = {
            "width": str(width),
            "height": str(height),
            "transform": f"matrix({' '.join(format_number(value, 6) for value in matrix)})",
            f"{{{_XLINK_NAMESPACE}}}href": f"data:image/png;base64,{encoded}",
        }
        _add_element(parent, "image", attributes | _format_opacity("opacity", shape.style.fill_opacity))

    def _format_fill(self, parent: etree._Element, style: PathStyle) -> _Attributes:
        """Return the attributes of the fill. A gradient's definition is added to `parent`."""
        if not style.fill_opacity:
            return {"fill": "none"}
        paint = style.fill_colors[0]
        if last_index := len(style.fill_colors) - 1:
            # With the colors in the id, documents that are inlined in one page can share it.
            gradient_id = self._allocate_id(f"gradient {' '.join(style.fill_colors)}")
            gradient = _add_element(_add_element(parent, "defs", {}), "linearGradient", {"id": gradient_id})
            for index, color in enumerate(style.fill_colors):
                _add_element(
                    gradient, "stop", {"offset": format_number(index / last_index, 4), "stop-color": color}
                )
            paint = f"url(#{gradient_id})"
        return {"fill": paint} | _format_opacity("fill-opacity", style.fill_opacity)

    def _format_stroke(self, style: PathStyle) -> _Attributes:
        if not style.stroke_width:
            return {}
        width = style.stroke_width * STROKE_WIDTH_UNIT * self._transform.density
        return (
            {"stroke": style.stroke_color, "stroke-width": format_number(width)}
            | _format_opacity("stroke-opacity", style.stroke_opacity)
            | ({"stroke-linejoin": "round", "stroke-linecap": "round"} if style.has_round_joins else {})
        )


class _FrameWriter(_ShapeWriter):
    def __init__(self, picture: Picture, frame: int) -> None:
        super().__init__(make_pixel_transform(picture.pixel_size))
        self._shapes = picture.graph.evaluate_shapes(Instant(frame % (picture.last_frame + 1)))

    def add_children(self, parent: etree._Element, member: Member) -> None:
        """Add the visible children of `member`. A hidden one is omitted, as its id could reveal an answer."""
        for child in member.children:
            if not isinstance(child, Member):
                self.add_shape(parent, self._shapes[child])
            elif _is_label_text(child, member):
                self.add_children(parent, child)
            elif self._is_visible(child):
                self.add_children(_add_element(parent, "g", {"id": self._allocate_id(child.id)}), child)

    def _is_visible(self, child: Member | int) -> bool:
        if isinstance(child, Member):
            return any(map(self._is_visible, child.children))
        return bool(len(self._shapes[child].points))


def _format_opacity(attribute: str, opacity: float) -> _Attributes:
    return {attribute: format_number(opacity, 3)} if opacity < 1 else {}
