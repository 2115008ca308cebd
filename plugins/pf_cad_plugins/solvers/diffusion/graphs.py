"""Layouts as graphs of walls, for the reranker to read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pf_cad.assemble import SETTINGS, Puzzle
from pf_cad.assemble.rooms.terms import (
    ALL_KNOTS,
    FIRST_KNOT,
    FROM_OPENING,
    MODEL_TERMS,
    TO_OPENING,
    Term,
)
from pf_cad.geometry.packed import OPENING_KINDS, WINDOW
from pf_cad.model import ROOM_TYPES
from pf_cad_plugins.solvers.diffusion.tokeniser import LENGTH_COUNT, TRAIT_COUNT, tokenise

WALL_TRAITS = 2 * LENGTH_COUNT + TRAIT_COUNT + len(ROOM_TYPES) + len(OPENING_KINDS) + 2
LATER_TRAITS = 2  # the last, which version 1 of the reranker's file does not have
WALL_TRAITS += len(SETTINGS) + LATER_TRAITS

_TERM_OF_KNOT = np.repeat(np.arange(len(Term)), np.diff(FIRST_KNOT))
_TERM_PITCH = 1000  # sets the knots of all terms on one rising line, for a single interpolation
_LINED_UP_KNOTS = _TERM_PITCH * _TERM_OF_KNOT + ALL_KNOTS
_FROM_OPENING, _TO_OPENING, _FROM_MODEL = (
    np.isin(np.arange(len(Term)), terms) for terms in (FROM_OPENING, TO_OPENING, MODEL_TERMS)
)
# Along these contacts walls pass messages.
_LINKS = np.isin(
    _TERM_OF_KNOT,
    [
        *(Term.FACING, Term.FACING_OUTDOOR, Term.IN_LINE, Term.IN_LINE_OUTDOOR),
        *(Term.MEETING, Term.BLOCKED_JAMB, Term.SAME_WALL),
    ],
)
# In these the second wall plays another part than the first, and so has columns of its own.
_ONE_WAY = (_FROM_OPENING & ~_TO_OPENING)[_TERM_OF_KNOT]
_SECOND_COLUMN = np.where(_ONE_WAY, len(ALL_KNOTS) + np.cumsum(_ONE_WAY) - 1, range(len(ALL_KNOTS)))
COLUMN_TERMS = np.r_[_TERM_OF_KNOT, _TERM_OF_KNOT[_ONE_WAY]]
COLUMNS = len(COLUMN_TERMS)

# A compact contact between two walls. Its term and value are one fractional index into ALL_KNOTS.
WALL_CONTACT = np.dtype([("knot", "f4"), ("amount", "f2"), ("first", "i2"), ("second", "i2")])


class Walls(NamedTuple):
    """The nodes, which are the same in every layout. Walls are numbered as in `Puzzle.shapes`."""

    traits: np.ndarray  # (walls, WALL_TRAITS)
    rooms: np.ndarray  # (walls,) the piece of each
    following: np.ndarray  # the next wall of the same room
    setting: int  # an index into SETTINGS

    @classmethod
    def of(cls, puzzle: Puzzle) -> "Walls":
        """The walls of a puzzle, with the denoiser's features of their first corners."""
        shapes, setting = puzzle.shapes, SETTINGS.index(puzzle.setting)
        tokens = tokenise(shapes, np.array([len(shapes.areas)]))
        edges = shapes.opening_edges
        lengths, traits = tokens.lengths[0, len(edges) :], tokens.traits[0, len(edges) :]
        widths, jambs = np.zeros((len(traits), len(OPENING_KINDS))), np.zeros((len(traits), 2))
        np.add.at(widths, (edges, shapes.opening_kinds), shapes.opening_widths)
        for end, corners in enumerate((edges, shapes.following[edges])):
            jamb = abs(shapes.opening_centres - shapes.corners[corners]) - shapes.opening_widths / 2
            nearness = np.exp(-jamb.clip(min=-1))  # a misread opening can overhang its wall by far
            np.maximum.at(jambs[:, end], edges, nearness * (shapes.opening_kinds != WINDOW))
        variances = puzzle.bodies.wall_variance[np.argsort(puzzle.walls)]
        columns = [
            *(np.tanh(lengths / 4), np.log(abs(lengths) + 0.3), traits, np.sqrt(widths), jambs),
            np.eye(len(ROOM_TYPES))[shapes.room_types[shapes.corner_pieces]],
            np.tile(np.eye(len(SETTINGS))[setting], (len(traits), 1)),
            np.c_[np.log1p(puzzle.records.guessed), np.log(variances) / 2],
        ]
        features = np.concatenate(columns, 1).astype(np.float16)
        return cls(features, shapes.corner_pieces, shapes.following, setting)


