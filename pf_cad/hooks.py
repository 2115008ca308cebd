"""The plugin contract: the hooks, and the descriptions that they return.

A plugin is a module in the entry-point group `pfcad`. It defines any of the four `pfcad_`
functions, marked with `@hookimpl`. Every plugin is imported for `pfcad --help`, so it should import
heavy libraries inside its functions.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pluggy

from pf_cad.drawing import Drawing
from pf_cad.model import USUAL_TOLERANCE, Arrangement, Note, PieceKind, Survey

if TYPE_CHECKING:
    import click
    from numpy.random import Generator

__all__ = [
    "API_VERSION",
    "ENCODING",
    "PICTURE_SUFFIXES",
    "Budget",
    "Command",
    "Extension",
    "Option",
    "Options",
    "Reader",
    "Solver",
    "Writer",
    "hookimpl",
    "mentions",
    "pfcad_commands",
    "pfcad_readers",
    "pfcad_solvers",
    "pfcad_writers",
]

API_VERSION = 1  # a plugin that was made for another version is not loaded
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")  # that pfcad reads

hookspec = pluggy.HookspecMarker("pfcad")
hookimpl = pluggy.HookimplMarker("pfcad")  # the decorator that marks a plugin's hooks

Options = Mapping[str, Any]  # a value for each option that the plugin declared


@dataclass(frozen=True)
class Option:
    """A setting of a plugin. `door_width` is `--door-width` in a shell, and a Python keyword."""

    name: str  # a lower-case Python name
    help: str  # a sentence for `--help`
    type: type = str  # str, int, float, bool or Path
    default: Any = None
    choices: tuple[str, ...] = ()  # the only values allowed, if there are any
    minimum: float | None = None  # inclusive
    maximum: float | None = None  # inclusive
    subject: str = ""  # its heading in `--help`; by default that of its kind of extension

    def allows(self, value: Any) -> bool:
        """Whether a value is of the option's type, and within its choices and limits."""
        kinds = {float: (int, float), Path: (str, Path)}.get(self.type, (self.type,))
        return (
            isinstance(value, kinds)
            and (not self.choices or value in self.choices)
            and (self.minimum is None or self.minimum <= cast(float, value))
            and (self.maximum is None or cast(float, value) <= self.maximum)
        )


ENCODING = Option(  # for readers of plain text, which pass its value to `pf_cad.files.decoded`
    "encoding", "Of text that is not UTF-8, UTF-16 or Windows-1252, such as cp1254."
)


@dataclass(frozen=True)
class Budget:
    """How hard a solver may work, and how it reports progress.

    Effort counts steps, never seconds, so that results repeat. Call `is_over` often: once it is
    true, after a deadline or Ctrl-C, return the best arrangement so far.
    """

    effort: float = 1.0  # a multiple of the solver's usual number of steps
    arrangements: int = 1  # how many are wanted, if so many really differ
    is_over: Callable[[], bool] = lambda: False
    on_progress: Callable[[float], None] = lambda share: None  # takes the share done, 0 to 1
    tolerance: float = USUAL_TOLERANCE  # metres; a less accurate plan should ask for a measurement

    def part(self, number: int, count: int) -> "Budget":
        """The budget of task `number`, from 0, of `count` tasks that share the progress bar."""
        return replace(self, on_progress=lambda share: self.on_progress((number + share) / count))


@dataclass(frozen=True, kw_only=True)
class Extension:
    """What every reader, writer, solver and command declares."""

    name: str  # unique among those of its kind
    api_version: int  # write the number: the API_VERSION that the plugin was made for
    options: tuple[Option, ...] = ()


def mentions(head: bytes, *words: str) -> bool:
    """Whether a file's first bytes hold all these ASCII words, even as UTF-16. For `claims`."""
    return all(word.encode() in head.replace(b"\0", b"") for word in words)


def _one_by_one(paths: Sequence[Path]) -> list[list[Path]]:
    return [[path] for path in paths]


