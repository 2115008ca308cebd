"""Moving SVG elements by a transform, so that they are still shown as they were."""

import copy
import re
from collections.abc import Mapping

from lxml import etree
from svgelements import Matrix

from pf_cad.model import Pose
from pf_cad_plugins.formats.svg.document import SVG, Element, tag_of
from pf_cad_plugins.formats.svg.frames import frames_of
from pf_cad_plugins.formats.svg.styles import Styles, override


def motion_of(pose: Pose, unit: float, scale: float = 1.0) -> Matrix:
    """In the root's user units, whose y points down."""
    turn = Matrix.scale(scale) * Matrix.rotate(-pose.angle)
    return turn * Matrix.translate(pose.x / unit, -pose.y / unit)


def move(element: Element, motion: Matrix, styles: Styles) -> None:
    own, frame = frames_of(element, styles)
    set_transform(element, own * frame * motion * ~Matrix(frame))
    if styles.of(element).keys() & {"transform-origin", "transform-box"}:
        override(element, "transform-origin:0 0;transform-box:view-box")


def set_transform(element: Element, m: Matrix) -> None:
    element.set("transform", f"matrix({m.a} {m.b} {m.c} {m.d} {m.e} {m.f})")


def move_clips(root: Element, poses: Mapping[Element, Pose], unit: float, styles: Styles) -> None:
    """Keep what moves from being cut off by the clip or mask of a group round it.

    `poses` has every drawn element. A clip goes along if all in it goes one way, and else ends.
    """
    groups: dict[Element, set[Pose]] = {}
    for element, pose in poses.items():
        for ancestor in list(element.iterancestors())[:-1]:
            groups.setdefault(ancestor, set()).add(pose)
    by_id = {each.get("id"): each for each in root.iter("{*}clipPath", "{*}mask")}
    for number, (group, own) in enumerate(groups.items()):
        if own == {Pose()}:
            continue
        if tag_of(group) == "svg":
            override(group, "overflow:visible")
        for name in ("clip-path", "mask"):
            if (value := styles.of(group).get(name, "none")) == "none":
                continue
            link = re.search(r"#([^)\"']+)", value)
            clip = by_id.get(link[1]) if link else None
            if clip is None or len(own) > 1 or "objectBoundingBox" in clip.attrib.values():
                override(group, f"{name}:none")
                continue
            transform, frame = frames_of(group, styles)
            frame = Matrix(clip.get("transform", "")) * transform * frame
            moved = _copied(root, clip, f"{number}-{len(poses)}")
            for part in filter(tag_of, moved):
                placed = (
                    Matrix(part.get("transform", "")) * frame * motion_of(next(iter(own)), unit)
                )
                set_transform(part, placed * ~Matrix(frame))
            override(group, f"{name}:url(#{moved.get('id')})")


def detach_clones(root: Element, by_name: dict[str, Element]) -> None:
    """A clone of something that is itself drawn would move with it, so it gets a copy to show."""
    targets = {element.get("id"): element for element in by_name.values()}
    copies = {}
    for use in list(root.iter("{*}use")):
        link = "href" if use.get("href") else "{http://www.w3.org/1999/xlink}href"
        target = targets.get(use.get(link, "")[1:])
        stored = ("{*}defs", "{*}symbol")
        if (
            target is None
            or target.tag.endswith("symbol")
            or next(target.iterancestors(*stored), None) is not None
        ):
            continue
        if target not in copies:
            copies[target] = _copied(root, target, str(len(by_name)))
        use.set(link, "#" + copies[target].get("id"))


def _copied(root: Element, original: Element, suffix: str) -> Element:
    """A copy among the file's definitions, with an id of its own."""
    duplicate = copy.deepcopy(original)
    for each in duplicate.iter("{*}*"):
        each.attrib.pop("id", None)
    duplicate.set("id", f"{original.get('id')}-pfcad-{suffix}")
    etree.SubElement(root, f"{{{SVG}}}defs").append(duplicate)
    return duplicate
