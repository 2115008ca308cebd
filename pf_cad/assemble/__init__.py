"""A toolkit for solvers of rooms: contacts, score, search, adjustment and confidence.

`solve_storeys` makes a `Puzzle` of each storey. A `Search` proposes and improves layouts under a
`Scorer`, and `conclude` turns its ranked candidates into arrangements. A learned solver adds to
these in three places: `Beliefs` and a `Reranker` in the scorer, and `Search.propose`.
"""

from pf_cad.assemble.common.confidence import Calibration, plan_features
from pf_cad.assemble.common.equivalence import LayoutSet
from pf_cad.assemble.common.problem import Candidate, Layout, Problem
from pf_cad.assemble.rooms.clues import Clues
from pf_cad.assemble.rooms.constraints import forbidden_mates
from pf_cad.assemble.rooms.problem import SETTINGS, Bodies, Puzzle, Setting
from pf_cad.assemble.rooms.review import RoomReview, conclude
from pf_cad.assemble.rooms.score import Beliefs, Reranker, Scorer, features_of
from pf_cad.assemble.rooms.search import Search
from pf_cad.assemble.rooms.starts import likely_pairs
from pf_cad.assemble.rooms.storeys import solve_storeys
from pf_cad.assemble.rooms.weights import Curves, ScoreWeights, geometric_weights

__all__ = [
    "SETTINGS",
    "Beliefs",
    "Bodies",
    "Calibration",
    "Candidate",
    "Clues",
    "Curves",
    "Layout",
    "LayoutSet",
    "Problem",
    "Puzzle",
    "Reranker",
    "RoomReview",
    "ScoreWeights",
    "Scorer",
    "Search",
    "Setting",
    "conclude",
    "features_of",
    "forbidden_mates",
    "geometric_weights",
    "likely_pairs",
    "plan_features",
    "solve_storeys",
]
