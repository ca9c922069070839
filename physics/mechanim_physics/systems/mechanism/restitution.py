"""The scope of `physics.restitution`: between bodies, or against surfaces if no bodies collide."""

from mechanim_physics.system_registry import SolveOptions, SolverResult
from mechanim_physics.systems.mechanism.parameters import MechanismParameters
from mechanim_physics.systems.mechanism.solver import solve_mechanism
from mechanim_physics.trajectory.trajectory import Trajectory


def solve_with_restitution(parameters: MechanismParameters, options: SolveOptions) -> SolverResult:
    """Solve with the restitution between bodies, or against surfaces if only surfaces are hit."""
    if not (parameters.is_field_set("restitution") and parameters.restitution):
        return solve_mechanism(parameters, options)
    parameters = _apply_restitution_to_carriers(parameters)
    if not parameters.has_single_body and not _has_only_surface_impacts(
        (result := solve_mechanism(parameters, options)).trajectory
    ):
        return result
    return solve_mechanism(parameters.with_surface_restitution(), options)


def _apply_restitution_to_carriers(parameters: MechanismParameters) -> MechanismParameters:
    """Return `parameters` with the restitution on blocks and wedges, where a landing is a collision."""
    modified_parameters = parameters.model_copy()
    for name, part in parameters.parts.items():
        if part.has_top_surface and part.is_body:
            modified_parameters.parts[name] = part.with_defaults(restitution=parameters.restitution)
    return modified_parameters


def _has_only_surface_impacts(trajectory: Trajectory) -> bool:
    impacts = [event for event in trajectory.events if event.name in ("impact", "landing")]
    return bool(impacts) and all(event.name == "landing" or len(event.bodies) == 1 for event in impacts)
