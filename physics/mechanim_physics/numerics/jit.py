"""Numba compilation with a disk cache that is invalidated by changes in imported modules.

Numba's own cache checks only a function's source file, although a kernel inlines code from other files.
"""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.extending import register_jitable

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
_NO_CFUNC_OPTIONS: dict[str, Any] = {"no_cfunc_wrapper": True}  # unused, and slow to compile
_IMPORT_PATTERN = re.compile(r"^from mechanim_physics((?:\.\w+)*) import (\([^)]*\)|.*)", re.MULTILINE)


def compile_kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """Return a caching `njit` decorator with `options`.

    The cache file is named after the function, so a hash of the sources is appended to its qualified name.
    """

    def compile_function(function: Function) -> Function:
        function.__qualname__ = f"{function.__name__}_{_hash_module_sources(Path(inspect.getfile(function)))}"
        return cast(Function, njit(cache=True, **_NO_CFUNC_OPTIONS, **options)(function))

    return compile_function


def register_kernel_helper[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """Return a decorator for a function that is compiled only within kernels, which halves the compile time.

    Called from Python, the function runs uncompiled.
    """
    return cast(Callable[[Function], Function], register_jitable(**_NO_CFUNC_OPTIONS, **options))


@cache
def _hash_module_sources(module_path: Path) -> str:
    """Return a hash of the source at `module_path` and of its transitive imports within this package."""
    visited_paths = {module_path}
    pending_paths = [module_path]
    while pending_paths:
        new_paths = _find_imported_modules(pending_paths.pop()) - visited_paths
        visited_paths |= new_paths
        pending_paths += new_paths
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(visited_paths))).hexdigest()[:10]


@cache
def _find_imported_modules(module_path: Path) -> set[Path]:
    paths = set()
    for dotted_name, names in _IMPORT_PATTERN.findall(module_path.read_text(encoding="utf-8")):
        base_path = _PACKAGE_DIRECTORY.joinpath(*dotted_name.split("."))
        paths.add(base_path.with_suffix(".py"))
        paths.update(base_path / f"{name}.py" for name in re.findall(r"\w+", names))
    return {path for path in paths if path.is_file()}
