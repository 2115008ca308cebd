"""Edges whose partners are known: those of shuffled tiles, and those of broken fragments."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

from pf_cad.imaging.continuation import (
    SPACING,
    WIDEST_BREAK,
    Damage,
    patch_points,
    pixels_at,
    tile_patches,
)
from pf_cad_training.data.fragments.puzzles import seeded_rng
from pf_cad_training.data.pictures.murals import FRAGMENT_SIDE, faded, mural
from pf_cad_training.data.pictures.scenery import scenery
from pf_cad_training.data.pictures.textures import Rng, noise
from pf_cad_training.data.tiles import as_jpeg, without_edges

SIDE = 320  # pixels
SOIL_SIDE = 200  # pixels of the stains that each side of a break has to itself
RENDER_SHARE = 0.15  # of the photographs
MOST_SEAMS = 56  # of tiles, in one example
BREAKS, BREAK_POINTS = 20, 12  # in one example


class Example(NamedTuple):
    """Patches on the two sides of some seams. Those with one index lie opposite each other."""

    patches: np.ndarray  # (2, points, seams, DEPTH, WIDTH, RGB)
    damage: Damage


def photograph(seed: str) -> Image.Image:
    """A made-up photograph: of scenery, or of a furnished room."""
    rng = seeded_rng(seed)
    if rng.random() > RENDER_SHARE:
        return scenery(rng, SIDE)
    from pf_cad_training.data.renders.rendering import SIZE, draw_camera, draw_stage, render

    stage, camera = draw_stage(rng, is_box=True), draw_camera(rng)
    return Image.fromarray(render(stage, camera.grid(*SIZE), rng).pixels)


def wall(seed: str) -> Image.Image:
    """A made-up mural, as blurred as a fragment's picture is when its patches are taken."""
    return mural(seeded_rng(seed), SIDE * 3 // 2, FRAGMENT_SIDE).filter(
        ImageFilter.GaussianBlur(0.8)
    )


def tile_example(picture: Image.Image, rng: Rng) -> Example:
    """The seams between tiles of a picture that were shuffled, and then worn or compressed."""
    if rng.random() < 0.4:
        picture = picture.resize([round(each * rng.uniform(0.7, 1.1)) for each in picture.size])
    pixels = np.rot90(np.asarray(picture), int(rng.integers(4)))[:, :: rng.choice([1, -1])]
    pixels = 255 * (pixels / np.float32(255)) ** np.float32(rng.lognormal(0, 0.2))
    pixels = pixels * rng.lognormal(0, 0.08, 3).astype(np.float32)
    grain = rng.standard_normal((*pixels.shape[:2], 1), np.float32) * rng.lognormal(-0.3, 0.7)
    pixels = (pixels + grain + 0.5).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.6:  # as the camera saved it
        pixels = as_jpeg(pixels, int(rng.integers(75, 98)))
    side = int(rng.integers(24, 33) if rng.random() < 0.85 else rng.integers(14, 44))
    rows, columns = min(len(pixels) // side, 8), min(pixels.shape[1] // side, MOST_SEAMS // 7)
    top, left = (
        rng.integers(n - side * k + 1) for n, k in zip(pixels.shape, (rows, columns), strict=False)
    )
    tiles = pixels[top : top + rows * side, left : left + columns * side]
    tiles = tiles.reshape(rows, side, columns, side, 3).swapaxes(1, 2).reshape(-1, side, side, 3)
    lost = int(rng.choice(4, p=[0.36, 0.14, 0.42, 0.08]))
    tiles = without_edges(tiles, lost)
    is_compressed = rng.random() < (0.15 if lost else 0.85)
    if is_compressed:
        order, size = rng.permutation(len(tiles)), tiles.shape[1]
        sheet = tiles[order].reshape(rows, columns, size, size, 3).swapaxes(1, 2)
        sheet = as_jpeg(sheet.reshape(rows * size, -1, 3), int(rng.triangular(40, 80, 96)))
        tiles[order] = (
            sheet.reshape(rows, size, columns, size, 3).swapaxes(1, 2).reshape(tiles.shape)
        )
    sides = tile_patches(tiles[columns:], 0), tile_patches(tiles[:-columns], 2)[::-1]
    return Example(np.stack(sides), Damage(2 * lost, is_compressed))


def break_example(picture: Image.Image, rng: Rng) -> Example:
    """Breaks across a picture, whose sides have worn unevenly, and faded apart."""
    pixels, pixel = np.asarray(picture), rng.uniform(1.5, 2.4)
    gap = rng.uniform(0, 1) if rng.random() < 0.2 else rng.uniform(1, WIDEST_BREAK)
    wear, shape = min(gap / 3.5, 1), (2, BREAK_POINTS, BREAKS)

    def wavering(size: float) -> np.ndarray:
        """For each side of each break, noise that varies slowly along it."""
        steps = rng.normal(0, size / 2, shape).cumsum(1)
        return steps - steps.mean(1, keepdims=True)

    # Many breaks cross one band, so that it alone does not tell them apart.
    margin = SPACING * BREAK_POINTS * pixel / 2
    middles = rng.uniform(margin, min(picture.size) - margin, (BREAKS, 2)).view(complex)[:, 0]
    ways = np.exp(1j * (rng.uniform(0, 7, BREAKS) + wavering(0.15)[0]))
    along = (SPACING * pixel * ways).cumsum(0)
    along = (
        middles
        + along
        - along.mean(0)
        + pixel * rng.normal(0, 0.5 + wear * 0.6, (2, 1, BREAKS)) * ways
    )
    steps = pixel * ways * np.array([1, -1])[:, None, None]
    losses = gap / 2 * np.exp(rng.normal(0, 0.45, (2, 1, BREAKS)) + wavering(0.3))
    origins = along + 1j * steps * losses
    steps = steps * np.exp(1j * wavering(0.03 + 0.1 * wear))
    points = patch_points(origins, steps)
    # Past a fragment's corner, its picture is only its edge drawn out.
    ends = origins[:, [0, -1]] + pixel * ways[[0, -1]] * rng.exponential(5, (2, 2, BREAKS)) * [
        [-1],
        [1],
    ]
    for end, outwards in ((ends[:, :1], -ways[:1]), (ends[:, 1:], ways[-1:])):
        end, outwards = (each[..., None, None].astype(np.complex64) for each in (end, outwards))
        points -= outwards * ((points - end) * outwards.conj()).real.clip(0)
    patches = faded(
        pixels_at(pixels, points), rng, wear * rng.uniform(0.3, 1.3), (2, 1, BREAKS, 1, 1)
    )
    soil = noise(rng, SOIL_SIDE, rng.uniform(1, 1.8)) * np.float32(wear * rng.uniform(0, 0.05))
    places = points / 4 + rng.uniform(0, SOIL_SIDE - SIDE * 3 // 8, (2, 1, BREAKS, 1, 2)).view(
        complex
    )
    patches *= 1 + pixels_at(soil[..., None], places)
    # Dirt and a restorer's marks gather at the edge, and say nothing of the picture.
    is_marked = rng.random((*shape, 1, patches.shape[-2], 1)) < 0.012 * wear * rng.integers(2)
    patches[..., :4, :, :] *= np.where(is_marked, np.float32(0.45), np.float32(1))
    return Example(patches, Damage(gap, is_broken=True))
