"""The values that pass from readers to solvers to writers.

All are frozen and picklable. Lengths are metres, with y up, and angles are radians,
counter-clockwise. A reader gives a `Survey` of `Piece`s, and a solver gives an `Arrangement`, which
has a `Pose` for each piece. The values of a single piece are defined in `pf_cad/pieces.py`.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pf_cad.pieces import (
    ROOM_TYPES,
    Earlier,
    Hinge,
    Memo,
    Opening,
    OpeningKind,
    Piece,
    PieceKind,
    Pose,
    Ring,
    Span,
    Swing,
    Wall,
)
from pf_cad.sheet_reading import Check, LayerRole, SheetReading, View
from pf_cad.strokes import Label, Point, Stroke

__all__ = [
    "METRES_PER_UNIT",
    "ROOM_TYPES",
    "SURE_CONFIDENCE",
    "USUAL_TOLERANCE",
    "AccountEntry",
    "Amendment",
    "Answer",
    "Arrangement",
    "Check",
    "Constraint",
    "Earlier",
    "Fate",
    "Hinge",
    "Joint",
    "LayerRole",
    "Memo",
    "Move",
    "Note",
    "Opening",
    "OpeningKind",
    "Piece",
    "PieceKind",
    "Placement",
    "Point",
    "Pose",
    "Question",
    "Ring",
    "SheetReading",
    "Source",
    "Span",
    "Status",
    "StoreyPlace",
    "Survey",
    "SurveyErrors",
    "Swing",
    "ThicknessSource",
    "View",
    "Wall",
    "area_in_words",
    "as_drawn",
    "grade_of",
    "note_on",
    "percent",
]

Status = Literal["sure", "review"]  # whether a person should check a plan
ThicknessSource = Literal["measured", "derived", "assumed"]  # how a wall's thickness is known
Fate = Literal["used", "ignored", "unexplained"]  # what became of an item of the input

SURE_CONFIDENCE = 0.9  # a plan or a piece with less confidence needs review
POOR_CONFIDENCE = 0.5  # a piece with less is more likely wrong than right
USUAL_TOLERANCE = 0.15  # metres; a plan with a less accurate room needs review
METRES_PER_UNIT = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254, "ft": 0.3048}


@dataclass(frozen=True)
class Source:
    """A file that was read. A reader that gives none gets one for each of its files.

    `to_metres` is the affine map (a, b, c, d, e, f) that takes the file's (x, y) to (a x + b y + c,
    d x + e y + f) in metres. Strokes and labels stay in the file's units, with y up.
    """

    path: Path  # absolute
    sha256: str  # of its content, from `pf_cad.files.digest`
    format: str  # the name of its reader
    units: str = "m"  # a key of METRES_PER_UNIT
    units_reason: str = "the format's own"  # how the units were decided, for the user
    to_metres: tuple[float, float, float, float, float, float] = (1, 0, 0, 0, 1, 0)
    crs: str = ""  # of its coordinates in metres, if they are on the earth, as PROJ names it
    extras: tuple[str, ...] = ()  # parts beside the plan, such as layouts, that a merge leaves out
    strokes: tuple[Stroke, ...] = field(default=(), repr=False)  # for writers to draw again
    labels: tuple[Label, ...] = field(default=(), repr=False)
    dimensions: tuple[Stroke, ...] = field(default=(), repr=False)  # the two points of each
    viewports: tuple[Stroke, ...] = field(default=(), repr=False)  # the window of each
    depictions: tuple[Stroke | Label, ...] = field(default=(), repr=False)  # how marks look
    overlay_layers: frozenset[str] = frozenset()  # the layers that pfcad drew in it before
    folders: tuple[str, ...] = ()  # the folders that it lies in, but for those all files share
    units_given: bool = False  # whether the user gave the units, which settles doubts on them
    registered: bool = False  # whether it shares its frame, heights included, with other files
    reading: SheetReading | None = field(default=None, repr=False)  # of a drawing of rooms
    # The indices of the strokes that draw outlines, doors, windows and annotation.
    not_fittings: frozenset[int] = field(default=frozenset(), repr=False)

    @property
    def name(self) -> str:
        """The file's path within the job, by which messages name it."""
        return "/".join((*self.folders, self.path.name))

    @property
    def metres_per_unit(self) -> float:
        """The length of one of the file's units."""
        return abs(self.to_metres[0])


