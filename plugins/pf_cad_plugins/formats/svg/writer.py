"""Writing an arrangement as SVG: the user's own file, with a transform on what moves."""

import cmath

import shapely
from lxml import etree

from pf_cad.drawing import Record
from pf_cad.files import BLANK_SEAL, check_unchanged
from pf_cad.geometry import length_scale_of, polygon
from pf_cad.hooks import Options
from pf_cad.model import Arrangement, Pose, Survey
from pf_cad.overlay.compose import Overlay, compose, hint_entities, join_moves
from pf_cad.overlay.items import Text
from pf_cad.redraw import bare, figures
from pf_cad_plugins.formats.svg.coordinates import fix_percentages, frames_of
from pf_cad_plugins.formats.svg.document import (
    SVG,
    Element,
    named_elements,
    open_document,
    page_box,
    paper_unit,
)
from pf_cad_plugins.formats.svg.moving import (
    detach_clones,
    motion_of,
    move,
    move_clips,
)
from pf_cad_plugins.formats.svg.new_elements import (
    draw_item,
    draw_overlay,
    draw_picture,
    erase,
    overlay_in,
)
from pf_cad_plugins.formats.svg.records import MEMO, OWNER, RECORD, SCALE, SEAL, write_records
from pf_cad_plugins.formats.svg.styles import Styles

# A new file's unit, and that on paper, in metres: rooms at 1:100, and fragments at full size.
NEW_UNITS = {"room": (0.01, 0.0001), "fragment": (0.001, 0.001)}
MARGIN = 1.0  # metres round the plan, on a page that is enlarged
PAGE_SLACK = 0.01  # metres by which the plan may reach off a page that is kept


def render(survey: Survey, arrangement: Arrangement, options: Options, own_format: str) -> bytes:
    """The arranged plan as the content of an SVG file.

    The first SVG source is edited in place, and all other sources are drawn into it afresh.
    `own_format` is the name of this plugin's reader.
    """
    survey = bare(survey) if options["clean"] else survey
    edited = [n for n, each in enumerate(survey.sources) if each.format == own_format][:1]
    overlay = compose(survey, arrangement, options, edited)
    length_scale = length_scale_of(survey.pieces)
    if edited:
        source = survey.sources[edited[0]]
        check_unchanged(source.path, source.sha256)
        root = open_document(source.path)
        styles = Styles(root)
        _edit_source(root, styles, survey, arrangement, edited[0], overlay)
        page, unit, paper = page_box(root), source.metres_per_unit, paper_unit(root)
    else:
        root = etree.Element(f"{{{SVG}}}svg", nsmap={None: SVG})
        styles, page = Styles(root), None
        unit, paper = NEW_UNITS[survey.kind]
    for piece, placement, origin, items in figures(survey, arrangement, set(edited), overlay.names):
        group = etree.SubElement(root, f"{{{SVG}}}g")
        pictures = []
        if piece and placement and piece.picture:  # first, so that it lies under the lines
            pictures.append(draw_picture(group, piece, placement.pose, unit))
        elements = [draw_item(group, item, unit, length_scale) for item in items] + pictures
        if piece and placement:
            file = origin.path.name if origin else ""
            record = Record.of(piece, placement, file, unit, overlay.final)
            write_records(elements, record, overlay.memos[piece.id])
    if not overlay.keeps_records:
        etree.strip_attributes(root, OWNER, RECORD)
    draw_overlay(root, overlay.items, unit, length_scale)
    shown = [polygon(piece) for piece in arrangement.placed(survey)]
    shown += [shapely.Point(item.position) for item in overlay.items if isinstance(item, Text)]
    if larger := _enlarged_page(page, shown, unit, length_scale):
        fix_percentages(root, styles)
        x, y, width, height = larger
        root.set("viewBox", f"{x} {y} {width} {height}")
        root.set("width", f"{width * paper * 1000}mm")
        root.set("height", f"{height * paper * 1000}mm")
    if not any(note.code == "units" and note.review for note in survey.notes):
        root.set(SCALE, str(unit))
    root.set(SEAL, BLANK_SEAL)
    return etree.tostring(root.getroottree(), xml_declaration=True, encoding="utf-8")


def _edit_source(
    root: Element,
    styles: Styles,
    survey: Survey,
    arrangement: Arrangement,
    number: int,
    overlay: Overlay,
) -> None:
    """Move the rooms and join lines in the document of a source, and erase its old overlay."""
    source = survey.sources[number]
    unit = source.metres_per_unit
    pairs = zip(survey.pieces, arrangement.placements, strict=True)
    placed = [(piece, placement) for piece, placement in pairs if piece.source == number]
    by_name = {name: element for element, name in named_elements(root).items()}
    labels = {label.entity: label for label in source.labels}
    if any(placement.pose != Pose() for _, placement in placed):
        detach_clones(root, by_name)
        poses = {by_name[name]: Pose() for name in (*labels, *(s.entity for s in source.strokes))}
        poses |= {by_name[e]: placement.pose for piece, placement in placed for e in piece.entities}
        move_clips(root, poses, unit, styles)
    etree.strip_attributes(root, MEMO)
    for piece, placement in placed:
        if placement.pose != Pose():
            for name in piece.entities:
                element, label, pose = by_name[name], labels.get(name), placement.pose
                if label and piece.name and piece.name in label.text and _is_level(element, styles):
                    # A room's name is shifted without turning, so that it stays easy to read.
                    x, y = label.position[0] * unit, label.position[1] * unit
                    new_x, new_y = pose.apply((x, y))
                    pose = Pose(new_x - x, new_y - y)
                move(element, motion_of(pose, unit), styles)
        record = Record.of(piece, placement, source.path.name, unit, overlay.final)
        write_records([by_name[name] for name in piece.entities], record, overlay.memos[piece.id])
    for name, (stretch, shift) in join_moves(survey, arrangement, number).items():
        pose = Pose(shift.real, shift.imag, cmath.phase(stretch))
        move(by_name[name], motion_of(pose, unit, abs(stretch)), styles)
        by_name[name].set("vector-effect", "non-scaling-stroke")
    if overlay.final:
        erase(by_name[name] for name in hint_entities(source))
    erase(overlay_in(root, overlay.kept_layers))


def _is_level(element: Element, styles: Styles) -> bool:
    own, frame = frames_of(element, styles)
    return abs((own * frame).b) < 1e-9


def _enlarged_page(
    page: list[float] | None, shapes: list[shapely.Geometry], unit: float, length_scale: float
) -> list[float] | None:
    """The x, y, width and height of a page that shows the shapes too; None if this one will do."""
    left, bottom, right, top = shapely.total_bounds(shapes) / unit
    needed = shapely.box(left, -top, right, -bottom)
    shown = shapely.box(page[0], page[1], page[0] + page[2], page[1] + page[3]) if page else None
    if shown and (not shown.area or shown.buffer(PAGE_SLACK * length_scale / unit).covers(needed)):
        return None
    with_margin = needed.buffer(MARGIN * length_scale / unit)
    x, y, far_x, far_y = shapely.total_bounds([with_margin, shown]).tolist()
    return [x, y, far_x - x, far_y - y]
