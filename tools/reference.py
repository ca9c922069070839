"""Generator of docs/reference.md from the descriptions in the source: ./run python tools/reference.py"""

import inspect
import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_origin

from pydantic.fields import FieldInfo
from typer.main import get_command

from mechanim.clip.lecture import USE_DESCRIPTION, LectureFile
from mechanim.clip.schema import (
    ClipFile,
    GraphTable,
    Playback,
    QuantityNameField,
    ShowTable,
    SolutionStepTable,
    StyleTable,
)
from mechanim.clip.static_slide import StaticSlideTable
from mechanim.clip.style.label_descriptions import describe_label
from mechanim.clip.system_defaults import SHARED_LABELS, get_system_defaults
from mechanim.commands.cli import app
from mechanim_physics import System, find_system, system_names
from mechanim_physics.quantities.name_descriptions import (
    EVENT_DESCRIPTIONS,
    FORCE_KIND_DESCRIPTIONS,
    PER_FORCE_QUANTITY_DESCRIPTIONS,
    QUANTITY_DESCRIPTIONS,
    SIGNAL_DESCRIPTIONS,
)
from mechanim_physics.quantities.registry import PER_FORCE_QUANTITIES, QUANTITIES
from mechanim_physics.schema.body_styles import SPRITE_NAMES, LookField
from mechanim_physics.schema.field_types import ListField
from mechanim_physics.schema.problem_fields import PhysicsTable
from mechanim_physics.schema.tables import (
    Table,
    get_default_value,
    get_description,
    get_field_type,
    iter_fields,
)
from mechanim_physics.systems.mechanism.parts.body import BodyPart

PAGE_PATH = Path(__file__).parents[1] / "docs" / "reference.md"
INTRODUCTION = """# Reference

Use this page to look up a key, a name or a command. A *key* is one setting in a clip file or a lecture
file, such as `mass`. If you are new to mechanim, start with [your first problem](first-slide.md) instead.

## How to read this page

- A heading in square brackets, such as `[show]`, names the table of the file in which its keys belong.
- A dot in a key leads into a smaller table. For example, you write `air.wind = 5` under `[physics]`.
- **Default** is the value that a key has if you leave it out. Where that column is empty, the meaning says
  what happens. A key that is marked *required* cannot be left out.
- **Allowed** gives the range of a key and the unit of a bare number. You can use [another unit](units.md) in
  quotes, as in `mass = "170 g"`. The limits are wide: `1e+23` means 10²³.
- The x axis points to the right, the y axis points up, and positive angles are anticlockwise.
- The *run* is the simulated motion from its start to its end. An *event* is something that happens in the
  run, such as a landing. A *result* is a number that describes the whole run, such as the range.

The preview's form and your editor show the same descriptions as this page."""


@dataclass(frozen=True)
class Section:
    """A second-level section of the page."""

    heading: str
    blocks: list[str]


def format_table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ("---",) * len(header), *rows))


def format_key_table(fields: Iterable[tuple[str, FieldInfo]], excluded_paths: Container[str] = ()) -> str:
    """Return a Markdown table of the (path, field) pairs `fields`, or "" if all are in `excluded_paths`."""
    rows = [
        (f"`{path}`", get_description(info), format_default(info), format_allowed_values(info))
        for path, info in fields
        if path not in excluded_paths
    ]
    return format_table(("Key", "Meaning", "Default", "Allowed"), rows) if rows else ""


def format_allowed_values(field_info: FieldInfo) -> str:
    """Return the allowed values of a field, with a link in place of a long list of names."""
    match get_field_type(field_info):
        case None:
            is_list = get_origin(field_info.annotation) is tuple
            return "text" if field_info.annotation is str else "a list of tables" if is_list else "a table"
        case LookField():
            return "the name of a [look](#looks), or the path of an SVG or PNG file"
        case ListField(item_type=QuantityNameField(is_extensible=True)):
            return "a list of [quantities](#quantities)"
        case field_type:
            return field_type.allowed_values_text


def format_default(field_info: FieldInfo) -> str:
    default = get_default_value(field_info)
    if field_info.is_required() and (get_field_type(field_info) or field_info.annotation is str):
        return "*required*"
    if default in (None, "", ()):
        return ""
    return f"{default:g}" if isinstance(default, float) else json.dumps(default)


def format_toml_value(value: object) -> str:
    return re.sub(r'"(\w+)":', r"\1 =", json.dumps(value))


def format_link(heading: str) -> str:
    """Return a Markdown link to the `heading` on this page."""
    return f"[{heading}](#{re.sub(r'[^\w -]', '', heading).lower().replace(' ', '-')})"


