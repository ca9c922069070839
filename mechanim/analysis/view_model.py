"""The view model: the settings of a clip that drawing may read."""

from dataclasses import dataclass
from typing import Self

from mechanim.clip import Clip
from mechanim.clip.defaults import PART_LABEL_PREFIX
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.clip.schema import ShowTable
from mechanim.clip.style.themes import Theme
from mechanim.clip.system_defaults import SystemDefaults
from mechanim.text.numbers import NumberStyle
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.quantities.quantity_series import QuantityReference


@dataclass(frozen=True)
class ViewModel:
    """The presentation settings of a clip or of one variant, without its formulas, file or playback."""

    theme: Theme
    number_style: NumberStyle
    show: ShowTable
    text_scale: float  # relative to the default text size
    explicit_font: str | None  # None unless the file sets `style.font`
    builtin_system_name: str | None  # None for a user's own system
    system_defaults: SystemDefaults
    explicit_labels: frozenset[str]  # that the file sets
    labeled_names: frozenset[str]  # the names of those labels as in the file, where a part's is its own name
    empty_labels: frozenset[str]  # whose template is ""
    hidden_labels: frozenset[str]  # that a slide or a page shows as text instead
    wording: str  # the templates of the statement and the title
    pause_count: int
    choice_counts: tuple[int, ...]  # of each pause
    is_problem: bool  # whether the file has a find or an unknown
    asked_quantities: frozenset[QuantityReference]  # that the finds use

    @classmethod
    def from_clip(cls, clip: Clip) -> Self:
        return cls(
            theme=clip.theme,
            number_style=clip.number_style,
            show=clip.show,
            text_scale=clip.style.text_size,
            explicit_font=clip.style.font if clip.style.is_field_set("font") else None,
            builtin_system_name=None if clip.system.is_custom else clip.system.name,
            system_defaults=clip.system_defaults,
            explicit_labels=clip.explicit_labels,
            labeled_names=frozenset(name.removeprefix(PART_LABEL_PREFIX) for name in clip.explicit_labels),
            empty_labels=frozenset(name for name, template in clip.labels.items() if not template),
            hidden_labels=clip.hidden_labels,
            wording=" ".join(clip.labels.get(label, "") for label in (STATEMENT_LABEL, "title")),
            pause_count=len(clip.playback.pauses),
            choice_counts=tuple(len(pause.choices) for pause in clip.playback.pauses),
            is_problem=bool(clip.problem.finds or clip.problem.unknowns),
            asked_quantities=frozenset(
                variable.reference
                for formula in clip.problem.finds.values()
                for variable in collect_variables(formula.expression)
                if isinstance(variable, MomentQuantityRef)
            ),
        )
