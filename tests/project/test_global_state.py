"""The library leaves the process's global state unchanged."""

import ziamath

from mechanim.text.latex import typeset_formula

IMPORT_EVERY_MODULE = """
import gc, importlib, logging, multiprocessing, os, pkgutil, signal, sys, threading, warnings

# These are imported first, because their own import side effects are not under test.
import manim, numba, numpy, PIL.Image, scipy.special, sympy, ziamath

def read_global_state():
    return {
        "environment": dict(os.environ),
        "working directory": os.getcwd(),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "warning filters": list(warnings.filters),
        "signal handlers": [signal.getsignal(number) for number in signal.valid_signals()],
        "sys": (list(sys.path), sys.getrecursionlimit(), sys.excepthook, sys.stdout, sys.stderr),
        "logging": (logging.root.level, list(logging.root.handlers), manim.logger.level),
        "threads": threading.active_count(),
        "start method": multiprocessing.get_start_method(allow_none=True),
        "Manim": dict(manim.config),
        "NumPy": (numpy.geterr(), numpy.get_printoptions()),
        "Pillow": PIL.Image.MAX_IMAGE_PIXELS,
        "ziamath": (repr(ziamath.config), ziamath.config.svg2, ziamath.config.precision),
    }

def import_recursively(name):
    before = read_global_state()
    module = importlib.import_module(name)
    print(name, *(key for key, value in read_global_state().items() if value != before[key]), sep=" changed ")
    for submodule in pkgutil.iter_modules(getattr(module, "__path__", ()), f"{name}."):
        if submodule.name != "mechanim.commands.worker_imports":  # the fork server's start-up script
            import_recursively(submodule.name)

for package in ("mechanim_physics", "mechanim", "mechanim.scenes"):
    import_recursively(package)
"""


def test_importing_any_module_changes_no_global_state(run_process):
    lines = run_process("python", "-c", IMPORT_EVERY_MODULE).stdout.splitlines()
    assert {"mechanim.scene", "mechanim.scenes.cannon", "mechanim_physics.problems.solver"} <= set(lines)
    assert [line for line in lines if " changed " in line] == []


def test_typesetting_inlines_glyphs_and_restores_the_ziamath_configuration(monkeypatch):
    monkeypatch.setattr(ziamath.config, "svg2", True)
    svg = typeset_formula.__wrapped__("x^2").svg
    assert (len(list(svg.iter("path"))), len(list(svg.iter("use")))) == (2, 0)
    assert ziamath.config.svg2
