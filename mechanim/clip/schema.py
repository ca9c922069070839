"""The schema of a clip file."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from string import ascii_uppercase
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import Field, create_model, model_validator

from mechanim.clip.claim_fields import (
    ASSUME_FIELD,
    ASSUME_FOR_TITLE_FIELD,
    RERUNS_FIELD,
    VoteChoice,
    VoteChoiceListField,
    is_auto_choices,
)
from mechanim.clip.style.label_descriptions import describe_label
from mechanim.clip.style.quantity_styles import (
    BAR_CHART_QUANTITIES,
    FORCE_KINDS,
    VECTOR_NAMES,
    VECTOR_SUM_QUANTITIES,
)
from mechanim.clip.style.schema import ColorTableField
from mechanim.clip.style.themes import THEMES
from mechanim.clip.style.translations import LANGUAGE_ALIASES, LANGUAGE_CODES, TranslationOverridesField
from mechanim.clip.system_defaults import SHARED_LABELS, get_system_defaults, list_system_flags
from mechanim.clip.toml_reader import flatten_keys
from mechanim.clip.vary.table import ANSWER_TOLERANCE_FIELD, DEFAULT_ANSWER_TOLERANCE, VARY_FIELD
from mechanim.text.fonts import TEXT_FONT
from mechanim.text.templates import MAX_TEXT_LENGTH, LabelField, PlainTextField, create_passage_field
from mechanim_physics import System
from mechanim_physics.errors import InputError, prefix_error_keys, quote_value
from mechanim_physics.problems.conditions import is_number
from mechanim_physics.problems.symbol_table import extract_formula_text
from mechanim_physics.quantities.registry import find_quantity, list_quantity_names
from mechanim_physics.schema.field_types import (
    BooleanField,
    ChoiceField,
    FieldType,
    IdentifierField,
    ListField,
    NumberField,
    normalize_name,
)
from mechanim_physics.schema.physical_fields import MAX_DURATION, make_position_field
from mechanim_physics.schema.problem_fields import FIND_FIELD, GIVEN_FIELD, MOMENTS_FIELD, FormulaField
from mechanim_physics.schema.tables import Table
from mechanim_physics.schema.validation import validate_table

MAX_PLAYBACK_SECONDS = 600  # s
MAX_CHOICES = 8
MAX_PAUSES = MAX_SLOW_MOTION_SEGMENTS = 100
MAX_TOTAL_PAUSE_SECONDS = 7200
MAX_ASKED_VALUES = 20


@dataclass(frozen=True)
class BoundedListField(ListField):
    """A list whose length is checked against `max_length` before any item is read."""

    max_length: int = field(kw_only=True)

    def parse_value(self, value: object) -> tuple[object, ...]:
        if isinstance(value, list | tuple) and len(value) > self.max_length:
            raise InputError.at("", f"this has {len(value):,} entries, and the limit is {self.max_length}.")
        return super().parse_value(value)


@dataclass(frozen=True)
class QuantityNameField(ChoiceField):
    """A quantity name, optionally qualified by a body, as in `crate.velocity`."""

    is_extensible: bool = False  # whether to accept other names, such as a system's signals

    def parse_value(self, value: object) -> str:
        body, dot, name = value.rpartition(".") if isinstance(value, str) else ("", "", value)
        try:
            name = super().parse_value(name)
        except InputError:
            if not (self.is_extensible and isinstance(name, str)):
                raise
        return normalize_name(body) + dot + normalize_name(str(name))


@dataclass(frozen=True)
class IntervalField(NumberField):
    """A time interval in s, or a boolean. `true` parses to infinity, which selects a default interval."""

    def parse_value(self, value: object) -> float:
        text = str(value).lower()
        return (
            {"true": math.inf, "false": 0.0}[text]
            if text in ("true", "false")
            else super().parse_value(value)
        )


_QUANTITY_FIELD = QuantityNameField("", tuple(list_quantity_names()), is_extensible=True)


class GraphTable(Table):
    y: Annotated[
        tuple[str, ...],
        ListField(
            'The graph plots these quantities or formulas on its vertical axis, such as "crate.speed".',
            FormulaField(""),
        ),
    ]
    x: Annotated[str, FormulaField("The graph plots this quantity or formula on its horizontal axis.")] = (
        "time"
    )
    label: Annotated[
        str,
        IdentifierField(
            "These words name the vertical axis. If you leave them out, the axis has the name of its "
            "quantity."
        ),
    ] = ""
    slope: Annotated[bool, BooleanField("Turn this on to draw a tangent that moves along the curve.")] = False
    area: Annotated[
        bool, BooleanField("Turn this on to shade the area under the curve and state its value.")
    ] = False


class GraphSpec(NamedTuple):
    """A parsed entry of `show.graphs`. An axis that starts with "=" is a formula."""

    y_quantities: tuple[str, ...]
    x_quantity: str = "time"
    has_slope: bool = False
    has_area: bool = False
    label: str = ""


@dataclass(frozen=True)
class GraphField(QuantityNameField):
    @property
    def allowed_values_text(self) -> str:
        return 'a quantity, or a table like { y = "crate.speed", x = "crate.x", slope = true, area = true }'

    def parse_value(self, value: object) -> Any:
        if not isinstance(value, Mapping):
            return GraphSpec((self._parse_axis(value),))
        table = validate_table(GraphTable, value)
        if not table.y:
            raise InputError.at("y", "this is empty. Name a quantity.")
        return GraphSpec(
            tuple(map(self._parse_axis, table.y)),
            self._parse_axis(table.x),
            table.slope,
            table.area,
            table.label,
        )

    def _parse_axis(self, raw_value: object) -> str:
        is_formula = isinstance(raw_value, str) and re.search(r"[=+*/^(]| - |^-", raw_value)
        return (
            "=" + extract_formula_text(str(raw_value))
            if is_formula
            else "time"
            if raw_value == "t"
            else super().parse_value(raw_value)
        )


@dataclass(frozen=True)
class NormalizedNameField(IdentifierField):
    def parse_value(self, value: object) -> str:
        return normalize_name(super().parse_value(value))


@dataclass(frozen=True)
class BodyNameField(NormalizedNameField):
    pass


@dataclass(frozen=True)
class ChoiceLettersField(LabelField):
    """The letters of a vote's correct choices."""


