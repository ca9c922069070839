"""Translation of a diagnostic from the syntax of clip files to the labels of the form.

The translation is by token, such as a table header, a dotted key or an assignment, so it knows no message.
"""

import re
import tomllib
from typing import Any

from mechanim.preview.edits.operations import Edit
from mechanim.preview.fields import FormNode
from mechanim.preview.wording.field_labels import get_physics_label
from mechanim.preview.wording.form_index import FormIndex
from mechanim_physics.errors import Diagnostic

_MAX_FIXES = 6
_STRING = r'"[^"]*"'
_NAME = r"[^\W\d]\w*(?:\[\d+\])?(?:\.[^\W\d]\w*(?:\[\d+\])?)*"
_UNIT = r"°| (?:m/s²?|rad/s|m|s|kg|N)(?![\w/])"
_TOKEN_PATTERN = re.compile(
    rf"(?P<string>{_STRING}|(?<!\w)'[^']*'(?!\w))"
    r"|(?<![\w\]])\[\[?(?P<table>[a-z_.]{2,})\]\]?(?: tables?)?"
    r"|\{(?P<placeholder>[^{}]*)\}"
    rf"|(?<![\w./\\-])(?P<name>{_NAME})"
    rf"(?: = (?P<value>{_STRING}|\[[^\[\]]*\]|true|false|-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)(?P<unit>{_UNIT})?)?"
)
_SENTENCE_PATTERN = re.compile(rf"(?:{_STRING}|[^.?]|[.?](?! +[^a-z ]|$))+[.?]?\s*")
# Syntax that the form lacks: an inline table, escaped braces, an option, a command or a quoted equation.
_UNTRANSLATABLE = r"(?:\{ |\{\{|(?<![\w-])--[a-z]|`mechanim |\w = \"[^\"]* = )"
_UNTRANSLATABLE_CLAUSE_PATTERN = re.compile(
    rf"(?:,? (?:such as|as in|like)|, or) (?:(?!, or )[^.])*?{_UNTRANSLATABLE}.*?(?=\.?\s*$)"
)
_EXAMPLE_PATTERN = re.compile(r"\b(?:such as|as in|like|Did you mean|Choose from:) ")
# A key that is also a preposition is recognized only as the object of a word such as "add".
_PREPOSITION_KEYS = ("on", "at", "over", "against", "under", "ends", "from", "until")
_OBJECT_PREFIX_PATTERN = re.compile(r"\b(?:[Aa]dd|[Uu]se|its|no|with|of|as|for|than|and) $")
_OBJECT_SUFFIX_PATTERN = re.compile(r"[.,]|$| or | both ")
_COORDINATE_NAMES = ("x", "y")  # keys, but "x = 2 m" in a message is an equation
_TERM_REPLACEMENTS = {
    r"(?<!answer )(?<!'s )\bkey(s?)\b": r"field\1",
    r"\b([Tt]he|[Tt]his) file\b(?! \S+\.\w)": r"\1 form",
    r" in (?:single |straight )?quotes": "",
    r"\bin braces\b": "in with Insert",
    r", outside any \$math\$": "",
    r"(?<=\w)`|`(?=\w)": "",
}


def translate_diagnostic(diagnostic: Diagnostic, index: FormIndex) -> dict[str, Any]:
    """Return the key, the location, the message and the fixes of `diagnostic`, as JSON data.

    A fix has a label, and either the edits of a suggested assignment or the key of a mentioned field.
    """
    first_line, separator, excerpt = diagnostic.message.partition("\n")  # an excerpt is the user's text
    translator = _MessageTranslator(diagnostic.key, index)
    sentences = [
        _UNTRANSLATABLE_CLAUSE_PATTERN.sub("", sentence) for sentence in _SENTENCE_PATTERN.findall(first_line)
    ]
    kept_sentences = sentences[:1] + [
        sentence for sentence in sentences[1:] if not re.search(_UNTRANSLATABLE, sentence)
    ]
    message = "".join(map(translator.translate_sentence, kept_sentences)).strip()
    first_word = message.partition(" ")[0]
    if (
        first_word.isalpha()
        and (len(first_word) > 1 or first_word == "a")
        and first_word not in index.user_names
    ):
        message = message[0].upper() + message[1:]
    return {
        "key": diagnostic.key,
        "location": index.format_location(diagnostic.key),
        "message": message + separator + excerpt,
        "fixes": translator.list_fixes(),
    }


