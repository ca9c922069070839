"""Lookup of a figure's parts, labels and arrows by the names in its clip file."""

import re
from collections.abc import Mapping

from mechanim.backends.manim.mobjects import MemberGroup
from mechanim_physics import InputError
from mechanim_physics.errors import quote_value
from mechanim_physics.schema.field_types import normalize_name

_KIND_SYNONYMS = {"weight": "gravity", "static_friction": "friction", "kinetic_friction": "friction"}

type Members = Mapping[str, MemberGroup]


def select_layers(members: Members, layer_pattern: str, variant: int = 1) -> dict[str, MemberGroup]:
    """Return the members directly in the layers that match `layer_pattern`, by name, for one variant."""
    selected: dict[str, MemberGroup] = {}
    for layer in layer_pattern.split("|"):
        pattern = re.compile(rf"(?:{layer})/(?:variant_{variant}/)?(?!variant_\d+$)([^/#]+)")
        for member_id, member in members.items():
            if match := pattern.fullmatch(member_id):
                names = match[1].split("+") if layer == "particles" else [match[1]]
                selected |= dict.fromkeys(map(normalize_name, names), member)
    return selected


def find_member(members: Members, name: str, method: str, noun: str, hint: str = "") -> MemberGroup:
    """Return the member `name`, or the only one whose name starts with it. Errors name `method`."""
    key = normalize_name(name)
    matches = [key] if key in members else [other for other in members if other.startswith(f"{key}.")]
    if len(matches) == 1:
        return members[matches[0]]
    raise _make_error(method, noun, name, matches, list(members), hint)


def find_arrow(members: Members, body: str, name: str, method: str, hint: str = "") -> MemberGroup:
    """Return the arrow of `body` whose kind, source, or kind and source are `name`."""
    arrows = {key: member for key, member in members.items() if ".label" not in key and "." in key}
    prefix = f"{normalize_name(body)}."
    names = [key.removeprefix(prefix) for key in arrows if key.startswith(prefix)]
    if not names:
        bodies = list(dict.fromkeys(key.partition(".")[0] for key in arrows))
        raise _make_error(method, "body with an arrow", body, [], bodies, hint)
    requested = normalize_name(name)
    spellings = [requested, ".".join(_KIND_SYNONYMS.get(word, word) for word in requested.split("."))]
    for spelling in spellings:
        matches = [other for other in names if other == spelling] or [
            other for other in names if spelling.removesuffix("_force") in other.split(".")
        ]
        if matches:
            break
    if len(matches) > 1:  # such as the normal forces of a ramp and of the floor, of which one acts now
        matches = [other for other in matches if len(arrows[prefix + other].get_all_points()) > 3] or matches
    if len(matches) == 1:
        return arrows[prefix + matches[0]]
    raise _make_error(method, f"arrow on {body}", name, matches, names, hint)


def _make_error(
    method: str, noun: str, name: str, matches: list[str], names: list[str], hint: str
) -> InputError:
    if matches:
        return InputError.at(
            method, f"{quote_value(name)} could be {' or '.join(matches)}. Name one of these."
        )
    listing = f"There are: {', '.join(names)}." if names else "There is none."
    return InputError.at(method, f"there is no {noun} called {quote_value(name)}. {listing} {hint}".strip())
