"""The formula parser.

Each number and name is replaced with a placeholder, and Python's parser then handles parentheses and
precedence. The text is never executed as Python.
"""

import ast
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from mechanim_physics.errors import DiagnosticCode, InputError, format_suggestion, quote_value
from mechanim_physics.schema.number_parser import normalize_typography
from mechanim_physics.schema.units.conversion import convert_unit_to_si
from mechanim_physics.schema.units.syntax import UNIT_NAME

MAX_FORMULA_LENGTH, MAX_TOKENS, MAX_NESTING_DEPTH = 500, 150, 20
FUNCTION_NAMES = ("sqrt", "abs", "exp", "ln", "sin", "cos", "tan", "asin", "acos", "atan")
NAME_PATTERN = r"[^\W\d]\w*(?:\.\w+)*"
COMPARISON_PATTERN = re.compile(r"(<=|>=|==|[=<>])")
_OPERATOR_TRANSLATION = str.maketrans({"×": "*", "·": "*", "÷": "/", "≤": "<=", "≥": ">="})
_TOKEN_PATTERN = re.compile(
    rf" *(?:(?P<number>(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?)"
    rf"|(?P<name>{NAME_PATTERN})|(?P<sign>\*\*|[-+*/^()]))"
)
_UNIT_FACTOR_PATTERN = re.compile(
    rf"(?P<name>r/(?:min|sec|s)|{UNIT_NAME})(?:\^(?:-?[1-4]|\(-?[1-4]\))|[23])?(?![\w.(])"
)
# Unambiguous forms of scientific notation: 2 x 10^3, and 2 × 10-3 as copied from a PDF.
_PASTED_POWER_OF_TEN = re.compile(
    r"(?<![\w.,^])([0-9]+(?:[.,][0-9]+)?) ?(?:[xX] ?10\^|[×xX·] ?10(?=-))(-?[0-9]{1,3})(?![0-9.,^])"
)
# Before a unit, the power of ten belongs to the number, or the unit would be in the exponent.
_POWER_OF_TEN = re.compile(
    r" *(?P<number>(?:(?P<mantissa>[0-9]+(?:[.,][0-9]+)?) ?\* ?)?10\^"
    r"(?P<bracket>\()?(?P<exponent>[-+]?[0-9]{1,3})(?(bracket)\)))"
)
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}

NodeKind = Literal["number", "name", "apply", "sign"]
NameCategory = Literal["given", "find", "key", "other", ""]  # where a name is defined; "" if nowhere


class SyntaxNode(NamedTuple):
    """A token or a subtree of a formula. `start` and `end` are offsets in the normalized text."""

    kind: NodeKind
    text: str  # the digits, the name, or the operator or function
    start: int
    end: int
    operands: tuple[SyntaxNode, ...] = ()
    unit: str = ""

    def collect_leaves(self) -> list[SyntaxNode]:
        return (
            [leaf for operand in self.operands for leaf in operand.collect_leaves()]
            if self.operands
            else [self]
        )


def normalize_formula(text: str) -> str:
    """Return `text` with ASCII operators. All offsets in a formula refer to this normalized text."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError.at(
            "", f"a formula may have at most {MAX_FORMULA_LENGTH} characters, not {len(text)}."
        )
    return _PASTED_POWER_OF_TEN.sub(r"\1e\2", normalize_typography(text)).translate(_OPERATOR_TRANSLATION)


def make_formula_error(
    text: str, start: int, end: int, message: str, code: DiagnosticCode = DiagnosticCode.INVALID_INPUT
) -> InputError:
    """Return an error with `message`, the formula `text`, and carets under `text[start:end]`."""
    return InputError.at("", f"{message}\n    {text}\n    {' ' * start}{'^' * max(end - start, 1)}", code)


def parse_formula(
    text: str, get_name_category: Callable[[str], NameCategory], start: int = 0, end: int | None = None
) -> SyntaxNode:
    """Return the syntax tree of `text[start:end]`, where `text` is normalized.

    `get_name_category` distinguishes a defined name from a unit after a number.
    """
    tokens = _tokenize_formula(text, get_name_category, start, len(text) if end is None else end)
    _check_token_order(text, tokens, start)
    # Each token is on its own line, so that an AST node's line numbers index `tokens`.
    lines = [{"^": "**"}.get(token.text, token.text) if token.kind == "sign" else "x" for token in tokens]
    return _build_syntax_tree(ast.parse("(" + "\n".join(lines) + ")", mode="eval").body, tokens)


def _tokenize_formula(
    text: str, get_name_category: Callable[[str], NameCategory], offset: int, end: int
) -> list[SyntaxNode]:
    tokens: list[SyntaxNode] = []
    while text[offset:end].strip():
        if power := _POWER_OF_TEN.match(text, offset, end):
            unit, unit_end = _scan_unit_suffix(text[:end], power.end(), get_name_category)
            if unit:
                digits = f"{power['mantissa'] or 1}e{power['exponent']}"
                tokens.append(SyntaxNode("number", digits, power.start("number"), unit_end, unit=unit))
                offset = unit_end
                continue
        match = _TOKEN_PATTERN.match(text, offset, end)
        if match is None:
            offset += text[offset] == " "
            raise make_formula_error(
                text, offset, offset + 1, f"{quote_value(text[offset])} has no meaning in a formula."
            )
        kind: NodeKind = "number" if match["number"] else "name" if match["name"] else "sign"
        offset = match.end()
        unit = ""
        if kind == "number":
            unit, offset = _scan_unit_suffix(text[:end], offset, get_name_category)
        token_text = match[kind].replace("**", "^")
        tokens.append(SyntaxNode(kind, token_text, match.start(kind), offset, unit=unit))
    if len(tokens) > MAX_TOKENS:
        raise InputError.at(
            "", f"a formula may have at most {MAX_TOKENS} numbers, names and signs, not {len(tokens)}."
        )
    return tokens


def _scan_unit_suffix(
    text: str, number_end: int, get_name_category: Callable[[str], NameCategory]
) -> tuple[str, int]:
    """Return the unit that follows the number ending at offset `number_end`, and the unit's end offset."""
    start = number_end + text.startswith(" ", number_end)
    end = offset = start
    while match := _UNIT_FACTOR_PATTERN.match(text, offset):
        category = get_name_category(match["name"].removeprefix("r/"))
        separator = text[offset - 1] if offset > start else ""
        is_factor = category in ("given", "find") and text[offset - 1] == "*"
        is_subtrahend = category and separator == "-"
        if category == "other" or is_factor or is_subtrahend or not convert_unit_to_si(match[0]):
            break
        if category == "given":
            raise make_formula_error(
                text,
                *match.span("name"),
                f"{match['name']} is both a unit and a given. For the given, put * before it, or a space "
                "after the /. For the unit, spell it out.",
            )
        end = match.end()
        if not text.startswith(("/", "*", "-", " "), end):
            break
        offset = end + 1
    return (text[start:end], end) if end > start else ("", number_end)


