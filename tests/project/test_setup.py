import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from helpers import ROOT, extract_pdf_text

SOURCES = ("mechanim", "physics", "scenes", "config")


@pytest.mark.slow
def test_a_wheel_is_whole_and_works_outside_the_checkout(run_process, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in SOURCES:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    folders = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    expected = {
        Path(package.replace(".", "/"), path.relative_to(source / folder)).as_posix()
        for package, folder in folders.items()
        for path in (source / folder).rglob("*.*")
    }
    run_process("python", "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--no-index", source)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        assert expected <= set(wheel.namelist())
        wheel.extractall(site)

    # Without `site`, the editable install is out of sight, and only the wheel can answer.
    path = os.pathsep.join([str(site), *(entry for entry in sys.path if entry.endswith("site-packages"))])
    for arguments in (["new", "week_02_projectiles", "w.toml"], ["slides", "w.toml", "-o", "w.pdf"]):
        run_process(
            "python",
            "-S",
            "-c",
            "from mechanim.commands.cli import main; main()",
            *arguments,
            PYTHONPATH=path,
        )
    assert "Week 2" in extract_pdf_text("w.pdf")


def run_as_an_ordinary_user(folder, machine=(), **scripts):
    """On a machine that has no compiler, and these stand-ins for programs."""
    if sys.platform != "linux":
        pytest.skip("stands in for a Linux package manager")
    for name in ("run", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, folder)
    (programs := folder / "bin").mkdir()
    for name in ("bash", "dirname", "grep", "head", "ln", "mkdir", "rm"):
        (programs / name).symlink_to(shutil.which(name))
    for name, script in {"id": "echo 1000", "apt-get": "echo called >called", **scripts}.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    variables = {"PATH": str(programs), **dict(machine)}
    return subprocess.run(["./run", "python", "hi"], env=variables, capture_output=True, text=True)


CONDA = {
    "micromamba": 'echo "$@"; mkdir -p .venv/bin .venv/conda-meta; ln -s ../../bin/stub .venv/bin/python',
    "stub": 'echo "python $@"',
}
INTEL_MAC = {"OSTYPE": "darwin21", "HOSTTYPE": "x86_64"}


def test_run_without_rights_takes_the_libraries_and_a_compiler_from_conda_forge(tmp_path):
    result = run_as_an_ordinary_user(tmp_path, python3="true", **CONDA)
    assert result.stdout == "python hi\n" and not Path("called").exists()
    assert {"conda-forge", "c-compiler", "pango", f"{tmp_path}/.venv/constraints.txt"} <= {
        *result.stderr.split()
    }
    pins = Path(".venv/constraints.txt").read_text().lower()
    assert "\nmanim==" in pins and "\nnumba==" in pins and "pycairo" not in pins


def test_run_without_rights_or_conda_prints_the_one_command(tmp_path):
    result = run_as_an_ordinary_user(tmp_path, python3="true")
    assert result.returncode == 1 and not Path("called").exists()
    assert result.stderr.splitlines()[-1].strip().startswith("sudo sh -c 'apt-get update && apt-get install")
    assert "libcairo2-dev libpango1.0-dev" in result.stderr


def test_run_installs_nothing_into_a_system_whose_python_is_too_old(tmp_path):
    result = run_as_an_ordinary_user(tmp_path, id="echo 0", python3="false")
    assert result.returncode == 1 and not Path("called").exists()
    assert "Python 3.14 or 3.15" in result.stderr


def test_run_renews_an_environment_whose_python_is_too_old(tmp_path):
    Path(".venv/bin").mkdir(parents=True)
    Path(".venv/bin/python").symlink_to("../../bin/python3")
    Path(".venv/installed-from").write_text(f"{tmp_path}\nother pins")
    result = run_as_an_ordinary_user(tmp_path, id="echo 0", python3="false", **CONDA)
    assert result.stdout == "python hi\n" and not Path("called").exists()


def test_run_hides_an_active_conda_environment_from_the_compiler(tmp_path):
    scripts = CONDA | {"stub": 'echo "[$CONDA_PREFIX] $@"'}
    result = run_as_an_ordinary_user(tmp_path, {"CONDA_PREFIX": "base"}, **scripts)
    assert "[] -m pip install" in result.stderr and result.stdout == "[base] hi\n"


def test_run_refuses_a_space_that_conda_forges_tools_would_fail_on(tmp_path, monkeypatch):
    (folder := tmp_path / "my course").mkdir()
    monkeypatch.chdir(folder)
    result = run_as_an_ordinary_user(folder, **CONDA)
    assert result.returncode == 1 and "a space" in result.stderr and not Path(".venv").exists()


def test_run_takes_numba_from_conda_forge_on_an_intel_mac(tmp_path):
    result = run_as_an_ordinary_user(tmp_path, INTEL_MAC, python3="true", **CONDA)
    assert result.stdout == "python hi\n" and "numba" in result.stderr.split()
    assert "numba==" not in Path(".venv/constraints.txt").read_text()


def test_run_asks_for_conda_on_an_intel_mac_before_it_installs_anything(tmp_path):
    result = run_as_an_ordinary_user(tmp_path, INTEL_MAC, id="echo 0", python3="true")
    assert result.returncode == 1 and "Intel Mac" in result.stderr and not Path("called").exists()


def test_no_folder_is_a_flat_heap():
    assert len(list((ROOT / "mechanim").glob("*.py"))) <= 6
    for name in (*SOURCES, "tests"):
        for folder in (path for path in (ROOT / name).rglob("*/") if path.name != "__pycache__"):
            assert sum(path.is_file() and path.suffix != ".webp" for path in folder.iterdir()) <= 15, folder
