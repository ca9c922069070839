"""The pipeline from a clip to its scene graph: solving, playback planning and layout."""

from contextlib import suppress
from dataclasses import dataclass, replace

from mechanim.analysis.default_overlays import Overlays, apply_overlays, list_overlay_candidates
from mechanim.analysis.states.playback_end import find_playback_end
from mechanim.analysis.timeline import Timeline, plan_timeline, resolve_moment_time
from mechanim.analysis.tracks import Instant
from mechanim.analysis.variants import SolvedVariant, add_playback_moments, solve_variants
from mechanim.analysis.view_model import ViewModel
from mechanim.clip import Clip
from mechanim.clip.defaults import PANEL_KEYS
from mechanim.clip.loader import CHOICES_LABEL
from mechanim.derivation.mistakes.votes import fill_auto_choices
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.layout.layout_search import Drawing, search_layouts
from mechanim.graphics.panels.given_panel import list_unlabeled_givens
from mechanim.graphics.rules.given_rules import check_givens
from mechanim.graphics.rules.violations import Violation
from mechanim.graphics.scene_graph.geometry import Rect, make_frame_rect
from mechanim.graphics.scene_graph.graph import SceneGraph
from mechanim.graphics.scene_graph.shapes import Shape
from mechanim_physics import InputError

_MIN_FIGURE_SHARE = 0.3  # of the area under the title, which default cards must leave


@dataclass(frozen=True)
class Picture:
    """A clip, solved and laid out for one frame size and rate."""

    clip: Clip
    variants: list[SolvedVariant]
    timeline: Timeline
    last_frame: int  # the last to be shown, which is before the timeline's end for a still of a moment
    pixel_size: tuple[int, int]  # width and height
    drawing: Drawing

    @property
    def viewports(self) -> list[Viewport]:
        return self.drawing.viewports

    @property
    def graph(self) -> SceneGraph:
        return self.drawing.graph

    @property
    def violations(self) -> list[Violation]:
        """The violations of the rules of a printable picture."""
        return self.drawing.violations

    def evaluate_shapes(self, time: float) -> list[Shape]:
        """Return the shapes of the graph's leaves at any physical `time` in s."""
        return self.graph.evaluate_shapes(Instant.from_time(self.timeline, time))


def build_picture(
    clip: Clip,
    pixel_size: tuple[int, int],
    frame_rate: float = 15,
    variants: list[SolvedVariant] | None = None,
    until: str | float | None = None,
) -> Picture:
    """Solve `clip` unless `variants` are given, and lay it out. `until` is the time or moment to stop at."""
    variants = variants or solve_variants(clip)
    if CHOICES_LABEL not in variants[0].clip.hidden_labels:
        variants = fill_auto_choices(variants)
    clock = add_playback_moments(variants, until)
    if end_time := find_playback_end(variants):
        if until is not None:  # the figure holds the motion up to a later still, and no more
            end_time = max(end_time, resolve_moment_time(until, clock, "--at"))
        variants = [replace(variant, end_time=end_time) for variant in variants]
        clock = add_playback_moments(variants, until)
    timeline = plan_timeline(clock, clip.playback, frame_rate)
    last_frame = timeline.last_frame
    if until is not None:
        timeline, last_frame = timeline.with_frame_at(resolve_moment_time(until, clock, "--at"))
    frame = make_frame_rect(*pixel_size)
    try:
        variants, timeline, drawing = draw_with_defaults(clip, variants, timeline, frame)
    except InputError:
        if CHOICES_LABEL in clip.hidden_labels or not any(pause.choices for pause in clip.playback.pauses):
            raise
        # Choices that leave the figure no room are omitted, since the file's other contents may fit.
        bare_clip = replace(clip, hidden_labels=clip.hidden_labels | {CHOICES_LABEL})
        variants, timeline, drawing = draw_with_defaults(bare_clip, variants, timeline, frame)
    return Picture(clip, variants, timeline, last_frame, pixel_size, drawing)


def draw_with_defaults(
    clip: Clip, variants: list[SolvedVariant], timeline: Timeline, frame: Rect
) -> tuple[list[SolvedVariant], Timeline, Drawing]:
    """Lay `variants` out with their default overlays and list of givens, omitting those that do not fit."""

    def draw_variants(overlays: Overlays) -> tuple[list[SolvedVariant], Timeline, Drawing]:
        # The file's author has not seen these overlays, so every pause hides those that could answer it.
        hidden_names = [key for key in PANEL_KEYS if overlays.get(key)]
        hidden_names += {"acceleration"} & {*overlays.get("vectors", ())} - {*clip.show.vectors}
        masked_timeline = replace(
            timeline, hidden_overlays=tuple((*names, *hidden_names) for names in timeline.hidden_overlays)
        )
        shown_variants = apply_overlays(variants, overlays)
        drawing = search_layouts(ViewModel.from_clip(clip), shown_variants, masked_timeline, frame)
        return shown_variants, masked_timeline, drawing

    *candidates, last_candidate = list_overlay_candidates(variants)
    for overlays in candidates:
        with suppress(InputError):
            shown_variants, masked_timeline, drawing = draw_variants(overlays)
            layout = drawing.layout
            is_squeezed = len(layout.pages) > 1 or (
                layout.figure_share < _MIN_FIGURE_SHARE and any(overlays.get(key) for key in PANEL_KEYS)
            )
            if not (is_squeezed and any(overlays.values())):
                return shown_variants, masked_timeline, drawing
    shown_variants, masked_timeline, drawing = draw_variants(last_candidate)
    if "givens" in last_candidate:
        missing_givens = [given for givens in list_unlabeled_givens(shown_variants, ()) for given in givens]
        drawing = drawing._replace(violations=[*drawing.violations, *check_givens(missing_givens)])
    return shown_variants, masked_timeline, drawing
