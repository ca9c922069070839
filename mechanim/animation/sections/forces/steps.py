"""The steps that build a free-body diagram beside the dimmed figure."""

from mechanim.animation.context import AnimationContext
from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.effects import (
    are_elements_equal,
    draw_outlines,
    make_grow_effect,
    make_move_effect,
)
from mechanim.animation.core.elements import Element, Keyframe, select_elements
from mechanim.animation.core.transitions import Entrance
from mechanim.animation.dispatch import animate_step
from mechanim.animation.sections.forces.figure_arrows import FigureArrows
from mechanim.animation.sections.forces.view import CARD_KEY, get_free_body_view
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.storyboard.sections.forces.model import (
    AXES_GROUP,
    COMPONENTS_GROUP,
    PIVOT_GROUP,
    FreeBodyStep,
    Reveal,
)

_FIGURE_FRACTION, _FIGURE_FRACTION_WITH_LEVER_ARMS = 0.53, 0.44  # of the width
_GROWTH_DURATION, _HOLD_DURATION, _FLIGHT_DURATION = 0.55, 0.45, 0.95  # s
_OPENING_DURATION, _FINAL_HOLD_DURATION = 1.1, 0.6  # s
ARROW_PREFIX = "figure_forces/"


def draw_step_diagram(step: FreeBodyStep, context: AnimationContext, rect: Rect) -> dict[str, Element]:
    """Return the diagram with its card in `rect` after `step`. What `step` does not concern is dimmed."""
    bright_groups = [
        group for reveal in step.reveals for group in (*reveal.groups, *reveal.emphasized_groups)
    ]
    view = get_free_body_view(step.illustration, context)
    return view.select_groups(rect, step.visible_groups, None if step.is_last else bright_groups)


@animate_step.register
def animate_free_body(step: FreeBodyStep, context: AnimationContext, animation: StepAnimation) -> None:
    _FreeBodyAnimator(step, context, animation).add_actions()


class _FreeBodyAnimator:
    def __init__(self, step: FreeBodyStep, context: AnimationContext, animation: StepAnimation) -> None:
        self._step, self._context, self._animation = step, context, animation
        self._diagram = diagram = step.illustration
        has_lever_arms = any(
            isinstance(other, FreeBodyStep)
            and len({force.lever_arm_symbol for force in other.illustration.forces} - {""}) > 1
            for other in context.storyboard.steps
        )
        self._figure_rect, self._card_rect = context.split_columns(
            _FIGURE_FRACTION_WITH_LEVER_ARMS if has_lever_arms else _FIGURE_FRACTION
        )
        self._view = get_free_body_view(diagram, context)
        self._arrows = FigureArrows(diagram, context, self._figure_rect)
        self._groups = list(step.earlier_groups)
        self._scenery = context.get_header(step.section) | self._draw_figure(diagram.time)
        if diagram.is_terminal:  # a still body with balanced forces would seem to be at rest
            self._scenery[f"{ARROW_PREFIX}velocity"] = self._arrows.draw_velocity()

    def add_actions(self) -> None:
        step, animation = self._step, self._animation
        if self._view.prefix + "body/sprite" not in animation.start or not step.earlier_groups:
            self._add_opening()
        for reveal in step.reveals:
            self._add_reveal(reveal)
        if step.is_last:
            has_components = COMPONENTS_GROUP in self._groups  # whose sentence is long
            animation.add_wait(_FINAL_HOLD_DURATION * (4 if has_components else 1))
            animation.add_transition(self._compose_keyframe(None), 0.5)
            animation.add_wait(_FINAL_HOLD_DURATION)

    def _draw_figure(self, time: float) -> dict[str, Element]:
        figure = self._context.figure.draw_elements(self._figure_rect, time, False, self._diagram.is_before)
        body_keys = self._arrows.list_body_keys()
        if not any(key in figure for key in body_keys):  # the scenery draws the body
            return figure
        return {
            key: element if key in body_keys else self._context.dim_element(element)
            for key, element in figure.items()
        }

    def _compose_keyframe(self, bright_groups: tuple[str, ...] | None) -> dict[str, Element]:
        keyframe = self._scenery | self._view.select_groups(self._card_rect, self._groups, bright_groups)
        if PIVOT_GROUP in self._groups:
            keyframe[f"{ARROW_PREFIX}pivot"] = self._arrows.draw_pivot()
        return keyframe

    def _add_opening(self) -> None:
        keyframe = self._compose_keyframe(None)
        # The figure has moved aside before the card appears.
        entrances = dict.fromkeys(select_elements(keyframe, CARD_KEY, self._view.prefix), Entrance(start=0.7))
        if self._step.previous_time != self._diagram.time:
            # A body that moved in a straight line to its new position would leave its true path.
            previous = self._draw_figure(self._step.previous_time)
            moved_keys = [key for key in previous if not are_elements_equal(previous[key], keyframe[key])]
            self._animation.add_transition(
                {key: keyframe[key] for key in keyframe if key not in moved_keys},
                _OPENING_DURATION,
                entrances=entrances,
            )
            self._animation.add_transition(keyframe, 0.4)
        self._animation.add_transition(keyframe, _OPENING_DURATION, entrances=entrances)

    def _add_reveal(self, reveal: Reveal) -> None:
        animation, sync_point = self._animation, SyncPoint(reveal.sentence_index)
        bright_groups = (*reveal.groups, *reveal.emphasized_groups)
        forces = [force for force in self._diagram.forces if force.name in reveal.groups]
        arrows = {force.name: self._arrows.draw_force(force) for force in forces}
        figure_arrows = {
            f"{ARROW_PREFIX}{self._diagram.name}/{name}": arrow for name, arrow in arrows.items()
        }
        on_figure = {key: element for key, (element, _) in figure_arrows.items()}
        if forces:
            entrances = {key: Entrance(make_grow_effect(tail)) for key, (_, tail) in figure_arrows.items()}
            animation.add_transition(
                self._compose_keyframe(()) | on_figure, _GROWTH_DURATION, sync_point, entrances
            )
            animation.add_wait(_HOLD_DURATION)
        self._groups += reveal.groups
        if AXES_GROUP in reveal.groups:  # which concern all forces
            bright_groups = tuple(self._groups)
        keyframe = self._compose_keyframe(bright_groups) | on_figure
        entrances = self._list_entrances(keyframe, {name: element for name, (element, _) in arrows.items()})
        animation.add_transition(keyframe, _FLIGHT_DURATION, sync_point, entrances)

    def _list_entrances(self, keyframe: Keyframe, sources: dict[str, Element]) -> dict[str, Entrance]:
        """Return how each element enters. The arrow of a force flies from its entry of `sources`."""
        entrances = {}
        for key in select_elements(keyframe, self._view.prefix):
            group, *names = key.removeprefix(self._view.prefix).split("/")
            if names == ["arrow"] and group in sources:
                entrances[key] = Entrance(make_move_effect(sources[group]), 0.0, 0.8)
            elif names[-1] == "arrow" and group == COMPONENTS_GROUP:
                entrances[key] = Entrance(
                    make_move_effect(keyframe[f"{self._view.prefix}{names[0]}/arrow"]), 0.0, 0.7
                )
            elif names[-1] == "line":
                entrances[key] = Entrance(draw_outlines, 0.0, 0.8)
            else:
                entrances[key] = Entrance(start=0.6)
        return entrances
