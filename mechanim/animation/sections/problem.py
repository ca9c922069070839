"""The animation of the problem: its figure draws itself, and each given lights up as it is spoken."""

import math
from collections.abc import Iterator

from mechanim.analysis.givens.given import Given
from mechanim.analysis.variants import format_variant_names
from mechanim.animation.context import COLUMN_GAP, AnimationContext
from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.effects import draw_outlines, fade_in
from mechanim.animation.core.elements import Element, Keyframe
from mechanim.animation.core.transitions import Entrance
from mechanim.animation.dispatch import animate_step
from mechanim.animation.figure import FIGURE_PREFIX, ExampleFigure, read_label_text
from mechanim.animation.passages import KeyedText, Passage, PassageItem, draw_passage, style_line
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.graphics.panels.given_panel import list_unlabeled_givens
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.storyboard.sections.problem import ProblemStep, StatedGiven, compile_value_pattern
from mechanim.storyboard.steps import SolvedExample
from mechanim.text.paragraphs import TextLine, compute_indent
from mechanim.text.templates import TextSpan
from mechanim.text.terms import normalize_latex

TEXT_FRACTION = 0.38  # of the width, beside the figure
_LONG_TEXT_FRACTION, _MIN_TEXT_SCALE = 0.55, 0.8
_MAX_BANNER_FRACTION = 0.5  # of the height, for text above a wide figure
_DRAWING_DURATION, _HIGHLIGHT_DURATION = 1.6, 0.5  # s
_PULSE_GROWTH = 0.3  # of a label's size
_UNSPOKEN_DIMMING = 0.45
# The interval of the progress in which each layer is drawn: the scenery, the bodies, and what joins them.
_SCENERY_INTERVAL, _BODY_INTERVAL, _CONNECTOR_INTERVAL = (0.0, 0.45), (0.3, 0.75), (0.55, 0.95)
_SCENERY_LAYERS = ("backdrop", "grid", "terrain", "dashed_terrain", "system_fixtures")
_BODY_LAYERS = ("bodies", "particles", "faces", "carriers")


@animate_step.register
def animate_problem(step: ProblemStep, context: AnimationContext, animation: StepAnimation) -> None:
    figure, figure_rect, passage = _arrange_problem(step, context)
    elements = figure.draw_elements(figure_rect, is_before=True)
    statement = passage.elements
    givens = [(part.sentence_index, part.given) for parts in step.parts for part in parts if part.given]
    label_keys = _match_labels([given for _, given in givens], figure, elements)
    pending_keys = {key for keys in label_keys for key in keys}
    dimmed = {
        key: element.with_tint(context.theme.quiet_text, 1.0).with_tint(
            context.theme.background, _UNSPOKEN_DIMMING
        )
        for key, element in statement.items()
        if key != "statement/list"
    }

    def compose_keyframe(text: Keyframe) -> dict[str, Element]:
        shown = {key: element for key, element in elements.items() if key not in pending_keys}
        return {**context.get_header(step.section), **shown, **text}

    entrances = {key: _select_entrance(key) for key in elements}
    entrances |= dict.fromkeys([*dimmed, *context.get_header(step.section)], Entrance(end=0.2))
    text = dict(dimmed)
    animation.add_transition(compose_keyframe(text), _DRAWING_DURATION, entrances=entrances)
    for index in range(len(step.sentences) - step.first_sentence_index):
        sentence_index = index + step.first_sentence_index
        text |= {key: statement[key] for key in [f"statement/{index}"] if key in statement}
        animation.add_transition(compose_keyframe(text), 0.25, SyncPoint(sentence_index))
        for number, (given_index, given) in enumerate(givens):
            if given_index == index:
                text[f"statement/given/{number}"] = statement[f"statement/given/{number}"]
                pending_keys -= set(label_keys[number])
                entrances = {
                    key: Entrance(_pulse_in if "/labels/" in key else draw_outlines)
                    for key in label_keys[number]
                }
                sync_point = SyncPoint(sentence_index, given.text)
                animation.add_transition(compose_keyframe(text), _HIGHLIGHT_DURATION, sync_point, entrances)
    animation.add_transition(compose_keyframe(statement))


def _select_entrance(key: str) -> Entrance:
    layer = key.removeprefix(FIGURE_PREFIX).partition("/")[0]
    if layer in ("labels", "panels", "arrows"):
        return Entrance(fade_in, 0.8)
    if layer in _SCENERY_LAYERS + _BODY_LAYERS:
        return Entrance(draw_outlines, *(_BODY_INTERVAL if layer in _BODY_LAYERS else _SCENERY_INTERVAL))
    return Entrance(draw_outlines, *_CONNECTOR_INTERVAL)


def _pulse_in(element: Element, progress: float) -> Element:
    if element.is_empty:
        return element
    scale = 1 + _PULSE_GROWTH * math.sin(math.pi * progress)
    return element.with_transform(scale, element.center * (1 - scale)).with_opacity(min(2 * progress, 1.0))


