"""Lookup of the example clip files that are bundled with mechanim."""

from importlib.resources import files
from pathlib import Path

from mechanim_physics.errors import InputError, format_suggestion, quote_value
from mechanim_physics.schema.field_types import normalize_name


def list_example_clips() -> dict[str, Path]:
    """Return the path of each example clip by name. Its parent directory is its topic."""
    return {name: path for name, path in _list_bundled_files().items() if path.parent.name != "lectures"}


def list_example_lectures() -> dict[str, Path]:
    return {name: path for name, path in _list_bundled_files().items() if path.parent.name == "lectures"}


def search_examples(query: str = "") -> dict[str, list[Path]]:
    """Return, by topic, the examples whose topic, name or text contains every word of `query`.

    Lectures are listed last. Raises InputError if nothing matches.
    """
    keywords = _normalize_search_text(query).split()
    paths_by_topic: dict[str, list[Path]] = {}
    for path in [*sorted(list_example_clips().values()), *list_example_lectures().values()]:
        text = _normalize_search_text(f"{path.parent.name} {path.stem} {path.read_text(encoding='utf-8')}")
        if all(keyword in text for keyword in keywords):
            paths_by_topic.setdefault(_normalize_search_text(path.parent.name), []).append(path)
    if not paths_by_topic:
        raise InputError.at(
            "", f"no example has {quote_value(query)}. Try a shorter word, or none to see them all."
        )
    return paths_by_topic


def _normalize_search_text(text: str) -> str:
    return text.casefold().replace("_", " ").replace("-", " ").replace("’", "'")


def _list_bundled_files() -> dict[str, Path]:
    paths = Path(str(files("mechanim.examples"))).glob("*/*.toml")
    return {path.stem: path for path in sorted(paths, key=lambda path: path.stem)}


def find_example(name: str, candidates: dict[str, Path] | None = None) -> Path:
    """Return the path of the example `name` among `candidates`, which default to the example clips."""
    candidates = candidates or list_example_clips()
    normalized_name = normalize_name(name).removesuffix(".toml")
    if normalized_name not in candidates:
        raise InputError.at(
            "", f"there is no example {quote_value(name)}. {format_suggestion(normalized_name, candidates)}"
        )
    return candidates[normalized_name]


def read_example_summary(example_path: Path) -> str:
    """Return the summary comment on the first line of the file at `example_path`."""
    return example_path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
