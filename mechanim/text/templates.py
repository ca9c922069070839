"""Parsing of label templates, which mix plain text, {placeholders} and $math$."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from mechanim.text.bidi import RIGHT_TO_LEFT_MARK, has_right_to_left, is_right_to_left, isolate_left_to_right
from mechanim.text.latex import typeset_formula
from mechanim.text.preprocessing.articles import correct_final_article
from mechanim.text.preprocessing.latex_commands import (
    QUANTITY_COMMAND_PATTERN,
    map_latex_colors,
    parse_textcolor_arguments,
)
from mechanim.text.symbol_font import decode_symbol_font
from mechanim_physics.errors import InputError, quote_value
from mechanim_physics.schema.field_types import FieldType

MAX_LABEL_LENGTH, MAX_PASSAGE_LENGTH, MAX_TEXT_LENGTH = 300, 3000, 20_000  # characters

_NAME_PATTERN = r"[A-Za-z_][\w.\-]*(?::[^{}]*)?"
_MATH_PATTERN = "|".join(
    [
        r"\$\$(?P<fenced>[^$]*[^\s$]\s*)\$\$(?!\d)",
        r"\\\((?P<inline>.*?\S\s*)\\\)",
        r"\\\[(?P<display>.*?\S\s*)\\\]",
        r"\$(?P<dollars>(?:[^$\\]|\\.)+)\$",
        r"(?P<environment>\\begin\{(?P<name>(?:align|equation|eqnarray|gather|multline)\*?)\}.*?\\end\{(?P=name)\})",
        rf"(?P<unfenced>{QUANTITY_COMMAND_PATTERN})",
    ]
)
_TOKEN_PATTERN = re.compile(
    rf"(?P<escaped>\\\$)|{_MATH_PATTERN}|(?P<colored>\\textcolor(?=[\[{{]))"
    rf"|\{{(?P<braced>\{{[^{{}}$\\\n]+\}})\}}|\{{ *(?P<value>{_NAME_PATTERN}) *\}}"
    r"|(?<!\{)\{(?P<formula>[^{}$\\\n]+)\}",
    re.DOTALL,
)
# In double quotes TOML turns the \t of \theta into a tab, and the \n of \nu into a line break.
_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_UNINTENDED_ESCAPE_PATTERN = re.compile(
    _CONTROL_CHARACTER_PATTERN.pattern + r"|\t[a-z]|\$[^$]*\n(?:u|abla|eq?|eg|ot|otin|i)(?![a-z])[^$]*\$"
)
_MARKUP_PATTERN = re.compile(r"\\[A-Za-z]|[\^_][\w{\\]")
_RELATION_PATTERN = re.compile("[=<>≈≠≤≥]")
_AMOUNT_PATTERN = re.compile(r"\s*[.,]?\d")
_COMMAND_PATTERN = re.compile(r"\\(?:text\w*|mathrm|mbox)\s*\{[^{}]*\}|_\{[^{}]*\}|\\[A-Za-z]+")
# A run of letters with no vowel, such as mgh, is a product. Greek letters are symbols.
_WORD_PATTERN = re.compile(
    r"\b(?!(?:a?sin|a?cos|a?tan|log|exp|max|min|net|rad)\b)"
    r"(?:(?=[A-Za-z]*[aeiouy])[A-Za-z]{3,}|or|to|in|of|is|if|ou|et|vs)\b|[^\W\dA-Za-z_Α-ϵ]{2,}"
)


class TextSpan(NamedTuple):
    """A run of plain text or LaTeX math with one color."""

    text: str
    is_math: bool = False
    color: str = ""  # "" inherits the label's color
    has_math_font: bool = False  # for plain text that completes a formula, such as "= 2.0 kg"
    is_bold: bool = False  # even in a caption that is not

    def with_mapped_colors(self, map_color: Callable[[str], str]) -> TextSpan:
        """Return a copy with `map_color` applied to `color` and to each color within the math."""
        text = map_latex_colors(self.text, map_color) if self.is_math else self.text
        return TextSpan(text, self.is_math, self.color and map_color(self.color))


class Placeholder(NamedTuple):
    """A {name:format} field of a template. `name` may be an expression."""

    name: str
    format_spec: str  # a format such as ".2f", or "" for the default
    color: str = ""
    fallback_text: str = ""  # the source with its braces, shown if `name` is not a valid formula


def _is_math(before: str, content: str, after: str) -> bool:
    """Return whether `content`, between dollar signs, is math. `before` and `after` surround the signs."""
    if not content.strip():
        return False
    has_markup = bool(_MARKUP_PATTERN.search(content))
    is_before_digit = after[:1].isdigit()
    word_count = len(_WORD_PATTERN.findall(_COMMAND_PATTERN.sub(" ", content)))
    is_unpadded = content == content.strip() and not (_AMOUNT_PATTERN.match(content) and word_count > 1)
    if not is_before_digit and (has_markup or is_unpadded):
        return True
    if has_markup:
        return word_count == 0
    if "{" in content or "\n\n" in content:
        return False
    if _AMOUNT_PATTERN.match(content):
        # In "$5 + $10" or "$5, $x$", the second dollar sign opens another amount or formula.
        if _AMOUNT_PATTERN.match(after) or after[:1].isalpha() or after.startswith("\\"):
            return word_count == 0 and bool(re.search(r"[^\W\d].*=\s*$", content))
        return word_count == 0
    if re.search(r"\d\s?$", before) and re.search(r"\d\s?$", content):  # as in 5 $ + 10 $
        return word_count == 0 and bool(re.match(r"\s*[^\W\d].*=", content))
    if _RELATION_PATTERN.search(content):
        return word_count < 2
    return word_count == 0 and any(map(str.isalnum, content))


def _find_token(template: str, start: int) -> re.Match[str] | None:
    while match := _TOKEN_PATTERN.search(template, start):
        if not match["dollars"] or _is_math(
            template[: match.start()], match["dollars"], template[match.end() :]
        ):
            return match
        start = match.start() + 1
    return None


@lru_cache(maxsize=1024)  # every candidate layout fills the same templates
def parse_template(template: str, color: str = "") -> tuple[TextSpan | Placeholder, ...]:
    """Split `template` into spans and placeholders, whose default color is `color`."""
    parts: list[TextSpan | Placeholder] = []
    end = 0
    while match := _find_token(template, end):
        parts.append(TextSpan(template[end : match.start()], False, color))
        end = match.end()
        if match["value"]:
            name, _, format_spec = match["value"].partition(":")
            parts.append(Placeholder(name.strip(), format_spec.strip(), color))
        elif match["formula"]:
            formula = re.fullmatch(r"(.*?)(?::\s*(\.\d[fg]))?", match["formula"].strip())
            assert formula is not None
            parts.append(Placeholder(formula[1].strip(), formula[2] or "", color, match[0]))
        elif match["braced"]:
            parts.append(TextSpan(match["braced"], False, color))
        elif match["escaped"]:
            parts.append(TextSpan("$", False, color))
        elif match["colored"]:
            span_color, content, remainder = parse_textcolor_arguments(template[end:])
            parts += parse_template(content, span_color)
            end = len(template) - len(remainder)
        else:
            parts.append(TextSpan(match[str(match.lastgroup)].strip(), True, color))
    return *parts, TextSpan(template[end:], False, color)


def fill_template(
    template: str,
    format_placeholder: Callable[[Placeholder], str],
    formulas: Container[str] = (),
    is_english: bool = False,
) -> tuple[TextSpan, ...]:
    """Return the spans of `template`, with each placeholder replaced by the result of `format_placeholder`.

    A braced expression that is not in `formulas` stays literal text. With `is_english`, an indefinite
    article before a placeholder agrees with the value.
    """
    parts = [
        TextSpan(part.fallback_text, False, part.color)
        if isinstance(part, Placeholder) and part.fallback_text and part.name not in formulas
        else part
        for part in parse_template(template)
    ]
    literal_text = "".join(part.text for part in parts if isinstance(part, TextSpan) and not part.is_math)
    isolate = isolate_left_to_right if has_right_to_left(literal_text) else str
    # The literal text determines the direction. Units in substituted values must not affect it.
    if is_right_to_left(literal_text) and any(isinstance(part, Placeholder) for part in parts):
        parts.insert(0, TextSpan(RIGHT_TO_LEFT_MARK))
    spans: list[TextSpan] = []
    for part in parts:
        span = (
            TextSpan(isolate(format_placeholder(part)), False, part.color)
            if isinstance(part, Placeholder)
            else part
        )
        if is_english and isinstance(part, Placeholder) and spans and not spans[-1].is_math:
            spans[-1] = spans[-1]._replace(text=correct_final_article(spans[-1].text, span.text))
        if spans and not (span.is_math or spans[-1].is_math) and span.color == spans[-1].color:
            span = span._replace(text=spans.pop().text + span.text)
        spans.append(span)
    return tuple(span for span in spans if span.text)


@dataclass(frozen=True)
class PlainTextField(FieldType):
    """A field for text that is never drawn, so that braces and dollar signs have no special meaning."""

    allowed_values_text = "text"

    def parse_value(self, value: object) -> str:
        return _parse_text(value, MAX_TEXT_LENGTH, _CONTROL_CHARACTER_PATTERN)


def _parse_text(value: object, max_length: int, forbidden_pattern: re.Pattern[str]) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError.at(
            "", f'{quote_value(value)} is not text. Put words in quotes, or give "" for none.'
        )
    text = unicodedata.normalize("NFC", decode_symbol_font(str(value))).replace("\r\n", "\n")
    if len(text) > max_length:
        raise InputError.at("", f"this may have at most {max_length:,} characters, but has {len(text):,}.")
    if forbidden_pattern.search(text):
        raise InputError.at(
            "",
            "double quotes turned a backslash into a control character. "
            "Use single quotes, as in 'Angle $\\theta$'.",
        )
    return text.strip()


@dataclass(frozen=True)
class LabelField(FieldType):
    """A field for a label template. Placeholder names are validated later, against the problem."""

    max_length: int = MAX_LABEL_LENGTH
    allowed_values_text = "text"

    def parse_value(self, value: object) -> str:
        text = _parse_text(value, self.max_length, _UNINTENDED_ESCAPE_PATTERN).replace("\t", " ")
        for part in parse_template(text):
            if isinstance(part, TextSpan) and part.is_math:
                typeset_formula(part.text)
            elif isinstance(part, Placeholder) and not re.fullmatch(r"(\.\d[fg])?", part.format_spec):
                raise InputError.at(
                    "",
                    f"{quote_value(part.format_spec)} is not a format. "
                    f"Write {{{part.name}:.2f}} for two decimals.",
                )
        return text


def create_passage_field(description: str) -> LabelField:
    """Return a label field that is long enough for the paragraphs and lists of a slide or a handout."""
    return LabelField(description, MAX_PASSAGE_LENGTH)


def parse_literal_template(template: str) -> tuple[TextSpan, ...]:
    """Return the spans of `template` with placeholders kept as literal text, for text outside any clip."""
    return fill_template(
        template,
        lambda placeholder: (
            f"{{{placeholder.name}{':' * bool(placeholder.format_spec)}{placeholder.format_spec}}}"
        ),
    )


def format_literal_template(spans: Iterable[TextSpan]) -> str:
    """Return a template for `spans`, in whose text no brace and no dollar sign is markup."""
    return "".join(
        f"${span.text}$"
        if span.is_math
        else re.sub(r"\{[^{}$\\\n]+\}", r"{\g<0>}", span.text).replace("$", r"\$")
        for span in spans
    )
