"""Listing the files in a job's folders."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from pf_cad.errors import InputError
from pf_cad.limits import MOST_FILES

SYSTEM_FOLDERS = ("__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir")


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
