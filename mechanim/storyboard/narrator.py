"""Composition of narration from the sentence templates in `templates/`."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from mechanim.clip.style.translations import LANGUAGE_ALIASES, LANGUAGE_CODES
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan
from mechanim_physics import InputError

_TEMPLATE_DIRECTORY = files("mechanim.storyboard") / "templates"
_TOKEN_PATTERN = re.compile(r"\$([^$]+)\$|\{(\w+)\}")


def has_templates(language_code: str) -> bool:
    return (_TEMPLATE_DIRECTORY / language_code).is_dir()


@cache
def load_templates(language_code: str) -> dict[str, list[str]]:
    """Return the alternative wordings of each template, by its file's stem and its key: "forces.weight"."""
    if not has_templates(language_code):
        names = [name for name, code in LANGUAGE_CODES.items() if has_templates(code)]
        raise InputError.at(
            "style.language",
            f"there is no narration in {LANGUAGE_ALIASES[language_code].capitalize()}. "
            f"For a video, choose from: {', '.join(names)}.",
        )
    return {
        f"{path.name.removesuffix('.toml')}.{key}": wordings
        for path in (_TEMPLATE_DIRECTORY / language_code).iterdir()
        for key, wordings in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }


@cache
def _load_contractions(language_code: str) -> dict[str, str]:
    text = (files("mechanim.storyboard") / "contractions.toml").read_text(encoding="utf-8")
    return dict(tomllib.loads(text).get(language_code, {}))


class Narrator:
    """The composer of one storyboard's sentences. Each use of a template takes its next wording."""

    def __init__(self, language_code: str) -> None:
        self.language_code = language_code
        self._use_counts: Counter[str] = Counter()

    @property
    def has_name_labels(self) -> bool:
        """Whether a file's names are labels, because the language's articles depend on an unknown gender."""
        return self.language_code != "en"

    def compose_label(self, name: str) -> TextLine:
        """Return `name` as a label. A word is capitalized as in a heading, and a symbol is unchanged."""
        is_word = name[:2].isalpha() and name[1:2].islower()
        return self.compose_line("forces.definite_name", name=name[0].upper() + name[1:] if is_word else name)

    def remove_article(self, text: str) -> str:
        """Return the phrase `text` without a leading article that a contraction could absorb."""
        article, _, noun = text.partition(" ")
        is_contractible = any(key.endswith(f" {article}") for key in _load_contractions(self.language_code))
        return noun if is_contractible and noun else text

    def compose_percentage(self, fraction: float) -> TextLine:
        return self.compose_line("problem.percentage", number=f"{100 * fraction:.0f}")

    def compose_line(self, template_name: str, **arguments: str | TextLine) -> TextLine:
        """Return a sentence, or a phrase for another template. A `str` argument is text, and never math."""
        wordings = load_templates(self.language_code)[template_name]
        wording = wordings[self._use_counts[template_name] % len(wordings)]
        self._use_counts[template_name] += 1
        spans = [span for span in _iterate_spans(wording, arguments) if span.text]
        _contract_articles(spans, _load_contractions(self.language_code))
        is_sentence = wording.startswith("{") and wording.endswith(".")
        word_pattern = r"[a-zà-ÿ]" if self.has_name_labels else "[a-z]{2}"  # not a bare symbol, such as m₁
        if is_sentence and not spans[0].is_math and re.match(word_pattern, text := spans[0].text):
            spans[0] = spans[0]._replace(text=text[0].upper() + text[1:])
        return tuple(span for span in spans if span.text)


def _contract_articles(spans: list[TextSpan], contractions: dict[str, str]) -> None:
    """Apply `contractions` in place wherever one span ends with a word and the next starts with one."""
    for index in range(1, len(spans)):
        left, right = spans[index - 1 : index + 1]
        if left.is_math or right.is_math or not (match := re.search(r"(?<!\S)\w+ $", left.text)):
            continue
        article, space, noun = right.text.partition(" ")
        if space and (contraction := contractions.get(match[0] + article)):
            spans[index - 1] = left._replace(text=f"{left.text[: match.start()]}{contraction} ")
            spans[index] = right._replace(text=noun)


def _iterate_spans(wording: str, arguments: dict[str, str | TextLine]) -> Iterator[TextSpan]:
    position = 0
    for match in _TOKEN_PATTERN.finditer(wording):
        yield TextSpan(wording[position : match.start()])
        position = match.end()
        if match[1]:
            yield TextSpan(match[1], is_math=True)
        elif isinstance(argument := arguments[match[2]], str):
            yield TextSpan(argument)
        else:
            yield from argument
    yield TextSpan(wording[position:])
