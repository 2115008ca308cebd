"""Loop misclosures: how far one ends from the start, after going round a ring of doors."""

import statistics
from collections import defaultdict
from collections.abc import Iterator

from pf_cad.model import Arrangement, Joint, Pose, Span, Survey


def loops(survey: Survey, arrangement: Arrangement) -> Iterator[tuple[list[str], float]]:
    """Each door is taken to meet exactly, across the usual wall. The loops are independent."""
    doors = [joint for joint in arrangement.joints if joint.kind in ("door", "opening")]
    walls = [joint.thickness for joint in doors if joint.kind == "door"]
    usual = statistics.median(walls) if walls else 0.0
    poses = {placement.piece: placement.pose for placement in arrangement.placements}
    ways = defaultdict[str, list[tuple[int, str, complex]]](list)
    for number, joint in enumerate(doors):
        miss = _miss(joint, poses, usual if joint.kind == "door" else 0.0)
        ways[joint.first.piece].append((number, joint.second.piece, miss))
        ways[joint.second.piece].append((number, joint.first.piece, -miss))

    # A tree of doors gives each room a path and a drift. Every other door closes a loop.
    reached: dict[str, tuple[list[str], complex]] = {}
    used = set()
    for start in (piece.id for piece in survey.pieces if piece.id not in reached):
        reached[start], queue = ([start], 0j), [start]
        for room in queue:
            path, drift = reached[room]
            for number, other, miss in ways[room]:
                if number in used:
                    continue
                used.add(number)
                if other not in reached:
                    reached[other] = [*path, other], drift + miss
                    queue.append(other)
                    continue
                back, other_drift = reached[other]
                shared = len(set(path) & set(back))
                yield (
                    [*path[shared - 1 :], *back[: shared - 1 : -1]],
                    abs(drift + miss - other_drift),
                )


def _miss(joint: Joint, poses: dict[str, Pose], thickness: float) -> complex:
    def ends(span: Span) -> list[complex]:
        return [complex(*poses[span.piece].apply(point)) for point in (span.start, span.end)]

    (start, end), other = ends(joint.first), ends(joint.second)
    along = (end - start) / abs(end - start)
    seen = (sum(other) - start - end) / 2 / along
    # The side on which the other room lies, even where the two overlap a little.
    outwards = 1 if seen.imag * joint.thickness >= 0 else -1
    return (seen - 1j * outwards * thickness) * along
