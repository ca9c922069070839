"""Selection of the class that draws an anchor."""

from collections.abc import Callable

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.marks.angles import AngleMark
from mechanim.graphics.annotations.marks.base import MarkDrawing
from mechanim.graphics.annotations.marks.lengths import LengthMark
from mechanim.graphics.annotations.marks.notes import NoteMark
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.core.viewport import Viewport
from mechanim_physics.visuals.annotation_anchors import (
    AngleAnchor,
    AnnotationAnchor,
    LabelAnchor,
    LengthAnchor,
)

_MARK_CLASSES = {AngleAnchor: AngleMark, LabelAnchor: NoteMark, LengthAnchor: LengthMark}


def create_mark_drawing(
    anchor: AnnotationAnchor,
    measure_label: Callable[[str], LayoutBlock],
    variant: SolvedVariant,
    viewport: Viewport,
) -> MarkDrawing:
    return _MARK_CLASSES[type(anchor)](anchor, measure_label, variant, viewport)
