"""Check that every pinned package has a wheel for each supported Python version and platform.

This also checks the pins against each other's requirements. It is not a test, as it needs the index.
./run python tools/check_wheels.py
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


class Platform(NamedTuple):
    system: str
    machine: str
    tags: list[str]
    packages_without_wheels: set[str]  # pip compiles these, or they come from conda-forge


def make_linux_platform(machine: str, *compiled_packages: str) -> Platform:
    tags = [f"manylinux_2_{minor}_{machine}" for minor in range(17, 32)] + [f"manylinux2014_{machine}"]
    return Platform("linux", machine, tags, {"pycairo", "manimpango", *compiled_packages})


CONDA_FORGE_PACKAGES = {"pycairo", "moderngl", "glcontext", "numba", "llvmlite"}
PLATFORMS = {
    "Linux": make_linux_platform("x86_64"),
    "Linux on Arm": make_linux_platform("aarch64", "moderngl", "glcontext"),
    "macOS 14": Platform("darwin", "arm64", ["macosx_14_0_arm64"], {"pycairo"}),
    "Intel Mac": Platform("darwin", "x86_64", ["macosx_12_0_x86_64"], CONDA_FORGE_PACKAGES),
    "Windows": Platform("win32", "AMD64", ["win_amd64"], set()),
}
PYTHON_VERSIONS = ("3.14", "3.15")
SOURCE_ONLY_PACKAGES = {"srt"}  # pure Python, so no compiler is needed


def read_pins(markers: dict[str, str]) -> dict[str, str]:
    """Return the version of each package in constraints.txt that applies under the environment `markers`."""
    lines = (Path(__file__).parents[1] / "constraints.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith(("#", "-"))]
    applicable_pins = [pin for pin in pins if not pin.marker or pin.marker.evaluate(markers)]
    return {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in applicable_pins}


def find_pin_errors(platform: Platform, python_version: str) -> Iterator[str]:
    """Yield a message for each missing wheel or unsatisfied requirement on `platform`."""
    markers = {
        "sys_platform": platform.system,
        "platform_system": {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}[platform.system],
        "os_name": "nt" if platform.system == "win32" else "posix",
        "platform_machine": platform.machine,
        "python_version": python_version,
        "python_full_version": f"{python_version}.0",
        "extra": "",
    }
    pins = read_pins(markers)
    requirements = [
        f"{name}=={pin}"
        for name, pin in pins.items()
        if name not in platform.packages_without_wheels | SOURCE_ONLY_PACKAGES
    ]
    with TemporaryDirectory() as directory:
        options = ["--dry-run", "--quiet", "--no-deps", "--only-binary=:all:", "--report", "-"]
        options += ["--python-version", python_version]
        options += ["--target", directory, *(f"--platform={tag}" for tag in platform.tags)]
        process = subprocess.run(
            [sys.executable, "-m", "pip", "install", *options, *requirements], capture_output=True
        )
    if process.returncode:
        yield process.stderr.decode().strip().splitlines()[-1]
        return
    for package in (entry["metadata"] for entry in json.loads(process.stdout)["install"]):
        for requirement in map(Requirement, package.get("requires_dist", [])):
            pin = pins.get(canonicalize_name(requirement.name))
            if (not requirement.marker or requirement.marker.evaluate(markers)) and not (
                pin and pin in requirement.specifier
            ):
                yield f"{package['name']} needs {requirement}, and the pin is {pin}"


if __name__ == "__main__":
    has_failed = False
    for name, platform in PLATFORMS.items():
        for python_version in PYTHON_VERSIONS:
            errors = list(find_pin_errors(platform, python_version))
            has_failed |= bool(errors)
            print(f"{name}, Python {python_version}: {'; '.join(errors) or 'all there'}", flush=True)
    sys.exit(has_failed)
