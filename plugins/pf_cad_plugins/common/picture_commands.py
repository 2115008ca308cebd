"""The options and the loop of commands that turn each of many pictures into a few files."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import click

from pf_cad.errors import InputError, PfcadError, describe, naming, one_line
from pf_cad.files import (
    check_output,
    files_of,
    is_untouched,
    make_folder,
    sealed,
    write_together,
)
from pf_cad.hooks import PICTURE_SUFFIXES

PATH = click.Path(path_type=Path, readable=False)
PICTURES = click.argument("images", nargs=-1, required=True, type=PATH)
FOLDER = click.option("-o", "--output", "folder", required=True, type=PATH, help="A folder.")
FORCE = click.option("--force", is_flag=True, help="Replace files that pfcad did not write.")
UNREAD_SUFFIXES = (".heic", ".heif", ".avif", ".jxl", ".gif", ".dng", ".insp")
EXIT_FAILED, EXIT_REVIEW = 1, 3


class Result(NamedTuple):
    """What a command made of one picture."""

    contents: Sequence[bytes]  # of the output files, one for each ending
    summary: str  # one line for the user
    doubts: Sequence[str]  # the reasons to review it


def run_on_each(
    images: Sequence[Path],
    folder: Path,
    endings: Sequence[str],
    force: bool,
    work: Callable[[Path], Result],
) -> None:
    """Run `work` on each picture, and write its results to `folder / (stem + ending)`.

    A picture that fails does not stop the others. The exit codes are those of `batch`.
    """
    found = [_pictures_in(given) for given in images]
    paths = list(dict.fromkeys(path for pictures, _ in found for path in pictures))
    _check_distinct_outputs(paths, endings)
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
    if failed:
        raise SystemExit(EXIT_FAILED)
    raise SystemExit(EXIT_REVIEW if doubted else 0)


def _check_distinct_outputs(paths: Sequence[Path], endings: Sequence[str]) -> None:
    owners: dict[str, Path] = {}
    for path in paths:
        for ending in endings:
            if (first := owners.setdefault((path.stem + ending).casefold(), path)) != path:
                raise InputError(f"{path}: would write the same output as {first}; rename one")


def _pictures_in(given: Path) -> tuple[list[Path], list[Path]]:
    """The pictures to work on, and those that are skipped for their format or their subfolder."""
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
