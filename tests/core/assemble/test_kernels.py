"""The solvers' kernels stay inside their arrays, and say so when one is too small."""

import numpy as np
import pytest

import pf_cad
from checkout import ROOT
from flats import flat, scatter
from pf_cad import PfcadError, Survey
from pf_cad.assemble import Layout, Puzzle, Scorer, ScoreWeights
from pf_cad.assemble.common.jit import BufferFullError
from pf_cad.assemble.fragments import Jigsaw, scorer_for
from pf_cad.assemble.fragments.moves import States, add_seams
from pf_cad.assemble.rooms import contacts
from pf_cad_training.data.generator import generate_floor
from shards import puzzle

EVERY_KERNEL = """
import sys
from dataclasses import replace

import numpy as np, pytest

import pf_cad
from flats import flat, scatter, without_doors
from pf_cad import Constraint, Pose, Survey
from pf_cad.assemble.rooms.plan_contacts import label_door_components
from pf_cad.assemble import Puzzle
from pf_cad.assemble.common.jit import Deferred
from pf_cad_training.data.generator import generate_floor, generate_plan
from shards import case_of, puzzle

rooms = scatter(flat())
hints = Constraint("next to", ("Hall", "Bath")), Constraint("pin", ("Living",))
hints += (Constraint("place", ("Kitchen",), pose=Pose(-20.0)),)
sketch = (replace(p.moved(Pose(*p.outline[0])), name=str(n)) for n, p in enumerate(flat()))
floor = scatter(generate_floor("bounds", 32))
assert len(floor) > 20
surveys = [
    Survey(rooms, constraints=hints),
    Survey(tuple(sketch)),
    Survey(tuple(map(without_doors, rooms))),
    Survey(tuple(replace(room, openings=()) for room in rooms)),
    Survey(tuple(replace(room, unmeasured_edges=(0,)) for room in rooms)),
    Survey(tuple(replace(p, name=str(n)) for n, p in enumerate(floor))),
    *(Survey(scatter(generate_plan(f"bounds/{number}"))) for number in range(8)),
    *(case_of(puzzle(family, noise=2)).survey for family in ("crosscut", "voronoi", "cracks")),
    case_of(puzzle()[:2]).survey,
]
for survey in surveys:
    pf_cad.arrange(survey, solver="diffusion", effort=0.3, alternatives=2)

upright = Survey(tuple(replace(p, name=str(n)) for n, p in enumerate(floor)))
pf_cad.arrange(upright, solver="search", effort=0.1, force_clues="headings,numbers")

with pytest.raises(IndexError):  # so the checks were really on
    label_door_components(Puzzle.of(Survey(rooms)).bodies, np.array([999]), np.empty(5, int))
modules = [module for name, module in sys.modules.items() if name.startswith("pf_cad.assemble.")]
kernels = {v.compiled for m in modules for v in vars(m).values() if isinstance(v, Deferred)}
print(len(kernels), *sorted(each.__name__ for each in kernels if not each.signatures))
"""


def test_every_kernel_runs_with_bounds_checks(python, tmp_path):
    result = python(
        "-c",
        f"import sys; sys.path.append({str(ROOT / 'tests' / 'support')!r}){EVERY_KERNEL}",
        NUMBA_BOUNDSCHECK="1",
        NUMBA_CACHE_DIR=str(tmp_path),
        NUMBA_OPT="0",  # it compiles sooner
    )
    assert result.returncode == 0, result.stderr
    count, *never_run = result.stdout.split()
    assert int(count) > 50 and never_run == []


def test_a_full_buffer_of_contacts_fails_the_job_in_one_line(monkeypatch):
    monkeypatch.setattr(contacts, "CONTACTS_PER_ITEM", 1)
    with pytest.raises(PfcadError, match="more contacts than fit"):
        pf_cad.arrange(Survey(scatter(flat())), solver="search")


def test_the_buffer_holds_a_large_floor_whose_rooms_all_lie_on_each_other():
    rooms = Puzzle.of(Survey(generate_floor("heap", 150)))
    scorer = Scorer(rooms, ScoreWeights.load())
    heap = Layout(np.ones(rooms.size, complex), rooms.centres / 20, np.zeros(rooms.size, int), 0.1)
    assert rooms.size**2 / 4 < len(scorer.evidence(heap)) < len(scorer.buffer) / 4


def test_more_seams_than_a_state_has_room_for_are_an_error():
    matches = scorer_for(Jigsaw.of(Survey(puzzle()[:2])), None, lambda: False).matches.directed
    states = States.empty(1, 2)
    add_seams(matches, np.array([0]), states, 0)
    with pytest.raises(BufferFullError):
        add_seams(matches, np.array([1]), states, 0)
    assert states.seam_counts.tolist() == [1]
