"""Translation of the built-in phrases in pictures, decks and handouts."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from mechanim.text.templates import LabelField
from mechanim_physics.errors import InputError, format_suggestion, prefix_error_keys, quote_value
from mechanim_physics.schema.field_types import FieldType, normalize_name

LANGUAGE_CODES = {
    "english": "en",
    "spanish": "es",
    "french": "fr",
    "german": "de",
    "portuguese": "pt",
    "chinese": "zh",
}
LANGUAGE_ALIASES = {code: name for name, code in LANGUAGE_CODES.items()} | {
    "español": "spanish",
    "français": "french",
    "deutsch": "german",
    "português": "portuguese",
    "中文": "chinese",
}


@dataclass(frozen=True)
class TranslationOverridesField(FieldType):
    allowed_values_text = 'a table of fixed words, each with its replacement, as in { answers = "Key" }'

    def parse_value(self, value: object) -> dict[str, str]:
        if not isinstance(value, dict):
            raise InputError.at("", f"this must be {self.allowed_values_text}, not {quote_value(value)}.")
        overrides = {}
        for name, raw_value in value.items():
            with prefix_error_keys(name):
                overrides[name] = LabelField("").parse_value(raw_value)
                if "{" in name + overrides[name]:
                    raise InputError.at("", "this cannot hold a value. Change that label under [labels].")
                if name not in _load_translations():
                    raise InputError.at(
                        "", f"this is no fixed word. {format_suggestion(name, _load_translations())}"
                    )
        return overrides


@dataclass(frozen=True)
class Translator:
    language: str = "english"
    overrides: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, english: str) -> str:
        """Return the override or translation of the phrase `english`, or `english` if there is neither."""
        if self.language == "english" and not self.overrides:
            return english
        name = normalize_name(english)
        translations = [english, *_load_translations().get(name, [english] * len(LANGUAGE_CODES))]
        return self.overrides.get(name, translations[list(LANGUAGE_CODES).index(self.language)])

    def translate_alt_text(self, english: str, /, **arguments: str) -> str:
        """Return the translation of the alt text phrase `english`, with `arguments` in its placeholders."""
        text = english
        if self.language != "english":
            row = _load_phrase_table("alt_text.toml").get(english)
            text = row[list(LANGUAGE_CODES).index(self.language) - 1] if row else self(english)
        return text.format_map(arguments) if arguments else text

    @property
    def language_code(self) -> str:
        return LANGUAGE_CODES[self.language]


@cache
def _load_phrase_table(file_name: str) -> dict[str, list[str]]:
    return tomllib.loads((files("mechanim.clip.style") / file_name).read_text(encoding="utf-8"))


@cache
def _load_translations() -> dict[str, list[str]]:
    table = _load_phrase_table("phrases.toml")
    return {normalize_name(english): translations for english, translations in table.items()}
