"""From strokes and text to rooms: units, outlines, openings, names, and who owns which entity."""

from pf_cad.recognise.survey import recognise

__all__ = ["recognise"]
