"""The network's answers for a whole sheet: what lies at any point, and what each line is."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from threadpoolctl import ThreadpoolController

from pf_cad.errors import InputError
from pf_cad.geometry import as_pairs, evenly_spaced, main_directions, unit
from pf_cad.limits import MOST_DRAWN_AREA
from pf_cad.recognise.segmentation.network import (
    STRIDE,
    encode,
    line_chances,
    region_chances,
    shipped_weights,
)
from pf_cad.recognise.segmentation.raster import (
    LINE_ROLES,
    PIXEL,
    REGION_WEIGHTS,
    REGIONS,
    VIEW_KINDS,
    Ink,
    rasterise,
    samples_of,
)
from pf_cad.recognise.segments import Span, connected_labels

BLOCK = STRIDE * PIXEL  # metres; the side of the squares in which the sheet is mapped
LARGEST_WINDOW = 44  # blocks a side; a larger cluster of ink is mapped in parts
OVERLAP = 3  # blocks of its neighbours that such a part sees
LONGEST_SEED = 60.0  # metres; a longer line, such as a frame, is mapped only near other ink
LINE_STEP = 0.4  # metres between the points at which a line is judged
MIRRORS = ((1, 1), (-1, -1), (1, -1), (-1, 1))  # the signs of x and y
QUICK_AREA = 4000  # square metres that the network maps in about a third of a second
SAMPLE_AREA = (2 * PIXEL) ** 2  # that each of `Maps.pixels_of` stands for
SIDEWAYS = np.array([[-0.15], [-0.07], [0], [0.07], [0.15]])  # metres
BLANK = np.eye(len(REGIONS), dtype="f4")[REGIONS.index("outside")]
ROW = 2**31  # a block's key is its column, plus this times its row
MOST_THREADS = 4

# The blocks that a box answers for, and its low and high corner, in blocks.
Window = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Maps:
    """The probabilities of REGIONS over a sheet, and of LINE_ROLES and VIEW_KINDS along its ink."""

    ink: Ink
    roles: np.ndarray  # (segments, LINE_ROLES); all zero for one that was not mapped
    views: np.ndarray  # (segments, VIEW_KINDS)
    origin: complex
    turn: complex  # from the sheet to the grid, which is square to most of the ink
    keys: np.ndarray  # of the blocks, sorted
    blocks: np.ndarray  # (blocks and then a blank one, STRIDE, STRIDE, REGIONS)

    @property
    def is_small(self) -> bool:
        """Whether the sheet can be mapped twice more in no time."""
        return len(self.keys) * BLOCK**2 < QUICK_AREA / 2.5

    def at(self, points: np.ndarray) -> np.ndarray:
        """The probabilities of REGIONS at points of any shape, interpolated between pixels."""
        local = (points - self.origin) * self.turn / PIXEL - (0.5 + 0.5j)
        x, y = np.floor(local.real).astype(np.int64), np.floor(local.imag).astype(np.int64)
        right, up = (
            (local.real - x).astype("f4")[..., None],
            (local.imag - y).astype("f4")[..., None],
        )
        below = self._pixels(x, y) * (1 - right) + self._pixels(x + 1, y) * right
        above = self._pixels(x, y + 1) * (1 - right) + self._pixels(x + 1, y + 1) * right
        return below * (1 - up) + above * up

    def shows(self, span: Span, region: str, least: float = 0.25) -> bool:
        """Whether a region lies along the middle of a span, or just to one side of it."""
        start, end = span
        points = (
            start + (end - start) * np.array([0.3, 0.5, 0.7]) + 1j * unit(end - start) * SIDEWAYS
        )
        return bool(self.at(points)[..., REGIONS.index(region)].mean(1).max() > least)

    def role_of(self, strokes: Sequence[int], role: str) -> float:
        """The mean chance that the lines of these strokes have a role."""
        firsts, lasts = (
            np.searchsorted(self.ink.strokes, strokes, side) for side in ("left", "right")
        )
        chances = np.concatenate(
            [self.roles[a:b, LINE_ROLES.index(role)] for a, b in zip(firsts, lasts, strict=True)]
        )
        return float(chances.sum() / max(len(chances), 1))

    def _pixels(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        keys = x // STRIDE + ROW * (y // STRIDE)
        block = np.searchsorted(self.keys, keys)
        block[np.r_[self.keys, -1][block] != keys] = -1
        return self.blocks[block, y % STRIDE, x % STRIDE]

    def pixels_of(self, region: str, least: float) -> np.ndarray:
        """The middles of every other pixel, each way, that is this region with such a chance."""
        block, y, x = np.nonzero(self.blocks[:-1, ::2, ::2, REGIONS.index(region)] > least)
        row, column = np.divmod(self.keys[block], ROW)
        local = (column + 1j * row) * BLOCK + (2 * x + 0.5 + 1j * (2 * y + 0.5)) * PIXEL
        return local / self.turn + self.origin


def floor_of(chances: np.ndarray) -> np.ndarray:
    """The chance of floor, from those of REGIONS."""
    return chances[..., 1]


def solid_of(chances: np.ndarray) -> np.ndarray:
    """The chance of a wall, a doorway or a window, from those of REGIONS."""
    return 1 - chances[..., 0] - chances[..., 1]


def segment(ink: Ink, is_final: bool = True) -> Maps:
    """Run the network wherever there is ink that may be a building.

    A small sheet's final maps are the mean over its mirror images. A vast one raises InputError.
    """
    seeds = (ink.hints < LINE_ROLES.index("contents")) & (abs(ink.ends - ink.starts) < LONGEST_SEED)
    origin, turn = _frame(ink.where(seeds))
    local = ink.moved(origin, turn)
    windows = list(_windows(local.where(seeds)))
    area = sum(np.prod(high - low) for _, low, high in windows) * BLOCK**2
    if area > MOST_DRAWN_AREA:
        cause = f"its lines cover over {MOST_DRAWN_AREA} m2"
        raise InputError(f"{cause}; set --units, or delete what is not the plan")
    mirrors = MIRRORS[: max(int(QUICK_AREA / max(area, 1)), 1)] if is_final else MIRRORS[:1]
    tasks = [(window, mirror) for window in windows for mirror in mirrors]
    sums = np.zeros((len(ink.starts), len(LINE_ROLES) + len(VIEW_KINDS)), "f4")
    keys = [np.zeros(0, np.int64), *(own[:, 0] + ROW * own[:, 1] for own, _, _ in windows)]
    blocks: list[np.ndarray] = []
    # The matrices are too small to share between threads, so each thread takes a window.
    blas = ThreadpoolController().select(user_api="blas")
    threads = min([MOST_THREADS, *(each["num_threads"] for each in blas.info())])
    with blas.limit(limits=1), ThreadPoolExecutor(threads) as pool:
        looks = pool.map(lambda task: _look(local, *task), tasks)
        for number, (regions, lines, chances) in enumerate(looks):
            if number % len(mirrors):
                blocks[-1] += regions / len(mirrors)
            else:
                blocks.append(regions / len(mirrors))
            sums[lines] += chances
    roles, views = np.split(sums, [len(LINE_ROLES)], 1)
    counts, order = np.maximum(roles.sum(1, keepdims=True), 1), np.concatenate(keys).argsort()
    blank = np.broadcast_to(BLANK, (1, STRIDE, STRIDE, len(REGIONS)))
    in_order = np.concatenate([*blocks, blank])[np.r_[order, len(order)]]
    return Maps(
        ink, roles / counts, views / counts, origin, turn, np.concatenate(keys)[order], in_order
    )


def _look(ink: Ink, window: Window, mirror: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """The chances in a window's own blocks, the segments there, and their summed chances."""
    (own, low, high), (across, up) = window, mirror
    corner, size = complex(*low) * BLOCK, complex(*(high - low)) * BLOCK
    offsets = (ink.starts + ink.ends - size) / 2 - corner
    reaches = abs(ink.ends - ink.starts) / 2
    near = (abs(offsets.real) < size.real / 2 + reaches) & (
        abs(offsets.imag) < size.imag / 2 + reaches
    )
    ink, (columns, rows), (x, y) = (
        ink.where(near).moved(corner, 1),
        (high - low).tolist(),
        (own - low).T,
    )
    line, points, _ = samples_of(ink, size, LINE_STEP)
    is_own = np.zeros((rows + 1, columns + 1), bool)
    is_own[y, x] = True
    mine = is_own[(points.imag / BLOCK).astype(int), (points.real / BLOCK).astype(int)]

    def mirrored(z: np.ndarray) -> np.ndarray:
        return size / 2 + across * (z - size / 2).real + 1j * up * (z - size / 2).imag

    ink = replace(
        ink, starts=mirrored(ink.starts), ends=mirrored(ink.ends), labels=mirrored(ink.labels)
    )
    cells = encode(weights := shipped_weights(), rasterise(ink, (rows * STRIDE, columns * STRIDE)))
    regions = region_chances(weights, cells)[::up, ::across]
    regions = regions.reshape(rows, STRIDE, columns, STRIDE, -1)[y, :, x] / REGION_WEIGHTS
    regions /= regions @ np.ones((len(REGIONS), 1), "f4")
    chances = line_chances(weights, cells, mirrored(points[mine]), ink.features()[line[mine]])
    lines, firsts = np.unique(line[mine], return_index=True)
    sums = np.add.reduceat(chances, firsts) if len(lines) else chances
    return regions, np.flatnonzero(near)[lines], sums


