"""The names that a clip file gives to quantities, through its givens, finds and parts."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mechanim.analysis.asked_values import Magnitude, evaluate_magnitudes, get_canonical_unit
from mechanim.analysis.labels import build_caption_without_results
from mechanim.analysis.notation.symbols import is_symbol_name
from mechanim.clip import Clip
from mechanim.text.caption import Caption
from mechanim_physics import Body
from mechanim_physics.problems.solver import ProblemSolution
from mechanim_physics.problems.symbol_table import extract_formula_text, is_formula
from mechanim_physics.problems.variables import MomentQuantityRef
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.key_paths import FieldEntry
from mechanim_physics.trajectory.array_types import Array

RELATIVE_TOLERANCE = 1e-6  # within which two quantities are equal
_MASS_KEYS = ("mass", "weight", "inertia", "density")
_MAX_SUBSCRIPT_LENGTH = 6  # letters; a longer name is abbreviated to its initial


def is_constant(magnitudes: Array) -> bool:
    return bool(np.ptp(magnitudes) <= RELATIVE_TOLERANCE * np.abs(magnitudes).max())


def format_word_subscript(name: str) -> str:
    """Return the LaTeX subscript for the part `name`: its trailing number, its one letter, or its words.

    It is "" if `name` is not in the Latin alphabet, for which the math font may lack glyphs.
    """
    if max(name, default="") > "ÿ" or not re.search(r"[^\W_]", name):
        return ""
    if match := re.search(r"\d+$|(?:^|_)[^\W\d_]$", name):
        return match[0].lstrip("_").upper()
    return rf"\text{{{re.sub(r'[\W_]+', ' ', name)}}}"


def format_spoken_name(quantity: str, owner: str) -> str:
    return (f"the {quantity} of the {owner}" if owner else f"the {quantity}").replace("_", " ")


def find_negated_given(clip: Clip, entry: FieldEntry) -> str:
    """Return the given that is the magnitude of a negative `entry`, as in `acceleration = "= -a"`, or ""."""
    if not (is_formula(entry.raw_value) and isinstance(entry.value, float) and entry.value < 0):
        return ""
    match = re.fullmatch(r"[-−]\s*(\w+)", extract_formula_text(str(entry.raw_value)))
    return match[1] if match and match[1] in clip.problem.given else ""


@dataclass(frozen=True)
class FileNames:
    """Queries on the names in one solved clip."""

    clip: Clip
    solution: ProblemSolution

    @property
    def entries(self) -> dict[str, FieldEntry]:
        return self.solution.evaluator.entries

    def format_label(self, label: str) -> Caption:
        return build_caption_without_results(self.clip, self.solution, label)

    def is_typed(self, key: str) -> bool:
        return key in self.entries and self.entries[key].raw_value is not None

    @cached_property
    def reserved_units(self) -> dict[str, str]:
        """The canonical unit of each given and find."""
        problem = self.clip.problem
        formulas = {name: problem.parse_formula(name) for name in problem.given} | problem.finds
        return {name: get_canonical_unit(formula.unit) for name, formula in formulas.items()}

    @cached_property
    def direct_finds(self) -> dict[str, MomentQuantityRef]:
        """The finds that are one quantity at one moment."""
        return {
            name: formula.expression
            for name, formula in self.clip.problem.finds.items()
            if isinstance(formula.expression, MomentQuantityRef)
        }

    @cached_property
    def find_magnitudes(self) -> dict[str, list[Magnitude]]:
        """The magnitude of each find, or an empty list if it has no value."""
        finds = self.clip.problem.finds
        return {name: evaluate_magnitudes([formula], self.solution) for name, formula in finds.items()}

    def find_given_name(self, key: str) -> str:
        """Return the given that `key` is set to, as in `mass = "= m1"`, or ""."""
        raw_value = self.entries[key].raw_value if key in self.entries else None
        text = extract_formula_text(str(raw_value)) if is_formula(raw_value) else ""
        return text if text in self.clip.problem.given else ""

    def find_key_name(self, key: str) -> str:
        """Return the given or the find that is an alias of `key`, or ""."""
        finds = (name for name, text in self.clip.problem.raw_finds.items() if text == key)
        return self.find_given_name(key) or next(filter(is_symbol_name, finds), "")

    def select_find_name(self, finds: list[str], is_steady: bool) -> str:
        """Return the one of `finds` that names a quantity throughout the run, and not one value of it."""
        if len(finds) != 1 or not is_symbol_name(finds[0]):
            return ""
        is_initial = self.direct_finds[finds[0]].moment == "initial" and not re.search("[0i]$", finds[0])
        return finds[0] if is_steady or is_initial else ""

    @cached_property
    def bodies(self) -> dict[int, Body]:
        """The bodies that are not particles of a group, by index."""
        return {index: body for index, body in enumerate(self.solution.trajectory.bodies) if not body.group}

    @cached_property
    def primary_names(self) -> list[str]:
        """The names of the bodies that are neither auxiliary nor planets, or of all if there are none."""
        bodies = self.bodies.values()
        names = [body.name for body in bodies if not (body.is_auxiliary or body.is_gravity_source)]
        return names or [body.name for body in bodies]

    def get_body_key(self, body_name: str, key: str) -> str:
        """Return the full name of a body's `key`. A system with one body may have it at the top level."""
        full_key = f"{normalize_name(body_name)}.{key}"
        return key if full_key not in self.entries and len(self.bodies) == 1 else full_key

    def has_typed_mass(self, body_name: str) -> bool:
        keys = (self.get_body_key(body_name, key) for key in ("mass", "weight"))
        return any(self.is_typed(key) and self.entries[key].value for key in keys)

    @cached_property
    def default_mass_names(self) -> list[str]:
        """The names of the bodies that have a mass although no key of the file determines it."""
        return [
            body.name
            for body in self.bodies.values()
            if body.mass
            and not body.is_gravity_source
            and not any(self.is_typed(self.get_body_key(body.name, key)) for key in _MASS_KEYS)
        ]

    def find_mass_name(self, body_name: str) -> str:
        """Return the name of a body's mass: its given, the symbol in its label, its own name, or ""."""
        label = self.clip.labels.get(self.clip.get_part_label_name(body_name), "")
        match = re.match(r"\$([mM](?:_\{?[^\W_]+\}?)?)\$", label)
        name = re.sub("[{}]", "", match[1]) if match else body_name
        is_mass_symbol = (
            match or re.fullmatch(r"[mM](_?\d+|_\w)?", name)
        ) and name not in self.reserved_units
        return self.find_key_name(self.get_body_key(body_name, "mass")) or (name if is_mass_symbol else "")

    def _has_mass_label(self, body_name: str) -> bool:
        label = self.clip.get_part_label_name(body_name)
        is_default = label not in self.clip.explicit_labels
        return is_default and self.clip.labels.get(label) == f"{{{body_name}.mass}}"

    @cached_property
    def body_subscripts(self) -> dict[str, str]:
        """The LaTeX subscript of each body: that of its mass or its name, or else a number."""
        subscripts: dict[str, str] = {}
        mass_names = {body.name: self.find_mass_name(body.name) for body in self.bodies.values()}
        for name, mass_name in mass_names.items():
            if mass_name and list(mass_names.values()).count(mass_name) == 1:
                match = re.fullmatch(r"[mM](?:_?(\d+|[^\W_]{1,2})|_(\w+))?", mass_name)
                if match and (match[1] or match[2]):
                    subscripts[name] = match[1] or format_word_subscript(match[2])
                elif match and {"m", "M"} <= set(mass_names.values()):
                    subscripts[name] = mass_name
        for name in mass_names:
            subscript = format_word_subscript(name)
            if subscript.isalnum() and subscript not in subscripts.values():
                subscripts.setdefault(name, subscript)
        # A number identifies a body only through the label of its mass.
        numbered_names = list(filter(self._has_mass_label, self.primary_names))
        numbers = (str(number) for number in range(1, 2 * len(mass_names) + 1))
        for name in mass_names:
            is_numbered = (name in numbered_names and len(numbered_names) > 1) or not format_word_subscript(
                name
            )
            if is_numbered and name not in subscripts:
                subscripts[name] = next(number for number in numbers if number not in subscripts.values())
            has_unique_initial = sum(other[0] == name[0] for other in mass_names) == 1 and name[0].isalpha()
            is_abbreviated = len(name) > _MAX_SUBSCRIPT_LENGTH and has_unique_initial
            subscripts.setdefault(
                name, rf"\text{{{name[0]}}}" if is_abbreviated else format_word_subscript(name)
            )
        return subscripts
