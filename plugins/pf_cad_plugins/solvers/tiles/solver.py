"""The solver `tiles`, for a survey of square pictures."""

import numpy as np
from PIL import Image

from pf_cad.errors import InputError
from pf_cad.geometry import as_complex, as_pose
from pf_cad.hooks import Budget, Options
from pf_cad.imaging.colour import pixels_of
from pf_cad.meetings import find_joints
from pf_cad.model import SURE_CONFIDENCE, Arrangement, Note, Placement, Survey, note_on
from pf_cad_plugins.solvers.tiles.methods import solve_tiles

MAX_ASPECT = 8  # to 1; a longer picture needs --columns


def solve(
    survey: Survey, options: Options, rng: np.random.Generator, budget: Budget
) -> list[Arrangement]:
    """The arrangement of a survey's tiles, in the grid that suits them best."""
    pieces = survey.pieces
    if survey.constraints or any(piece.group for piece in pieces):
        raise InputError("the solver tiles takes no hints; remove them, or set --solver diffusion")
    images = [Image.fromarray(pixels_of(piece)[..., :3]) for piece in pieces]
    tiles = np.stack([np.asarray(image.resize((images[0].width,) * 2)) for image in images])
    found = solve_tiles(
        tiles, _shapes(len(pieces), options["columns"]), rng, budget, weights=options["weights"]
    )
    rows, columns = found.grid.shape
    places = np.argsort(found.grid.ravel())
    outlines = [as_complex(piece.outline) for piece in pieces]
    centres = np.array([each.mean() for each in outlines])
    side = np.ptp(outlines[0].real)
    shifts = centres[0] + side * (places % columns - 1j * (places // columns)) - centres
    poses = [as_pose(1, shift) for shift in shifts]
    chances = found.confidences[places].tolist()
    notes = [Note("method", f"{rows} x {columns} tiles, solved by {found.method}, {found.reason}")]
    if doubted := [
        p for p, chance in zip(pieces, chances, strict=True) if chance < SURE_CONFIDENCE
    ]:
        notes.append(note_on(doubted, "loose-fit", "its picture does not fix its place"))
    placements = tuple(map(Placement, (piece.id for piece in pieces), poses, chances))
    return [Arrangement(placements, find_joints(pieces, poses), tuple(notes), found.confidence)]


def _shapes(count: int, columns: int | None) -> list[tuple[int, int]]:
    """The (rows, columns) of each grid that so many tiles may fill."""
    shapes = [(count // each, each) for each in range(1, count + 1) if count % each == 0]
    if columns:
        fitting = [shape for shape in shapes if shape[1] == columns]
    else:
        fitting = [shape for shape in shapes if max(shape) <= MAX_ASPECT * min(shape)]
    if not fitting:
        cause = f"{count} tiles fill no {f'{columns} columns' if columns else 'usual picture'}"
        raise InputError(f"{cause}; look for missing ones, or set --columns")
    return fitting
