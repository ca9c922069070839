"""The step and the illustration that the sections Energy, Momentum and Motion share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mechanim.storyboard.steps import Illustration, Section, Step
from mechanim.text.paragraphs import TextLine


@dataclass(frozen=True, kw_only=True)
class StateIllustration(Illustration):
    """An illustration of the motion of some bodies between two times."""

    body_names: tuple[str, ...]
    times: tuple[float, float]  # s; equal for an impact


@dataclass(frozen=True, kw_only=True)
class StateStep(Step):
    """A step that adds the elements of one stage to `illustration`."""

    illustration: StateIllustration
    stage_index: int


class Plan(NamedTuple):
    """An illustration with the narration of each of its stages."""

    illustration: StateIllustration
    section: Section
    stages: dict[str, Sequence[TextLine]]  # by the last part of the step's id
    preface: Plan | None = None  # whose steps come first

    def list_steps(self) -> list[Step]:
        """Return a step for each stage that has a sentence."""
        earlier_steps = self.preface.list_steps() if self.preface else []
        return earlier_steps + [
            StateStep(
                id=f"{self.illustration.id}.{name}",
                section=self.section,
                sentences=tuple(sentences),
                illustration=self.illustration,
                stage_index=index,
            )
            for index, (name, sentences) in enumerate(self.stages.items())
            if sentences
        ]
