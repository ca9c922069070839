"""Decorations for a rope that catches on a peg or passes through a hole."""

from dataclasses import dataclass

import numpy as np

from mechanim_physics.systems.mechanism.visuals.decorations import (
    ConnectorEndpoint,
    RopeDecoration,
    _compute_sag_curve,
    _to_xy_points,
)
from mechanim_physics.visuals.decorations import Decoration, Outline, PoseLookup


@dataclass(frozen=True)
class PeggedRopeDecoration(Decoration):
    """A rope from a fixed `anchor`, which bends at `peg_position` while it is caught."""

    name: str
    peg_name: str
    anchor: complex
    peg_position: complex
    free_end: ConnectorEndpoint

    def compute_outlines(self, pose_lookup: PoseLookup) -> list[Outline]:
        pivots = np.where(
            pose_lookup.get_signal(self.peg_name, "caught") > 0.5, self.peg_position, self.anchor
        )
        chords = self.free_end.compute_positions(pose_lookup) - pivots
        slack = pose_lookup.get_signal(self.name, "slack 0").clip(0)
        curve = _compute_sag_curve(pivots, np.abs(chords), np.exp(1j * np.angle(chords)), slack)
        points = np.column_stack([np.full(len(pivots), self.anchor), curve])
        is_cut = pose_lookup.get_signal(self.name, "cut")[:, None] > 0.5
        return [Outline("cord", _to_xy_points(np.where(is_cut, self.anchor, points)), self.name)]


@dataclass(frozen=True)
class HoleRopeDecoration(Decoration):
    """A rope from `table_end` to the origin, and its lower part in a side view below `side_view_origin`."""

    name: str
    table_end: ConnectorEndpoint
    side_view_origin: complex
    load_name: str  # of the hanging body, or "" for the hand
    length: float  # m, of both parts

    def compute_outlines(self, pose_lookup: PoseLookup) -> list[Outline]:
        hole, top = ConnectorEndpoint("", 0j), ConnectorEndpoint("", self.side_view_origin)
        outlines = RopeDecoration(self.name, (hole, self.table_end), "cord").compute_outlines(pose_lookup)
        tops = top.compute_positions(pose_lookup)
        if self.load_name:
            bottoms = ConnectorEndpoint(self.load_name, 0j).compute_positions(pose_lookup)
        else:
            bottoms = tops - 1j * (self.length - abs(self.table_end.compute_positions(pose_lookup))).clip(0)
        bottoms = np.where(pose_lookup.get_signal(self.name, "cut") > 0.5, tops, bottoms)
        outlines.append(Outline("cord", _to_xy_points(np.column_stack([tops, bottoms]))))
        if not self.load_name:
            outlines.append(
                Outline("hand", _to_xy_points(bottoms[:, None] + [0, 0.01j * self.length]), self.name)
            )
        return outlines
