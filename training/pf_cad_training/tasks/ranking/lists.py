"""What a search finds for one puzzle, with how right each candidate is.

The truth is never slipped in among them. They were picked for scoring well and it was not, so a
fit would learn that whatever the score likes is wrong, and swing from one extreme to the other.
"""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pf_cad.assemble import Layout, Scorer, Search
from pf_cad.assemble.common.equivalence import distinct_layouts
from pf_cad.assemble.rooms.adjust import adjust
from pf_cad.assemble.rooms.problem import Setting
from pf_cad.assemble.rooms.score import features_of
from pf_cad.assemble.rooms.terms import Term, knots_of
from pf_cad.files import write_atomically
from pf_cad.hooks import Budget
from pf_cad_plugins.solvers.diffusion.graphs import Walls, wall_contacts
from pf_cad_training.tasks.ranking.room_examples import Example

EFFORT = 0.2
ENTRANTS = 28  # the best of a search; a quarter as many again are drawn from the rest
ROOM_WORTH = 3.0  # log-odds by which a candidate should lead, for each more room that is right


class RankingList(NamedTuple):
    setting: Setting
    generated: bool
    doors_suffice: bool  # whether they connect the true plan
    rooms_right: np.ndarray  # (candidates, bodies)
    shaken: np.ndarray  # (candidates, knots) features, as the beam would see them
    adjusted: np.ndarray
    walls: Walls
    contacts: list[np.ndarray]  # of each candidate, for the judge

    @property
    def handicaps(self) -> np.ndarray:
        """Zero for the candidates with most rooms right, and less for the others."""
        right = self.rooms_right.sum(1)
        return ROOM_WORTH * (right - right.max())

    def for_judge(self) -> "RankingList":
        """Without what only the curves need, to save memory."""
        return self._replace(shaken=np.zeros(0), adjusted=np.zeros(0))


def hold_contests(lesson: Example, scorer: Scorer, rng: np.random.Generator) -> list[RankingList]:
    """One search starts from nothing, and another rebuilds parts of the truth."""
    puzzle, truth = lesson.puzzle, lesson.truth(scorer, rng)
    cut_off = features_of(scorer.evidence(truth))[knots_of(Term.CUT_OFF)].sum()
    doors_suffice = bool(cut_off == lesson.has_stranger)
    free, nearby = (Search(scorer, rng, Budget(EFFORT)) for _ in range(2))
    free.run()
    for body in rng.permutation(puzzle.size)[:8]:
        nearby.rebuild(truth, body, not doors_suffice or rng.random() < 0.3)

    contests, walls = [], Walls.of(puzzle)
    for layouts in (_entrants(search, rng) for search in (free, nearby)):
        evidence = [scorer.evidence(layout).copy() for layout in layouts]
        shaken = [features_of(scorer.evidence(lesson.shaken(layout, rng))) for layout in layouts]
        contest = RankingList(
            puzzle.setting,
            lesson.generated,
            doors_suffice,
            distinct_layouts(puzzle, [truth, *layouts]).agreement(0)[1:],
            np.array(shaken, np.float16),
            np.array([features_of(each) for each in evidence], np.float16),
            walls,
            [wall_contacts(puzzle, each) for each in evidence],
        )
        contests.append(contest)
    return contests


def _entrants(search: Search, rng: np.random.Generator) -> list[Layout]:
    ranked = [candidate.layout for candidate in search.ranked]
    rest = rng.permutation(np.arange(ENTRANTS, len(ranked)))[: ENTRANTS // 4]
    # The beam has curves of its own, and must hear of its own mistakes.
    favourites = [adjust(search.scorer, layout) for layout in search.favourites[:4]]
    layouts = [*ranked[:ENTRANTS], *(ranked[number] for number in rest), *favourites]
    album = distinct_layouts(search.puzzle, [])
    return [layout for layout in layouts if album.count == album.number_of(layout)]


def save_contests(path: Path, contests: list[RankingList]) -> None:
    buffer = io.BytesIO()
    for contest in contests:
        sizes = [len(each) for each in contest.contacts]
        for part in (*contest[:6], *contest.walls, np.concatenate(contest.contacts), sizes):
            np.save(buffer, part)
    write_atomically(path, buffer.getvalue())


def load_contests(path: Path) -> list[RankingList]:
    contests, size = [], path.stat().st_size
    with path.open("rb") as file:
        while file.tell() < size:
            setting, generated, suffice = (np.load(file).item() for _ in range(3))
            tables = [np.load(file) for _ in range(3)]
            walls = Walls(*(np.load(file) for _ in Walls._fields))
            contacts = np.split(np.load(file), np.cumsum(np.load(file))[:-1])
            contests.append(
                RankingList._make([setting, generated, suffice, *tables, walls, contacts])
            )
    return contests
