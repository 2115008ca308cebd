"""A toolkit for solvers: joints, scoring, search, adjustment and confidence.

`solve_storeys` makes a `Puzzle` of each storey. A `Search` proposes and improves layouts under a
`Scorer`, and `conclude` turns its ranked candidates into arrangements.
"""

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.problem import Puzzle
from pf_cad.assemble.rooms.review import conclude
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.search import Search
from pf_cad.assemble.rooms.storeys import solve_storeys
from pf_cad.assemble.rooms.weights import ScoreWeights

__all__ = ["Layout", "Puzzle", "ScoreWeights", "Scorer", "Search", "conclude", "solve_storeys"]
