"""The motion plays again, with the overlays that show one principle."""

from collections.abc import Mapping
from typing import Any

from mechanim.analysis.timeline import plan_timeline
from mechanim.analysis.tracks import Instant
from mechanim.analysis.variants import add_playback_moments
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.elements import Keyframe
from mechanim.animation.dispatch import animate_step
from mechanim.animation.figure import FigureLayout, configure_variant, truncate_playback
from mechanim.animation.sections.check.playback import FRAME_RATE
from mechanim.clip.schema import ShowTable
from mechanim.figures.views import CARD_KEYS
from mechanim.storyboard.sections.check.replays import ReplayStep
from mechanim_physics import InputError
from mechanim_physics.schema.validation import validate_table

_MAX_SINGLE_PLAYBACK_SENTENCE_COUNT = 3
_MIN_DURATION = 8.0  # s on screen, so that the motion lasts through most of its explanation


@animate_step.register
def animate_replay(step: ReplayStep, context: AnimationContext, animation: StepAnimation) -> None:
    (variant,) = truncate_playback(context.example.variants)
    clock = add_playback_moments([variant])
    playback = variant.clip.playback.model_copy(update={"pauses": ()})
    timeline = plan_timeline(clock, playback, FRAME_RATE)
    if timeline.last_frame < _MIN_DURATION * FRAME_RATE / 2 and not playback.slow_motion:
        # A whole factor keeps the note on the slow motion a round number.
        seconds = float(timeline.slowdowns[0] * timeline.times[-1])
        playback = playback.model_copy(update={"seconds": seconds * (_MIN_DURATION // seconds)})
        timeline = plan_timeline(clock, playback, FRAME_RATE)
    show = validate_table(ShowTable, dict(step.overlays))
    overlays = {"vectors": ()} | {key: show.get_value(key) for key in step.overlays}
    rect = context.content_rect

    def build_layout(overlays: Mapping[str, Any]) -> FigureLayout:
        shown_variant = configure_variant(variant, overlays, playback, {"scale": ""}, has_speed_note=True)
        return FigureLayout([shown_variant], timeline, rect.width, rect.height)

    try:
        figure = build_layout(overlays)
    except InputError:  # the card does not fit beside the figure
        figure = build_layout({key: value for key, value in overlays.items() if key not in CARD_KEYS})
    placement = figure.compute_placement(rect)

    def draw_frame(progress: float) -> Keyframe:
        instant = Instant(round(progress * timeline.last_frame))
        return context.get_header(step.section) | figure.draw_instant(instant, placement, has_labels=True)

    # A morph from the last frame would look like a motion, so the picture fades out first.
    animation.add_transition(context.get_header(step.section), 0.3)
    animation.add_transition(draw_frame(0.0), 0.4)
    duration = timeline.last_frame / FRAME_RATE
    animation.add_playback(draw_frame, duration, SyncPoint(1))
    if len(step.sentences) > _MAX_SINGLE_PLAYBACK_SENTENCE_COUNT:
        # The last sentence is the conclusion, which a still frame would not show.
        animation.add_transition(context.get_header(step.section), 0.3, SyncPoint(len(step.sentences) - 1))
        animation.add_transition(draw_frame(0.0), 0.4)
        animation.add_playback(draw_frame, duration)