def format_label_table(
    system: System, labels: Mapping[str, str], alternatives: Iterable[Mapping[str, str]] = ()
) -> str:
    tables = [labels, *alternatives]
    rows = [
        (
            f"`{name}`",
            describe_label(name, system),
            " or ".join(dict.fromkeys(f'`"{table[name]}"`' for table in tables if name in table)),
        )
        for name in labels
    ]
    return format_table(("Label", "Meaning", "Default"), rows)


def generate_part_blocks(kinds: Mapping[str, type[Table]]) -> Iterator[str]:
    """Yield the Markdown blocks for the part `kinds`. Keys that all bodies share are listed once."""
    headings = {name: f'`part = "{name}"`' for name in sorted(kinds)}
    yield "### Parts"
    yield (
        'Give each part a name of your own under `[physics]`, as in `crate = { part = "block", mass = 2 }`. '
        "These are the kinds of part: "
        + ", ".join(format_link(heading).replace(heading, name) for name, heading in headings.items())
        + "."
    )
    body_descriptions = {path: get_description(info) for path, info in iter_fields(BodyPart)}
    yield from ("### Every body", format_key_table(iter_fields(BodyPart), ("part", "name")))
    for name, heading in headings.items():
        kind = kinds[name]
        is_body = issubclass(kind, BodyPart)
        yield f"### {heading}"
        yield (
            " ".join((kind.__doc__ or "").split())
            + is_body * " It also has the keys of [every body](#every-body)."
        )
        shared_paths = [
            path
            for path, info in iter_fields(kind)
            if is_body and body_descriptions.get(path) == get_description(info)
        ]
        yield format_key_table(iter_fields(kind), ("part", "name", *shared_paths))


def generate_system_blocks(system: System) -> Iterator[str]:
    defaults = get_system_defaults(system)
    yield (
        f'Write `system = "{system.name}"` to use this system. '
        f"Its [model page](models/{system.name}.md) explains the physics."
    )
    yield from (
        "### `[physics]`",
        format_key_table(iter_fields(system.parameters), PhysicsTable.model_fields),
    )
    if kinds := getattr(system.parameters, "kinds", {}):
        yield from generate_part_blocks(kinds)
    if system.results:
        rows = [
            (f"`{name}`", spec.unit, f"{spec.description}. {spec.missing_value_hint}".strip())
            for name, spec in system.results.items()
        ]
        yield from ("### Results", format_table(("Result", "Unit", "Meaning"), rows))
    if events := EVENT_DESCRIPTIONS.get(system.name):
        yield "### Events"
        yield format_table(("Event", "What happens"), ((f"`{name}`", text) for name, text in events.items()))
    if signals := SIGNAL_DESCRIPTIONS.get(system.name):
        yield "### Quantities of this system"
        yield format_table(
            ("Quantity", "Unit", "Meaning"), ((f"`{name}`", *row) for name, row in signals.items())
        )
    yield from (
        "### `[labels]`",
        format_label_table(system, defaults.labels, (case.labels for case in defaults.cases)),
    )
    for name, values in (("show", defaults.show), ("playback", defaults.playback)):
        if values:
            assignments = ", ".join(f"`{key} = {format_toml_value(value)}`" for key, value in values.items())
            yield f"This system has its own defaults under `[{name}]`: {assignments}."


def build_file_sections(systems: list[System]) -> list[Section]:
    """Return the sections on the keys that do not depend on the system."""
    return [
        Section(
            "The top of a clip file",
            [
                "These keys and tables make up a clip file. "
                "Write plain keys, such as `title`, above the first table.",
                format_key_table(ClipFile.get_fields().items()),
                "Each `[[compare]]` table has a `label` for the variant, and the keys that it changes.",
            ],
        ),
        Section(
            "`[physics]` of every system",
            [
                "Each system has these keys in addition to its own.",
                format_key_table(iter_fields(PhysicsTable)),
            ],
        ),
        Section(
            "`[show]`",
            [
                "Some systems have other defaults, which are listed at the end of their sections.",
                format_key_table(iter_fields(ShowTable)),
                "An item of `graphs` can be a table with these keys, "
                'as in `{ y = "crate.speed", x = "crate.x" }`.',
                format_key_table(iter_fields(GraphTable)),
            ],
        ),
        Section("`[playback]`", [format_key_table(iter_fields(Playback))]),
        Section("`[style]`", [format_key_table(iter_fields(StyleTable))]),
        Section(
            "`[[solution]]`",
            [
                "Write one such table for each step of a solution.",
                format_key_table(iter_fields(SolutionStepTable)),
            ],
        ),
        Section(
            "`[labels]` of every system",
            [
                'Set a label to replace its words on the screen, or to `""` to hide them. '
                "In a mechanism, each part also has a label with the part's name.",
                format_label_table(systems[0], SHARED_LABELS),
            ],
        ),
        Section(
            "Lecture files",
            [
                "These keys and tables make up a lecture file.",
                format_key_table(LectureFile.get_fields().items()),
                f"A `[[clips]]` entry takes every key of a clip file, and also `use`. {USE_DESCRIPTION}",
                "An entry with no `use` and no `system` is a plain slide, which has these keys.",
                format_key_table(iter_fields(StaticSlideTable)),
            ],
        ),
    ]


