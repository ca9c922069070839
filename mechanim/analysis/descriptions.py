"""Text descriptions of a clip: alt text and result rows."""

from collections.abc import Sequence

import numpy as np

from mechanim.analysis.final_state import compute_final_states
from mechanim.analysis.labels import format_formula_value
from mechanim.analysis.motion_descriptions import describe_motions
from mechanim.analysis.setup_descriptions import (
    describe_caption,
    describe_forces,
    describe_givens,
    describe_parts,
)
from mechanim.analysis.variants import SolvedVariant, merge_variant_events
from mechanim.speech.lines import describe_line
from mechanim.text.templates import TextSpan
from mechanim_physics.problems.variables import Formula
from mechanim_physics.schema.field_types import format_key_label

ResultRow = tuple[str, str]
_MAX_LISTED_EVENTS = 4


def build_alt_text(variants: Sequence[SolvedVariant], start: float, end: float, is_last: bool) -> str:
    """Return the alt text for the motion from `start` to `end` (s).

    Unless `is_last`, a question follows. The text then has no result and no state at `end`,
    as either may be the answer.
    """
    format_value = variants[0].clip.number_style.format_si_value
    translator = variants[0].clip.translator
    translate, language_code = translator.translate_alt_text, translator.language_code
    heading = translate("Animation" if start < end else "Figure")
    if is_last and start < end:
        times = {"start": format_value(start, "s"), "end": format_value(end, "s")}
        heading = translate("{kind}, from {start} to {end}", kind=heading, **times)
    title = describe_caption(variants[0].format_label("title"), is_last, language_code)
    subject = title or translate(format_key_label(variants[0].clip.system.name))
    sentences = [f"{heading}: {subject}{'.' * subject[-1].isalnum()}"]
    sentences += describe_parts(variants[0])
    if variants[0].frame_weights is not None:
        frame_name = translator(variants[0].clip.show.frame.replace("_", " "))
        sentences.append(translate("It is in the frame of {name}.", name=frame_name))
    events = [
        event
        for event in merge_variant_events(variants).events
        if start <= event.time and (is_last or event.time < end)
    ]
    event_texts = [
        translate("{event} at {time}", event=translate(event.name), time=format_value(event.time, "s"))
        if is_last
        else translate(event.name)
        for event in events[:_MAX_LISTED_EVENTS]
    ]
    suffix = ""
    if omitted_count := len(events) - len(event_texts):
        count = f"{omitted_count:,}" if language_code == "en" else str(omitted_count)
        suffix = translate(", and {count} more" if is_last else ", and more", count=count)
    if events:
        sentences.append(translate("Events: {items}.", items=", ".join(dict.fromkeys(event_texts)) + suffix))
    for variant in variants:
        if caption := variant.format_label("variant") if variant.variant_index is not None else None:
            sentences.append(
                translate("Case {name}.", name=describe_caption(caption, is_last, language_code))
            )
        sentences += describe_givens(variant)
        sentences += describe_forces(variant, start, is_last)
        sentences += describe_motions(variant, start, end, is_last)
        if is_last and (results := list_result_rows(variant)):
            items = "; ".join(
                f"{name if name in variant.solution.requested_results else translate(name)} {value}"
                for name, value in results
            )
            sentences.append(translate("Results: {items}.", items=items))
    return " ".join(describe_line((TextSpan(sentence),), language_code) for sentence in sentences)


def list_result_rows(variant: SolvedVariant) -> list[ResultRow]:
    """Return the name and formatted value of each result, starting with the unknowns and the finds."""
    solution = variant.solution
    return [
        (
            name if name in solution.requested_results else format_key_label(name),
            _format_result(variant, name, value),
        )
        for name, value in variant.lab_trajectory.results.items()
        if value is not None
    ]


def _format_result(variant: SolvedVariant, name: str, value: float) -> str:
    unit = variant.solution.result_specs[name].unit
    return (
        format_formula_value(variant.clip, variant.solution, name, Formula(value, unit))
        if isinstance(value, float)
        else str(value)
    )


def list_outcome_rows(variant: SolvedVariant) -> list[ResultRow]:
    """Return the result rows, followed by one row for each body's final state."""
    rows = list_result_rows(variant)
    format_value = variant.clip.number_style.format_si_value
    for body, final_state in compute_final_states(variant.lab_trajectory).items():
        speed, direction = final_state["speed"], final_state["direction"]
        index = variant.lab_trajectory.index(body)
        name = variant.format_body_name(variant.lab_trajectory.bodies[index]).plain_text or body
        spin = float(variant.lab_trajectory.spins[-1, index])
        is_rotating = abs(spin) > 1e-9 * np.abs(variant.lab_trajectory.spins).max()
        rotation_text = (
            "turning"
            if variant.lab_trajectory.bodies[index].is_auxiliary
            else f"turning at {format_value(spin, 'rad/s')}"
        )
        direction_text = "" if direction is None else f" at {format_value(direction, 'rad')}"
        state_text = (
            format_value(speed, "m/s") + direction_text
            if speed
            else rotation_text
            if is_rotating
            else "at rest"
        )
        rows.append((f"{name} at the end", state_text))
    return rows
