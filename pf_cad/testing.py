"""The plugin contract as checks, for a plugin's own tests. Each raises AssertionError."""

import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import shapely

from pf_cad.account import NO_REASON
from pf_cad.checks import check_arrangement
from pf_cad.errors import InputError, describe
from pf_cad.files import seal_in, sealed
from pf_cad.geometry import polygon
from pf_cad.hooks import Budget, Extension, Reader, Solver, Writer
from pf_cad.model import Arrangement, Constraint, Opening, Piece, PieceKind, Placement, Pose, Survey
from pf_cad.pipeline.format_detection import HEAD_BYTES, Claim
from pf_cad.pipeline.read import read_claims
from pf_cad.pipeline.registry import Registry, installed

__all__ = ["check_plugin", "check_reader", "check_solver", "check_writer", "sample_survey"]

HEAVY = ("torch", "numba", "numpy", "scipy", "shapely", "ezdxf", "trimesh", "matplotlib")
OFF_WALL = 0.1  # metres that an opening may lie from its outline
ROOM_AREAS = 0.5, 5000  # square metres; a median room outside these is not in metres
MAX_HULL_RATIO = 1.3  # of a whole plan's convex hull to the area of its pieces


def check_plugin(module: ModuleType) -> None:
    """Check that a plugin's module loads beside the built-in ones, and imports nothing heavy."""
    built_in = [entry for entry in installed().entries if entry.package == "pfcad"]
    registry = Registry([] if module.__name__.startswith("pf_cad_") else built_in)
    with _failing("it must load"):
        registry.add(module, module.__name__, "")
    for entry in registry.entries:
        _require(not entry.error, f"{entry.name}: {entry.error}")
    script = f"import sys; sys.path[:] = {sys.path}; import {module.__name__}; print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    _require(not result.returncode, f"it must import on its own: {result.stderr[-200:]}")
    heavy = sorted(set(HEAVY) & set(result.stdout.split()))
    _require(not heavy, f"import {', '.join(heavy)} inside functions, or `pfcad --help` is slow")


