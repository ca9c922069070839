"""Selection and ordering of a vote's values, so that neither position nor size identifies the right one."""

import math
from collections.abc import Sequence
from itertools import combinations
from random import Random
from typing import NamedTuple

WRONG_CHOICE_COUNT = 3
# Both limits are irrational as ratios, so that rounding error cannot decide a comparison.
_MIN_LOG_RATIO = 0.08  # of any two choices: 8.3%, four times a quiz's tolerance
_MAX_LOG_RATIO = 3.0  # of a wrong choice to the right one: a factor of 20
_MAX_CANDIDATE_COUNT = 10
_GENERIC_FACTORS = (1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 4 / 3, 3 / 2, 2, 3, 4)
_RANK_WEIGHTS = (4, 1, 1, 4)  # mistakes tend to lie on both sides of the right value, which this offsets
# Costs, in steps of a mistake's priority.
_GENERIC_COST = 20.0
_REPEATED_FEEDBACK_COST = 2.5
_RANK_COST = 1.4  # for each rank between the right choice's and the drawn one
_DISTANCE_COST = 0.3  # for each factor of e from the right value


class WrongAnswer(NamedTuple):
    value: float  # in SI units and radians
    feedback: str = ""  # in English, or "" if no mistake is known to give `value`
    priority: int = 0
    symbol_latex: str = ""  # for {symbol} in `feedback`


def select_choices(
    expected: float, unit: str, answers: Sequence[WrongAnswer], must_vary_rank: bool = False
) -> tuple[list[WrongAnswer], int]:
    """Return the choices of a vote on the nonzero value `expected`, and the index of the right one.

    `answers` are in order of priority. The result depends only on the arguments. With `must_vary_rank`,
    the right value's rank by size is uniformly random among at least two ranks.
    """
    named: list[WrongAnswer] = []
    for answer in answers:
        is_repeated = any(math.isclose(answer.value, other.value, rel_tol=1e-6) for other in named)
        if _is_plausible(answer.value, expected, unit) and not is_repeated:
            named.append(answer)
    del named[_MAX_CANDIDATE_COUNT:]
    # The irrational factor keeps a value such as 4.905 away from a rounding tie.
    random = Random(
        " ".join(f"{math.e * value:.3e}" for value in (expected, *(answer.value for answer in named)))
    )
    (rank,) = random.choices(range(WRONG_CHOICE_COUNT + 1), _RANK_WEIGHTS)
    generic = [WrongAnswer(expected * factor) for factor in _GENERIC_FACTORS]
    random.shuffle(generic)
    generic = [answer for answer in generic if _is_plausible(answer.value, expected, unit)]

    def compute_cost(group: Sequence[WrongAnswer]) -> float:
        feedback = [answer.feedback for answer in group if answer.feedback]
        distances = [abs(math.log(abs(answer.value / expected))) for answer in group if answer.feedback]
        cost = (
            _GENERIC_COST * (len(group) - len(feedback))
            + sum(answer.priority for answer in group)
            + _REPEATED_FEEDBACK_COST * (len(feedback) - len(set(feedback)))
            + _RANK_COST * abs(_compute_rank(group, expected) - rank)
            + _DISTANCE_COST * sum(distances)
        )
        return round(cost, 4)

    groups: Sequence[Sequence[WrongAnswer]] = [
        group
        for group in combinations([*named, *generic], WRONG_CHOICE_COUNT)
        if all(_is_separated(first.value, second.value) for first, second in combinations(group, 2))
    ]
    if must_vary_rank:
        groups = random.choice(_partition_by_rank(groups, expected))
    choices = list(min(groups, key=compute_cost))
    random.shuffle(choices)
    index = random.randrange(len(choices) + 1)
    choices.insert(index, WrongAnswer(expected))
    return choices, index


def _compute_rank(group: Sequence[WrongAnswer], expected: float) -> int:
    return sum(answer.value < expected for answer in group)


def _partition_by_rank(
    groups: Sequence[Sequence[WrongAnswer]], expected: float
) -> list[list[Sequence[WrongAnswer]]]:
    """Return `groups` by rank, with the fewest generic choices that allow two ranks of `expected`."""
    partitions: dict[int, list[Sequence[WrongAnswer]]] = {}
    for generic_count in range(WRONG_CHOICE_COUNT + 1):
        for group in groups:
            if sum(not answer.feedback for answer in group) == generic_count:
                partitions.setdefault(_compute_rank(group, expected), []).append(group)
        if len(partitions) > 1:
            break
    return [partitions[rank] for rank in sorted(partitions)]


def _is_separated(first: float, second: float) -> bool:
    return first * second < 0 or abs(math.log(first / second)) > _MIN_LOG_RATIO


def _is_plausible(value: float, expected: float, unit: str) -> bool:
    """Return whether `value` is near enough to `expected` to be believed, and yet clearly different."""
    if not value or abs(math.log(abs(value / expected))) > _MAX_LOG_RATIO:
        return False
    is_wrong_quadrant = unit == "rad" and abs(expected) < math.pi / 2 < abs(value) * (1 + 1e-6)
    return _is_separated(value, expected) and not is_wrong_quadrant
