"""Parsing of TOML files and `--set` arguments into nested tables with normalized keys."""

import re
from collections.abc import Collection, Iterable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomli  # reads TOML 1.1, which tomllib does only from Python 3.15

from mechanim.clip.baselines import pin_answers
from mechanim.clip.vary.table import flatten_ranges, remove_overridden_ranges
from mechanim.text.symbol_font import decode_symbol_font
from mechanim_physics.errors import InputError, format_suggestion, prefix_error_keys, quote_value
from mechanim_physics.problems.symbol_table import CONSTANT_UNITS
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.schema.number_parser import FloatLiteral
from mechanim_physics.schema.problem_fields import normalize_symbol
from mechanim_physics.system_registry import load_systems

Tree = dict[str, Any]
MAX_FILE_BYTES = 1_000_000
_PROSE_KEYS = ("title", "problem", "notes", "narration", "text", "answer", "feedback")
_MAX_NESTING_DEPTH = 9  # a list of conditions in a choice of a lecture entry

# (pattern, hint) in priority order. The first pattern matches the parser's message, the others the line.
_SYNTAX_HINTS = (
    (r"Cannot (overwrite|declare|redefine|mutate)|Duplicate", "This is set twice. Keep one of the two."),
    (r"^\{\\rtf", "This is rich text. Save it as plain text."),
    (r"^\s*```", "Remove this line: it is the fence of a pasted code block."),
    (r"=\s*[“”„‘’«»]|[“”’»]\s*[,}]?\s*$", 'Use straight quotes, like "this": those here are curly.'),
    (r'"[^"]*\\[A-Za-z,;! ]', "Put text that has a backslash in single quotes, like '$\\alpha$'."),
    (r"=\s*(True|False|TRUE|FALSE)\b", "Write true and false in small letters."),
    (r"=\s*[-+]?\d+,\d", 'Use a decimal point, as in 1.5, or put the number in quotes, as in "1,5".'),
    (r"=\s*[−–]", 'Use a plain minus, as in -3, or put the number in quotes, as in "−3".'),
    (
        r"=\s*[-+]?(\.\d|0\d|\d+\.(\s|$))",
        "Write numbers in full and without leading zeros, as in 0.5 or 2.0.",
    ),
    (
        r"=\s*[-+]?[\d.]+(?![\d.]|[eE][-+]?\d)\s*[^\s,}\]#]",
        'Put a number and its unit in quotes, as in "170 g".',
    ),
    (r"[\u00a0\u2000-\u200b\u202f\u3000\ufeff]", "This line has an invisible special space. Type it again."),
    (r"(?m)^[^=\"'\n]*\w +\w[^=\n]*=", "A key has no spaces: join its words with _."),
    (r"=\s*[?=]", 'Put an unknown or a formula in quotes, as in "?" or "= 2 * m".'),
    (r"(?m)^\s*\w*[^\x00-\x7f]\w*\s*=", 'Put a name with such a letter in quotes, as in "θ" = "30°".'),
    (r"=\s*(?!true|false)[^\W\d]", 'Put text in quotes, as in model = "linear".'),
    (r"(?m)^\s*[\w.]+\s*:", "Write key = value, with an equals sign."),
)


def read_tree(path: Path) -> Tree:
    return parse_tree(read_text(path))


