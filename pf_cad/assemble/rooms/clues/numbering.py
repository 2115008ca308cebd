"""The clue in the rooms' numbers, which often follow the order of the doors along a corridor."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from pf_cad.assemble.common.problem import Layout
from pf_cad.assemble.rooms.clues.hypothesis import Clue, Guidance
from pf_cad.assemble.rooms.clues.kernels import (
    GIVEN_UP,
    DoorOrder,
    order_log_ratio,
)
from pf_cad.assemble.rooms.config import CLUES
from pf_cad.assemble.rooms.problem import Puzzle

_NUMBER = re.compile(r"\d+")


@dataclass(eq=False)
class NumberClue(Clue):
    """The rooms are numbered in the order of their doors, in one of three ways."""

    order: DoorOrder

    @classmethod
    def ways(cls, puzzle: Puzzle) -> list["NumberClue"]:
        """A walk with either hand on the wall, and odd and even sides, if most have numbers."""
        ranks = _ranks_by_number(puzzle)
        count = int((ranks >= 0).sum())
        if count < max(CLUES.fewest_numbered, CLUES.numbered_share * len(ranks)):
            return []
        following, preceding = puzzle.following_doors, np.argsort(puzzle.following_doors)
        ranks = ranks[puzzle.shapes.opening_pieces[puzzle.openings]]
        walk, sides = (
            _step_ratios(dict(steps), count) for steps in (CLUES.walk_steps, CLUES.side_steps)
        )
        orders = [
            DoorOrder(following, preceding, ranks, walk),
            DoorOrder(preceding, following, ranks, walk),
            DoorOrder(following, preceding, ranks, sides),
        ]
        return [cls("numbers", logit(CLUES.number_prior), order) for order in orders]

    def log_ratio(self, layout: Layout, mates: np.ndarray) -> float:
        """Each two doors that follow each other round a room count."""
        status = np.where(mates == np.arange(len(mates)), GIVEN_UP, mates).astype(np.int16)
        return order_log_ratio(self.order, status)

    def guide(self, guidance: Guidance, reference: Layout) -> Guidance:
        """A beam follows only one order."""
        return guidance._replace(order=self.order)


def _ranks_by_number(puzzle: Puzzle) -> np.ndarray:
    """Each piece's rank by the numbers in its name, its own number or its file's name; or -1.

    Numbers that several rooms share, as "Bedroom 1" and "Bath 1" do, are no rooms' numbers.
    """
    survey = puzzle.survey
    names = [[piece.name for piece in survey.pieces], [piece.number for piece in survey.pieces]]
    if survey.sources:
        names.append([survey.sources[piece.source].path.stem for piece in survey.pieces])

    def ranks(texts: list[str]) -> np.ndarray:
        keys = [tuple(map(int, _NUMBER.findall(text[:200]))) for text in texts]
        unique = sorted(key for key, count in Counter(keys).items() if key and count == 1)
        rank = {key: number for number, key in enumerate(unique)}
        return np.array([rank.get(key, -1) for key in keys])

    return max(map(ranks, names), key=np.max)


def _step_ratios(steps: dict[int, float], count: int) -> np.ndarray:
    """`DoorOrder.log_ratios`, from the chances of the steps in rank between neighbouring doors."""
    size = 2 * count + 2 * CLUES.order_reach * max(map(abs, steps))
    one_door = np.zeros(size)
    one_door[list(steps)] = list(steps.values())
    powers = np.arange(1, CLUES.order_reach + 1)[:, None]
    chances = np.fft.irfft(np.fft.rfft(one_door) ** powers, size).clip(0)
    return np.log(chances * count + 1 - one_door.sum() ** powers)
