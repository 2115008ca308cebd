"""Pictures to train the tile networks on, and the puzzles that are cut from them."""

import io
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from pf_cad.errors import InputError, expecting
from pf_cad.files import is_hidden, list_folder
from pf_cad.hooks import PICTURE_SUFFIXES
from pf_cad.imaging.files import open_picture

KEPT_SIDE = 96  # pixels; puzzles are cut from parts of a picture of this size
LARGEST_DIGIT = 32  # smaller pictures are taken whole, and only bent a little
FEWEST = 10


def load_pictures(path: Path, key: str) -> list[np.ndarray]:
    """The (rows, columns, channels) bytes of a folder's pictures, or of a NumPy file's.

    `key` names the array in an .npz file that holds several.
    """
    if path.is_dir():
        files = [
            each
            for each in list_folder(path)
            if each.suffix.lower() in PICTURE_SUFFIXES and not is_hidden(each)
        ]
        if not files:
            raise InputError(f"{path}: holds no pictures; give a folder of them, or an .npz file")
        return [np.asarray(open_picture(each).convert("RGB")) for each in files]
    with expecting(path, "an array of pictures"):
        try:
            loaded = np.load(path)
        except (OSError, EOFError) as error:
            raise ValueError(error) from error
        if not isinstance(loaded, np.ndarray):
            loaded = loaded[key if key in loaded or len(loaded.files) > 1 else loaded.files[0]]
        loaded = loaded[..., None] if loaded.ndim == 3 else loaded
        if loaded.ndim != 4 or loaded.shape[3] not in (1, 3) or not loaded.size:
            raise ValueError(f"its shape is {loaded.shape}")
        return list((loaded * (255 if loaded.max() <= 1 else 1)).clip(0, 255).astype(np.uint8))


def stack_pictures(pictures: list[np.ndarray], path: Path) -> Tensor:
    """The pictures as one tensor: resized to one size, and with one channel if all are grey."""
    if len(pictures) < FEWEST:
        raise InputError(f"{path}: has only {len(pictures)} pictures; give at least {FEWEST}")
    if len({each.shape for each in pictures}) > 1 or max(pictures[0].shape) > KEPT_SIDE:
        images = (Image.fromarray(each.squeeze()).convert("RGB") for each in pictures)
        pictures = [np.asarray(image.resize((KEPT_SIDE, KEPT_SIDE))) for image in images]
    stack = torch.from_numpy(np.stack(pictures))
    return stack[..., :1] if (stack == stack[..., :1]).all() else stack


def draw_puzzles(pictures: Tensor, count: int, side: int, pixels: int) -> Tensor:
    """Random puzzles as (puzzles, tiles, rows, columns, channels) bytes, in their true order.

    A digit is bent a little. A larger picture gives a random crop, which may be mirrored.
    """
    chosen = pictures[torch.randint(len(pictures), (count,))].permute(0, 3, 1, 2).float()
    size = side * pixels
    if max(pictures.shape[1:3]) <= LARGEST_DIGIT:
        # About the middle, where digits have their centre of mass. A third stay as they are.
        bend = 0.09 * torch.randn(count, 2, 2) * (torch.rand(count, 1, 1) > 1 / 3)
        shift = -bend.sum(2, keepdim=True) / pictures.shape[1]
        frames = torch.cat([torch.eye(2) + bend, shift], 2)
        shape = list(chosen.shape)
    else:
        zoom = torch.rand(count, 1, 1) * 0.55 + 0.3
        mirror = torch.diag_embed(torch.stack([torch.randn(count).sign(), torch.ones(count)], 1))
        frames = torch.cat([zoom * mirror, (1 - zoom) * (2 * torch.rand(count, 2, 1) - 1)], 2)
        shape = [count, chosen.shape[1], size, size]
    grid = functional.affine_grid(frames, shape, align_corners=False)
    whole = functional.grid_sample(chosen, grid, align_corners=False)
    if 0 <= whole.shape[2] - size < 2:  # as MNIST's 28 pixels are to three tiles of 9
        whole = whole[..., :size, :size]
    else:
        whole = functional.interpolate(whole, (size, size), mode="area")
    tiles = whole.round().byte().unflatten(3, (side, pixels)).unflatten(2, (side, pixels))
    return tiles.permute(0, 2, 4, 3, 5, 1).flatten(1, 2)


def as_jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    """An RGB picture after it was saved as a JPEG, with the usual subsampling of its colours."""
    Image.fromarray(np.ascontiguousarray(pixels)).save(
        content := io.BytesIO(), "jpeg", quality=quality
    )
    return np.array(Image.open(content))


def without_edges(tiles: np.ndarray, lost: int) -> np.ndarray:
    """(tiles, rows, columns, channels) squares that have lost so many pixels from every edge."""
    end = tiles.shape[1] - lost
    return tiles[:, lost:end, lost:end].copy()
