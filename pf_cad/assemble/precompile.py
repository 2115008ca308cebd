"""Compiles every kernel of the solvers, and lists the files in which they are cached."""

from dataclasses import replace

import numpy as np

from pf_cad.assemble import Clues, Puzzle, Scorer, ScoreWeights, Search, conclude, fragments
from pf_cad.assemble.common.jit import cache_files
from pf_cad.assemble.network.adjustment import adjusted
from pf_cad.assemble.rooms.beam import Beam
from pf_cad.assemble.rooms.clues.hypothesis import guidance_of
from pf_cad.assemble.rooms.starts import snap
from pf_cad.assemble.rooms.wings import Wings
from pf_cad.geometry import as_pairs
from pf_cad.hooks import Budget
from pf_cad.model import Constraint, Piece, Placement, Pose, Survey
from pf_cad.stacking.building import stacked
from pf_cad.testing import sample_survey


def precompile_rooms() -> None:
    """Solve a small survey with doors, without, with numbers and with a drag: every kernel."""
    survey, rng = sample_survey(), np.random.default_rng(0)
    rooms = [replace(p, id=f"{copy}{p.id}") for copy in "ab" for p in survey.pieces]
    numbered = survey.part([replace(p, name=str(number)) for number, p in enumerate(rooms)])
    doorless = survey.part([replace(piece, openings=()) for piece in survey.pieces])
    starts = tuple(Placement(piece.id, Pose(), 1.0) for piece in survey.pieces)
    drag = Constraint("place", (survey.pieces[0].id,), pose=Pose(5.0))
    dragged = replace(survey, constraints=(drag,), starts=starts)
    for puzzle in map(Puzzle.of, (survey, doorless, numbered, dragged)):
        clues = Clues(puzzle, forced=("headings", "places"))
        scorer = Scorer(puzzle, ScoreWeights.load(), clues=clues)
        snap(scorer, [(0, 2)] if len(puzzle.openings) else [], 0.12)
        search = Search(scorer, rng, Budget())
        ranked = conclude(scorer, search.run(), 2)
        adjusted(puzzle.survey, stacked(puzzle.survey, ranked[0]), puzzle.survey.pieces, 0.01)
        layout, ways = search.best.layout, clues.by_name.get("numbers", [])
        guidance = guidance_of([*clues.by_name["headings"], *ways], layout)
        Wings.of(scorer, layout, 1, rng).guidance(guidance)
        Beam(scorer, layout.thickness, False, ()).chains(guidance).log_chances()


def precompile_fragments() -> None:
    """Mend a disc that is broken along three ragged cracks."""
    rng, radii = np.random.default_rng(0), np.linspace(0, 1, 40)
    angles = 2.0 * np.arange(3)[:, None] + rng.normal(0, 0.04, (3, len(radii))).cumsum(1)
    pieces = []
    for number, (one, other) in enumerate(zip(angles, np.roll(angles, -1, 0), strict=True)):
        rim = np.linspace(one[-1], one[-1] + (other[-1] - one[-1]) % (2 * np.pi), 40)[1:-1]
        ring = np.r_[radii, np.ones(len(rim)), radii[:0:-1]] * np.exp(
            1j * np.r_[one, rim, other[:0:-1]]
        )
        outline = tuple((x + 3 * number, y) for x, y in as_pairs(ring).tolist())
        pieces.append(Piece(str(number), outline, kind="fragment"))
    scorer = fragments.scorer_for(fragments.Jigsaw.of(Survey(tuple(pieces))), None, lambda: False)
    fragments.conclude(scorer, fragments.Search(scorer, rng, Budget()).run(), 2)


if __name__ == "__main__":
    precompile_rooms()
    precompile_fragments()
    print(*cache_files(), sep="\n")
