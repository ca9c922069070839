"""The views of a figure: its main drawing, and each panel that stands alone."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mechanim.analysis.timeline import Timeline
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.defaults import PANEL_KEYS
from mechanim.clip.schema import ShowTable
from mechanim.graphics.core.cards import CARD_PADDING, CardNode, Panel, Size
from mechanim.graphics.core.decisions import decide_once
from mechanim.graphics.core.text import compute_text_size
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.panels.panel_factory import build_panels
from mechanim.graphics.scene_graph.geometry import SHORT_SIDE, Rect
from mechanim.graphics.scene_graph.graph import SceneGraph
from mechanim_physics import InputError
from mechanim_physics.schema.validation import validate_table

CARD_KEYS = (*PANEL_KEYS, "readouts")  # of `[show]`
_DEFAULT_PANEL_SIZE = Size(5.0, 4.5)  # scene units


@dataclass(frozen=True, slots=True)
class GraphView:
    """A scene graph, which a mobject shows scaled by `zoom` about the origin."""

    graph: SceneGraph
    bounds: Rect  # before the zoom
    zoom: float = 1.0
    viewports: Sequence[Viewport] = ()


class PanelRequest(NamedTuple):
    """One panel. A length of None is chosen to suit it."""

    key: str  # of `[show]`
    entry: Hashable  # the validated item of that key's list
    width: float | None
    height: float | None
    options: tuple[tuple[str, Any], ...] = ()  # other keys of `[show]`
    decisions: tuple[tuple[Hashable, Any], ...] = ()  # that the user has made, such as the range of an axis


type ViewKey = PanelRequest | None  # None is the main drawing


def make_panel_request(
    key: str, raw_entry: object, width: float | None, height: float | None
) -> PanelRequest:
    """Return the request for `raw_entry`, an item of the list `key` of `[show]`."""
    check_size(width, height)
    (entry,) = validate_table(ShowTable, {key: [raw_entry]}).get_value(key)
    return PanelRequest(key, entry, width, height)


def check_size(width: float | None, height: float | None) -> None:
    for name, length in (("width", width), ("height", height)):
        if length is not None and not 0 < length < math.inf:
            raise InputError.at(name, f"this must be a positive length in scene units, and is {length}.")


def replace_show(variants: Sequence[SolvedVariant], show: ShowTable) -> list[SolvedVariant]:
    return [replace(variant, clip=replace(variant.clip, show=show)) for variant in variants]


def remove_cards(show: ShowTable, changes: Mapping[str, Any]) -> ShowTable:
    """Return `show` without any card, and then with `changes`."""
    empty_values = {key: ShowTable.model_fields[key].default for key in CARD_KEYS}
    return show.model_copy(update=empty_values | dict(changes))


def draw_panel(request: PanelRequest, variants: Sequence[SolvedVariant], timeline: Timeline) -> GraphView:
    """Return the card of `request`, centered on the origin. One that is too small is drawn scaled down."""
    show = remove_cards(variants[0].clip.show, {request.key: (request.entry,), **dict(request.options)})
    view_model = variants[0].view_model
    panel = build_panels(replace_show(variants, show), timeline)[0]
    text_size = compute_text_size(Rect(0, 0, SHORT_SIDE, SHORT_SIDE), view_model.text_scale)
    size, zoom = decide_once("panel_size", lambda: _fit_panel(panel, text_size, request))
    rect = Rect(-size.width / 2, -size.height / 2, size.width / 2, size.height / 2)
    card = CardNode(rect, panel.draw_nodes(rect.with_margin(-CARD_PADDING), text_size), view_model.theme)
    return GraphView(SceneGraph([card], view_model.theme.is_monochrome), rect, zoom)


def _fit_panel(panel: Panel, text_size: float, request: PanelRequest) -> tuple[Size, float]:
    """Return the size at which `panel` is drawn, and the zoom that gives it the size of `request`."""
    width, height = request.width or _DEFAULT_PANEL_SIZE.width, request.height or _DEFAULT_PANEL_SIZE.height
    min_sizes = [
        Size(*(side + 2 * CARD_PADDING + 1e-6 for side in size)) for size in panel.list_min_sizes(text_size)
    ]
    min_size = max(min_sizes, key=lambda size: size.compute_growth(Rect(0, 0, width, height)))
    width, height = (
        request.width or max(width, min_size.width),
        request.height or max(height, min_size.height),
    )
    zoom = min(min_size.compute_growth(Rect(0, 0, width, height)), 1.0)
    return Size(width / zoom, height / zoom), zoom
