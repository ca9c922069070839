"""Objects that are mutable during construction and immutable afterward."""

from dataclasses import FrozenInstanceError
from typing import Any

import numpy as np


class Freezable:
    """An object that rejects assignment after `freeze`.

    A frozen dataclass would not do: a compiler sets bodies' and segments' fields in several passes, and
    neighboring segments refer to each other.
    """

    _is_frozen = False

    def __setattr__(self, name: str, value: object) -> None:
        if self._is_frozen:
            raise FrozenInstanceError(f"cannot assign to {type(self).__name__}.{name}, which is in a Model")
        object.__setattr__(self, name, value)

    def freeze(self) -> None:
        """Make this object immutable, with the lists, sets, arrays and Freezables that it holds."""
        if not self._is_frozen:
            attributes = vars(self)
            attributes["_is_frozen"] = True
            for name, value in attributes.items():
                if isinstance(value, _MUTABLE_TYPES):
                    attributes[name] = _freeze_value(value)


_MUTABLE_TYPES = (Freezable, list, tuple, set, dict, np.ndarray)


def _freeze_value(value: Any) -> Any:
    match value:
        case Freezable():
            value.freeze()
        case list():
            return tuple(map(_freeze_value, value))
        case set():
            return frozenset(value)
        case np.ndarray():
            value.flags.writeable = False
        case tuple() | dict():
            for item in value.values() if isinstance(value, dict) else value:
                if isinstance(item, Freezable | tuple):
                    _freeze_value(item)
    return value
