"""The setting of a launch, as the wording of a problem names it."""

import re
from collections.abc import Collection
from enum import StrEnum, auto


class SettingKind(StrEnum):
    CLIFF = auto()
    ROOF = auto()
    WINDOW = auto()
    BRIDGE = auto()
    TABLE = auto()
    THROWER = auto()
    PLANE = auto()
    HELICOPTER = auto()
    BALLOON = auto()
    NONE = auto()


_KEYWORDS: dict[SettingKind, str] = {
    SettingKind.CLIFF: "cliff clifftop bluff ledge precipice plateau platform pier dock",
    SettingKind.ROOF: "roof rooftop building tower skyscraper",
    SettingKind.WINDOW: "window windowsill balcony",
    SettingKind.BRIDGE: "bridge overpass viaduct",
    SettingKind.TABLE: "table tabletop desk bench counter countertop",
    SettingKind.THROWER: "hand hands",
    SettingKind.PLANE: "plane airplane aeroplane aircraft bomber jet",
    SettingKind.HELICOPTER: "helicopter",
    SettingKind.BALLOON: "balloon",
}
_KINDS_BY_KEYWORD = {word: kind for kind, text in _KEYWORDS.items() for word in text.split()}
_FALSE_MATCH_PATTERN = re.compile(
    r"\b(table tennis|water (balloon|jet)|(vertical|horizontal|level|inclined|xy|paper) (air)?plane"
    r"|(left|right) hand|counter clockwise)\b"
)
_THROW_PATTERN = re.compile(r"\b(serve[sd]?|throw[ns]?|toss(e[sd])?|pitch(e[sdr])?|shot put|juggle[sdr]?)\b")
_MOTION_PATTERN = re.compile(r"\b(ris|ascend|descend|climb|sink|fly|fli|mov|travel|drift)(es?|s|ing)\b")
_WATER_PATTERN = re.compile(
    r"\b(diver|swimmer|(into|above|over|hits?|strikes?|reach(es)?|enters?) (the|a) "
    r"(water|lake|river|sea|ocean|pool|pond))\b(?! (tower|tank|balloon|table|level))"
)
_SOURCE_WORDS = {"from", "off", "leaves", "leaving", "atop", "out"}
_TARGET_WORDS = {
    *("to", "toward", "towards", "onto", "into", "over", "past", "passes", "under", "above", "near"),
    *("beside", "at", "hit", "hits", "strikes", "land", "lands", "clear", "clears", "reaches"),
}
_MAX_PHRASE_LENGTH = 7  # words, from a preposition to its keyword


def _split_words(text: str) -> list[str]:
    return re.findall("[a-z]+", text.lower())


def find_setting_kind(wording: str, body_words: Collection[str]) -> SettingKind:
    """Return the setting from which `wording` says that a body starts, or NONE.

    A keyword after a word such as "from" is preferred. One after a word such as "onto" is a target, and one
    in `body_words` is the projectile itself, so both are ignored.
    """
    sources: list[SettingKind] = []
    others: list[SettingKind] = []
    for sentence in re.split(r"[.?!;]\s|\n", wording):
        words = _FALSE_MATCH_PATTERN.sub("", " ".join(_split_words(sentence))).split()
        for index, word in enumerate(words):
            if word in _KINDS_BY_KEYWORD and word not in body_words:
                preceding = reversed(words[max(index - _MAX_PHRASE_LENGTH, 0) : index])
                marker = next((item for item in preceding if item in _SOURCE_WORDS | _TARGET_WORDS), "")
                if marker not in _TARGET_WORDS:
                    (sources if marker else others).append(_KINDS_BY_KEYWORD[word])
    if kinds := sources or others:
        return (
            SettingKind.WINDOW if kinds[0] == SettingKind.ROOF and SettingKind.WINDOW in kinds else kinds[0]
        )
    return SettingKind.THROWER if _THROW_PATTERN.search(" ".join(_split_words(wording))) else SettingKind.NONE


def has_water_landing(wording: str) -> bool:
    """Return whether `wording` names a diver, or water below the flight."""
    return bool(_WATER_PATTERN.search(" ".join(_split_words(wording)).replace("sky diver", "skydiver")))


def has_motion_verb(wording: str) -> bool:
    """Return whether `wording` has a verb such as "rises", so that an aircraft does not hover."""
    return bool(_MOTION_PATTERN.search(wording.lower())) and "hover" not in wording.lower()
