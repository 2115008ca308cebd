"""Inkscape gives this the drawing and the selected ids, and takes what it prints as one step."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from xml.etree import ElementTree

import pfcad_runner


def main() -> None:
    """Arrange the drawing that Inkscape names. The result goes to stdout, and doubts to stderr."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--id", action="append", default=[])
    parser.add_argument("--scale", default="")
    parser.add_argument("--kind", default="auto")
    parser.add_argument("--walls", default="false")
    parser.add_argument("drawing", type=Path)
    given = parser.parse_known_args()[0]
    options = []
    if given.scale.strip():
        options.append(f"--scale={given.scale}")
    if given.kind != "auto":
        options.append(f"--kind={given.kind}")
    if given.walls == "true":
        options.append("--walls")
    drawing = given.drawing.read_bytes()
    try:
        arranged, report = pfcad_runner.arrange(drawing, _members(drawing, set(given.id)), options)
    except pfcad_runner.ArrangeError as error:
        sys.exit(str(error))  # with nothing printed, the drawing stays as it is
    sys.stdout.buffer.write(arranged)
    sys.stderr.write("\n".join(pfcad_runner.doubts_in(report)))


def _members(drawing: bytes, selected: set[str]) -> list[str]:
    """The ids of the selected elements, and of all that is drawn in selected groups."""
    chosen = (each for each in ElementTree.fromstring(drawing).iter() if each.get("id") in selected)
    return [member.attrib["id"] for each in chosen for member in each.iter() if member.get("id")]


if __name__ == "__main__":
    main()
