"""Translation of the diagnostics in the server's responses."""

from collections.abc import Callable, Sequence
from typing import Any

from mechanim.preview.fields import FormNode
from mechanim.preview.wording.form_index import FormIndex
from mechanim.preview.wording.form_messages import translate_diagnostic
from mechanim.runtime.error_reporting import Failure
from mechanim_physics.errors import Diagnostic


def translate_response(message: object, build_form: Callable[[], list[FormNode]]) -> object:
    """Return `message` with its diagnostics in the terms of the form, which is built only if it has any."""

    def translate_all(diagnostics: Sequence[Diagnostic]) -> list[dict[str, Any]]:
        index = FormIndex(build_form())
        return [translate_diagnostic(diagnostic, index) for diagnostic in diagnostics]

    if isinstance(message, Failure):
        return {"diagnostics": translate_all(message.diagnostics)}
    if isinstance(message, dict) and (items := message.get("storyboardDiagnostics")):
        return message | {"storyboardDiagnostics": translate_all([Diagnostic(**item) for item in items])}
    for key in ("errors", "warnings"):  # an export's, as plain strings
        if isinstance(message, dict) and (texts := message.get(key)):
            translations = translate_all([Diagnostic("", text) for text in texts])
            message = message | {key: [translation["message"] for translation in translations]}
    return message
