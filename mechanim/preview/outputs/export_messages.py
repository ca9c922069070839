"""Rewording of an export's errors and warnings, which name command-line options, for the page."""

import re

from mechanim.runtime.error_reporting import Failure
from mechanim.voice.catalog import NO_VOICE_HINT
from mechanim_physics.errors import Diagnostic

_REPLACEMENTS = (
    (r"(?s)speech needs the optional packages.*", "the voices are not installed on this computer."),
    (rf"(?s)(, or give|\. Give) a Piper voice.*{re.escape(NO_VOICE_HINT)}", "."),
    (r"give a smaller --versions", "ask for fewer versions"),
    (r"\bvary\.[\w.]+(, vary\.[\w.]+)*: ", ""),
    (r"remove \[vary\]", "remove the ranges"),
    (r"has no \[vary\]", "has no ranges under Versions"),
    (r"\[vary\] must", "the ranges under Versions must"),
    (r"playback\.pauses\[(\d+)\] is omitted", r"question \1 is omitted"),
)


def reword_warning(warning: str) -> str:
    text = _replace_options(re.sub(r"^.*?\.toml: ", "", warning))
    return text[:1].upper() + text[1:]


def reword_failure(failure: Failure) -> Failure:
    diagnostics = [
        Diagnostic(
            "" if item.key.startswith("--") else item.key.partition(",")[0], _replace_options(item.message)
        )
        for item in failure.diagnostics
    ]
    return failure._replace(diagnostics=diagnostics)


def select_remedy(failure: Failure) -> str:
    """Return the name of the action that the page offers after `failure`, or "" if there is none."""
    text = "\n".join(map(str, failure.diagnostics))
    if NO_VOICE_HINT in text or "--voice" in text:
        return "omitVoice"
    if "narration." in text:
        return "editScript"
    return "editRanges" if re.search(r"\bvary\b", text) else ""


def _replace_options(message: str) -> str:
    for pattern, replacement in _REPLACEMENTS:
        message = re.sub(pattern, replacement, message)
    return message
