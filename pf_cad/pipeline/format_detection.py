"""Format detection: which reader takes which files, and why the rest are skipped."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pf_cad.account import Ledger
from pf_cad.errors import InputError, PluginError
from pf_cad.files import contents_of, is_hidden, is_untouched, read_bytes, seal_in
from pf_cad.hooks import Reader
from pf_cad.limits import MOST_FILE_BYTES
from pf_cad.model import Note
from pf_cad.pipeline.prints import OWN, skipped_in_job
from pf_cad.pipeline.registry import blaming, installed

HEAD_BYTES = 65536  # what a reader is shown when it is asked to claim a file
SKIPPED = "skipped-file"  # the code of its notes
MIN_LENGTHS = 2  # a width and a depth; text with fewer describes no room
WORDS_PER_LENGTH = 6  # at most, in a table of measurements
# Formats in which surveys come, and that no built-in reader takes.
UNREAD_SUFFIXES = (
    *(".3dm", ".dae", ".dgn", ".dwf", ".fbx", ".pln", ".rvt", ".skp", ".step", ".stp", ".vwx"),
    *(".e57", ".gsi", ".las", ".laz", ".pts", ".xyz", ".usd", ".usda", ".usdc", ".usdz"),
    *(".gpkg", ".kml", ".kmz", ".shp", ".svgz", ".numbers"),
    *(".7z", ".gz", ".rar", ".zip", ".crdownload", ".part", ".icloud"),
)


class Claim(NamedTuple):
    """A set of files that one reader reads together."""

    reader: Reader
    paths: Sequence[Path]


class JobFiles(NamedTuple):
    """The files of a job: those that are read, and an account of all."""

    claims: list[Claim]  # the sets of files that are read together, in the order given
    names: dict[Path, str]  # of every file, as the ledger has it
    ledger: Ledger
    notes: list[Note]


def claim_job(inputs: Sequence[Path]) -> JobFiles:
    """Find a reader for the files of a job, and account for those that are skipped.

    A file that the user named must be read. One that only lies in a folder may be skipped.
    """
    names, named, notes = _listed_files(inputs), set(inputs), list[Note]()
    ignored = {p: "it is hidden" for p in names if _is_system_file(p) and p not in named}
    hints = {p for p in names if p.name.endswith("hints.toml") and p not in named}
    readers = dict[Path, Reader]()
    for path in names:
        if not path.is_file() or path in ignored or path in hints:
            continue
        if not (reader := reader_for(path, notes)):
            continue
        if reader.holds_plan and path not in named:
            readers[path] = reader  # it is looked into below, and never fails the job there
        elif path.stat().st_size > MOST_FILE_BYTES:
            raise InputError(f"{path}: is over {MOST_FILE_BYTES // 10**6} MB; split or purge it")
        elif path not in named and is_untouched(path):
            ignored[path] = "pfcad wrote it"
        else:
            readers[path] = reader
    prints = skipped_in_job(readers, named)
    readers = {path: reader for path, reader in readers.items() if path not in prints}
    for path, main in companions(readers, names).items():
        if not (path in named and path in readers):
            inside = [p for p in names if p.is_relative_to(path)] if path.is_dir() else [path]
            ignored |= dict.fromkeys(inside, f"it goes with {main.name}")
    for path in inputs:
        if path in names and not path.is_dir() and path not in readers and path not in ignored:
            raise InputError(f"{path}: {_why_unclaimed(path)}{installed().failures()}")
    if any(not reader.last_resort for path, reader in readers.items() if path not in ignored):
        spare = (p for p, reader in readers.items() if reader.last_resort and p not in named)
        ignored = dict.fromkeys(spare, "the job has drawings") | ignored
    readers = {path: reader for path, reader in readers.items() if path not in ignored}
    prints = {path: skip for path, skip in prints.items() if path not in ignored}
    if not readers:
        where = ", ".join(map(str, inputs))
        cure = _known_formats() + installed().failures()
        for path, skip in prints.items():
            if skip != OWN:
                cure = f"{path.name} was skipped, as {skip.reason}"
        raise InputError(f"{where}: holds no drawing, other than pfcad's own; {cure}")
    ignored |= {path: skip.reason for path, skip in prints.items()}
    ledger = _account_of_files(names, readers.keys(), hints, ignored)
    for path in (path for path, skip in prints.items() if skip.is_doubtful):
        ledger.question([names[path]], ignored[path], code=SKIPPED)
    return JobFiles(group_claims(readers), names, ledger, notes)


def _account_of_files(
    names: dict[Path, str], claimed: Collection[Path], hints: set[Path], ignored: dict[Path, str]
) -> Ledger:
    """What becomes of each file. `ignored` holds the reasons that are known already."""
    ledger = Ledger("files")
    stems = {(path.parent, base_name(path)) for path in claimed}
    for path, name in names.items():
        if path in claimed or path in hints:
            ledger.use([name])
        elif path in ignored and (is_hidden(path) or not path.is_dir()):
            ledger.ignore([name], ignored[path], SKIPPED)
        elif path.is_dir():
            continue
        elif (path.parent, base_name(path)) in stems:
            ledger.ignore([name], "it goes with a file of its name", SKIPPED)
        elif doubt := why_unread(path):
            ledger.question([name], doubt, code=SKIPPED)
        else:
            ledger.ignore([name], "it is not a file that pfcad reads", SKIPPED)
    return ledger


def _listed_files(inputs: Sequence[Path]) -> dict[Path, str]:
    """Each input and all that lies under it, once, with a name to list it by."""
    found: dict[Path, tuple[Path, str]] = {}  # by true path
    for given in inputs:
        if not given.exists():
            raise InputError(f"{given}: there is no such file or folder; check the path")
        base = given if len(inputs) == 1 and given.is_dir() else given.parent
        for path in contents_of(given) if given.is_dir() else [given]:
            listing = path, path.relative_to(base).as_posix()
            if path == given or path.resolve() not in found:
                found[path.resolve()] = listing
    return dict(found.values())


def _is_system_file(path: Path) -> bool:
    """Whether a file is hidden, other than the stub of one that iCloud took off the disk."""
    return is_hidden(path) and path.suffix != ".icloud"


def base_name(path: Path) -> str:
    """A file's name without any of its suffixes, which it shares with its side files."""
    return re.sub(r"(\.[a-z]\w*)+$", "", path.name.casefold())


