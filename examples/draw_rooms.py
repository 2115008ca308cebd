"""Draws the rooms of docs/walkthrough.md, one to a file. Two bedrooms are alike, on purpose.

python examples/draw_rooms.py rooms
"""

import sys
from pathlib import Path

from ezdxf.filemanagement import new

# Each room's width and depth in millimetres, and its openings as (layer, x, y, x, y).
ROOMS = {
    "Hall": (
        (7300, 1500),
        [
            ("DOORS", 300, 0, 1700, 0),
            ("DOORS", 5400, 0, 6100, 0),
            ("DOORS", 7300, 250, 7300, 1250),
            ("DOORS", 300, 1500, 1100, 1500),
            ("DOORS", 4000, 1500, 4800, 1500),
        ],
    ),
    "Living room": (
        (5000, 4200),
        [("DOORS", 300, 4200, 1700, 4200), ("WINDOWS", 1200, 0, 3800, 0)],
    ),
    "Bathroom": ((2200, 2600), [("DOORS", 300, 2600, 1000, 2600)]),
    "Bedroom 1": ((3600, 3900), [("DOORS", 300, 0, 1100, 0), ("WINDOWS", 900, 3900, 2700, 3900)]),
    "Bedroom 2": ((3600, 3900), [("DOORS", 300, 0, 1100, 0), ("WINDOWS", 900, 3900, 2700, 3900)]),
}


def draw(folder: Path) -> None:
    """Save each room as a DXF in the folder."""
    folder.mkdir(exist_ok=True)
    for name, ((width, depth), openings) in ROOMS.items():
        document = new("R2010", units=4)
        space = document.modelspace()
        corners = [(0, 0), (width, 0), (width, depth), (0, depth)]
        space.add_lwpolyline(corners, close=True, dxfattribs={"layer": "ROOMS"})
        for layer, *ends in openings:
            space.add_line(ends[:2], ends[2:], dxfattribs={"layer": layer})
        space.add_text(name, height=200).set_placement((width / 3, depth / 2))
        document.saveas(folder / f"{name.lower().replace(' ', '')}.dxf")


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