@dataclass(frozen=True)
class Note:
    """A message to the user about something that was repaired, guessed or ignored.

    A note that asks for review is called a doubt. One doubt makes the plan's status "review".
    """

    code: str  # short and stable, such as "overlap"; `--checked` takes it
    message: str  # one line
    review: bool = False  # whether a person should check the result because of it
    pieces: tuple[str, ...] = ()  # the ids of the pieces that it is about
    cause: str = ""  # the message without the names of its pieces, to write beside each
    entities: tuple[tuple[int, str], ...] = ()  # (source index, entity); mending them ends a doubt


def note_on(pieces: Sequence["Piece"], code: str, cause: str, review: bool = True) -> Note:
    """A note about these pieces, whose message is their labels and then the cause."""
    labels = ", ".join(piece.label for piece in pieces)
    return Note(code, f"{labels}: {cause}", review, tuple(piece.id for piece in pieces), cause)


@dataclass(frozen=True)
class AccountEntry:
    """One line of a job's account: some items in its files, and what became of them.

    Readers make these with a `pf_cad.account.Ledger`.
    """

    fate: Fate
    noun: str  # in the plural: files, features, shots, entities
    items: tuple[str, ...]  # each as the user can find it, such as "line 7"
    reason: str = ""  # completes "shots that ...", or for a file "skipped, as ..."
    piece: str = ""  # the id of the piece that they are part of, or may be
    code: str = ""  # of the note that tells the user
    source: int | None = 0  # index into Survey.sources; None for the job's files themselves


@dataclass(frozen=True)
class Constraint:
    """A hint: something that the surveyor knows about the answer. See docs/hints.md."""

    kind: Literal[
        "pin",
        "join",
        "next to",
        "not next to",
        "outside",
        "thickness",
        "distance",
        "perimeter",
        "flat",
        "above",
        "place",
        "lock",
    ]
    pieces: tuple[str, ...] = ()  # ids; none, if the hint is about the whole plan
    spans: tuple[Span, ...] = ()  # the doors, walls or corners that it speaks of
    length: float | None = None  # of a thickness, distance or perimeter
    outer_wall: float | None = None  # the thickness outside which a perimeter was measured
    origin: str = field(default="", compare=False)  # where it was given, in words, for messages
    drawn: tuple[int, str] | None = field(default=None, compare=False)  # its source and entity
    file: str = field(default="", compare=False)  # the name of the file of hints that it came from
    pose: Pose | None = None  # to which a piece is placed or locked, from where it was drawn

    def moved(self, poses: Mapping[str, Pose]) -> "Constraint":
        """The same hint about pieces that have been moved by these poses."""
        spans = (
            replace(
                span,
                start=poses[span.piece].apply(span.start),
                end=poses[span.piece].apply(span.end),
            )
            for span in self.spans
        )
        pose = self.pose and poses[self.pieces[0]].inverse().then(self.pose)
        return replace(self, spans=tuple(spans), pose=pose)


@dataclass(frozen=True)
class Amendment:
    """A hint that corrected what was read. The survey's pieces show its effect already."""

    kind: Literal["aside", "storey", "door", "not_a_door", "not_a_room"]
    table: Mapping[str, Any] = field(hash=False)  # that states it in TOML
    piece: str  # the id of its piece; for a false room, of the room that holds it, or ""
    source: int  # index into Survey.sources
    points: tuple[Point, ...] = ()  # the ends of its door, or the outline of its false room
    file: str = ""  # this and the next are as in `Constraint`
    drawn: tuple[int, str] | None = None


