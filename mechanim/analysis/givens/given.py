"""One given value, and the typesetting of typed values and formulas."""

from typing import Any, NamedTuple

from mechanim.analysis.notation.symbols import Symbol, with_latex
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.loader import use_file_decimal_mark
from mechanim.text.caption import Caption
from mechanim.text.equations import format_expression_latex, format_quantity_latex
from mechanim_physics.expressions.parser import SyntaxNode
from mechanim_physics.problems.symbol_table import extract_formula_text
from mechanim_physics.schema.number_parser import parse_numeral


class Given(NamedTuple):
    symbol: Symbol
    value: Caption  # with its equals sign
    names: frozenset[str]  # the givens, keys and conditions that have this value
    is_unknown: bool = False
    stage: str = ""  # the givens of one stage share a line
    is_minor: bool = False  # whether it is listed only beside other givens

    @property
    def caption(self) -> Caption:
        return self.symbol.caption.with_suffix(self.value)


def build_phrase_given(variant: SolvedVariant, phrase: str, name: str) -> Given:
    """Return the English `phrase`, translated, as a given that states the key or the condition `name`."""
    caption = variant.format_template("show.givens", variant.clip.translator(phrase))
    return Given(Symbol(caption, "", phrase.lower()), caption.with_text(""), frozenset([name]))


def format_formula_value(variant: SolvedVariant, text: str) -> Caption:
    """Return " = " and the value of the formula `text`, which may be the name of a given."""
    return variant.format_template(
        "show.givens", f" = {{{text}}}", {text: variant.clip.problem.parse_formula(text)}
    )


def parse_raw_value(variant: SolvedVariant, raw_value: Any, variables: tuple[str, ...] = ()) -> SyntaxNode:
    """Return the syntax tree of a number or a formula in the independent `variables`."""
    with use_file_decimal_mark(variant.clip.tree):
        return variant.clip.problem.symbol_table.parse_text(extract_formula_text(str(raw_value)), variables)


def list_variable_names(tree: SyntaxNode) -> list[str]:
    return [
        leaf.text for leaf in tree.collect_leaves() if leaf.kind == "name" and leaf.text not in ("pi", "π")
    ]


def format_formula(variant: SolvedVariant, trees: list[SyntaxNode]) -> Caption:
    """Return " = " and the typeset formula, or a tuple if there are several `trees`."""
    clip = variant.clip

    def format_leaf(leaf: SyntaxNode, _: bool) -> str:
        if leaf.kind != "name":
            with use_file_decimal_mark(clip.tree):
                digits = parse_numeral(leaf.text).display_text
            unit = "°" if leaf.unit == "deg" else leaf.unit
            return format_quantity_latex(clip.number_style.format_literal(digits, unit))
        return variant.notation.format_variable_latex(leaf.text)

    latex = r",\;".join(format_expression_latex(tree, format_leaf) for tree in trees)
    equals_sign = variant.format_template("show.givens", " = ")
    return equals_sign.with_suffix(with_latex(equals_sign, latex if len(trees) == 1 else f"({latex})"))
