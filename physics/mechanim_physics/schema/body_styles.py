"""Selection of a body's sprite, from its name or from its `look`."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from mechanim_physics.errors import InputError, format_suggestion, quote_value
from mechanim_physics.schema.field_types import ChoiceField, normalize_name
from mechanim_physics.schema.look_catalog import DEFAULT_LOOK, LOOKS, Look, LookShape

SPRITE_NAMES = tuple(LOOKS)
VEHICLE_SPRITES = tuple(name for name, look in LOOKS.items() if look.top_view and name != "puck")
TOP_VIEW_SUFFIX = "_from_above"
LANDING_GEAR_SUFFIX = "_on_wheels"
HANGING_SUFFIX = "_hanging"
_SYNONYMS = {synonym: name for name, look in LOOKS.items() for synonym in look.synonyms.split()}
_SPRITES_BY_SPELLING = {
    spelling.replace("_", ""): name for spelling, name in (_SYNONYMS | {name: name for name in LOOKS}).items()
}
# Nouns for a plain body. A word before one is a modifier, as in "truck_wheel".
_PLAIN_NOUNS = {"block", "mass", "particle", "wheel", "rod", "pulley", "disk", "disc", "hoop", "load"}


@dataclass(frozen=True)
class LookField(ChoiceField):
    """A name from the catalog, a synonym of one, or the path of an image."""

    @property
    def allowed_values_text(self) -> str:
        return f"the path of an SVG or PNG file, or {super().allowed_values_text}"

    def parse_value(self, value: object) -> str:
        if isinstance(value, str) and is_image_look(value):
            return value
        if re.search(r"\.\w{3,4}$", str(value)) and isinstance(value, str):
            raise InputError.at("", f"{quote_value(value)} is neither an SVG nor a PNG file. Save it as one.")
        spelling = normalize_name(str(value))
        if sprite := _SPRITES_BY_SPELLING.get(spelling.replace("_", "")):
            return spelling if sprite == "person" and spelling in _SYNONYMS else sprite
        hint = format_suggestion(spelling, self.names)
        raise InputError.at("", f"{quote_value(value)} is not one of the choices. {hint}")


SPRITE_FIELD = LookField(
    "The body is drawn as this object, such as a car or a sled, or as a picture from your own "
    "file. If you leave this out, the body's name chooses the drawing.",
    SPRITE_NAMES,
    _SYNONYMS,
)


def get_look(sprite: str) -> Look:
    """Return the proportions and anchors of `sprite`, which are those of a plain block if it is unlisted."""
    return LOOKS.get(sprite.removesuffix(LANDING_GEAR_SUFFIX).removesuffix(HANGING_SUFFIX), DEFAULT_LOOK)


def is_image_look(look: str) -> bool:
    return look.strip().lower().endswith((".svg", ".png"))


def is_round_sprite(sprite: str) -> bool:
    return sprite == "ball" or get_look(sprite).shape is LookShape.DISC


def is_ballistic(name: str, role: str, sprite: str) -> bool:
    """Return `Look.is_ballistic` for the body `name`, whose `role` is its `look` or else its name.

    `role` precedes `sprite`, because a balloon with a radius is drawn as a ball.
    """
    named_look = find_named_look(name if is_image_look(role) else role)
    return get_look(named_look or resolve_look(sprite)).is_ballistic


def resolve_look(look: str) -> str:
    """Return the sprite for a parsed `look`, which keeps a person's role, such as "skier"."""
    return _SYNONYMS.get(look, look)


def infer_sprite(name: str, shapes: Collection[LookShape] = tuple(LookShape)) -> str:
    """Return the sprite for one of `shapes` that the body name `name` implies, or "" for a generic one."""
    sprite = find_named_look(name)
    return sprite if sprite not in ("", "ball", "weight") and LOOKS[sprite].shape in shapes else ""


def find_named_look(name: str) -> str:
    """Return the catalog entry that the body name `name` implies, or "" if there is none.

    The last known noun decides, with the longest compound that ends in it.
    """
    words = re.findall(r"[^\W\d_]+", normalize_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))
    for end in range(len(words), 0, -1):
        for start in range(end):
            noun = "".join(words[start:end])
            for spelling in (noun, noun.removesuffix("s"), noun.removesuffix("es")):
                if sprite := _SPRITES_BY_SPELLING.get(spelling):
                    return sprite
        if words[end - 1] in _PLAIN_NOUNS:
            break
    return ""


def get_top_view_sprite(sprite: str) -> str:
    """Return the sprite that shows `sprite` from above, which is `sprite` if it has only one view."""
    top_view = get_look(sprite).top_view
    return top_view + TOP_VIEW_SUFFIX if top_view else sprite
