"""The symbols and the terms of an equation in LaTeX."""

import re

_SUBSCRIPT = r"(?:_(?:\{(?:[^{}]|\{[^{}]*\})*\}|\\[A-Za-z]+(?:\{[^{}]*\})?|\w))?"
_TOKEN_PATTERN = re.compile(
    r"\\(?:[td]?frac|left|right|sqrt|cdot)(?![A-Za-z])"
    rf"|(?P<symbol>(?:\\(?:text|mathrm)\{{[^{{}}]*\}}|\\[A-Za-z]+|[A-Za-z]){_SUBSCRIPT}'*)"
)
_TRIGONOMETRIC_PATTERN = re.compile(rf"\\(sin|cos)(?:\\,|\s)*(\\?[A-Za-z]+{_SUBSCRIPT})")
_SPACE_PATTERN = re.compile(r"^(?:\\,|\s)+|(?:\\,|\s)+$")


def _find_symbol_matches(latex: str) -> list[re.Match[str]]:
    return [match for match in _TOKEN_PATTERN.finditer(latex) if match["symbol"]]


def list_symbols(latex: str) -> list[str]:
    """Return the symbols and function names of `latex` in order, without braces: m_1, g, \\sin, \\theta."""
    return [re.sub(r"[{}\s]", "", match[0]) for match in _find_symbol_matches(latex)]


def find_symbol_latex(latex: str, letter: str) -> str:
    """Return the first symbol of `latex` that is `letter` with any subscript, or ""."""
    return next(
        (match[0] for match in _find_symbol_matches(latex) if match[0].partition("_")[0] == letter), ""
    )


def find_term_sign(sum_latex: str, factor_latex: str) -> int:
    """Return the sign of the first term of `sum_latex` that has the symbols of `factor_latex`, or 0."""
    terms = (term for term in _split_signed_terms(sum_latex) if contains_symbols(term, factor_latex))
    return next((-1 if term.startswith("-") else 1 for term in terms), 0)


def contains_symbols(latex: str, part_latex: str) -> bool:
    """Return whether `part_latex` has a symbol, and `latex` has all of its symbols."""
    return bool(symbols := set(list_symbols(part_latex))) and symbols <= set(list_symbols(latex))


def split_terms(latex: str) -> list[str]:
    """Return the unsigned terms of the sum `latex`."""
    return [term.lstrip("+- ") for term in _split_signed_terms(latex)]


def _split_signed_terms(latex: str) -> list[str]:
    terms, depth = [""], 0
    for character in latex:
        depth += (character in "({") - (character in ")}")
        if character in "+-" and not depth:
            terms.append("")
        terms[-1] += character
    return [term.strip() for term in terms if term.strip()]


def list_cofactors(sum_latex: str, factor_latex: str) -> list[str]:
    """Return what remains of each term of `sum_latex` that has the factor `factor_latex`."""
    factor = list_symbols(factor_latex)
    cofactors = []
    for term in split_terms(sum_latex) if factor else ():
        matches, symbols = _find_symbol_matches(term), list_symbols(term)
        for index in range(len(symbols)):
            if symbols[index : index + len(factor)] == factor:
                parts = term[: matches[index].start()], term[matches[index + len(factor) - 1].end() :]
                cofactor = " ".join(_SPACE_PATTERN.sub("", part) for part in parts).strip()
                cofactors.append(re.sub(r"^\\left\(([^()]*)\\right\)$", r"\1", cofactor))
                break
    return cofactors


def find_trigonometric_factor(latex: str) -> tuple[str, str] | None:
    """Return "sin" or "cos" and its angle, if `latex` is that function times at most a number."""
    match = _TRIGONOMETRIC_PATTERN.search(latex)
    return (match[1], match[2]) if match and len(list_symbols(latex)) == 2 else None
