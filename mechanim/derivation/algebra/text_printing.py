"""Conversion of a syntax tree to one line of Unicode, with only the parentheses that a reader needs."""

import re

from mechanim.text.equations import LeafFormatter, flatten_factors, has_angle_operands, is_sum
from mechanim.text.latex import convert_latex_to_text
from mechanim_physics.expressions.parser import SyntaxNode

_VULGAR_FRACTIONS = {"1/2": "½", "1/3": "⅓", "2/3": "⅔", "1/4": "¼", "3/4": "¾", "2/5": "⅖"}
_SUPERSCRIPT_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_PREFIX_FUNCTIONS = ("sin", "cos", "tan", "ln")  # which need no parentheses around a symbol


def remove_subscript_parentheses(text: str) -> str:
    return re.sub(r"_\((\w+)\)", r"_\1", text)


def normalize_reason_text(text: str) -> str:
    """Return a reason's plain `text` with spaces around − and +, and no parentheses around a lone L/2."""
    text = re.sub(r"(?<=[\w°)])([+−])(?=[\w(])", r" \1 ", remove_subscript_parentheses(text))
    return re.sub(r"(?<= )\((\w+/\d+)\)(?=[ .,])", r"\1", text)


def convert_symbol_to_text(latex: str) -> str:
    return remove_subscript_parentheses(convert_latex_to_text(latex))


def convert_template_to_text(latex: str) -> str:
    """Return the text of an equation that has no syntax tree, such as one with a derivative."""
    text = re.sub(r"\(\((d\w+)\)/\((d\w+)\)\)", r"\1/\2", convert_symbol_to_text(latex))
    text = re.sub(r"\(\((d\w)\)/(\w|\([^()]*\))\)", r"\1/\2", text)
    text = re.sub(r"(?<=[^\s(=])([+−])", r" \1 ", text)
    return " ".join(re.sub(r"(?<=\w) (?=\([tx]\))", "", text).split())


def format_expression_text(node: SyntaxNode, format_leaf: LeafFormatter, is_angle: bool = False) -> str:
    """Return the text of `node`. The parameters are those of `format_expression_latex`."""
    if not node.operands:
        return format_leaf(node, is_angle)
    operands = flatten_factors(node) if node.text == "*" else node.operands
    has_angles = has_angle_operands(node, is_angle)
    parts = [format_expression_text(operand, format_leaf, has_angles) for operand in operands]
    first, last = parts[0], parts[-1]
    match node.text:
        case "+":
            return f"{first} + {_group(last, last.startswith('−'))}"
        case "-" | "negative":
            subtrahend = _group(last, is_sum(operands[-1]) or last.startswith("−"))
            return f"{first} − {subtrahend}" if node.text == "-" else f"−{subtrahend}"
        case "*":
            product = " ".join(
                _group(part, _is_grouped_factor(operand, part, index))
                for index, (operand, part) in enumerate(zip(operands, parts, strict=True))
            )
            return re.sub(r"(?<=\d) π", "π", product)
        case "/":
            numerator = _group(first, is_sum(operands[0]) or _is_quantity(operands[0], first))
            is_compound = operands[1].text in ("+", "-", "*", "/", "negative")
            denominator = _group(last, is_compound or _is_quantity(operands[1], last))
            text = f"{numerator}{' / ' if ' ' in first + last else '/'}{denominator}"
            return _VULGAR_FRACTIONS.get(text, text)
        case "^":
            exponent = last.translate(_SUPERSCRIPT_DIGITS) if last.isdecimal() else f"^({last})"
            if operands[0].operands and operands[0].text in _PREFIX_FUNCTIONS:
                return first.replace(operands[0].text, operands[0].text + exponent, 1)
            return _group(first, bool(operands[0].operands) or _is_quantity(operands[0], first)) + exponent
        case "sqrt":
            return "√" + _group(first, len(first) > 1)
        case "exp":
            return f"e^({first})"
    if node.text not in _PREFIX_FUNCTIONS:
        return f"{node.text[1:]}⁻¹({first})"
    return f"{node.text}({first})" if operands[0].operands else f"{node.text} {first}"


def _is_grouped_factor(factor: SyntaxNode, text: str, index: int) -> bool:
    is_quotient = factor.text == "/" and len(text) > 1
    is_later_number = index > 0 and not factor.operands and text[0].isdecimal()
    return is_sum(factor) or is_quotient or is_later_number or _is_quantity(factor, text)


def _is_quantity(node: SyntaxNode, text: str) -> bool:
    """Return whether `node` is a leaf whose `text` has a sign, or digits and a unit."""
    return not node.operands and bool(re.match(r"−|\d.*[\u00a0×°]", text))


def _group(text: str, is_grouped: bool) -> str:
    return f"({text})" if is_grouped else text