class _BaseShowTable(Table):
    grid: Annotated[
        bool,
        BooleanField(
            "Turn this on to draw a grid behind the motion. The side of a square is a round length."
        ),
    ] = True
    center_of_mass: Annotated[
        bool, BooleanField("Turn this on to mark the center of mass of all the bodies.")
    ] = False
    trails: Annotated[
        bool, BooleanField("Turn this on to draw the path that each body's center has followed so far.")
    ] = True
    tail: Annotated[
        float,
        NumberField(
            "Each trail shows only this many seconds of the clip, and its older part disappears. At 0 the "
            "whole trail stays.",
            "s",
            0,
            MAX_PLAYBACK_SECONDS,
        ),
    ] = 0.0
    strobes: Annotated[
        float,
        IntervalField(
            "Each body leaves a faint copy of itself at this interval of physical time, as in a strobe "
            "photograph. Enter true for a round interval that suits the run, or false for no copies at "
            "all.",
            "s",
            0,
            MAX_DURATION,
        ),
    ] = 0.0
    rim_trail: Annotated[
        bool,
        BooleanField(
            "Turn this on to draw the path of one point on each wheel's rim. For a rolling wheel, that "
            "path is a cycloid."
        ),
    ] = False
    foci: Annotated[bool, BooleanField("Turn this on to mark the two foci of each orbit.")] = False
    equal_areas: Annotated[
        float,
        IntervalField(
            "The areas that an orbiting body sweeps out in equal intervals of this length are shaded, to "
            "show Kepler's second law. Enter true for a twelfth of the period.",
            "s",
            0,
            MAX_DURATION,
        ),
    ] = 0.0
    vectors: Annotated[
        tuple[str, ...],
        ListField(
            "These vectors are drawn as arrows on every body. Put a body's name in front, as in "
            '"crate.velocity", for that body alone. The name "force" draws the net force, and "forces" '
            "draws each separate force.",
            QuantityNameField("", VECTOR_NAMES),
        ),
    ] = ()
    components: Annotated[
        bool, BooleanField("Turn this on to draw the x and y components of each arrow as well.")
    ] = False
    values: Annotated[
        bool,
        BooleanField("Turn this on to print the current magnitude of each vector at the head of its arrow."),
    ] = False
    free_body: Annotated[
        tuple[str, ...],
        ListField(
            "Each body that you name here gets a free-body diagram beside the motion.", BodyNameField("")
        ),
    ] = ()
    second_law: Annotated[
        bool,
        BooleanField(
            "Turn this on to write Newton's second law under each free-body diagram, in symbols and, "
            "where there is room, in numbers."
        ),
    ] = True
    vector_sum: Annotated[
        tuple[str, ...],
        ListField(
            "These vectors are added tip to tail in a separate diagram, which also shows their resultant.",
            QuantityNameField("", VECTOR_SUM_QUANTITIES),
        ),
    ] = ()
    marks: Annotated[
        tuple[str, ...],
        ListField(
            "These values are marked in the figure with a dimension line, an arc or a note, such as "
            '"ramp.angle". If you leave this out, the values that you gave are marked.',
            NormalizedNameField(""),
        ),
    ] = ()
    givens: Annotated[
        bool,
        BooleanField(
            "Turn this on to list, beside the figure, the given values that the figure itself does not show."
        ),
    ] = True
    axes: Annotated[
        bool,
        BooleanField(
            "Turn this on to draw the x and y axes and the level at which the potential energy is zero."
        ),
    ] = False
    readouts: Annotated[
        tuple[str, ...],
        ListField(
            "These quantities are shown as numbers that change while the clip plays. Put a body's name in "
            'front, as in "crate.speed", for that body alone.',
            _QUANTITY_FIELD,
        ),
    ] = ()
    graphs: Annotated[
        tuple[Any, ...],
        ListField(
            "Each quantity that you name here is plotted against time while the clip plays. A graph can "
            "also have another horizontal axis, a tangent or a shaded area.",
            GraphField("", _QUANTITY_FIELD.names, is_extensible=True),
        ),
    ] = ()
    potential_diagram: Annotated[
        bool,
        BooleanField(
            "Turn this on to plot the potential energy against position, with the total energy, the "
            "turning points and the moving body."
        ),
    ] = False
    histogram: Annotated[
        bool,
        BooleanField(
            "Turn this on to show a histogram of the speeds in a crowd of particles, with the Maxwell "
            "distribution for comparison."
        ),
    ] = False
    emphasis: Annotated[
        str,
        ChoiceField(
            "This chooses whether the moving scene or the graphs get most of the picture.",
            ("scene", "graphs"),
        ),
    ] = "scene"
    before_after: Annotated[
        tuple[str, ...],
        ListField(
            "A table compares these quantities at the start with their values after the last event, such "
            "as a collision.",
            _QUANTITY_FIELD,
        ),
    ] = ()
    snapshots: Annotated[
        bool,
        BooleanField(
            "Turn this on to draw two bodies before and after their collision. For a single body, it "
            "draws the momentum before and after, and the impulse."
        ),
    ] = False
    bars: Annotated[
        tuple[str, ...],
        ListField(
            "Each quantity that you name here gets a bar chart of its parts and their total, such as the "
            "kinetic and the potential energy.",
            QuantityNameField("", BAR_CHART_QUANTITIES),
        ),
    ] = ()
    about: Annotated[
        tuple[float, float] | None,
        make_position_field(
            "Angular momentum and torque are taken about this point, in the picture and in formulas. If "
            "you leave it out, they are taken about the pivot, or about the center of mass if there is no "
            "pivot."
        ),
    ] = None
    frame: Annotated[
        str,
        IdentifierField(
            'The motion is shown in this reference frame. Enter "lab" for the ground, "center_of_mass", '
            "or the name of a body to move along with."
        ),
    ] = "lab"
    comparison: Annotated[
        str,
        ChoiceField(
            "The variants of a comparison are drawn either side by side in panels, or overlaid in one "
            "picture.",
            ("panels", "overlaid"),
        ),
    ] = "panels"
    view: Annotated[
        str,
        ChoiceField(
            "A three-dimensional crowd of particles, such as the pieces of two bullets, is seen from this "
            "direction.",
            ("side", "end", "three_quarter"),
        ),
    ] = "side"
    color_by: Annotated[
        str,
        ChoiceField(
            "The color of each particle in a crowd shows either the body that the particle belongs to, or "
            "the particle's speed.",
            ("body", "speed"),
            {"bullet": "body"},
        ),
    ] = "body"

    @property
    def displayed_quantities(self) -> list[str]:
        """The quantity names in `readouts`, `graphs` and `before_after`."""
        axes = [
            axis
            for graph in self.graphs
            for axis in (*graph.y_quantities, graph.x_quantity)
            if not axis.startswith("=")
        ]
        return [*self.readouts, *axes, *self.before_after]


