"""The wings of a layout: clusters of rooms that fit each other well, which move as rigid bodies.

On a large floor, a beam often gets each corridor's rooms right but joins the corridors wrongly.
With its wings contracted the puzzle is as small as a home, and a beam can join them afresh.
"""

from dataclasses import dataclass

import numpy as np

from pf_cad.assemble.common.jit import kernel
from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.clues.hypothesis import Guidance, PairGains
from pf_cad.assemble.rooms.clues.kernels import FREE, NO_POSES, fill_order_gains
from pf_cad.assemble.rooms.config import SEARCH
from pf_cad.assemble.rooms.contacts import contact_bodies
from pf_cad.assemble.rooms.problem import Bodies
from pf_cad.assemble.rooms.score import Scorer
from pf_cad.assemble.rooms.terms import height_at


@dataclass(frozen=True)
class Wings:
    """A puzzle in which each wing of a layout is one body."""

    scorer: Scorer  # of that puzzle, whose pieces are drawn where the layout has them
    layout: Layout  # of the whole puzzle
    labels: np.ndarray  # (bodies of the whole puzzle,) the wing of each
    openings: np.ndarray  # the number in the whole puzzle of each opening that is still free
    status: np.ndarray  # (openings of the whole puzzle,) FREE, or its mate within its wing

    @classmethod
    def of(
        cls,
        scorer: Scorer,
        layout: Layout,
        count: int,
        rng: np.random.Generator,
        sides: np.ndarray | None = None,
    ) -> "Wings":
        """About so many wings of a layout, of which some are single rooms.

        Bodies whose `sides` differ, and are not zero, never share a wing.
        """
        whole, (labels, status) = scorer.puzzle, wing_labels(scorer, layout, count, rng, sides)
        puzzle = whole.contracted(layout, labels, whole.openings[status == FREE])
        numbers = np.zeros(len(whole.shapes.opening_kinds), int)
        numbers[whole.openings] = np.arange(len(status))
        return cls(
            scorer.of_puzzle(puzzle, scorer.beliefs),
            layout,
            labels,
            numbers[puzzle.openings],
            status,
        )

    def guidance(self, whole: Guidance) -> Guidance:
        """The guidance of a beam over the wings, from that of one in the layout's own frame."""
        puzzle, poses = self.scorer.puzzle, NO_POSES
        ratios = np.zeros((len(self.status), len(self.status)))
        if len(whole.order.log_ratios):
            fill_order_gains(whole.order, self.status, ratios)
        ratios += sum(each.log_ratios for each in whole.pairs)
        if len(whole.poses.turns) and not whole.poses.reward:
            errors = np.zeros(puzzle.size, complex)
            np.add.at(errors, self.labels, whole.poses.turns / self.layout.turns)
            turns = np.exp(1j * np.angle(errors)) * puzzle.headings
            poses = poses._replace(turns=turns, heading_cosine=whole.poses.heading_cosine)
        return Guidance(poses, pairs=(PairGains(ratios[np.ix_(self.openings, self.openings)]),))

    def expanded(self, joined: Layout) -> Layout:
        """The layout of the whole puzzle, given one of its wings."""
        puzzle, labels = self.scorer.puzzle, self.labels
        turns = (joined.turns / puzzle.headings)[labels]
        shifts = (self.layout.shifts - puzzle.centres[labels]) * turns + joined.shifts[labels]
        components = joined.components[labels]
        return Layout(self.layout.turns * turns, shifts, components, self.layout.thickness)


def wing_labels(
    scorer: Scorer,
    layout: Layout,
    count: int,
    rng: np.random.Generator,
    sides: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The `labels` and the `status` of about so many `Wings` of a layout."""
    puzzle, contacts = scorer.puzzle, scorer.contacts(layout)
    mates, owners = scorer.mates(contacts), puzzle.opening_bodies
    is_met, gains = mates != np.arange(len(mates)), np.zeros((puzzle.size, puzzle.size))
    _add_gains(puzzle.bodies, contacts, scorer.curves.final, gains)
    np.add.at(gains, (owners, owners[mates]), SEARCH.wing_door_gain * is_met)
    labels = _clusters(
        gains + gains.T, count, rng, np.zeros(puzzle.size) if sides is None else sides
    )
    is_inside = is_met & (labels[owners] == labels[owners[mates]])
    return labels, np.where(is_inside, mates, FREE).astype(np.int16)


def _clusters(
    gains: np.ndarray, count: int, rng: np.random.Generator, sides: np.ndarray
) -> np.ndarray:
    """Labels from agglomerative clustering, in which the two that gain most, with noise, merge.

    Large clusters touch in many places whether or not they belong together, so they need more.
    """
    noise = rng.lognormal(0, SEARCH.wing_noise, gains.shape)
    gains, labels = gains * np.minimum(noise, noise.T), np.arange(len(gains))
    pairs = np.ascontiguousarray(np.argwhere(np.triu(gains > 0, 1)))
    _merge(gains, pairs, sides.astype(int), len(gains) - count, labels, np.ones(len(gains)))
    return np.unique(labels, return_inverse=True)[1]


@kernel
def _merge(
    gains: np.ndarray,
    pairs: np.ndarray,
    sides: np.ndarray,
    merges: int,
    labels: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Merge so many times. Only clusters that hold one of the `pairs` of bodies can gain."""
    for _ in range(merges):
        best, kept, gone = 0.0, -1, -1
        for pair in range(len(pairs)):
            one, other = labels[pairs[pair, 0]], labels[pairs[pair, 1]]
            is_barred = sides[one] != sides[other] and sides[one] * sides[other] > 0
            if one != other and gains[one, other] > best and not is_barred:
                merit = gains[one, other] / min(sizes[one], sizes[other]) ** SEARCH.wing_size_power
                if merit > best:
                    best, kept, gone = merit, min(one, other), max(one, other)
        if kept < 0:
            return
        sizes[kept] += sizes[gone]
        sides[kept] = sides[kept] if sides[kept] else sides[gone]
        for body in range(len(labels)):
            gains[kept, body] = gains[body, kept] = gains[kept, body] + gains[gone, body]
            labels[body] = kept if labels[body] == gone else labels[body]


@kernel
def _add_gains(
    bodies: Bodies, contacts: np.ndarray, heights: np.ndarray, gains: np.ndarray
) -> None:
    for contact in contacts:
        one, other = contact_bodies(bodies, contact["term"], contact["first"], contact["second"])
        gains[one, other] += contact["amount"] * height_at(
            heights, contact["term"], contact["value"]
        )
