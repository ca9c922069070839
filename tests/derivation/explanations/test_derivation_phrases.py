"""Every template of a derivation is a whole literal with a translation for each language."""

import ast
import re
import tomllib

from helpers import ROOT
from mechanim.clip.style.translations import LANGUAGE_CODES, Translator
from mechanim.derivation.result import Phrase

# A template starts with a capitalized word, a placeholder or math, and has a word outside those.
TEMPLATE_PATTERN = re.compile(r"([A-Z][a-z]|A [a-z]|\{[a-z_]+\}|\$)")
FIELD_PATTERN = re.compile(r"\$.*?\$|\{\w+\}")


def iterate_literals(node):
    """Yield the strings under `node`, apart from docstrings, f-strings and error messages."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not (is_docstring or isinstance(node, ast.JoinedStr | ast.Raise)):
        for child in ast.iter_child_nodes(node):
            yield from iterate_literals(child)


def parse_sources():
    return [ast.parse(path.read_text("utf-8")) for path in (ROOT / "mechanim/derivation").rglob("*.py")]


def list_templates():
    literals = {literal for tree in parse_sources() for literal in iterate_literals(tree)}
    return sorted(
        literal
        for literal in literals
        if TEMPLATE_PATTERN.match(literal) and re.search("[a-z]{2}", FIELD_PATTERN.sub("", literal))
    )


def test_no_phrase_is_assembled():
    assembled = [
        ast.unparse(node)
        for tree in parse_sources()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "Phrase" and node.args
        if isinstance(node.args[0], ast.JoinedStr | ast.BinOp)
    ]
    assert assembled == []


def test_every_template_has_its_translations():
    phrases = tomllib.loads((ROOT / "mechanim/clip/style/phrases.toml").read_text("utf-8"))
    templates = list_templates()
    assert {"{body}, along the slope", "Kinetic friction"} <= set(templates)
    assert [template for template in templates if template not in phrases] == []
    for template in templates:
        assert len(phrases[template]) == len(LANGUAGE_CODES) - 1
        for translation in phrases[template]:
            assert sorted(FIELD_PATTERN.findall(translation)) == sorted(FIELD_PATTERN.findall(template))


def test_a_replacement_with_a_brace_stays_text():
    translator = Translator("english", {"kinetic_friction": "Sliding }"})
    assert Phrase("Kinetic friction").format_text(translator) == "Sliding }"


def test_a_name_that_starts_a_translation_is_capitalized():
    phrase = Phrase("The {body} starts from rest.", {"body": "kiste"})
    assert phrase.format_text(Translator("german")) == "Kiste startet aus der Ruhe."
