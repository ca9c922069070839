"""Execution of Python files that define custom systems. A clip file cannot trigger it."""

import hashlib
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path

import numpy as np
from pydantic import PydanticUserError

from mechanim_physics.errors import InputError


def execute_plugin(path: Path, source: str) -> None:
    """Execute `source`, the contents of `path`, as a new module.

    The module name depends only on `source`, so that another process can unpickle its classes.
    """
    name = f"own_system_{hashlib.sha256(source.encode()).hexdigest()[:16]}"
    # On Python 3.15, formatting a traceback warns if the module's spec has no loader.
    module = sys.modules[name] = module_from_spec(ModuleSpec(name, SourceFileLoader(name, str(path))))
    vars(module).update(__file__=str(path), __own_code__=(path, source))
    # A docstring with LaTeX, such as "\mu", is harmless but raises a SyntaxWarning.
    with convert_plugin_errors(str(path)), warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        exec(compile(source, str(path), "exec"), vars(module))


@contextmanager
def convert_plugin_errors(file_name: str) -> Iterator[None]:
    """Convert an exception in the block to a one-line InputError with its line number in `file_name`.

    NaN and infinity are allowed, since `np.where` may discard them and the solver validates the values that
    it uses. Any other numerical warning, such as a root search that did not converge, is an error.
    """
    from scipy.integrate import IntegrationWarning
    from scipy.optimize import OptimizeWarning

    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            for category in (RuntimeWarning, IntegrationWarning, OptimizeWarning):
                warnings.simplefilter("error", category)
            warnings.filterwarnings("ignore", "Mean of empty slice|Degrees of freedom|All-NaN")  # NaN results
            yield
    except Exception as error:
        if isinstance(error, InputError) and error.diagnostics[0].key:
            raise
        line_numbers = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file_name
        ]
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        if isinstance(error, SyntaxError):
            line_numbers = [error.lineno]
            cause = error.msg
        elif isinstance(error, PydanticUserError):
            cause = 'write each key like length: float = number(1, "m", 0, 10), with the ": float".'
        location = Path(file_name).name + (f", line {line_numbers[-1]}" if line_numbers else "")
        raise InputError.at("", f"{location}: {cause}") from error
