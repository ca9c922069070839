"""Default overlays that follow from what a problem asks for."""

from mechanim.analysis.default_overlays.problem_traits import Overlays
from mechanim.analysis.default_overlays.selection import (
    apply_overlays,
    list_overlay_candidates,
    select_default_overlays,
)

__all__ = ["Overlays", "apply_overlays", "list_overlay_candidates", "select_default_overlays"]
