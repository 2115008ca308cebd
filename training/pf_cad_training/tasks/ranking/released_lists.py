"""Reading the ranking lists of release 0.1.0, which lack the score's later terms."""

import io
from pathlib import Path

import numpy as np

from pf_cad.assemble.rooms.terms import ALL_KNOTS, LATER_TERMS
from pf_cad_plugins.solvers.diffusion.graphs import COLUMN_TERMS, LATER_TRAITS, Walls
from pf_cad_training.tasks.ranking.room_examples import RankingList, RankingLists

# The place that each of the release's knots has today.
_KNOTS = np.flatnonzero(~np.isin(COLUMN_TERMS[: len(ALL_KNOTS)], LATER_TERMS))


def load_released_lists(path: Path) -> list[RankingLists]:
    """The lists of each puzzle in a file that holds one `.npy` array after another."""
    content = path.read_bytes()
    file = io.BytesIO(content)

    def next_features() -> np.ndarray:
        old = np.load(file)
        features = np.zeros((len(old), len(ALL_KNOTS)), old.dtype)
        features[:, _KNOTS] = old
        return features

    def next_list() -> RankingList:
        setting, generated, doors_suffice = (np.load(file).item() for _ in range(3))
        right, beam, final = np.load(file), next_features(), next_features()
        walls = Walls(*(np.load(file) for _ in Walls._fields))
        # One more trait is for the setting "once".
        walls = walls._replace(traits=np.pad(walls.traits, ((0, 0), (0, 1 + LATER_TRAITS))))
        joined = np.load(file)
        joined["knot"] = _KNOTS[joined["knot"].astype(int)] + joined["knot"] % 1
        contacts = np.split(joined, np.cumsum(np.load(file))[:-1])
        return RankingList(setting, generated, doors_suffice, right, beam, final, walls, contacts)

    puzzles = []
    while file.tell() < len(content):
        puzzles.append(RankingLists(next_list(), next_list()))
    return puzzles
