"""Abbreviation of a derivation that repeats an earlier answer's equations for another body."""

from collections import Counter
from collections.abc import Hashable, Sequence

import sympy

from mechanim.derivation.algebra.elimination import Line
from mechanim.derivation.result import Phrase
from mechanim.derivation.sampling.variables import VariablePool

_MIN_STEP_COUNT = 3  # of an elimination that is abbreviated
_REASON = Phrase("{body}, by the same steps")
_INERTIA_REASON = Phrase("{body}, by the same steps with {sources}")


class RepetitionDetector:
    def __init__(self, pool: VariablePool) -> None:
        self._pool = pool
        self._signatures: set[Hashable] = set()  # of the equations of each earlier answer

    def abbreviate_steps(self, starts: Sequence[Line], steps: Sequence[Line]) -> list[Line] | None:
        """Return the moments of inertia and the result if `starts` repeats an earlier set, or else None."""
        inertias = [line for line in starts if line.principle == "moment_of_inertia"]
        bodies = {str(line.arguments["body"]) for line in starts if "body" in line.arguments}
        if len(steps) < _MIN_STEP_COUNT or self._pool.list_unknowns(steps[-1].right):
            return None
        result = steps[-1]
        laws = [(line.template, line.left, line.right) for line in starts if line not in inertias]
        signature = self._build_signature([*laws, ("", result.left, sympy.Integer(0))])
        is_repeated = signature in self._signatures
        self._signatures.add(signature)
        if not is_repeated or len({body.lower() for body in bodies}) != 1:
            return None
        result.template = (_INERTIA_REASON if inertias else _REASON).template
        result.arguments = {"body": min(bodies), "sources": inertias} if inertias else {"body": min(bodies)}
        return [*inertias, result]

    def _build_signature(self, equations: Sequence[tuple[str, sympy.Expr, sympy.Expr]]) -> Hashable:
        """Return `equations` with each symbol renamed by its unit and its index among those of that unit."""
        names: dict[sympy.Symbol, sympy.Symbol] = {}
        counts: Counter[str] = Counter()
        for _, left, right in equations:
            for symbol in sorted((left.free_symbols | right.free_symbols) - names.keys(), key=str):
                unit = self._pool.variables[symbol].unit
                counts[unit] += 1
                names[symbol] = sympy.Symbol(f"{unit} {counts[unit]}")
        return tuple(
            (reason, left.xreplace(names), right.xreplace(names)) for reason, left, right in equations
        )