def _arrange_problem(step: ProblemStep, context: AnimationContext) -> tuple[ExampleFigure, Rect, Passage]:
    """Return the figure, its rectangle, and the text, which is beside the figure or above a wide one."""
    rect = context.content_rect
    if context.figure.is_wide:
        banner = rect._replace(bottom=rect.top - _MAX_BANNER_FRACTION * rect.height)
        passage = draw_passage(context, _list_items(step, context, context.figure), banner)
        if passage.scale >= _MIN_TEXT_SCALE:
            figure_rect = rect._replace(top=rect.top - passage.height - COLUMN_GAP)
            figure = ExampleFigure(context.example.variants, figure_rect.width, figure_rect.height)
            banner = banner._replace(bottom=figure_rect.top + COLUMN_GAP / 2)
            return figure, figure_rect, draw_passage(context, _list_items(step, context, figure), banner)
    items = _list_items(step, context, context.figure)
    for fraction in (TEXT_FRACTION, _LONG_TEXT_FRACTION):
        text_rect, figure_rect = context.split_columns(fraction)
        if (passage := draw_passage(context, items, text_rect, 0.35)).scale >= _MIN_TEXT_SCALE:
            break
    return context.figure, figure_rect, passage


def _list_items(step: ProblemStep, context: AnimationContext, figure: ExampleFigure) -> list[PassageItem]:
    """Return the statement in its final colors, and the givens that neither it nor `figure` shows."""
    accent = context.theme.quantity_colors["acceleration"]
    items = []
    given_count = 0
    for paragraph, parts in zip(step.paragraphs, step.parts, strict=True):
        groups: list[list[KeyedText]] = [[]]
        for previous, part in zip((parts[0], *parts), parts, strict=False):
            key = f"statement/{part.sentence_index}"
            is_question = part.sentence_index in step.question_indices
            if previous.sentence_index != part.sentence_index:
                if (
                    is_question
                    and previous.sentence_index not in step.question_indices
                    and not paragraph.marker
                ):
                    groups.append([])
                else:
                    groups[-1].append(KeyedText(key, (TextSpan(" "),)))
            color = accent if is_question else ""
            if part.given:
                key, color = f"statement/given/{given_count}", part.given.color or color
                given_count += 1
            groups[-1].append(KeyedText(key, style_line(part.runs, color, is_question or bool(part.given))))
        marker = KeyedText(f"statement/{parts[0].sentence_index}", (TextSpan(paragraph.marker),))
        items += [
            PassageItem(group, marker, compute_indent(paragraph), paragraph.depth, 0.4)
            if paragraph.marker
            else PassageItem(group, gap=1.0)
            for group in groups
        ]
    if lines := list(_iterate_unstated_givens(step, figure, context.example)):
        runs = tuple(span for line in lines for span in (TextSpan(",\u2002 "), *line))[1:]
        items.append(PassageItem([KeyedText("statement/list", style_line(runs, context.theme.quiet_text))]))
    return items


def _is_unused(given: Given, example: SolvedExample) -> bool:
    """Return whether `given` is a number in `[physics]` that the solution does not use."""
    clip = example.clip
    typed_names = {
        name for step in clip.solution_steps if step.equation for name in step.equation.variable_formulas
    }
    if not (example.derivations or typed_names) or given.names & {*clip.problem.given, *typed_names}:
        return False
    latex = normalize_latex("".join(span.text for span in given.symbol.caption.runs))
    return all(latex not in map(normalize_latex, derivation.symbols) for derivation in example.derivations)


def _iterate_unstated_givens(
    step: ProblemStep, figure: ExampleFigure, example: SolvedExample
) -> Iterator[TextLine]:
    stated_names = {name for parts in step.parts for part in parts if part.given for name in part.given.names}
    statement = "".join(span.text for paragraph in step.paragraphs for span in paragraph.runs)
    variants = figure.drawing.builder.variants
    groups = list_unlabeled_givens(variants, variants[0].listed_keys)
    case_names = format_variant_names(variants, is_asking=True)
    for index, givens in enumerate(groups):
        for given in givens:
            caption = given.caption.masked_caption
            is_common = all(given.caption.text in {other.caption.text for other in group} for group in groups)
            is_stated = given.names & stated_names or "".join(span.text for span in caption.runs) in statement
            # The length of the run and a prescribed path only stage a typed statement.
            is_staging = "duration" in given.names or any(span.is_math for span in given.value.runs)
            is_staging |= is_common and _is_unused(given, example)
            if is_staging and variants[0].clip.labels[STATEMENT_LABEL]:
                continue
            # A given that only another case uses has no key here.
            if not is_common and given.names <= example.clip.problem.given.keys():
                continue
            if not is_common:
                yield case_names[index].with_suffix(": ", caption).runs
            elif not (index or given.is_unknown or is_stated) and given.value.runs:
                yield caption.runs


def _match_labels(givens: list[StatedGiven], figure: ExampleFigure, elements: Keyframe) -> list[list[str]]:
    """Return, for each given, the keys of the label that shows it, with its leader and its mark or arrow."""
    texts = {
        key: read_label_text(entry)
        for key, entry in figure.entries.items()
        if "/labels/" in key and not elements[key].is_empty
    }
    groups = []
    for given in givens:
        pattern = compile_value_pattern(given.text)
        candidates = [key for key, text in texts.items() if pattern.search(text)]
        keys = [key for key in candidates if given.symbol_text and given.symbol_text in texts[key]]
        keys = keys or candidates[:1]
        names = {figure.entries[key].node.name.removesuffix(".label") for key in keys}
        for key in keys:
            del texts[key]
        groups.append(
            keys
            + [
                key
                for key, entry in figure.entries.items()
                if entry.id.startswith(("marks/", "arrows/")) or entry.node.name.endswith(".leader")
                if entry.node.name.removesuffix(".leader").removesuffix(".label") in names - {""}
            ]
        )
    return groups
