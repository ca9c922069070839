"""The color and the meaning of each term of a formula, from the meanings of its symbols."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from mechanim.analysis.notation.meanings import SymbolMeaning
from mechanim.clip.style.themes import Theme
from mechanim.text.terms import list_tokens, normalize_latex, split_terms

_ENERGY_KINDS = {  # by the quantity that identifies each
    "coefficient": "lost",
    "stiffness": "stored",
    "spin": "rotation",
    "speed": "translation",
    "gravity": "potential",
}


def get_accent_color(theme: Theme) -> str:
    """Return the color of an asked symbol and of an answer."""
    return theme.quantity_colors["acceleration"]


class TermMeaning(NamedTuple):
    kind: str = ""  # a force's kind, "weight", "inertial" for m a, a kind of energy, "work", or ""
    color: str = ""  # of the whole term
    is_component: bool = False


def _classify_energy(latex: str, quantities: set[str]) -> str:
    """Return the kind of energy of the term `latex`, which has `quantities`, or "" unless it has one kind."""
    kinds = [kind for quantity, kind in _ENERGY_KINDS.items() if quantity in quantities]
    if kinds == ["lost", "potential"] and not re.search(" [-+] ", latex):  # μ m g d
        return "lost"
    return kinds[0] if len(kinds) == 1 and kinds != ["lost"] else ""


class SymbolTable:
    """The symbols of one derivation. A term keeps the color that it has in a starting equation."""

    def __init__(self, meanings: Mapping[str, SymbolMeaning], theme: Theme) -> None:
        self._meanings = {normalize_latex(latex): meaning for latex, meaning in meanings.items()}
        self._theme = theme
        self._term_colors: dict[str, str] = {}

    def get_meaning(self, latex: str) -> SymbolMeaning | None:
        return self._meanings.get(normalize_latex(latex))

    def count_symbols(self, quantity: str) -> int:
        return sum(meaning.quantity == quantity for meaning in self._meanings.values())

    def classify_term(self, latex: str, principle: str) -> TermMeaning:
        """Return the meaning of a term of a starting equation of `principle`."""
        tokens = list_tokens(latex)
        meanings = [meaning for token in tokens if (meaning := self._meanings.get(token.key))]
        quantities = {meaning.quantity for meaning in meanings}
        forces = [meaning for meaning in meanings if meaning.forces or meaning.quantity == "force"]
        is_component = any(token.kind == "function" for token in tokens)
        colors = self._theme.quantity_colors
        if principle == "energy":
            if forces:
                return TermMeaning("work", forces[0].color)
            kind = _classify_energy(latex, quantities)
            return TermMeaning(kind, colors.get(kind, ""))
        if principle == "momentum" and quantities - {"angle"} == {"mass", "speed"}:
            masses = [meaning for meaning in meanings if meaning.quantity == "mass"]
            return TermMeaning("", masses[0].color if len(masses) == 1 else colors["momentum"])
        if principle not in ("second_law", "torque"):
            return TermMeaning()
        if "mass" in quantities and any(token.key == "G" for token in tokens):
            return TermMeaning("gravitation" * (principle == "second_law"), colors["gravity"])
        others = quantities - {"angle"} - ({"length", "height"} if principle == "torque" else set())
        is_named = principle == "second_law" and all(token.kind != "number" for token in tokens)
        if len(forces) == 1 and len(others) == 1:
            return TermMeaning(forces[0].quantity * is_named, forces[0].color, is_component)
        if others == {"mass", "gravity"}:
            return TermMeaning("weight" * is_named, colors["gravity"], is_component)
        is_inertial = others == {"mass", "acceleration"} and is_named and not is_component
        return TermMeaning("inertial" * is_inertial)

    def assign_token_colors(self, latex: str, principle: str = "") -> tuple[str, ...]:
        """Return the color of each token of `latex`, and record those of its terms for later lines."""
        colors = []
        for term in split_terms(latex)[::2]:
            term_color = self.classify_term(term, principle).color
            key = normalize_latex(term).removeprefix("-")
            term_color = self._term_colors[key] = term_color or self._term_colors.get(key, "")
            for token in list_tokens(term):
                meaning = self._meanings.get(token.key)
                if meaning and meaning.role == "asked":
                    colors.append(get_accent_color(self._theme))
                else:
                    colors.append(term_color or (meaning.color if meaning and meaning.forces else ""))
        return tuple(colors)
