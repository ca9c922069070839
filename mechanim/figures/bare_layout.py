"""The layout of a clip as a bare figure of any size: no title, no pauses, and only the requested cards."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mechanim.analysis.default_overlays import select_default_overlays
from mechanim.analysis.timeline import plan_timeline
from mechanim.analysis.variants import add_playback_moments, solve_variants
from mechanim.clip.loader import HEADER_LABELS, build_clip
from mechanim.clip.style.themes import THEMES
from mechanim.clip.toml_reader import normalize_keys
from mechanim.figures.model import FigureModel
from mechanim.figures.sources import ClipSource, read_source, remove_teaching_keys
from mechanim.figures.views import CARD_KEYS, check_size, remove_cards, replace_show
from mechanim.graphics.annotations.label_placement import PLANNING_RATE
from mechanim.graphics.core.decisions import use_decisions
from mechanim.graphics.layout.layout_search import search_layouts
from mechanim.graphics.layout.layout_selection import SIDE_MARGIN, VERTICAL_MARGIN
from mechanim.graphics.scene_graph.geometry import SHORT_SIDE, Rect
from mechanim.text.colors import compute_contrast_ratio

_DEFAULT_WIDTH, _DEFAULT_HEIGHT = 8.0, 6.0  # scene units
_MAX_BACKGROUND_RATIO = 1.3  # of contrast to a theme's own, up to which its colors stay legible
# A figure is laid out larger and then scaled down, so that its text and arrows leave it space.
_FULL_SIZE_AREA = 100.0  # scene units², of a figure with a clip's text size
_MIN_WIDTH, _MIN_HEIGHT = 6.5, 4.0  # scene units, before the zoom


def build_figure_model(
    source: ClipSource,
    width: float | None,
    height: float | None,
    overrides: Mapping[str, Any],
    background: str,
) -> FigureModel:
    """Solve `source` with `overrides`, and lay it out in `width` × `height` scene units.

    Unless the clip sets its colors, they suit `background`, the Scene's color as #RRGGBB.
    """
    check_size(width, height)
    aspect = _DEFAULT_WIDTH / _DEFAULT_HEIGHT
    width = width or (height * aspect if height else _DEFAULT_WIDTH)
    height = height or width / aspect
    tree, path = read_source(source, overrides)
    if isinstance(style := tree.setdefault("style", {}), dict) and not style.keys() & {"theme", "colors"}:
        style |= _select_style(background)
    clip = build_clip(remove_teaching_keys(tree), path)
    variants = solve_variants(clip)
    variants = [replace(entry, clip=replace(entry.clip, hidden_labels=HEADER_LABELS)) for entry in variants]
    requested_keys = normalize_keys(dict(overrides)).get("show", {}).keys() & {*CARD_KEYS, "givens"}
    show = remove_cards(
        clip.show.with_defaults(**select_default_overlays(variants)),
        {"givens": False} | {key: clip.show.get_value(key) for key in requested_keys},
    )
    variants = replace_show(variants, show)
    timeline = plan_timeline(add_playback_moments(variants), clip.playback, PLANNING_RATE)
    area = width * height / (1.5 if requested_keys - {"givens"} or clip.variants else 1)
    zoom = min((area / _FULL_SIZE_AREA) ** (1 / 3), width / _MIN_WIDTH, height / _MIN_HEIGHT)
    # Text grows with a frame that is taller than a clip's.
    zoom = max(zoom, min(height / (SHORT_SIDE - 2 * VERTICAL_MARGIN), width / _MIN_WIDTH))
    x, y = width / zoom / 2, height / zoom / 2
    frame = Rect(-x - SIDE_MARGIN, -y - VERTICAL_MARGIN, x + SIDE_MARGIN, y + VERTICAL_MARGIN)
    with use_decisions({}, is_replay=False):  # a vector that is zero now may grow with a parameter
        drawing = search_layouts(variants[0].view_model, variants, timeline, frame)
    return FigureModel(clip, drawing, Rect(-x, -y, x, y), zoom)


def _select_style(background: str) -> dict[str, Any]:
    """Return the keys of `[style]` for a Scene of the color `background`, which halos must match."""
    ratios = {name: compute_contrast_ratio(THEMES[name].background, background) for name in ("dark", "light")}
    theme = min(ratios, key=ratios.__getitem__)
    return {"theme": theme} | (
        {"colors": {"background": background}} if ratios[theme] < _MAX_BACKGROUND_RATIO else {}
    )