class _MessageTranslator:
    """The translation of one message, which collects the assignments that the message suggests."""

    def __init__(self, key: str, index: FormIndex) -> None:
        self._key = key
        self._index = index
        self._suggestions: list[list[tuple[FormNode, Any]]] = []  # the assignments of each fix
        self._strings: list[str] = []
        self._placeholders: list[str] = []
        self._assigned_nodes: list[FormNode] = []  # the targets of the sentence's latest assignment
        self._assignment_end = 0
        self._previous_sentence = ""
        self._mentioned_keys: list[str] = []  # of the fields that the message names by a dotted key

    def translate_sentence(self, sentence: str) -> str:
        self._assigned_nodes = []
        text = _TOKEN_PATTERN.sub(self._translate_token, sentence)
        pieces = re.split(r"(“[^”]*”)", text)  # the odd pieces are quoted, and stay as they are
        for pattern, replacement in _TERM_REPLACEMENTS.items():
            pieces[::2] = [re.sub(pattern, replacement, piece) for piece in pieces[::2]]
        self._previous_sentence = sentence
        return "".join(pieces)

    def list_fixes(self) -> list[dict[str, Any]]:
        fixes = {
            "Set " + " and ".join(self._describe_assignment(*item) for item in assignments): [
                Edit(node["path"], value) for node, value in assignments
            ]
            for assignments in self._suggestions
            if any(str(node.get("rawValue")) != str(value) for node, value in assignments)
        }
        # A message about a text that quotes one piece of it and one placeholder proposes a replacement.
        node = self._index.nodes.get(self._key, {})
        if node.get("kind") == "label" and len(self._strings) == len(self._placeholders) == 1:
            (typed_text,), (name,) = self._strings, self._placeholders
            pattern = rf"(?<![\w.]){re.escape(typed_text)}(?!\w|\.\d)"
            text, count = re.subn(pattern, lambda _: f"{{{name}}}", str(node["rawValue"]))
            if count == 1:
                fixes[f"Link {typed_text} to {name}"] = [Edit(node["path"], text)]
        links: list[dict[str, Any]] = [
            {"label": f"Go to {self._index.format_short_location(key)}", "key": key}
            for key in dict.fromkeys(self._mentioned_keys)
            if key != self._key
        ]
        return [*({"label": label, "edits": edits} for label, edits in fixes.items()), *links][:_MAX_FIXES]

    def _describe_assignment(self, node: FormNode, value: Any) -> str:
        return f"{self._index.format_short_location(node['key'])}: {_format_value(value)}"

    def _translate_token(self, match: re.Match[str]) -> str:
        prefix = match.string[: match.start()]
        if match["string"]:
            text = match["string"][1:-1]
            self._strings.append(text)
            if prefix.endswith(" or "):  # another value for the latest assignment
                self._suggestions += [[(node, text)] for node in self._assigned_nodes]
            return f"“{text}”"
        if match["table"]:
            return f"“{self._index.format_location(match['table']).partition(' › ')[0]}”"
        if match["placeholder"] is not None:
            self._placeholders.append(match["placeholder"])
            return f"the inserted value “{match['placeholder']}”"
        is_example = bool(_EXAMPLE_PATTERN.search(prefix.rpartition(", or ")[2]))
        if match["value"]:
            return self._translate_assignment(match, is_example)
        return self._translate_name(match, is_example)

    def _translate_name(self, match: re.Match[str], is_example: bool) -> str:
        name = match["name"]
        if "." in name or "[" in name:
            # An example in a formula's message is text to type, even if it is also a key.
            node = None if is_example and self._is_formula_field() else self._index.find_node(name)
            if node is None:
                return name
            self._mentioned_keys.append(node["key"])
            return self._index.format_location(node["key"])
        is_key = "_" in name or (
            name in _PREPOSITION_KEYS
            and _OBJECT_PREFIX_PATTERN.search(match.string[: match.start()])
            and _OBJECT_SUFFIX_PATTERN.match(match.string, match.end())
        )
        if not is_key or name in self._index.user_names or (is_example and self._is_formula_field()):
            return name
        label = self._index.find_field_label(name)
        return f"“{label}”" if label else name

    def _translate_assignment(self, match: re.Match[str], is_example: bool) -> str:
        name, value = match["name"], _parse_value(match["value"])
        is_number = type(value) in (int, float)
        is_equation = name in (*_COORDINATE_NAMES, *self._index.user_names) or self._is_formula_example(match)
        nodes = self._find_targets(name, value, match.string[: match.start()])
        label = nodes[0]["label"] if nodes else self._index.find_field_label(name.rpartition(".")[2])
        if is_number and (is_equation or not label):
            return match[0]
        if not label and is_example:
            return f"“{_format_value(value)}”"
        is_continuation = match.string[self._assignment_end : match.start()] == ", "
        if not is_example and value is not None:
            if is_continuation and len(self._assigned_nodes) == len(nodes) == 1:
                self._suggestions[-1].append((nodes[0], value))
            else:
                self._suggestions += [[(node, value)] for node in nodes]
            self._assigned_nodes, self._assignment_end = nodes, match.end()
        label = label or get_physics_label(name)
        if is_number:
            return f"“{label}: {match['value']}{match['unit'] or ''}”"
        return f"“{label}: {match['value'][1:-1] if value is None else _format_value(value)}”"

    def _find_targets(self, key: str, value: Any, prefix: str) -> list[FormNode]:
        """Return the fields that an assignment to `key` may mean. `prefix` is its sentence up to there."""
        words = re.findall(r"\w+", f"{prefix} {self._previous_sentence if ' it ' in prefix else ''}")
        mentioned_parts = [word for word in words if word in self._index.part_names]
        segments = self._key.split(".")
        scopes = [
            *(f"physics.{name}." for name in mentioned_parts if name != value),
            *(".".join(segments[:length]) + "." for length in range(len(segments), 0, -1)),
            "physics.",
            "",
        ]
        for scope in scopes:
            if (node := self._index.nodes.get(scope + key)) and _accepts_value(node, value):
                return [node]
        keys = (f"physics.{name}.{key}" for name in self._index.part_names if name != value)
        nodes = [self._index.nodes[key] for key in keys if key in self._index.nodes]
        return [node for node in nodes if _accepts_value(node, value)]

    def _is_formula_field(self) -> bool:
        node = self._index.nodes.get(self._key, {})
        return bool(node.get("completionMode")) or self._key.partition(".")[0] not in ("physics", "")

    def _is_formula_example(self, match: re.Match[str]) -> bool:
        return "." in match["name"] and not self._index.find_node(match["name"])


def _accepts_value(node: FormNode, value: Any) -> bool:
    """Return whether `node` is a field of the schema that offers `value`, if it has choices."""
    return (
        "rawValue" in node and "name" not in node and (node["kind"] != "choice" or value in node["choices"])
    )


def _parse_value(text: str) -> Any:
    """Return the TOML value `text`, or None if it is only a pattern, such as [width, height]."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return None


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_format_value, value))
    return ("on" if value else "off") if isinstance(value, bool) else str(value)
