"""A toolkit for solvers: joints, scoring, search, adjustment and confidence.

`solve_storeys` makes a `Puzzle` of each storey. A `Search` proposes and improves layouts under a
`Scorer`, and `conclude` turns its ranked candidates into arrangements.
"""

from pf_cad.assemble.conclusion import conclude
from pf_cad.assemble.layout import Layout
from pf_cad.assemble.puzzle import Puzzle
from pf_cad.assemble.score import Scorer
from pf_cad.assemble.search import Search
from pf_cad.assemble.solving import solve_storeys
from pf_cad.assemble.weights import ScoreWeights

__all__ = ["Layout", "Puzzle", "ScoreWeights", "Scorer", "Search", "conclude", "solve_storeys"]
