"""The form in which an output keeps its hints, so that they hold when it is read again."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from pf_cad.hints.amendments import with_spans_renumbered
from pf_cad.hints.loading import KEPT_FROM
from pf_cad.hints.notation import as_table
from pf_cad.hints.values import Table, lines_of
from pf_cad.model import Amendment, Arrangement, Constraint, Pose, Survey
from pf_cad.recognise.doors.seats import with_openings_in_order

OF_DOORS = ("door", "not_a_door")


def as_kept(survey: Survey, edited: Collection[int]) -> Survey:
    """The survey with the hints and door ids that its output will have.

    A placed room is then drawn in its place. A room that is drawn afresh, and not `edited` in its
    own file, has its amended doors as if they had been measured so.
    """
    drawn = [a for a in survey.amendments if a.kind in OF_DOORS and a.source not in edited]
    redrawn = {each.piece for each in drawn}
    survey = replace(
        survey,
        pieces=tuple(
            with_openings_in_order(replace(p, struck_doors=())) if p.id in redrawn else p
            for p in survey.pieces
        ),
        constraints=tuple(replace(h, pose=h.pose and Pose()) for h in survey.constraints),
        amendments=tuple(each for each in survey.amendments if each not in drawn),
    )
    return with_spans_renumbered(survey) if redrawn else survey


def kept_texts(survey: Survey, arrangement: Arrangement, edited: Collection[int]) -> list[str]:
    """The hints of a survey `as_kept` that the output would lose, as texts that read as hints."""
    texts = {}
    for hint, table in _tables(survey, arrangement):
        file = hint.file
        if hint.drawn and hint.drawn[0] not in edited:
            file = survey.sources[hint.drawn[0]].path.name
        if file or not (hint.drawn or (isinstance(hint, Constraint) and hint.origin)):
            line = ", ".join(lines_of(table))
            texts[line] = line + KEPT_FROM + (file or "a program")
    return list(texts.values())


def _tables(
    survey: Survey, arrangement: Arrangement
) -> Iterator[tuple[Constraint | Amendment, Table]]:
    poses = {each.piece: each.pose for each in arrangement.placements}
    for each in survey.amendments:
        if each.kind == "not_a_room":
            corner = poses.get(each.piece, Pose()).apply(each.points[0])
            yield each, {**each.table, "corner": [round(value, 4) for value in corner]}
        else:
            yield each, each.table
    for hint in survey.constraints:
        yield hint, as_table(hint, survey)
