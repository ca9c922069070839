"""The record of the assumptions made while compiling one layout."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Ambiguity(NamedTuple):
    """A key that has two readings."""

    key: str  # such as "crate.speed"
    assumption: str  # a sentence that states the default reading
    spellings: str  # a sentence that says how to write each reading
    is_omitted: bool = True  # if False, the file has the key, and its value has two readings

    @property
    def category(self) -> str:
        """The key without its part. One run uses the alternative for all ambiguities of a category."""
        return f"*.{self.key.rpartition('.')[2]}"


def describe_side(direction: complex) -> str:
    return "left" if direction.real < 0 else "right"


@dataclass
class AssumptionLog:
    """The assumptions and the ambiguities of the latest layout, by key. The trial runs share one log."""

    descriptions: dict[str, str] = field(default_factory=dict)  # a sentence for each assumed key
    ambiguities: dict[str, Ambiguity] = field(default_factory=dict)
    # The events whose use in the file has influenced any trial. `clear` keeps them.
    layout_event_names: set[str] = field(default_factory=set)

    def clear(self) -> None:
        self.descriptions.clear()
        self.ambiguities.clear()

    def add_ambiguity(self, ambiguity: Ambiguity) -> None:
        self.ambiguities[ambiguity.key] = ambiguity
        self.descriptions[ambiguity.key] = ambiguity.assumption

    def build_error_messages(self) -> dict[str, str]:
        """Return, by category, the error message for a value that differs between the two readings."""
        groups: dict[str, list[Ambiguity]] = {}
        for ambiguity in self.ambiguities.values():
            groups.setdefault(ambiguity.category, []).append(ambiguity)
        return {
            category: f"this depends on {' and '.join(member.key for member in group)}, "
            f"{'which the file leaves out' if group[0].is_omitted else 'which has two meanings here'}. "
            + " ".join(member.spellings for member in group)
            for category, group in groups.items()
        }
