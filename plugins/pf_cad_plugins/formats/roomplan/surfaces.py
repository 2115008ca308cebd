"""A capture's surfaces in plan. Its y is up, so a plan's (x, y) is its (x, -z)."""

from typing import Any

import numpy as np

from pf_cad.recognise.known import finite

Fields = dict[str, Any]

CURVE_POINTS = 13
IN_PLAN = np.array([1, 0, -1j])


def placed(item: Fields, points: Any) -> np.ndarray:
    """The transform is a list of columns."""
    matrix = finite(item["transform"]).reshape(4, 4)
    return (finite(points) @ matrix[:3, :3] + matrix[3, :3]) @ IN_PLAN


def ends_of(surface: Fields) -> np.ndarray:
    return placed(surface, np.outer([-0.5, 0.5], [surface["dimensions"][0], 0, 0]))


def middle_height(item: Fields) -> float:
    """Of a surface, an object or a section."""
    return float(finite(item["center"][1] if "center" in item else item["transform"][13]))


def foot_of(surface: Fields) -> float:
    return middle_height(surface) - float(finite(surface["dimensions"][1])) / 2


def footprint(item: Fields) -> np.ndarray:
    corners = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1), (-1, 0, -1)]) / 2
    return placed(item, corners * item["dimensions"])


def wall_line(surface: Fields) -> np.ndarray:
    if not (curve := surface.get("curve")):
        return ends_of(surface)
    angles = np.linspace(_radians(curve["startAngle"]), _radians(curve["endAngle"]), CURVE_POINTS)
    arcs = curve["radius"] * np.exp(np.outer([1j, -1j], angles))
    if curve.get("center"):
        # Apple does not say which way the angles run, but the arc must pass the surface's origin.
        arcs += complex(*curve["center"])
        arc = arcs[abs(arcs).mean(1).argmin()]
    else:  # before iOS 17; the arc must then span the surface
        chord = arcs[0, -1] - arcs[0, 0]
        width = surface["dimensions"][0] * (1 if chord.real > 0 else -1)
        arc = (arcs[0] - arcs[0, [0, -1]].mean()) * width / chord
    return placed(surface, np.c_[arc.real, np.zeros(len(arc)), arc.imag])


def _radians(angle: Fields | float) -> float:
    if not isinstance(angle, dict):
        return angle
    return angle["value"] * (1 if angle["unit"]["symbol"] == "rad" else np.pi / 180)
