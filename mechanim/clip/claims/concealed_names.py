"""Dependency analysis from asked values to the givens and keys that would reveal them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from mechanim_physics.errors import InputError
from mechanim_physics.problems.problem import Problem, has_unknown_or_formula
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.key_paths import collect_entries, flatten_values

# The keys that set a quantity's initial value, if they differ from the quantity's name.
_INITIAL_VALUE_KEYS = dict.fromkeys(("speed", "velocity"), ("speed", "velocity"))


class Definition(NamedTuple):
    """An entry of `[given]`, `[find]` or `[physics]`. The tables may share a name."""

    table: str
    name: str


class ConcealedNames:
    """The definitions that are asked for, and those computed from them.

    Formulas are reduced to numbers on loading, so the dependencies come from their text.
    """

    def __init__(self, problem: Problem, asked_texts: Iterable[str], stated_texts: Iterable[str]) -> None:
        """Index the definitions of `problem`.

        `asked_texts` are the formulas that students must find. `stated_texts` are the placeholders in the
        statement and the questions, which are given data.
        """
        self._problem = problem
        entries = collect_entries(problem.initial_parameters, problem.physics)
        self._raw_values: dict[Definition, Any] = {
            **{
                Definition("physics", name): entry.raw_value
                for name, entry in entries.items()
                if not entry.is_table
            },
            **{Definition("given", name): raw_value for name, raw_value in problem.given.items()},
            **{Definition("find", name): f"={raw_value}" for name, raw_value in problem.raw_finds.items()},
        }
        self._default_definitions = {
            Definition("physics", name)
            for name, entry in entries.items()
            if entry.value == entry.field_info.default
        }
        self._stated_definitions = self._find_sources(stated_texts)
        self._asked_definitions = self._find_sources(asked_texts)
        self._concealment_cache: dict[Definition, bool] = {}

    def resolve_name(self, name: str, referrer: Definition | None = None) -> Definition | None:
        """Return the definition that `name` refers to in the formula of `referrer`, or None.

        An initial value such as `initial.cart.mass` resolves to the key that sets it.
        """
        candidates = [Definition("given", name), Definition("find", name)]
        candidates.insert(
            1 if referrer and referrer.table == "physics" else 2, Definition("physics", normalize_name(name))
        )
        moment, _, reference = normalize_name(name).partition(".")
        owner, dot, quantity = reference.rpartition(".")
        has_single_owner = bool(owner) or len(self._problem.system_symbols.bodies) == 1
        if has_single_owner and (moment == "initial" or quantity == "mass"):
            owners = (
                [owner + dot] if owner else [f"{normalize_name(self._problem.system_symbols.bodies[0])}."]
            )
            # A velocity that is relative to another part is data, from which the body's own follows.
            is_relative = quantity in ("speed", "velocity", "direction") and self._raw_values.get(
                Definition("physics", f"{owners[0]}relative_to")
            )
            keys = (
                Definition("physics", prefix + key)
                for prefix in (*owners, "")
                for key in _INITIAL_VALUE_KEYS.get(quantity, (quantity,))
            )
            candidates += [key for key in keys if self._raw_values.get(key) is not None and not is_relative]
        return next(
            (
                candidate
                for candidate in candidates
                if candidate in self._raw_values and candidate != referrer
            ),
            None,
        )

    def is_concealed(self, definition: Definition) -> bool:
        """Return whether showing the value of `definition` would reveal an asked value.

        A formula that uses an asked literal is not concealed, because students derive the literal from it.
        """
        if definition not in self._concealment_cache:
            source = self._find_source(definition)
            # The provisional value terminates a cycle, such as a key that uses its own default.
            self._concealment_cache[definition] = False
            if source in self._asked_definitions or definition.table == "find":
                self._concealment_cache[definition] = not (
                    self.is_literal(source) and source in self._stated_definitions
                )
            elif source not in self._stated_definitions:
                self._concealment_cache[definition] = any(
                    self.is_concealed(dependency) and not self.is_literal(dependency)
                    for dependency in self.find_inputs(source)
                )
        return self._concealment_cache[definition]

    def is_formula_concealed(self, text: str) -> bool:
        """Return whether the formula `text` uses a concealed definition."""
        return any(map(self.is_concealed, self._find_definitions(text)))

    def is_literal(self, definition: Definition) -> bool:
        """Return whether `definition` is a numeric literal, a default value, or an alias of either."""
        source = self._find_source(definition)
        raw_value = self._raw_values[source]
        return (
            source in self._default_definitions
            if raw_value is None
            else not has_unknown_or_formula(raw_value)
        )

    def is_given_data(self, definition: Definition) -> bool:
        """Return whether `definition` is given data, which stays visible even if it equals an answer."""
        is_supplied = (
            self.is_literal(definition)
            or self._find_source(definition) in self._stated_definitions
            or self.has_asked_literal_input(definition)
        )
        return is_supplied and not self.is_concealed(definition)

    def has_asked_literal_input(self, definition: Definition) -> bool:
        inputs = self.find_inputs(self._find_source(definition))
        return any(self.is_literal(dependency) and self.is_concealed(dependency) for dependency in inputs)

    def find_inputs(self, definition: Definition) -> Iterator[Definition]:
        """Yield the definitions that the formulas of `definition` refer to directly."""
        for _, raw_value in flatten_values((), self._raw_values[definition]):
            if is_formula(raw_value):
                yield from self._find_definitions(extract_formula_text(raw_value), definition)

    def _find_definitions(self, text: str, referrer: Definition | None = None) -> list[Definition]:
        names = []
        with suppress(InputError):  # a placeholder may contain plain text
            tree = self._problem.symbol_table.parse_text(
                text, ("t",) if referrer and referrer.table == "physics" else ()
            )
            names = [leaf.text for leaf in tree.collect_leaves() if leaf.kind == "name"]
        return [resolved for name in names if (resolved := self.resolve_name(name, referrer))]

    def _find_sources(self, texts: Iterable[str]) -> set[Definition]:
        return {self._find_source(resolved) for text in texts if (resolved := self.resolve_name(text))}

    def _find_source(self, definition: Definition) -> Definition:
        """Follow aliases, such as `mass = "= m"`, from `definition` to the one that holds the value."""
        chain = [definition]
        while is_formula(raw_value := self._raw_values[chain[-1]]):
            target = self.resolve_name(extract_formula_text(raw_value).removeprefix("-").strip(), chain[-1])
            if target is None or target in chain:
                break
            chain.append(target)
        return chain[-1]
