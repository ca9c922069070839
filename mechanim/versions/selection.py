"""Selection of a problem's versions from its solved draws, in the order of the draws."""

import math
import re
from collections import Counter, deque
from collections.abc import Mapping
from itertools import islice

from mechanim.runtime.error_reporting import Failure
from mechanim.versions.draws import count_combinations, iterate_draws
from mechanim.versions.typed_numbers import TypedNumbers
from mechanim.versions.version import Version
from mechanim_physics import InputError

MAX_CONSECUTIVE_DROPS = 200
_PROBE_COUNT = 8  # valid draws, over which an answer that does not change counts as constant
_MAX_CONSTANT_DRAWS = 30  # valid draws with identical answers, after which the search stops
_CONSTANT_TOLERANCE = 1e-6  # relative
# Round numbers often differ by exactly the tolerance, where rounding error would decide.
_TOLERANCE_MARGIN = 1.0001

Outcome = Version | Failure


class TooFewVersionsError(InputError):
    pass


class VersionSelector:
    """Accepts draws until it has `count`. The result does not depend on how the draws are batched."""

    def __init__(self, original: Version, count: int, seed: int) -> None:
        self.versions: list[Version] = []
        self._clip = original.clip
        self._count = count
        self._draws = iterate_draws(self._clip.ranges, seed)
        self._typed_numbers = TypedNumbers(original)
        self._pending = deque[tuple[Mapping[str, str], Outcome]]()
        self._remaining_count = count_combinations(self._clip.ranges)
        self._answer_values: list[list[float]] = []  # of every valid draw
        self._needs_probe = len(original.answers) > 1 and count > 1
        self._drop_counts = Counter[str]()  # by cause
        self._drop_examples: dict[str, str] = {}
        self._consecutive_drop_count = 0

    def take_draws(self) -> list[dict[str, str]]:
        """Return the draws to solve next, or none if there are `count` versions."""
        missing_count = self._count - len(self.versions)
        if missing_count and not self._remaining_count:
            raise self._make_shortage_error()
        batch_size = missing_count and max(missing_count, self._consecutive_drop_count // 4, 2)
        return list(islice(self._draws, batch_size))

    def add_outcome(self, values: Mapping[str, str], outcome: Outcome) -> None:
        """Record the `outcome` of the next draw, whose varied values are `values`."""
        self._remaining_count -= 1
        self._pending.append((values, outcome))
        if isinstance(outcome, Version):
            self._answer_values.append([answer.value for answer in outcome.answers])
        is_probing = self._needs_probe and len(self._answer_values) < _PROBE_COUNT
        if is_probing and self._remaining_count and len(self._pending) < MAX_CONSECUTIVE_DROPS:
            return
        while self._pending and len(self.versions) < self._count:
            self._judge_draw(*self._pending.popleft())

    def _judge_draw(self, values: Mapping[str, str], outcome: Outcome) -> None:
        if isinstance(outcome, Version):
            self._typed_numbers.check_version(outcome)
        if isinstance(outcome, Failure):
            diagnostic = outcome.diagnostics[0]
            condition = re.match(r'"[^"]*"', diagnostic.message) if "assume" in diagnostic.key else None
            cause = f"{diagnostic.key} {condition[0]}" if condition else diagnostic.key or "the solve"
            self._drop_draw(cause, f"For example, with {format_values(values)}: {diagnostic}")
        elif name := self._find_close_answer(outcome):
            self._drop_draw(
                f"an answer {name} within {100 * self._clip.answer_tolerance:g}% of another version's",
                f"Widen the ranges that {name} depends on, or lower answer_tolerance.",
            )
        else:
            self.versions.append(outcome)
            self._consecutive_drop_count = 0

    def _list_varying_indices(self, draw_count: int) -> list[int]:
        """Return the indices of the answers that change within the first `draw_count` valid draws."""
        return [
            index
            for index, column in enumerate(zip(*self._answer_values[:draw_count], strict=True))
            if not math.isclose(min(column), max(column), rel_tol=_CONSTANT_TOLERANCE)
        ]

    def _find_close_answer(self, candidate: Version) -> str | None:
        """Return the name of an answer that is too close to an accepted version's.

        Constant answers are exempt, unless all are constant.
        """
        tolerance = self._clip.answer_tolerance * _TOLERANCE_MARGIN
        for index in self._list_varying_indices(_PROBE_COUNT) or range(len(candidate.answers)):
            answer = candidate.answers[index]
            for version in self.versions:
                if math.isclose(answer.value, version.answers[index].value, rel_tol=tolerance):
                    return answer.name or "of the solution"
        return None

    def _drop_draw(self, cause: str, example: str) -> None:
        self._drop_counts[cause] += 1
        self._drop_examples.setdefault(cause, example)
        self._consecutive_drop_count += 1
        if self._consecutive_drop_count >= MAX_CONSECUTIVE_DROPS or self._is_constant(_MAX_CONSTANT_DRAWS):
            raise self._make_shortage_error()

    def _is_constant(self, min_draw_count: int) -> bool:
        """Return whether there are `min_draw_count` valid draws, and all have the same answers."""
        draw_count = len(self._answer_values)
        return draw_count >= min_draw_count and not self._list_varying_indices(draw_count)

    def _make_shortage_error(self) -> InputError:
        key = format_vary_key(self._clip.ranges)
        if self._is_constant(2) and (answers := self.versions[0].answers):
            results = " and ".join(f"{answer.name or 'the answer'} is {answer.text}" for answer in answers)
            return TooFewVersionsError.at(
                key,
                f"{results} in every version, so it does not depend on {' or '.join(self._clip.ranges)}. "
                "Vary a value that changes the answer, or remove [vary].",
            )
        cause, drop_count = self._drop_counts.most_common(1)[0]
        draw_count = self._drop_counts.total() + len(self.versions)
        return TooFewVersionsError.at(
            key,
            f"{draw_count} draws gave {len(self.versions)} valid versions, and {self._count} are needed. "
            f"Most were dropped by {cause} ({drop_count} draws). {self._drop_examples[cause]}",
        )


def format_vary_key(ranges: Mapping[str, object]) -> str:
    """Return the diagnostic key for an error that concerns all of `ranges`."""
    return ", ".join(f"vary.{name}" for name in ranges)


def format_values(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())
