"""Drawing of a person from above. Lengths are in units of the drawn size, for a person facing +x."""

import math

import numpy as np

from mechanim.clip.style.themes import Theme
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim.graphics.sprites.person.painting import UNIT_CIRCLE, Palette, PathBuilder
from mechanim.graphics.sprites.person.skeleton import normalize_vectors, solve_middle_joint
from mechanim.graphics.sprites.person.surroundings import Surroundings, hold_nonzero_values
from mechanim_physics.visuals.annotation_anchors import LabelAnchor

_SHOULDER = 0.27j
_TORSO = UNIT_CIRCLE.real * 0.18 + 0.36j * UNIT_CIRCLE.imag
_MAX_ELBOW_OFFSET = 0.18  # from the line between the shoulder and the hand
_SPINNING_SIZE = 0.42  # relative to the diameter that the arms sweep


def draw_top_view(surroundings: Surroundings, color: str, theme: Theme) -> SceneNode:
    """Return a person about the origin, who spins with arms out, holds a rope, walks or stands."""
    viewport, index = surroundings.viewport, surroundings.index
    size = surroundings.height * viewport.scale
    neighbors = [
        surroundings.to_local(surroundings.get_centers(other)) for other in surroundings.neighbor_indices
    ]
    stride = np.zeros(1)
    headings = np.ones(1, complex)
    if viewport.frames.bodies[index].has_rotation:
        loads = [points / _SPINNING_SIZE for points in neighbors if np.abs(points).max() > 0.05]
        left_hand = loads[0] if loads else np.full(1, 0.45j / _SPINNING_SIZE)
        right_hand = loads[1] if len(loads) > 1 else -left_hand
        headings = np.full(1, normalize_vectors(left_hand[0]) / 1j)
        hands = [left_hand / headings, right_hand / headings]
        size *= _SPINNING_SIZE
        arm_length = max(float(np.abs(hands[0] - _SHOULDER).max()), 0.3)
    else:
        arm_length = 0.4
        velocities = surroundings.velocities
        if surroundings.rope_ends:
            headings, hands = (
                surroundings.rope_ends[0].directions,
                [np.full(1, 0.33 + 0j), np.full(1, 0.43 + 0j)],
            )
        elif neighbors and neighbors[0][0]:
            headings = np.full(1, normalize_vectors(neighbors[0][0]))
            hands = [np.full(1, 0.33 + 0.2j), np.full(1, 0.33 - 0.2j)]
        else:
            headings = normalize_vectors(hold_nonzero_values(velocities))
            if surroundings.has_force("drive"):
                stride = np.sin(math.tau * surroundings.integrate_speeds(np.abs(velocities)) / 1.6)
            hands = [0.1 - 0.24 * stride + 0.38j, 0.1 + 0.24 * stride - 0.38j]
            arm_length = 0.2
    palette = Palette.from_theme(color, theme)
    paths = PathBuilder(size, headings)
    feet = [0.12 + 0.25 * stride + 0.11j, 0.12 - 0.25 * stride - 0.11j]
    paths.add_lines(palette.trousers, 0.16, *((1j * foot.imag, foot) for foot in feet))
    paths.add_lines(palette.shoes, 0.12, *((foot + 0.03, foot + 0.14) for foot in feet))
    arms = []
    for side, hand in zip((1, -1), hands, strict=True):
        shoulder = np.full(1, side * _SHOULDER)
        # A bent arm's elbow points mostly down, so it is foreshortened from above.
        drawn_length = np.minimum(arm_length, np.hypot(np.abs(hand - shoulder), 2 * _MAX_ELBOW_OFFSET))
        arms.append((side * _SHOULDER, solve_middle_joint(shoulder, hand, drawn_length, side), hand))
    paths.add_lines(palette.sleeve, 0.135, *arms)
    paths.add_fill(palette.shirt, _TORSO, (0j, 1))
    paths.add_fill(palette.skin, UNIT_CIRCLE, (0.06, 0.145), (0.2, 0.035), *((hand, 0.08) for hand in hands))
    paths.add_fill(palette.hair, UNIT_CIRCLE, (0.01, 0.155))
    return paths.build_node()


def draw_swimmer(surroundings: Surroundings, color: str, theme: Theme) -> SceneNode:
    """Return a person about the origin who swims the breaststroke along the velocity in the water."""
    palette = Palette.from_theme(color, theme)
    viewport = surroundings.viewport
    flows = (
        anchor.triangle.flow
        for anchor in viewport.visuals.annotation_anchors
        if isinstance(anchor, LabelAnchor)
        and anchor.triangle
        and anchor.triangle.body == viewport.frames.bodies[surroundings.index].name
    )
    velocities = surroundings.velocities - next(flows, 0j)
    headings = normalize_vectors(hold_nonzero_values(velocities)[0])
    paths = PathBuilder(surroundings.height * surroundings.viewport.scale, headings)
    spread = 0.5 + 0.5 * np.cos(math.tau * surroundings.integrate_speeds(np.abs(velocities)))
    arm = (0.17 + 0.085j, 0.28 + 0.13j + (0.09j - 0.04) * spread, 0.45 + 0.06j + (0.24j - 0.07) * spread)
    leg = (-0.07 + 0.04j, -0.28 + 0.06j + 0.06j * spread, -0.47 + 0.04j + 0.14j * spread)
    for limb, width in ((arm, 0.055), (leg, 0.072)):
        paths.add_lines(palette.skin, width, limb, tuple(np.conjugate(np.asarray(joint)) for joint in limb))
    paths.add_lines(palette.shirt, 0.19, (-0.04 + 0j, 0.13 + 0j))
    paths.add_fill(palette.hair, UNIT_CIRCLE, (0.29, 0.08))
    return paths.build_node()
