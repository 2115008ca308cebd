"""Moving SVG elements by a transform, with their clips, masks and clones kept right."""

import copy
import re
from collections.abc import Mapping

from lxml import etree
from svgelements import Matrix

from pf_cad.model import Pose
from pf_cad_plugins.formats.svg.coordinates import frames_of
from pf_cad_plugins.formats.svg.document import SVG, XLINK_HREF, Element, tag_of
from pf_cad_plugins.formats.svg.styles import Styles, override


def motion_of(pose: Pose, unit: float, scale: float = 1.0) -> Matrix:
    """A pose as a matrix in the root's user units of `unit` metres, whose y points down."""
    turn = Matrix.scale(scale) * Matrix.rotate(-pose.angle)
    return turn * Matrix.translate(pose.x / unit, -pose.y / unit)


def move(element: Element, motion: Matrix, styles: Styles) -> None:
    """Move an element by a motion in the root's user units, whatever groups it lies in."""
    own, frame = frames_of(element, styles)
    set_transform(element, own * frame * motion * ~Matrix(frame))
    if styles.of(element).keys() & {"transform-origin", "transform-box"}:
        override(element, "transform-origin:0 0;transform-box:view-box")


def set_transform(element: Element, m: Matrix) -> None:
    """Replace an element's `transform` by a matrix."""
    element.set("transform", f"matrix({m.a} {m.b} {m.c} {m.d} {m.e} {m.f})")


def move_clips(root: Element, poses: Mapping[Element, Pose], unit: float, styles: Styles) -> None:
    """Keep what moves from being cut off by the clip or mask of a group round it.

    `poses` has every drawn element. A clip moves along if all that it clips has one pose, and is
    otherwise switched off.
    """
    groups: dict[Element, set[Pose]] = {}
    for element, pose in poses.items():
        for ancestor in list(element.iterancestors())[:-1]:
            groups.setdefault(ancestor, set()).add(pose)
    by_id = {each.get("id"): each for each in root.iter("{*}clipPath", "{*}mask")}
    for number, (group, group_poses) in enumerate(groups.items()):
        if group_poses == {Pose()}:
            continue
        if tag_of(group) == "svg":
            override(group, "overflow:visible")
        for name in ("clip-path", "mask"):
            if (value := styles.of(group).get(name, "none")) == "none":
                continue
            link = re.search(r"#([^)\"']+)", value)
            clip = by_id.get(link[1]) if link else None
            if clip is None or len(group_poses) > 1 or "objectBoundingBox" in clip.attrib.values():
                override(group, f"{name}:none")
                continue
            transform, frame = frames_of(group, styles)
            frame = Matrix(clip.get("transform", "")) * transform * frame
            moved = _copy_to_defs(root, clip, f"{number}-{len(poses)}")
            (pose,) = group_poses
            for part in filter(tag_of, moved):
                placed = Matrix(part.get("transform", "")) * frame * motion_of(pose, unit)
                set_transform(part, placed * ~Matrix(frame))
            override(group, f"{name}:url(#{moved.get('id')})")


def detach_clones(root: Element, by_name: dict[str, Element]) -> None:
    """Point each clone of a drawn element at a copy, so that it does not move with the original."""
    targets = {element.get("id"): element for element in by_name.values()}
    copies = {}
    for use in list(root.iter("{*}use")):
        link = "href" if use.get("href") else XLINK_HREF
        target = targets.get(use.get(link, "")[1:])
        if target is None or _is_definition(target):
            continue
        if target not in copies:
            copies[target] = _copy_to_defs(root, target, str(len(by_name)))
        use.set(link, "#" + copies[target].get("id"))


def _is_definition(element: Element) -> bool:
    """Whether an element is drawn only where it is used."""
    holders = element.iterancestors("{*}defs", "{*}symbol")
    return element.tag.endswith("symbol") or next(holders, None) is not None


def _copy_to_defs(root: Element, original: Element, suffix: str) -> Element:
    """Add a copy of an element to the file's definitions, with an id of its own, and return it."""
    duplicate = copy.deepcopy(original)
    for each in duplicate.iter("{*}*"):
        each.attrib.pop("id", None)
    duplicate.set("id", f"{original.get('id')}-pfcad-{suffix}")
    etree.SubElement(root, f"{{{SVG}}}defs").append(duplicate)
    return duplicate
