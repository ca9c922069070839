"""Symbols, and their allocation so that different quantities never share one."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from mechanim.text.caption import Caption
from mechanim.text.latex import format_symbol_latex
from mechanim.text.templates import TextSpan

# By default symbol and unit, the symbol to use if a quantity with another unit has the default.
_ALTERNATIVE_SYMBOLS = {
    ("$R$", "N"): "H",
    ("$R$", "m"): "r",
    ("$r$", "m"): "R",
    ("$L$", "m"): r"\ell",
    ("$T$", "N"): "F_T",
    ("$N$", "N"): "F_N",
    ("$D$", "N"): "F_D",
    ("$P$", "N"): "F_c",
    ("$W$", "N"): "w",
}


class Symbol(NamedTuple):
    caption: Caption
    color: str  # "" for the color of ordinary text
    spoken_name: str  # in English, such as "the mass of the crate"


@dataclass(eq=False)
class SymbolRequest:
    """One quantity that needs a symbol. Equal quantities that share a symbol are one request."""

    identifiers: list[Hashable]  # under which the symbol is looked up
    default: Symbol  # without a subscript
    unit: str  # canonical
    subscript: str = ""  # LaTeX; tried before numbers if the default is ambiguous
    needs_subscript: bool = False  # even if no other request has the same default
    is_minor: bool = False  # whether it is rarely shown, and so takes a symbol that the others leave
    name: str = ""  # of the given, find or part that names the quantity
    related_names: set[str] = field(default_factory=set)  # givens and finds that are values of the quantity


def with_latex(caption: Caption, latex: str) -> Caption:
    return caption._replace(runs=(TextSpan(latex, True),), masked_runs=())


def is_symbol_name(name: str) -> bool:
    """Return whether `name` is typeset as one letter with an optional subscript, as m1 and mu_k are."""
    return not format_symbol_latex(name).startswith(r"\text")


def add_subscript(symbol: Caption, subscript: str) -> Caption:
    """Return `symbol` with `subscript` appended: T becomes T₁, f_k becomes f_k1, and mg becomes m₁g."""
    if len(symbol.runs) != 1 or not symbol.runs[0].is_math:
        return symbol.with_suffix(f" {_strip_markup(subscript)}") if symbol.runs else symbol
    text = symbol.runs[0].text
    if match := re.fullmatch(r"(.*?)_(?:\{(.*)\}|(\w|\\\w+(?:\{.*\})?))", text):
        previous = match[2] or match[3]
        has_word = re.search(r"\\(text|mathrm)|^\\", previous) or subscript.startswith(r"\text")
        separator = "," if has_word or (previous[-1].isdigit() and subscript[0].isdigit()) else ""
        combined = f"{previous}{separator}{subscript}"
        if re.fullmatch(r"0,[1-9]|[1-9],0", combined):  # a numbered body's initial value, as in v_1i
            combined = f"{combined.strip('0,')}i"
        text = f"{match[1]}_{{{combined}}}"
    else:
        text = f"m_{{{subscript}}}g" if text == "mg" else f"{text}_{{{subscript}}}"
    return symbol._replace(runs=(TextSpan(text, True, symbol.runs[0].color),))


def _strip_markup(latex: str) -> str:
    return re.sub(r"\\text|\\mathrm|[{}$]", "", latex)


def allocate_symbols(
    requests: Sequence[SymbolRequest], reserved_units: Mapping[str, str], shareable_names: set[str]
) -> dict[Hashable, Symbol]:
    """Return the symbol of each identifier of `requests`. Earlier requests have priority.

    `reserved_units` has the canonical unit of each given and find. A request gets the symbol of one only if
    it is in its `related_names`, or if it is in `shareable_names` and has the same unit.
    """
    reserved_names = {_strip_markup(format_symbol_latex(name)): name for name in reserved_units}
    captions = {
        request: with_latex(request.default.caption, format_symbol_latex(request.name))
        for request in requests
        if request.name
    }
    used_symbols = {_strip_markup(caption.text) for caption in captions.values()}
    units_by_default = {symbol: reserved_units[name] for symbol, name in reserved_names.items()}
    defaults = {}
    for request in sorted(requests, key=lambda request: request.is_minor):
        default = request.default.caption
        if units_by_default.setdefault(_strip_markup(default.text), request.unit) != request.unit and (
            alternative := _ALTERNATIVE_SYMBOLS.get((default.text, request.unit))
        ):
            default = with_latex(default, alternative)
        defaults[request] = default

    def is_available(caption: Caption, request: SymbolRequest) -> bool:
        text = _strip_markup(caption.text)
        name = reserved_names.get(text)
        return not caption.runs or (
            text not in used_symbols
            and (
                name is None
                or name in request.related_names
                or (name in shareable_names and reserved_units[name] == request.unit)
            )
        )

    def generate_candidates(request: SymbolRequest) -> Iterator[Caption]:
        default = defaults[request]
        # A quantity that the file names with another letter is no rival.
        rivals = [
            other
            for other in requests
            if other is not request
            and other.unit == request.unit
            and defaults[other].text == default.text
            and not (other.needs_subscript or other.is_minor)
            and (not other.name or captions[other].text.startswith(default.text[:-1]))
        ]
        has_priority = units_by_default.get(_strip_markup(default.text), request.unit) == request.unit
        if has_priority and not (rivals or request.needs_subscript):
            yield default
        is_unique = all(other.name or other.subscript != request.subscript for other in rivals)
        if request.subscript and (is_unique or request.needs_subscript):
            yield add_subscript(default, request.subscript)
            if request.needs_subscript:  # another number would denote another body or stage
                yield add_subscript(default, rf"{request.subscript}\ast")
        yield from (add_subscript(default, str(number)) for number in count(1))

    for request in sorted(requests, key=lambda request: (request.is_minor, not request.subscript)):
        if request not in captions:
            captions[request] = next(
                caption for caption in generate_candidates(request) if is_available(caption, request)
            )
            used_symbols.add(_strip_markup(captions[request].text))
    return {
        identifier: request.default._replace(caption=captions[request])
        for request in requests
        for identifier in request.identifiers
    }
