"""Labels with their placeholder values substituted."""

from typing import NamedTuple

from mechanim.text.bidi import add_direction_mark, is_right_to_left, isolate_left_to_right
from mechanim.text.latex import convert_latex_to_text
from mechanim.text.templates import TextSpan


class Caption(NamedTuple):
    """A label as a sequence of text and math spans."""

    key: str  # the clip-file key, for error messages
    runs: tuple[TextSpan, ...]
    font: str
    masked_runs: tuple[TextSpan, ...] = ()  # `runs` with ? for each result; empty if there are none
    is_bold: bool = False
    value_names: frozenset[str] = frozenset()  # the givens, keys and formulas whose values it shows

    def with_text(self, text: str) -> Caption:
        """Return a caption with the same key and font, whose content is the plain `text`."""
        return Caption(self.key, (TextSpan(text),) if text else (), self.font)

    def with_bold(self) -> Caption:
        return self._replace(is_bold=True)

    def with_suffix(self, *suffixes: Caption | str) -> Caption:
        """Return this caption with `suffixes` appended."""
        parts = [
            self,
            *(self.with_text(suffix) if isinstance(suffix, str) else suffix for suffix in suffixes),
        ]
        runs = tuple(span for part in parts for span in part.runs)
        masked_runs = tuple(span for part in parts for span in part.masked_caption.runs)
        return self._replace(
            runs=runs,
            masked_runs=masked_runs if masked_runs != runs else (),
            value_names=frozenset(name for part in parts for name in part.value_names),
        )

    @property
    def text(self) -> str:
        """The content, with each math span enclosed in dollar signs."""
        return "".join(f"${span.text}$" if span.is_math else span.text for span in self.runs)

    @property
    def is_right_to_left(self) -> bool:
        return is_right_to_left("".join(span.text for span in self.runs if not span.is_math))

    @property
    def plain_text(self) -> str:
        """The content with math as Unicode text, for outputs that cannot typeset, such as slide titles."""
        isolate = isolate_left_to_right if self.is_right_to_left else str
        texts = [
            isolate(convert_latex_to_text(span.text)) if span.is_math else span.text for span in self.runs
        ]
        return add_direction_mark("".join(texts), self.is_right_to_left)

    @property
    def masked_caption(self) -> Caption:
        """A copy that shows ? in place of each result."""
        return self._replace(runs=self.masked_runs or self.runs)
