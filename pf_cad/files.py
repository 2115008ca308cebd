"""Listing, reading and writing files safely, with failures as one line.

pfcad seals what it writes: the file holds its own SHA-256 hash, in place of `BLANK_SEAL`. That is
how pfcad later tells its untouched output, which it may replace, from a person's work. A writer
only returns bytes; the functions that write are for commands that make files of their own.
"""

import hashlib
import os
import re
import shutil
import tomllib
import uuid
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar

from pf_cad.errors import InputError, OutputError
from pf_cad.limits import MOST_FILES, MOST_TOML_BYTES

__all__ = [
    "BLANK_SEAL",
    "UNSEEN_SEAL",
    "check_output",
    "check_unchanged",
    "checksum_of",
    "decoded",
    "digest",
    "files_of",
    "is_untouched",
    "kept_until_changed",
    "make_folder",
    "read_bytes",
    "sealed",
    "write_atomically",
    "write_together",
]

Loaded = TypeVar("Loaded")

BLANK_SEAL = "pfcad-seal-1:" + "0" * 64  # a writer puts this anywhere in its file
_SEAL = re.compile(rb"pfcad-seal-1:[0-9a-f]{64}")
# For a text file in which nothing may show: two kinds of space spell the start of the hash.
UNSEEN_SEAL = "\u00a0 \u00a0\u00a0 " + " " * 40 + "\u00a0"
_UNSEEN = re.compile("\u00a0 \u00a0\u00a0 ((?: |\u00a0){40})\u00a0".encode())
DRAFTS = ".pfcad-*.tmp"  # the names of files while they are being written
SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir")


def sealed(data: bytes) -> bytes:
    """The data with its own hash in place of each `BLANK_SEAL`, `UNSEEN_SEAL` or older seal."""
    if not _SEAL.search(data):
        blank = _UNSEEN.sub(UNSEEN_SEAL.encode(), data)
        bits = f"{int.from_bytes(hashlib.sha256(blank).digest()[:5]):040b}"
        spaces = UNSEEN_SEAL.replace(" " * 41, " " + bits.replace("0", " ").replace("1", "\u00a0"))
        return blank.replace(UNSEEN_SEAL.encode(), spaces.encode())
    blank = _SEAL.sub(BLANK_SEAL.encode(), data)
    return _SEAL.sub(b"pfcad-seal-1:" + hashlib.sha256(blank).hexdigest().encode(), blank)


def seal_in(data: bytes) -> str | None:
    """The hash in the data's seal, or None if it has no seal.

    It comes without the seal's prefix, so that another sealed file can quote it.
    """
    if found := _SEAL.search(data):
        return found[0].decode().partition(":")[2]
    found = _UNSEEN.search(data)
    return found and found[1].hex()


def is_untouched(path: Path) -> bool:
    """Whether pfcad wrote this file, and nobody has changed it."""
    data = read_bytes(path) if path.is_file() else b""
    return bool(seal_in(data)) and sealed(data) == data


def read_bytes(path: Path, limit: int = -1) -> bytes:
    """The content of a file, or its first `limit` bytes. Raises InputError if that fails."""
    try:
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error


def decoded(data: bytes, encoding: str | None = None) -> str:
    """The data as text, in this encoding or else in UTF-8, UTF-16 or Windows-1252.

    Raises an InputError, which names no file, if it is none of them.
    """
    from charset_normalizer import from_bytes

    allowed = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    if (match := from_bytes(data, cp_isolation=allowed, threshold=10).best()) is None:
        names = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise InputError(f"is not text in {names}; name its encoding with --encoding")
    return str(match)


def kept_until_changed(load: Callable[..., Loaded]) -> Callable[..., Loaded]:
    """A decorator that caches a loader's last four results, each until its file is modified.

    The loader's first argument is the file's Path, and any others are positional and hashable.
    """
    cached = lru_cache(maxsize=4)(lambda modified, *arguments: load(*arguments))

    @wraps(load)
    def wrapper(path: Path, *arguments: Any) -> Loaded:
        return cached(path.stat().st_mtime_ns if path.exists() else 0, path, *arguments)

    return wrapper


def read_toml(path: Path, version: int) -> dict[str, Any]:
    """The tables of a TOML file, without its `version`, which must be this one if it is given."""
    data = read_bytes(path, MOST_TOML_BYTES + 1)
    if len(data) > MOST_TOML_BYTES:
        raise InputError(f"{path}: is over {MOST_TOML_BYTES // 1000} kB; check the path")
    try:
        content = tomllib.loads(decoded(data))
    except InputError as error:
        raise InputError(f"{path}: is not text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not TOML ({error}); correct it") from error
    if str(content.pop("version", version)) != str(version):
        cure = "upgrade pfcad, or correct it"
        raise InputError(f"{path}: this pfcad reads version = {version}; {cure}")
    return content


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether this existing file is one of those, by whatever path or link it is named."""
    return any(other.exists() and path.samefile(other) for other in others)


def check_output(path: Path, inputs: Iterable[Path], force: bool) -> None:
    """Raises OutputError if writing to the path would fail, or would destroy someone's work.

    None of the `inputs` may ever be replaced. Another file may if it is pfcad's untouched output,
    or with `force`.
    """
    try:
        if not path.parent.is_dir():
            raise OutputError(f"{path}: the folder {path.parent} does not exist; create it first")
        exists = path.exists()
    except OSError as error:
        raise _unwritable(path, error.strerror) from error
    if not os.access(path if exists else path.parent, os.W_OK):
        raise _unwritable(path, "it is read-only")
    if not exists:
        return
    if not path.is_file():
        raise OutputError(f"{path}: is not a file; give a file name to write to")
    if is_among(path, inputs):
        raise OutputError(f"{path}: is an input, which is never overwritten; choose another name")
    if not force and not is_untouched(path):
        ours = seal_in(read_bytes(path))
        why = "was edited after pfcad wrote it" if ours else "was not written by pfcad"
        raise OutputError(f"{path}: exists and {why}; choose another name, or add --force")


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file whole or not at all. Raises OutputError if that fails."""
    write_together({path: data})