if TYPE_CHECKING:
    ShowTable = _BaseShowTable
else:
    _system_flag_fields = {
        name: (Annotated[bool, BooleanField(flag.description)], False)
        for name, flag in list_system_flags().items()
    }
    ShowTable = create_model("ShowTable", __base__=_BaseShowTable, __module__=__name__, **_system_flag_fields)


@dataclass(frozen=True)
class MomentField(FieldType):
    allowed_values_text = "a time, an event, a named moment or a condition"

    def parse_value(self, value: object) -> str | float:
        """Return a time in s, or else the text of `value`, which is validated later against the problem."""
        if isinstance(value, str) and not is_number(value):
            return value.strip()
        return NumberField(self.description, "s", 0, MAX_DURATION).parse_value(value)


class SlowMotion(Table):
    at: Annotated[
        str | float, MomentField('Slow motion starts at this time, event or condition, such as "impact".')
    ]
    until: Annotated[
        str | float | None,
        MomentField(
            "Slow motion ends at this time, event or condition. If you leave this out, slow motion covers "
            "a twentieth of the run, centered on the moment that you gave as its start."
        ),
    ] = None
    seconds: Annotated[
        float | None,
        NumberField(
            "The slow motion takes this long on the screen. If you leave this out, it takes a few seconds.",
            "s",
            0.1,
            MAX_PLAYBACK_SECONDS,
        ),
    ] = None


