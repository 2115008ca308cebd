"""The operators for large floors: belief propagation along corridors, and wings."""

from dataclasses import replace

import numpy as np

import pf_cad
from flats import codes, misfit, room, scatter
from layouts import in_place
from pf_cad import Pose, Survey
from pf_cad.assemble import Layout
from pf_cad.assemble.rooms.beam import Beam
from pf_cad.assemble.rooms.clues.hypothesis import Guidance
from pf_cad.assemble.rooms.wings import Wings
from pf_cad_training.data.generator import generate_floor


def corridor_of(widths, jambs):
    """A corridor with a row of offices, whose doors are all alike and so far from their corners."""
    lefts = np.cumsum([0, *widths]) + 0.12 * np.arange(len(widths) + 1)
    doors = [(left + jamb, left + jamb + 0.9) for left, jamb in zip(lefts, jambs, strict=False)]
    offices = [
        room(f"office{chr(97 + n)}", "office", (left, 2.12, left + width, 7))
        for n, (left, width) in enumerate(zip(lefts, widths, strict=False))
    ]
    corridor = room("corridor", "corridor", (0, 0, lefts[-1] - 0.12, 2))
    return [
        replace(corridor, openings=tuple(pf_cad.Opening("door", (a, 2), (b, 2)) for a, b in doors)),
        *(
            replace(office, openings=(pf_cad.Opening("door", (a, 2.12), (b, 2.12)),))
            for office, (a, b) in zip(offices, doors, strict=True)
        ),
    ]


def uneven_row(count=22):
    rng = np.random.default_rng(3)
    widths = rng.uniform(2.5, 9, count)
    return corridor_of(widths, rng.uniform(0.1, widths - 1))


def test_neighbouring_doors_tell_what_one_joint_cannot():
    scorer, truth = in_place(uneven_row())
    chains = Beam(scorer, 0.12, False, ()).chains(Guidance())
    flat = np.ones_like(chains.transitions)
    alone = chains._replace(transitions=flat, returns=flat)
    mates, together = scorer.mates_in(truth), chains.log_chances()
    assert (alone.log_chances().argmax(1) == mates).mean() < 0.3
    assert (together.argmax(1) == mates).mean() > 0.6
    assert np.allclose(np.exp(together).sum(1), 1, atol=0.15)


def test_a_long_row_of_offices_is_put_in_order():
    survey = Survey(scatter(truth := uneven_row()))
    assert misfit(pf_cad.arrange(survey).placed(survey), truth) < 0.05


def test_twin_offices_that_share_a_door_are_two_rooms():
    corridor, first, second, *rest = corridor_of([3] * 22, [1.05] * 22)

    def connected(office, x):
        return replace(office, openings=(*office.openings, pf_cad.Opening("door", (x, 4), (x, 5))))

    mirrored = pf_cad.Opening("door", (3.12, 4), (3.12, 5)), pf_cad.Opening("door", (0, 4), (0, 5))
    first = connected(replace(first, openings=(*first.openings, mirrored[1])), 3)
    second = connected(replace(second, openings=(*second.openings, mirrored[0])), 6.12)
    arrangement = pf_cad.arrange(Survey(scatter([corridor, first, second, *rest])), effort=0.3)
    assert not {"duplicate", "parked"} & set(codes(arrangement))


def test_wings_are_rigid_and_expand_to_the_layout_that_they_came_from():
    floor = [piece.moved(Pose(3, 4, 0.7)) for piece in generate_floor("wings", 30)]
    scorer, layout = in_place(floor)
    wings = Wings.of(scorer, layout, 8, np.random.default_rng(0))
    small = wings.scorer.puzzle
    as_drawn = Layout(small.headings, small.centres, np.zeros(small.size, int), 0.12)
    turned = wings.expanded(as_drawn.moved(np.ones(small.size, bool), 1j, 5))
    assert small.size == 8 and len(small.openings) < len(scorer.puzzle.openings)
    assert np.allclose(turned.shifts, layout.shifts * 1j + 5)
    assert np.allclose(turned.turns, layout.turns * 1j)
