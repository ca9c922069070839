"""The storyboard, and the base classes of its steps and illustrations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mechanim.analysis.script import ClipScript
from mechanim.analysis.variants import SolvedVariant
from mechanim.clip import Clip
from mechanim.derivation.result import Derivation
from mechanim.text.paragraphs import TextLine

# Each is also a chapter's English name.
type Section = Literal[
    "Problem",
    "Set-up",
    "Question",
    "Forces",
    "Energy",
    "Momentum",
    "Motion",
    "Equations",
    "Solve",
    "Check",
]


@dataclass(frozen=True, kw_only=True)
class Step:
    """One change of the picture with its narration. It is one click in a deck."""

    id: str  # unique in its storyboard, and a valid file name, such as "forces.crate.weight"
    section: Section
    sentences: tuple[TextLine, ...]  # empty for a silent step


@dataclass(frozen=True, kw_only=True)
class Illustration:
    """A picture of the reasoning, such as a free-body diagram, from which equations take their terms."""

    id: str  # unique in its storyboard, such as "free_body.crate"
    variant_index: int = 0


class Reasoning(NamedTuple):
    """The steps that build some illustrations, and the illustration of each equation that has one."""

    steps: Sequence[Step]
    illustrations: Mapping[int, Illustration]  # by the equation's index in `ClipScript.derived_steps`


@dataclass(frozen=True)
class SolvedExample:
    """A clip with its solved variants, its text, and one derivation for each variant unless it has none."""

    clip: Clip
    variants: Sequence[SolvedVariant]
    script: ClipScript
    derivations: Sequence[Derivation]


@dataclass(frozen=True)
class Storyboard:
    example: SolvedExample
    steps: tuple[Step, ...]

    @property
    def sections(self) -> list[Section]:
        """The distinct sections, in order."""
        return list(dict.fromkeys(step.section for step in self.steps))