_VOTE_HIDDEN_OVERLAYS = (
    *("free_body", "vector_sum", "values", "bars", "acceleration", "force", "torque"),
    *(kind for kind in FORCE_KINDS if kind != "applied"),
)


def parse_letters(text: str) -> list[str]:
    """Split `text`, a value of `correct` such as "a and c", into uppercase words."""
    return re.findall(r"\w+", re.sub(r"\band\b", "", text).upper())


class Pause(Table):
    at: Annotated[
        str | float,
        MomentField('The motion freezes at this time, event or condition, such as "0.5 s" or "apex".'),
    ]
    text: Annotated[
        str, LabelField("This question is shown in place of the title while the motion is frozen.")
    ] = ""
    choices: Annotated[
        tuple[VoteChoice, ...],
        VoteChoiceListField(
            'Students vote on these choices, which are lettered A, B, C and so on. Enter "auto" to get '
            "the correct value and three wrong values that come from typical mistakes."
        ),
    ] = ()
    correct: Annotated[
        str,
        ChoiceLettersField(
            'This is the letter of the correct choice, or several letters, such as "A, C". Leave it out '
            "if the choices have conditions or are made automatically."
        ),
    ] = ""
    answer: Annotated[
        str,
        create_passage_field(
            "This answer is revealed in a deck, and printed in a handout's answer key. It is never drawn "
            "in the clip itself."
        ),
    ] = ""
    asks: Annotated[
        tuple[str | float, ...],
        BoundedListField(
            "The question asks for these values, so they stay hidden until the pause is over. If you "
            "leave this out, the values in the pause's answer are hidden, or else all the values that the "
            "problem asks for.",
            FormulaField('Such as "a" or "final.crate.speed".'),
            max_length=MAX_ASKED_VALUES,
        ),
    ] = ()
    hide: Annotated[
        tuple[str, ...],
        ListField(
            'These arrows, diagrams or graphs stay hidden until the pause is over, such as "acceleration" '
            'or "free_body". If you leave this out, a vote hides the forces, the accelerations, the '
            "diagrams and the bars.",
            NormalizedNameField(""),
        ),
    ] = ()
    seconds: Annotated[
        float,
        NumberField(
            "The motion stays frozen for this long in a video. A deck waits for your click instead.",
            "s",
            0.1,
            MAX_PLAYBACK_SECONDS,
        ),
    ] = 3.0

    @property
    def hidden_overlays(self) -> tuple[str, ...]:
        return _VOTE_HIDDEN_OVERLAYS if self.choices and not self.is_field_set("hide") else self.hide

    @property
    def has_auto_choices(self) -> bool:
        """Whether `choices` is a placeholder, which `fill_auto_choices` replaces after the solve."""
        return len(self.choices) == 1 and is_auto_choices(self.choices[0].text)

    @property
    def correct_indices(self) -> list[int]:
        """The indices that `correct` names. `check_claims` adds those whose `when` holds."""
        return [ascii_uppercase.index(letter) for letter in self.correct]

    @model_validator(mode="after")
    def _check_choices(self) -> Self:
        if self.has_auto_choices:
            if self.correct:
                raise InputError.at("correct", 'choices = "auto" finds the right choice itself. Remove this.')
            if not (self.choices[0].when or self.choices[0].feedback):
                return self
        texts = [choice.text for choice in self.choices]
        if texts and not (2 <= len(texts) <= MAX_CHOICES and all(texts)):
            raise InputError.at("choices", f"a vote needs from 2 to {MAX_CHOICES} choices, each with words.")
        letters = ascii_uppercase[: len(self.choices)]
        correct_letters = parse_letters(self.correct)
        if self.correct in texts and not (len(correct_letters) == 1 and correct_letters[0] in letters):
            correct_letters = [letters[texts.index(self.correct)]]
        if self.correct and not (correct_letters and set(correct_letters) <= set(letters)):
            hint = f"Give a letter from A to {letters[-1]}." if letters else "Add choices, or remove this."
            raise InputError.at("correct", f"{quote_value(self.correct)} is not one of the choices. {hint}")
        self._set_fields(correct="".join(sorted(set(correct_letters))))
        return self


