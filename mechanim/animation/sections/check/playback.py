"""The motion plays, and each of the simulation's values appears with its mark on the graph."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from mechanim.analysis.default_overlays import select_default_overlays
from mechanim.analysis.givens.given_list import format_mark_label_name
from mechanim.analysis.notation.meanings import SymbolMeaning
from mechanim.analysis.states.collisions import find_collision
from mechanim.analysis.timeline import plan_timeline
from mechanim.analysis.tracks import Instant
from mechanim.analysis.variants import SolvedVariant, add_playback_moments
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.effects import draw_outlines
from mechanim.animation.core.elements import Element, select_elements
from mechanim.animation.core.transitions import Entrance
from mechanim.animation.dispatch import animate_step
from mechanim.animation.figure import FigureLayout, configure_variant, read_label_text, truncate_playback
from mechanim.animation.sections.check.card import CheckCard
from mechanim.clip.loader import STATEMENT_LABEL, Clip
from mechanim.clip.style.quantity_styles import FORCE_KINDS, MOTION_VECTORS
from mechanim.figures.problem_overlays import filter_present_vectors
from mechanim.figures.views import CARD_KEYS
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.storyboard.narrator import load_templates
from mechanim.storyboard.sections.check.measurements import Measurement
from mechanim.storyboard.sections.check.steps import CheckStep
from mechanim.storyboard.sections.states.equations import is_close
from mechanim_physics import InputError
from mechanim_physics.problems.variables import MomentQuantityRef, ResultRef
from mechanim_physics.schema.field_types import normalize_name

FRAME_RATE = 30  # 1/s
_MIN_SPEED_FRACTION = 0.2  # of the fastest body's
_FIGURE_FRACTION = 0.6  # of the width, beside the card
_MIN_STACKED_ASPECT_RATIO = 2.6  # of a figure that stands above the card
_GRAPH_CARD_HEIGHT, _READOUT_CARD_HEIGHT = 2.8, 2.2  # under such a figure


@animate_step.register
def animate_check(step: CheckStep, context: AnimationContext, animation: StepAnimation) -> None:
    rect, card = context.content_rect, None
    if step.measurements:
        rect, card_rect = context.split_columns(_FIGURE_FRACTION)
        bounds = context.figure.bounds
        if bounds.width > _MIN_STACKED_ASPECT_RATIO * bounds.height and len(step.measurements) < 4:
            has_curve = any(measurement.curve for measurement in step.measurements)
            boundary = card_rect.bottom + (_GRAPH_CARD_HEIGHT if has_curve else _READOUT_CARD_HEIGHT)
            card_rect = (
                context.content_rect._replace(top=boundary) if has_curve else card_rect._replace(top=boundary)
            )
            rect = context.content_rect._replace(bottom=boundary + 0.15)
        card = CheckCard(context, step.measurements, card_rect)
    variants = list(context.example.variants)
    for index, derivation in enumerate(context.example.derivations):
        variants[index] = _adopt_velocity_symbols(variants[index], derivation.symbols)
    figure = _build_figure(variants, step.measurements, rect)
    timeline, placement = figure.timeline, figure.compute_placement(rect)
    # A label that follows its body would compete with the readings.
    is_moving = not context.example.variants[0].is_static
    omitted_keys = figure.list_body_label_keys() if card and is_moving else set()
    # The card has the value of each label that asks for one.
    open_names = {
        entry.node.name
        for entry in figure.entries.values()
        if card and read_label_text(entry).endswith("= ?")
    }
    omitted_names = open_names | {f"point.{name}" for name in _list_unexplained_moments(context.example.clip)}
    omitted_keys |= {
        key
        for key, entry in figure.entries.items()
        if entry.node.name.removesuffix(".leader") in omitted_names
    }

    def draw_frame(start: int, end: int, progress: float) -> dict[str, Element]:
        frame = start + round(progress * (end - start))
        elements = figure.draw_instant(Instant(frame), placement, has_labels=True)
        keyframe = context.get_header(step.section) | {
            key: element for key, element in elements.items() if key not in omitted_keys
        }
        return keyframe | (card.background | card.draw_curves(float(timeline.times[frame])) if card else {})

    animation.add_transition(draw_frame(0, 0, 0.0), 0.8)
    if not all(variant.is_static for variant in context.example.variants):
        # Each observation's sentence starts as its event is seen.
        event_frames = [
            min(timeline.find_first_frame(time), timeline.last_frame) for time in step.observation_times
        ]
        for index, (start, end) in enumerate(pairwise([0, *event_frames, timeline.last_frame])):
            is_repeated = 0 < index < len(event_frames) and start == event_frames[index]
            if end > start and not is_repeated:
                first_index = event_frames.index(start) + 1 if index else 0
                duration = (end - start) / FRAME_RATE
                animation.add_playback(partial(draw_frame, start, end), duration, SyncPoint(first_index))
    first_index = len(step.observation_times) + 1
    for measurement, reading in zip(step.measurements, card.readings if card else (), strict=True):
        entrances = {key: Entrance(draw_outlines) for key in reading if "/mark/" in key}
        is_input = measurement.role == "unknown"
        sync_point = None if is_input else SyncPoint(first_index)
        if measurement.reading_time is not None and len(context.example.variants) == 1:
            # An arrow shows its current value, so the figure returns to the moment of the reading.
            frame = min(timeline.find_first_frame(measurement.reading_time), timeline.last_frame)
            keyframe = draw_frame(frame, frame, 0.0) | select_elements(animation.end, "check/")
            animation.add_transition(keyframe, 0.6, sync_point)
        animation.add_transition({**animation.end, **reading}, 0.7, sync_point, entrances)
        first_index += not is_input
    animation.add_wait(context.example.clip.playback.hold)


def _adopt_velocity_symbols(variant: SolvedVariant, symbols: Mapping[str, SymbolMeaning]) -> SolvedVariant:
    """Return `variant`, whose arrows after a collision have the `symbols` of the equations."""
    if not (collision := find_collision(variant)):
        return variant
    bodies = variant.lab_trajectory.bodies
    latexes = tuple(
        (index, latex)
        for index, velocity in zip(collision.body_indices, collision.final_velocities, strict=True)
        for latex, meaning in symbols.items()
        if meaning.unit == "m/s"
        and (collision.is_joined or bodies[index].name in meaning.bodies)
        and is_close(abs(meaning.value), abs(velocity))
    )
    return replace(variant, final_velocity_latexes=latexes)


def _list_unexplained_moments(clip: Clip) -> list[str]:
    """Return the names of the moments that neither the statement nor the narration has."""
    statement = clip.labels[STATEMENT_LABEL].lower()
    return [
        name
        for name in clip.problem.moments
        if statement
        and name.replace("_", " ") not in statement
        and f"problem.subject_{name}" not in load_templates(clip.translator.language_code)
        and format_mark_label_name(f"point.{name}") not in clip.explicit_labels
    ]


def _build_figure(
    variants: Sequence[SolvedVariant], measurements: Sequence[Measurement], rect: Rect
) -> FigureLayout:
    """Return the playback with no pause. It keeps the clip's own cards unless there are `measurements`."""
    clip = variants[0].clip
    show = clip.show.with_defaults(**select_default_overlays(variants))
    overlays: dict[str, Any] = {"trails": show.trails, "vectors": show.vectors}
    variants = truncate_playback(variants)
    if forces := filter_present_vectors(variants, list(_iterate_asked_forces(variants[0], measurements))):
        overlays |= {
            "vectors": (*dict.fromkeys([*forces, *filter_present_vectors(variants, ["applied"])]),),
            # Beside a graph's reading, the value at the last frame would look like another answer.
            "values": not any(measurement.curve for measurement in measurements),
            "components": False,
        }
    elif measurements and not clip.show.is_field_set("vectors"):
        motions = [name for name in show.vectors if name.rpartition(".")[2] in MOTION_VECTORS]
        has_particles = any(body.group for body in variants[0].lab_trajectory.bodies)
        names = [*(motions or ["velocity"] * (not has_particles)), "applied"]
        if _has_disparate_speeds(variants[0]):
            names = [name for name in names if not name.endswith("velocity")]
        overlays["vectors"] = filter_present_vectors(variants, names)
    labels = {}
    if measurements:
        asked_names = {
            item.expression.name for item in measurements if isinstance(item.expression, ResultRef)
        }
        marks = [mark for mark in clip.system_defaults.marks if mark.result not in ("", *asked_names)]
        labels = {mark.label: "" for mark in marks} | {"scale": ""}
        variants = list(map(_omit_givens, variants))
    playback = clip.playback.model_copy(update={"pauses": ()})
    timeline = plan_timeline(add_playback_moments(variants), playback, FRAME_RATE)

    def build_layout(overlays: dict[str, Any]) -> FigureLayout:
        shown = [
            configure_variant(variant, overlays, playback, labels, has_speed_note=True)
            for variant in variants
        ]
        return FigureLayout(shown, timeline, rect.width, rect.height)

    if not measurements:
        with suppress(InputError):  # the cards do not fit under the header
            return build_layout(overlays | {key: show.get_value(key) for key in CARD_KEYS})
    return build_layout(overlays)


