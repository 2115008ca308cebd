"""Orientation maps (Lee, Hebert and Kanade, 2009)."""

import numpy as np

from pf_cad_plugins.photos.camera import Camera
from pf_cad_plugins.photos.lines import points_along

INSET = 0.03  # of a line at each end, where a line that only touches it must not stop its sweep


def orientation_map(
    lines: np.ndarray, axes: np.ndarray, camera: Camera, rays: np.ndarray
) -> np.ndarray:
    """(..., 3): whether the surface at each ray faces along each axis, and along no other.

    A line is swept along a second axis until a line of the third stops it. Where lines of both axes
    sweep, the surface faces the third. Seen along that, each swept area is a rectangle.
    """
    ends = camera.rays(lines)
    flat = rays.reshape(-1, 3).astype(np.float32)
    found = []
    for normal in range(3):
        stops = camera.rays(points_along(lines[axes == normal], 3)[0])
        is_swept = np.ones(len(flat), bool)
        for along, sweep in (
            ((normal + 1) % 3, (normal + 2) % 3),
            ((normal + 2) % 3, (normal + 1) % 3),
        ):
            own = ends[(axes == along) & (ends[:, 0, normal] * ends[:, 1, normal] > 1e-6)]
            (a, b, side), (stop_a, stop_b, stop_side), (ray_a, ray_b, ray_side) = (
                (each[..., along] / depth, each[..., sweep] / depth, each[..., normal] > 0)
                for each in (own, stops, flat)
                for depth in [abs(each[..., normal]) + 1e-9]
            )
            low, high, start = a.min(1)[:, None], a.max(1)[:, None], b.mean(1)[:, None]
            inset = INSET * (high - low)
            in_way = (stop_side == side[:, :1]) & (stop_a > low + inset) & (stop_a < high - inset)
            last = np.where(in_way & (stop_b > start), stop_b, np.inf).min(1, initial=np.inf)[
                :, None
            ]
            first = np.where(in_way & (stop_b < start), stop_b, -np.inf).max(1, initial=-np.inf)[
                :, None
            ]
            low, high, first, last = (each.astype(np.float32) for each in (low, high, first, last))
            is_swept &= (
                (ray_side == side[:, :1])
                & (ray_a > low)
                & (ray_a < high)
                & (ray_b > first)
                & (ray_b < last)
            ).any(0)
        found.append(is_swept)
    votes = np.stack(found, -1)
    return (votes & (votes.sum(1, keepdims=True) == 1)).reshape(rays.shape)
