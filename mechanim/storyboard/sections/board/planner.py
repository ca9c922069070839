"""The choice between a typed and a derived solution."""

from collections.abc import Mapping

from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.board.derived import list_derived_steps
from mechanim.storyboard.sections.board.steps import BoardStep
from mechanim.storyboard.sections.board.typed import list_typed_steps
from mechanim.storyboard.steps import Illustration, SolvedExample

_TYPED_INDEX = -1  # the key of the illustration of a typed solution


def list_board_steps(
    example: SolvedExample, narrator: Narrator, illustrations: Mapping[int, Illustration]
) -> list[BoardStep]:
    """Return the steps of the sections Equations and Solve."""
    if example.script.solution_steps:
        return list_typed_steps(example, narrator, illustrations.get(_TYPED_INDEX))
    return list_derived_steps(example, narrator, illustrations)
