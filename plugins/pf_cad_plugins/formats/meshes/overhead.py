"""Telling beams and tall cupboards from walls, although they too stand above the doors."""

import numpy as np
from scipy import ndimage

from pf_cad_plugins.formats.meshes.grid import FINEST_CELL, Grid
from pf_cad_plugins.formats.meshes.storey import ABOVE_DOORS, Storey

# In metres:
WIDEST_LEAVES = 2.6  # a wider doorway has no door in it
UNDER_BEAMS = 1.8
WALL_REACH = 0.25  # from a lintel to a wall that is under it, and not beside it
INDOORS = 0.5  # from the edge of the scan
TOP_BAND = 0.2  # under the ceiling, which cupboards do not reach
CUPBOARD_DEPTHS = 0.2, 0.9

MOSTLY = 0.6  # as a share of cells
NEIGHBOURS = np.ones((3, 3))


def beams(storey: Storey, grid: Grid, barrier: np.ndarray, footprint: np.ndarray) -> np.ndarray:
    """The cells of a barrier that hang across a room, further than any door's lintel does."""
    points, _, rows = storey.sections
    low = grid.counts(points[storey.heights[rows] < UNDER_BEAMS]) > 0
    labels, _ = ndimage.label(barrier & ~grid.dilated(low, WALL_REACH), NEIGHBOURS)
    indoors, found = ~grid.dilated(~footprint, INDOORS), np.zeros(grid.shape, bool)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        own = labels[box] == label
        length = np.hypot(*own.shape) * grid.cell + 2 * WALL_REACH
        if length > WIDEST_LEAVES and indoors[box][own].mean() > MOSTLY:
            found[box] |= own
    return grid.dilated(found, WALL_REACH) & ~grid.dilated(low, FINEST_CELL)


def with_cupboards(
    storey: Storey, grid: Grid, labels: np.ndarray, ceiling: np.ndarray
) -> np.ndarray:
    """The labels of rooms, grown over cupboards above which the ceiling runs on to a wall."""
    if storey.top - TOP_BAND < ABOVE_DOORS:
        return labels
    points, _, rows = storey.sections
    walls = grid.near(points[storey.heights[rows] > storey.heights[-1] - TOP_BAND])
    cores = ~grid.dilated(labels == 0, CUPBOARD_DEPTHS[1] / 3)
    rooms = np.where(np.isin(labels, labels[cores]), labels, 0)  # less the cupboards' insides
    patches, _ = ndimage.label(grid.opened(~walls & (rooms == 0), CUPBOARD_DEPTHS[0] / 2))
    beside, grown = grid.dilated(rooms, FINEST_CELL), labels.copy()
    cores = ~grid.dilated(patches == 0, CUPBOARD_DEPTHS[1] / 2)
    for label, box in enumerate(ndimage.find_objects(patches), 1):
        own = patches[box] == label
        owners = np.unique(beside[box][own & (beside[box] > 0)])
        if len(owners) == 1 and ceiling[box][own].mean() > MOSTLY and not cores[box][own].any():
            grown[box][own] = owners[0]
    return grown
