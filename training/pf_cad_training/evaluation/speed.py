"""Timing everything that a user can call, on a usual input and on one ten times as large."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pf_cad
from pf_cad.commands import EXIT_CODES
from pf_cad.correcting import Session
from pf_cad.model import Pose, as_drawn
from pf_cad.pipeline.job import Job, Settings, convert_job
from pf_cad_training.evaluation import speed_inputs as inputs
from pf_cad_training.evaluation.timing import seconds

SCALES = (1, 10)
WRITTEN = (".dxf", ".svg", ".geojson", ".ifc", ".pdf", ".png", ".glb", ".obj", ".csv", ".xlsx")
PHOTO_OPTIONS: dict[str, Any] = {"camera_height": 1.5, "room_depth": 5, "room_width": 4}
REPEATED_UNDER = 1.0  # seconds; a shorter call is timed three times, and the best counts

Timer = Callable[[Path, Path], float]  # the seconds of a call, given its input and its output


class Row(NamedTuple):
    """One thing that a user can call."""

    make: Callable[[Path, int], Path]  # its input, given a folder and a scale
    call: Timer  # through Python, with everything loaded
    words: str  # of its command, in which IN and OUT stand for the two files; or none
    suffix: str = ".dxf"  # of OUT


def _read(path: Path, _: Path, **options: Any) -> float:
    return seconds(lambda: pf_cad.read(path, **options))


def _arrange(path: Path, _: Path, **options: Any) -> float:
    return seconds(partial(pf_cad.arrange, pf_cad.read(path), **options))


def _write(path: Path, out: Path, has_report: bool = False, **options: Any) -> float:
    survey, report = pf_cad.read(path), out.with_suffix(".json") if has_report else None
    return seconds(partial(pf_cad.write, survey, as_drawn(survey), out, report=report, **options))


def _convert(path: Path, out: Path) -> float:
    return seconds(lambda: convert_job(Job((path,), out), Settings()))


def _tiles(path: Path, _: Path) -> float:
    from pf_cad_plugins.solvers.tiles.pictures import solve_picture

    return seconds(lambda: solve_picture(path, inputs.TILE, 0, 1.0, "auto", None, False))


def _gesture(path: Path, out: Path) -> float:
    """The seconds from dropping a room on the review page to the plan that the page is sent."""
    from pf_cad_plugins.review.frame import Frame
    from pf_cad_plugins.review.page import describe_plan

    with Session(Job((path,), out), Settings()) as session:
        frame, room = Frame.of(session.draft), session.draft.survey.pieces[0].id
        started = time.perf_counter()
        session.apply(session.editor.dragged, [room], Pose(1.0, 0.5))
        describe_plan(session, frame)
        took = time.perf_counter() - started
        session.undo()
    return took


def _rows() -> dict[str, Row]:
    estate, read, arrange = partial(inputs.finished, ".dxf"), "inspect IN", "arrange IN -o OUT"
    readers: dict[str, Callable[[Path, int], Path]] = {
        each[1:]: partial(inputs.finished, each) for each in WRITTEN[:5]
    }
    readers |= {
        "sheet": inputs.sheet,
        "roomplan": inputs.roomplan,
        "magicplan": inputs.magicplan,
        "points": inputs.points,
        "fieldbook": inputs.field_book,
        "mesh": inputs.mesh,
        "scan": partial(inputs.fragments, True, True),
    }
    rows = {f"read {name}": Row(make, _read, read) for name, make in readers.items()}
    rows |= {f"write {s[1:]}": Row(estate, _write, "convert IN -o OUT", s) for s in WRITTEN}
    return rows | {
        "write walls": Row(estate, partial(_write, walls=True), "convert IN -o OUT --walls"),
        "write report": Row(estate, partial(_write, has_report=True), ""),
        "convert": Row(estate, _convert, "convert IN -o OUT"),
        "arrange finished": Row(inputs.sheet, _arrange, arrange),
        "arrange rooms": Row(inputs.loose_rooms, _arrange, arrange),
        "arrange search": Row(
            inputs.loose_rooms, partial(_arrange, solver="search"), f"{arrange} --solver search"
        ),
        "arrange straight": Row(partial(inputs.fragments, False, False), _arrange, arrange),
        "arrange curved": Row(partial(inputs.fragments, True, False), _arrange, arrange),
        "arrange pictures": Row(partial(inputs.fragments, True, True), _arrange, arrange),
        "review drag": Row(inputs.loose_rooms, _gesture, ""),
        "tiles clean": Row(partial(inputs.tiles, None), _tiles, "tiles IN --tile 28 -o OUT", ""),
        "tiles jpeg": Row(partial(inputs.tiles, 75), _tiles, "tiles IN --tile 28 -o OUT", ""),
        "layout photo": Row(
            partial(inputs.photo, False), partial(_read, **PHOTO_OPTIONS), "layout IN -o OUT", ""
        ),
        "layout panorama": Row(partial(inputs.photo, True), _read, "layout IN -o OUT", ""),
    }


ROWS = _rows()


def time_row(name: str) -> dict[str, list[float]]:
    """A row's seconds in Python, and its command's seconds and megabytes, at each of SCALES."""
    row, columns = ROWS[name], []
    for scale in SCALES:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "in")).mkdir()
            path, out = row.make(folder, scale), Path(scratch, f"out{row.suffix}")
            times = [row.call(path, out)]  # the first of all also loads the libraries
            if times[0] < REPEATED_UNDER or scale == SCALES[0]:
                times += [row.call(path, out) for _ in range(2)]
            words = [{"IN": path, "OUT": out}.get(word, word) for word in row.words.split()]
            columns.append((min(times), *(_run(words) if words else ())))
    names = "python", "command", "megabytes"
    return dict(zip(names, map(list, zip(*columns, strict=True)), strict=False))


def _run(words: list[Path | str]) -> tuple[float, float]:
    """A command's seconds, from the start of its process to its end, and its peak memory."""
    command = [sys.executable, "-m", "pf_cad_training.evaluation.peak", *words]
    started, run = time.perf_counter(), subprocess.run(command, capture_output=True, text=True)
    if run.returncode not in (EXIT_CODES["sure"], EXIT_CODES["review"]):
        raise pf_cad.PfcadError(f"pfcad {words[0]} failed ({run.stderr.strip()[-200:]})")
    return time.perf_counter() - started, float(run.stdout.split()[-1])
