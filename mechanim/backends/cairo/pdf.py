"""Rendering of one frame of a scene graph as a one-page vector PDF."""

import math
from io import BytesIO

import cairo

from mechanim.analysis.tracks import Instant
from mechanim.backends.cairo.particles import iterate_particle_circles
from mechanim.backends.cairo.paths import append_curves
from mechanim.backends.cairo.renderer import StylePainter, make_pixel_transform
from mechanim.graphics.scene_graph.geometry import make_frame_rect, make_polygon
from mechanim.graphics.scene_graph.shapes import ParticleShape, Shape, make_fill_style
from mechanim.picture import Picture

_POINTS_PER_PIXEL = 72 / 96  # as in CSS, so that the page is as large as the SVG


def render_pdf(picture: Picture, frame: int, description: str, is_transparent: bool = False) -> bytes:
    """Return the frame at index `frame`, where -1 is the last. `description` is its alt text."""
    width, height = picture.pixel_size
    shapes = picture.graph.evaluate_shapes(Instant(frame % (picture.last_frame + 1)))
    if not is_transparent:
        page = make_polygon(make_frame_rect(width, height).with_margin(1).corners)
        shapes = [Shape(page, make_fill_style(picture.clip.theme.background)), *shapes]
    buffer = BytesIO()
    with cairo.PDFSurface(buffer, width * _POINTS_PER_PIXEL, height * _POINTS_PER_PIXEL) as surface:
        surface.restrict_to_version(cairo.PDFVersion.VERSION_1_5)  # pdfLaTeX warns about any later one
        surface.set_metadata(cairo.PDFMetadata.SUBJECT, description.replace("\0", ""))
        context = cairo.Context(surface)
        context.scale(_POINTS_PER_PIXEL, _POINTS_PER_PIXEL)
        context.transform(make_pixel_transform(picture.pixel_size).matrix)
        for shape in shapes:
            if isinstance(shape, ParticleShape):
                for center, radius, style in iterate_particle_circles(shape):
                    context.new_path()
                    context.arc(center[0], center[1], radius, 0, math.tau)
                    context.close_path()
                    StylePainter(style, is_swapped=False).paint_path(context)
            elif len(shape.points):
                context.new_path()
                append_curves(shape.points, context)
                StylePainter(shape.style, is_swapped=False).paint_path(context)
    return buffer.getvalue()
