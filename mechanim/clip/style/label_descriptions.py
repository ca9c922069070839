"""User-facing descriptions of the `[labels]` keys, for the form, the JSON Schema and the reference."""

from mechanim.clip.style.quantity_styles import ENERGY_COMPONENTS, QUANTITY_SYMBOLS, VECTOR_NAMES
from mechanim_physics import System
from mechanim_physics.quantities.registry import find_quantity

_SHARED_DESCRIPTIONS = {
    "center_of_mass": "These words name the center-of-mass marker in the legend.",
    "note": "This line of the legend is for a remark, such as an assumption of the model.",
    "scale": "These words stand beside the scale bar, and {step} shows the bar's length.",
    "real_time": "These words are shown while the clip plays at the true speed.",
    "slow_motion": "These words are shown during slow motion, and {factor} shows how many times slower.",
    "fast_forward": "These words are shown during fast forward, and {factor} shows how many times faster.",
    "time_lapse": "These words are shown in a time lapse, and {span} shows the time that passes each second.",
    "top_view": "These words tell students that the scene is seen from above.",
    "not_to_scale": "These words are shown if a small body is drawn larger than its true size.",
    "enlarged_arrow": "These words are shown if an arrow is drawn longer or shorter than its scale requires.",
    "nothing_to_scale": "These words are shown if both bodies and arrows are not to scale.",
    "separate_scales": "This label is never shown. It is accepted so that files that set it still open.",
    "before": "These words head the values or the picture from before an event, such as a collision.",
    "after": "These words head the values or the picture from after an event, such as a collision.",
    "final_value": "These words name the final value in a bar chart of one force's work.",
    "strobes": "These words explain the strobe images, and {interval} shows the time between two images.",
    "equal_areas": "These words explain an orbit's shaded areas, and {interval} shows the time per area.",
    "foci": "These words name the marker at each focus of an orbit.",
    "frame": "These words are shown if the view moves with a body, and {name} shows that body's name.",
    "center_of_mass_frame": "These words are shown if the view moves with the center of mass.",
    "about": "These words name the point about which angular momentum and torque are taken.",
    "base": "These words name the unchanged clip when it is compared with a single variant.",
    "orbital": "These words name the bar for the angular momentum of the motion of the bodies' centers.",
    "total": "These words name the total in a bar chart.",
    "arrow_scale": "These words state the scale of the arrows, and {size} shows the value of a sample arrow.",
    "gravity_arrow": "This symbol stands beside the arrow that shows the direction of gravity.",
    "zero_level": "These words mark the level at which the potential energy is zero.",
    "slope": "These words name the slope of the tangent in a graph.",
    "area": "These words name the shaded area under a graph.",
    "work": "These words name the work in a bar chart or a graph.",
    "kinetic_change": "This symbol names the change in kinetic energy, which is the total of the work bars.",
    "effective_potential": "This symbol names the effective potential in an orbit's energy diagram.",
    "count": "These words name the vertical axis of a histogram of speeds.",
    "maxwell": "These words name the curve of the Maxwell distribution in a histogram of speeds.",
}
# The labels in `scenes/defaults/*.toml`, apart from those that end in `_name`.
_SYSTEM_DESCRIPTIONS = {
    "a": "These words label the first ball.",
    "b": "These words label the second ball.",
    "apex": "These words label the height of the top of the flight.",
    "ball": "These words label the ball, or each ball if there are several.",
    "body": "These words label each body, and {name} and {mass} show that body's name and mass.",
    "contact": "These words name the marker for the ball's contact with the wall in the close-up.",
    "crowd": "These words label a crowd of many balls, and {count} shows their number.",
    "formula": "This line of the legend gives the rate of precession by the fast-spin formula.",
    "gravity": "This line of the legend states the acceleration of free fall.",
    "inside": "These words name the dots that show the ball at each frame of the game in the close-up.",
    "landing": "These words state the height at which the ball lands.",
    "launch": "These words state the height from which the ball is launched.",
    "left": "These words label the bullet that starts on the left.",
    "outside": "These words name the dots at which the ball overlaps the wall in the close-up.",
    "pivot": "These words name the fixed pin that holds the stick.",
    "puck": "These words label the puck.",
    "range": "These words label the horizontal distance from the launch to the landing.",
    "right": "These words label the bullet that starts on the right.",
    "section": "These words head the free-body diagram, and say from where it is seen.",
    "speed_key": "These words explain the colors that show speed, and {size} shows the highest speed.",
    "stick": "These words label the stick.",
    "wind": "This line of the legend states the speed of the wind.",
}
# The subjects of labels whose name alone is unclear, by label name without its suffix.
_SUBJECTS = {
    "air": "air resistance",
    "force": "net force",
    "forces": "separate forces",
    "gravitation": "attraction of a planet",
    "gravity": "weight",
    "inertia": "moment of inertia",
    "load": "weight of a load on a rod",
    "other": "forces of any other kind",
    "spin": "angular velocity",
    **{
        name: f"{name} force"
        for name in (
            "applied",
            "contact",
            "drive",
            "hinge",
            "inertial",
            "joint",
            "normal",
            "pivot",
            "spring",
            "support",
        )
    },
}


def describe_label(name: str, system: System, is_part_label: bool = False) -> str:
    """Return the description of the label `name` in a clip of `system`.

    `is_part_label` tells whether a part of the file adds the label.
    """
    stem, _, suffix = name.rpartition("_")
    subject = _SUBJECTS.get(stem, stem.replace("_", " "))
    if name in _SHARED_DESCRIPTIONS:
        return _SHARED_DESCRIPTIONS[name]
    if suffix == "name":
        return f'These words name the body "{stem}" in graphs, tables and diagrams.'
    if suffix == "symbol" and stem in QUANTITY_SYMBOLS:
        return f"This symbol stands for the {subject} in the figure and in equations."
    if is_part_label and suffix == "symbol":
        return f'This symbol stands for the force that the part "{stem}" exerts.'
    if is_part_label:
        return f'These words label the part "{name}" in the figure.'
    if suffix == "key" and stem in VECTOR_NAMES:
        return f"These words name the arrows for the {subject} in the legend."
    if suffix == "mark":
        return f'These words replace the text of the mark for "{stem}" in the figure.'
    if name in ENERGY_COMPONENTS:
        return f"These words name the bar for the {name} energy in a bar chart."
    if find_quantity(name) or name in system.signal_units:
        return f'These words name the quantity "{name}" in readouts, graphs and tables.'
    return _SYSTEM_DESCRIPTIONS.get(name, f'These words replace the label "{name}" on the screen.')
