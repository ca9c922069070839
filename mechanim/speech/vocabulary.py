"""Lookup of a language's words in the tables of `tables/`."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from mechanim.clip.style.translations import LANGUAGE_CODES


class Vocabulary(NamedTuple):
    """The words of one language."""

    language_code: str
    is_phonetic: bool  # whether numbers and ambiguous letters are spelled out for a phonemizer

    def get_table(self, table_name: str) -> dict[str, str]:
        return _load_tables(self.language_code)[table_name]

    def fill_template(self, name: str, *arguments: str) -> str:
        return self.get_table("templates")[name].format(*arguments)

    def get_pattern(self, name: str) -> re.Pattern[str]:
        return re.compile(self.get_table("patterns")[name])

    def inflect_noun(self, forms: str, is_plural: bool) -> str:
        """Return one form of `forms`, which is "foot|feet", or a singular whose plural is regular."""
        singular, _, plural = forms.partition("|")
        suffix = "" if singular.endswith(("s", "z")) else self.fill_template("plural_suffix")
        return (plural or singular + suffix) if is_plural else singular


@cache
def _load_tables(language_code: str) -> dict[str, dict[str, str]]:
    column_index = list(LANGUAGE_CODES.values()).index(language_code)
    return {
        table_name: {key: row[column_index] for keys, row in rows.items() for key in keys.split(" ")}
        for path in (files("mechanim.speech") / "tables").iterdir()
        for table_name, rows in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }
