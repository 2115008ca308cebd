"""Writing an arrangement as SVG: the user's own file, with a transform on what moves."""

import base64
import cmath
import re

import shapely
from lxml import etree

from pf_cad.drawing import Record
from pf_cad.files import BLANK_SEAL, check_unchanged
from pf_cad.geometry import length_scale_of, polygon
from pf_cad.hooks import Options
from pf_cad.model import Arrangement, Piece, Pose, Survey
from pf_cad.overlay.compose import Overlay, compose, hint_entities, join_moves
from pf_cad.overlay.items import Text
from pf_cad.redraw import TEXT_HEIGHT, bare, figures
from pf_cad.strokes import Label, Stroke
from pf_cad_plugins.formats.svg.document import (
    SVG,
    Element,
    named_elements,
    open_document,
    paper_unit,
    pixels,
    view_box,
)
from pf_cad_plugins.formats.svg.frames import fix_percentages, frames_of
from pf_cad_plugins.formats.svg.moving import (
    detach_clones,
    motion_of,
    move,
    move_clips,
    set_transform,
)
from pf_cad_plugins.formats.svg.overlay import draw_overlay, erase, overlay_in
from pf_cad_plugins.formats.svg.records import MEMO, OWNER, RECORD, SCALE, SEAL, write_records
from pf_cad_plugins.formats.svg.styles import Styles

# A new file's unit, and that on paper, in metres: rooms at 1:100, and fragments at full size.
NEW_UNITS = {"room": (0.01, 0.0001), "fragment": (0.001, 0.001)}
MARGIN = 1.0
COLOURS = {"DOORS": "#d22", "OPENINGS": "#2a2", "WINDOWS": "#22d", "CONTENTS": "#999"}


def render(survey: Survey, arrangement: Arrangement, options: Options, own_format: str) -> bytes:
    """The first SVG source is edited in place, and everything else is drawn into it."""
    survey = bare(survey) if options["clean"] else survey
    number = next((n for n, each in enumerate(survey.sources) if each.format == own_format), -1)
    overlay = compose(survey, arrangement, options, {number})
    grain, (unit, paper) = length_scale_of(survey.pieces), NEW_UNITS[survey.kind]
    if number < 0:
        root, page = etree.Element(f"{{{SVG}}}svg", nsmap={None: SVG}), None
    else:
        source = survey.sources[number]
        root = _edited(survey, arrangement, number, overlay)
        unit = source.metres_per_unit
        page = view_box(root) or [0, 0, *(pixels(root.get(n)) for n in ("width", "height"))]
    for piece, placement, origin, items in figures(survey, arrangement, skip={number}):
        group = etree.SubElement(root, f"{{{SVG}}}g")
        images = (
            [_image(group, piece, placement.pose, unit)]
            if piece and placement and piece.picture
            else []
        )
        elements = [*(_draw(group, item, unit, grain) for item in items), *images]
        if piece and placement:
            record = Record.of(
                piece, placement, origin.path.name if origin else "", unit, overlay.final
            )
            write_records(elements, record, overlay.memos[piece.id])
    if not overlay.keeps_records:
        etree.strip_attributes(root, OWNER, RECORD)
    draw_overlay(root, overlay.items, unit, grain)
    shown = [polygon(piece) for piece in arrangement.placed(survey)]
    shown += [shapely.Point(item.position) for item in overlay.items if isinstance(item, Text)]
    _show_all(root, page, shown, unit, paper_unit(root) if page else paper, grain)
    if not any(note.code == "units" and note.review for note in survey.notes):
        root.set(SCALE, str(unit))
    root.set(SEAL, BLANK_SEAL)
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="utf-8")


