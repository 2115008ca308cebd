"""From a plan and a gesture to the next plan. A gesture only ever changes the user's hints."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from pf_cad.correcting.drops import covered, squaring
from pf_cad.correcting.journal import Step
from pf_cad.errors import HintError, InputError
from pf_cad.hints.amendments import AMENDMENTS, amended
from pf_cad.hints.checking import check_hints, claims_of, hint_results
from pf_cad.hints.ids import find_door, find_room
from pf_cad.hints.loading import Statement
from pf_cad.hints.notation import as_table, from_table
from pf_cad.hints.places import PLACING, hinted_poses, pose_table, storey_motions
from pf_cad.hints.sentences import rooms_in, sentence_of
from pf_cad.hints.values import Table, kind_of, names_in
from pf_cad.model import Arrangement, Constraint, Piece, Pose, Survey
from pf_cad.pipeline.arrange import selection
from pf_cad.pipeline.read import Reading

LEAST_CONFIDENCE = 0.001  # of a room that is in the plan; a start of 0 lies beside it
ONE_FOR_EACH_ROOM = ("aside", "storey")


@dataclass(frozen=True)
class Draft:
    """One state of a plan under correction."""

    step: Step
    survey: Survey  # with every hint
    arrangement: Arrangement

    @cached_property
    def poses(self) -> dict[str, Pose]:
        """The pose of each piece, by its id."""
        return {each.piece: each.pose for each in self.arrangement.placements}

    @cached_property
    def locked(self) -> frozenset[str]:
        """The ids of the pieces that a lock or a pin holds."""
        return self.survey.pinned.union(hinted_poses(self.survey, "lock"))

    def pose_table(self, kind: str, piece: Piece, motion: Pose | None = None) -> Table:
        """The hint that gives a piece its pose in this plan, after any further motion."""
        pose = self.poses[piece.id].then(motion) if motion else self.poses[piece.id]
        set_out = self._storey_motions[piece.storey]
        return pose_table(kind, piece, pose if set_out == Pose() else pose.then(set_out.inverse()))

    @cached_property
    def _storey_motions(self) -> dict[str | None, Pose]:
        return storey_motions(self.survey, self.arrangement)


class Editor:
    """The gestures on one job. Each takes a draft, and gives the next without changing it.

    A gesture that cannot be met raises an InputError that says why.
    """

    def __init__(
        self, reading: Reading, solve: Callable[[Survey], Arrangement], only: Sequence[str] = ()
    ) -> None:
        self._reading, self._solve = reading, solve
        self.as_read = reading.survey  # before any hint
        self.movable = frozenset(piece.id for piece in selection(self.as_read, only).pieces)

    def draft_of(self, step: Step) -> Draft:
        """The plan that `pfcad arrange` makes with a step's hints."""
        survey = self._survey([*step.hints, *step.starts])
        return Draft(step, survey, self._solve(survey))

    def applicable(self, hints: Sequence[Table]) -> list[Table]:
        """Those of these hints that still apply, though the job's files may have been edited."""
        with suppress(InputError):
            check_hints(self._survey(hints))
            return list(hints)
        kept: list[Table] = []
        for table in hints:
            with suppress(InputError):
                check_hints(self._survey([*kept, table]))
                kept.append(table)
        return kept

    def dragged(
        self, draft: Draft, rooms: Sequence[str], motion: Pose, is_exact: bool = False
    ) -> Draft:
        """Drop rooms after a rigid motion. They snap to a place near there, unless `is_exact`."""
        pieces = self._with_groups(draft, rooms)
        ids, storey = {piece.id for piece in pieces}, pieces[0].storey
        if held := [piece for piece in pieces if piece.id in draft.locked]:
            raise HintError(f"{held[0].label} is locked or pinned; unlock it first")
        if any(piece.storey != storey for piece in pieces):
            raise HintError("rooms on two storeys never move together; select those of one")
        placed = [room for room in draft.arrangement.placed(draft.survey) if room.storey == storey]
        apart = ids | draft.survey.aside
        others = [room for room in placed if room.id not in apart]
        dropped = [room.moved(motion) for room in placed if room.id in ids]
        under = covered(dropped, others)
        if held := [piece for piece in under if piece.id in draft.locked]:
            raise HintError(f"{held[0].label} is locked, and cannot make way; unlock it first")
        motion = motion if is_exact else motion.then(squaring(dropped, others))
        hints = self._less(draft.step.hints, ("place",), ids | {piece.id for piece in under})
        kind = "lock" if is_exact else "place"
        tables = [draft.pose_table(kind, piece, motion) for piece in _one_of_each_group(pieces)]
        return self._next(draft, self._less(hints, ("aside",), ids), tables)

    def locked(self, draft: Draft, rooms: Sequence[str]) -> Draft:
        """Hold rooms exactly where they are."""
        held = draft.locked | draft.survey.aside
        pieces = [piece for piece in self._with_groups(draft, rooms) if piece.id not in held]
        if not pieces:
            raise HintError("these are locked already, or set aside; select others")
        hints = self._less(draft.step.hints, ("place",), {piece.id for piece in pieces})
        tables = [draft.pose_table("lock", piece) for piece in _one_of_each_group(pieces)]
        return self._next(draft, hints, tables)

    def freed(self, draft: Draft, rooms: Sequence[str]) -> Draft:
        """Unlock rooms, or take back those that were set aside."""
        ids = {piece.id for piece in self._with_groups(draft, rooms)}
        hints = self._less(draft.step.hints, ("lock", "aside"), ids)
        if len(hints) == len(draft.step.hints):
            raise HintError("a hint in the drawing or its file of hints holds it; take that out")
        return self.without(draft, [n for n, t in enumerate(draft.step.hints) if t not in hints])

    def without(self, draft: Draft, numbers: Collection[int]) -> Draft:
        """Take back some of the user's hints, by their numbers in the draft's step."""
        gone = [table for n, table in enumerate(draft.step.hints) if n in numbers]
        if not gone:
            raise InputError("there is no such hint; reload the page")
        hints = [table for n, table in enumerate(draft.step.hints) if n not in numbers]
        return self._next(draft, hints, [], f"Taken back: {sentence_of(gone, self.as_read)}")

    def hinted(self, draft: Draft, tables: Sequence[Table]) -> Draft:
        """Add hints as a file states them. Each replaces any of the user's that it contradicts."""
        if not tables:
            raise InputError("there is no hint to add; give one")
        hints, added = list(draft.step.hints), list[Table]()
        for kind, table in map(kind_of, tables):
            if kind in (*PLACING, "start"):
                raise InputError(f"{kind} is given by dragging or locking; do that instead")
            if kind == "not_a_door" and (own := _adding_hint(draft, table)) is not None:
                return self.without(draft, [own])
            rooms = self._movable(rooms_in(table, draft.survey))
            if kind in ONE_FOR_EACH_ROOM:
                hints = self._less(hints, (kind,), rooms)
            if kind in AMENDMENTS:
                table = {key: value for key, value in table.items() if key != "corner"}
                table = amended(self._amended([*hints, *added]), kind, table).amendments[-1].table
            else:
                hint = from_table(table, draft.survey)
                hints = [each for each in hints if not _is_replaced(each, hint, draft.survey)]
                table = as_table(hint, draft.survey)
            added.append(table)
        try:
            return self._next(draft, hints, added)
        except HintError:  # an earlier drag was only rough, and this says more
            named = {room for table in added for room in rooms_in(table, draft.survey)}
            if (fewer := self._less(hints, ("place",), named)) == hints:
                raise
            return self._next(draft, fewer, added)

    def _next(
        self, draft: Draft, kept: Sequence[Table], added: Sequence[Table], title: str = ""
    ) -> Draft:
        """The draft with these hints, arranged from the plan that the user sees."""
        after = self._amended([*kept, *added])
        kept = [_as_snapped(t, draft) for t in kept if _is_still_meant(t, draft.survey, after)]
        hints = (*kept, *added)
        starts = tuple(self._starts(draft, after)) if hints else ()
        result = self.draft_of(Step(title or sentence_of(added, self.as_read), hints, starts))
        lengths = [hint for hint in result.survey.constraints if hint.length is not None]
        measured = replace(result.survey, constraints=tuple(lengths))
        for hint, is_met, found in hint_results(measured, result.arrangement):
            if not is_met and as_table(hint, result.survey) in added:
                has = "has no such wall" if found is None else f"comes to {found:.3f} m at best"
                raise HintError(f"{hint.length:g} m cannot be met, as the plan {has}; check it")
        return result

    def _starts(self, draft: Draft, survey: Survey) -> Iterator[Table]:
        confidence = {each.piece: each.confidence for each in draft.arrangement.placements}
        free = (
            (confidence.keys() & self.movable) - draft.survey.aside - survey.aside - survey.pinned
        )
        for piece in _one_of_each_group([each for each in survey.pieces if each.id in free]):
            if piece.storey == draft.survey.piece(piece.id).storey:
                chance = confidence[piece.id] and max(confidence[piece.id], LEAST_CONFIDENCE)
                yield {**draft.pose_table("start", piece), "confidence": round(float(chance), 3)}

    def _survey(self, tables: Sequence[Table]) -> Survey:
        return self._reading.with_hints([*self._reading.statements, *map(Statement, tables)])

    def _amended(self, tables: Sequence[Table]) -> Survey:
        return self._survey([table for table in tables if kind_of(table)[0] in AMENDMENTS])

    def _less(self, hints: Sequence[Table], kinds: Collection[str], rooms: set[str]) -> list[Table]:
        """The hints, less those of these kinds that name any of these rooms."""
        return [
            table
            for table in hints
            if kind_of(table)[0] not in kinds or rooms.isdisjoint(rooms_in(table, self.as_read))
        ]

    def _movable(self, rooms: Sequence[str]) -> set[str]:
        if fixed := sorted(set(rooms) - self.movable):
            label = self.as_read.piece(fixed[0]).label
            raise HintError(f"{label} is left out by --only; start again without that")
        return set(rooms)

    def _with_groups(self, draft: Draft, rooms: Sequence[str]) -> list[Piece]:
        if not rooms:
            raise InputError(f"no {draft.survey.kind} is selected; select one")
        ids = self._movable([find_room(name, draft.survey).id for name in rooms])
        groups = {draft.survey.piece(room).group for room in ids} - {None}
        return [piece for piece in draft.survey.pieces if piece.id in ids or piece.group in groups]


