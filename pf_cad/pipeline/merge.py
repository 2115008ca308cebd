"""Merging the surveys of several files, and detecting files that share one frame."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.geometry import as_complex, as_pairs, as_pose, fit_rigid, polygon
from pf_cad.meetings import find_joints
from pf_cad.model import AccountEntry, Constraint, Joint, Note, Piece, Pose, Source, Survey, note_on
from pf_cad.recognise.known import storeys_by_height

# The share of the rooms' area that may be covered twice. Captures of one run overlap a little,
# whereas rooms that were each drawn from an origin of their own lie on each other.
MAX_OVERLAP = 0.2
# How well the usual door must meet its other side. Rooms that were dropped roughly do worse.
MAX_DOOR_OFFSET, MAX_DOOR_ANGLE = 0.2, 0.03  # metres, radians
TAKEN_AS_JOINED = "its file seems to share the others' frame, so it was kept where it lies"


def merge_surveys(parts: Sequence[Survey], prefixes: Sequence[str]) -> Survey:
    """The surveys as one. Each part's ids get its prefix, so that they stay unique."""
    if len(parts) == 1:
        return parts[0]
    renamed, sources = [], list[Source]()
    for part, prefix in zip(parts, prefixes, strict=True):
        renamed.append(_prefixed(part, f"{prefix}:", first_source=len(sources)))
        sources += part.sources
    return Survey(
        tuple(chain(*(part.pieces for part in renamed))),
        tuple(sources),
        tuple(chain(*(part.constraints for part in renamed))),
        (*chain(*(part.notes for part in renamed)), *_left_out_notes(sources)),
        account=tuple(chain(*(part.account for part in renamed))),
    )


def _left_out_notes(sources: Sequence[Source]) -> Iterator[Note]:
    """Notes on the layouts and the like that the output will lack.

    A writer edits the first file of its format, and copies only the plan from the others.
    """
    formats = set[str]()
    for source in sources:
        if source.format in formats:
            for extra in source.extras:
                yield Note("left-out", f"{source.name}: its {extra} is left out of the plan")
        formats.add(source.format)


