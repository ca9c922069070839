"""The actions that write each kind of line."""

from collections.abc import Sequence
from dataclasses import replace

from mechanim.animation.context import AnimationContext
from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.effects import Effect, draw_outlines, make_move_effect
from mechanim.animation.core.elements import Element, Keyframe, Layer, select_elements
from mechanim.animation.core.transitions import Entrance
from mechanim.animation.dispatch import animate_step
from mechanim.animation.sections.board.formulas import PlacedTerm, merge_groups
from mechanim.animation.sections.board.layout import BOARD_PREFIX, Page, format_term_key, get_board_layout
from mechanim.animation.sections.board.matching import (
    Sources,
    add_fading_copies,
    make_assembly_effect,
    match_glyph_groups,
    match_values,
)
from mechanim.storyboard.sections.board.steps import (
    AlgebraStep,
    BoardStep,
    EquationStep,
    ResultStep,
    SubstitutionStep,
)

# Durations in s
_PAGE_DURATION, _HIGHLIGHT_DURATION = 0.7, 0.3
_FLIGHT_DURATION, _WRITING_DURATION, _TRANSFORM_DURATION = 0.7, 0.35, 1.3
_SUBSTITUTION_DURATION, _READING_DURATION = 1.7, 0.5
_EMPHASIS = 0.3  # the fraction of the text's color in an arrow that lights up


@animate_step.register
def animate_text(step: BoardStep, context: AnimationContext, animation: StepAnimation) -> None:
    animation.add_transition(_open_page(step, context, animation).elements, _HIGHLIGHT_DURATION)


@animate_step.register
def animate_equation(step: EquationStep, context: AnimationContext, animation: StepAnimation) -> None:
    page = _open_page(step, context, animation)
    view = get_board_layout(context).get_view(step.illustration) if step.illustration else None
    terms = page.terms[step.id]
    source_keys = [
        [key for key in view.find_term_keys(term.latex) if key in page.elements] if view else []
        for term in terms
    ]
    all_source_keys = {key for keys in source_keys for key in keys}
    keyframe = dict(animation.end)
    for index, (term, keys, cue) in enumerate(zip(terms, source_keys, step.term_cues, strict=True)):
        key, sync_point = format_term_key(step.id, index), SyncPoint(0, cue) if cue else None
        keyframe[key] = term.element
        emphasis = _emphasize_elements(page.elements, keys, all_source_keys, context) if keys else {}
        effect = _make_flight_effect(term, page.elements[keys[0]]) if keys else draw_outlines
        duration = _FLIGHT_DURATION if keys else _WRITING_DURATION
        animation.add_transition(keyframe | emphasis, duration, sync_point, {key: Entrance(effect)})
    animation.add_transition(page.elements, _HIGHLIGHT_DURATION)


@animate_step.register
def animate_algebra(step: AlgebraStep, context: AnimationContext, animation: StepAnimation) -> None:
    page = _open_page(step, context, animation)
    source_ids = [source_id for source_id in step.source_ids if source_id in page.terms]
    terms = page.terms[step.id]
    if not source_ids:
        _write_terms(step, page, animation)
        return
    emphasis = {
        f"{BOARD_PREFIX}{source_id}/highlight": get_board_layout(context).draw_highlight(
            page.boxes[source_id]
        )
        for source_id in source_ids
    }
    emphasis |= {
        key: context.dim_element(element)
        for other_id in page.terms.keys() - {step.id, *source_ids}
        for key, element in select_elements(page.elements, f"{BOARD_PREFIX}{other_id}/").items()
    }
    animation.add_transition({**animation.end, **emphasis}, _HIGHLIGHT_DURATION)
    sources = [term for source_id in source_ids for term in page.terms[source_id]]
    entrances = _list_assembly_entrances(step, terms, match_glyph_groups(terms, sources))
    kept_keys = {group.key for term in terms for group in term.groups}
    original = [group for term in page.terms[source_ids[0]] for group in term.groups]
    if canceled := [group for group in original if group.kind and group.key not in kept_keys]:
        key = format_term_key(step.id, 0)
        shift = (
            merge_groups([group for term in terms for group in term.groups]).center
            - merge_groups(original).center
        )
        entrances[key] = Entrance(add_fading_copies(entrances[key].effect, merge_groups(canceled), shift))
    animation.add_transition(page.elements | emphasis, _TRANSFORM_DURATION, entrances=entrances)
    animation.add_wait(_READING_DURATION)
    animation.add_transition(page.elements, _HIGHLIGHT_DURATION)


