"""The areas of a storey or a flat. They follow no standard but the basis that is stated here."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pf_cad.building.envelope import closing
from pf_cad.building.measures import Measures
from pf_cad.building.storeys import Storey
from pf_cad.building.voids import holes_of
from pf_cad.geometry import polygon
from pf_cad.model import Piece, Survey

__all__ = ["AREA_TITLES", "Areas", "areas_of", "bases_of", "flats_of", "storey_areas", "use_of"]

AREA_TITLES = {  # of the fields of `Areas`
    "net": "Net internal area",
    "gross": "Gross internal area",
    "garage": "Garages",
    "outdoor": "Outdoor spaces",
    "not_entered": "Not entered (assumed)",
}
_FLAT = re.compile(
    r"((?:flat|apartment|apt|unit|suite|wohnung|whg|we|appartement|appt|piso|vivienda|appartamento"
    r"|woning)\W+(?:\d+\w?|[a-z]))\W+\w",
    re.IGNORECASE,
)


class Areas(NamedTuple):
    """The areas of some rooms, in the unit of a `Measures`. Sums are of the rounded figures."""

    net: float = 0.0
    gross: float = 0.0
    garage: float = 0.0
    outdoor: float = 0.0
    not_entered: float = 0.0

    @classmethod
    def total(cls, parts: Iterable["Areas"]) -> "Areas":
        """The sum of several."""
        return cls(*(round(sum(column), 2) for column in zip(*parts, strict=True)))


def use_of(room: Piece) -> str:
    """The field of `Areas` that a room counts in: "net", "garage" or "outdoor"."""
    return {"balcony": "outdoor", "garage": "garage"}.get(room.type, "net")


def areas_of(rooms: Sequence[Piece], storey: Sequence[Piece], measures: Measures) -> Areas:
    """The areas of some placed rooms, among all those of their `storey`."""
    sums = dict.fromkeys(AREA_TITLES, 0.0)
    for room in rooms:
        sums[use_of(room)] += measures.area(polygon(room).area)
    if inside := [polygon(room) for room in rooms if use_of(room) == "net"]:
        envelope = closing(inside)
        sums["gross"] = measures.area(
            envelope.area + sum(h.area for h in holes_of(envelope, storey))
        )
    return Areas(**{key: round(value, 2) for key, value in sums.items()})


def storey_areas(storey: Storey, measures: Measures) -> Areas:
    """The areas of a whole storey, with those of the spaces that nobody entered."""
    voids = measures.area(sum(void.shape.area for void in storey.voids))
    return areas_of(storey.rooms, storey.rooms, measures)._replace(not_entered=voids)


def bases_of(measured_on: str) -> dict[str, str]:
    """What each field of `Areas` measures, as a sentence, for rooms that were measured so."""
    return {
        "net": f"Net internal area is the sum of the rooms, to the {measured_on}s of their walls.",
        "gross": f"Gross internal area lies within the {measured_on} of the outer wall, and "
        "includes inner walls.",
        "garage": "Garages are outside the net and gross areas.",
        "outdoor": "Outdoor spaces are outside the net and gross areas.",
        "not_entered": "A space that was not entered counts in the gross area only if rooms lie "
        "all round it.",
    }


def flats_of(survey: Survey) -> dict[str, str]:
    """The flat of each room that is in one, by its id: as its name begins, or as a hint says."""
    flats = {
        p.id: " ".join(m[1].split()).title() for p in survey.pieces if (m := _FLAT.match(p.name))
    }
    hinted = dict.fromkeys(frozenset(h.pieces) for h in survey.constraints if h.kind == "flat")
    free = (
        f"Flat {n}"
        for n in range(1, len(flats) + len(hinted) + 1)
        if f"Flat {n}" not in flats.values()
    )
    for ids in hinted:
        flats |= dict.fromkeys(
            ids, min((flats[each] for each in ids if each in flats), default="") or next(free)
        )
    return flats