def _check_token_order(text: str, tokens: list[SyntaxNode], start: int) -> None:
    """Raise InputError for each sequence of `tokens` that Python's parser would reject or misinterpret."""
    open_brackets: list[SyntaxNode] = []
    previous = SyntaxNode("sign", "(", start, start)
    for token in [*tokens, None]:
        ends_operand = previous.kind != "sign" or previous.text == ")"
        if token is None:
            if not ends_operand:
                raise make_formula_error(
                    text, previous.end, previous.end, "a number or a name is missing here."
                )
            break
        starts_operand = token.kind != "sign" or token.text == "("
        if token.text == "(" and previous.kind == "name" and previous.text in FUNCTION_NAMES:
            pass
        elif previous.text in FUNCTION_NAMES and starts_operand:
            raise make_formula_error(
                text, previous.start, token.end, f"{previous.text} needs brackets: {previous.text}(...)."
            )
        elif ends_operand and starts_operand:
            raise make_formula_error(
                text, previous.start, token.end, _describe_missing_operator(previous, token)
            )
        elif not ends_operand and not starts_operand and token.text not in "+-":
            raise make_formula_error(
                text, token.start, token.end, "a number or a name is missing before this."
            )
        if token.text == "(":
            open_brackets.append(token)
        elif token.text == ")" and not (open_brackets and open_brackets.pop()):
            raise make_formula_error(text, token.start, token.end, "this bracket was never opened.")
        if len(open_brackets) > MAX_NESTING_DEPTH:
            raise make_formula_error(
                text, token.start, token.end, f"brackets may be at most {MAX_NESTING_DEPTH} deep."
            )
        previous = token
    for token in open_brackets:
        raise make_formula_error(text, token.start, token.end, "this bracket is never closed.")


def _describe_missing_operator(previous: SyntaxNode, token: SyntaxNode) -> str:
    if previous.kind == "name" and token.text == "(" and len(previous.text) > 2:
        hint = format_suggestion({"log": "ln"}.get(previous.text, previous.text), FUNCTION_NAMES)
        return f"{previous.text} is not a function. To multiply, put * after it. {hint}"
    unit = " A unit follows its number." if token.kind == "name" else ""
    return f"to multiply, put * between these.{unit}"


def _build_syntax_tree(node: ast.expr, tokens: list[SyntaxNode]) -> SyntaxNode:
    first = tokens[node.lineno - 1]
    last = tokens[(node.end_lineno or 0) - 1]
    match node:
        case ast.BinOp(left, operator, right):
            name, operands = _OPERATORS[type(operator)], [left, right]
        case ast.UnaryOp(ast.UAdd(), operand):
            return _build_syntax_tree(operand, tokens)
        case ast.UnaryOp(_, operand):
            name, operands = "negative", [operand]
        case ast.Call(_, operands):
            name = first.text
        case _:
            return first
    return SyntaxNode(
        "apply", name, first.start, last.end, tuple(_build_syntax_tree(child, tokens) for child in operands)
    )
