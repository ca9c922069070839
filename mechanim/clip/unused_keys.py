"""Validation that rejects `[show]` keys, labels and `hide` entries that would have no effect."""

from collections.abc import Mapping

from mechanim.clip.schema import Playback, ShowTable
from mechanim.clip.style.quantity_styles import (
    ENERGY_COMPONENTS,
    FORCE_KINDS,
    MOTION_VECTORS,
    NET_VECTORS,
    VECTOR_NAMES,
)
from mechanim.clip.system_defaults import SystemDefaults, get_system_defaults, list_system_flags
from mechanim_physics import InputError, System
from mechanim_physics.errors import format_suggestion, prefix_error_keys
from mechanim_physics.quantities.owners import CENTER_OF_MASS
from mechanim_physics.quantities.quantity_series import QuantityReference
from mechanim_physics.quantities.registry import find_quantity, list_quantity_names
from mechanim_physics.system_registry import SystemSymbols

# Keys that apply only if the system's defaults set them, each with the feature that it needs.
_PARTICLE_GROUP_KEYS = {"view": "motion in 3-D", "color_by": "crowd of bodies"}
_HIDEABLE_OVERLAYS = (
    "vectors",
    "values",
    "components",
    "free_body",
    "vector_sum",
    "readouts",
    "graphs",
    "bars",
    "before_after",
    "potential_diagram",
    "histogram",
    "trails",
    "givens",
)
_QUANTITY_LIST_KEYS = ("readouts", "graphs", "before_after")


def find_unsupported_keys(defaults: SystemDefaults) -> dict[str, str]:
    """Return each `[show]` key that the system with `defaults` does not support, with the missing feature."""
    required_features = _PARTICLE_GROUP_KEYS | {
        name: flag.needs for name, flag in list_system_flags().items()
    }
    return {
        key: feature
        for key, feature in required_features.items()
        if key not in defaults.show | defaults.switches
    }


def list_supported_names(system: System) -> dict[str, list[str]]:
    """Return the names that `system` allows in each system-dependent list under `[show]`."""
    vectors = [*MOTION_VECTORS, *(NET_VECTORS if system.force_kinds else ()), *system.force_kinds]
    quantities = [
        name for name in list_quantity_names() if system.force_kinds or not _is_force_dependent(name)
    ]
    return {"vectors": vectors, **dict.fromkeys(_QUANTITY_LIST_KEYS, quantities)}


def _is_force_dependent(name: str) -> bool:
    quantity = find_quantity(name)
    return bool(quantity and quantity.is_force_dependent)


def check_show_table(show: ShowTable, system: System, symbols: SystemSymbols, has_formulas: bool) -> None:
    """Raise InputError if a key of `show` is unsupported by `system` or lacks a key that it depends on."""
    for key, feature in find_unsupported_keys(get_system_defaults(system)).items():
        if show.get_value(key) != ShowTable.get_fields()[key].default:
            raise InputError.at(
                f"show.{key}", f"this has no effect, as {system.name} has no {feature}. Remove it."
            )
    rotational_quantities = {"angular_momentum", "moment_of_inertia", "torque"} & {
        *_list_displayed_quantities(show),
        *(QuantityReference.from_text(entry).name for entry in show.bars),
    }
    for key, required_key, is_met in (
        ("tail", "trails", show.trails),
        ("components", "vectors", show.vectors),
        ("values", "vectors", show.vectors),
        ("about", "bars", rotational_quantities or has_formulas),
    ):
        # If the file sets the required key explicitly, it has disabled this one deliberately.
        if (
            show.is_field_set(key)
            and show.get_value(key)
            and not is_met
            and not show.is_field_set(required_key)
        ):
            raise InputError.at(
                f"show.{key}", f"this has no effect without show.{required_key}. Add that, or remove this."
            )
    if show.is_field_set("second_law") and show.second_law and not show.is_field_set("free_body"):
        raise InputError.at(
            "show.second_law", "this has no effect without show.free_body. Add that, or remove this."
        )
    if show.free_body and not system.force_kinds:
        raise InputError.at("show.free_body", f"{system.name} keeps no forces to draw. Remove this.")
    for key, supported_names in list_supported_names(system).items():
        with prefix_error_keys(f"show.{key}"):
            entries = show.get_value(key)
            if key == "graphs":
                entries = [
                    axis
                    for graph in entries
                    for axis in (*graph.y_quantities, graph.x_quantity)
                    if not axis.startswith("=")
                ]
            for reference in map(QuantityReference.from_text, entries):
                if key == "vectors":
                    is_unsupported = reference.name not in supported_names
                else:
                    reference.resolve_quantity(symbols.signals)
                    is_unsupported = _is_force_dependent(reference.name) and not system.force_kinds
                if is_unsupported:
                    raise InputError.at(
                        "",
                        f"{system.name} has no {reference.name}. Choose from: {', '.join(supported_names)}.",
                    )


