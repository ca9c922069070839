"""The guides of an oblique collision."""

from .oblique_collision import ObliqueCollisionHooks

HOOKS = ObliqueCollisionHooks()
