"""What `pfcad inspect` shows of a survey, as JSON values and as a picture."""

import glob
import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from pf_cad.account import describe_account
from pf_cad.files import BLANK_SEAL
from pf_cad.hints.ids import door_ids
from pf_cad.model import METRES_PER_UNIT, Piece, Point, Source, Survey, area_in_words
from pf_cad.profile import PROFILE_VERSION, ROLES
from pf_cad.strokes import NESTING

INSPECTION_VERSION = 1
PICTURE_FORMATS = (".png", ".pdf", ".svg")


def describe_survey(survey: Survey) -> dict[str, Any]:
    """The sources, pieces, notes and account of a survey, as JSON values."""
    sources = [
        {"file": s.name, "units": s.units, "why": s.units_reason, "reading": describe_reading(s)}
        for s in survey.sources
    ]
    return {
        "version": INSPECTION_VERSION,
        "units": sources[0]["units"],
        "kind": f"{survey.kind}s",
        "why": survey.kind_reason,
        "sources": sources,
        "pieces": [_describe_piece(piece, survey) for piece in survey.pieces],
        "notes": [asdict(note) for note in survey.notes],
        "account": describe_account(survey),
    }


def describe_reading(source: Source) -> dict[str, Any] | None:
    """How a drawing was understood, as JSON values with places in its own coordinates."""
    if not (reading := source.reading):
        return None
    x_scale, _, _, _, y_scale, _ = source.to_metres

    def places(points: Iterable[Point]) -> list[list[float]]:
        return [[round(x / x_scale, 3), round(y / y_scale, 3)] for x, y in points]

    return {
        "scale": reading.scale,
        "confidence": round(reading.confidence, 4),
        "views": [asdict(view) | {"corners": places(view.corners)} for view in reading.views],
        "layers": [asdict(layer) for layer in reading.layers],
        "checks": [asdict(each) | {"failures": places(each.failures)} for each in reading.checks],
    }


def as_profile(survey: Survey) -> bytes:
    """The content of a profile that states the layers' roles and the units, as they were read."""
    layers, units = dict[str, str | None](), defaultdict(list)
    for source in survey.sources:
        if source.reading and source.reading.scale in METRES_PER_UNIT:
            units[source.units].append(source.path.name)
        for each in source.reading.layers if source.reading else ():
            if NESTING not in each.layer:
                layers[each.layer] = (
                    each.role if layers.get(each.layer, each.role) == each.role else None
                )

    def entry(key: str, names: Iterable[str]) -> str:
        return f"{key} = {json.dumps([glob.escape(name) for name in names], ensure_ascii=False)}"

    lines = [
        "# Correct this, and give it as --profile.",
        f"# {BLANK_SEAL}",
        f"version = {PROFILE_VERSION}",
    ]
    lines += [
        "",
        "[layers]",
        *(entry(r, (n for n, role in layers.items() if role == r)) for r in ROLES),
    ]
    lines += [f"# {entry('mixed', (name for name, role in layers.items() if not role))}"]
    lines += ["", "[units]", *(entry(unit, files) for unit, files in units.items())]
    return "\n".join([*lines, ""]).encode()


def _describe_piece(piece: Piece, survey: Survey) -> dict[str, Any]:
    from pf_cad.geometry import rounded_area

    source = survey.sources[piece.source]
    x_scale, _, _, _, y_scale, _ = source.to_metres
    ids = door_ids(piece)
    windows = sum(opening.kind == "window" for opening in piece.openings)
    return {
        "id": piece.id,
        "name": piece.name,
        "number": piece.number or None,
        "type": piece.type,
        "area_m2": rounded_area(piece, 3),
        "corners": len(piece.outline),
        "doors": len(piece.openings) - windows,
        "windows": windows,
        "storey": piece.storey,
        "group": piece.group,
        "source": source.name,
        "openings": [
            {
                "id": ids.get(index),
                "kind": o.kind,
                "width_m": round(math.dist(o.start, o.end), 3),
                "at": [
                    round((o.start[0] + o.end[0]) / 2 / x_scale, 3),
                    round((o.start[1] + o.end[1]) / 2 / y_scale, 3),
                ],
                "ends": [
                    [round(x / x_scale, 3), round(y / y_scale, 3)] for x, y in (o.start, o.end)
                ],
                **o.details,
            }
            for index, o in enumerate(piece.openings)
        ],
    }


def picture(survey: Survey, kind: str) -> bytes:
    """A picture of a survey, in the format `kind`, with a panel for each file.

    Each shows the file's lines in grey, under the rooms with their doors and corners. Views
    are boxed, and a ring marks each place at which a check failed.
    """
    from matplotlib.figure import Figure

    from pf_cad.imaging.files import picture_bytes

    columns = math.ceil(math.sqrt(len(survey.sources)))
    figure = Figure(figsize=(14, 10), layout="constrained")
    for number in range(len(survey.sources)):
        axes = figure.add_subplot(math.ceil(len(survey.sources) / columns), columns, number + 1)
        _draw_source(axes, survey, number)
    return picture_bytes(figure, kind, dpi=130)


def _draw_source(axes: Any, survey: Survey, number: int) -> None:
    import numpy as np
    import shapely.plotting
    from matplotlib.collections import LineCollection

    from pf_cad.geometry import polygon
    from pf_cad.imaging.files import OPENING_COLOURS
    from pf_cad.overlay.review_marks import id_labels

    source = survey.sources[number]
    shown = [s for s in source.strokes if s.style != "mark" and not s.hidden]
    paths = ((*s.points, s.points[0]) if s.closed else s.points for s in shown)
    lines = [np.array(points) * source.metres_per_unit for points in paths]
    axes.add_collection(LineCollection(lines, colors="0.45", linewidths=0.4), autolim=False)
    for index, piece in enumerate(p for p in survey.pieces if p.source == number):
        shape = polygon(piece)
        shapely.plotting.plot_polygon(
            shape, axes, add_points=False, color=f"C{index % 10}", linewidth=0.8
        )
        caption = f"{piece.label}\n{area_in_words(shape.area, piece.kind)}"
        x, y = shape.point_on_surface().coords[0]
        axes.text(x, y, caption, size=7, ha="center", va="center", parse_math=False)
        for opening in piece.openings:
            colour = OPENING_COLOURS[opening.kind]
            ends = np.array([opening.start, opening.end])
            axes.plot(*ends.T, color=colour, linewidth=2, solid_capstyle="butt")
        if piece.kind != "room":
            continue
        _room_id, *part_ids = id_labels([piece])
        for label in part_ids:
            colour = "tab:red" if label.text.startswith("d") else "0.4"
            axes.text(*label.position, label.text, size=6, c=colour, ha="center", va="center")
    views, checks = (source.reading.views, source.reading.checks) if source.reading else ((), ())
    for view in views if len(views) > 1 else ():
        (left, bottom), (right, top) = view.corners
        shapely.plotting.plot_line(
            shapely.box(left, bottom, right, top).exterior,
            axes,
            add_points=False,
            color="0.2",
            linestyle=":",
            linewidth=0.8,
        )
        axes.text(left, top, f"view {view.number}: {view.kind}", size=8, va="bottom")
    for x, y in (place for check in checks for place in check.failures):
        axes.plot(x, y, "o", markerfacecolor="none", markeredgecolor="tab:red", markersize=12)
    axes.set_title(f"{source.name}, in metres", parse_math=False)
    axes.set_aspect("equal")
    axes.margins(0.08)