class Playback(Table):
    seconds: Annotated[
        float | None,
        NumberField(
            "The motion takes this long on the screen, including any slow motion. If you leave this out, "
            "it plays in real time, or at a round multiple of real time that takes 3 to 8 s.",
            "s",
            0.1,
            MAX_PLAYBACK_SECONDS,
        ),
    ] = None
    hold: Annotated[
        float,
        NumberField(
            "The final picture stays on the screen for this long after the motion ends.",
            "s",
            0,
            MAX_PLAYBACK_SECONDS,
        ),
    ] = 1.0
    slow_motion: Annotated[
        tuple[SlowMotion, ...],
        BoundedListField(
            "These intervals of the run play more slowly than the rest, for example around a collision.",
            max_length=MAX_SLOW_MOTION_SEGMENTS,
        ),
    ] = ()
    pauses: Annotated[
        tuple[Pause, ...],
        BoundedListField(
            "The motion stops at each of these pauses, so that you can ask a question or take a vote.",
            max_length=MAX_PAUSES,
        ),
    ] = ()

    @model_validator(mode="after")
    def _check_total_pause_seconds(self) -> Self:
        if (total := sum(pause.seconds for pause in self.pauses)) > MAX_TOTAL_PAUSE_SECONDS:
            raise InputError.at(
                "pauses", f"their seconds add up to {total:,g}, and the limit is {MAX_TOTAL_PAUSE_SECONDS:,}."
            )
        return self


class StyleTable(Table):
    theme: Annotated[
        str,
        ChoiceField(
            "This chooses the set of colors. The dark and light themes suit a screen, and the print theme "
            "uses only black and gray on white.",
            tuple(THEMES),
        ),
    ] = "dark"
    colors: Annotated[
        dict[str, str],
        ColorTableField(
            "These colors replace those of the theme. You can color the background, the text, the grid, a "
            "body by its name, or a quantity such as velocity."
        ),
    ] = Field(default_factory=dict)
    font: Annotated[
        str, IdentifierField("Text is drawn in this font, which must be installed on your computer.")
    ] = TEXT_FONT
    text_size: Annotated[
        float,
        NumberField(
            "All text is scaled by this factor. For example, 1.2 makes the text 20% larger.", "", 0.75, 2
        ),
    ] = 1.0
    units: Annotated[
        tuple[str, ...],
        ListField(
            "Values are shown in these units, such as km/h or ft, instead of the SI unit of the same kind.",
            IdentifierField(""),
        ),
    ] = ()
    decimal_mark: Annotated[
        str,
        ChoiceField(
            "Every number is written with this decimal mark, either a point or a comma.",
            (".", ","),
            {"point": ".", "comma": ","},
        ),
    ] = "."
    language: Annotated[
        str,
        ChoiceField(
            "The words that mechanim supplies, such as headings and the names of quantities, are in this "
            "language. Your own words are not translated.",
            tuple(LANGUAGE_CODES),
            LANGUAGE_ALIASES,
        ),
    ] = "english"
    words: Annotated[
        dict[str, str],
        TranslationOverridesField(
            "These words of your own replace words that mechanim supplies, such as the heading of the "
            "answers in a handout."
        ),
    ] = Field(default_factory=dict)
    paper: Annotated[
        str,
        ChoiceField(
            "A handout is laid out for this paper size. The content of an A4 page also fits on a sheet of "
            "US Letter.",
            ("a4", "letter"),
        ),
    ] = "a4"


