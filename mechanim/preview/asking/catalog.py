"""The catalog of a clip's owners, quantities and moments, from which the page composes formulas."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mechanim.clip.toml_reader import Tree
from mechanim.preview.asking.height_moments import iterate_height_moments
from mechanim.preview.asking.probe import build_probe_problem, run_probe
from mechanim.preview.asking.traits import get_force_category, list_traits
from mechanim.preview.asking.vocabulary import (
    EVENT_LABELS,
    FORCE_NAMES,
    FORCES,
    JUMP_EVENT_NOUNS,
    MOTION,
    QUANTITY_NAMES,
    SIGNAL_NAMES,
    UNIT_SYMBOLS,
    get_force_name,
)
from mechanim_physics import InputError
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.solver import solve_with_guesses
from mechanim_physics.quantities.owners import CENTER_OF_MASS
from mechanim_physics.quantities.quantity_series import get_base_name
from mechanim_physics.quantities.registry import QUANTITIES, find_quantity
from mechanim_physics.schema.field_types import format_key_label, normalize_name
from mechanim_physics.trajectory.trajectory import Signal, Trajectory

CatalogEntry = dict[str, Any]
_MAX_BODIES, _MAX_HEIGHT_BODIES, _MAX_OCCURRENCES = 30, 4, 3
_SYSTEM_QUANTITIES = ("stored_energy", "lost_energy", "supplied_energy")  # no single body has these
_SUMMED_CATEGORIES = ("gravity", "normal", "friction")  # offered by category, and not only by source
_FLIGHT_GROUP = "Flight"  # the menu heading
_FLIGHT_RESULTS = ("flight_time", "range", "apex_height", "landing_speed")
_OSCILLATION_TRAITS = {"stores", "orbit", "curve", "rotation"}
_ROTATION_TRAITS = {"rotation", "angular_momentum"}
_FORCE_DERIVED_QUANTITIES = {
    "work": ("Work", "W"),
    "power": ("Power", "P"),
    "impulse": ("Impulse", "J"),
    "torque": ("Torque", "τ"),
}


def build_catalog(tree: Tree, path: Path) -> CatalogEntry:
    """Return the catalog of the clip `tree`, whose finds, moments and conditions may be invalid."""
    problem = build_probe_problem(tree, path)
    return _CatalogBuilder(problem, run_probe(problem)).build_catalog()


def _create_quantity_entry(
    reference: str, label: str, symbol: str, group: str, unit: str = ""
) -> CatalogEntry:
    """Return the entry of `reference`. `unit` is for a name outside the registry of quantities."""
    quantity = None if unit else find_quantity(reference.rpartition(".")[2])
    return {
        "reference": reference,
        "label": label,
        "symbol": symbol,
        "group": group,
        "unit": quantity.unit if quantity else unit,
        "isVector": bool(quantity and quantity.is_vector),
        "needsMoment": True,
    }


def _create_value_entry(name: str, label: str, symbol: str, group: str, unit: str) -> CatalogEntry:
    return _create_quantity_entry(name, label, symbol, group, unit) | {
        "unit": unit,
        "isVector": False,
        "needsMoment": False,
    }


def _create_signal_entry(signal: Signal) -> CatalogEntry:
    base_name = get_base_name(signal.name)
    default_name = format_key_label(base_name), UNIT_SYMBOLS.get(signal.unit, base_name)
    label, symbol, *_ = SIGNAL_NAMES.get(base_name) or QUANTITY_NAMES.get(base_name) or default_name
    return _create_quantity_entry(
        f"{normalize_name(signal.owner)}.{signal.name}".removeprefix("."),
        label + signal.name.removeprefix(base_name).replace("_", " "),
        symbol,
        FORCES if signal.unit == "N" else "Other",
        signal.unit,
    )


class _CatalogBuilder:
    def __init__(self, problem: Problem, trajectory: Trajectory | None) -> None:
        self._problem = problem
        self._trajectory = trajectory
        self._bodies = [normalize_name(body) for body in problem.system_symbols.bodies[:_MAX_BODIES]]
        passive_names = {
            normalize_name(body.name)
            for body in (trajectory.bodies if trajectory else ())
            if body.is_auxiliary or body.is_gravity_source
        }
        self._bodies.sort(key=passive_names.__contains__)  # a pulley or a planet is seldom the subject
        if trajectory is None:
            self._traits = {name.trait for name in QUANTITY_NAMES.values()} - {"varying_mass"}
        else:  # an unknown can set a body in motion that rests at the guess
            self._traits = list_traits(trajectory)
            if problem.unknowns:
                self._traits |= {"motion", "spin"} if "rotation" in self._traits else {"motion"}
        self._is_static = "motion" not in self._traits

    def build_catalog(self) -> CatalogEntry:
        owners = {body: list(self._iterate_body_quantities(body)) for body in self._bodies}
        owners[""] = list(self._iterate_system_quantities())
        for signal in self._problem.system_symbols.signals:
            owners.setdefault(normalize_name(signal.owner), []).append(_create_signal_entry(signal))
        for body in self._bodies:
            for source in self._find_force_categories(body).keys() - {*self._bodies, *FORCE_NAMES}:
                label = f"Force on {format_key_label(body).lower()}"
                entry = _create_quantity_entry(f"{body}.{source}_force", label, f"F_{source}", FORCES)
                owners.setdefault(source, []).append(entry)
        if len(self._bodies) > 1 and not self._is_static:
            owners[CENTER_OF_MASS] = [
                entry
                for entry in self._iterate_registry_quantities(CENTER_OF_MASS, self._traits)
                if entry["group"] == MOTION
            ]
        part_names = sorted(owners.keys() - {*self._bodies, CENTER_OF_MASS, ""})
        return {
            "owners": [
                {
                    "name": name,
                    "label": format_key_label(name) if name else "The whole system",
                    "quantities": list({entry["reference"]: entry for entry in owners[name]}.values()),
                }
                for name in (*self._bodies, *part_names, CENTER_OF_MASS, "")
                if owners.get(name)
            ],
            "events": [*self._iterate_events(), *self._list_height_moments()],
            "isStatic": self._is_static,
            "unknownKeys": [unknown.key for unknown in self._problem.unknowns],
        }

    def _iterate_registry_quantities(self, owner: str, traits: set[str]) -> Iterator[CatalogEntry]:
        for name, (label, symbol, group, trait) in QUANTITY_NAMES.items():
            quantity = QUANTITIES[name]
            is_owned = name not in _SYSTEM_QUANTITIES if owner else quantity.scope == "all"
            is_recorded = self._problem.system.force_kinds or not quantity.is_force_dependent
            if is_owned and is_recorded and trait in ("", *traits):
                yield _create_quantity_entry(f"{owner}.{name}".removeprefix("."), label, symbol, group)

    def _iterate_body_quantities(self, body: str) -> Iterator[CatalogEntry]:
        bodies = self._trajectory.bodies if self._trajectory else ()
        record = next((other for other in bodies if normalize_name(other.name) == body), None)
        can_rotate = bool(record and (record.has_rotation or record.is_lever))
        traits = self._traits - {"rotation", "spin"} if record and not can_rotate else self._traits
        if can_rotate and self._problem.unknowns:  # at another value of an unknown, the body may rotate
            traits = traits | {"rotation", "spin"}
            condition = f"initial.{body}.angular_acceleration = 0"
            yield _create_value_entry(condition, "It balances", "α", "Equilibrium", "rad/s²") | {
                "isCondition": True
            }
        general_entries = list(self._iterate_registry_quantities(body, traits))
        if record and not record.has_rotation:  # with no moment of inertia, the net torque is always zero
            general_entries = [entry for entry in general_entries if entry["reference"] != f"{body}.torque"]
        forces = list(self._iterate_forces(body))
        yield from self._iterate_flight_quantities(body)
        if not self._is_static:
            yield from (entry for entry in general_entries if entry["group"] == MOTION)
        if len(self._bodies) == 1:
            yield from self._iterate_results()
        yield from self._iterate_tensions(body)
        for name, label, symbol in forces:
            yield _create_quantity_entry(f"{body}.{name}_force", label, symbol, FORCES)
        yield from general_entries
        for suffix, (heading, symbol) in _FORCE_DERIVED_QUANTITIES.items():
            if traits & _ROTATION_TRAITS if suffix == "torque" else not self._is_static:
                for name, label, _ in forces:
                    yield _create_quantity_entry(
                        f"{body}.{name}_{suffix}",
                        f"{heading} of the {label[0].lower()}{label[1:]}",
                        symbol,
                        heading,
                    )

    def _iterate_tensions(self, body: str) -> Iterator[CatalogEntry]:
        """Yield the tension signals of the ropes that exert a force on `body`."""
        sources = self._find_force_categories(body)
        for signal in self._problem.system_symbols.signals:
            owner = normalize_name(signal.owner)
            if owner in sources and get_base_name(signal.name) == "tension":
                entry = _create_signal_entry(signal)
                yield entry | {"label": f"{entry['label']} in {owner.replace('_', ' ')}"}

    def _iterate_flight_quantities(self, body: str) -> Iterator[CatalogEntry]:
        """Yield the time of flight and the range if `body` is a projectile until the first landing."""
        if "flight_time" in self._problem.system.results:
            yield from (entry for entry in self._iterate_results() if entry["group"] == _FLIGHT_GROUP)
            return
        all_events = self._trajectory.events if self._trajectory else ()
        events = [event for event in all_events if event.name in ("leave", "landing", "impact")]
        start = "leave" if events and events[0].name == "leave" else "initial"
        flight = events[: 1 + (start == "leave")]
        if not flight or flight[-1].name != "landing":
            return
        is_tethered = any(
            names & {"tension", "spring"} for names in self._find_force_categories(body).values()
        )
        if all(body in map(normalize_name, event.bodies) for event in flight) and not is_tethered:
            time = "landing.time" + " - leave.time" * (start == "leave")
            yield _create_value_entry(time, *SIGNAL_NAMES["flight_time"], _FLIGHT_GROUP, "s")
            yield _create_value_entry(
                f"abs(landing.{body}.x - {start}.{body}.x)", *SIGNAL_NAMES["range"], _FLIGHT_GROUP, "m"
            )

    def _find_force_categories(self, body: str) -> dict[str, set[str]]:
        """Return the categories of the forces and impulses on `body`, by the name of their source."""
        categories: dict[str, set[str]] = {}
        if trajectory := self._trajectory:
            for records in (trajectory.forces, trajectory.impulses):
                for index, source, kind in zip(records.bodies, records.sources, records.kinds, strict=True):
                    target = trajectory.bodies[index]
                    if normalize_name(target.group or target.name) == body != normalize_name(str(source)):
                        categories.setdefault(normalize_name(str(source)), set()).add(
                            get_force_category(kind)
                        )
        return categories

    def _iterate_forces(self, body: str) -> Iterator[tuple[str, str, str]]:
        """Yield the name, the label and the symbol of each force on `body`, by category and by source."""
        if self._trajectory is None:
            yield from ((kind, *get_force_name(kind)) for kind in self._problem.system.force_kinds)
            return
        categories = self._find_force_categories(body)
        for category in _SUMMED_CATEGORIES:
            if sources := [source for source in categories if category in categories[source]]:
                label, symbol = get_force_name(category)
                if category in sources:  # a part with this name takes precedence over the category
                    yield category, label, symbol
                else:
                    source_text = " and ".join(sources).replace("_", " ")
                    yield category, f"{label} from {source_text}{' together' * (len(sources) > 1)}", symbol
        category_counts = Counter(category for names in categories.values() for category in names)
        for source, names in categories.items():
            category, *other_categories = sorted(names)
            source_text = source.replace("_", " ")
            if other_categories:
                yield source, f"Total force from {source_text}", f"F_{source}"
            elif source == category and category not in _SUMMED_CATEGORIES:
                yield source, *get_force_name(category)
            elif category == "applied":
                yield source, f"Applied force ({source_text})", "F"
            elif category not in _SUMMED_CATEGORIES or category_counts[category] > 1:
                yield source, f"Force from {source_text}", f"F_{source}"

    def _iterate_results(self) -> Iterator[CatalogEntry]:
        """Yield the time, and each result that the probe has or that other unknowns could produce."""
        problem = self._problem
        may_oscillate = problem.unknowns and self._traits & _OSCILLATION_TRAITS
        for name, result in problem.system.results.items():
            if not self._trajectory or may_oscillate or self._trajectory.results.get(name) is not None:
                default_name = format_key_label(name), UNIT_SYMBOLS.get(result.unit, f"{name}_1")
                group = _FLIGHT_GROUP if name in _FLIGHT_RESULTS else "Results"
                yield _create_value_entry(name, *SIGNAL_NAMES.get(name, default_name), group, result.unit)
        if not self._is_static:
            yield _create_quantity_entry("time", "Time", "t", MOTION)

    def _iterate_system_quantities(self) -> Iterator[CatalogEntry]:
        yield from self._iterate_results()
        yield from self._iterate_registry_quantities("", self._traits)
        for name, formula in self._problem.finds.items():
            yield _create_value_entry(name, name, name, "Already under To find", formula.unit)

    def _list_height_moments(self) -> list[CatalogEntry]:
        entries: list[CatalogEntry] = []
        if self._trajectory and not self._is_static:
            signals = self._problem.system_symbols.signals
            ropes = {normalize_name(signal.owner) for signal in signals if signal.name == "swing"}
            with suppress(InputError):  # `until` is not reached at the guesses
                evaluator = solve_with_guesses(self._problem).evaluator
                for body in self._bodies[:_MAX_HEIGHT_BODIES]:
                    attached_ropes = sorted(ropes & self._find_force_categories(body).keys())
                    entries += iterate_height_moments(self._problem, evaluator, body, attached_ropes)
        return entries

    def _iterate_events(self) -> Iterator[CatalogEntry]:
        """Yield each moment's text and label. `isPresent` is false for an event that the probe lacks."""
        problem = self._problem
        for name, raw_value in problem.raw_moments.items():
            yield {"moment": name, "label": f"At {name} ({raw_value})", "isPresent": True}
        events = self._trajectory.events if self._trajectory else ()
        counts = Counter(event.name for event in events)
        for name in dict.fromkeys([*counts, *problem.system_symbols.events]):
            if name in problem.raw_moments or name not in problem.system_symbols.events:
                continue
            for number in range(1, min(counts[name] or 1, _MAX_OCCURRENCES) + 1):
                moment, suffix = (f"{name}_{number}", f" (no. {number})") if number > 1 else (name, "")
                entry = {"moment": moment, "isPresent": not self._trajectory or name in counts}
                if noun := JUMP_EVENT_NOUNS.get(name):
                    yield entry | {"label": f"Just before {noun}{suffix}"}
                    yield entry | {"label": f"Just after {noun}{suffix}", "moment": f"after.{moment}"}
                else:
                    yield entry | {
                        "label": EVENT_LABELS.get(name, f"At the {name.replace('_', ' ')}") + suffix
                    }
