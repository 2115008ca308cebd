"""Makes up the fragments, photos and tiles that the docs' examples read.

python examples/make_samples.py FOLDER
"""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from pf_cad_plugins.photos.camera import Camera
from pf_cad_plugins.photos.panorama import sphere
from pf_cad_plugins.solvers.tiles.pictures import cut
from pf_cad_training.data.cases import scattered
from pf_cad_training.data.fragments.paint import painted, painting
from pf_cad_training.data.fragments.puzzles import named_puzzle
from pf_cad_training.data.renders.rendering import draw_stage, render


def make_samples(folder: Path) -> None:
    """Write every sample into the folder."""
    for name in ("cutouts", "squares"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    _fragments(folder)
    _room(folder)
    _tiles(folder)


def _fragments(folder: Path) -> None:
    rng = np.random.default_rng(0)
    pieces = painted(scattered(named_puzzle("sample/1", "cracks"), rng), rng)
    scan = Image.new("RGB", (1700, 1700))
    outlines = []
    for number, piece in enumerate(pieces):
        picture = Image.open(io.BytesIO(piece.picture or b""))
        place = np.multiply(divmod(number, 4), 410) + 30
        picture.save(folder / "cutouts" / f"{number}.png")
        scan.paste(picture, place.tolist(), picture)
        points = np.array(piece.outline) * [1, -1]
        points = (points - points.min(0)) * picture.width / np.ptp(points[:, 0]) + place
        outlines.append(f'<polygon points="{" ".join(map(str, points.ravel()))}" fill="tan"/>')
    scan.save(folder / "scan.jpg", quality=95)
    page = 'xmlns="http://www.w3.org/2000/svg" width="425mm" height="425mm" viewBox="0 0 1700 1700"'
    (folder / "shards.svg").write_text(f"<svg {page}>{''.join(outlines)}</svg>")


def _room(folder: Path) -> None:
    rng = np.random.default_rng(11)
    stage = draw_stage(rng, is_box=True)
    stage = stage._replace(eye=(stage.eye[0], stage.eye[1], 1.5))
    views = {
        "photo": Camera.turned((640, 480), 380, 0.5, -0.15).grid(640, 480),
        "panorama": sphere(1024, 512),
    }
    for name, rays in views.items():
        Image.fromarray(render(stage, rays, rng).pixels).save(folder / f"{name}.jpg", quality=92)


def _tiles(folder: Path) -> None:
    rng = np.random.default_rng(0)
    tiles = rng.permutation(cut(np.asarray(painting(rng, 336))[:224], 28))
    Image.fromarray(tiles.reshape(8, 12, 28, 28, 3).swapaxes(1, 2).reshape(224, 336, 3)).save(
        folder / "shuffled.png"
    )
    for number, tile in enumerate(tiles):
        Image.fromarray(tile).save(folder / "squares" / f"{number}.png")


if __name__ == "__main__":
    make_samples(Path(sys.argv[1]))
