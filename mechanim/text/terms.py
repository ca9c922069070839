"""Splitting of an equation in LaTeX into its terms, factors and tokens."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

_OPERATOR_PATTERN = re.compile(" [-+=<>≈] ")
_TOKEN_PATTERN = re.compile(rf"\\[A-Za-z]+|\\.|{_OPERATOR_PATTERN.pattern}|[{{}}]")
_DEPTH_CHANGES = {"{": 1, r"\left": 1, "}": -1, r"\right": -1}
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_ARGUMENT = rf"(?:{_GROUP}|\\[A-Za-z]+|\w)"
_GREEK_LETTER = (
    r"\\(?:var)?(?i:alpha|beta|gamma|delta|epsilon|eta|theta|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|phi|psi"
    r"|omega|ell)(?![A-Za-z])"
)
_SYMBOL_BASE = (
    rf"\\(?:text|mathrm|vec|bar|d?dot|hat|overline)(?![a-z]) ?{_ARGUMENT}|{_GROUP}(?=_)"
    rf"|{_GREEK_LETTER}|[^\W\d_]"
)
_MATH_TOKEN_PATTERN = re.compile(
    rf"(?P<symbol>(?:\\Delta )?(?:{_SYMBOL_BASE})'*(?:_{_ARGUMENT})?'*)(?:\^{_ARGUMENT})?"
    rf"|(?P<number>\d(?:[\d.]|\{{,\}}|\\,(?=\d))*(?:\\times 10\^{_GROUP})?"
    rf"(?:\\;\\text{_GROUP}|\\text\{{°\}})?)"
    rf"|(?P<function>\\(?:sin|cos|tan|ln)h?)(?:\^{_ARGUMENT})?"
    rf"|[_^]{_ARGUMENT}|\\[A-Za-z]+|\\."
)


def split_terms(latex: str) -> list[str]:
    """Return the terms outside all groups at even indices, and the operators between them at odd ones."""
    parts, start, depth = [], 0, 0
    for token in _TOKEN_PATTERN.finditer(latex):
        depth += _DEPTH_CHANGES.get(token[0], 0)
        if not depth and _OPERATOR_PATTERN.fullmatch(token[0]):
            parts += [latex[start : token.start()], token[0].strip()]
            start = token.end()
    return [*parts, latex[start:]]


class MathToken(NamedTuple):
    """A symbol with its scripts, a number with its unit, or a function's name."""

    kind: str  # "symbol", "number" or "function"
    key: str  # its LaTeX with no superscript, brace or space
    start: int
    end: int


def normalize_latex(latex: str) -> str:
    """Return `latex` with no brace or space, so that v_0 and v_{0} compare equal."""
    return re.sub(r"\\[,;]|[{} ]", "", latex)


@cache
def list_tokens(latex: str) -> tuple[MathToken, ...]:
    """Return the tokens of a generated formula. Operators, delimiters and exponents are not tokens."""
    return tuple(
        MathToken(match.lastgroup, normalize_latex(match[match.lastgroup]), *match.span())
        for match in _MATH_TOKEN_PATTERN.finditer(latex)
        if match.lastgroup
    )


def apply_token_colors(latex: str, colors: Sequence[str]) -> str:
    """Return `latex` with each token in its #RRGGBB color. An empty color leaves its token unchanged."""
    for token, color in reversed(list(zip(list_tokens(latex), colors, strict=True))):
        if color:
            content = latex[token.start : token.end]
            latex = rf"{latex[: token.start]}{{\textcolor{{{color}}}{{{content}}}}}{latex[token.end :]}"
    return latex


def split_factors(latex: str) -> list[str]:
    """Return the parts of the product `latex` between the spaces that are outside all groups and tokens."""
    tokens = list_tokens(latex)
    protected = {index for token in tokens for index in range(token.start, token.end)}
    protected |= {token.end for token in tokens if token.kind == "function"}
    parts, start, depth = [], 0, 0
    for match in re.finditer(r"\\[A-Za-z]+|\\.|[{} ]", latex):
        depth += _DEPTH_CHANGES.get(match[0], 0)
        if not depth and match[0] in (" ", r"\,") and match.start() not in protected:
            parts.append(latex[start : match.start()])
            start = match.end()
    return [part for part in (*parts, latex[start:]) if part]