def _one_of_each_group(pieces: Sequence[Piece]) -> list[Piece]:
    firsts = {piece.group: piece for piece in reversed(pieces)}
    return [piece for piece in pieces if not piece.group or firsts[piece.group] is piece]


def _as_snapped(table: Table, draft: Draft) -> Table:
    """A hint; or for a drop, the place to which it snapped, since the user has accepted that."""
    if "place" not in table:
        return table
    return draft.pose_table("place", find_room(str(table["place"]), draft.survey))


def _is_replaced(table: Table, newer: Constraint, survey: Survey) -> bool:
    """Whether a newer hint repeats or contradicts the one of this table."""
    if kind_of(table)[0] in AMENDMENTS:
        return False
    older = from_table(table, survey)
    if older.kind == newer.kind == "above":
        return older.pieces[0] == newer.pieces[0]
    claims = dict(claims_of(newer))
    return older == newer or any(claims.get(key, value) != value for key, value in claims_of(older))


def _is_still_meant(table: Table, before: Survey, after: Survey) -> bool:
    """Whether a hint means what it did, now that rooms, doors or storeys have been amended."""
    if kind_of(table)[0] in AMENDMENTS:
        return True
    try:
        old, new = from_table(table, before), from_table(table, after)
        check_hints(replace(after, constraints=(new,)))
    except InputError:
        return False
    if new.pose and before.piece(new.pieces[0]).storey != after.piece(new.pieces[0]).storey:
        return False
    return [span.start for span in old.spans] == [span.start for span in new.spans]


def _adding_hint(draft: Draft, striking: Table) -> int | None:
    """The number of the user's hint that added the door which is now struck out, if one did."""
    door = find_door(names_in(striking, "not_a_door", 1)[0], draft.survey)
    own = [n for n, table in enumerate(draft.step.hints) if kind_of(table)[0] == "door"]
    added = [each.points for each in draft.survey.amendments if each.kind == "door"]
    return dict(zip(added[::-1], own[::-1], strict=False)).get((door.start, door.end))
