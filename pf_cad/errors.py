"""Failures that a user can mend."""


class PfcadError(Exception):
    """An expected failure. Its message is one line: the file, the cause and the cure."""


class InputError(PfcadError):
    """A file cannot be read, or holds nothing to work on."""


class OutputError(PfcadError):
    """A file cannot, or may not, be written."""


class PluginError(PfcadError):
    """A plugin is missing, raised an error or broke its contract."""
