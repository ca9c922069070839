"""Inference of the connections between parts.

All open keys are inferred again from the whole set of parts, so the order of addition does not matter.
"""

from itertools import pairwise
from typing import Any

from mechanim.preview.building.part_set import PartKey, PartSet

_LOAD_KINDS = ("block", "ball", "wheel", "rocket")
_SURFACE_KINDS = ("incline", "track", "table")
_SUPPORT_KEYS = ("on", "fixed_to", "at", "orbits", "altitude")  # open together, or not at all
# A body with any of these keys has a position that the user chose.
_PLACEMENT_KEYS = ("height", "position", "hinge", "aimed_at", "against", "x", "y", "circle", "path")
_HANGING_LOOKS = ("weight", "bucket", "lamp", "sign", "traffic_light")
_ELEVATOR_LOOK, _SCALE_LOOK = "lift", "scale"
_ORBIT_ALTITUDE = "1000 km"
_ROD_LOAD_FRACTION = 0.6  # of a rod's length, for the first load on it


def list_connection_keys(part_set: PartSet, name: str) -> list[str]:
    """Return the keys of the part `name` that `connect_parts` can infer."""
    kind = part_set.get_kind(name)
    optional_keys = {"rope": ["over"], "pulley": ["on"], "force": ["direction"]}.get(kind, [])
    required_keys = [key for key, reference in part_set.get_references(name).items() if reference.is_required]
    return [*required_keys, *(_SUPPORT_KEYS if kind in _LOAD_KINDS else optional_keys)]


def connect_parts(part_set: PartSet, open_keys: set[PartKey]) -> set[PartKey]:
    """Infer `open_keys` and each omitted required reference in place. Return the keys that were inferred."""
    open_keys = open_keys | {
        (name, key)
        for name, part in part_set.parts.items()
        for key, reference in part_set.get_references(name).items()
        if reference.is_required and not part.get(key)
    }
    for name in part_set.list_names(*_LOAD_KINDS):
        support_keys = {(name, key) for key in _SUPPORT_KEYS}
        if not support_keys <= open_keys or part_set.parts[name].keys() & {*_PLACEMENT_KEYS}:
            open_keys -= support_keys
    for name, key in open_keys:
        part_set.parts[name].pop(key, None)
    connector = _Connector(part_set, open_keys)
    connector.assign_pulleys()
    connector.assign_ends()
    connector.assign_supports()
    connector.assign_pulley_mounts()
    connector.assign_required_references()
    return connector.open_keys