class SolutionStepTable(Table):
    text: Annotated[
        str,
        create_passage_field(
            "These words explain the step of the solution. Put a value's name in braces to show the "
            "value, and put math between dollar signs."
        ),
    ] = ""
    formula: Annotated[
        str | float,
        FormulaField(
            'This is the equation of the step, such as "v = sqrt(2 * g * h)". It is typeset and '
            "evaluated, and later steps can use the name on its left side."
        ),
    ] = ""
    equals: Annotated[
        str | float,
        FormulaField(
            "The step's result is checked against this value from the simulation, such as "
            '"final.crate.speed". If you leave this out, the step is not checked.'
        ),
    ] = ""
    tolerance: Annotated[
        float,
        NumberField(
            "The step's result may differ from the simulation's value by this fraction, such as 2%. Raise "
            "it for a step that is only an approximation.",
            "",
            0,
            0.5,
        ),
    ] = 0.005


@dataclass(frozen=True)
class DeriveField(ChoiceField):
    """A boolean, which parses to "true" or "false", or the name of a method."""

    def parse_value(self, value: object) -> str:
        return super().parse_value(str(value) if isinstance(value, bool) else value)


EXPLORE_FIELD = BooleanField(
    "Turn this on to add a slide with sliders to a web deck. Each given that has a range of "
    "values gets a slider."
)
DERIVE_FIELD = DeriveField(
    "Choose true to have a worked solution derived for a problem that has no solution of your "
    "own. Choose a method, such as energy, to prefer that method.",
    ("false", "true", "forces", "energy", "momentum", "kinematics"),
)


@dataclass(frozen=True)
class NarrationField(FieldType):
    allowed_values_text = 'a table of step ids, each with its words, as in { problem = "Here is a crate." }'

    def parse_value(self, value: object) -> dict[str, str]:
        if not isinstance(value, dict):
            raise InputError.at("", f"this must be {self.allowed_values_text}, not {quote_value(value)}.")
        templates = {}
        for step_id, raw_value in flatten_keys(value).items():
            with prefix_error_keys(step_id):
                templates[step_id] = LabelField("", MAX_TEXT_LENGTH).parse_value(raw_value)
        return templates


NARRATION_FIELD = NarrationField(
    "These words of your own replace the automatic narration of a video, step by step. Empty "
    "words make a step silent, and a step that you leave out keeps its automatic narration."
)


_TITLE_FIELD = LabelField(
    "This heading is shown above the motion. Put a value's name in braces to show the value, "
    "and put math between dollar signs."
)
_PHYSICS_DESCRIPTION = "These settings describe the bodies, the forces and the starting conditions."
_LABELS_DESCRIPTION = (
    "Labels are the words on the screen, and an empty label is hidden. Put a value's name in braces "
    "to show the value, and put math between dollar signs."
)
VARIANT_LABEL_DESCRIPTION = 'These words name this variant of the comparison, such as "In air".'