def _prefixed(part: Survey, prefix: str, first_source: int) -> Survey:
    """One file's survey, with names that stay unique beside those of other files."""

    def ids(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(prefix + name for name in names)

    def piece(old: Piece) -> Piece:
        group = old.group and prefix + old.group
        return replace(old, id=prefix + old.id, group=group, source=first_source + old.source)

    def constraint(old: Constraint) -> Constraint:
        spans = tuple(replace(span, piece=prefix + span.piece) for span in old.spans)
        drawn = old.drawn and (first_source + old.drawn[0], old.drawn[1])
        return replace(old, pieces=ids(old.pieces), spans=spans, drawn=drawn)

    def note(old: Note) -> Note:
        entities = tuple((first_source + number, entity) for number, entity in old.entities)
        message = f"{part.sources[0].name}: {old.message}"
        return replace(old, message=message, pieces=ids(old.pieces), entities=entities)

    def entry(old: AccountEntry) -> AccountEntry:
        source = first_source + (old.source or 0)
        return replace(old, piece=old.piece and prefix + old.piece, source=source)

    return Survey(
        tuple(map(piece, part.pieces)),
        part.sources,
        tuple(map(constraint, part.constraints)),
        tuple(map(note, part.notes)),
        account=tuple(map(entry, part.account)),
    )


def in_shared_frames(survey: Survey) -> Survey:
    """The survey with a rigid group for the files of each storey that lie as in a plan already."""
    if len(survey.sources) < 2 or survey.kind != "room":
        return survey
    survey = _in_one_crs(survey)
    groups, notes = dict[str, str](), list[Note]()
    storeys = defaultdict(list)
    for piece in survey.pieces:
        storeys[piece.storey].append(piece)
    for pieces in storeys.values():
        rooms, unproven = _registered_rooms(_of_rigid_files(pieces), survey.sources)
        groups |= {room.id: rooms[0].id for room in rooms}
        if unproven:
            notes.append(note_on(unproven, "taken-as-joined", TAKEN_AS_JOINED))
    joined = [piece for piece in survey.pieces if piece.id in groups]
    # Storeys that were measured at their heights, or on the earth, belong on top of each other.
    are_stacked = any(storeys_by_height([piece.elevation for piece in joined]))
    registered = {piece.source for piece in joined} if are_stacked else set()
    return replace(
        survey,
        pieces=tuple(replace(p, group=groups.get(p.id, p.group)) for p in survey.pieces),
        sources=tuple(
            replace(source, registered=bool(source.crs) or number in registered)
            for number, source in enumerate(survey.sources)
        ),
        notes=(*survey.notes, *notes),
    )


def _of_rigid_files(pieces: Sequence[Piece]) -> list[Piece]:
    """The rooms of those files that each hold one body, and that pfcad did not arrange."""
    bodies = defaultdict(set)
    for piece in pieces:
        bodies[piece.source].add(piece.group or piece.id)
    return [piece for piece in pieces if len(bodies[piece.source]) == 1 and not piece.earlier]


def _registered_rooms(
    pieces: list[Piece], sources: Sequence[Source]
) -> tuple[list[Piece], list[Piece]]:
    """The rooms of most files, if they make a plan as they lie, and those of them in doubt."""
    numbers = {piece.source for piece in pieces}
    if len(numbers) < 2 or _overlap_share(pieces) > 2 * MAX_OVERLAP:
        return [], []
    files = {piece.id: piece.source for piece in pieces}
    joints = [
        (joint, pair)
        for joint in find_joints(tuple(pieces))
        if len(pair := {files[joint.first.piece], files[joint.second.piece]}) == 2
    ]
    doors = [(joint, pair) for joint, pair in joints if joint.kind in ("door", "opening")]
    # The files whose doors meet those of another file.
    met = {number for _, pair in doors for number in pair} if _meet_well(doors) else set()
    with_doors = {p.source for p in pieces if any(o.kind != "window" for o in p.openings)}
    georeferenced = sorted(number for number in numbers if sources[number].crs)
    if len(georeferenced) < 2 and len(with_doors) > 1 and len(met) <= len(with_doors) / 2:
        return [], []
    strays = _lying_on_others(pieces, numbers - met)
    linked = DisjointSet(numbers)
    for pair in (
        *(pair for _, pair in joints),
        *({georeferenced[0], n} for n in georeferenced[1:]),
    ):
        if not pair & strays:
            linked.merge(*pair)
    largest = max(linked.subsets(), key=len)
    rooms = [piece for piece in pieces if piece.source in largest]
    is_most = len(largest) > len(numbers) / 2 or largest <= set(georeferenced)
    if len(largest) < 2 or not is_most or _overlap_share(rooms) > MAX_OVERLAP:
        return [], []
    # A room may be on the earth by a phone's rough fix, so its doors must bear that out.
    unproven = (largest & with_doors) - met if met or len(with_doors) > 1 else set()
    if not met:
        unproven |= largest - set(georeferenced)
    return rooms, [room for room in rooms if room.source in unproven]


def _meet_well(doors: Sequence[tuple[Joint, set[int]]]) -> bool:
    """Whether the median offset and angle of these door joints are small."""
    residuals = np.reshape([(joint.offset, joint.angle) for joint, _ in doors], (-1, 2))
    return bool(doors) and bool(
        (np.median(abs(residuals), 0) < (MAX_DOOR_OFFSET, MAX_DOOR_ANGLE)).all()
    )


def _lying_on_others(pieces: Sequence[Piece], numbers: set[int]) -> set[int]:
    """The indices of those of these files that have a room well inside another file's."""
    shapes, files = np.array([polygon(p) for p in pieces]), np.array([p.source for p in pieces])
    one, other = shapely.STRtree(shapes).query(shapes, "intersects")
    one, other = one[files[one] != files[other]], other[files[one] != files[other]]
    common = shapely.area(shapely.intersection(shapes[one], shapes[other], grid_size=1e-4))
    smaller = np.minimum(shapely.area(shapes[one]), shapely.area(shapes[other]))
    return numbers & set(files[one[common > MAX_OVERLAP * smaller]].tolist())


def _overlap_share(pieces: Sequence[Piece]) -> float:
    """The share of the pieces' total area that is lost to overlaps."""
    shapes = [polygon(piece) for piece in pieces]
    return float(1 - shapely.union_all(shapes, grid_size=1e-4).area / shapely.area(shapes).sum())


def _in_one_crs(survey: Survey) -> Survey:
    """The survey with each georeferenced file moved into the coordinate system of the first."""
    target = next((source.crs for source in survey.sources if source.crs), "")
    pieces, sources = list(survey.pieces), list(survey.sources)
    for number, source in enumerate(sources):
        own = [n for n, piece in enumerate(pieces) if piece.source == number]
        if not own or source.crs in ("", target):
            continue
        pose = _rigid_reprojection([pieces[n] for n in own], source.crs, target)
        for n in own:
            pieces[n] = pieces[n].moved(pose)
        unit = source.metres_per_unit
        in_units = Pose(pose.x / unit, pose.y / unit, pose.angle)
        strokes = (replace(s, points=tuple(map(in_units.apply, s.points))) for s in source.strokes)
        sources[number] = replace(source, crs=target, strokes=tuple(strokes))
    return replace(survey, pieces=tuple(pieces), sources=tuple(sources))


def _rigid_reprojection(pieces: Sequence[Piece], crs: str, target: str) -> Pose:
    """The rigid motion that best takes the pieces from one coordinate system to another.

    Projecting each corner would change lengths by the ratio of the two scale factors.
    """
    import pyproj

    corners = as_complex([corner for piece in pieces for corner in piece.outline])
    transformer = pyproj.Transformer.from_crs(crs, target, always_xy=True)
    x, y = transformer.transform(*as_pairs(corners).T)
    return as_pose(*fit_rigid(corners, x + 1j * y))
