"""Telling several buildings in one job apart: how to part a layout, and what was parted."""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from pf_cad.assemble.common.problem import Candidate, Layout
from pf_cad.assemble.rooms.config import CONTACTS
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.model import Arrangement, Piece, Survey


def partings(scorer: Scorer, candidate: Candidate) -> list[Layout]:
    """The ways to part a layout into two buildings, where at most one door joins them."""
    puzzle, (layout, mates, _) = scorer.puzzle, candidate
    main, owners = puzzle.main_component(layout), puzzle.opening_bodies
    own, counts = np.arange(len(mates)), puzzle.bodies.door_count
    parts = {}
    for door in (None, *np.flatnonzero((mates > own) & (counts[owners] > 1))):
        cut = mates if door is None else np.where((own == door) | (mates == door), own, mates)
        labels = scorer.door_components(cut)
        sizes = np.bincount(labels, main)
        sizes[labels[puzzle.root]] = 0
        if CONTACTS.smallest_building <= sizes.max() <= main.sum() - CONTACTS.smallest_building:
            part = main & (labels == sizes.argmax())
            parts[part.tobytes()] = layout.parking(part)
    return list(parts.values())


def other_buildings(survey: Survey, arrangement: Arrangement) -> list[list[Piece]]:
    """The sets of parked rooms that doors connect, if they are large enough to be buildings."""
    parked = DisjointSet(p for n in arrangement.notes if n.code == "parked" for p in n.pieces)
    for joint in arrangement.joints:
        if joint.kind != "wall" and joint.first.piece in parked and joint.second.piece in parked:
            parked.merge(joint.first.piece, joint.second.piece)
    if all(len(ids) < CONTACTS.smallest_building for ids in parked.subsets()):
        return []
    for joint in arrangement.joints:  # a room without a door goes with those that it lies against
        if joint.first.piece in parked and joint.second.piece in parked:
            parked.merge(joint.first.piece, joint.second.piece)
    buildings = [[piece for piece in survey.pieces if piece.id in ids] for ids in parked.subsets()]
    return [
        rooms
        for rooms in buildings
        if len({piece.group or piece.id for piece in rooms}) >= CONTACTS.smallest_building
    ]
