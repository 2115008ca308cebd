"""The steps of a correction, kept in a hidden file beside the output until they are saved."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pf_cad.errors import InputError, expecting
from pf_cad.files import read_bytes, write_atomically
from pf_cad.hints.values import Table

JOURNAL_VERSION = 1
MOST_STEPS = 200  # that can be undone


class Step(NamedTuple):
    """All that decides one state of a plan under correction, besides its job."""

    title: str = ""  # what the user did to reach it
    hints: Sequence[Table] = ()  # the user's own, oldest first
    starts: Sequence[Table] = ()  # the `start` hints: the plan that the user then saw


@dataclass
class Journal:
    """The history of one job's corrections."""

    inputs: list[str]  # the job's, relative to the journal's folder
    steps: list[Step]
    current: int = 0  # the steps after it have been undone
    saved: int | None = 0  # the step that the job's file of corrections holds, if any does

    def add(self, step: Step) -> None:
        """Make this the last step, in place of any that were undone."""
        dropped = max(self.current + 2 - MOST_STEPS, 0)
        is_kept = self.saved is not None and dropped <= self.saved <= self.current
        self.saved = (self.saved or 0) - dropped if is_kept else None
        self.steps = [*self.steps[dropped : self.current + 1], step]
        self.current = len(self.steps) - 1

    def store(self, path: Path) -> None:
        """Write the journal, whole or not at all."""
        write_atomically(path, json.dumps({"version": JOURNAL_VERSION, **vars(self)}).encode())

    @classmethod
    def load(cls, path: Path) -> "Journal":
        """The journal in a file. Raises InputError if it is none that this pfcad reads."""
        with expecting(path, "a journal of corrections"):
            fields = json.loads(read_bytes(path))
            if fields.pop("version") != JOURNAL_VERSION:
                raise InputError("was written by a later pfcad; upgrade, or delete it")
            steps = [
                Step(title, tuple(own), tuple(starts)) for title, own, starts in fields["steps"]
            ]
            return cls(
                fields["inputs"], steps, range(len(steps))[fields["current"]], fields["saved"]
            )


def journal_file_for(output: Path) -> Path:
    """Where the corrections to this output are kept until they are saved."""
    return output.with_name(f".{output.name}.pfcad-review")
