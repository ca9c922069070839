"""MECHANIM_CLIP=crate.toml manim -pql scenes/worked_example.py WorkedExample"""

from collections.abc import Sequence
from itertools import groupby

from mechanim.storyboard.steps import Step
from mechanim.video_export.narrated_scene import NarratedScene


class WorkedExample(NarratedScene):
    """A narrated worked example of any clip. A subclass can replace the method of each section.

    `play_step` plays one step, `play_narrated` adds a sentence with animations, and `figure` is a `Figure`.
    """

    system = "mechanism"

    def construct(self) -> None:
        for section, steps in groupby(self.storyboard.steps, lambda step: step.section):
            getattr(self, f"show_{section.lower().replace('-', '')}")(list(steps))

    def play_steps(self, steps: Sequence[Step]) -> None:
        for step in steps:
            self.play_step(step)

    def show_problem(self, steps: Sequence[Step]) -> None:
        """Draw the figure, and state the problem."""
        self.play_steps(steps)

    def show_setup(self, steps: Sequence[Step]) -> None:
        """Draw the figure of a clip that has no problem, and describe it."""
        self.play_steps(steps)

    def show_question(self, steps: Sequence[Step]) -> None:
        """Ask each vote, with its choices and a countdown."""
        self.play_steps(steps)

    def show_forces(self, steps: Sequence[Step]) -> None:
        """Build the free-body diagrams."""
        self.play_steps(steps)

    def show_energy(self, steps: Sequence[Step]) -> None:
        """Show two states with their energy bars."""
        self.play_steps(steps)

    def show_momentum(self, steps: Sequence[Step]) -> None:
        """Show the bodies before and after a collision."""
        self.play_steps(steps)

    def show_motion(self, steps: Sequence[Step]) -> None:
        """Show the kinematics, or play the motion of a clip that has no problem."""
        self.play_steps(steps)

    def show_equations(self, steps: Sequence[Step]) -> None:
        """Write the starting equations."""
        self.play_steps(steps)

    def show_solve(self, steps: Sequence[Step]) -> None:
        """Work the algebra or the typed solution, and substitute the numbers."""
        self.play_steps(steps)

    def show_check(self, steps: Sequence[Step]) -> None:
        """Play the motion that confirms the answer, and mark each right choice."""
        self.play_steps(steps)
