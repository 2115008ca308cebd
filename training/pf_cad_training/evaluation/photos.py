"""Measuring layouts against labelled photos and panoramas, listed as docs/training.md says."""

import gzip
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from PIL import Image
from scipy.optimize import linear_sum_assignment

from pf_cad.errors import InputError, expecting
from pf_cad.files import read_bytes
from pf_cad.geometry import as_pairs
from pf_cad.imaging.files import open_picture
from pf_cad_plugins.photos.boxes import best_box, best_box_exhaustively
from pf_cad_plugins.photos.evidence import Evidence
from pf_cad_plugins.photos.inference import Settings, score_views
from pf_cad_plugins.photos.photo import PhotoLayout
from pf_cad_plugins.photos.reader import estimate_room

SWEPT_RAYS = 50
Row = dict[str, Any]


def load_rows(folder: Path, count: int) -> list[Row]:
    """The first `count` records of each list of labelled pictures in a folder."""
    rows = []
    for path in (
        folder / f"{name}.jsonl{end}" for name in ("views", "panos") for end in ("", ".gz")
    ):
        if path.is_file():
            with expecting(path, "a list of labelled pictures"):
                content = read_bytes(path)
                lines = (gzip.decompress(content) if path.suffix == ".gz" else content).split(b"\n")
                rows += [json.loads(line) for line in lines if line.strip()][:count]
    if not rows:
        raise InputError(f"{folder}: has no views.jsonl or panos.jsonl; give a folder with one")
    return rows


def evaluate_row(row: Row, folder: Path, weights: Path | None) -> dict[str, float]:
    """The measures of one labelled picture. One that is refused counts as wholly wrong."""
    kind = "box" if row.get("kind", "cuboid") == "cuboid" else "other"
    with expecting(folder / row.get("image", ""), "labelled as docs/training.md says"):
        read_bytes(path := folder / row["image"], 1)
        try:
            found = estimate_room(path, Settings("all", weights), row.get("camera_height"))
        except InputError:
            found = None
        if "label" not in row:
            true = shapely.Polygon(row["floor_xy"])
            corners = found.room.corners if found else None
            shape = shapely.Polygon(None if corners is None else as_pairs(corners)).buffer(0)
            return {f"floor_iou_{kind}": shape.intersection(true).area / shape.union(true).area}
        if not found or not isinstance(found.layout, PhotoLayout):
            errors = dict.fromkeys(
                (f"pixel_error_{kind}{end}" for end in ("", "_lines", "_orientations")), 1.0
            )
            return errors | {"vanishing_degrees": 90.0, "refused": 1.0}
        return _measure_view(found.layout, row, open_picture(folder / row["label"]), kind, weights)


def _measure_view(
    layout: PhotoLayout, row: Row, label: Image.Image, kind: str, weights: Path | None
) -> dict[str, float]:
    """A photo's errors with each set of cues, and branch and bound's time beside a full sweep's."""
    view = layout.scored.view
    rays = layout.scored.view.camera.grid(*label.size)
    cosines = abs(np.array(row["vanishing_directions_camera"]) @ view.camera.axes.T).max(1)
    figures = {
        "refused": 0.0,
        "vanishing_degrees": float(np.degrees(np.arccos(cosines.clip(max=1))).mean()),
    }
    figures[f"pixel_error_{kind}"] = pixel_error(layout.box.labels(rays), np.asarray(label))
    for settings in (Settings("lines", weights), Settings("orientations", weights)):
        (scored,), _ = score_views([view], settings)
        box = scored.best_box()
        figures[f"pixel_error_{kind}_{settings.cues}"] = pixel_error(
            box.labels(rays), np.asarray(label)
        )
    context = layout.scored.context
    tables = Evidence(view, "lines" if context is None else "all", context, SWEPT_RAYS).tables(
        layout.scored.weights
    )
    (bounded, bound_seconds), (swept, sweep_seconds) = (
        _timed(lambda search=search: search(tables)) for search in (best_box, best_box_exhaustively)
    )
    is_same = abs(tables.score(bounded) - tables.score(swept)) < 1e-12
    return figures | {
        "same_optimum": float(is_same),
        "bound_ms": 1000 * bound_seconds,
        "sweep_ms": 1000 * sweep_seconds,
    }


def _timed(search: Callable[..., tuple[int, ...]]) -> tuple[tuple[int, ...], float]:
    """A search's result and its seconds on a second run, when the tables are in the cache."""
    search()
    started = time.perf_counter()
    return search(), time.perf_counter() - started


def pixel_error(found: np.ndarray, true: np.ndarray) -> float:
    """The share of pixels whose labels differ, under the best one-to-one matching of faces."""
    pairs = found.ravel().astype(int) * 256 + true.ravel()
    counts = np.bincount(pairs, minlength=256**2).reshape(256, 256)
    return float(1 - counts[linear_sum_assignment(-counts)].sum() / true.size)


def summarise_rows(results: list[dict[str, float]]) -> dict[str, float]:
    """The number of pictures, the mean of each share, and the median of every other measure."""
    figures: dict[str, float] = {"pictures": len(results)}
    for name in sorted({name for each in results for name in each}):
        average = np.mean if name.startswith(("pixel", "refused", "same")) else np.median
        figures[name] = round(float(average([each[name] for each in results if name in each])), 4)
    return figures
