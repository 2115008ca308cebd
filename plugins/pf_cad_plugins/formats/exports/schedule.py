"""The rows of a schedule, which CSV and XLSX set out in their own ways."""

from collections.abc import Iterator
from typing import NamedTuple

from pf_cad.building.areas import Areas, areas_of, bases_of, flats_of, storey_areas, use_of
from pf_cad.building.measures import Measures
from pf_cad.building.storeys import Storey, build_storeys
from pf_cad.geometry import polygon
from pf_cad.hooks import Options
from pf_cad.model import Arrangement, Piece, Survey
from pf_cad.overlay.captions import name_of

Row = dict[str, str | float | None]  # by column; lengths are metres, and areas are as shown

WORKING_COLUMNS = ("id", "confidence", "review")  # that a final schedule leaves out
SWING_WORDS = {"both": "both ways", "slides": "slides", "folds": "folds"}


class Subtotal(NamedTuple):
    """The areas of a storey, a flat or the whole building."""

    storey: Storey | None
    flat: str
    areas: Areas


class Schedule:
    """The figures of an arranged plan, with areas in the unit of some `Measures`."""

    def __init__(
        self, survey: Survey, arrangement: Arrangement, options: Options, measures: Measures
    ) -> None:
        self.measures = measures
        self.storeys = build_storeys(survey, arrangement, options) if survey.kind == "room" else []
        self.flats = flats_of(survey)
        self._arrangement, self._survey = arrangement, survey

    def rooms(self) -> Iterator[tuple[Storey | None, Piece, Row]]:
        """Each room or fragment with its row, from the lowest storey up."""
        plan, doubts = self._arrangement, self._arrangement.doubts
        confidences = {each.piece: each.confidence for each in plan.placements}
        general = [note.message for note in plan.notes if note.review and not note.pieces]
        pairs: list[tuple[Storey | None, Piece]] = [
            (s, room) for s in self.storeys for room in s.rooms
        ]
        for storey, room in pairs or [(None, piece) for piece in self._survey.pieces]:
            shape = polygon(room)
            row: Row = {
                "id": room.id,
                "name": room.name,
                "number": room.number,
                "type": room.type,
                "storey": room.storey,
                "flat": self.flats.get(room.id),
                "area": self.measures.area(shape.area) if storey else shape.area,
                "perimeter": shape.exterior.length,
                "height": room.height,
                "counts_as": use_of(room) if storey else None,
                "measured_on": storey.measured_on if storey else None,
                "confidence": round(confidences[room.id], 2),
                "review": "; ".join([*doubts.get(room.id, []), *general]),
            }
            yield storey, room, row

    def subtotals(self) -> list[Subtotal]:
        """The areas of each storey, then of each flat, and last of the whole."""
        storeys = [Subtotal(each, "", storey_areas(each, self.measures)) for each in self.storeys]
        flats = []
        for flat in sorted(set(self.flats.values()), key=lambda name: (len(name), name)):
            own = ([r for r in s.rooms if self.flats.get(r.id) == flat] for s in self.storeys)
            parts = (
                areas_of(rooms, s.rooms, self.measures)
                for rooms, s in zip(own, self.storeys, strict=True)
            )
            flats.append(Subtotal(None, flat, Areas.total(parts)))
        return [*storeys, *flats, Subtotal(None, "", Areas.total(each.areas for each in storeys))]

    def bases(self) -> dict[str, str]:
        """What each kind of area measures, by the keys of `AREA_TITLES`."""
        ways = {storey.measured_on for storey in self.storeys}
        return bases_of(ways.pop() if len(ways) == 1 else "measured face")

    def openings(self) -> Iterator[tuple[Storey, Row]]:
        """Each door and window with its row. What was not measured is left empty."""
        for storey in self.storeys:
            for cut in sorted(
                (c for c in storey.cuts if c.kind != "opening"),
                key=lambda c: (c.kind, len(c.mark), c.mark),
            ):
                rooms = [name_of(room) or "unnamed room" for room, _ in cut.sides]
                into = {"in": f"into {rooms[0]}", "out": f"out of {rooms[0]}"}
                into |= {"out": f"into {rooms[1]}"} if len(rooms) > 1 else {}
                sill, head = cut.measured("sill"), cut.measured("head")
                is_whole = head is not None and (sill is not None or cut.kind == "door")
                row: Row = {
                    "mark": cut.mark,
                    "type": "double door"
                    if cut.kind == "door" and cut.hinge == "both"
                    else cut.kind,
                    "storey": storey.place.name,
                    "name": " / ".join(rooms),
                    "width": cut.width,
                    "height": (head or 0) - (sill or 0) if is_whole else None,
                    "sill": sill,
                    "head": head,
                    "reveal": cut.measured("reveal"),
                    "opens": (into | SWING_WORDS).get(cut.swing or ""),
                }
                yield storey, row
