"""Each system's default labels and overlays, loaded from `scenes/defaults/<system>.toml`."""

import tomllib
from collections.abc import Mapping
from functools import cache, reduce
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from mechanim.clip.style.quantity_styles import (
    ENERGY_COMPONENTS,
    QUANTITY_SYMBOLS,
    VECTOR_NAMES,
    get_quantity_label,
)
from mechanim_physics import System
from mechanim_physics.quantities.registry import list_quantity_names
from mechanim_physics.schema.field_types import format_key_label
from mechanim_physics.schema.key_paths import FieldEntry
from mechanim_physics.schema.tables import Table

# The labels of every system. `center_of_mass` is added to the legend when its marker is shown.
SHARED_LABELS = {
    "center_of_mass": "Center of mass",
    "note": "",
    "scale": "{step}",
    "real_time": "Real time",
    "slow_motion": "{factor}× slow motion",
    "fast_forward": "{factor}× fast forward",
    "time_lapse": "{span} in each second",
    "top_view": "Seen from above",
    "not_to_scale": "Sizes not to scale",
    "enlarged_arrow": "Arrows not to scale",
    "nothing_to_scale": "Not to scale",
    "separate_scales": "",  # never shown; accepted so that a file that sets it still opens
    "before": "Before",
    "after": "After",
    "final_value": "Final",
    "strobes": "Every {interval}",
    "equal_areas": "Equal areas in {interval}",
    "foci": "Focus",
    "frame": "Frame of {name}",
    "center_of_mass_frame": "Center-of-mass frame",
    "about": "Axis",
    "base": "As given",
    **{name: get_quantity_label(name) for name in list_quantity_names()},
    **{part: part.capitalize() for part in (*ENERGY_COMPONENTS, "orbital", "total")},
    **{f"{name}_key": "Other forces" if name == "other" else format_key_label(name) for name in VECTOR_NAMES},
    "arrow_scale": "scale: {size}",
    **{f"{name}_symbol": f"${symbol}$" for name, symbol in QUANTITY_SYMBOLS.items()},
    "gravity_arrow": "$g$",
    "zero_level": "$U = 0$",
    "slope": "Slope",
    "area": "Area",
    "work": "Work",
    "kinetic_change": r"$\Delta K$",
    "effective_potential": r"$U_\mathrm{eff}$",
    "count": "Number",
    "maxwell": "Maxwell",
}
# Placeholders that are valid only in a specific label.
LABEL_PLACEHOLDERS = {
    "scale": ("step",),
    "slow_motion": ("factor",),
    "fast_forward": ("factor",),
    "time_lapse": ("span",),
    "equal_areas": ("interval",),
    "strobes": ("interval",),
    "frame": ("name",),
    "crowd": ("count",),
    "arrow_scale": ("size",),
    "speed_key": ("size",),
}


class EventDimensionSpec(Table):
    """A labeled dimension line that appears at `event` and shows the value of `result`."""

    label: str
    kind: Literal["height", "distance"]
    event: str
    result: str


class ConditionalDefaults(Table):
    """Defaults that apply only if the `[physics]` table meets all the conditions."""

    when: dict[str, list[str | float]] = Field(default_factory=dict)  # each key has one of these values
    unless: dict[str, list[str | float]] = Field(default_factory=dict)  # no key has one of these
    changed: str | None = None  # this key differs from its default
    without: str | None = None  # this table is disabled
    has: list[str] = Field(default_factory=list)  # some part has one of these kinds or keys
    labels: dict[str, str] = Field(default_factory=dict)
    show: dict[str, Any] = Field(default_factory=dict)

    def is_applicable(self, entries: Mapping[str, FieldEntry]) -> bool:
        """Return whether `entries`, the `[physics]` keys by path, meet all the conditions."""
        if self.has:
            part_entries = [
                entry for entry in entries.values() if len(entry.path) == 2 and entry.raw_value is not None
            ]
            features = {entry.value if entry.path[1] == "part" else entry.path[1] for entry in part_entries}
            if features.isdisjoint(self.has):
                return False
        if self.changed and entries[self.changed].value == entries[self.changed].field_info.default:
            return False
        if self.without and entries[self.without].value is not None:
            return False
        if any(entries[path].value in values for path, values in self.unless.items()):
            return False
        return all(entries[path].value in values for path, values in self.when.items())


class SystemFlag(Table):
    """A boolean `[show]` key for an overlay that only one system draws."""

    description: str
    needs: str  # the feature that other systems lack, for error messages
    labels: list[str] = Field(default_factory=list)  # the labels that this flag displays


class SystemDefaults(Table):
    legend: list[str]  # label keys in order; one named after a body has that body's color and shape
    labels: dict[str, str]
    tags: list[str] = Field(default_factory=list)  # the labels that are drawn on their bodies
    marked: dict[str, str] = Field(default_factory=dict)  # label: the key whose mark replaces its default
    show: dict[str, Any] = Field(default_factory=dict)
    switches: dict[str, SystemFlag] = Field(default_factory=dict)
    playback: dict[str, Any] = Field(default_factory=dict)
    each_body: str = ""  # the label key that is repeated for each body that the file names
    marks: list[EventDimensionSpec] = Field(default_factory=list)
    cases: list[ConditionalDefaults] = Field(default_factory=list)
    if_nothing_moves: str = "Give something a speed."

    def resolve_overlays(self, entries: Mapping[str, FieldEntry]) -> dict[str, Any]:
        """Return the default `[show]` keys, with each case applied that matches `entries`."""
        return reduce(
            dict.__or__, (case.show for case in self.cases if case.is_applicable(entries)), self.show
        )

    def resolve_labels(self, entries: Mapping[str, FieldEntry]) -> dict[str, str]:
        """Return the default labels, with each case applied that matches `entries`."""
        case_labels = (case.labels for case in self.cases if case.is_applicable(entries))
        return reduce(dict.__or__, case_labels, SHARED_LABELS | self.labels)


def get_system_defaults(system: System) -> SystemDefaults:
    return _load_system_defaults()["own_system" if system.is_custom else system.name]


def list_system_flags() -> dict[str, SystemFlag]:
    """Return the flags of all systems by name, since a lecture may disable one for all its clips."""
    return {
        name: flag
        for defaults in _load_system_defaults().values()
        for name, flag in defaults.switches.items()
    }


@cache
def _load_system_defaults() -> dict[str, SystemDefaults]:
    paths = sorted(Path(str(files("mechanim.scenes")), "defaults").glob("*.toml"))
    return {
        path.stem: SystemDefaults.model_validate(tomllib.loads(path.read_text(encoding="utf-8")))
        for path in paths
    }