def write_together(contents: dict[Path, bytes]) -> None:
    """Write several files, replacing none until all are whole on disk.

    A file that is replaced keeps its mode, and a link to it stays a link.
    """
    targets = {path: Path(os.path.realpath(path)) for path in contents}
    drafts = {p: targets[p].with_name(DRAFTS.replace("*", uuid.uuid4().hex)) for p in contents}
    try:
        for path, draft in drafts.items():
            with draft.open("wb") as file:
                if path.exists():
                    shutil.copymode(path, draft)
                file.write(contents[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(targets[path])
    except OSError as error:
        raise _unwritable(path, error.strerror) from error
    finally:
        for draft in drafts.values():
            if draft.exists():
                draft.unlink()


def _unwritable(path: Path, cause: str | None) -> OutputError:
    cure = "choose another place, or close it in other programs"
    return OutputError(f"{path}: cannot be written ({cause}); {cure}")


@contextmanager
def exclusive(lock: Path, refusal: str) -> Iterator[None]:
    """A context that holds this lock file. Raises OutputError if another process has it."""
    from filelock import FileLock, Timeout

    try:
        held = FileLock(lock, thread_local=False).acquire(blocking=False)
    except Timeout as error:
        raise OutputError(refusal) from error
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release instead
                lock.unlink()


def make_folder(folder: Path) -> None:
    """Create a folder and its parents, if need be. Raises OutputError if that fails."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"cannot be made a folder ({error.strerror})"
        raise OutputError(f"{folder}: {cause}; choose another place") from error


def digest(path: Path) -> str:
    """The SHA-256 hash of a file's content, in hexadecimal."""
    return hashlib.sha256(read_bytes(path)).hexdigest()


def checksum_of(text: str) -> str:
    """The CRC-32 of a text, in hexadecimal, ignoring how its words are spaced."""
    return f"{zlib.crc32(' '.join(text.split()).encode(errors='replace')):08x}"


def check_unchanged(path: Path, sha256: str) -> None:
    """Raises InputError unless the file still has this `digest`, as in `Source.sha256`."""
    if digest(path) != sha256:
        raise InputError(f"{path}: has changed since it was read; run pfcad again")


def list_folder(folder: Path) -> list[Path]:
    """The files and folders directly in a folder, sorted. Raises InputError if that fails."""
    try:
        return sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: cannot be listed ({error.strerror}); give a folder") from error


def is_hidden(path: Path) -> bool:
    """Whether a file belongs to the system or to a program, as `._Hall.dxf` does to macOS."""
    return path.name.startswith((".", "~$")) or path.name in SYSTEM_FOLDERS


def contents_of(folder: Path) -> Iterator[Path]:
    """Every file and folder under this one, the shallowest first. Hidden ones are not entered."""
    folders, seen, count = [folder], {folder.resolve()}, 0
    for each in folders:
        for path in list_folder(each):
            count += 1
            if count > MOST_FILES:
                raise InputError(f"{folder}: holds over {MOST_FILES} files; give one job's folder")
            if path.is_dir() and not is_hidden(path) and path.resolve() not in seen:
                seen.add(path.resolve())  # a link may lead back up
                folders.append(path)
            yield path


def files_of(inputs: Sequence[Path]) -> list[Path]:
    """The inputs, with each folder replaced by the files under it that are not hidden."""
    files = list[Path]()
    for given in inputs:
        if given.is_dir():
            files += [path for path in contents_of(given) if path.is_file() and not is_hidden(path)]
        else:
            files.append(given)
    return files


def own_folders(paths: Sequence[Path]) -> dict[Path, tuple[str, ...]]:
    """For each file, the names of the folders that it lies in and that not all of them share."""
    parents = {path: path.parent.resolve().parts for path in paths}
    levels = list(zip(*parents.values(), strict=False))
    shared = next((n for n, names in enumerate(levels) if len(set(names)) > 1), len(levels))
    return {path: parts[shared:] for path, parts in parents.items()}


def alone_in_their_folders(paths: Sequence[Path]) -> set[Path]:
    """The files that have a folder to themselves, as when each room is given one."""
    counts = Counter(path.parent for path in paths)
    return {path for path in paths if counts[path.parent] == 1 and len(counts) > 1}