class _Connector:
    """The stages of `connect_parts`. Each sets only keys in `open_keys`."""

    def __init__(self, part_set: PartSet, open_keys: set[PartKey]) -> None:
        self.part_set = part_set
        self.parts = part_set.parts
        self.open_keys = open_keys
        self.surfaces = part_set.list_names(*_SURFACE_KINDS)
        self.elevators = [name for name, part in self.parts.items() if part.get("look") == _ELEVATOR_LOOK]
        self.scales = [name for name, part in self.parts.items() if part.get("look") == _SCALE_LOOK]
        # The bodies that are likely to rest on a surface come first, and those that hang come last.
        self.loads = sorted(
            (name for name in part_set.list_names(*_LOAD_KINDS) if name not in self.elevators),
            key=lambda name: (not self.parts[name].get("on"), self._has_hanging_look(name)),
        )

    def assign_pulleys(self) -> None:
        """Lead a rope over each unused pulley."""
        ropes = self.part_set.list_names("rope")
        used_pulleys = {pulley for rope in ropes for pulley in self.part_set.list_targets(rope, "over")}
        for pulley in self.part_set.list_names("pulley"):
            free_ropes = [rope for rope in ropes if not self.parts[rope].get("over")]
            # A pulley with no rope is invalid, so a rope between two bodies takes it even if it is not open.
            candidates = [rope for rope in free_ropes if (rope, "over") in self.open_keys] or [
                rope for rope in free_ropes if {*self.part_set.list_targets(rope, "ends")} <= {*self.loads}
            ]
            if candidates and pulley not in used_pulleys:
                self.open_keys.add((candidates[0], "over"))
                self.parts[candidates[0]]["over"] = [pulley]

    def assign_ends(self) -> None:
        """Join consecutive bodies by the ropes and springs, and anchor the connectors that remain."""
        connectors = [*self.part_set.list_names("rope"), *self.part_set.list_names("spring")]
        joined_pairs = [{*self.part_set.list_targets(name, "ends")} for name in connectors]
        bodies = [
            name for name in self.loads if "fixed_to" not in self.parts[name] and name not in self.scales
        ]
        bodies = bodies or self.part_set.list_names("rod") or self.elevators
        free_pairs = [pair for pair in pairwise(bodies) if {*pair} not in joined_pairs]
        for name in sorted(connectors, key=lambda name: not self.parts[name].get("over")):
            if (name, "ends") not in self.open_keys or not bodies:
                continue
            if free_pairs:
                self.parts[name]["ends"] = list(free_pairs.pop())
            elif not self.parts[name].get("over"):
                self.parts[name]["ends"] = [self._select_anchor(name, bodies[0]), bodies[0]]

    def assign_supports(self) -> None:
        """Give each body that does not hang a support: a scale, elevator, surface, planet, rod or floor."""
        hanging_bodies = self._find_hanging_bodies()
        bodies = [name for name in self.loads if self._is_loose(name) and name not in hanging_bodies]
        rods, planets = self.part_set.list_names("rod"), self.part_set.list_names("planet")
        occupied = {target for name in self.loads for target in self.part_set.list_targets(name, "on")}
        carriers = sorted([*self.elevators, *self.surfaces], key=lambda name: name in occupied)
        free_scales = [name for name in self.scales if name not in occupied]
        riders = [name for name in bodies if name not in self.scales]
        for name, scale in zip(riders, free_scales, strict=False):
            self.parts[name]["on"] = scale
            bodies.remove(name)
        for index, name in enumerate(bodies):
            support: dict[str, Any] = {"on": "floor"}
            if carriers:
                support = {"on": carriers[min(index, len(carriers) - 1)]}
            elif planets:
                support = {"orbits": planets[0], "altitude": _ORBIT_ALTITUDE}
            elif rods and not self.parts[name].get("speed"):
                length: Any = self.parts[rods[0]].get("length")
                is_number = isinstance(length, int | float)
                distance = round(length * _ROD_LOAD_FRACTION / (index + 1), 2) if is_number else "center"
                support = {"fixed_to": rods[0], "at": distance}
            self.parts[name] |= support

    def assign_pulley_mounts(self) -> None:
        """Mount each pulley on the surface under an end of its rope."""
        for rope in self.part_set.list_names("rope"):
            surfaces = [
                surface
                for end in self.part_set.list_targets(rope, "ends")
                if end in self.loads
                for surface in self.part_set.list_targets(end, "on")
                if surface in self.surfaces
            ]
            for pulley in self.part_set.list_targets(rope, "over")[:1] if surfaces else ():
                if (pulley, "on") in self.open_keys and "carries" not in self.parts[pulley]:
                    self.parts[pulley]["on"] = surfaces[0]

    def assign_required_references(self) -> None:
        """Apply each force, torque, joint and the like to the first bodies that it accepts."""
        for name, part in self.parts.items():
            if self.part_set.get_kind(name) in ("rope", "spring"):
                continue
            for key, reference in self.part_set.get_references(name).items():
                candidates = sorted(
                    self.part_set.list_candidates(name, reference),
                    key=lambda other: (
                        other in self.elevators or "fixed_to" in self.parts[other],
                        self.part_set.get_kind(other) == "planet",
                        self._has_hanging_look(other),
                    ),
                )
                if (name, key) in self.open_keys and 0 < reference.required_count <= len(candidates):
                    part[key] = candidates[:2] if reference.is_list else candidates[0]
            if (name, "direction") in self.open_keys and not part.keys() & {"components", "potential"}:
                bodies = [body for body in self.part_set.list_targets(name, "on") if body in self.parts]
                surfaces = [surface for body in bodies for surface in self.part_set.list_targets(body, "on")]
                if "incline" in map(self.part_set.get_kind, surfaces):
                    part["direction"] = "uphill"

    def _is_loose(self, name: str) -> bool:
        return name in self.loads and (name, "on") in self.open_keys

    def _has_hanging_look(self, name: str) -> bool:
        return self.parts[name].get("look") in _HANGING_LOOKS

    def _select_anchor(self, connector: str, body: str) -> str:
        """Return the other end of `connector`: the wall if `body` rests, or else what `body` hangs from."""
        if not self._is_loose(body):
            return "wall" if self.parts[body].get("on") else "ceiling"
        if self.elevators:
            return self.elevators[0]
        is_spring = self.part_set.get_kind(connector) == "spring"
        return "wall" if self.surfaces or (is_spring and not self._has_hanging_look(body)) else "ceiling"

    def _find_hanging_bodies(self) -> set[str]:
        anchors = {"ceiling", *self.elevators, *(name for name in self.loads if "hinge" in self.parts[name])}
        hanging_bodies = set(anchors)
        direct_pairs = []
        for name in self.part_set.list_names("rope", "spring"):
            ends = self.part_set.list_targets(name, "ends")
            if not self.parts[name].get("over"):
                direct_pairs.append({*ends})
                continue
            # Over a pulley, each surface carries one end, and an end without a surface hangs.
            bodies = [body for body in self.loads if body in ends]
            hanging_bodies |= {*bodies[len(self.surfaces) :], *filter(self._has_hanging_look, bodies[1:])}
        for _ in direct_pairs:  # a chain has at most this many links
            for pair in direct_pairs:
                if any(end in anchors or self._is_loose(end) for end in pair & hanging_bodies):
                    hanging_bodies |= pair
        return hanging_bodies
