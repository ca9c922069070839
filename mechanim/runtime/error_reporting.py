"""Conversion of expected exceptions to diagnostics on standard error and an exit status."""

import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from mechanim_physics import InputError
from mechanim_physics.errors import Diagnostic

_MISSING_LATEX_HINT = (
    "Manim's Tex, MathTex, DecimalNumber and axis numbers need a LaTeX installation. "
    "Install one, or use Text or this Scene's theme.text."
)


class Failure(NamedTuple):
    """A picklable error result. `exit_status` is 2 for an input error and 1 for an operating-system error."""

    diagnostics: Sequence[Diagnostic]
    exit_status: int

    def print_diagnostics(self, source: Path | str) -> int:
        """Print each diagnostic to standard error, prefixed with `source`, and return the exit status."""
        for diagnostic in self.diagnostics:
            print(f"{source}: {diagnostic}", file=sys.stderr)
        return self.exit_status


def convert_to_failure(error: Exception) -> Failure:
    """Convert an InputError or an OSError to a Failure, and re-raise any other `error`."""
    if isinstance(error, InputError):
        return Failure(error.diagnostics, 2)
    cause = error.__cause__ if isinstance(error, RuntimeError) else error  # Manim wraps encoder errors
    if not isinstance(cause, OSError):  # such as a full disk or a locked output file
        raise error
    if program := _find_missing_program(cause):
        hint = (
            _MISSING_LATEX_HINT if program.endswith(("tex", "dvisvgm")) else "Install it, or add it to PATH."
        )
        return Failure(
            [Diagnostic("", f"the Scene needs the program {program}, which was not found. {hint}")], 1
        )
    path_suffix = f" ({getattr(cause, 'filename2', None) or cause.filename})" if cause.filename else ""
    return Failure([Diagnostic("", f"{cause.strerror or cause}{path_suffix}")], 1)


def _find_missing_program(error: OSError) -> str | None:
    """Return the name of the executable that `subprocess` could not find, if that raised `error`."""
    if isinstance(error, FileNotFoundError):
        for frame, _ in traceback.walk_tb(error.__traceback__):
            if frame.f_code is subprocess.Popen.__init__.__code__:
                command = frame.f_locals["args"]  # on Windows, `error.filename` is None
                return Path(command[0] if isinstance(command, list | tuple) else command).stem
    return None


def capture_failure[Value](job: Callable[[], Value]) -> Value | Failure:
    """Call `job` and return its result, or a Failure if it raises an InputError or an OSError."""
    try:
        return job()
    except Exception as error:
        return convert_to_failure(error)


@contextmanager
def exit_on_error(source: Path | str = "mechanim") -> Iterator[None]:
    """On an InputError or an OSError, print diagnostics prefixed with `source` and exit with no traceback."""
    try:
        yield
    except BrokenPipeError:  # the reader of the output has exited, as `head` does; Typer then exits silently
        raise
    except Exception as error:
        raise SystemExit(convert_to_failure(error).print_diagnostics(source)) from None
