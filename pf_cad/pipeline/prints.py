"""Prints and letters in a folder, such as PDFs: which of them are skipped, and why."""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from pf_cad.errors import InputError
from pf_cad.files import read_bytes, seal_in
from pf_cad.hooks import Reader
from pf_cad.limits import MOST_FILE_BYTES
from pf_cad.pipeline.registry import blaming

NAME_IT = "name it on the command line to have it read"
_LAYOUT = re.compile(r"[- ](model|layout\d*)$")  # what AutoCAD adds to the name of a print


class Skip(NamedTuple):
    """Why a file is skipped."""

    reason: str  # completes "skipped, as ..."
    is_doubtful: bool = False  # whether a room may be missing without it


OWN = Skip("pfcad wrote it")


def skipped_in_job(readers: Mapping[Path, Reader], named: Collection[Path]) -> dict[Path, Skip]:
    """The prints to skip among the claimed files of one job. A file that is named never is.

    Beside drawings in other formats, all are skipped, and only a plan with no namesake is in
    doubt. Where prints are the job's drawings, any that is skipped may be a missing room.
    """
    drawings = _drawings(readers)
    plans, documents, unreadable, copies = _sorted_out(readers, named, drawings)
    if drawings:
        reason = f"it may be a print of the job's other drawings; if it is not, {NAME_IT}"
        unread = {path: Skip(why) for path, why in (documents | unreadable).items()}
        return copies | unread | dict.fromkeys(plans, Skip(reason, is_doubtful=True))
    return copies | {path: Skip(why, bool(plans)) for path, why in (documents | unreadable).items()}


def skipped_in_batch(readers: Mapping[Path, Reader], folders: Collection[Path]) -> dict[Path, Skip]:
    """The prints among the claimed files of a batch that are no jobs of their own."""
    plans, documents, unreadable, copies = _sorted_out(readers, (), [*_drawings(readers), *folders])
    unread = {path: Skip(why, bool(plans)) for path, why in unreadable.items()}
    return copies | unread | {path: Skip(why) for path, why in documents.items()}


def _drawings(readers: Mapping[Path, Reader]) -> list[Path]:
    """The claimed files that are neither prints nor photos."""
    return [p for p, r in readers.items() if not (r.holds_plan or r.last_resort or r.stands_in)]


class _Prints(NamedTuple):
    plans: list[Path]
    documents: dict[Path, str]  # each with the reason to skip it
    unreadable: dict[Path, str]
    copies: dict[Path, Skip]  # of another input, or of pfcad's own plan


def _sorted_out(
    readers: Mapping[Path, Reader], named: Collection[Path], originals: Collection[Path]
) -> _Prints:
    found = _Prints([], {}, {}, {})
    namesakes = {(p.name if p.is_dir() else p.stem).casefold(): p for p in originals}
    for path, reader in readers.items():
        if not reader.holds_plan or path in named:
            continue
        stem = path.stem.casefold()
        if original := namesakes.get(stem) or namesakes.get(_LAYOUT.sub("", stem)):
            found.copies[path] = Skip(f"it goes with {original.name}")
            continue
        try:
            with blaming(reader, path):
                _look_into(path, reader.holds_plan, found)
        except InputError as error:
            found.unreadable[path] = "it " + str(error).removeprefix(f"{path}: ")
    return found


def _look_into(path: Path, holds_plan: Callable[[Path], bool], found: _Prints) -> None:
    if path.stat().st_size > MOST_FILE_BYTES:
        found.unreadable[path] = f"it is over {MOST_FILE_BYTES // 10**6} MB"
    elif seal_in(read_bytes(path)):  # even if someone has since added comments to it
        found.copies[path] = OWN
    elif holds_plan(path):
        found.plans.append(path)
    else:
        found.documents[path] = f"it does not look like a plan; if it is one, {NAME_IT}"