def _edited(survey: Survey, arrangement: Arrangement, number: int, overlay: Overlay) -> Element:
    source = survey.sources[number]
    pairs = zip(survey.pieces, arrangement.placements, strict=True)
    placed = [(piece, placement) for piece, placement in pairs if piece.source == number]
    check_unchanged(source.path, source.sha256)
    root, unit = open_document(source.path), source.metres_per_unit
    by_name = {name: element for element, name in named_elements(root).items()}
    level_names = {label.entity: label for label in source.labels}
    styles = Styles(root)
    if any(placement.pose != Pose() for _, placement in placed):
        detach_clones(root, by_name)
        poses = {
            by_name[name]: Pose() for name in (*level_names, *(s.entity for s in source.strokes))
        }
        poses |= {by_name[e]: placement.pose for piece, placement in placed for e in piece.entities}
        move_clips(root, poses, unit, styles)
    etree.strip_attributes(root, MEMO)
    for piece, placement in placed:
        for name in piece.entities if placement.pose != Pose() else ():
            element, label, pose = by_name[name], level_names.get(name), placement.pose
            if label and piece.name and piece.name in label.text and _is_level(element, styles):
                x, y = label.position[0] * unit, label.position[1] * unit
                pose = Pose(pose.apply((x, y))[0] - x, pose.apply((x, y))[1] - y)
            move(element, motion_of(pose, unit), styles)
        record = Record.of(piece, placement, source.path.name, unit, overlay.final)
        write_records([by_name[name] for name in piece.entities], record, overlay.memos[piece.id])
    for name, (stretch, shift) in join_moves(survey, arrangement, number).items():
        pose = Pose(shift.real, shift.imag, cmath.phase(stretch))
        move(by_name[name], motion_of(pose, unit, abs(stretch)), styles)
        by_name[name].set("vector-effect", "non-scaling-stroke")
    erase(by_name[name] for name in (hint_entities(source) if overlay.final else ()))
    erase(overlay_in(root, overlay.kept_layers))
    return root


def _is_level(element: Element, styles: Styles) -> bool:
    own, frame = frames_of(element, styles)
    return abs((own * frame).b) < 1e-9


def _draw(parent: Element, item: Stroke | Label, unit: float, grain: float) -> Element:
    part = item.layer.split("-")[1]
    attributes = {"class": item.layer}
    if isinstance(item, Label):
        x, y = item.position
        attributes |= {
            "x": str(x / unit),
            "y": str(-y / unit),
            "font-size": f"{TEXT_HEIGHT * 1.4 * grain / unit:g}",
        }
        element = etree.SubElement(
            parent, f"{{{SVG}}}text", attributes, fill=COLOURS.get(part, "#000")
        )
        element.text = re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", item.text)
        return element
    pen = 0.06 if part in ("DOORS", "OPENINGS", "WINDOWS") else 0.015
    attributes |= {
        "fill": "none",
        "stroke": COLOURS.get(part, "#000"),
        "stroke-width": f"{pen * grain / unit:g}",
    }
    attributes["points"] = " ".join(f"{x / unit},{-y / unit}" for x, y in item.points)
    return etree.SubElement(
        parent, f"{{{SVG}}}{'polygon' if item.closed else 'polyline'}", attributes
    )


def _image(parent: Element, piece: Piece, pose: Pose, unit: float) -> Element:
    left, bottom, right, top = (value / unit for value in polygon(piece).bounds)
    box = {"x": left, "y": -top, "width": right - left, "height": top - bottom}
    image = etree.SubElement(parent, f"{{{SVG}}}image", {k: str(v) for k, v in box.items()})
    image.set("preserveAspectRatio", "none")
    image.set("href", "data:image/png;base64," + base64.b64encode(piece.picture or b"").decode())
    set_transform(image, motion_of(pose, unit))
    return image


def _show_all(
    root: Element,
    page: list[float] | None,
    shapes: list[shapely.Geometry],
    unit: float,
    paper: float,
    grain: float,
) -> None:
    """Enlarge the page, at the same scale, if a room would lie off it."""
    left, bottom, right, top = shapely.total_bounds(shapes) / unit
    needed = shapely.box(left, -top, right, -bottom)
    shown = shapely.box(page[0], page[1], page[0] + page[2], page[1] + page[3]) if page else None
    if shown and (not shown.area or shown.buffer(0.01 * grain / unit).covers(needed)):
        return
    x, y, far_x, far_y = shapely.total_bounds(
        [needed.buffer(MARGIN * grain / unit), shown]
    ).tolist()
    fix_percentages(root)
    root.set("viewBox", f"{x} {y} {far_x - x} {far_y - y}")
    for name, size in (("width", far_x - x), ("height", far_y - y)):
        root.set(name, f"{size * paper * 1000}mm")
