"""The joints of fragments, for the search and the confidence that rooms use too.

`solve_fragments` makes a `Jigsaw` of a survey. `scorer_for` finds and weighs the ways in which its
pieces might meet, a `Search` builds layouts from them, and `conclude` makes arrangements.
"""

from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.assemble.fragments.review import conclude
from pf_cad.assemble.fragments.score import scorer_for
from pf_cad.assemble.fragments.search import Search
from pf_cad.assemble.fragments.solving import solve_fragments

__all__ = ["Jigsaw", "Search", "conclude", "scorer_for", "solve_fragments"]
