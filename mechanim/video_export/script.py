"""The script of a video, as a `[narration]` table that can be pasted into its file."""

from collections.abc import Iterator

import tomlkit

from mechanim.clip.lecture import Lecture
from mechanim.runtime.workers import WorkerPool
from mechanim.text.templates import format_literal_template
from mechanim.video_export.entries import list_entries


def format_script(lecture: Lecture) -> str:
    """Return each step's id and words, with one sentence to a line."""
    entries = list_entries(lecture)
    with WorkerPool(len(lecture.clips)) as workers:
        steps_by_name = dict(workers.run_named_jobs({entry.name: entry.build_script for entry in entries}))

    def iterate_lines() -> Iterator[str]:
        yield "[narration]"
        for entry in entries:
            if entry.number:
                yield ""
            for step in steps_by_name[entry.name]:
                text = "\n".join(map(format_literal_template, step.sentences))
                yield f"{tomlkit.string(entry.format_step_id(step)).as_string()} = {_quote_text(text)}"

    return "\n".join(iterate_lines())


def _quote_text(text: str) -> str:
    """Return `text` as a TOML string, without escapes if possible, so that LaTeX stays readable."""
    if "'''" in text:
        return tomlkit.string(text).as_string()
    return f"'''\n{text}\n'''" if "\n" in text or "'" in text else f"'{text}'"
