"""Input errors, their diagnostics, and helpers that format error messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from enum import Enum, auto
from typing import NamedTuple, Self


class DiagnosticCode(Enum):
    """The category of a diagnostic. Callers branch on the code, never on the text of the message."""

    INVALID_INPUT = auto()  # any error that no caller needs to distinguish
    UNKNOWN_KEY = auto()
    UNEXPECTED_DIMENSION = auto()  # a formula or an operand does not have the required dimension


class Diagnostic(NamedTuple):
    """One error in the input."""

    key: str  # a dotted path such as "puck.mass", or "" if the error concerns no single key
    message: str
    code: DiagnosticCode = DiagnosticCode.INVALID_INPUT

    def with_key_prefix(self, prefix: str) -> Diagnostic:
        return self._replace(key=".".join(filter(None, (prefix, self.key))).replace(".[", "["))

    def to_dict(self) -> dict[str, str]:
        """Return the key and the message, for JSON output."""
        return {"key": self.key, "message": self.message}

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.key, self.message))).rstrip()


class InputError(ValueError):
    """An error in the user's input. Each diagnostic names its key and the likely fix."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    @classmethod
    def at(cls, key: str, message: str, code: DiagnosticCode = DiagnosticCode.INVALID_INPUT) -> Self:
        """Return an error with one diagnostic, for the dotted path `key`."""
        return cls(Diagnostic(key, message, code))

    def with_key_prefix(self, prefix: str) -> InputError:
        return InputError(*(diagnostic.with_key_prefix(prefix) for diagnostic in self.diagnostics))

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


@contextmanager
def prefix_error_keys(prefix: str) -> Iterator[None]:
    """Prepend the dotted path `prefix` to the keys of any InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise error.with_key_prefix(prefix) from None


def quote_value(value: object) -> str:
    """Format `value` in clip file syntax for an error message, truncated to 60 characters."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a table"
    text = "".join(character if character.isprintable() else " " for character in str(value)[:61])
    text = text if len(text) <= 60 else text[:57] + "..."
    return f'"{text}"' if isinstance(value, str) else text


def format_suggestion(name: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the closest match to `name`, or else lists all `choices`."""
    candidates = list(choices)
    close_matches = get_close_matches(name[:100], candidates, n=1)
    return f"Did you mean {close_matches[0]}?" if close_matches else f"Choose from: {', '.join(candidates)}."