@dataclass(frozen=True)
class Survey:
    """Everything that was read for one job: the pieces, their files, the hints and the notes."""

    pieces: tuple[Piece, ...]
    sources: tuple[Source, ...] = ()
    constraints: tuple[Constraint, ...] = ()  # the hints
    notes: tuple[Note, ...] = ()  # from reading
    hints_file: Path | None = None  # where a further hint would be read from, even if not there yet
    kind_reason: str = ""  # why its pieces were taken for rooms, or for fragments
    account: tuple[AccountEntry, ...] = field(default=(), repr=False)  # see pf_cad.account
    checked: frozenset[str] = frozenset()  # the codes of doubts that the user has checked
    other_inputs: tuple[Path, ...] = ()  # its hints and profile, which are never overwritten
    amendments: tuple[Amendment, ...] = ()
    starts: tuple["Placement", ...] = field(default=(), repr=False)  # a plan that is corrected
    options: Mapping[str, Any] = field(
        default_factory=dict, hash=False
    )  # of plugins, by its profile

    @property
    def kind(self) -> PieceKind:
        """Whether the pieces are rooms or fragments. A job never mixes the two."""
        return self.pieces[0].kind

    @property
    def inputs(self) -> tuple[Path, ...]:
        """Every file that was read for the job."""
        return (*(source.path for source in self.sources), *self.other_inputs)

    def piece(self, name: str) -> Piece:
        """The piece with this id. Raises KeyError if there is none."""
        return self._by_id[name]

    def part(self, pieces: Sequence[Piece]) -> "Survey":
        """A survey of only these pieces, with the hints that name no others."""
        ids = {piece.id for piece in pieces}
        hints = tuple(hint for hint in self.constraints if ids.issuperset(hint.pieces))
        return replace(self, pieces=tuple(pieces), constraints=hints)

    @cached_property
    def _by_id(self) -> dict[str, Piece]:
        return {piece.id: piece for piece in self.pieces}

    @property
    def aside(self) -> frozenset[str]:
        """The ids of the pieces that hints leave out of the plan. No solver is given them."""
        return frozenset(each.piece for each in self.amendments if each.kind == "aside")

    @cached_property
    def pinned(self) -> frozenset[str]:
        """The ids of the pieces that must not move, with the rest of their groups."""
        named = {piece for c in self.constraints if c.kind == "pin" for piece in c.pieces}
        groups = {p.group for p in self.pieces if p.id in named} - {None}
        return frozenset(p.id for p in self.pieces if p.id in named or p.group in groups)


@dataclass(frozen=True)
class Joint:
    """A place where two arranged pieces meet, with its residuals.

    `pf_cad.meetings.find_joints` finds these from the poses.
    """

    kind: OpeningKind | Literal["wall", "edge"]  # an "edge" is a seam between fragments
    first: Span
    second: Span
    thickness: float  # of the wall, or the gap, between the spans; negative if they overlap
    offset: float = 0.0  # between their centres, along the wall
    angle: float = 0.0  # radians off parallel
    corner_miss: float | None = None  # how far the rooms disagree on the way to a shared corner
    thickness_from: ThicknessSource = "assumed"


@dataclass(frozen=True)
class Placement:
    """Where a solver puts one piece."""

    piece: str  # its id
    pose: Pose  # takes the piece from where it was drawn to its place in the plan
    confidence: float  # the probability that the pose is right
    accuracy: float | None = None  # how far any corner may then be out, at 95%; if that is known


@dataclass(frozen=True)
class StoreyPlace:
    """Where one storey of an arranged plan lies in its building."""

    name: str | None  # as in `Piece.storey`
    pose: Pose = field(default_factory=Pose)  # takes it from where the plan draws it to its place
    elevation: float = 0.0  # of its floor
    is_elevation_measured: bool = False
    confidence: float = 1.0  # the probability that it lies rightly on the storey below


