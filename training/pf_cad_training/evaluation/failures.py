"""A picture of the plans that a solver got wrong, each beside its truth."""

from collections.abc import Sequence

import numpy as np
import shapely.plotting
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pf_cad.geometry import as_complex, as_pose, length_scale_of, polygon
from pf_cad.imaging.files import OPENING_COLOURS, picture_bytes
from pf_cad_training.data.corpus import Plan
from pf_cad_training.evaluation.dragging import DragResult
from pf_cad_training.evaluation.fragments import FragmentResult
from pf_cad_training.evaluation.plans import TOLERANCE, PlanResult, align

MAX_SHOWN, COLUMNS = 9, 3


def failure_picture(results: Sequence[PlanResult | DragResult | FragmentResult]) -> bytes:
    """A PNG of the first few plans or puzzles that were not solved."""
    failed = [result for result in results if result.figures[0] < 1][:MAX_SHOWN]
    rows = max(-(-len(failed) // COLUMNS), 1)
    figure = Figure(figsize=(4.4 * COLUMNS, 2.7 * rows), layout="constrained")
    panels = figure.subfigures(rows, COLUMNS, squeeze=False).ravel()
    for panel, result in zip(panels, failed, strict=False):
        placed, wanted = (
            [as_complex(room.outline) for room in plan] for plan in (result.found, result.truth)
        )
        pose = as_pose(*align(placed, wanted, TOLERANCE * length_scale_of(result.truth)))
        true, found = panel.subplots(1, 2)
        _draw(true, result.truth, "truth")
        _draw(
            found,
            tuple(room.moved(pose) for room in result.found),
            "sure" if result.sure else "review",
        )
    return picture_bytes(figure, "png", dpi=80)


def _draw(axes: Axes, plan: Plan, title: str) -> None:
    for number, room in enumerate(plan):
        colour = f"C{number % 10}", 0.25 + 0.2 * (number // 10 % 2)
        shapely.plotting.plot_polygon(
            polygon(room), axes, False, facecolor=colour, edgecolor="k", lw=0.6
        )
        for opening in room.openings:
            ends = np.transpose([opening.start, opening.end])
            axes.plot(*ends, color=OPENING_COLOURS[opening.kind], solid_capstyle="butt")
    axes.set_title(title, size=10)
    axes.set_aspect("equal")
    axes.set_axis_off()