def why_unread(path: Path) -> str | None:
    """Why a file that no reader claims is skipped, if it may hold a room; otherwise None."""
    if not path.is_file():
        return "it is a link to nothing, or no ordinary file"
    if path.suffix.lower() in UNREAD_SUFFIXES:
        return "pfcad does not read its format; if it holds a room, export that as DXF"
    if not _readers_of_suffix(path) or seal_in(content := read_bytes(path, MOST_FILE_BYTES)):
        return None
    text = content[:HEAD_BYTES].replace(b"\0", b"").strip()
    if not text:
        return "it is empty; save it again, or delete it"
    is_whole_json = path.suffix.lower() == ".json" and text.endswith((b"}", b"]"))
    if (path.suffix.lower() == ".txt" or is_whole_json) and not _has_measurements(text):
        return None
    return f"it {_why_unclaimed(path)}"


def _has_measurements(text: bytes) -> bool:
    """Whether a text has measurements in it, and is no mere remark with a date or an address."""
    lengths = re.findall(rb"(?<![\d./-])(?:\d+[.,]\d+|\d{3,5}|\d+')(?![\d./:-])", text)
    return len(lengths) >= max(MIN_LENGTHS, len(text.split()) / WORDS_PER_LENGTH)


def reader_for(path: Path, notes: list[Note] | None = None) -> Reader | None:
    """The reader that claims a file, if any. One that checks the content comes first.

    A reader whose check fails is only added to `notes`, so long as another takes the file.
    """
    failures = []
    for reader in sorted(_readers_of_suffix(path), key=lambda reader: reader.claims is None):
        try:
            with blaming(reader, path):
                is_claimed = reader.claims is None or reader.claims(
                    path, read_bytes(path, HEAD_BYTES)
                )
        except PluginError as error:
            failures.append(error)
            continue
        if is_claimed:
            if notes is not None:
                notes += [Note("plugin", str(failure)) for failure in failures]
            return reader
    if failures:
        raise failures[0]
    return None


def companions(readers: dict[Path, Reader], others: Iterable[Path]) -> dict[Path, Path]:
    """Each of the `others` that only repeats a claimed file, with the file that it repeats."""
    # A file may be a companion of any file whose stem begins its name.
    neighbours, found = defaultdict(list), dict[Path, Path]()
    for other in others:
        name = other.name.casefold()
        for end, letter in enumerate(name):
            if not letter.isalnum():
                neighbours[other.parent, name[:end]].append(other)
    for path, reader in readers.items():
        for other in neighbours[path.parent, path.stem.casefold()]:
            if other == path:
                continue
            is_spare = other in readers and readers[other].stands_in and other.stem == path.stem
            with blaming(reader, path):
                is_copy = (is_spare and not reader.last_resort) or reader.companion(path, other)
            if is_copy and found.get(path) != other:
                found[other] = path
    return found


def group_claims(readers: dict[Path, Reader]) -> list[Claim]:
    """The claimed files in the sets that are read together. A set never spans two folders."""
    by_reader = defaultdict(list)
    order = {path: number for number, path in enumerate(readers)}
    for path, reader in readers.items():
        by_reader[reader.name, path.parent].append(path)
    claims = []
    for paths in by_reader.values():
        reader = readers[paths[0]]
        with blaming(reader, paths[0]):
            claims += [Claim(reader, group) for group in reader.group(paths)]
    return sorted(claims, key=lambda claim: order[claim.paths[0]])


def _readers_of_suffix(path: Path) -> list[Reader]:
    return [reader for reader in installed().all(Reader) if path.suffix.lower() in reader.suffixes]


def _why_unclaimed(path: Path) -> str:
    if titles := [reader.title or f"a {reader.name} file" for reader in _readers_of_suffix(path)]:
        return f"is not {', or '.join(titles)}; export it again"
    return f"no reader knows this file; {_known_formats()}"


def _known_formats() -> str:
    suffixes = sorted({suffix for reader in installed().all(Reader) for suffix in reader.suffixes})
    return f"give one of {', '.join(suffixes)}"
