"""Hooks by which a system adds its own drawing to the shared layout."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.layout.inset import Inset
from mechanim.graphics.scene_graph.nodes import SceneNode


class SceneHooks:
    """The base class of a system's hooks. The defaults draw nothing."""

    def select_hooks(self, variants: Sequence[SolvedVariant]) -> SceneHooks:
        """Return the hooks that draw a clip with `variants`."""
        return self

    def compute_extents(self, variant: SolvedVariant) -> list[Extent]:
        """Return the extents of the nodes that these hooks draw."""
        return []

    def draw_backdrop(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        """Return static nodes that are drawn behind everything else."""
        return []

    def draw_solids(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        """Return nodes directly behind the bodies, such as those of a hidden body in perspective."""
        return []

    def draw_fixtures(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        """Return nodes that are at rest in the lab frame, drawn in front of the bodies."""
        return []

    def draw_trails(self, variant: SolvedVariant, viewport: Viewport) -> list[SceneNode]:
        return []

    def make_inset(self, variants: Sequence[SolvedVariant]) -> Inset | None:
        return None


def load_scene_hooks(system_name: str | None) -> SceneHooks:
    """Return the `HOOKS` of the module `system_name` in `scenes/hooks/`, or the defaults if there is none."""
    module_name = f"mechanim.scenes.hooks.{system_name}"
    if system_name is None or not find_spec(module_name):
        return SceneHooks()
    hooks: SceneHooks = import_module(module_name).HOOKS
    return hooks
