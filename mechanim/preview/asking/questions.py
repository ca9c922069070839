"""Ready-made questions for the form's list of pauses, and plain labels for a question's fields."""

from mechanim.analysis.notation.file_names import format_spoken_name
from mechanim.analysis.notation.symbols import is_symbol_name
from mechanim.analysis.variants import solve_variants
from mechanim.clip import Clip
from mechanim.clip.claim_fields import is_auto_choices
from mechanim.clip.schema import parse_letters
from mechanim.clip.toml_reader import Tree
from mechanim.preview.fields import FormNode
from mechanim.preview.wording.field_labels import get_physics_label
from mechanim.text.latex import format_symbol_latex
from mechanim_physics.schema.field_types import format_key_label

_FIELD_LABELS = {
    "at": "When",
    "text": "Question",
    "correct": "Correct choice",
    "asks": "Asks for",
    "hide": "Hide until answered",
    "seconds": "Pause in a video",
}
_MAX_VOTE_PRESETS = 6
_PREPOSITION_KEYS = ("at", "from", "to", "until")


def annotate_questions(pauses: FormNode, tree: Tree, clip: Clip | None) -> None:
    """Add the `presets` of new questions to the list node `pauses`, and relabel its items."""
    names = [*(tree["find"] if isinstance(tree.get("find"), dict) else ())]
    names += [unknown.name for unknown in clip.problem.unknowns] if clip else []
    pauses["presets"] = [
        {"label": "Add a question", "value": {"at": 0}},
        *(_create_vote_preset(name, tree) for name in names[:_MAX_VOTE_PRESETS]),
    ]
    pauses["presetNote"] = (
        "For a vote, mechanim writes the choices from typical mistakes."
        if names
        else "Add something under To find, and mechanim can write a vote on it."
    )
    for number, pause in enumerate(pauses["children"], 1):
        pause["label"] = f"Question {number}"
        fields = {child["path"][-1]: child for child in pause["children"]}
        pause["children"].sort(key=lambda child: child is not fields["text"])
        for key, label in _FIELD_LABELS.items():
            fields[key]["label"] = label
        correct, raw_choices = fields["correct"], fields["choices"].get("rawValue")
        texts = raw_choices if isinstance(raw_choices, list) else [raw_choices]
        if correct["rawValue"] is not None:  # a letter with no choice needs a checkbox too, to be cleared
            letters = parse_letters(str(correct["rawValue"])) if correct["rawValue"] not in texts else []
            correct["choices"] = list(dict.fromkeys([*correct["choices"], *letters]))
        elif len(texts) == 1 and is_auto_choices(str(texts[0])):
            pause["children"].remove(correct)
            fields["choices"].pop("expansion", None)


def compose_vote_text(clip: Clip, name: str) -> str:
    """Return the quiz's sentence for the find or the unknown `name`, as a text template."""
    from mechanim.quiz.asked_values import format_request  # which is slow to import

    spans = format_request(solve_variants(clip)[0], name)
    return "".join(f"${span.text}$" if span.is_math else span.text for span in spans).replace("$$", "")


def _create_vote_preset(name: str, tree: Tree) -> FormNode:
    owner, _, key = name.rpartition(".")
    part = tree.get("physics", {}).get(owner) if owner else None
    field_label = get_physics_label(key, str(part.get("part", "")) if isinstance(part, dict) else "")
    if owner and (field_label != format_key_label(key) or key in _PREPOSITION_KEYS):
        subject = label = f"“{field_label}” for the {owner.replace('_', ' ')}"
    elif owner or not is_symbol_name(name):
        subject = label = format_spoken_name(key, owner)
    else:
        subject, label = f"${format_symbol_latex(name)}$", name
    vote = {"at": 0, "text": f"What is {subject}?", "choices": "auto", "asks": name}
    return {"label": f"Add a vote on {label}", "value": vote, "resultName": name}