@dataclass(frozen=True, kw_only=True)
class Reader(Extension):
    """A file format that pfcad can read.

    `read(paths, options)` gives a `Survey` of pieces in metres, or a `Drawing` of lines and text in
    which pfcad finds them. It raises InputError for a bad file. Besides the reader's own, the
    options hold `units`, which is None unless the user gave them, and the office's `profile`.

    `claims(path, head)` says whether a file of one of the suffixes is in this format, given its
    first 64 kB. Without it, every such file is claimed.

    `group(paths)` sorts the claimed files of one folder into the sets that `read` takes together.
    By default each is read alone.

    `companion(claimed, other)` says whether a file or folder that lies beside a claimed file, and
    is named like it, only repeats it and is to be skipped.

    `holds_plan(path)` is for a format of prints and letters, such as PDF. It says whether a file
    that only lies in a folder is a plan at all, and raises InputError if it cannot be read. Even a
    plan is skipped if the job has drawings in other formats, since it may be a print of them.
    """

    suffixes: tuple[str, ...]  # in lower case, with the dot
    read: Callable[[Sequence[Path], Options], Survey | Drawing]
    title: str = ""  # completes "is not ...", for a file that it does not claim
    claims: Callable[[Path, bytes], bool] | None = None
    group: Callable[[Sequence[Path]], Iterable[Sequence[Path]]] = _one_by_one
    companion: Callable[[Path, Path], bool] = lambda claimed, other: False
    last_resort: bool = False  # skip its files in a folder with other inputs, as for site photos
    stands_in: bool = False  # skip a file beside another input of its name, as for a panorama
    holds_plan: Callable[[Path], bool] | None = None


@dataclass(frozen=True, kw_only=True)
class Writer(Extension):
    """A file format that pfcad can write.

    `render(survey, arrangement, options)` gives the file's content. pfcad fills in any
    `pf_cad.files.BLANK_SEAL`, and writes it.

    `cautions(survey, options)` gives notes on what the file will lack, or will have changed. They
    are added to the arrangement's notes before `render` is called.
    """

    suffixes: tuple[str, ...]  # in lower case, with the dot
    render: Callable[[Survey, Arrangement, Options], bytes]
    cautions: Callable[[Survey, Options], Iterable[Note]] = lambda survey, options: ()


@dataclass(frozen=True, kw_only=True)
class Solver(Extension):
    """A way to arrange the pieces of a survey.

    `solve(survey, options, rng, budget)` gives up to `budget.arrangements` arrangements, best
    first. Each places every piece, in the survey's order. Those in `survey.pinned` keep `Pose()`,
    and the pieces of a group share one pose. All randomness comes from `rng`, a NumPy Generator.

    `claims(survey)` says whether it should take this survey in place of the default solver, when
    the user names none.

    `for_batch(options)` gives a context that lasts while a batch's workers run on this machine. It
    may start what they share, such as a process that owns a GPU. Its value is added to their
    environment variables. It is entered for the solver that the user names, or the default one.
    """

    solve: Callable[[Survey, Options, "Generator", Budget], Sequence[Arrangement]]  # best first
    kinds: tuple[PieceKind, ...] = ("room",)  # the pieces that it can arrange
    claims: Callable[[Survey], bool] = lambda survey: False
    for_batch: Callable[[Options], AbstractContextManager[Mapping[str, str]]] = lambda options: (
        nullcontext({})
    )


@dataclass(frozen=True, kw_only=True)
class Command(Extension):
    """A subcommand of `pfcad`."""

    command: "click.Command"


@hookspec
def pfcad_readers() -> Iterable[Reader]:
    """The file formats that the plugin reads."""
    return ()


@hookspec
def pfcad_writers() -> Iterable[Writer]:
    """The file formats that the plugin writes."""
    return ()


@hookspec
def pfcad_solvers() -> Iterable[Solver]:
    """The plugin's ways to arrange a survey."""
    return ()


@hookspec
def pfcad_commands() -> Iterable[Command]:
    """The plugin's subcommands of `pfcad`."""
    return ()
