"""Which reader takes which files."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from pf_cad.errors import InputError, PluginError
from pf_cad.files import list_folder, read_bytes, seal_in
from pf_cad.hooks import Reader
from pf_cad.limits import MOST_FILE_BYTES
from pf_cad.model import Note
from pf_cad.registry import blaming, installed

HEAD_BYTES = 65536  # what a reader is shown when it is asked to claim a file


class Claim(NamedTuple):
    reader: Reader
    paths: Sequence[Path]


def claim_job(inputs: Sequence[Path]) -> tuple[list[Claim], list[Note]]:
    """The sets of files that are read together, in the order given, and notes on the rest."""
    files: dict[Path, tuple[Path, Reader]] = {}  # by true path, so that none is read twice
    skipped, notes = dict[Path, str](), list[Note]()
    for given in inputs:
        if not given.exists():
            raise InputError(f"{given}: there is no such file or folder; check the path")
        for path in list_folder(given) if given.is_dir() else [given]:
            if path != given and path.name.endswith("hints.toml"):
                continue
            reader = reader_for(path, notes) if path.is_file() else None
            if reader and path.stat().st_size > MOST_FILE_BYTES:
                cause = f"is over {MOST_FILE_BYTES // 10**6} MB"
                raise InputError(f"{path}: {cause}; split or purge it")
            if reader is None or (path != given and seal_in(read_bytes(path))):
                skipped[path] = "pfcad wrote it" if reader else "it is not a file that pfcad reads"
            else:
                files.setdefault(path.resolve(), (path, reader))
    readers = dict(files.values())
    copies = companions(readers, [*readers, *skipped])
    for path in (path for path in inputs if path in skipped and path not in copies):
        raise InputError(f"{path}: {_unknown(path)}{installed().failures()}")
    skipped |= {path: f"it goes with {main.name}" for path, main in copies.items()}
    if not all(reader.last_resort for reader in readers.values()):
        spare = (path for path, each in readers.items() if each.last_resort and path not in inputs)
        skipped |= dict.fromkeys(spare, "the job has drawings")
    readers = {path: reader for path, reader in readers.items() if path not in skipped}
    if not readers:
        where = ", ".join(map(str, inputs))
        cure = _known_formats() + installed().failures()
        raise InputError(f"{where}: holds no drawing, other than pfcad's own; {cure}")
    notes += [Note("skipped-file", f"{p.name}: skipped, as {why}") for p, why in skipped.items()]
    return grouped(readers), notes


def reader_for(path: Path, notes: list[Note] | None = None) -> Reader | None:
    """A reader that knows the content wins over one that only knows the suffix.

    One that fails to judge the file is only noted, so long as another takes it.
    """
    failures = []
    for reader in sorted(_by_suffix(path), key=lambda reader: reader.claims is None):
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
    """Those of the others that only repeat a claimed file, each with that file."""
    neighbours, found = defaultdict(list), dict[Path, Path]()
    for other in others:
        name = other.name.casefold()
        for end in (end for end, letter in enumerate(name) if not letter.isalnum()):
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


def grouped(readers: dict[Path, Reader]) -> list[Claim]:
    by_reader = defaultdict(list)
    order = {path: number for number, path in enumerate(readers)}
    for path, reader in readers.items():
        by_reader[reader.name].append(path)
    claims = []
    for paths in by_reader.values():
        with blaming(reader := readers[paths[0]], paths[0]):
            claims += [Claim(reader, group) for group in reader.group(paths)]
    return sorted(claims, key=lambda claim: order[claim.paths[0]])


def _by_suffix(path: Path) -> list[Reader]:
    return [reader for reader in installed().all(Reader) if path.suffix.lower() in reader.suffixes]


def _unknown(path: Path) -> str:
    if titles := [reader.title or f"a {reader.name} file" for reader in _by_suffix(path)]:
        return f"is not {', or '.join(titles)}; export it again"
    return f"no reader knows this file; {_known_formats()}"


def _known_formats() -> str:
    suffixes = sorted({suffix for reader in installed().all(Reader) for suffix in reader.suffixes})
    return f"give one of {', '.join(suffixes)}"
