"""Progress reporting and cancellation for long solves."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar

from tqdm import tqdm

# Called between solver stages and between frames. The hook cancels the work by raising an exception.
CANCELLATION_HOOK: ContextVar[Callable[[], None]] = ContextVar("cancellation_hook", default=lambda: None)


def iter_with_progress[Stage](stages: Sequence[Stage]) -> Iterator[Stage]:
    """Yield `stages`, calling CANCELLATION_HOOK before each. A terminal shows a progress bar after 1 s."""
    for stage in tqdm(
        stages, "Solving", delay=1, leave=False, disable=None, bar_format="{l_bar}{bar}| {elapsed}"
    ):
        CANCELLATION_HOOK.get()()
        yield stage