def _frame(ink: Ink) -> tuple[complex, complex]:
    """A grid's origin and turn that depend only on the ink, so that moving it changes nothing."""
    if not len(ink.starts):
        return 0, 1
    turn = complex(main_directions(ink.ends - ink.starts, np.zeros(1, int))[0].conjugate())
    tips = np.r_[ink.starts, ink.ends] * turn
    return (complex(tips.real.min(), tips.imag.min()) - 2.53 * BLOCK * (1 + 1j)) / turn, turn


def _windows(ink: Ink) -> Iterator[Window]:
    """The boxes to run the network on, which between them cover the ink."""
    if abs(ink.ends - ink.starts).sum() > 50 * MOST_DRAWN_AREA:
        yield np.zeros((0, 2)), np.zeros(2), np.full(2, MOST_DRAWN_AREA)
        return
    line, share = evenly_spaced(abs(ink.ends - ink.starts), BLOCK / 2)
    points = as_pairs(ink.starts[line] + share * (ink.ends - ink.starts)[line]) // BLOCK
    inked = np.unique(points.astype(np.int64) @ [1, ROW])
    around = np.unique(inked[:, None] + [x + ROW * y for x in (-1, 0, 1) for y in (-1, 0, 1)])
    blocks = np.c_[around % ROW, around // ROW]
    pairs = KDTree(blocks).query_pairs(1.5, output_type="ndarray")
    labels = connected_labels(len(blocks), *pairs.T)
    # A table in the middle of a hall is a cluster of its own, but must be seen with the hall.
    boxes = list[tuple[np.ndarray, np.ndarray, int]]()
    for label in np.argsort(-np.bincount(labels), kind="stable").tolist():
        own = blocks[labels == label]
        low, high = own.min(0), own.max(0)
        holder = next((n for a, b, n in boxes if (a <= low).all() and (high <= b).all()), label)
        labels[labels == label] = holder
        if holder == label:
            boxes.append((low, high, label))
    for _, _, label in boxes:
        yield from _parts(blocks[labels == label], blocks[labels == label])


def _parts(own: np.ndarray, cluster: np.ndarray) -> Iterator[Window]:
    """One window for these blocks of a cluster, or several if that is too large or mostly empty."""

    def box_of(blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = blocks.min(0) - OVERLAP, blocks.max(0) + OVERLAP
        seen = cluster[((cluster >= low) & (cluster <= high)).all(1)]
        return seen.min(0), seen.max(0) + 1

    low, high = box_of(own)
    spread = np.ptp(own, axis=0)
    along = own[:, spread.argmax()]
    if spread.max() > 4 * OVERLAP:
        cuts = along.min() + spread.max() * np.array([0.3, 0.5, 0.7])
        halves = [(own[along < cut], own[along >= cut]) for cut in cuts]
        areas = [sum(np.prod(b - a) for a, b in map(box_of, pair)) for pair in halves]
        if min(areas) < 0.9 * np.prod(high - low) or np.prod(high - low) > LARGEST_WINDOW**2:
            for half in halves[int(np.argmin(np.array(areas) * [1, 0.95, 1]))]:
                yield from _parts(half, cluster)
            return
    yield own, low, high
