"""`Notation`, which names the quantities of one problem alike in every figure, slide and equation."""

import math
from collections.abc import Mapping

from mechanim.analysis.notation.body_symbols import request_mass_symbols, request_motion_symbols
from mechanim.analysis.notation.file_names import (
    RELATIVE_TOLERANCE,
    FileNames,
    format_spoken_name,
    format_word_subscript,
)
from mechanim.analysis.notation.force_symbols import (
    ForceIdentifier,
    find_load_weights,
    get_default_force_symbol,
    request_force_symbols,
)
from mechanim.analysis.notation.key_symbols import ANGLE_LETTERS, request_angle_symbols, request_key_symbols
from mechanim.analysis.notation.symbols import Symbol, allocate_symbols, with_latex
from mechanim.clip import Clip
from mechanim.text.caption import Caption
from mechanim.text.equations import format_name_latex
from mechanim.text.latex import format_symbol_latex
from mechanim_physics import Trajectory
from mechanim_physics.problems.solver import ProblemSolution
from mechanim_physics.schema.field_types import normalize_name


class Notation:
    """The symbols of a solved problem. They depend on its whole run, and not on which overlays are shown."""

    def __init__(self, clip: Clip, solution: ProblemSolution, body_colors: Mapping[str, str]) -> None:
        self._names = names = FileNames(clip, solution)
        self._load_weights = find_load_weights(names)
        angle_requests = request_angle_symbols(names)
        requests = [
            *request_mass_symbols(names, body_colors),
            *request_force_symbols(names),
            *angle_requests,
            *request_motion_symbols(names),
        ]
        allocated_keys = {identifier for request in requests for identifier in request.identifiers}
        requests += request_key_symbols(names, allocated_keys)
        # A find that is a formula, such as a = F / m, is taken to be the quantity with that symbol.
        shareable_names = clip.problem.finds.keys() - names.direct_finds.keys()
        self._symbols = allocate_symbols(requests, names.reserved_units, shareable_names)
        self._angles = [
            (angle, self._symbols[request.identifiers[0]]) for request, angle in angle_requests.items()
        ]

    @property
    def default_mass_names(self) -> list[str]:
        """The names of the bodies whose masses the file omits. No default card's numbers depend on them."""
        return self._names.default_mass_names

    def get_body_symbol(self, body_name: str, quantity: str) -> Symbol:
        """Return the symbol of a body's `quantity`, such as mass, velocity, acceleration, spin or inertia."""
        return self._symbols.get((body_name, quantity)) or Symbol(
            self._names.format_label(f"{quantity}_symbol"), "", format_spoken_name(quantity, body_name)
        )

    def get_body_subscript(self, body_name: str) -> str:
        """Return the LaTeX subscript that distinguishes the quantities of a body or a particle group."""
        return self._names.body_subscripts.get(body_name) or format_word_subscript(body_name) or "0"

    def get_force_symbol(self, trajectory: Trajectory, column: int, is_couple: bool = False) -> Symbol:
        """Return the symbol of the force at `column` of `trajectory`, which is derived from the run."""
        force = ForceIdentifier.from_column(trajectory, column)
        force = self._load_weights.get(force, force)
        if force in self._symbols:
            return self._symbols[force]
        symbol = get_default_force_symbol(self._names, force, is_couple)
        mass = self.get_body_symbol(force.body, "mass").caption
        if (
            force.is_weight
            and symbol.caption.text == "$mg$"
            and [span.is_math for span in mass.runs] == [True]
        ):
            latex = mass.runs[0].text
            return symbol._replace(caption=with_latex(mass, latex + " " * latex.startswith("\\") + "g"))
        return symbol

    def find_key_symbol(self, key: str) -> Symbol | None:
        """Return the symbol of a `[physics]` key, or None if it is a setting and not a quantity."""
        return self._symbols.get(key)

    def get_name_symbol(self, name: str) -> Symbol:
        """Return the symbol of the given or the find `name`."""
        caption = with_latex(self._names.format_label("mass_symbol"), format_symbol_latex(name))
        named_symbols = (symbol for symbol in self._symbols.values() if symbol.caption.text == caption.text)
        return next(named_symbols, Symbol(caption, "", name.replace("_", " ")))

    def format_variable_latex(self, name: str) -> str:
        """Return the LaTeX for the variable `name` of a formula: a given, a find, a key or a quantity."""
        is_key = name not in self._names.reserved_units and self._names.is_typed(name)
        runs = self._symbols[name].caption.runs if is_key and name in self._symbols else ()
        if len(runs) == 1 and runs[0].is_math:
            return runs[0].text
        owner, _, attribute = name.partition(".")
        is_sole_body = attribute and [*map(normalize_name, self._names.primary_names)] == [owner]
        return format_name_latex(attribute if is_sole_body else name)

    def is_used(self, caption: Caption) -> bool:
        """Return whether `caption` is the symbol of a given or of a typed key."""
        symbols = [
            *map(self.get_name_symbol, self._names.clip.problem.given),
            *(self._symbols.get(key) for key in self._names.entries if self._names.is_typed(key)),
        ]
        return any(symbol and symbol.caption.text == caption.text for symbol in symbols)

    def find_angle_symbol(self, radians: float) -> Symbol | None:
        """Return the symbol of the problem's fixed angle that equals `radians`, or None."""
        symbols = (
            symbol
            for angle, symbol in self._angles
            if math.isclose(angle, radians, rel_tol=RELATIVE_TOLERANCE)
        )
        return next(symbols, None)

    def list_unused_angle_symbols(self) -> list[Caption]:
        """Return symbols, in order of preference, for angles that `find_angle_symbol` does not know."""
        default = self._names.format_label("angle_symbol")
        used_texts = {symbol.caption.text for symbol in self._symbols.values()}
        used_texts |= {f"${format_symbol_latex(name)}$" for name in self._names.clip.problem.given}
        letters = [default, *(with_latex(default, letter) for letter in ANGLE_LETTERS)]
        return [letter for letter in letters if letter.text not in used_texts]
