"""The equipment that a person's name suggests. It changes no contact point."""

import re
from enum import Flag, auto


class Gear(Flag):
    NONE = 0
    SKIS = auto()
    POLES = auto()
    SKATES = auto()
    BOARD = auto()
    HELMET = auto()
    SEAT = auto()
    ROPE_TAIL = auto()
    SPACESUIT = auto()
    SWIMSUIT = auto()
    PONYTAIL = auto()


_GEAR_BY_WORD = {
    "skier": Gear.SKIS | Gear.POLES,
    "waterskier": Gear.SKIS,
    "skater": Gear.SKATES,
    "hockey": Gear.SKATES | Gear.HELMET,
    "goalie": Gear.SKATES | Gear.HELMET,
    "skateboarder": Gear.BOARD | Gear.HELMET,
    "snowboarder": Gear.SKIS,
    "surfer": Gear.SKIS,
    "astronaut": Gear.SPACESUIT | Gear.HELMET,
    "cosmonaut": Gear.SPACESUIT | Gear.HELMET,
    "swimmer": Gear.SWIMSUIT,
    "diver": Gear.SWIMSUIT,
    "mountaineer": Gear.HELMET | Gear.ROPE_TAIL,
    "climber": Gear.HELMET | Gear.ROPE_TAIL,
    **dict.fromkeys(("tarzan", "jane", "acrobat", "gymnast", "stuntman"), Gear.ROPE_TAIL),
    **dict.fromkeys(("girl", "woman", "mother", "lady", "daughter", "sister"), Gear.PONYTAIL),
    **dict.fromkeys(
        ("skydiver", "parachutist", "firefighter", "worker", "linebacker", "fullback", "halfback"),
        Gear.HELMET,
    ),
}


def infer_gear(name: str) -> Gear:
    """Return the gear for the words in `name`, such as "ice_skater2"."""
    gear = Gear.NONE
    for word in re.findall("[a-z]+", re.sub("sky[_ -]", "sky", name.lower())):
        gear |= _GEAR_BY_WORD.get(word.removesuffix("s"), Gear.NONE)
    # A "diver" whose look is "skydiver" wears a helmet, and no swimsuit.
    return gear & ~Gear.SWIMSUIT if Gear.HELMET in gear else gear
