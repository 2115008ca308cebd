"""For commands that turn each of many pictures into files of its name, in one folder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from pf_cad.errors import InputError, PfcadError, describe, naming, one_line
from pf_cad.files import (
    check_output,
    is_untouched,
    make_folder,
    sealed,
    write_together,
)
from pf_cad.folders import files_of
from pf_cad.hooks import PICTURE_SUFFIXES

PATH = click.Path(path_type=Path, readable=False)
PICTURES = click.argument("images", nargs=-1, required=True, type=PATH)
FOLDER = click.option("-o", "--output", "folder", required=True, type=PATH, help="A folder.")
FORCE = click.option("--force", is_flag=True, help="Replace files that pfcad did not write.")
UNREAD_SUFFIXES = (".heic", ".heif", ".avif", ".jxl", ".gif", ".dng", ".insp")


class Result(NamedTuple):
    contents: Sequence[bytes]  # for each ending
    summary: str
    doubts: Sequence[str]


def run_on_each(
    images: Sequence[Path],
    folder: Path,
    endings: Sequence[str],
    force: bool,
    work: Callable[[Path], Result],
) -> None:
    """Goes on past a picture that fails, and exits as `batch` does."""
    found = [_pictures_in(given) for given in images]
    paths = list(dict.fromkeys(path for pictures, _ in found for path in pictures))
    owners: dict[str, Path] = {}
    for path, name in ((path, path.stem + ending) for path in paths for ending in endings):
        if (first := owners.setdefault(name.casefold(), path)) != path:
            raise InputError(f"{path}: would write the same output as {first}; rename one")
    make_folder(folder)
    failed = doubted = False
    for path in (path for _, unread in found for path in unread if path not in paths):
        cure = "save it as JPEG or PNG" if path.suffix.lower() in UNREAD_SUFFIXES else "name it"
        click.echo(one_line(f"review: {path} was skipped; {cure}"))
        doubted = True
    for path in paths:
        outputs = [folder / (path.stem + ending) for ending in endings]
        try:
            for output in outputs:
                check_output(output, paths, force)
            with naming(path):
                result = work(path)
            write_together(dict(zip(outputs, map(sealed, result.contents), strict=True)))
        except PfcadError as error:
            click.echo(f"Error: {describe(error)}", err=True)
            failed = True
            continue
        click.echo(one_line(f"{outputs[0]}: {result.summary}"))
        for doubt in result.doubts:
            click.echo(one_line(f"review: {doubt}"))
        doubted |= bool(result.doubts)
    raise SystemExit(1 if failed else 3 * doubted)


def _pictures_in(given: Path) -> tuple[list[Path], list[Path]]:
    """Those to work on, and those that a folder's owner might expect to be."""
    if not given.is_dir():
        return [given], []
    pictures, unread = list[Path](), list[Path]()
    for path in files_of([given]):
        if path.suffix.lower() in UNREAD_SUFFIXES:
            unread.append(path)
        elif path.suffix.lower() in PICTURE_SUFFIXES and not is_untouched(path):
            (pictures if path.parent == given else unread).append(path)
    if not pictures:
        raise InputError(f"{given}: holds no picture, other than pfcad's own; give some")
    return pictures, unread
