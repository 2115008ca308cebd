"""The sheets of an arranged plan."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import shapely

from pf_cad.building.areas import AREA_TITLES, bases_of, storey_areas
from pf_cad.building.measures import Measures
from pf_cad.building.storeys import Storey, build_storeys
from pf_cad.geometry import polygon
from pf_cad.hooks import Options
from pf_cad.memos import knows_north
from pf_cad.model import Arrangement, Pose, Survey, area_in_words, percent
from pf_cad.overlay.captions import caption_in, name_of
from pf_cad.overlay.contents import contents_of
from pf_cad.overlay.items import EDGE_LAYER, NAME_LAYER, REVIEW_LAYER, Item, Line, Text, moved
from pf_cad.overlay.lettering import Clearance
from pf_cad.sheets.margin import North, Section, draw_margin, title_fields
from pf_cad.sheets.paper import Paper, paper_for
from pf_cad.sheets.plan import AREA, NAME, draw_plan

__all__ = ["Paper", "Sheet", "sheets_of"]

LONGEST_REASON = 220  # letters


class Sheet(NamedTuple):
    """One page."""

    title: str
    paper: Paper
    plan: list[Item]  # in metres, where the arranged plan draws its storey
    margin: list[Item]  # in millimetres of paper
    pose: Pose  # takes the plan to the paper's frame, still in metres

    def on_paper(self, item: Item) -> Item:
        """An item of its plan, in millimetres of paper."""
        return moved(item, self.pose, 1 / self.paper.metres)


def sheets_of(survey: Survey, arrangement: Arrangement, options: Options) -> list[Sheet]:
    """A sheet for each storey, all at one scale, or one for all fragments.

    `options` holds values of `pf_cad.overlay.OVERLAY_OPTIONS` and `pf_cad.sheets.SHEET_OPTIONS`.
    Raises OutputError if the plan does not fit the paper and scale that they give.
    """
    measures, fields = Measures.of(survey, options), title_fields(options)
    doubts = {} if options.get("final") else arrangement.doubts
    checks = {
        p.piece: f"CHECK {p.piece} ({percent(p.confidence)})"
        for p in arrangement.placements
        if p.piece in doubts
    }
    poses = {each.name: each.pose for each in arrangement.storeys}
    stacked = [piece.moved(poses.get(piece.storey, Pose())) for piece in arrangement.placed(survey)]
    paper = paper_for(stacked, options, measures)

    def to_check(ids: set[str]) -> Section:
        notes = (n for n in arrangement.notes if n.review and (not n.pieces or ids & {*n.pieces}))
        reasons = (textwrap.shorten(n.message, LONGEST_REASON, placeholder=" …") for n in notes)
        rows = [] if options.get("final") else [(reason, "") for reason in reasons]
        return Section("To check before issue", rows, REVIEW_LAYER)

    if survey.kind == "fragment":
        middle = _centring(shapely.total_bounds([*map(polygon, stacked)]).tolist(), paper)
        fields |= {"title": "Assembled fragments"}
        margin = draw_margin(paper, measures, fields, None, [to_check({p.id for p in stacked})])
        return [
            Sheet(
                fields["title"],
                paper,
                list(_fragments(survey, arrangement, checks, paper)),
                margin,
                middle,
            )
        ]

    storeys, sheets = build_storeys(survey, arrangement, options, paper.turn), []
    shapes = [shape for each in storeys for shape in (each.footprint, *map(polygon, each.rooms))]
    middle = _centring(shapely.total_bounds(shapes).tolist(), paper)
    north = North(storeys[0].place.pose.angle, knows_north(survey, arrangement))
    for number, storey in enumerate(storeys, 1):
        plan = draw_plan(
            storey, contents_of(survey, arrangement, storey), checks, paper.metres, measures
        )
        areas = storey_areas(storey, measures)._asdict()
        sections = [
            Section(
                "Areas", [(AREA_TITLES[key], measures.in_words(a)) for key, a in areas.items() if a]
            ),
            Section("Small rooms", [(f"{letter}: {words}", "") for letter, words in plan.key]),
            Section("Notes", [(each, "") for each in _notes(storey, areas, measures, fields)]),
            to_check({room.id for room in storey.rooms}),
        ]
        own = fields | {"title": storey.title, "sheet": f"{number} of {len(storeys)}"}
        items = [moved(item, storey.place.pose.inverse()) for item in plan.items]
        margin = draw_margin(paper, measures, own, north, sections)
        sheets.append(Sheet(storey.title, paper, items, margin, storey.place.pose.then(middle)))
    return sheets


def _centring(bounds: list[float], paper: Paper) -> Pose:
    """The shift that brings the middle of these bounds to that of the paper's window."""
    left, bottom, right, top = (
        paper.metres * a - b for a, b in zip(paper.window, bounds, strict=True)
    )
    return Pose((left + right) / 2, (bottom + top) / 2)


def _notes(
    storey: Storey, areas: Mapping[str, float], measures: Measures, fields: Mapping[str, str]
) -> Iterator[str]:
    """What a reader must know of a sheet's figures, and which of them are assumed."""
    units = "feet and inches" if measures.is_imperial else "millimetres"
    heights = ", and h is the height of the ceiling" * any(room.height for room in storey.rooms)
    yield f"Dimensions are in {units}, to {storey.measured_on}s{heights}."
    yield from (words for key, words in bases_of(storey.measured_on).items() if areas[key])
    assumed = [face for face, _ in storey.faces if not face.is_measured and face.length > 1]
    if assumed:
        size = measures.length(assumed[0].thickness) + " mm" * (not measures.is_imperial)
        where = (
            " where it was not measured"
            if any(face.is_measured for face, _ in storey.faces)
            else ""
        )
        yield f"The outer wall is assumed to be {size} thick{where}. Outside dimensions include it."
    if any(j.thickness_from == "assumed" and j.kind != "opening" for j in storey.joints):
        yield "The thickness of some inner walls is assumed."
    if any(
        cut.kind == "door"
        and cut.swing not in ("slides", "folds")
        and not (cut.swing and cut.hinge)
        for cut in storey.cuts
    ):
        yield "A door is drawn shut if its swing was not recorded."
    if storey.voids:
        yield "Hatched spaces were not entered, and their extent is assumed."
    yield from filter(str.strip, fields.get("notes", "").splitlines())


def _fragments(
    survey: Survey, arrangement: Arrangement, checks: Mapping[str, str], paper: Paper
) -> Iterator[Item]:
    """The outline and caption of each fragment with no picture, and marks on doubtful ones."""
    clearance = Clearance(shapely.Polygon(), [])
    for piece in arrangement.placed(survey):
        figures = (
            [Text(REVIEW_LAYER, checks[piece.id], (0, 0), AREA * paper.metres)]
            if piece.id in checks
            else []
        )
        if figures or not piece.picture:
            layer = REVIEW_LAYER if figures else EDGE_LAYER
            yield from (Line(layer, ring, closed=True) for ring in (piece.outline, *piece.holes))
        if not piece.picture:
            area = area_in_words(polygon(piece).area, piece.kind)
            figures.insert(0, Text(NAME_LAYER, area, (0, 0), AREA * paper.metres))
        name = (
            None if piece.picture else Text(NAME_LAYER, name_of(piece), (0, 0), NAME * paper.metres)
        )
        yield from caption_in(polygon(piece), name, figures, clearance)
