"""Correcting a plan by hand. Each gesture becomes a hint, and the plan is arranged again.

editor    from a plan and a gesture to the next plan
drops     the hints for rooms that were dragged
journal   the steps of a session, kept on disk
session   one job under correction: undo, redo and save
"""

from pf_cad.correcting.editor import Draft, Editor
from pf_cad.correcting.journal import Step
from pf_cad.correcting.session import Session

__all__ = ["Draft", "Editor", "Session", "Step"]
