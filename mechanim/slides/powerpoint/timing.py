"""Slide timing XML: video autoplay, and steps that appear on a click."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from lxml.builder import ElementMaker

P = ElementMaker(namespace="http://schemas.openxmlformats.org/presentationml/2006/main")


def create_autoplay_sequence(shape_id: int, duration_seconds: float) -> Any:
    """Return a main sequence that plays the video `shape_id` when the slide appears."""
    time_node = P.cTn(dur=str(round(1000 * duration_seconds)), fill="hold")
    play_command = P.cmd(
        P.cBhvr(time_node, _create_target_element(shape_id)), type="call", cmd="playFrom(0.0)"
    )
    on_slide_begin = P.cond(P.tn(val="3"), evt="onBegin", delay="0")
    return _create_main_sequence(
        [_create_animation_step([_create_effect(play_command, "mediacall", "afterEffect")], on_slide_begin)]
    )


def create_click_timing(steps: Sequence[Sequence[Any]]) -> Any:
    """Return a slide's `p:timing` element, in which the shapes of each of `steps` appear on one click."""

    def create_appear_effect(shape: Any, node_type: str) -> Any:
        time_node = P.cTn(P.stCondLst(P.cond(delay="0")), dur="1", fill="hold")
        behavior = P.cBhvr(
            time_node, _create_target_element(shape.shape_id), P.attrNameLst(P.attrName("style.visibility"))
        )
        attributes = {"grpId": "0"} if shape.has_text_frame else {}
        return _create_effect(P.set(behavior, P.to(P.strVal(val="visible"))), "entr", node_type, **attributes)

    clicks = [
        _create_animation_step(
            [
                create_appear_effect(first, "clickEffect"),
                *(create_appear_effect(shape, "withEffect") for shape in others),
            ]
        )
        for first, *others in steps
    ]
    root = P.par(
        P.cTn(
            P.childTnLst(_create_main_sequence(clicks)),
            id="1",
            dur="indefinite",
            restart="never",
            nodeType="tmRoot",
        )
    )
    # A picture has no build entry, and `animBg` includes a shape's fill and outline in its effect.
    builds = [
        P.bldP(spid=str(shape.shape_id), grpId="0", animBg="1")
        for shapes in steps
        for shape in shapes
        if shape.has_text_frame
    ]
    return P.timing(P.tnLst(root), *([P.bldLst(*builds)] if builds else []))


def _create_target_element(shape_id: int) -> Any:
    return P.tgtEl(P.spTgt(spid=str(shape_id)))


def _create_parallel_node(conditions: list[Any], children: Sequence[Any], **attributes: str) -> Any:
    return P.par(P.cTn(P.stCondLst(*conditions), P.childTnLst(*children), fill="hold", **attributes))


def _create_effect(action: Any, preset_class: str, node_type: str, **attributes: str) -> Any:
    return _create_parallel_node(
        [P.cond(delay="0")],
        [action],
        presetID="1",
        presetClass=preset_class,
        presetSubtype="0",
        nodeType=node_type,
        **attributes,
    )


def _create_animation_step(effects: Sequence[Any], *extra_conditions: Any) -> Any:
    return _create_parallel_node(
        [P.cond(delay="indefinite"), *extra_conditions], [_create_parallel_node([P.cond(delay="0")], effects)]
    )


def _create_main_sequence(steps: Sequence[Any]) -> Any:
    """Return the main sequence of `steps`. Node IDs start at 3, after the root's and the video's."""

    def create_condition(event: str) -> Any:
        return P.cond(P.tgtEl(P.sldTgt()), evt=event, delay="0")

    sequence = P.seq(
        P.cTn(P.childTnLst(*steps), dur="indefinite", nodeType="mainSeq"),
        P.prevCondLst(create_condition("onPrev")),
        P.nextCondLst(create_condition("onNext")),
        concurrent="1",
        nextAc="seek",
    )
    for node, node_id in zip(sequence.iter("{*}cTn"), count(3)):
        node.set("id", str(node_id))
    return sequence
