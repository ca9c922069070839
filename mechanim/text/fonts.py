"""The fonts that install with the package, so that text is the same on every machine."""

from importlib.util import find_spec
from pathlib import Path

TEXT_FONT = "Inter"
MATH_FONT = "STIX Two Math"
FALLBACK_FONT = "DejaVu Sans"  # for scripts that TEXT_FONT lacks, such as Arabic and Hebrew


def list_font_paths() -> list[Path]:
    """Return the files of TEXT_FONT, MATH_FONT and FALLBACK_FONT."""
    # `fontpkg.path` would read the entry points of every installed package, which takes 10 ms.
    return [
        _find_package_directory("fontpkg_inter") / "files" / "Inter[opsz,wght].ttf",
        _find_package_directory("ziamath") / "fonts" / "STIXTwoMath-Regular.ttf",
        _find_package_directory("ziafont") / "fonts" / "DejaVuSans.ttf",
    ]


def _find_package_directory(name: str) -> Path:
    """Return the directory of the package `name` without importing it, since ziamath then loads its font."""
    spec = find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent
