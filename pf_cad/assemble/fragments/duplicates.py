"""A fragment that was traced twice must not become its own neighbour."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np
import shapely

from pf_cad.geometry import as_complex, as_pose, fit_rigid, length_scale_of, polygon
from pf_cad.geometry.contours import resampled
from pf_cad.imaging.colour import colours_at
from pf_cad.model import Arrangement, Piece, Placement, Pose, Survey, note_on

SAMPLES = 512
SAME_SHAPE = 0.012  # of a piece's size, as a root mean square
SAME_COLOUR = 5.0  # in CIELAB
AS_WHOLE, FULL = 0.005, 0.1  # empty shares of the convex hull
COPY_CONFIDENCE = 0.5

Copies = dict[str, tuple[Piece, Pose]]  # by a copy's id: its original, and what lays it on that


def setting_copies_aside(
    survey: Survey, solve: Callable[[Survey], list[Arrangement]]
) -> list[Arrangement]:
    """Twins are two pieces if the whole is as full with both. Else one is laid on the other."""
    copies = _copies(survey)
    if not copies or len(copies) > 0.6 * len(survey.pieces):  # tiles are alike by design
        return solve(survey)
    rest = survey.part([piece for piece in survey.pieces if piece.id not in copies])
    without, ranked = solve(rest), solve(survey)
    if _emptiness(survey, ranked[0]) < min(_emptiness(rest, without[0]) + AS_WHOLE, FULL):
        return ranked
    return [_with_copies(each, survey, copies) for each in without]


def _emptiness(survey: Survey, arrangement: Arrangement) -> float:
    shapes = [polygon(piece) for piece in arrangement.placed(survey)]
    return abs(1 - shapely.area(shapes).sum() / shapely.multipolygons(shapes).convex_hull.area)


def _with_copies(arrangement: Arrangement, survey: Survey, copies: Copies) -> Arrangement:
    placements, notes = {each.piece: each for each in arrangement.placements}, []
    for name, (original, pose) in copies.items():
        under = placements[original.id]
        confidence = min(under.confidence, COPY_CONFIDENCE)
        placements[name] = Placement(name, pose.then(under.pose), confidence)
        cause = f"seems to be {original.label} traced again, so it is laid on that"
        notes.append(note_on([survey.piece(name)], "duplicate", cause))
    return replace(
        arrangement,
        placements=tuple(placements[piece.id] for piece in survey.pieces),
        notes=(*arrangement.notes, *notes),
    )


def _copies(survey: Survey) -> Copies:
    pieces, length_scale, copies = survey.pieces, length_scale_of(survey.pieces), Copies()
    hinted = {name for hint in survey.constraints for name in hint.pieces}
    order = sorted(range(len(pieces)), key=lambda number: pieces[number].id not in hinted)
    sizes = shapely.area([polygon(piece) for piece in pieces]) ** 0.5
    for one, other in combinations(order, 2):
        original, copy, limit = (
            pieces[one],
            pieces[other],
            SAME_SHAPE * sizes[one] + 0.002 * length_scale,
        )
        is_free = copy.id not in hinted and not {original.id, copy.id} & copies.keys()
        is_alike = is_free and abs(sizes[one] - sizes[other]) < 2 * limit
        if is_alike and (pose := _laying(copy, original, limit)):
            copies[copy.id] = original, pose
    return copies


def _laying(copy: Piece, original: Piece, limit: float) -> Pose | None:
    source, target = (
        resampled(as_complex(each.outline), np.inf, SAMPLES) for each in (copy, original)
    )
    spectra = [np.fft.fft(points - points.mean()) for points in (source, target)]
    source = np.roll(source, abs(np.fft.ifft(spectra[0].conj() * spectra[1])).argmax())
    turn, shift = fit_rigid(source, target)
    if np.mean(abs(source * turn + shift - target) ** 2) > limit**2:
        return None
    if copy.picture and original.picture:
        apart = colours_at(copy, source[::8]) - colours_at(original, target[::8])
        if np.linalg.norm(apart, axis=1).mean() > SAME_COLOUR:
            return None
    return as_pose(turn, shift)