@dataclass(frozen=True)
class SurveyErrors:
    """The standard deviations of a survey's measurements, as its own residuals show them."""

    walls: float  # of the place of a room's face
    doors: float  # of the place of an opening along its wall


@dataclass(frozen=True)
class Move:
    """Another place for a piece, given by one that would stay where the plan has it."""

    piece: str  # its id
    beside: str  # the id of that other piece
    pose: Pose  # takes the piece to its place, if the other is left where it was drawn


@dataclass(frozen=True)
class Answer:
    """One possible answer to a `Question`."""

    hint: Constraint  # the hint that the user would add to give this answer
    chance: float  # the probability that it is the right answer
    moves: tuple[Move, ...] = ()  # of the pieces that it names, if it would put them elsewhere


@dataclass(frozen=True)
class Question:
    """What to ask the surveyor, to settle the doubt about some pieces."""

    pieces: tuple[str, ...]  # ids
    text: str
    answers: tuple[Answer, ...]  # the likeliest few; the first is how the plan now stands
    door: Span | None = None  # set if the question is where this door leads


def area_in_words(square_metres: float, kind: PieceKind = "room") -> str:
    """An area as text, in m², or for a small fragment in cm² or mm²."""
    if kind == "room" or square_metres >= 1:
        return f"{square_metres:.2f} m²"
    if square_metres >= 1e-4:
        return f"{square_metres * 1e4:.1f} cm²"
    return f"{square_metres * 1e6:.3g} mm²"


def grade_of(confidence: float, is_doubted: bool) -> str:
    """How sure a piece's place is, by which pages colour it: "good", "fair" or "poor"."""
    if confidence < POOR_CONFIDENCE:
        return "poor"
    return "fair" if confidence < SURE_CONFIDENCE or is_doubted else "good"


def percent(chance: float) -> str:
    """A probability as a percentage, rounded down, since 0.996 is not certainty."""
    return f"{math.floor(100 * chance + 1e-9)}%"


@dataclass(frozen=True)
class Arrangement:
    """A solver's answer: where each piece of a survey goes."""

    placements: tuple[Placement, ...]  # one for each piece, in the survey's order
    joints: tuple[Joint, ...] = ()
    notes: tuple[Note, ...] = ()
    confidence: float = 1.0  # that every piece is in its place; never above any piece's own
    questions: tuple[Question, ...] = ()  # the one that would settle most comes first
    alternatives: tuple["Arrangement", ...] = ()  # the next best, if any were asked for
    storeys: tuple[StoreyPlace, ...] = ()  # from the lowest up; found if a solver gives none
    errors: SurveyErrors | None = None
    is_north_up: bool = False  # whether it was turned to north, or fitted to control points

    def __post_init__(self) -> None:
        least = min([self.confidence, *(placement.confidence for placement in self.placements)])
        object.__setattr__(self, "confidence", least)

    @property
    def status(self) -> Status:
        """The verdict: "review" if confidence is low or a note asks for it, and else "sure"."""
        doubted = self.confidence < SURE_CONFIDENCE
        return "review" if doubted or any(note.review for note in self.notes) else "sure"

    @property
    def doubts(self) -> dict[str, list[str]]:
        """The reasons for review of each piece that has any, by its id."""
        reasons: dict[str, list[str]] = {}
        for note in self.notes:
            if not note.review:
                continue
            for piece in note.pieces:
                reasons.setdefault(piece, []).append(note.cause or note.message)
        return reasons

    def placed(self, survey: Survey) -> tuple[Piece, ...]:
        """The survey's pieces, moved into place."""
        pairs = zip(survey.pieces, self.placements, strict=True)
        return tuple(piece.moved(placement.pose) for piece, placement in pairs)


def as_drawn(survey: Survey) -> Arrangement:
    """The arrangement that leaves every piece where it was drawn, with full confidence."""
    return Arrangement(tuple(Placement(piece.id, Pose(), 1.0) for piece in survey.pieces))
