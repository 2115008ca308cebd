"""The errors that a user can put right, and helpers that word them as one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

__all__ = [
    "HintError",
    "InputError",
    "OutputError",
    "PfcadError",
    "PluginError",
    "counted",
    "describe",
    "expecting",
    "naming",
    "one_line",
]

_BAD_FIELD = LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError


class PfcadError(Exception):
    """An expected failure. Its message is one line: the file, the cause and the cure."""


class InputError(PfcadError):
    """A file cannot be read, or holds nothing to work on."""


class HintError(InputError):
    """Hints conflict, with each other or with the rooms."""


class OutputError(PfcadError):
    """A file cannot, or may not, be written."""


class PluginError(PfcadError):
    """A plugin is missing, raised an error or broke its contract."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A context that starts the message of any InputError with the path, unless it does already."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise InputError(f"{path}: {error}") from error


@contextmanager
def expecting(path: Path, title: str) -> Iterator[None]:
    """A context for parsing, in which a missing or mistyped field is the file's fault.

    It turns a LookupError, TypeError, ValueError, AttributeError or RecursionError into an
    InputError that names the file. `title` completes "is not ...", as in "a list of boxes".
    """
    with naming(path):
        try:
            yield
        except _BAD_FIELD as error:
            cause = f"is cut off, or is not {title} ({describe(error)[:80]})"
            raise InputError(f"{cause}; export it again") from error


def describe(error: BaseException) -> str:
    """Any error as one printable line, with its type unless it is one of pfcad's."""
    text = str(error) if isinstance(error, PfcadError) else f"{type(error).__name__}: {error}"
    return one_line(text)


def one_line(text: str) -> str:
    """The text with a space for each control character, which could steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()


def counted(count: int, noun: str) -> str:
    """A count with its noun, as in "1 room" or "3 rooms"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
