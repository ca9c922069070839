"""The list of the givens that the figure does not show."""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby

import numpy as np

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.diagrams.vector_selection import select_vectors
from mechanim.analysis.diagrams.vectors import append_given_magnitude
from mechanim.analysis.givens.decelerations import restate_deceleration
from mechanim.analysis.givens.given import Given
from mechanim.analysis.givens.given_list import format_list_heading, list_givens, select_listed_givens
from mechanim.analysis.states.initial_velocities import select_initial_velocities
from mechanim.analysis.states.snapshots import list_snapshot_captions
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.variants import SolvedVariant, format_variant_names
from mechanim.graphics.annotations.body_labels import format_body_caption, select_body_labels
from mechanim.graphics.core.cards import ListPanel
from mechanim.graphics.core.flow_layout import ConditionalItem, TextItem, conceal_results
from mechanim.text.caption import Caption

_MIN_CARD_LINE_COUNT = 5  # a shorter list stands above the figure


def list_unlabeled_givens(
    variants: Sequence[SolvedVariant], listed_keys: Container[str]
) -> list[list[Given]]:
    """Return the givens of each variant that no label on its figure shows."""
    vectors = select_vectors(variants).values()
    return [
        select_listed_givens(
            variant,
            [
                *_iterate_label_captions(variant),
                *select_initial_velocities(variant).values(),
                *list_snapshot_captions(variant),
                *(caption for _, caption in select_marks(variant, listed_keys)),
                *(
                    append_given_magnitude(variant, vector)
                    for overlays in vectors
                    for vector in overlays[index]
                ),
            ],
        )
        for index, variant in enumerate(variants)
    ]


def build_given_panels(
    variants: Sequence[SolvedVariant], timeline: Timeline, listed_keys: Container[str]
) -> list[ListPanel]:
    """Return a panel with the givens that no label shows, or no panel if there are none.

    `listed_keys` are the keys of the marks that are drawn without their values, as for `select_marks`.
    """
    view_model = variants[0].view_model
    show, theme = view_model.show, view_model.theme
    if not show.givens:
        return []
    givens_by_variant = [
        [restate_deceleration(variant, given) for given in givens]
        for variant, givens in zip(variants, list_unlabeled_givens(variants, listed_keys), strict=True)
    ]
    common_texts = set.intersection(
        *({given.caption.text for given in givens} for givens in givens_by_variant)
    )
    lines = [
        _join_givens(list(group), theme.text)
        for _, group in groupby(
            (given for given in givens_by_variant[0] if given.caption.text in common_texts),
            lambda given: given.stage or given.caption.text,
        )
    ]
    # A value that all variants share and that one of them labels is no property of the other variants.
    shared_texts = set.intersection(
        *({given.caption.text for given in list_givens(variant)} for variant in variants)
    )
    for variant, name, givens in zip(
        variants, format_variant_names(variants), givens_by_variant, strict=False
    ):
        for given in givens:
            if given.caption.text not in common_texts | shared_texts:
                caption = name.with_suffix(": ", given.caption)._replace(key="show.givens")
                lines.append((TextItem(caption, variant.color), given.is_unknown))
    if not lines:
        return []
    # Without a pause that asks for it, an unknown is revealed when the run ends.
    is_solved = timeline.is_answered & (timeline.is_paused.any() | (timeline.times == np.max(timeline.times)))
    items = [
        ConditionalItem(item, timeline.get_visibility("marks", "givens"))
        for entry, is_unknown in lines
        if (item := conceal_results(entry, is_solved if is_unknown else timeline.is_answered))
    ]
    heading = format_list_heading(variants[0])
    return [
        ListPanel(
            items, TextItem(heading, theme.text), theme, is_always_inline=len(items) < _MIN_CARD_LINE_COUNT
        )
    ]


def _join_givens(givens: Sequence[Given], text_color: str) -> tuple[TextItem, bool]:
    """Return one line with `givens`, and whether it has an unknown."""
    first, *others = givens
    caption = first.caption.with_suffix(*(part for given in others for part in (",\u2002", given.caption)))
    color = text_color if others else first.symbol.color or text_color
    return TextItem(caption._replace(key="show.givens"), color), any(given.is_unknown for given in givens)


def _iterate_label_captions(variant: SolvedVariant) -> Iterator[Caption]:
    """Yield the captions of the bodies and the legend."""
    view_model = variant.view_model
    defaults = view_model.system_defaults
    bodies = variant.display_trajectory.bodies
    body_labels = select_body_labels(variant)
    for index, label in body_labels.items():
        yield format_body_caption(variant, label, bodies[index])
    marked_keys = {anchor.key for anchor, _ in select_marks(variant)} - variant.omitted_keys
    for label in defaults.legend:
        if defaults.marked.get(label) in marked_keys and label not in view_model.explicit_labels:
            continue  # a mark replaces this label
        if label in (defaults.each_body, "crowd"):
            yield from (format_body_caption(variant, label, body) for body in bodies)
        elif label not in body_labels.values():  # whose value may have moved to the list
            yield variant.format_label(label)