def wall_contacts(puzzle: Puzzle, evidence: np.ndarray) -> np.ndarray:
    """A layout's evidence as WALL_CONTACT records, less the denoiser's beliefs."""
    evidence = evidence.compress(~_FROM_MODEL[evidence["term"]])
    terms = evidence["term"]
    contacts = np.empty(len(evidence), WALL_CONTACT)
    low, high = ALL_KNOTS[FIRST_KNOT[terms]], ALL_KNOTS[FIRST_KNOT[terms + 1] - 1]
    values = _TERM_PITCH * terms + np.minimum(np.maximum(evidence["value"], low), high)
    contacts["knot"] = np.interp(values, _LINED_UP_KNOTS, np.arange(len(ALL_KNOTS)))
    contacts["amount"] = evidence["amount"]
    walls = np.r_[puzzle.walls, puzzle.walls[puzzle.bodies.opening_wall]]  # then those of openings
    for end, is_opening in (("first", _FROM_OPENING), ("second", _TO_OPENING)):
        contacts[end] = walls[evidence[end] + len(puzzle.walls) * is_opening[terms]]
    return contacts


class Graphs(NamedTuple):
    """Many layouts as one graph. A node is one wall in one layout."""

    traits: Tensor  # (walls, WALL_TRAITS)
    node_walls: Tensor
    contacts: Tensor  # (nodes, COLUMNS) how much of each knot
    node_rooms: Tensor
    following: Tensor
    preceding: Tensor
    room_layouts: Tensor
    senders: Tensor  # (links,)
    receivers: Tensor
    link_columns: Tensor
    link_weights: Tensor
    totals: Tensor  # (layouts, knots)
    settings: Tensor  # (layouts,)

    @classmethod
    def of(cls, puzzles: Sequence[tuple[Walls, Sequence[np.ndarray]]]) -> "Graphs":
        """The batch of graphs for some puzzles, given the walls and each layout's contacts."""
        each = [walls for walls, layouts in puzzles for _ in layouts]
        records = [contacts for _, layouts in puzzles for contacts in layouts]
        sizes, rooms = np.array([(len(walls.rooms), walls.rooms[-1] + 1) for walls in each]).T
        node_starts, nodes = np.cumsum(sizes) - sizes, int(sizes.sum())
        following = np.concatenate([w.following for w in each]) + np.repeat(node_starts, sizes)
        first_walls = np.cumsum([0, *(len(walls.rooms) for walls, _ in puzzles)])[:-1]
        first_walls = np.repeat(first_walls, [len(layouts) for _, layouts in puzzles])

        joined = np.concatenate([contacts.view(np.uint8) for contacts in records]).view(
            WALL_CONTACT
        )
        layouts = np.repeat(np.arange(len(records)), [len(contacts) for contacts in records])
        first, second = (joined[name] + node_starts[layouts] for name in ("first", "second"))
        low = joined["knot"].astype(int)
        amount = joined["amount"].astype(np.float32)
        high, share = np.ceil(joined["knot"]).astype(int), joined["knot"] % 1
        contacts, totals = torch.zeros(nodes, COLUMNS), torch.zeros(len(each), len(ALL_KNOTS))
        for knots, part in ((low, amount * (1 - share)), (high, amount * share)):
            _add(totals, layouts, knots, part)
            _add(contacts, first, knots, part)
            _add(contacts, second, _SECOND_COLUMN[knots], part * (first != second))
        linked, nearest = _LINKS[low], np.where(share > 0.5, high, low)
        arrays = (
            np.concatenate([walls.traits for walls, _ in puzzles]).astype(np.float32),
            np.arange(nodes) + np.repeat(first_walls - node_starts, sizes),
            contacts,
            np.concatenate([w.rooms for w in each]) + np.repeat(np.cumsum(rooms) - rooms, sizes),
            following,
            np.argsort(following, kind="stable"),
            np.repeat(np.arange(len(each)), rooms),
            np.r_[first[linked], second[linked]],
            np.r_[second[linked], first[linked]],
            np.r_[_SECOND_COLUMN[nearest[linked]], nearest[linked]],
            np.tile(np.sqrt(amount[linked]), 2)[:, None],
            totals,
            np.array([walls.setting for walls in each]),
        )
        return cls(*map(torch.as_tensor, arrays))


def _add(table: Tensor, rows: np.ndarray, columns: np.ndarray, amounts: np.ndarray) -> None:
    np.add.at(table.numpy().ravel(), rows * table.shape[1] + columns, amounts)
