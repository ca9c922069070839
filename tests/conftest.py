"""Fixtures that several test modules share."""

import compileall
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT, run_cli
from mechanim.analysis.variants import solve_variants
from mechanim.clip import load_clip
from mechanim.runtime import workers

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # for subprocesses, as the tests use every core

TWO_CARTS = """
physics.a = { part = "block", on = "floor", speed = 2 }
physics.b = { part = "block", on = "floor", mass = 3, gap = 1 }
"""


def pytest_sessionstart():
    """Write the bytecode cache. Under PYTHONDONTWRITEBYTECODE, each subprocess would compile every import."""
    for directory in ("mechanim", "physics", "scenes"):
        compileall.compile_dir(ROOT / directory, quiet=2)


@pytest.fixture(autouse=True)
def limit_worker_count(request, monkeypatch):
    """Make this process's WorkerPools run jobs in-process, since each worker spends 1 s on imports."""
    if "enable_worker_processes" not in request.fixturenames:
        monkeypatch.setattr(workers, "_MAX_WORKERS", 1)


@pytest.fixture
def enable_worker_processes():
    """Disable `limit_worker_count`, for a test whose jobs and results must cross a process boundary."""


@pytest.fixture(autouse=True)
def isolate_working_directory(tmp_path, tmp_path_factory, monkeypatch):
    """Run every test in an empty directory, with private cache directories and no display."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    for name in ("MECHANIM_CLIP", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def write_file(tmp_path):
    def write_file(text, name="clip.toml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write_file


@pytest.fixture
def make_clip(write_file):
    def make_clip(system, text="", settings=()):
        if system == "mechanism" and "part" not in text:  # the only system without default parameters
            text = f"{TWO_CARTS}\n{text}"
        return load_clip(write_file(f'system = "{system}"\n{text}'), settings)

    return make_clip


@pytest.fixture
def solve_text(make_clip):
    return lambda text: solve_variants(make_clip("mechanism", text))[0]


@pytest.fixture
def start_process():
    """Return a function that starts `manim` or `mechanim` with only the venv on PATH, so without LaTeX."""

    def start_process(program, *arguments, stderr=subprocess.PIPE, **variables):
        bin_directory = Path(sys.executable).parent
        return subprocess.Popen(
            [bin_directory / program, *map(str, arguments)],
            env={
                **os.environ,
                "PATH": str(bin_directory),
                **{key: str(value) for key, value in variables.items()},
            },
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            # A suite that runs in the background ignores SIGINT, and a child would inherit that.
            preexec_fn=(lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) if os.name == "posix" else None,
        )

    return start_process


@pytest.fixture
def run_process(start_process):
    def run_process(*command, status=0, **variables):
        process = start_process(*command, **variables)
        stdout, stderr = process.communicate(timeout=200)
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(command, status, stdout, stderr)

    return run_process


@pytest.fixture(scope="module")
def browser():
    if not (
        program := shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    ):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    """Yield a browser page. Any JavaScript error fails the test."""
    with browser.new_context(viewport={"width": 1400, "height": 850}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


@pytest.fixture
def pause_videos(page):
    """Pause each video in `page` as it starts, since looped playback occupies almost half a core."""
    page.context.add_init_script("addEventListener('playing', ({target}) => target.pause(), true)")


@pytest.fixture
def build_deck_file(write_file):
    def build_deck_file(name, text, *flags):
        run_cli("slides", write_file(text, "lecture.toml"), "-ql", "-o", name, *flags)
        return Path(name)

    return build_deck_file


@pytest.fixture
def start_preview(start_process):
    """Yield a function that starts a preview server and returns its URL."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    servers = []

    def start_preview(*arguments):
        servers.append(start_process("mechanim", "preview", *arguments, "--no-browser"))
        return re.search(r"http\S+", servers[-1].stdout.readline())[0]

    yield start_preview
    for server in servers:
        server.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        _, stderr = server.communicate(timeout=15)  # also waits for the workers, which hold the pipes
        assert (server.returncode == 0 or os.name != "posix") and "Traceback" not in stderr
