"""Houses whose answer is known: a row of rooms with thick walls, and a house of two storeys."""

from dataclasses import replace
from functools import cache

import pf_cad
from checkout import ROOT
from flats import room


def longhouse(wall=0.6, reveal=None):
    """Four rooms in a row, in which nothing but a `reveal` shows how thick the walls are."""
    rooms, left, doors = [], 0.0, [(0.5, 1.4), (1.6, 2.38), (3.9, 4.6)]
    for number, (name, length) in enumerate((("A", 5.2), ("B", 1.5), ("C", 4.4), ("D", 3.2))):
        right = left + length
        sides = [(left, doors[number - 1])] * (number > 0)
        sides += [(right, span) for span in doors[number : number + 1]]
        own = (("door", (x, low), (x, high)) for x, (low, high) in sides)
        piece = room(name, "other", (left, 0, right, 4.9), *own)
        openings = tuple(replace(each, reveal=reveal) for each in piece.openings)
        rooms.append(replace(piece, openings=openings))
        left = right + wall
    return tuple(rooms)


def ground_floor(lounge_depth=5.0):
    """Six rooms, whose doors close a loop, with walls of 0.1 m."""
    return (
        room(
            "Hall", "hall", (4.1, 0, 6.1, 5),
            ("door", (4.4, 0), (5.4, 0)),
            ("door", (4.1, 0.4), (4.1, 1.6)),
            ("door", (6.1, 0.2), (6.1, 1.0)),
            ("door", (6.1, 4.2), (6.1, 4.85)),
            ("door", (4.3, 5), (5.2, 5)),
        ),
        room("Lounge", "living", (0, 0, 4, lounge_depth), ("door", (4, 0.4), (4, 1.6))),
        room(
            "Kitchen", "kitchen", (0, 5.1, 6.1, 8.4),
            ("door", (4.3, 5.1), (5.2, 5.1)),
            ("door", (6.1, 6), (6.1, 6.73)),
        ),
        room("Study", "office", (6.2, 0, 9, 3.2), ("door", (6.2, 0.2), (6.2, 1.0))),
        room("WC", "toilet", (6.2, 3.3, 9, 5), ("door", (6.2, 4.2), (6.2, 4.85))),
        room("Utility", "laundry", (6.2, 5.1, 9, 8.4), ("door", (6.2, 6), (6.2, 6.73))),
    )  # fmt: skip


def first_floor():
    """Four rooms over the ground floor, whose long walls they carry on."""
    return (
        room(
            "Landing", "hall", (4.1, 0, 6.1, 5.9),
            ("door", (4.1, 3), (4.1, 3.9)),
            ("door", (6.1, 1), (6.1, 1.8)),
            ("door", (4.4, 5.9), (5.05, 5.9)),
        ),
        room("Bed 1", "bedroom", (0, 0, 4, 8.4), ("door", (4, 3), (4, 3.9))),
        room("Bed 2", "bedroom", (6.2, 0, 9, 8.4), ("door", (6.2, 1), (6.2, 1.8))),
        room("Bath", "bathroom", (4.1, 6, 6.1, 8.4), ("door", (4.4, 6), (5.05, 6))),
    )  # fmt: skip


def on_storeys(*floors):
    """The rooms of these floors, on storeys numbered from 0."""
    return tuple(replace(each, storey=str(n)) for n, floor in enumerate(floors) for each in floor)


@cache
def typed_house(**options):
    """The survey and the arrangement of the example's field book."""
    survey = pf_cad.read(ROOT / "examples" / "house" / "book.txt")
    return survey, pf_cad.arrange(survey, solver="search", **options)