@animate_step.register
def animate_substitution(step: SubstitutionStep, context: AnimationContext, animation: StepAnimation) -> None:
    page = _open_page(step, context, animation)
    terms = page.terms[step.id]
    entrances = _list_assembly_entrances(step, terms, match_values(terms, page.terms.get(step.source_id, [])))
    animation.add_transition(page.elements, _SUBSTITUTION_DURATION, entrances=entrances)
    animation.add_wait(_READING_DURATION)


@animate_step.register
def animate_result(step: ResultStep, context: AnimationContext, animation: StepAnimation) -> None:
    page = _open_page(step, context, animation)
    terms = page.terms[step.id]
    matches = match_glyph_groups(terms[:1], page.terms.get(step.source_id, [])[:1])
    entrances = _list_assembly_entrances(step, terms, matches)
    entrances[f"{BOARD_PREFIX}{step.id}/box"] = Entrance(draw_outlines, start=0.4)
    animation.add_transition(page.elements, 1.0, entrances=entrances)
    animation.add_wait(2 * _READING_DURATION)


def _open_page(step: BoardStep, context: AnimationContext, animation: StepAnimation) -> Page:
    """Append the transition to the page of `step` without its formula, and return the whole page."""
    page = get_board_layout(context).draw_page(step)
    prefix = f"{BOARD_PREFIX}{step.id}/"
    keyframe = {
        key: element
        for key, element in page.elements.items()
        if not key.startswith(prefix) or key == f"{prefix}reason"
    }
    is_moving = any(
        key in animation.end and element.bounds != animation.end[key].bounds
        for key, element in keyframe.items()
        if not element.is_empty and not animation.end.get(key, element).is_empty
    )
    entrances = {f"{prefix}reason": Entrance(start=0.7)} if is_moving else {}
    animation.add_transition(
        keyframe, _PAGE_DURATION if is_moving else _WRITING_DURATION, entrances=entrances
    )
    return page


def _write_terms(step: BoardStep, page: Page, animation: StepAnimation) -> None:
    count = len(page.terms[step.id])
    entrances = {
        format_term_key(step.id, index): Entrance(draw_outlines, index / count, (index + 1) / count)
        for index in range(count)
    }
    sync_point = SyncPoint(max(len(step.sentences) - 1, 0))
    animation.add_transition(page.elements, _TRANSFORM_DURATION, sync_point, entrances)
    animation.add_wait(_READING_DURATION)


def _list_assembly_entrances(
    step: BoardStep, terms: Sequence[PlacedTerm], matches: Sources
) -> dict[str, Entrance]:
    entrances = {
        format_term_key(step.id, index): Entrance(
            make_assembly_effect(term, matches, isinstance(step, SubstitutionStep))
        )
        for index, term in enumerate(terms)
    }
    return entrances | {f"{BOARD_PREFIX}{step.id}/number": Entrance(start=0.7)}


def _emphasize_elements(
    elements: Keyframe, keys: Sequence[str], all_keys: set[str], context: AnimationContext
) -> dict[str, Element]:
    """Return the elements of `keys` brightened, and the others of `all_keys` dimmed."""
    return {
        key: elements[key].with_tint(context.theme.text, _EMPHASIS)
        if key in keys
        else context.dim_element(elements[key])
        for key in all_keys
    }


def _make_flight_effect(term: PlacedTerm, label: Element) -> Effect:
    """Return the effect that moves `term` from `label`, while its operator fades in."""
    operator = merge_groups(term.groups[: term.operator_count])
    body = merge_groups(term.groups[term.operator_count :])
    move = make_move_effect(label)

    def apply_effect(element: Element, progress: float) -> Element:
        shapes = operator.with_opacity(progress**3).shapes + move(body, progress).shapes
        return replace(element, shapes=shapes, layer=Layer.FRONT)

    return apply_effect
