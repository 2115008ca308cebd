"""Failures that a user can mend, and the wording of messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
    """Begin the message of any InputError with the file, if it does not."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise InputError(f"{path}: {error}") from error


@contextmanager
def expecting(path: Path, title: str) -> Iterator[None]:
    """For readers: a field that is missing, or of the wrong type, is the file's fault."""
    with naming(path):
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            cause = f"is cut off, or is not {title} ({describe(error)[:80]})"
            raise InputError(f"{cause}; export it again") from error


def describe(error: BaseException) -> str:
    """Any error as one printable line."""
    text = str(error) if isinstance(error, PfcadError) else f"{type(error).__name__}: {error}"
    return one_line(text)


def one_line(text: str) -> str:
    """Text from a file, unable to break a line or steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
