"""Validation of a clip tree into a Clip, with every default applied."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mechanim.clip.baselines import pin_answers
from mechanim.clip.claims.compiler import Claims, format_choice_key, read_claims
from mechanim.clip.claims.concealed_names import ConcealedNames
from mechanim.clip.claims.question_values import (
    build_concealed_names,
    resolve_asked_values,
    select_asked_equations,
)
from mechanim.clip.defaults import (
    PART_LABEL_PREFIX,
    apply_default_overlays,
    build_default_part_labels,
    format_part_label_name,
)
from mechanim.clip.placeholders import NarrationTemplate, parse_label_formulas
from mechanim.clip.schema import (
    ClipFile,
    MomentField,
    Playback,
    ShowTable,
    StyleTable,
    build_file_model,
    list_part_labels,
)
from mechanim.clip.solution_steps import SolutionStep, read_steps
from mechanim.clip.style.look_images import resolve_image_looks
from mechanim.clip.style.quantity_styles import get_quantity_label
from mechanim.clip.style.schema import build_number_style, build_theme
from mechanim.clip.style.themes import Theme
from mechanim.clip.style.translations import Translator
from mechanim.clip.system_defaults import LABEL_PLACEHOLDERS, SystemDefaults, get_system_defaults
from mechanim.clip.toml_reader import Tree, override_tree, read_tree_with_settings
from mechanim.clip.unused_keys import check_hidden_overlays, check_label_visibility, check_show_table
from mechanim.clip.vary.ranges import ValueRange, read_ranges
from mechanim.text.numbers import NumberStyle
from mechanim.text.templates import LabelField
from mechanim_physics import InputError, System, Trajectory, find_system, system_names
from mechanim_physics.errors import DiagnosticCode, format_suggestion, prefix_error_keys
from mechanim_physics.problems.problem import Problem, has_unknown_or_formula
from mechanim_physics.problems.solver import ProblemSolution, SharedMinimums, solve_problem
from mechanim_physics.problems.symbol_table import is_formula, with_error_key
from mechanim_physics.problems.variables import Formula, MomentSpec
from mechanim_physics.quantities.quantity_series import QuantityReference
from mechanim_physics.schema.field_types import NumberField
from mechanim_physics.schema.key_paths import (
    collect_entries,
    collect_raw_entries,
    flatten_values,
    format_key_path,
    set_value_at_path,
)
from mechanim_physics.schema.number_parser import use_decimal_mark
from mechanim_physics.schema.tables import Table
from mechanim_physics.schema.validation import validate_table

MAX_VARIANTS = 8
STATEMENT_LABEL = ".problem"  # a key in `Clip.labels` that cannot collide with a part's name
CHOICES_LABEL = "choices"  # in `hidden_labels`, for the choices of every vote
HEADER_LABELS = frozenset(["title", CHOICES_LABEL, "real_time", "slow_motion", "fast_forward", "time_lapse"])
VARIANT_TABLES = ("given", "physics", "moments", "find", "labels")  # the tables that a variant may change


@dataclass(frozen=True)
class Clip:
    """A validated clip file: its problem, labels, overlays, playback and style."""

    path: Path
    system: System
    system_defaults: SystemDefaults
    problem: Problem
    tree: Tree  # unvalidated, so that a label can show a value in its original unit
    notes: str
    labels: Mapping[str, str]  # templates, including `title`
    show: ShowTable
    playback: Playback
    style: StyleTable
    theme: Theme
    number_style: NumberStyle
    explicit_labels: frozenset[str]  # the label keys that the file sets
    formulas: Mapping[str, Formula]  # of the label placeholders, by their text
    moments: tuple[MomentSpec, ...]  # the moments that `playback` refers to
    asked_formulas: tuple[Mapping[str, Formula], ...]  # one mapping per pause, keyed by formula text
    concealed_names: ConcealedNames
    solution_steps: tuple[SolutionStep, ...]
    derivation_method: str | None  # from `derive`: None for false, and "" for true
    translator: Translator
    narration: Mapping[str, NarrationTemplate]  # by normalized step id
    answer_tolerance: float  # relative
    ranges: Mapping[str, ValueRange] = field(default_factory=dict)  # from [vary]; a variant has none
    variants: tuple[Clip, ...] = ()  # from [[compare]], each with its label under `variant`
    hidden_labels: frozenset[str] = frozenset()  # not drawn, because the slide or page shows them as text
    long_numeral_format: str = ".9g"  # for a given with more digits than a person would type
    is_schematic: bool = False  # whether an asked stopping distance is marked during a pause, not to scale
    should_show_answers: bool = False  # even during a pause, for the figure beside a solution
    is_version: bool = False  # its values were drawn from [vary]
    claims: Claims = field(default_factory=Claims)  # with [[compare]], those of the first variant

    @property
    def problem_formulas(self) -> list[Formula]:
        """The formulas that the problem asks for: each find and, with a statement, each solution step."""
        equations = select_asked_equations(self.labels.get(STATEMENT_LABEL, ""), self.solution_steps)
        return [
            *self.problem.finds.values(),
            *(equation.expected or equation.result for equation in equations),
        ]

    @property
    def has_requested_results(self) -> bool:
        """Whether the clip or a variant has a find or an unknown."""
        return any(clip.problem.finds or clip.problem.unknowns for clip in self.variants or (self,))

    @property
    def has_derived_solution(self) -> bool:
        return self.derivation_method is not None and not self.solution_steps

    def get_part_label_name(self, name: str) -> str:
        """Return the key in `labels` of a part's label `name`, which a built-in label may also have."""
        return format_part_label_name(name, self.system_defaults)

    @property
    def physics(self) -> Table:
        """The validated `[physics]` table, in which each unknown has a provisional value."""
        return self.problem.initial_parameters

    def compute_solution(
        self, minimums: SharedMinimums | None = None, with_answers: bool = True
    ) -> ProblemSolution:
        """Solve the problem, simulating far enough to reach the moments that labels and playback use.

        `minimums` are lower bounds that are shared between variants, to give them a common scale.
        """
        expressions = {f"{{{text}}}": formula.expression for text, formula in self.formulas.items()}
        expressions |= {
            key: formula.expression
            for step in self.solution_steps
            for key, formula in step.required_formulas.items()
        }
        for pause_number, (pause, asked_formulas) in enumerate(
            zip(self.playback.pauses, self.asked_formulas, strict=False), 1
        ):
            if pause.is_field_set("asks"):
                expressions |= {
                    f"playback.pauses[{pause_number}].asks {text}": asked_formulas[text].expression
                    for text in asked_formulas
                }
        expressions |= self.claims.list_expressions()
        return solve_problem(
            self.problem,
            expressions,
            [*self.moments, *self.claims.list_events()],
            minimums or SharedMinimums(),
            with_answers,
        )

    def compute_trajectory(self) -> Trajectory:
        return self.compute_solution().trajectory