def _has_disparate_speeds(variant: SolvedVariant) -> bool:
    """Return whether a moving body is so much slower than another that its arrow could not shrink."""
    peaks = np.linalg.norm(variant.grouped_trajectory.velocities, axis=2).max(axis=0)
    return bool(np.any((peaks > 1e-9 * peaks.max()) & (peaks < _MIN_SPEED_FRACTION * peaks.max())))


def _omit_givens(variant: SolvedVariant) -> SolvedVariant:
    """Return `variant` without the marks of its givens, which would crowd the moving bodies.

    The arrow of a given speed also lacks the scale of the velocities.
    """
    keys = [key for key, entry in variant.entries.items() if entry.raw_value is not None]
    keys = [key for key in keys if not variant.solution.is_answer_key(key)]
    return variant if variant.is_static else variant.with_listed_keys(keys, keys)


def _iterate_asked_forces(variant: SolvedVariant, measurements: Sequence[Measurement]) -> Iterator[str]:
    """Yield the entry of `show.vectors` for each force that is asked for."""
    body_names = {normalize_name(body.name) for body in variant.lab_trajectory.bodies}
    forces = variant.lab_trajectory.forces
    ropes = set(forces.sources[forces.kinds == "tension"]) & variant.visuals.parts.keys()
    for measurement in measurements:
        if isinstance(measurement.expression, MomentQuantityRef):
            owner, name = measurement.expression.reference
            source = name.removesuffix("_force")
            kinds = [
                str(kind).rpartition("_")[2]
                for kind, other in zip(forces.kinds, forces.sources, strict=True)
                if source != name and normalize_name(str(other)) == source
            ]
            for kind in {source, *kinds} & set(FORCE_KINDS):
                is_one_of_ropes = kind == "tension" and owner in ropes and len(ropes) > 1
                yield f"{owner}.{kind}" if owner in body_names or is_one_of_ropes else kind