class ClipFile(Table):
    system: str = Field(
        description="This is the physical model that the clip uses, such as a cannon or a mechanism."
    )
    title: str = Field("", description=_TITLE_FIELD.description)
    problem: Annotated[
        str,
        create_passage_field(
            "This is the statement of the problem, which is shown before the motion in a deck and printed "
            "in a handout or a quiz. Put a value's name in braces to show the value, and put math "
            "between dollar signs."
        ),
    ] = ""
    notes: Annotated[
        str,
        PlainTextField(
            "These are your speaker notes for the clip in a deck. Students do not see them on the screen."
        ),
    ] = ""
    assume: Annotated[tuple[str, ...], ASSUME_FIELD] = ()
    assume_for_title: Annotated[tuple[str, ...], ASSUME_FOR_TITLE_FIELD] = ()
    given: Annotated[dict[str, Any], GIVEN_FIELD] = Field(default_factory=dict)
    physics: Table = Field(description=_PHYSICS_DESCRIPTION)
    moments: Annotated[dict[str, Any], MOMENTS_FIELD] = Field(default_factory=dict)
    find: Annotated[dict[str, Any], FIND_FIELD] = Field(default_factory=dict)
    reruns: Annotated[dict[str, Any], RERUNS_FIELD] = Field(default_factory=dict)
    vary: Annotated[dict[str, Any], VARY_FIELD] = Field(default_factory=dict)
    explore: Annotated[bool, EXPLORE_FIELD] = False
    answer_tolerance: Annotated[float, ANSWER_TOLERANCE_FIELD] = DEFAULT_ANSWER_TOLERANCE
    solution: Annotated[
        tuple[SolutionStepTable, ...],
        ListField(
            "These are the steps of your own worked solution. A deck reveals one step with each click."
        ),
    ] = ()
    derive: Annotated[str, DERIVE_FIELD] = "false"
    narration: Annotated[dict[str, str], NARRATION_FIELD] = Field(default_factory=dict)
    labels: Table = Field(description=_LABELS_DESCRIPTION)
    show: ShowTable = Field(
        default_factory=ShowTable,
        description="These settings choose what is drawn with the motion, such as arrows, graphs and "
        "free-body diagrams.",
    )
    playback: Playback = Field(
        default_factory=Playback,
        description="These settings control the timing of the clip, including its pauses and slow motion.",
    )
    style: StyleTable = Field(
        default_factory=StyleTable,
        description="These settings choose the colors, the font, the units and the language.",
    )
    compare: tuple[Any, ...] = Field(  # each is validated as a separate clip
        (),
        description="These variants play together, each with its own label and some changed values. "
        "A single variant is compared with the unchanged clip.",
    )


def build_file_model(
    system: System, tree: Mapping[str, Any] = {}, only_explicit_labels: bool = False
) -> type[ClipFile]:
    """Return a ClipFile model with the `[physics]` and `[labels]` of `system` and the part labels of `tree`.

    `only_explicit_labels` builds a faster model with only the labels that `tree` sets. It is ignored if
    one of them is unknown, because the error message needs the full list.
    """
    explicit_labels = list(tree["labels"]) if isinstance(tree.get("labels"), dict) else []
    # Per-force quantities, such as air_work, are too many to list, so only those in `tree` are added.
    part_labels = list_part_labels(system, tree)
    names = [
        *get_system_defaults(system).labels,
        *SHARED_LABELS,
        *part_labels,
        *filter(find_quantity, explicit_labels),
        *(name for name in explicit_labels if name.endswith("_mark")),
        *system.signal_units,
    ]
    can_omit_labels = only_explicit_labels and set(explicit_labels) <= set(names)
    label_names = tuple(dict.fromkeys(explicit_labels if can_omit_labels else names))
    return _create_file_model(system, label_names, frozenset(part_labels).intersection(label_names))


def list_part_labels(system: System, tree: Mapping[str, Any]) -> list[str]:
    """Return the label keys that the parts in `tree` add."""
    names = [
        name
        for name in system.parameters.get_fields(tree.get("physics"))
        if name not in system.parameters.get_fields()
    ]
    return [label for name in names for label in (name, f"{name}_name", f"{name}_symbol")]


@lru_cache(maxsize=64)
def _create_file_model(system: System, names: tuple[str, ...], part_labels: frozenset[str]) -> type[ClipFile]:
    # Aliases are used because a part's name may be reserved in pydantic.
    fields: dict[str, Any] = {
        f"label_{index}": (
            Annotated[str, LabelField(describe_label(name, system, name in part_labels))],
            Field("", alias=name),
        )
        for index, name in enumerate(names)
    }
    labels = create_model("Labels", __base__=Table, **fields)
    return create_model(
        "ClipFile",
        __base__=ClipFile,
        title=(Annotated[str, _TITLE_FIELD], ""),
        physics=(system.parameters, Field(None, description=_PHYSICS_DESCRIPTION)),
        labels=(labels, Field(default_factory=labels, description=_LABELS_DESCRIPTION)),
    )
