"""The writer of a slider page as one self-contained HTML file."""

import json
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template

from mechanim.clip.style.translations import Translator
from mechanim.explore.encoding.integers import compress_to_base64
from mechanim.explore.problem import ExploredProblem

_SCRIPT_NAMES = ("decoder.js", "painter.js", "page.js")
_LABELS = {
    "problem_label": "Problem",
    "loading_label": "Loading…",
    "play_label": "Play or pause",
    "time_label": "Time",
    "answer_label": "Answer",
    "ghost_label": "Show the previous run",
}


def format_page(
    title: str, translator: Translator, problems: Sequence[ExploredProblem], is_slide: bool = False
) -> bytes:
    """Return the page in UTF-8. If `is_slide`, it passes the keys that it does not use to its parent."""
    settings = {
        "problemTitles": [
            f"{number}. {problem.title or translator('Problem')}"
            for number, problem in enumerate(problems, 1)
        ],
        "isSlide": is_slide,
        "damagedMessage": translator("This file is cut off. Download it again."),
    }
    page = Template(_read_asset("page.html")).substitute(
        {name: escape(translator(text)) for name, text in _LABELS.items()},
        language=translator.language_code,
        title=escape(title or problems[0].title or translator("Problem")),
        body_class="is-slide" * is_slide,
        style=_read_asset("page.css"),
        settings=json.dumps(settings).replace("<", "\\u003c"),  # text must not close <script>
        problems="\n".join(
            f'<script type="text/plain" id="{element_id}">{content}</script>'
            for element_id, content in _iterate_data_blocks(problems)
        ),
        script="".join(map(_read_asset, _SCRIPT_NAMES)),
    )
    return page.encode()


def _iterate_data_blocks(problems: Sequence[ExploredProblem]) -> Iterator[tuple[str, str]]:
    """Yield the element id and the base64 of each part that the page decodes on demand."""
    for index, problem in enumerate(problems):
        content = json.dumps(problem.data, separators=(",", ":"), ensure_ascii=False)
        yield f"problem-{index}", compress_to_base64(content.encode())
        for name, runs in problem.encoded_runs.items():
            for stop_index, encoded_run in runs.items():
                yield f"run-{index}-{name}-{stop_index}", encoded_run


def _read_asset(name: str) -> str:
    return (files("mechanim.explore") / "assets" / name).read_text(encoding="utf-8")
