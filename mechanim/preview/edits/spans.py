"""Source spans of the headers, key/value pairs and array items in valid TOML text, with their comments."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from mechanim.clip.toml_reader import normalize_key, parse_tree
from mechanim_physics import InputError
from mechanim_physics.schema.key_paths import KeyPath

_TOKEN_PATTERN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"(?:\\.|[^"\\])*"'
    r"|'[^']*'"
    r"|#[^\n]*"
    r"|[\[\]{},=\n]"
    r"""|[^\s"'#\[\]{},=]+""",
    re.DOTALL,
)
_KEY_SEGMENT_PATTERN = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|[^\s."']+""")


@dataclass
class SourceSpan:
    """The character offsets of the header, pair or item at `path`."""

    kind: Literal["header", "pair", "nested"]  # "nested" is inside an array or an inline table
    path: KeyPath
    start: int
    value_start: int
    end: int


@dataclass
class TomlStatement:
    """A header or a pair, in whole lines. Concatenating the `text` of all statements restores the file."""

    span: SourceSpan
    leading_trivia: str  # blank lines, and comments that belong to no statement
    comment: str  # comment lines directly above the code
    code: str
    trailing_comment: str = ""  # comment lines directly below the code

    @property
    def body(self) -> str:
        return self.comment + self.code + self.trailing_comment

    @property
    def text(self) -> str:
        return self.leading_trivia + self.body


class _TomlScanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [token for token in _TOKEN_PATTERN.finditer(text) if not token[0].startswith("#")]
        self._index = 0
        self._entry_counts = Counter[tuple[str | int, ...]]()
        self.spans: list[SourceSpan] = []
        table_path: KeyPath = []
        while self._skip_tokens("\n"):
            if self._tokens[self._index][0] == "[":
                table_path = self._scan_header()
            else:
                self._scan_pair("pair", table_path)

    def _skip_tokens(self, *skipped: str) -> str:
        """Advance past any tokens in `skipped`, and return the next token, or "" at the end."""
        while self._index < len(self._tokens) and self._tokens[self._index][0] in skipped:
            self._index += 1
        return self._tokens[self._index][0] if self._index < len(self._tokens) else ""

    def _scan_key(self, parent_path: KeyPath, terminator: str) -> KeyPath:
        start = self._tokens[self._index].start()
        while self._tokens[self._index][0] != terminator:
            self._index += 1
        path = list(parent_path)
        for segment in _KEY_SEGMENT_PATTERN.findall(self._text, start, self._tokens[self._index].start()):
            if entry_count := self._entry_counts[tuple(path)]:
                path.append(entry_count - 1)
            path.append(normalize_key(segment.strip("\"'"), path[-1] if path else ""))
        return path

    def _scan_header(self) -> KeyPath:
        first_index = self._index
        self._skip_tokens("[")
        is_array_entry = self._index - first_index == 2
        path = self._scan_key([], "]")
        if is_array_entry:
            self._entry_counts[tuple(path)] += 1
            path = [*path, self._entry_counts[tuple(path)] - 1]
        self._skip_tokens("]")
        start = self._tokens[first_index].start()
        self.spans.append(SourceSpan("header", path, start, start, self._tokens[self._index - 1].end()))
        return path

    def _scan_pair(self, kind: Literal["pair", "nested"], parent_path: KeyPath) -> None:
        start = self._tokens[self._index].start()
        path = self._scan_key(parent_path, "=")
        self._index += 1
        self._scan_value(kind, path, start)

    def _scan_value(self, kind: Literal["pair", "nested"], path: KeyPath, start: int) -> None:
        opener = self._tokens[self._index]
        self._index += 1
        if opener[0] in ("[", "{"):
            item_count = 0
            while self._skip_tokens("\n", ",") not in ("]", "}"):
                if opener[0] == "{":
                    self._scan_pair("nested", path)
                else:
                    self._scan_value("nested", [*path, item_count], self._tokens[self._index].start())
                    item_count += 1
            self._index += 1
        elif self._skip_tokens() not in ("", "\n", ",", "]", "}"):
            self._index += 1  # the time part of a space-separated date-time
        self.spans.append(SourceSpan(kind, path, start, opener.start(), self._tokens[self._index - 1].end()))


def find_spans(text: str) -> list[SourceSpan]:
    """Return the spans of `text`, ordered by their end offsets."""
    return _TomlScanner(text).spans


def split_statements(text: str) -> tuple[list[TomlStatement], str]:
    """Return the statements of `text`, which must end in a newline, and the text after the last one."""
    statements: list[TomlStatement] = []
    offset = 0
    for span in (span for span in find_spans(text) if span.kind != "nested"):
        line_start = text.rfind("\n", 0, span.start) + 1
        lines = text[offset:line_start].splitlines(keepends=True)
        comment = ""
        while lines and lines[-1].strip() and not lines[-1].startswith("#:schema"):
            if all(map(str.strip, lines)) and _is_disabled_key(lines[-1]):
                break
            comment = lines.pop() + comment
        offset = text.index("\n", span.end) + 1
        statements.append(
            TomlStatement(span, _attach_trailing_comment(statements, lines), comment, text[line_start:offset])
        )
    trailing_text = _attach_trailing_comment(statements, text[offset:].splitlines(keepends=True))
    if statements and _has_file_comment(statements):
        statements[0].leading_trivia += statements[0].comment
        statements[0].comment = ""
    return statements, trailing_text


def _attach_trailing_comment(statements: list[TomlStatement], lines: list[str]) -> str:
    """Append the leading comments of `lines` to the last statement, and return the remaining text."""
    while statements and lines and lines[0].strip():
        statements[-1].trailing_comment += lines.pop(0)
    return "".join(lines)


def _has_file_comment(statements: list[TomlStatement]) -> bool:
    """Return whether the top comment describes the file, and not the first of several commented entries."""
    first, *others = statements
    is_entry = isinstance(first.span.path[-1], int)
    has_commented_sibling = any(
        statement.comment for statement in others if statement.span.path[:-1] == first.span.path[:-1]
    )
    return not re.search(r"#(?!:schema)", first.leading_trivia) and not (is_entry and has_commented_sibling)


def _is_disabled_key(line: str) -> bool:
    try:
        return bool(parse_tree(line.strip().removeprefix("#")))
    except InputError:
        return False


def has_path_prefix(path: KeyPath, ancestor: KeyPath) -> bool:
    return path[: len(ancestor)] == ancestor
