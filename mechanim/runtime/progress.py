"""Progress reports from long loops to the host of the current job, such as the preview."""

from collections.abc import Callable
from contextvars import ContextVar

# It receives a stage's caption, and the completed fraction of that stage.
PROGRESS_HOOK: ContextVar[Callable[[str, float], None]] = ContextVar(
    "PROGRESS_HOOK", default=lambda stage, fraction: None
)


def report_progress(stage: str, done_count: float, total_count: float) -> None:
    PROGRESS_HOOK.get()(stage, done_count / max(total_count, 1))