def load_clip(path: Path | str, settings: Iterable[str] = ()) -> Clip:
    """Read and validate the clip file at `path`. Each of `settings` is a `KEY=VALUE` override."""
    return build_clip(read_tree_with_settings(Path(path), settings), Path(path))


def build_clip(tree: Tree, path: Path, shared_labels: Collection[str] = ()) -> Clip:
    """Validate `tree`, which was read from `path`, and its `[[compare]]` variants.

    `shared_labels` are inherited from a lecture, so they may have no effect on this clip.
    """
    full_tree = tree
    tree = {key: value for key, value in tree.items() if key != "compare"}
    clip = replace(_validate_clip(path, tree, shared_labels), tree=full_tree)
    entries = full_tree.get("compare", [])
    entries = [entries] if isinstance(entries, dict) else entries
    if not isinstance(entries, list) or len(entries) > MAX_VARIANTS:
        raise InputError.at(
            "compare", f"this must be at most {MAX_VARIANTS} tables, each headed [[compare]]."
        )
    if clip.show.is_field_set("comparison") and not entries:
        raise InputError.at(
            "show.comparison", "this has no effect without [[compare]]. Add that, or remove this."
        )
    if len(entries) < 2:
        clip = _add_claims(clip)
    variants = []
    for number, entry in enumerate(entries, 1):
        with prefix_error_keys(f"compare[{number}]"):
            variants.append(_build_variant(clip, tree, entry, shared_labels))
    if len(variants) == 1:  # a single variant is compared with the unmodified clip
        variants.insert(0, replace(clip, labels={**clip.labels, "variant": clip.labels["base"]}))
    elif variants:
        variants[0] = _add_claims(variants[0])
    with use_file_decimal_mark(tree):
        ranges = read_ranges(tree.get("vary", {}), clip.problem)
    return replace(clip, variants=tuple(variants), ranges=ranges)


def build_clip_with_values(clip: Clip, values: Mapping[str, str]) -> Clip:
    """Return `clip` with `values`, which are by the names of `clip.ranges`, and with no ranges of its own."""
    tree = pin_answers(deepcopy({key: value for key, value in clip.tree.items() if key != "vary"}))
    for name, value in values.items():
        path = clip.ranges[name].path
        if path[0] == "physics":  # the path refers to the normalized table
            tree["physics"] = clip.system.parameters.normalize_input(tree.get("physics", {}))
        table: Any = tree
        for segment in path[:-1]:
            if isinstance(segment, str):
                table[segment] = table[segment] if isinstance(table.get(segment), dict | list) else {}
            table = table if isinstance(segment, int) and isinstance(table, dict) else table[segment]
        table[path[-1]] = value
    version = build_clip(tree, clip.path, clip.labels)
    variants = tuple(replace(variant, is_version=True) for variant in version.variants)
    return replace(version, hidden_labels=clip.hidden_labels, is_version=True, variants=variants)