def build_name_sections(systems: list[System]) -> list[Section]:
    """Return the sections on the names of quantities, forces and looks."""
    quantity_rows = [
        (f"`{name}`", spec.unit, QUANTITY_DESCRIPTIONS[name]) for name, spec in QUANTITIES.items()
    ]
    per_force_rows = [
        (f"`SOURCE_{name}`", spec.unit, PER_FORCE_QUANTITY_DESCRIPTIONS[name])
        for name, spec in PER_FORCE_QUANTITIES.items()
    ]
    force_rows = [
        (f"`{kind}`", text, ", ".join(f"`{system.name}`" for system in systems if kind in system.force_kinds))
        for kind, text in FORCE_KIND_DESCRIPTIONS.items()
    ]
    return [
        Section(
            "Quantities",
            [
                "A quantity changes during the run. You can use its name in formulas, readouts and graphs. "
                "Put a body's name in front to choose the body, as in `crate.speed`. "
                "Add `_x`, `_y` or `_z` to the name of a vector for one component, as in `velocity_x`.",
                format_table(("Quantity", "Unit", "Meaning"), quantity_rows),
            ],
        ),
        Section(
            "Forces",
            [
                "Each force on a body has five quantities. Replace `SOURCE` with a kind of force or with the "
                "name of the part that exerts the force, as in `crate.friction_work` or `crate.cord_force`.",
                format_table(("Quantity", "Unit", "Meaning"), per_force_rows),
                format_table(("Kind of force", "Meaning", "Systems"), force_rows),
            ],
        ),
        Section(
            "Looks",
            [
                "A body's `look` can be any of these [drawings](looks.png): "
                + ", ".join(f"`{name}`" for name in sorted(SPRITE_NAMES))
                + "."
            ],
        ),
    ]


def format_parameter_name(parameter: Any) -> str:
    """Return the command-line `parameter` as it is typed."""
    flags = [", ".join(parameter.opts)] if parameter.param_type_name == "option" else []
    return f"`{' '.join([*flags, parameter.metavar or '']).strip()}`".replace("|", r"\|")


def build_command_section() -> Section:
    blocks = ["Add `--help` to a command to print the same descriptions in the terminal."]
    command_group: Any = get_command(app)
    for name, command in command_group.commands.items():
        rows = [(format_parameter_name(parameter), parameter.help) for parameter in command.params]
        blocks += [
            f"### `mechanim {name}`",
            inspect.cleandoc(command.help),
            format_table(("Argument", "Meaning"), rows),
        ]
    return Section("Commands", blocks)


def list_topic_links() -> list[str]:
    """Return a link to each page in docs/reference/, with the page's first heading as its text."""
    return [
        f"[{path.read_text('utf-8').splitlines()[0].removeprefix('# ')}](reference/{path.name})"
        for path in sorted(PAGE_PATH.with_suffix("").glob("*.md"))
    ]


def build_page() -> str:
    systems = [system for system in map(find_system, system_names()) if not system.is_custom]
    groups = {
        "Keys of clips and lectures": build_file_sections(systems),
        "Keys, results and events of each system": [
            Section(f"`{system.name}`", list(generate_system_blocks(system))) for system in systems
        ],
        "Names and commands": [*build_name_sections(systems), build_command_section()],
    }
    links = {
        title: [format_link(section.heading) for section in sections] for title, sections in groups.items()
    }
    links["Rules, methods and limits, on pages of their own"] = list_topic_links()
    blocks = [INTRODUCTION, "## Contents"]
    blocks.append("\n".join(f"- **{title}:** {' · '.join(items)}" for title, items in links.items() if items))
    for sections in groups.values():
        for section in sections:
            blocks += [f"## {section.heading}", *section.blocks]
    return "\n\n".join(filter(None, blocks)) + "\n"


if __name__ == "__main__":
    PAGE_PATH.write_text(build_page(), encoding="utf-8")
