"""Conversion of parsed expressions to LaTeX in textbook notation."""

import re
import unicodedata
from collections.abc import Callable

from mechanim.text.latex import format_symbol_latex
from mechanim_physics.expressions.parser import SyntaxNode

# Formats a number or a name node. The second argument says whether the node is used as an angle.
LeafFormatter = Callable[[SyntaxNode, bool], str]
_QUANTITY_PATTERN = re.compile(
    r"(?P<digits>[−-]?[\d.,\u202f/π]+)(?:×10(?P<power>[⁻⁰¹²³⁴-⁹]+))?\u00a0?(?P<unit>.*)"
)
_QUANTITY_SYMBOLS = {
    **{"mass": "m", "gravity": "g", "speed": "v", "velocity": "v", "acceleration": "a", "time": "t"},
    **{"height": "h", "length": "L", "radius": "R", "angle": r"\theta", "spin": r"\omega", "stiffness": "k"},
    **{"friction": r"\mu", "tension": "T", "momentum": "p", "kinetic_energy": "K", "restitution": "e"},
    **{f"displacement_{axis}": rf"\Delta {axis}" for axis in "xyz"},
    **{f"velocity_{axis}": f"v_{axis}" for axis in "xyz"},
    **dict.fromkeys(("distance", "displacement"), "d"),
}
_TRIGONOMETRIC_FUNCTIONS = ("sin", "cos", "tan")


def format_name_latex(name: str) -> str:
    """Return the LaTeX symbol for a dotted `name`. `crate.mass` gives m with the subscript "crate"."""
    *owners, attribute = name.split(".")
    symbol = _QUANTITY_SYMBOLS.get(attribute) or format_symbol_latex(attribute)
    return rf"{{{symbol}}}_{{\text{{{', '.join(owners).replace('_', ' ')}}}}}" if owners else symbol


def format_quantity_latex(text: str) -> str:
    """Convert `text`, a formatted number with its unit such as "3×10⁸ m/s", to LaTeX."""
    match = _QUANTITY_PATTERN.fullmatch(text)
    if match is None:
        return rf"\text{{{text}}}"
    digits = match["digits"].replace("−", "-").replace(",", "{,}").replace("\u202f", r"\,")
    exponent = unicodedata.normalize("NFKC", match["power"] or "").replace("−", "-")
    unit = match["unit"].replace("*", "·")
    scale = rf"\times 10^{{{exponent}}}" if exponent else ""
    return digits + scale + (r"\text{°}" if unit == "°" else rf"\;\text{{{unit}}}" if unit else "")


def format_expression_latex(node: SyntaxNode, format_leaf: LeafFormatter, is_angle: bool = False) -> str:
    """Return the LaTeX for `node`, using `format_leaf` for numbers and names.

    `is_angle` says whether the value of `node` is an angle.
    """
    if not node.operands:
        return format_leaf(node, is_angle)
    has_angles = has_angle_operands(node, is_angle)
    parts = [format_expression_latex(operand, format_leaf, has_angles) for operand in node.operands]
    first, last = parts[0], parts[-1]
    match node.text:
        case "+" | "-":
            is_grouped = last.startswith("-") or (node.text == "-" and is_sum(node.operands[1]))
            return f"{first} {node.text} {_add_parentheses(last) if is_grouped else last}"
        case "negative":
            return "-" + (
                _add_parentheses(last) if is_sum(node.operands[0]) or last.startswith("-") else last
            )
        case "*":
            return _format_product(node, format_leaf, has_angles)
        case "/":
            return rf"\frac{{{first}}}{{{last}}}"
        case "^":
            base = node.operands[0]
            if base.kind == "apply" and base.text in _TRIGONOMETRIC_FUNCTIONS:
                return first.replace(base.text, f"{base.text}^{{{last}}}", 1)
            return f"{_add_parentheses(first) if base.operands or _is_quantity(first) else first}^{{{last}}}"
        case "sqrt":
            return rf"\sqrt{{{first}}}"
        case "abs":
            return rf"\left|{first}\right|"
        case "exp":
            return f"e^{{{first}}}"
    function = rf"\{node.text[1:]}^{{-1}}" if node.text.startswith("a") else rf"\{node.text}"
    is_simple = not node.operands[0].operands and not first.startswith("-")
    return rf"{function}\,{first}" if is_simple else function + _add_parentheses(first)


def has_angle_operands(node: SyntaxNode, is_angle: bool) -> bool:
    """Return whether the operands of `node` are angles. `is_angle` says whether its value is one."""
    is_additive = node.text in ("+", "-", "negative", "abs")
    is_scaled = node.text in ("*", "/") and any(operand.kind == "number" for operand in node.operands)
    return node.text in _TRIGONOMETRIC_FUNCTIONS or (is_angle and (is_additive or is_scaled))


def _format_product(node: SyntaxNode, format_leaf: LeafFormatter, has_angles: bool) -> str:
    """Return the LaTeX for the product `node`, with symbols juxtaposed and quantities in parentheses."""
    factors = flatten_factors(node)
    parts = [format_expression_latex(factor, format_leaf, has_angles) for factor in factors]
    function_flags = [
        factor.kind == "apply" and part.startswith((r"\sin", r"\cos", r"\tan", r"\ln"))
        for factor, part in zip(factors, parts, strict=True)
    ]
    text = ""
    for index, (factor, part, is_function) in enumerate(zip(factors, parts, function_flags, strict=True)):
        starts_with_number = bool(re.match(r"[-\d]", part))
        if is_sum(factor) or (starts_with_number and (index or (_is_quantity(part) and not factor.operands))):
            part = _add_parentheses(part)
        elif is_function and not all(function_flags[index:]) and not part.endswith(r"\right)"):
            part = _add_parentheses(part)  # otherwise the next factor reads as part of the argument
        elif part.startswith(r"\frac") and re.search(r"\d$", text):
            part = rf"\cdot {part}"  # otherwise the product reads as a mixed number
        needs_thin_space = (
            text and (is_function or r"\text" in part or text.endswith("}")) and part[:5] != r"\left"
        )
        text += (r"\," if needs_thin_space else " " * bool(text)) + part
    return text


def flatten_factors(node: SyntaxNode) -> list[SyntaxNode]:
    is_product = node.kind == "apply" and node.text == "*"
    return (
        [factor for operand in node.operands for factor in flatten_factors(operand)] if is_product else [node]
    )


def is_sum(node: SyntaxNode) -> bool:
    return node.kind == "apply" and node.text in ("+", "-")


def _is_quantity(latex: str) -> bool:
    """Return whether `latex` is a number with a sign, a power of ten or a unit."""
    return bool(re.match(r"-|\d.*(\\times|\\text)", latex))


def _add_parentheses(latex: str) -> str:
    return rf"\left({latex}\right)"
