"""Arranging some of a survey's pieces, while the rest stay where they are."""

from collections.abc import Sequence
from dataclasses import replace

from pf_cad.errors import InputError
from pf_cad.hints.names import find_room
from pf_cad.model import Arrangement, Survey, as_drawn


def selected(survey: Survey, names: Sequence[str]) -> Survey:
    """The pieces that these name or own, with the rest of their groups. No names mean all."""
    if not names:
        return survey
    wanted = set(names)
    chosen = {p.id for p in survey.pieces if p.id in wanted or wanted.intersection(p.entities)}
    drawn = {stroke.entity for each in survey.sources for stroke in each.strokes}
    drawn |= {label.entity for each in survey.sources for label in each.labels}
    if not wanted & drawn:  # a host's selection also holds groups and the like, which name nothing
        chosen |= {find_room(name, survey).id for name in sorted(wanted - chosen)}
    if not chosen:
        raise InputError(f"nothing that was selected belongs to a {survey.kind}; select outlines")
    groups = {survey.piece(name).group for name in chosen} - {None}
    return survey.part([p for p in survey.pieces if p.id in chosen or p.group in groups])


def among_the_rest(survey: Survey, part: Arrangement) -> Arrangement:
    moved = {placement.piece: placement for placement in part.placements}
    placements = (moved.get(each.piece, each) for each in as_drawn(survey).placements)
    return replace(part, placements=tuple(placements))