def check_label_visibility(labels: Mapping[str, str], show: ShowTable) -> None:
    """Raise InputError if one of `labels` belongs to an overlay that `show` does not enable."""
    has_panels = bool(show.bars or show.graphs or show.values or show.potential_diagram or show.histogram)
    displayed_quantities = _list_displayed_quantities(show)
    vector_names = [QuantityReference.from_text(entry).name for entry in show.vectors]
    owners = [QuantityReference.from_text(entry).owner for entry in show.displayed_quantities]
    # For each label: the [show] key that displays it, and whether that key is enabled.
    controlling_keys = {
        "center_of_mass": ("center_of_mass", show.center_of_mass or CENTER_OF_MASS in owners),
        "speed_key": ("color_by", show.color_by == "speed"),
        "arrow_scale": ("vectors", bool(show.vectors)),
        "strobes": ("strobes", bool(show.strobes)),
        "about": ("about", bool(show.about)),
        "foci": ("foci", show.foci),
        "equal_areas": ("equal_areas", bool(show.equal_areas)),
        **dict.fromkeys(("frame", "center_of_mass_frame"), ("frame", show.frame != "lab")),
        **dict.fromkeys(("before", "after"), ("before_after", bool(show.before_after))),
        **dict.fromkeys(
            (*ENERGY_COMPONENTS, "orbital", "total"), ("bars", bool(show.bars or show.potential_diagram))
        ),
        **{name: ("readouts", has_panels or name in displayed_quantities) for name in list_quantity_names()},
        **{f"{name}_key": ("vectors", name in vector_names) for name in VECTOR_NAMES},
        **{
            label: (key, show.get_value(key))
            for key, flag in list_system_flags().items()
            for label in flag.labels
        },
    }
    for label, (key, is_enabled) in controlling_keys.items():
        if labels.get(label) and not is_enabled and not show.is_field_set(key):
            raise InputError.at(f"labels.{label}", f"this has no effect unless show.{key} turns it on.")


def _list_displayed_quantities(show: ShowTable) -> list[str]:
    return [QuantityReference.from_text(entry).name for entry in show.displayed_quantities]


def check_hidden_overlays(playback: Playback, show: ShowTable) -> None:
    """Raise InputError if the `hide` list of a pause names an overlay that `show` does not enable."""
    enabled_overlays = [key for key in _HIDEABLE_OVERLAYS if show.get_value(key)] + [
        "marks",
        *["second_law"] * bool(show.free_body),
    ]
    entries = [*show.vectors, *show.displayed_quantities, *show.bars, *show.vector_sum]
    hideable_names = dict.fromkeys(
        [*enabled_overlays, *entries, *(QuantityReference.from_text(entry).name for entry in entries)]
    )
    if show.free_body or "forces" in hideable_names:
        hideable_names |= dict.fromkeys(FORCE_KINDS)
    for number, pause in enumerate(playback.pauses, 1):
        for name in pause.hide:
            if name not in hideable_names:
                raise InputError.at(
                    f"playback.pauses[{number}].hide",
                    f"no {name} is shown. {format_suggestion(name, hideable_names)}",
                )
