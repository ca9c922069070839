"""The stages in which a part contributes to the compilation of its mechanism."""

from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.decorations import Decoration


class CompilerStages:
    """The methods that the compiler calls on every part, one stage after another in this order."""

    def declare_floor(self, builder: ModelBuilder) -> None:
        """Set the floor of `builder.terrain`, on which the later stages depend."""

    def declare_geometry(self, builder: ModelBuilder) -> None:
        """Add the part's body or static surface to `builder`."""

    def register_relations(self, builder: ModelBuilder) -> None:
        """Register the part's layout requirements, such as spacings and suspensions."""

    def place_bodies(self, builder: ModelBuilder) -> bool:
        """Set initial positions. Return False to be called again after other parts have placed theirs."""
        return True

    def add_elements(self, builder: ModelBuilder) -> None:
        """Add the part's constraints, forces, triggers and decorations to `builder`."""

    def add_dependent_elements(self, builder: ModelBuilder) -> None:
        """Add the elements that need those of other parts."""

    def check_ignored_keys(self, builder: ModelBuilder) -> None:
        """Raise InputError for a key that is set but has no effect on the elements of `builder`."""

    def check_trajectory(self, builder: ModelBuilder, trajectory: Trajectory) -> None:
        """Raise InputError for a key that does not suit the solved `trajectory`."""

    def build_fitted_decorations(self, builder: ModelBuilder, trajectory: Trajectory) -> list[Decoration]:
        """Return the decorations whose size depends on the solved `trajectory`."""
        return []
