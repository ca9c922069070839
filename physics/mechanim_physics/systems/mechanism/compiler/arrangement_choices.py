"""The discrete choices of a layout, such as the side of an anchor or the order of bodies on a surface."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, product


@dataclass(frozen=True)
class Arrangement:
    """One option index for each choice. Index 0 follows the order of `ends` and of the file's lines."""

    option_indices: Mapping[str, int] = field(default_factory=dict)  # by choice key; 0 if absent
    # By choice key, in the order in which the compiler offers them. All alternatives share this record.
    option_counts: dict[str, int] = field(default_factory=dict)
    fallback_keys: set[str] = field(default_factory=set)  # of the choices that are changed last; also shared

    def select_option(self, key: str, option_count: int = 2) -> int:
        """Record that the choice `key` has `option_count` options, and return the selected index."""
        if option_count > 1:
            self.option_counts[key] = option_count
        return self.option_indices.get(key, 0) % option_count

    def is_default_overridden(self, key: str) -> bool:
        """Record the fallback choice `key`, and return whether it reverses the documented default."""
        self.fallback_keys.add(key)
        return bool(self.select_option(key))

    def iterate_alternatives(self, max_count: int) -> Iterator[Arrangement]:
        """Yield up to `max_count` arrangements that keep every fallback choice, fewest changes first.

        The mirror image, in which every choice takes option 1, precedes the other multiple changes.
        """
        keys = [key for key in self.option_counts if key not in self.fallback_keys]
        changes = list(islice(self._iterate_changes(keys), max_count))
        if len(keys) > 1:
            mirror = dict.fromkeys(keys, 1)
            changes = [change for change in changes if change != mirror]
            changes.insert(sum(len(change) == 1 for change in changes), mirror)
        return (replace(self, option_indices=change) for change in changes[:max_count])

    def iterate_fallbacks(self, max_count: int) -> Iterator[Arrangement]:
        """Yield up to `max_count` arrangements that override a fallback choice, fewest changes first."""
        keys = sorted(self.option_counts, key=lambda key: key not in self.fallback_keys)
        changes = islice(self._iterate_changes(keys), max_count**2 if self.fallback_keys else 0)
        overrides = [change for change in changes if self.fallback_keys.intersection(change)]
        return (replace(self, option_indices=change) for change in overrides[:max_count])

    def _iterate_changes(self, keys: list[str]) -> Iterator[dict[str, int]]:
        for change_count in range(1, len(keys) + 1):
            for changed_keys in combinations(keys, change_count):
                for indices in product(*(range(1, self.option_counts[key]) for key in changed_keys)):
                    yield dict(zip(changed_keys, indices, strict=True))
