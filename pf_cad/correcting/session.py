"""One job under correction: its history, and saving it as `pfcad arrange` would."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from pf_cad.correcting.editor import Draft, Editor
from pf_cad.correcting.journal import Journal, Step, journal_file_for
from pf_cad.errors import HintError, OutputError, counted
from pf_cad.files import (
    BLANK_SEAL,
    check_output,
    check_unchanged,
    digest,
    exclusive,
    sealed,
    write_atomically,
)
from pf_cad.hints.loading import CORRECTIONS, HINTS_VERSION, corrections_file_for, hints_file_for
from pf_cad.hints.values import block_of, kind_of
from pf_cad.pipeline.command_line import relative_path
from pf_cad.pipeline.job import Job, Outcome, Settings, arrange_job, arrange_with, reading_of
from pf_cad.pipeline.write import check_outputs

KEPT_DRAFTS = 20  # in memory, so that undo is instant
HEADING = f"""\
# Saved by `pfcad review`, and read whenever this job is arranged. Delete it to start afresh.
# {BLANK_SEAL}
version = {HINTS_VERSION}"""


class Session:
    """A job that is being corrected. Use it as a context, and from one thread at a time.

    Opening it reads the job and checks its outputs, and takes up any work that was left unsaved.
    Every step is on disk before it is shown. Raises PfcadError as `pfcad arrange` does.
    """

    def __init__(self, job: Job, settings: Settings) -> None:
        self.job = job
        self.notices: list[str] = []  # on the work that was taken up
        self.outcome: Outcome | None = None  # of the last save
        self._path = journal_file_for(job.output)
        self._drafts: list[Draft] = []
        self._check_outputs(settings)
        self.corrections, holds_all = _corrections_file(job, settings)
        check_output(self.corrections, [], settings.force)
        if holds_all and self.corrections.is_file():
            settings = replace(settings, hints=self.corrections)
        self.settings, self._holds_all = settings, holds_all

        reading = reading_of(job.inputs, settings)
        files = (CORRECTIONS, *(path.name for path in reading.files if holds_all))
        own = [kind_of(each.table)[1] for each in reading.statements if each.file.endswith(files)]
        given = [each for each in reading.statements if not each.file.endswith(files)]
        self._digests = {path: digest(path) for path in reading.survey.inputs}
        unsited = replace(settings, north=None, control=())
        self.editor = Editor(
            reading._replace(statements=given, files=[]),
            lambda survey: arrange_with(survey, unsited, alternatives=0),
            settings.only,
        )
        starts = tuple(table for table in own if "start" in table)
        saved = Step("", tuple(table for table in own if "start" not in table), starts)
        refusal = f"{job.output}: another `pfcad review` is correcting it; use that one, or stop it"
        with ExitStack() as stack:
            stack.enter_context(exclusive(Path(f"{self._path}.lock"), refusal))
            self._journal = self._resumed(saved)
            self._lock = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self.has_unsaved_work:
            self._path.unlink(missing_ok=True)
        self._lock.close()

    @property
    def draft(self) -> Draft:
        """The plan as it now stands."""
        return self._draft_of(self._journal.steps[self._journal.current])

    @property
    def has_unsaved_work(self) -> bool:
        """Whether the hints differ from those that `pfcad arrange` would read."""
        return self._journal.saved != self._journal.current

    @property
    def undoable(self) -> str | None:
        """The title of the step that `undo` would take back, if there is one."""
        return self._journal.steps[self._journal.current].title if self._journal.current else None

    @property
    def redoable(self) -> str | None:
        """The title of the step that `redo` would take again, if there is one."""
        return next((step.title for step in self._journal.steps[self._journal.current + 1 :]), None)

    def apply(self, gesture: Callable[..., Draft], *arguments: object) -> None:
        """Make a gesture of the `editor` on the plan as it stands. If it fails, nothing changes."""
        draft, journal = gesture(self.draft, *arguments), replace(self._journal)
        journal.add(draft.step)
        self._keep(journal)
        self._drafts = [draft, *self._drafts[: KEPT_DRAFTS - 1]]

    def undo(self) -> None:
        """Go back one step, if there is one."""
        self._go_to(max(self._journal.current - 1, 0))

    def redo(self) -> None:
        """Take again the step that was last undone, if there is one."""
        self._go_to(min(self._journal.current + 1, len(self._journal.steps) - 1))

    def save(self) -> Outcome:
        """Write the hints to `corrections`, and then all that `pfcad arrange` writes with them."""
        step, settings = self.draft.step, self.settings
        self._check_outputs(settings)
        check_output(self.corrections, [], settings.force)
        for path, sha256 in self._digests.items():
            if path != self.corrections:
                check_unchanged(path, sha256)
        # An empty file still replaces the corrections that an earlier output kept in itself.
        if step.hints or self.has_unsaved_work or self.corrections.exists():
            blocks = HEADING, *map(block_of, (*step.hints, *step.starts))
            write_atomically(
                self.corrections, sealed(("\n\n".join(blocks) + "\n").encode(errors="replace"))
            )
            settings = replace(settings, hints=self.corrections) if self._holds_all else settings
        self._keep(replace(self._journal, saved=self._journal.current))
        self.outcome = None
        self.outcome = arrange_job(self.job, settings)
        return self.outcome

    def _check_outputs(self, settings: Settings) -> None:
        job = self.job
        check_outputs(job.outputs, job.report, job.inputs, settings.force, settings.alternatives)

    def _resumed(self, saved: Step) -> Journal:
        """The journal of any unsaved work, or else a new one that starts from the saved hints."""
        inputs = [relative_path(path, self._path.parent) for path in self.job.inputs]
        journal = Journal(inputs, [saved])
        if self._path.is_file() and (left := Journal.load(self._path)).saved != left.current:
            if left.inputs == inputs:
                journal = left
                self.notices.append("Your unsaved corrections have been taken up again.")
            elif not self.settings.force:
                cause = f"has unsaved corrections of {left.inputs[0]}"
                raise OutputError(
                    f"{self.job.output}: {cause}; choose another name, or add --force"
                )
        step = journal.steps[journal.current]
        if lost := len(step.hints) - len(hints := self.editor.applicable(step.hints)):
            self.notices.append(f"The job has changed, so {counted(lost, 'hint')} had to go.")
            journal = Journal(inputs, [step._replace(hints=tuple(hints))], saved=None)
        return journal

    def _draft_of(self, step: Step) -> Draft:
        if draft := next((each for each in self._drafts if each.step is step), None):
            return draft
        try:
            draft = self.editor.draft_of(step)
        except HintError as error:
            if not step.hints:
                raise
            kept = self._path if self.has_unsaved_work else self.corrections
            raise HintError(f"{error}, or delete {kept}") from error
        self._drafts = [draft, *self._drafts[: KEPT_DRAFTS - 1]]
        return draft

    def _go_to(self, number: int) -> None:
        self._draft_of(self._journal.steps[number])
        self._keep(replace(self._journal, current=number))

    def _keep(self, journal: Journal) -> None:
        journal.store(self._path)
        self._journal = journal


def _corrections_file(job: Job, settings: Settings) -> tuple[Path, bool]:
    """Where a job's corrections are saved, and whether that file must hold its other hints too.

    It must if it lies beside the output, because the inputs' folder is read-only. It is then given
    as `--hints`, which replaces every other file.
    """
    path = corrections_file_for(job.inputs, settings.hints)
    if os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        return path, False
    return corrections_file_for([], hints_file_for(job.output)), True