def read_text(path: Path) -> str:
    """Return the UTF-8 text of `path`. Raise InputError if it is unreadable or exceeds MAX_FILE_BYTES."""
    try:
        if not path.is_file():
            raise InputError.at(
                "", "this is a folder or a device." if path.exists() else "there is no such file."
            )
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError.at("", f"a clip file may have at most {MAX_FILE_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError.at("", f"this cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError.at(
            "", "this is not UTF-8 text. Save it as plain text, with the UTF-8 encoding."
        ) from None


def load_system_files(files: Iterable[Path]) -> list[str]:
    """Execute each of the custom-system `files` that is new or changed, and return every file's source."""
    texts = []
    for file in files:
        with prefix_error_keys(str(file)):
            texts.append(read_text(file))
        load_systems(file, texts[-1])
    return texts


def parse_tree(text: str) -> Tree:
    """Parse the TOML `text` and normalize its keys. A syntax error becomes an InputError with a hint."""
    # The TOML parser takes quadratic time in the length of a dotted key.
    if re.search(
        r"""(?m)(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){50}""", text
    ):
        raise _make_nesting_error()
    try:
        return normalize_keys(tomli.loads(decode_symbol_font(text), parse_float=FloatLiteral))
    except tomli.TOMLDecodeError as error:
        raise _make_syntax_error(text, str(error)) from None
    except InputError:
        raise
    except RecursionError:
        raise _make_nesting_error() from None
    except ValueError:
        raise InputError.at("", "a number here has thousands of digits.") from None


def read_tree_with_settings(path: Path, settings: Iterable[str]) -> Tree:
    """Read the clip file at `path`, pin its answers, then apply the `--set` arguments `settings`."""
    tree = pin_answers(read_tree(path))
    original_names = list_given_names(tree)
    for setting in settings:
        apply_setting(tree, setting)
    check_added_givens(tree, original_names)
    return tree


def list_given_names(tree: Tree) -> list[str]:
    return list(givens) if isinstance(givens := tree.get("given"), dict) else []


def check_added_givens(tree: Tree, original_names: Collection[str]) -> None:
    """Raise InputError if the clip `tree` never refers to a given that is not in `original_names`."""
    for name in list_given_names(tree):
        if name not in (*original_names, *CONSTANT_UNITS, *_iterate_identifiers(tree)):
            hint = format_suggestion(name, original_names) if original_names else "The file has no [given]."
            raise InputError.at("--set", f"{quote_value(name)} is not a given, and nothing uses it. {hint}")


def _iterate_identifiers(value: object, is_prose: bool = False) -> Iterator[str]:
    """Yield the identifiers in the strings of `value`. In prose, only a placeholder has identifiers."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _iterate_identifiers(item, is_prose or key in _PROSE_KEYS)
    elif isinstance(value, list):
        for item in value:
            yield from _iterate_identifiers(item, is_prose)
    elif isinstance(value, str):
        text = " ".join(re.findall(r"\{([^{}]*)\}", value)) if is_prose else value
        yield from re.findall(r"[^\W\d]\w*", normalize_symbol(text))


def normalize_key(key: str, table: object = "") -> str:
    """Return the canonical spelling of `key` in `table`. The names of givens and finds are case-sensitive."""
    return normalize_symbol(key) if table in ("given", "find", "vary") else normalize_name(key)


def normalize_keys(tree: Tree, depth: int = 0, table: str = "") -> Tree:
    """Return a copy of `tree`, the table named `table` at nesting `depth`, with every key normalized."""
    normalized: Tree = {}
    for key, value in tree.items():
        name = normalize_key(key, table)
        with prefix_error_keys(name):
            value = _normalize_value(value, depth + 1, name if table != "physics" else "")
        _merge_value(normalized, name, value)
    return normalized


def _normalize_value(value: Any, depth: int, key: str) -> Any:
    if depth > _MAX_NESTING_DEPTH:
        raise _make_nesting_error()
    if isinstance(value, list):
        return [_normalize_value(item, depth + 1, "") for item in value]
    return normalize_keys(value, depth, key) if isinstance(value, dict) else value


def _merge_value(tree: Tree, name: str, value: Any) -> None:
    """Set `tree[name]`, merging tables that differ in spelling, such as `[Physics]` and `[physics.puck]`."""
    if name not in tree:
        tree[name] = value
    elif isinstance(tree[name], dict) and isinstance(value, dict):
        with prefix_error_keys(name):
            for key, nested_value in value.items():
                _merge_value(tree[name], key, nested_value)
    else:
        raise InputError.at(name, "this is set twice, in two spellings. Keep one.")


def apply_setting(tree: Tree, setting: str) -> None:
    """Apply `setting`, one KEY=VALUE argument, to `tree` in place. A table changes only the keys it names."""
    key, equals, text = (part.strip() for part in setting.partition("="))
    if index_match := re.fullmatch(r"([^\[\]]+)\[([0-9]{1,4})\]\.(.+)", key):
        apply_setting(
            _find_list_item(tree, index_match[1], int(index_match[2])), f"{index_match[3]}{equals}{text}"
        )
        return
    names: list[str] = []
    for name in key.split("."):
        names.append(normalize_key(name, names[-1] if names else ""))
    if not equals or not all(names):
        raise InputError.at("--set", f"{quote_value(setting)} is not KEY=VALUE, as in physics.speed=20.")
    # The shell has usually removed the quotes, and every field type also parses strings.
    value: Any = text
    is_label = names[0] in ("title", "problem", "notes") or (
        names[0] in ("labels", "narration") and len(names) > 1
    )
    if re.fullmatch(r"""(["']).*\1""", text) and text[0] not in text[1:-1]:
        value = text[1:-1]
    elif text.startswith(("{", "[")) and not is_label:
        try:
            value = _normalize_value(
                tomli.loads(f"value = {text}", parse_float=FloatLiteral)["value"], 1, names[-1]
            )
        except ValueError, RecursionError:
            raise InputError.at(key, f"{quote_value(text)} is not a TOML table or list.") from None
    for name in reversed(names):
        value = {name: value}
    override_clip(tree, value)


def _find_list_item(tree: Tree, key: str, number: int) -> Tree:
    """Return the table `key[number]` of `tree`, where `number` is one-based."""
    value: Any = tree
    for name in key.split("."):
        value = value.get(normalize_name(name)) if isinstance(value, dict) else None
    items = value if isinstance(value, list) else [value]
    if not (1 <= number <= len(items) and isinstance(item := items[number - 1], dict)):
        raise InputError.at("--set", f"the file has no table {key}[{number}].")
    return item


def override_clip(tree: Tree, changes: Tree) -> None:
    """Merge `changes` into the clip `tree` in place. A new title also removes `assume_for_title`.

    A new value of a given or a key also removes its range, unless `changes` has a range for it too.
    """
    if isinstance(tree.get("vary"), dict) and isinstance(changes.get("vary", {}), dict):
        with prefix_error_keys("vary"):
            old_ranges, new_ranges = flatten_ranges(tree["vary"]), flatten_ranges(changes.get("vary", {}))
        kept_names = remove_overridden_ranges(old_ranges, changes).keys() | new_ranges.keys()
        tree["vary"] = {name: item for name, item in old_ranges.items() if name in kept_names}
        changes = changes | {"vary": new_ranges}
    if "title" in changes:
        tree.pop("assume_for_title", None)
    if isinstance(tree.get("narration"), dict) and isinstance(changes.get("narration"), dict):
        # A dotted id is one key if it is quoted, and nested tables if it is not.
        tree["narration"] = flatten_keys(tree["narration"])
        changes = changes | {"narration": flatten_keys(changes["narration"])}
    override_tree(tree, changes)


def flatten_keys(table: Tree) -> Tree:
    """Return the values of `table` and of its nested tables, by their dotted keys."""
    flattened: Tree = {}
    for name, value in table.items():
        suffixes = (
            {f".{key}": leaf for key, leaf in flatten_keys(value).items()}
            if isinstance(value, dict)
            else {"": value}
        )
        for suffix, leaf in suffixes.items():
            _merge_value(flattened, normalize_name(name + suffix), leaf)
    return flattened


def override_tree(tree: Tree, changes: Tree) -> None:
    """Recursively merge a copy of `changes` into `tree`, in place."""
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(tree.get(key), dict):
            override_tree(tree[key], value)
        else:
            tree[key] = deepcopy(value)


def _make_syntax_error(text: str, message: str) -> InputError:
    lines = text.rstrip().split("\n")
    location = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)$", message)
    line_number = min(int(location[1]), len(lines)) if location and location[1] else len(lines)
    line = lines[line_number - 1][:200]
    reason = message[: location.start() if location else None][:100]
    hint = next(
        (
            hint
            for index, (pattern, hint) in enumerate(_SYNTAX_HINTS)
            if re.search(pattern, line if index else reason)
        ),
        f"{reason}.",
    )
    return InputError.at(f"line {line_number}", f"{quote_value(line.strip())[1:-1]}\n    {hint}")


def _make_nesting_error() -> InputError:
    return InputError.at("", "tables or lists are nested deeper here than in any clip file.")
