"""The noun phrases for bodies and parts, in the words of the problem."""

import re
from collections.abc import Sequence

from mechanim.analysis.givens.unused_values import PLACEHOLDER_PATTERN
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.derivation.model.body_nouns import format_body_noun, get_part_kind
from mechanim.derivation.result import LABELED_NAME_PATTERN
from mechanim.storyboard.narrator import Narrator, load_templates
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan

_PLANET_NAMES = ("Mercury", "Venus", "Mars", "Jupiter", "Saturn", "Uranus", "Neptune")  # with no article
_SIDE_NAMES = ("left", "right", "upper", "lower", "front", "rear")
_CONNECTOR_KINDS = ("rope", "spring")


class PartNames:
    def __init__(self, variant: SolvedVariant, narrator: Narrator) -> None:
        self._variant, self._narrator = variant, narrator
        wording = " ".join(variant.clip.labels.get(label, "") for label in (STATEMENT_LABEL, "title"))
        self._wording = PLACEHOLDER_PATTERN.sub("0", wording)  # {bench.friction} does not say "bench"

    def get_heading(self, body_indices: Sequence[int]) -> str:
        bodies = self._variant.diagram_trajectory.bodies
        return " + ".join(format_body_noun(self._variant, bodies[index]) for index in body_indices)

    def compose_bodies(self, body_indices: Sequence[int]) -> TextLine:
        bodies = self._variant.diagram_trajectory.bodies
        return self.compose_list([self.compose_name(bodies[index].name) for index in body_indices])

    def compose_name(self, name: str) -> TextLine:
        """Return the phrase for the body or the part `name`: "the crate", "cart 1" or "the left rope"."""
        compose_line = self._narrator.compose_line
        if body := next(
            (body for body in self._variant.display_trajectory.bodies if body.name == name), None
        ):
            noun = format_body_noun(self._variant, body)
            if self._narrator.has_name_labels:
                return self._narrator.compose_label(noun)
            if not (noun[1:2].islower() and noun[0].isalpha()) and len(noun) < 4:  # a symbol, such as m₁
                return (TextSpan(noun),)
            if body.is_gravity_source and noun.capitalize() in _PLANET_NAMES:
                return (TextSpan(noun.capitalize()),)
            capitalized = re.escape(noun[0].upper() + noun[1:])
            proper_name = re.search(rf"\b([Tt]he|[Aa]n?|[a-z]+,?) ({capitalized})\b", self._wording)
            noun = proper_name[2] if proper_name else noun[0].lower() + noun[1:]
            is_bare = proper_name and proper_name[1].lower() not in ("the", "a", "an")  # "orbits Mars"
            if is_bare or LABELED_NAME_PATTERN.search(noun):
                return (TextSpan(noun),)
            return compose_line("forces.definite_name", name=noun)
        if self._is_ambiguous(name):
            return self._compose_unique_name(name)
        if self._narrator.has_name_labels:
            return self._compose_translated_name(name)
        noun = self.select_noun(name)
        if name in _SIDE_NAMES and noun != name:
            return compose_line("forces.sided_name", side=name, name=noun)
        return compose_line("forces.definite_name", name=noun)

    def select_noun(self, name: str) -> str:
        """Return the problem's noun for the part `name`, or else the usual one for its kind."""
        own_noun = name.replace("_", " ")
        nouns = self._list_kind_nouns(name) or [own_noun]
        options = [own_noun, *nouns] if own_noun in nouns or self._is_noun(own_noun) else nouns
        return next(filter(self._is_mentioned, options), options[0])

    def replace_rope_noun(self, line: TextLine) -> TextLine:
        """Return the English `line` with the noun of the problem's ropes for "rope", if they share one."""
        nouns = set(map(self.select_noun, self._list_part_names("rope")))
        if self._narrator.has_name_labels or len(nouns) != 1 or self._is_mentioned("rope"):
            return line
        replacement = rf"\1 {nouns.pop()}"
        return tuple(
            span if span.is_math else span._replace(text=re.sub(r"\b([Tt]he) rope\b", replacement, span.text))
            for span in line
        )

    def _list_part_names(self, kind: str) -> list[str]:
        return [
            key.removesuffix(".part")
            for key, entry in self._variant.entries.items()
            if key.endswith(".part") and entry.raw_value == kind
        ]

    def compose_list(self, items: Sequence[TextLine]) -> TextLine:
        if len(items) == 1:
            return items[0]
        template = "forces.list_end" if len(items) == 2 else "forces.list_start"
        return self._narrator.compose_line(template, first=items[0], second=self.compose_list(items[1:]))

    def _is_ambiguous(self, name: str) -> bool:
        """Return whether the connector `name` has the same noun as another part of its kind."""
        kind = get_part_kind(self._variant, name)
        if kind not in _CONNECTOR_KINDS or name in _SIDE_NAMES:
            return False
        peer_names = self._list_part_names(kind)
        select_noun = self._compose_translated_name if self._narrator.has_name_labels else self.select_noun
        return list(map(select_noun, peer_names)).count(select_noun(name)) > 1

    def _compose_unique_name(self, name: str) -> TextLine:
        """Return a phrase that contains `name`: "the cord", "rope 2", "rope B" or "the top rope"."""
        own_noun, nouns = name.replace("_", " "), self._list_kind_nouns(name)
        if self._narrator.has_name_labels:
            return self._narrator.compose_label(own_noun)
        if match := re.fullmatch(r"(\D*?) ?(\d+|\b[A-Za-z])", own_noun):
            if len(match[1]) > 2:
                return (TextSpan(f"{match[1]} {match[2].upper()}"),)
            return (TextSpan(f"{self.select_noun(name)} {own_noun.upper()}"),)
        has_noun = own_noun.split()[-1] in nouns or self._is_noun(own_noun)
        phrase = own_noun if has_noun else f"{own_noun} {self.select_noun(name)}"
        return self._narrator.compose_line("forces.definite_name", name=phrase)

    def _list_kind_nouns(self, name: str) -> list[str]:
        templates = load_templates(self._narrator.language_code)
        return templates.get(f"forces.nouns_{get_part_kind(self._variant, name) or name}", [])

    def _compose_translated_name(self, name: str) -> TextLine:
        """Return the templates' noun for the part `name`, which includes its article, or else a label."""
        own_noun = name.replace("_", " ")
        phrases = {phrase.split(" ", 1)[-1].lower(): phrase for phrase in self._list_kind_nouns(name)}
        is_stated = len(own_noun) > 1 and name not in _SIDE_NAMES and self._is_mentioned(own_noun)
        if own_noun.lower() not in phrases and (is_stated or not phrases):
            is_declared = get_part_kind(self._variant, name)
            return self._narrator.compose_label(
                own_noun if is_declared else self._variant.clip.translator(own_noun)
            )
        nouns = [own_noun.lower(), *filter(self._is_mentioned, phrases), *phrases]
        phrase = next(phrases[noun] for noun in nouns if noun in phrases)
        if name in _SIDE_NAMES:
            return self._narrator.compose_line("forces.sided_name", side=name, name=phrase)
        return (TextSpan(phrase),)

    def _is_mentioned(self, noun: str) -> bool:
        if self._narrator.language_code == "zh":  # no spaces delimit its words
            return noun in self._wording
        return bool(re.search(rf"\b{re.escape(noun)}s?\b", self._wording, re.IGNORECASE))

    def _is_noun(self, name: str) -> bool:
        """Return whether the problem has `name` before punctuation or a preposition, as it would a noun."""
        pattern = rf"\b{re.escape(name)}(?:[.,;]| (?:of|at|is|that|with|which|to|by|in|on|and)\b)"
        return len(name) > 2 and name not in _SIDE_NAMES and bool(re.search(pattern, self._wording))
