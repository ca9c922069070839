"""The update of a vote's `correct` after its whole list of choices is replaced."""

from string import ascii_uppercase

from mechanim.clip.baselines import PinnedLetters, pin_letters
from mechanim.clip.schema import parse_letters
from mechanim.clip.toml_reader import Tree
from mechanim.preview.edits.operations import Edit, get_value_at


def follow_correct_choices(tree: Tree, edit: Edit) -> list[Edit]:
    """Return an edit that keeps `correct` on the same choices after `edit`, and drops the deleted ones."""
    path = [*edit.path[:-1], "correct"]
    if edit.path[-1] != "choices" or "pauses" not in edit.path or not (correct := get_value_at(tree, path)):
        return []
    old_texts, new_texts = _list_texts(get_value_at(tree, edit.path)), _list_texts(edit.value)
    old_letters = ascii_uppercase[: len(old_texts)]
    letters = parse_letters(str(correct))
    if correct in old_texts and correct not in [*old_letters]:
        letters = [old_letters[old_texts.index(correct)]]
    new_letters = set()
    for index, (letter, text) in enumerate(zip(old_letters, old_texts, strict=False)):
        is_retyped_in_place = len(new_texts) == len(old_texts) and (
            new_texts[:index] + new_texts[index + 1 :] == old_texts[:index] + old_texts[index + 1 :]
        )
        if letter in letters and is_retyped_in_place:
            new_letters.add(letter)
        elif letter in letters and text in new_texts:
            new_letters.add(ascii_uppercase[new_texts.index(text)])
    text = ", ".join(sorted(new_letters))
    if text == correct:
        return []
    return [
        Edit(
            path,
            (pin_letters(text, correct.baseline) if isinstance(correct, PinnedLetters) else text) or None,
        )
    ]


def _list_texts(raw_choices: object) -> list[str]:
    items = raw_choices[: len(ascii_uppercase)] if isinstance(raw_choices, list) else []
    return [str(item.get("text") if isinstance(item, dict) else item) for item in items]
