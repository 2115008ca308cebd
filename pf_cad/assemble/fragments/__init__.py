"""A toolkit for solvers of fragments, on the search and the confidence that rooms use too.

`solve_fragments` makes a `Jigsaw` of a survey. `scorer_for` finds and weighs the ways in which its
pieces might meet, a `Search` builds layouts from them, and `conclude` makes arrangements. A learned
solver adds its beliefs to `scorer_for`, and its samples through `Search.propose`.
"""

from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.assemble.fragments.review import conclude, piece_poses
from pf_cad.assemble.fragments.score import scorer_for
from pf_cad.assemble.fragments.search import Search
from pf_cad.assemble.fragments.solving import solve_fragments
from pf_cad.assemble.fragments.weights import ScoreModel, score_models

__all__ = [
    "Jigsaw",
    "ScoreModel",
    "Search",
    "conclude",
    "piece_poses",
    "score_models",
    "scorer_for",
    "solve_fragments",
]
