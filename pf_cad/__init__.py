"""Assemble separately measured rooms into a floor plan.

Three calls do a whole job:

    survey = pf_cad.read("plan.dxf")
    pf_cad.write(survey, pf_cad.arrange(survey), "out.dxf")
"""

from pf_cad.errors import HintError, InputError, OutputError, PfcadError, PluginError
from pf_cad.model import (
    Arrangement,
    Constraint,
    Joint,
    Note,
    Opening,
    Piece,
    Placement,
    Pose,
    Source,
    Span,
    Survey,
)
from pf_cad.pipeline.arrange import arrange
from pf_cad.pipeline.read import read
from pf_cad.pipeline.write import write

__all__ = [
    "Arrangement",
    "Constraint",
    "HintError",
    "InputError",
    "Joint",
    "Note",
    "Opening",
    "OutputError",
    "PfcadError",
    "Piece",
    "Placement",
    "PluginError",
    "Pose",
    "Source",
    "Span",
    "Survey",
    "arrange",
    "read",
    "write",
]
