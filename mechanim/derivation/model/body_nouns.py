"""The noun by which a sentence refers to a body."""

import re

from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim_physics import Body
from mechanim_physics.schema.field_types import normalize_name

_ADJECTIVES = re.findall(
    r"\w+",
    "light lighter heavy heavier big large small little fast slow left right upper lower bottom middle "
    "front rear inner outer first second third hanging sliding moving dropped thrown red green blue",
)


def format_body_noun(variant: SolvedVariant, body: Body) -> str:
    """Return the name of `body`, followed by its look or the kind of its part if it is only an adjective."""
    name = variant.format_body_name(body).plain_text
    if variant.clip.translator.language_code != "en":  # the looks and the kinds are English words
        return name
    has_contrast = sum(entry.name.lower() in _ADJECTIVES for entry in variant.lab_trajectory.bodies) > 1
    if name.lower() not in _ADJECTIVES or (name.lower() == "light" and not has_contrast):  # a lamp
        return name
    return f"{name} {_find_stated_look(variant, body) or get_part_kind(variant, body.name) or 'body'}"


def _find_stated_look(variant: SolvedVariant, body: Body) -> str:
    """Return the `look` of `body` if the problem's statement has that word, or else ""."""
    entry = variant.entries.get(f"{normalize_name(body.name)}.look")
    look = str(entry.raw_value) if entry and entry.raw_value else ""
    is_stated = re.search(rf"\b{re.escape(look)}s?\b", variant.clip.labels[STATEMENT_LABEL], re.IGNORECASE)
    return look if is_stated else ""


def get_part_kind(variant: SolvedVariant, name: str) -> str:
    """Return the `part` of `name`, or "" if the file declares no such part."""
    entry = variant.entries.get(f"{normalize_name(name)}.part")
    return str(entry.raw_value) if entry else ""
