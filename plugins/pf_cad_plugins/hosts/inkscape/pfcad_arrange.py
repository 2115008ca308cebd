"""Inkscape gives this the drawing and the selected ids, and takes what it prints as one step."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from xml.etree import ElementTree

import pfcad_runner


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--id", action="append", default=[])
    parser.add_argument("--scale", default="")
    parser.add_argument("--kind", default="auto")
    parser.add_argument("--walls", default="false")
    parser.add_argument("drawing", type=Path)
    given = parser.parse_known_args()[0]
    options = [f"--scale={given.scale}"] * bool(given.scale.strip())
    options += [f"--kind={given.kind}"] * (given.kind != "auto")
    options += ["--walls"] * (given.walls == "true")
    drawing = given.drawing.read_bytes()
    try:
        arranged, report = pfcad_runner.arrange(drawing, _members(drawing, set(given.id)), options)
    except pfcad_runner.ArrangeError as error:
        sys.exit(str(error))  # with nothing printed, the drawing stays as it is
    sys.stdout.buffer.write(arranged)
    sys.stderr.write("\n".join(pfcad_runner.doubts_in(report)))


def _members(drawing: bytes, selected: set[str]) -> list[str]:
    """A selected group stands for all that is drawn in it."""
    chosen = (each for each in ElementTree.fromstring(drawing).iter() if each.get("id") in selected)
    return [member.attrib["id"] for each in chosen for member in each.iter() if member.get("id")]


if __name__ == "__main__":
    main()
