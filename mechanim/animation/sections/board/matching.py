"""Effects that build a formula from copies of the matching glyphs of other formulas."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from mechanim.animation.core.effects import Effect, morph_element
from mechanim.animation.core.elements import Element, Layer
from mechanim.animation.core.transitions import ease_progress
from mechanim.animation.sections.board.formulas import GlyphGroup, PlacedTerm

_MOVE_END, _VALUE_MOVE_END, _FADE_DURATION = 0.7, 0.3, 0.15  # as fractions of the progress

type Sources = dict[int, GlyphGroup]  # by the `id` of a target group


def match_glyph_groups(targets: Sequence[PlacedTerm], sources: Sequence[PlacedTerm]) -> Sources:
    """Match whole terms first, then unused groups in order, and then tokens that occur again."""
    matches: Sources = {}
    for target in targets:
        for source in [source for source in sources if source.latex == target.latex][:1]:
            bodies = (term.groups[term.operator_count :] for term in (target, source))
            matches |= {id(group): other for group, other in zip(*bodies, strict=False)}
    used = set(map(id, matches.values()))
    candidates = [group for term in sources for group in term.groups]
    for group in (group for term in targets for group in term.groups if id(group) not in matches):
        alike = [other for other in candidates if other.key == group.key]
        unused = [other for other in alike if id(other) not in used]
        if options := unused or (alike if group.kind else []):
            matches[id(group)] = options[0]
            used.add(id(options[0]))
    return matches


def match_values(targets: Sequence[PlacedTerm], sources: Sequence[PlacedTerm]) -> Sources:
    """Match each value with its symbol. Both formulas print one tree, so their tokens are in one order."""
    target_tokens, source_tokens = (
        [group for term in terms for group in term.groups if group.kind] for terms in (targets, sources)
    )
    matches = match_glyph_groups(targets, sources)
    # Values bring parentheses of their own, which have no source.
    target_counts, source_counts = (
        Counter(group.key for term in terms for group in term.groups) for terms in (targets, sources)
    )
    matches = {
        index: group
        for index, group in matches.items()
        if target_counts[group.key] == source_counts[group.key]
    }
    if 0 <= len(target_tokens) - len(source_tokens) <= 1:  # the evaluated value may follow
        matches |= {id(group): other for group, other in zip(target_tokens, source_tokens, strict=False)}
    return matches


def make_assembly_effect(term: PlacedTerm, matches: Sources, has_values: bool) -> Effect:
    """Return the effect that moves each group of `term` from its source, and fades the others in.

    A source that differs from its group first moves, and then turns into it. With `has_values`, that
    takes most of the time.
    """
    move_end = _VALUE_MOVE_END if has_values else _MOVE_END

    def draw_group(group: GlyphGroup, progress: float, delay: float) -> Element:
        source = matches.get(id(group))
        start = move_end + (1 - move_end - _FADE_DURATION) * delay
        opacity = _map_progress(progress, start, start + _FADE_DURATION)
        if source is None:
            return group.element.with_opacity(opacity)
        distance_fraction = _map_progress(progress, 0.0, move_end)
        if source.key == group.key:
            return morph_element(source.element, group.element, distance_fraction)
        shift = (group.element.center - source.element.center) * distance_fraction
        symbol = source.element.with_transform(offset=shift).with_opacity(1 - opacity)
        return Element(symbol.shapes + group.element.with_opacity(opacity).shapes)

    def apply_effect(element: Element, progress: float) -> Element:
        parts = (
            draw_group(group, progress, index / len(term.groups)) for index, group in enumerate(term.groups)
        )
        shapes = (shape for part in parts for shape in part.shapes)
        return replace(element, shapes=tuple(shapes), layer=Layer.FRONT)

    return apply_effect


def add_fading_copies(effect: Effect, copies: Element, shift: complex) -> Effect:
    """Return `effect` with `copies`, which cancel: they move by `shift` and fade out on the way."""

    def apply_effect(element: Element, progress: float) -> Element:
        moved = copies.with_transform(offset=shift * _map_progress(progress, 0.0, _MOVE_END))
        result = effect(element, progress)
        faded = moved.with_opacity(1 - _map_progress(progress, 0.1, 0.5))
        return replace(result, shapes=result.shapes + faded.shapes)

    return apply_effect


def _map_progress(progress: float, start: float, end: float) -> float:
    return ease_progress(min(max((progress - start) / (end - start), 0.0), 1.0))
