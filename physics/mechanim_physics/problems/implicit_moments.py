"""Quantities that a condition or a find names without a moment, as in `block.acceleration = 1`.

Such a name is expanded to its value at the start, and is valid only if the quantity is constant in the run.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.problems.evaluator import Evaluator
from mechanim_physics.problems.symbol_table import SymbolTable, extract_formula_text, with_error_key
from mechanim_physics.problems.variables import AGGREGATE_MOMENTS
from mechanim_physics.quantities.quantity_series import QuantityReference
from mechanim_physics.quantities.registry import find_quantity
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.key_paths import FieldEntry

# The first alternative skips a number with its unit.
_NAME_PATTERN = re.compile(r"(?<![\w.])[\d.]+(?:e[-+]?\d+)? ?[^\W\d][\w/^·]*|(?<![\w.])([^\W\d][\w.]*)")
# The quantities that a conventional symbol can denote, if the file does not define that symbol.
_SYMBOL_MEANINGS = {
    "a": ("acceleration",),
    "v": ("speed",),
    "T": ("tension", "period"),
    "ω": ("spin",),
    "α": ("angular_acceleration",),
}
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-6, 1e-8  # the latter in SI units
_MAX_SAMPLES, _MAX_LISTED_EVENTS = 400, 3


class ImplicitQuantity(NamedTuple):
    """A quantity that the formula at `key` names without a moment."""

    key: str
    reference: QuantityReference


class MomentExpander:
    """A rewriter of formulas, which prefixes `initial.` to each quantity that has no moment."""

    def __init__(self, symbol_table: SymbolTable, entries: Mapping[str, FieldEntry]) -> None:
        """Create the expander. `entries` has the keys of `[physics]` with their effective values."""
        assert symbol_table.system_symbols
        self.quantities: list[ImplicitQuantity] = []
        self._symbol_table = symbol_table
        self._entries = entries
        self._bodies = list(map(normalize_name, symbol_table.system_symbols.bodies))
        self._signals = [
            QuantityReference(normalize_name(signal.owner), signal.name)
            for signal in symbol_table.system_symbols.signals
        ]

    def expand_condition(self, raw_value: object) -> object:
        """Return the condition `raw_value` of `so_that`, with all its quantities expanded."""

        def expand_match(match: re.Match[str]) -> str:
            if not match[1] or match[1] in self._symbol_table.find:
                return match[0]
            meanings = _SYMBOL_MEANINGS.get(match[1], (normalize_name(match[1]),))
            return self._expand_name("physics.so_that", match[1], meanings)

        text = extract_formula_text(str(raw_value))
        expanded_text = _NAME_PATTERN.sub(expand_match, text)
        return raw_value if expanded_text == text else expanded_text

    def expand_find(self, name: str, raw_value: object) -> object:
        """Return the formula `raw_value` of the find `name`, expanded if it is a single quantity."""
        text = extract_formula_text(str(raw_value))
        if text != name and text in self._symbol_table.find:
            return raw_value
        expanded_text = self._expand_name(f"find.{name}", text, (normalize_name(text),))
        return raw_value if expanded_text == text else expanded_text

    def _expand_name(self, key: str, name: str, meanings: tuple[str, ...]) -> str:
        """Return the explicit form of `name`, or `name` itself if it is defined or is no quantity."""
        if name in self._symbol_table.given or self._has_value(normalize_name(name)):
            return name
        references = [reference for meaning in meanings for reference in self._list_references(meaning)]
        if not references:
            return name
        choices = [f"initial.{reference}" for reference in references]
        choices += [meaning for meaning in meanings if meaning in self._symbol_table.system.results]
        choices += [
            entry_name
            for entry_name, entry in self._entries.items()
            if entry.raw_value is not None
            and entry.unit
            and (entry.path[-1] in meanings or (meanings == ("force",) and entry.unit == "N"))
        ]
        if len(choices) > 1:
            quantity = None if references[0].owner else find_quantity(references[0].name)
            if quantity and quantity.scope == "each":  # without a body, it would be ambiguous again
                choices[:1] = [f"initial.{body}.{references[0].name}" for body in self._bodies]
            raise InputError.at(key, f"{name} could mean {' or '.join(choices)}. Choose one of them.")
        self.quantities.append(ImplicitQuantity(key, references[0]))
        return choices[0]

    def _has_value(self, name: str) -> bool:
        """Return whether `name` is a result, or a key or a key's component that has a value."""
        entry = self._entries.get(name) or self._entries.get(re.sub("_[xy]$", "", name))
        return name in self._symbol_table.system.results or bool(entry and entry.value is not None)

    def _list_references(self, name: str) -> list[QuantityReference]:
        reference = QuantityReference.from_text(name)
        if reference in self._signals:
            return [reference]
        if name.count(".") > 1 or reference.owner in (*AGGREGATE_MOMENTS, *self._symbol_table.moments):
            return []
        signals = [signal for signal in self._signals if signal.name == name]
        quantity = find_quantity(reference.name)
        if not quantity or reference.owner not in ("", *self._bodies) or reference.name == "time":
            return signals
        if quantity.is_force_dependent and not self._symbol_table.system.force_kinds:
            return signals
        if not reference.owner and len(self._bodies) == 1 and quantity.scope == "each":
            reference = reference._replace(owner=self._bodies[0])
        return list(dict.fromkeys([reference, *signals]))


def check_quantities_constant(evaluator: Evaluator, quantities: list[ImplicitQuantity]) -> None:
    """Raise InputError, which lists the possible moments, if one of `quantities` varies in the run."""
    trajectory = evaluator.trajectory
    solver_times = trajectory.times[:: 1 + len(trajectory.times) // _MAX_SAMPLES]
    times = np.union1d(solver_times, np.linspace(0, trajectory.duration, 33))
    for key, reference in quantities:
        with with_error_key(key):
            # Left limits exclude the state after a final event, such as a landing.
            values = evaluator.evaluate_at_times(TimeVaryingRef(reference), times, times > 0)
        if np.allclose(values, values[0], rtol=_RELATIVE_TOLERANCE, atol=_ABSOLUTE_TOLERANCE):
            continue
        event_names = list(dict.fromkeys(event.name for event in trajectory.events))[:_MAX_LISTED_EVENTS]
        choices = [
            f"initial.{reference} (at the start)",
            *(f"{name}.{reference} (at the {name})" for name in event_names),
            f"final.{reference} (at the end)",
            f"max.{reference} (its largest value)",
            f"min.{reference} (its smallest value)",
        ]
        subject = f"the {reference.name}{f' of {reference.owner}' * bool(reference.owner)}".replace("_", " ")
        raise InputError.at(key, f"{subject} changes during the motion, so say when: {', '.join(choices)}.")