def _add_claims(clip: Clip) -> Clip:
    def load_problem(tree: Tree) -> tuple[Problem, tuple[SolutionStep, ...]]:
        rerun = _validate_clip(clip.path, tree, ())
        return rerun.problem, rerun.solution_steps

    with use_file_decimal_mark(clip.tree):
        claims = read_claims(clip.tree, clip.playback.pauses, clip.problem, clip.solution_steps, load_problem)
    return replace(clip, claims=claims)


def _build_variant(clip: Clip, tree: Tree, entry: object, shared_labels: Collection[str]) -> Clip:
    if not isinstance(entry, dict) or "label" not in entry:
        raise InputError.at("label", 'this is missing. Name the variant, as in label = "In air".')
    variant_tree = deepcopy(tree)
    override_tree(variant_tree, {key: value for key, value in entry.items() if key != "label"})
    variant = _validate_clip(clip.path, variant_tree, shared_labels)
    for key in entry.keys() - {"label", *VARIANT_TABLES}:
        raise InputError.at(key, "all variants share this. Move it above the first [[compare]].")
    with prefix_error_keys("label"):
        label = LabelField("").parse_value(entry["label"])
        formulas = parse_label_formulas(label, variant.problem, _list_value_names(variant.problem))
    return replace(
        variant, labels={**variant.labels, "variant": label}, formulas={**variant.formulas, **formulas}
    )


def resolve_system(tree: Tree) -> System:
    """Return the system that the clip `tree` names. Raise InputError if `tree` is a lecture."""
    if "clips" in tree:
        raise InputError.at(
            "",
            "this is a lecture, and one clip is needed here. For a deck, run `mechanim slides`. "
            "For one of its clips, run `mechanim render` with --clip and its number.",
        )
    if "system" not in tree:
        hint = format_suggestion("", system_names())
        raise InputError.at("system", f'this is missing. Start the file with system = "...". {hint}')
    return find_system(tree["system"])


@contextmanager
def use_file_decimal_mark(tree: Tree) -> Iterator[None]:
    """Parse numbers with the `style.decimal_mark` of `tree` within the context."""
    style = tree.get("style")
    decimal_mark = "."
    with suppress(InputError):  # an invalid mark is reported later, with the other diagnostics
        if isinstance(style, dict) and "decimal_mark" in style:
            decimal_mark = validate_table(StyleTable, {"decimal_mark": style["decimal_mark"]}).decimal_mark
    with use_decimal_mark(decimal_mark):
        yield


