"""The rule that a picture shows every given."""

from collections.abc import Sequence

from mechanim.analysis.givens.given import Given
from mechanim.graphics.rules.violations import Rule, Violation


def check_givens(missing_givens: Sequence[Given]) -> list[Violation]:
    """Return a violation that names `missing_givens`, whose list did not fit, or none if it is empty."""
    texts = dict.fromkeys(given.caption.masked_caption.plain_text for given in missing_givens)
    message = f"the list of givens does not fit, so the picture lacks {', '.join(texts)}"
    return [Violation(Rule.MISSING_GIVEN, "givens", message)] if texts else []
