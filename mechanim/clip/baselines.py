"""The input values for which each vote was written, used to detect a later override."""

import re
from copy import deepcopy
from typing import Any

from mechanim.clip.claim_fields import is_auto_choices

Tree = dict[str, Any]
_INPUT_KEYS = ("system", "given", "physics", "moments", "compare")
_NUMERAL_PATTERN = re.compile(r"^[\d.,]+ ?")  # of a given, before its unit


class PinnedLetters(str):
    """The value of a `correct` key, or of `choices = "auto"`, with the clip tree that first had it.

    The baseline is stored in the tree itself, so it stays with its pause through merges and copies.
    """

    baseline: Tree


def pin_letters(text: str, baseline: Tree) -> PinnedLetters:
    """Return `text` as PinnedLetters that refer to the clip tree `baseline`."""
    letters = PinnedLetters(text)
    letters.baseline = baseline
    return letters


def list_pauses(tree: Tree) -> list[Tree]:
    """Return the pause tables of `tree`, an unvalidated clip tree or lecture entry."""
    playback = tree.get("playback")
    pauses = playback.get("pauses") if isinstance(playback, dict) else None
    return [pause for pause in (pauses if isinstance(pauses, list) else [pauses]) if isinstance(pause, dict)]


def list_unpinned_pauses(tree: Tree) -> list[Tree]:
    """Return the pause tables of `tree` whose `correct` or "auto" has no baseline yet."""
    return [pause for pause in list_pauses(tree) if _find_unpinned_key(pause)]


def _find_unpinned_key(pause: Tree) -> str:
    if type(pause.get("correct")) in (str, int, float):
        return "correct"
    return "choices" if type(choices := pause.get("choices")) is str and is_auto_choices(choices) else ""


def pin_answers(tree: Tree, clip_tree: Tree | None = None) -> Tree:
    """Pin each unpinned vote in `tree` to `clip_tree`, which defaults to `tree`, and return `tree`."""
    if "clips" not in tree and (pauses := list_unpinned_pauses(tree)):
        baseline = deepcopy(clip_tree or tree)
        for pause in list_pauses(baseline):
            pause.pop("correct", None)
        for pause in pauses:
            key = _find_unpinned_key(pause)
            pause[key] = pin_letters(str(pause[key]), baseline)
    return tree


def find_changed_baselines(tree: Tree) -> dict[int, Tree]:
    """Return, by pause index, each baseline whose input values differ from those of `tree`."""
    return {
        index: letters.baseline
        for index, pause in enumerate(list_pauses(tree))
        if isinstance(letters := pause.get("correct"), PinnedLetters)
        and any(letters.baseline.get(key) != tree.get(key) for key in _INPUT_KEYS)
    }


def _get_givens(tree: Tree) -> Tree:
    return givens if isinstance(givens := tree.get("given"), dict) else {}


def find_auto_baseline(tree: Tree, pause_index: int) -> Tree | None:
    """Return the baseline of a pause's "auto", if it differs from `tree` only in the givens' digits."""
    pauses = list_pauses(tree)
    if pause_index >= len(pauses) or not isinstance(
        auto := pauses[pause_index].get("choices"), PinnedLetters
    ):
        return None
    old, new = (
        [
            [entry.get(key) for key in (*_INPUT_KEYS, "find", "derive") if key != "given"],
            {name: _NUMERAL_PATTERN.sub("", str(value)) for name, value in _get_givens(entry).items()},
        ]
        for entry in (auto.baseline, tree)
    )
    return auto.baseline if old == new and auto.baseline.get("given") != tree.get("given") else None
