"""The seeded order in which combinations of a clip's ranges are tried."""

import hashlib
import json
import math
from collections.abc import Iterator, Mapping

from mechanim.clip.vary.ranges import ValueRange


def count_combinations(ranges: Mapping[str, ValueRange]) -> int:
    return math.prod(len(value_range.values) for value_range in ranges.values())


def iterate_draws(ranges: Mapping[str, ValueRange], seed: int) -> Iterator[dict[str, str]]:
    """Yield each combination of `ranges` once, in an order that depends only on them and on `seed`.

    This is a lazy Fisher-Yates shuffle. It uses a hash, since `random` may change between Python releases.
    """
    names = sorted(ranges)
    lengths = [len(ranges[name].values) for name in names]
    total = count_combinations(ranges)
    swapped_indices: dict[int, int] = {}
    for position in range(total):
        digest = hashlib.shake_256(json.dumps([seed, names, lengths, position]).encode()).digest(128)
        target = position + int.from_bytes(digest) % (total - position)
        combination_index = swapped_indices.get(target, target)
        swapped_indices[target] = swapped_indices.get(position, position)
        values = {}
        for name, length in zip(names, lengths, strict=True):
            combination_index, value_index = divmod(combination_index, length)
            values[name] = ranges[name].values[value_index]
        yield {name: values[name] for name in ranges}
