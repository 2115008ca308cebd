"""Failures that a user can mend."""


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


def describe(error: BaseException) -> str:
    """Any error as one printable line."""
    text = str(error) if isinstance(error, PfcadError) else f"{type(error).__name__}: {error}"
    return one_line(text)


def one_line(text: str) -> str:
    """Text from a file, unable to break a line or steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()