def check_reader(reader: Reader, *samples: str | PathLike[str], **options: Any) -> Survey:
    """Check a reader on the files of one good job, and return the survey that it reads.

    It must claim the files, read them alike each time, give rooms in metres with their openings on
    their outlines, and leave nothing out of any account. For an empty, a random and a truncated
    copy of the first file, it may raise only an InputError that names the file.
    """
    paths = [Path(sample) for sample in samples]
    contents = [path.read_bytes() for path in paths]
    for path, content in zip(paths, contents, strict=True):
        is_claimed = reader.claims is None or reader.claims(path, content[:HEAD_BYTES])
        _require(path.suffix.lower() in reader.suffixes and is_claimed, f"it must claim {path}")

    def read(files: list[Path]) -> Survey:
        claims = [Claim(reader, group) for group in reader.group(files)]
        return read_claims(claims, _options(reader, options))

    with _failing("it must read its sample"):
        survey = read(paths)
        _require(pickle.loads(pickle.dumps(survey)) == read(paths), "it must read alike each time")
    _require([path.read_bytes() for path in paths] == contents, "it must not change its input")
    for piece in survey.pieces:
        ends = [end for each in piece.openings for end in (each.start, each.end)]
        near = shapely.dwithin(
            polygon(piece).boundary, shapely.points(np.reshape(ends, (-1, 2))), OFF_WALL
        )
        _require(near.all(), f"an opening of {piece.label} must lie on its outline")
    size = float(np.median([polygon(piece).area for piece in survey.pieces]))
    if survey.kind == "room":
        _require(ROOM_AREAS[0] < size < ROOM_AREAS[1], f"rooms must be in metres ({size:g} m2)")
    if survey.account:
        _check_account(survey)
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(shutil.copy(path, folder)) for path in paths]
        noise = np.random.default_rng(0).bytes(2000)
        for damaged in (b"", noise, contents[0][: len(contents[0]) // 2]):
            copies[0].write_bytes(damaged)
            with _failing("for a damaged file it must raise InputError"):
                try:
                    if reader.claims is None or reader.claims(copies[0], damaged[:HEAD_BYTES]):
                        read(copies)
                except InputError as error:
                    is_clear = paths[0].name in str(error) and "\n" not in str(error)
                    _require(is_clear, f"an InputError must name the file, in one line: {error}")
    return survey


def _check_account(survey: Survey) -> None:
    """Check that the account covers every item and piece. Reading has checked its form."""
    for entry in survey.account:
        cause = f"{entry.noun} {', '.join(entry.items[:3])}"
        _require(entry.reason != NO_REASON, f"its account must say what became of {cause}")
    used = {entry.piece for entry in survey.account if entry.fate == "used"}
    for piece in survey.pieces:
        is_made = piece.id in used or "" in used
        _require(is_made, f"its account must say what {piece.label} is made of")


def check_writer(writer: Writer, **options: Any) -> bytes:
    """Check a writer on `sample_survey()`, and return the sealed file that it writes.

    It must use the poses, give the same bytes each time, survive awkward names, and hold a seal.
    """
    survey, given = sample_survey(), _options(writer, options)
    awkward = replace(survey.pieces[0], name='=K\u00fcche <b> & "1" \\P {x} $y$')
    awkward_survey = replace(survey, pieces=(awkward, *survey.pieces[1:]))
    still, moved = (
        Arrangement(tuple(Placement(piece.id, pose, 1.0) for piece in survey.pieces))
        for pose in (Pose(), Pose(3, 4, 0.5))
    )
    with _failing("it must write"):
        first, again, elsewhere = (writer.render(survey, a, given) for a in (still, still, moved))
        writer.render(awkward_survey, still, given)
    _require(isinstance(first, bytes) and bool(first), "it must return the file's bytes")
    _require(first == again, "it must give the same bytes each time")
    is_table = not {".csv", ".xlsx"}.isdisjoint(writer.suffixes)
    _require(is_table or first != elsewhere, "it must draw the pieces where they were placed")
    _require(bool(seal_in(first)), "it must put files.BLANK_SEAL in the file")
    return sealed(first)


def check_solver(solver: Solver, *samples: Survey, **options: Any) -> None:
    """Check a solver on these surveys, or else on a `sample_survey` of each of its kinds.

    It must repeat for one seed, answer with no time left, and respect or refuse pins and groups. It
    may arrange badly, but must not be sure of a plan that leaves much of its convex hull empty. So
    give scattered pieces of a compact whole.
    """
    given = _options(solver, options)

    def solve(case: str, survey: Survey, budget: Budget) -> list[Arrangement]:
        with _failing(f"it must solve {case}"):
            try:
                ranked = list(solver.solve(survey, given, np.random.default_rng(0), budget))
            except InputError:
                if survey.constraints or survey.pieces[-1].group:
                    return []  # refusing what it cannot honour is within the contract
                raise
            _require(bool(ranked), "it must return an arrangement")
            for each in ranked:
                check_arrangement(survey, each)
            return ranked

    for survey in samples or map(sample_survey, solver.kinds):
        first, *rest = survey.pieces
        ranked = solve("a plain job", survey, Budget())
        _require(ranked == solve("it again", survey, Budget()), "one seed must give one result")
        shapes = [polygon(piece) for piece in ranked[0].placed(survey)]
        hull = shapely.union_all(shapes).convex_hull
        is_whole = hull.area < MAX_HULL_RATIO * sum(shapely.area(shapes))
        _require(is_whole or ranked[0].status == "review", "it must not be sure of a wrong plan")
        if not samples:
            solve("one piece", survey.part([first]), Budget())
        solve("with no time left", survey, Budget(is_over=lambda: True))
        pin = Constraint("pin", (rest[-1].id,))
        solve("with a pin", replace(survey, constraints=(pin,)), Budget())
        group = (replace(piece, group="pair") for piece in rest)
        solve("with a rigid group", replace(survey, pieces=(first, *group)), Budget())


def _options(extension: Extension, given: dict[str, Any]) -> dict[str, Any]:
    return {option.name: option.default for option in extension.options} | given


def _require(condition: bool | np.bool_, rule: str) -> None:
    if not condition:
        raise AssertionError(rule)


@contextmanager
def _failing(rule: str) -> Iterator[None]:
    """A context in which any error breaks this rule."""
    try:
        yield
    except AssertionError:
        raise
    except Exception as error:
        raise AssertionError(f"{rule}: {describe(error)}") from error


def sample_survey(kind: PieceKind = "room") -> Survey:
    """Three rooms, or three fragments, that are scattered and fit together in only one way."""
    if kind == "fragment":
        outlines = (
            ((0, 0), (9, 0), (4, 2.5), (0, 4)),
            ((9, 0), (9, 7), (5.5, 7), (4, 2.5)),
            ((0, 4), (4, 2.5), (5.5, 7), (0, 7)),
        )
        pieces = [Piece(str(n), outline, kind=kind) for n, outline in enumerate(outlines, 1)]
    else:
        pieces = [
            _box_room("Hall", 0, 0, 2, 5, ((0, 3), (0, 4.2)), ((2, 1), (2, 1.7))),
            _box_room("Living", -4.12, 0, -0.12, 5, ((-0.12, 3), (-0.12, 4.2))),
            _box_room("Bath", 2.12, 0, 4.5, 2.2, ((2.12, 1), (2.12, 1.7))),
        ]
    return Survey(tuple(p.moved(Pose(20 * n, 0, 1 + n)) for n, p in enumerate(pieces)))


def _box_room(
    name: str, left: float, bottom: float, right: float, top: float, *doors: Any
) -> Piece:
    outline = (left, bottom), (right, bottom), (right, top), (left, top)
    return Piece(name, outline, tuple(Opening("door", *ends) for ends in doors), name=name)
