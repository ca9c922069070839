"""`derive --write`: a derivation appended to its clip file as `[[solution]]` tables."""

import math
import re
from collections.abc import Iterator
from itertools import batched, filterfalse
from pathlib import Path

import tomlkit

from mechanim.analysis.script import DerivedStep
from mechanim.analysis.variants import solve_variants
from mechanim.analysis.worked_solution import build_worked_solution
from mechanim.clip.lecture import NOTHING_TO_DERIVE_MESSAGE, is_lecture
from mechanim.clip.loader import build_clip
from mechanim.clip.solution_steps import MAX_SOLUTION_STEPS, is_step_name
from mechanim.clip.toml_reader import parse_tree, read_text
from mechanim.derivation.presentation import derive_variant, list_derived_steps
from mechanim.derivation.result import NAME_ARGUMENTS, Derivation, DerivationStep
from mechanim.runtime.files import replace_atomically
from mechanim.text.equations import format_name_latex
from mechanim.text.templates import format_literal_template
from mechanim_physics import InputError


def write_solution(file: Path) -> None:
    """Append the derivation to `file`, whose existing bytes stay. A comparison gets its first variant's."""
    text = read_text(file)
    old_bytes = file.read_bytes()
    tree = parse_tree(text)
    if is_lecture(tree):
        raise InputError.at("--write", "this takes one clip file, not a lecture. Give that derive = true.")
    if "solution" in tree:
        raise InputError.at("--write", "the file has a solution already. Remove it, to write a new one.")
    clip = build_clip(tree, file)
    if not clip.has_requested_results:
        raise InputError.at("find", NOTHING_TO_DERIVE_MESSAGE)
    variant = solve_variants(clip)[0]
    derivation = derive_variant(variant)
    if not any(step.latex for step in derivation.steps):
        raise InputError.at("--write", "no equation was derived, so the file is unchanged.")
    derivation = derivation._replace(steps=list(filterfalse(_is_numeric_remark, derivation.steps)))
    tables = list(_iterate_tables(list_derived_steps(variant, derivation), derivation))
    addition = "\n" * (not text.endswith("\n")) + "".join(map(_format_table, tables))
    try:
        build_worked_solution(solve_variants(build_clip(parse_tree(text + addition), file))[0])
    except InputError as error:
        raise InputError.at("--write", f"the file is unchanged, as it would be refused: {error}") from None
    with replace_atomically(file) as temporary_path:
        newline = "\r\n" if b"\r\n" in old_bytes else "\n"
        temporary_path.write_bytes(old_bytes + addition.replace("\n", newline).encode())
        if read_text(file) != text:
            raise InputError.at("--write", "the file has just changed in another program. Try again.")
    print(f"Added {len(tables)} steps to {file}, as [[solution]].")


def _is_numeric_remark(step: DerivationStep) -> bool:
    """Return whether `step` only quotes values, which as text would not follow a change of the givens."""
    return not step.latex and any(
        re.search(r"\d", value) for name, value in step.reason.arguments.items() if name not in NAME_ARGUMENTS
    )


def _iterate_tables(steps: list[DerivedStep], derivation: Derivation) -> Iterator[dict[str, str]]:
    """Yield a table for each step, or for several if there would be more than MAX_SOLUTION_STEPS."""
    batch_size = 1
    if len(steps) > MAX_SOLUTION_STEPS:
        batch_size = math.ceil(len(steps) / max(MAX_SOLUTION_STEPS - len(derivation.answers), 1))
    for batch in batched(steps, batch_size, strict=False):
        lines = []
        for step in batch:
            name = step.answer_name
            formula = derivation.answers[name].formula if name else ""
            lines.append(format_literal_template(step.reason))
            if name and not formula:
                lines.append(f"${format_name_latex(name)}$ = {{{name}}}")
            elif step.latex and (step.number or not (formula and is_step_name(name))):
                lines.append(f"${step.latex}{step.number_latex}$")
            if formula:
                assignment = f"{name} = {formula}" if is_step_name(name) else formula
                yield {"text": "\n".join(lines), "formula": assignment, "equals": name}
                lines = []
        if lines:
            yield {"text": "\n".join(lines)}


def _format_table(table: dict[str, str]) -> str:
    rows = []
    for key, value in table.items():
        is_literal = "\\" in value and not re.search("'''|'$" if "\n" in value else "'", value)
        string = tomlkit.string(value.strip(), literal=is_literal, multiline="\n" in value)
        rows.append(f"{key} = {string.as_string()}\n" * bool(value.strip()))
    return "\n[[solution]]\n" + "".join(rows)
