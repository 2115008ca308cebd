"""Puzzles of every kind that the score must deal with, each with its true layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pf_cad.assemble import Layout, Puzzle, Scorer
from pf_cad.assemble.rooms.adjust import adjust, with_found_thickness
from pf_cad.assemble.rooms.problem import LARGEST_HOME
from pf_cad.meetings import find_joints
from pf_cad.model import Survey
from pf_cad_training.data.cases import make_case
from pf_cad_training.data.corpus import Plan, pack
from pf_cad_training.data.generator import generate_floor, generate_plan
from pf_cad_training.data.noise import Conditions, vary
from pf_cad_training.data.plans import part_of

LARGE_SHARE, OWN_SHARE, STRANGER_SHARE, PARTIAL_SHARE = 0.04, 0.15, 0.05, 0.12
LARGEST_LESSON = 36  # rooms


@dataclass(frozen=True)
class Example:
    puzzle: Puzzle  # its rooms are drawn in their true places, which no solver can make use of
    generated: bool
    has_stranger: bool  # whether the last room is from another building
    door_error: float

    @classmethod
    def draw(cls, own: Sequence[Plan], name: str, rng: np.random.Generator) -> "Example":
        plan, generated = _plan(own, name, rng)
        conditions = Conditions.varied(1, rng)
        if len(plan) > LARGEST_HOME:  # such a floor without doors is past hope
            conditions = replace(
                conditions, doors_lost=conditions.doors_lost % 0.12 * (rng.random() < 0.4)
            )
        elif len(plan) > 2 and rng.random() < PARTIAL_SHARE:
            plan = _partly_surveyed(plan, rng)
        rooms = make_case(vary(pack([plan]), rng), conditions, rng).truth
        if has_stranger := rng.random() < STRANGER_SHARE:
            other = make_case(pack([generate_plan(f"{name}/stranger")]), conditions, rng).truth
            rooms = (*rooms, replace(other[0], id="stranger"))
        return cls(
            Puzzle.of(Survey(rooms)), generated, has_stranger, float(conditions.door_error[0])
        )

    def truth(self, scorer: Scorer, rng: np.random.Generator) -> Layout:
        """Shaken and adjusted, so that only its rightness tells it from what the search finds."""
        components = np.zeros(self.puzzle.size, int)
        components[-1] = self.has_stranger
        layout = Layout(self.puzzle.headings, self.puzzle.centres, components, 0.12)
        return adjust(scorer, self.shaken(with_found_thickness(scorer, layout), rng))

    def shaken(self, layout: Layout, rng: np.random.Generator) -> Layout:
        """About as far out as joints alone would leave it."""
        errors = rng.normal(0, 0.008 + 0.25 * self.door_error, 2 * self.puzzle.size).view(complex)
        thickness = abs(layout.thickness + rng.normal(0, 0.015))
        return layout._replace(shifts=layout.shifts + errors, thickness=float(thickness))


def _partly_surveyed(plan: Plan, rng: np.random.Generator) -> Plan:
    """Some of the rooms, with or without the doors that lead to none of them."""
    part = part_of(plan, int(rng.integers(len(plan))), int(rng.integers(2, len(plan) + 1)))
    if rng.random() < 0.4:
        return part
    met = {(s.piece, s.opening) for joint in find_joints(part) for s in (joint.first, joint.second)}
    return tuple(
        replace(
            room,
            openings=tuple(
                o for n, o in enumerate(room.openings) if o.kind == "window" or (room.id, n) in met
            ),
        )
        for room in part
    )


def _plan(own: Sequence[Plan], name: str, rng: np.random.Generator) -> tuple[Plan, bool]:
    large = rng.random() < LARGE_SHARE
    suited = [plan for plan in own if (len(plan) > LARGEST_HOME) == large]
    size = int(rng.integers(LARGEST_HOME + 1, LARGEST_LESSON + 1))
    if suited and rng.random() < (0.65 if large else OWN_SHARE):
        plan = suited[rng.integers(len(suited))]
        start = int(rng.integers(len(plan)))
        return part_of(plan, start, size) if len(plan) > size else plan, False
    return generate_floor(name, size) if large else generate_plan(name), True