def _validate_clip(path: Path, tree: Tree, shared_labels: Collection[str]) -> Clip:
    system = resolve_system(tree)
    system_defaults = get_system_defaults(system)
    with use_file_decimal_mark(tree):
        problem = _build_problem(system, tree, path)
        display_tree = _evaluate_display_formulas(
            {key: value for key, value in tree.items() if key != "physics"}, problem
        )
        clip_file = validate_table(build_file_model(system, tree, only_explicit_labels=True), display_tree)

    problem = problem.with_reference_point(clip_file.show.about) if clip_file.show.about else problem
    entries = collect_entries(problem.initial_parameters, problem.physics)
    show = apply_default_overlays(clip_file.show, system_defaults.resolve_overlays(entries))
    labels = clip_file.labels.model_dump(exclude_unset=True, by_alias=True)
    for name in labels.keys() & list_part_labels(system, tree):
        labels[format_part_label_name(name, system_defaults)] = labels.pop(name)
    check_show_table(show, system, problem.system_symbols, has_formulas=bool(problem.dependencies))
    check_label_visibility({name: labels[name] for name in labels.keys() - shared_labels}, show)
    for number, pause in enumerate(clip_file.playback.pauses, 1):
        labels[f"playback.pauses[{number}].text"] = pause.text
        labels[f"playback.pauses[{number}].answer"] = pause.answer
        for index, choice in enumerate(pause.choices):
            labels[format_choice_key(number - 1, index)] = choice.text
            labels[f"{format_choice_key(number - 1, index)}.feedback"] = choice.feedback
    labels["title"] = clip_file.title
    labels[STATEMENT_LABEL] = clip_file.problem
    translator = Translator(clip_file.style.language, clip_file.style.words)
    displayed_quantities = {QuantityReference.from_text(entry).name for entry in show.displayed_quantities}
    english_labels = {
        name: get_quantity_label(name) for name in displayed_quantities
    } | system_defaults.resolve_labels(entries)
    default_labels = {name: translator(text) for name, text in english_labels.items()} | {
        format_part_label_name(name, system_defaults): text
        for name, text in build_default_part_labels(problem, entries).items()
    }
    check_hidden_overlays(clip_file.playback, show)
    label_placeholders = LABEL_PLACEHOLDERS | {system_defaults.each_body: ("name", "mass")}
    value_names = _list_value_names(problem)
    formulas: dict[str, Formula] = {}
    for name, text in labels.items():
        with with_error_key(get_label_key(name)):
            formulas |= parse_label_formulas(text, problem, [*value_names, *label_placeholders.get(name, ())])
    with use_file_decimal_mark(tree):
        steps = tuple(read_steps(clip_file.solution, problem, value_names))
    narration = {}
    for step_id, text in clip_file.narration.items():
        with with_error_key(f"narration.{step_id}"):
            narration[step_id] = NarrationTemplate(text, parse_label_formulas(text, problem, value_names))
    asked_formulas = []
    for number, pause in enumerate(clip_file.playback.pauses, 1):
        with with_error_key(f"playback.pauses[{number}].asks"):
            asked_formulas.append(resolve_asked_values(pause, problem))
    return Clip(
        path=path,
        system=system,
        system_defaults=system_defaults,
        problem=problem,
        tree=tree,
        notes=clip_file.notes,
        labels=default_labels | labels,
        show=show,
        playback=clip_file.playback.with_defaults(**dict(validate_table(Playback, system_defaults.playback))),
        style=clip_file.style,
        theme=build_theme(clip_file.style.theme, clip_file.style.colors),
        number_style=build_number_style(clip_file.style.units, clip_file.style.decimal_mark),
        explicit_labels=frozenset([*labels, "variant"]),
        formulas=formulas,
        moments=tuple(_iterate_playback_moments(clip_file.playback, problem)),
        asked_formulas=tuple(asked_formulas),
        concealed_names=build_concealed_names(
            problem, clip_file.problem, steps, clip_file.playback.pauses, asked_formulas
        ),
        solution_steps=steps,
        derivation_method={"false": None, "true": ""}.get(clip_file.derive, clip_file.derive),
        translator=translator,
        narration=narration,
        answer_tolerance=clip_file.answer_tolerance,
    )


def _build_problem(system: System, tree: Tree, path: Path) -> Problem:
    physics = resolve_image_looks(tree.get("physics", {}), path)
    try:
        if not isinstance(physics, dict):
            raise InputError.at("physics", "this must be a table.")
        return Problem(system, physics, *(tree.get(key) for key in ("given", "moments", "find")))
    except InputError as error:
        # The full schema can suggest the table of a misplaced key, and also validates the other tables.
        try:
            validate_table(build_file_model(system, tree), tree)
        except InputError as file_error:
            if not has_unknown_or_formula(tree):
                raise file_error from None
            unknown_key_diagnostics = [
                diagnostic
                for diagnostic in file_error.diagnostics
                if diagnostic.code is DiagnosticCode.UNKNOWN_KEY
            ]
            raise InputError(*unknown_key_diagnostics or error.diagnostics) from None
        raise


def _evaluate_display_formulas(tree: Tree, problem: Problem) -> Tree:
    """Return `tree` with its `[show]`, `[playback]` and `[style]` formulas evaluated to constants."""
    if not has_unknown_or_formula([tree.get(key) for key in ("show", "playback", "style")]):
        return tree
    tree = deepcopy(tree)
    for name, entry in collect_raw_entries(ClipFile, tree).items():
        for path, raw_value in flatten_values(entry.path, entry.raw_value):
            if isinstance(entry.field_type, NumberField) and is_formula(raw_value):
                value = problem.symbol_table.parse_key_formula(
                    format_key_path(path), name, entry.field_type, raw_value
                )
                if not isinstance(value, float):
                    raise InputError.at(
                        format_key_path(path), "this must be known before the run. Use givens and keys."
                    )
                set_value_at_path(tree, path, value)
    return tree


def _iterate_playback_moments(playback: Playback, problem: Problem) -> Iterator[MomentSpec]:
    for entry in collect_entries(playback).values():
        if isinstance(entry.field_type, MomentField) and entry.value is not None:
            with with_error_key(format_key_path(("playback", *entry.path))):
                yield problem.parse_moment(entry.value)


def _list_value_names(problem: Problem) -> list[str]:
    entries = collect_entries(problem.initial_parameters, problem.physics)
    return [*(name for name, entry in entries.items() if not entry.is_table), *problem.system.results]


def get_label_key(name: str) -> str:
    """Return the key path in a clip file of the label `name`."""
    name = name.removeprefix(PART_LABEL_PREFIX)
    return {"title": name, STATEMENT_LABEL: "problem", "variant": "compare.label"}.get(
        name, name if "." in name else f"labels.{name}"
    )
