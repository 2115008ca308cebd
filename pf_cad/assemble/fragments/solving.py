"""From a survey of fragments to the jigsaw that is solved: its checks, and its duplicates."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np
import shapely

from pf_cad.assemble.common.cholesky import one_blas_thread
from pf_cad.assemble.common.locks import solve_with_locks
from pf_cad.assemble.fragments.config import DUPLICATES
from pf_cad.assemble.fragments.problem import Jigsaw
from pf_cad.errors import InputError
from pf_cad.geometry import as_complex, as_pose, fit_rigid, length_scale_of, polygon
from pf_cad.geometry.contours import resampled
from pf_cad.hints.notation import in_words
from pf_cad.imaging.colour import colours_at
from pf_cad.limits import MOST_FRAGMENTS
from pf_cad.model import Arrangement, Piece, Placement, Pose, Survey, as_drawn, note_on

HINTS = ("pin", "next to", "not next to", "place", "lock")  # those that fragments take

Copies = dict[str, tuple[Piece, Pose]]  # by a copy's id: its original, and what lays it on that


@one_blas_thread
def solve_fragments(
    survey: Survey, solve: Callable[[Jigsaw], list[Arrangement]]
) -> list[Arrangement]:
    """Arrange a survey of fragments, best first, by calling `solve` for its jigsaw.

    This also refuses a survey past the limits or with hints for rooms, and lays a fragment that was
    traced twice on its original.
    """
    if len(survey.pieces) > MOST_FRAGMENTS:
        count = len(survey.pieces)
        raise InputError(f"has {count} fragments, and the limit is {MOST_FRAGMENTS}; split the job")
    if grouped := [piece for piece in survey.pieces if piece.group]:
        raise InputError(f"{grouped[0].label} is in a rigid group, as only rooms can be; pin it")
    for hint in survey.constraints:
        if hint.kind not in HINTS:
            cure = f"for fragments, use {', '.join(HINTS)}"
            raise InputError(f"{in_words(hint, survey)} is a hint for rooms; {cure}")

    def solve_or_keep(part: Survey) -> list[Arrangement]:
        is_loose = len(part.pieces) > max(len(part.pinned), 1)
        return solve(Jigsaw.of(part)) if is_loose else [as_drawn(part)]

    return solve_with_locks(survey, lambda pinned: _solve_without_copies(pinned, solve_or_keep))


def _solve_without_copies(
    survey: Survey, solve: Callable[[Survey], list[Arrangement]]
) -> list[Arrangement]:
    """Solve so that a fragment that was traced twice does not become its own neighbour.

    Congruent pieces are two if the whole is as full with both. Otherwise one is laid on the other.
    """
    copies = _copies(survey)
    if not copies or len(copies) > DUPLICATES.max_share * len(survey.pieces):
        return solve(survey)
    rest = survey.part([piece for piece in survey.pieces if piece.id not in copies])
    without, ranked = solve(rest), solve(survey)
    limit = min(_emptiness(rest, without[0]) + DUPLICATES.emptiness_slack, DUPLICATES.max_emptiness)
    if _emptiness(survey, ranked[0]) < limit:
        return ranked
    return [_with_copies(each, survey, copies) for each in without]


def _emptiness(survey: Survey, arrangement: Arrangement) -> float:
    """The share of the arranged pieces' convex hull that they leave empty."""
    shapes = [polygon(piece) for piece in arrangement.placed(survey)]
    return abs(1 - shapely.area(shapes).sum() / shapely.multipolygons(shapes).convex_hull.area)


def _with_copies(arrangement: Arrangement, survey: Survey, copies: Copies) -> Arrangement:
    placements, notes = {each.piece: each for each in arrangement.placements}, []
    for name, (original, pose) in copies.items():
        under = placements[original.id]
        confidence = min(under.confidence, DUPLICATES.confidence)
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
        original, copy = pieces[one], pieces[other]
        limit = DUPLICATES.same_shape * sizes[one] + DUPLICATES.tracing_error * length_scale
        is_free = copy.id not in hinted and not {original.id, copy.id} & copies.keys()
        is_alike = is_free and abs(sizes[one] - sizes[other]) < 2 * limit
        if is_alike and (pose := _superposition(copy, original, limit)):
            copies[copy.id] = original, pose
    return copies


def _superposition(copy: Piece, original: Piece, limit: float) -> Pose | None:
    """The pose that lays one piece on another, by circular cross-correlation, if they are alike."""
    source, target = (
        resampled(as_complex(each.outline), np.inf, DUPLICATES.samples) for each in (copy, original)
    )
    spectra = [np.fft.fft(points - points.mean()) for points in (source, target)]
    source = np.roll(source, abs(np.fft.ifft(spectra[0].conj() * spectra[1])).argmax())
    turn, shift = fit_rigid(source, target)
    if np.mean(abs(source * turn + shift - target) ** 2) > limit**2:
        return None
    if copy.picture and original.picture:
        apart = colours_at(copy, source[::8]) - colours_at(original, target[::8])
        if np.linalg.norm(apart, axis=1).mean() > DUPLICATES.same_colour:
            return None
    return as_pose(turn, shift)
