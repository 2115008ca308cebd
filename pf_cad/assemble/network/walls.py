"""Where each wall's thickness comes from: whether it is measured, derived or assumed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pf_cad.assemble.network.config import NETWORK
from pf_cad.assemble.network.lengths import walls_between
from pf_cad.assemble.network.observations import Network
from pf_cad.assemble.network.sampler import Posterior, inverse, normal_equations
from pf_cad.geometry.packed import OPEN_PLAN
from pf_cad.model import Joint, ThicknessSource

SOURCES: tuple[ThicknessSource, ...] = ("assumed", "derived", "measured")  # from the weakest
ASSUMED, DERIVED, MEASURED = range(3)


def with_thickness_sources(
    joints: Sequence[Joint], network: Network, posterior: Posterior
) -> Iterator[Joint]:
    """The joints, of which those in the network say where their thickness comes from."""
    sources, frame = _sources(network, posterior), network.frame
    for joint in joints:
        rooms = [frame.numbers.get(side.piece, -1) for side in (joint.first, joint.second)]
        if min(rooms) >= 0 and joint.thickness_from != "measured":
            walls = walls_between(frame, network.walls, network.wall_kinds, rooms)
            joint = replace(joint, thickness_from=SOURCES[min(sources[walls], default=ASSUMED)])
        yield joint


def _sources(network: Network, posterior: Posterior) -> np.ndarray:
    """An index into `SOURCES` for each wall."""
    model, first_case = network.model, network.model.design.first_case
    expected = (posterior.chosen == first_case[:-1]).mean(0)
    holds = (posterior.chosen < first_case[1:] - 1).mean(0) > 0.5  # it is no blunder
    is_measured = np.isin(
        np.arange(len(network.wall_rows)), network.revealed[holds[network.reveal_rows]]
    )
    tapes = []
    for number, rows, walls in network.lengths:
        hint = network.hints[number]
        is_measured[walls[holds[rows[: len(walls)]]]] = True
        if hint.kind == "thickness" and not hint.pieces and holds[rows].all():
            thicknesses = model.values + model.matrix @ posterior.solutions.mean(0)
            is_measured |= (
                abs(thicknesses[network.wall_rows] - (hint.length or 0)) < NETWORK.same_wall
            )
        elif not len(walls):
            tapes += rows.tolist()

    # A wall is derived if it stays fixed when nothing is assumed of any wall's thickness.
    counted = holds | (np.diff(first_case) == 1)
    counted[network.wall_rows] = (network.wall_kinds == OPEN_PLAN) & (
        expected[network.wall_rows] > 0.5
    )
    counted[network.line_rows] = expected[network.line_rows] > NETWORK.believed
    variances = _thickness_variances(network, posterior, counted)
    is_derived = variances < NETWORK.derived_sigma**2
    if tapes:  # or if it is one of a few walls that share a taped length
        counted[tapes] = False
        is_derived |= variances < NETWORK.taped_share * _thickness_variances(
            network, posterior, counted
        )
    return np.maximum(MEASURED * is_measured, DERIVED * is_derived)


def _thickness_variances(network: Network, posterior: Posterior, counted: np.ndarray) -> np.ndarray:
    """The variance of each wall's thickness, if only these observations count."""
    model = network.model
    first_case = model.design.first_case[:-1]
    is_vague, is_wall = ~counted[model.owners], np.isin(model.owners, network.wall_rows)
    # Every wall keeps a vague prior, so that those along one tape share it.
    vague = model._replace(
        variances=np.where(is_vague, np.where(is_wall, 1.0, 1e4), model.variances),
        noises=np.where(is_vague, 0, model.noises),
        design=model.design._replace(usual=np.where(is_vague, -1, model.design.usual)),
    )
    matrix = normal_equations(
        vague, first_case, np.median(posterior.sigmas, 0), model.counts
    ).matrix
    rows = model.matrix[network.wall_rows]
    return rows.multiply(rows @ inverse(matrix + 1e-6 * np.eye(len(matrix)))).sum(1)
