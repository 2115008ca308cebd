"""What commands share: the core's options, those that plugins declare, and a job's verdict."""

from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, NoReturn

import click

from pf_cad.errors import InputError, counted, naming, one_line
from pf_cad.files import decoded, read_bytes
from pf_cad.hooks import Extension, Option, Reader, Solver, Writer
from pf_cad.limits import MOST_ALTERNATIVES, MOST_SURVEY_ERROR, MOST_TOLERANCE
from pf_cad.model import METRES_PER_UNIT, USUAL_TOLERANCE, percent
from pf_cad.pipeline.job import Job, Outcome, Settings
from pf_cad.pipeline.keywords import PIECE_KINDS
from pf_cad.pipeline.registry import PATH, click_type, installed, profile_options
from pf_cad.pipeline.write import check_outputs, usual_reports
from pf_cad.profile import Profile

__all__ = ["EXIT_CODES", "Job", "Outcome", "Settings", "arranging_command", "print_and_exit"]

EXIT_CODES = {"sure": 0, "failed": 1, "review": 3}
OUTPUTS = click.option(
    "-o",
    "--output",
    required=True,
    multiple=True,
    type=PATH,
    help="Its suffix picks the format. Repeat it to write several.",
)
HINTS = click.option(
    "--hints",
    type=PATH,
    help="A TOML file of hints.  [default: a.hints.toml, if it is beside a.dxf]",
)


# The headings of `--help` in their order, each with the core's options that it has.
SUBJECTS = {
    "Options": "",
    "Reading": "kind units view checked",
    "Arranging": "hints only tolerance survey_error effort deadline seed alternatives",
    "Siting": "north control",
    "Writing": "report no_report",
    **dict.fromkeys(("Walls", "Sheets", "Title block"), ""),
    "Solvers": "solver",
}
KIND_SUBJECTS = {Reader: "Reading", Writer: "Writing", Solver: "Solvers"}


class ReadingCommand(click.Command):
    """A command that reads inputs, and so takes the options of readers and writers."""

    def shared_options(self) -> list[click.Parameter]:
        """The core's options for every command of this kind."""
        units = click.Choice(METRES_PER_UNIT, case_sensitive=False)
        return [
            click.Option(["--kind"], type=click.Choice(PIECE_KINDS), help="What the outlines are."),
            click.Option(["--units"], type=units, help="The drawing's units, whatever it says."),
            click.Option(
                ["--view"],
                type=click.IntRange(1),
                metavar="N",
                help="Read only this view of a sheet, as `inspect` numbers them.",
            ),
            click.Option(
                ["--profile"],
                type=PATH,
                is_eager=True,
                callback=_take_defaults,
                help="Your office's TOML file of layer names, title block and options.",
            ),
            click.Option(
                ["--checked"],
                multiple=True,
                metavar="CODE",
                help="You have checked the doubts of this code, and all is right. Repeatable.",
            ),
            click.Option(["--force"], is_flag=True, help="Replace files that pfcad did not write."),
        ]

    def extensions(self) -> list[Extension]:
        """The extensions whose options the command takes."""
        return [*installed().all(Reader), *installed().all(Writer)]

    @cached_property
    def _added(self) -> list[click.Parameter]:
        owners: dict[str, dict[str, Option]] = {}
        for extension in self.extensions():
            for option in extension.options:
                owners.setdefault(option.name, {})[extension.name] = option
        taken = {parameter.name for parameter in self.params}
        added = (_plugin_option(each) for name, each in owners.items() if name not in taken)
        return [*self.shared_options(), *added]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """The command's own parameters, then the added ones, then `--help`."""
        usual = super().get_params(ctx)
        return [*usual[: len(self.params)], *self._added, *usual[len(self.params) :]]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the options under a heading for each subject."""
        subjects = {name: subject for subject, names in SUBJECTS.items() for name in names.split()}
        for extension in self.extensions():
            usual = next(
                words for kind, words in KIND_SUBJECTS.items() if isinstance(extension, kind)
            )
            for option in extension.options:
                subjects.setdefault(option.name, option.subject or usual)
        sections: dict[str, list[tuple[str, str]]] = {subject: [] for subject in SUBJECTS}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(subjects.get(parameter.name or "", "Options"), []).append(
                    record
                )
        for subject, records in sections.items():
            if records:
                with formatter.section(subject):
                    formatter.write_dl(records)


def _take_defaults(ctx: click.Context, _: click.Parameter, path: Path | None) -> Path | None:
    """Make the options in a profile the defaults of a command, which takes those that it has."""
    if path is None:
        return None
    parameters = {each.name: each for each in ctx.command.get_params(ctx)}
    ctx.default_map = dict(ctx.default_map or {})
    for name, value in profile_options(path, Profile.load(path)).items():
        if parameter := parameters.get(name):
            value = [value] if parameter.multiple and not isinstance(value, list) else value
            try:
                parameter.type_cast_value(ctx, value if parameter.multiple else str(value))
            except click.BadParameter as error:
                raise InputError(
                    f"{path}: {name}: {error.message.rstrip('.')}; correct it"
                ) from error
            ctx.default_map[name] = value if parameter.multiple else str(value)
    return path


class JobCommand(ReadingCommand):
    """A command that also arranges, and so takes the options of solvers too."""

    def shared_options(self) -> list[click.Parameter]:
        """The core's options for reading, and for the search."""
        solvers = ", ".join(solver.name for solver in installed().all(Solver))
        effort = click.FloatRange(0.1, 100)
        return [
            *super().shared_options(),
            click.Option(["--solver"], help=f"{solvers}.  [default: the one that suits]"),
            click.Option(
                ["--seed"], type=click.IntRange(0), default=0, help="Seed for the solver."
            ),
            click.Option(
                ["--effort"], type=effort, default=1.0, help="Multiply the search's work."
            ),
            click.Option(
                ["--deadline"],
                type=click.FloatRange(0),
                metavar="SECONDS",
                help="End the search after this long, and keep the best plan so far.",
            ),
            click.Option(
                ["--tolerance"],
                type=click.FloatRange(0, MOST_TOLERANCE, min_open=True),
                default=USUAL_TOLERANCE,
                show_default=True,
                metavar="METRES",
                help="A plan is sure only if every room is this accurate.",
            ),
            click.Option(
                ["--survey-error"],
                type=click.FloatRange(0, MOST_SURVEY_ERROR, min_open=True),
                metavar="METRES",
                help="The standard deviation of a measured wall.  [default: from the residuals]",
            ),
            click.Option(
                ["--alternatives"],
                type=click.IntRange(0, MOST_ALTERNATIVES),
                default=0,
                help="Also write up to so many next best plans that really differ.",
            ),
        ]

    def extensions(self) -> list[Extension]:
        """The readers, writers and solvers."""
        return [*super().extensions(), *installed().all(Solver)]


def arranging_command(run: Callable[..., None]) -> click.Command:
    """A decorator that makes a command with the arguments and options of `pfcad arrange`.

    The function takes a `Job`, its `Settings`, and the values of any click options of its own.
    """
    own = [parameter.name for parameter in getattr(run, "__click_params__", [])]

    @click.command(cls=JobCommand)
    @click.argument("inputs", nargs=-1, required=True, type=PATH)
    @OUTPUTS
    @HINTS
    @click.option(
        "--report", type=PATH, help="Where the report goes.  [default: beside the output]"
    )
    @click.option("--no-report", is_flag=True, help="Write no report.")
    @click.option(
        "--north",
        type=float,
        metavar="DEGREES",
        help="Turn the plan so that north, now this far clockwise from its top, is up.",
    )
    @click.option(
        "--control",
        type=(str, float, float),
        multiple=True,
        metavar="CORNER X Y",
        help="Put this corner there, in the drawing's units. Give two.",
    )
    @click.option(
        "--only",
        multiple=True,
        metavar="ROOM",
        help="Arrange only these rooms, by name, id or entity id. @FILE lists them, one a line.",
    )
    @wraps(run)
    def command(
        inputs: tuple[Path, ...],
        output: tuple[Path, ...],
        report: Path | None,
        no_report: bool,
        **values: Any,
    ) -> None:
        if report and no_report:
            raise click.UsageError("give --report or --no-report, not both")
        if not report and not no_report and output[0].name:
            report, spare = usual_reports(output[0])
            if report.resolve() in [path.resolve() for path in (*output, *inputs)]:
                report = spare
        given = {name: values.pop(name) for name in own}
        lists = tuple(Path(name[1:]) for name in values["only"] if name.startswith("@"))
        settings = settings_of(values | {"only": tuple(_with_lists_read(values["only"]))})
        check_outputs(output, report, lists, force=True)
        run(Job(inputs, output[0], report, more_outputs=output[1:]), settings, **given)

    return command


def _with_lists_read(names: tuple[str, ...]) -> Iterator[str]:
    """The names given to --only, with each @FILE replaced by the lines of that file."""
    for name in names:
        if name.startswith("@"):
            with naming(Path(name[1:])):
                lines = decoded(read_bytes(Path(name[1:]))).splitlines()
            yield from [line.strip() for line in lines if line.strip()] or [name]
        else:
            yield name


def print_and_exit(outcome: Outcome, alternatives: int = 0) -> NoReturn:
    """Print a job's notes, files and verdict, and exit with the code of its status."""
    for note in outcome.notes:
        click.echo(f"{'review' if note.review else 'note'}: {one_line(note.message)}")
    if outcome.doubtful:
        listed = ", ".join(f"{label} {percent(chance)}" for label, chance in outcome.doubtful)
        click.echo(f"{outcome.kind}s to check: {one_line(listed)}")
    if codes := sorted({note.code for note in outcome.notes if note.review}):
        click.echo(f"codes, for --checked: {one_line(', '.join(codes))}")
    others = list(outcome.written[len(outcome.job.outputs) :])
    if outcome.job.more_outputs:
        click.echo(f"also written: {', '.join(map(str, outcome.job.more_outputs))}")
    if outcome.job.report:
        *others, page, _ = others
        click.echo(f"report: {page}")
    if alternatives:
        click.echo(f"alternatives: {', '.join(map(str, others)) or 'no other plan comes close'}")
    verdict = "sure" if outcome.status == "sure" else "needs review"
    click.echo(f"{outcome.job.output}: {counted(outcome.piece_count, outcome.kind)}, {verdict}")
    raise SystemExit(EXIT_CODES[outcome.status])


def settings_of(values: dict[str, Any]) -> Settings:
    """A job's settings, from the values of a command's shared and plugin options."""
    declared = installed().options()
    options = {name: values.pop(name) for name in declared if name in values}
    for name in [name for name in options if len(declared[name]) > 1]:
        if options[name] is None:  # each plugin keeps its own default
            del options[name]
        elif any(each.type is Path for each in declared[name]) and Path(options[name]).is_file():
            options[name] = Path(options[name])  # so that a batch sees when the file changes
    if values.get("solver"):
        installed().named(Solver, values["solver"])
    return Settings(**{**values, "kind": PIECE_KINDS.get(values["kind"])}, options=options)


def _plugin_option(owners: dict[str, Option]) -> click.Option:
    """The click option for one name, given its declaration by each extension that has it.

    If these differ, it takes text, which each extension converts in its own way.
    """
    option, *others = owners.values()
    flag = option.name.replace("_", "-")
    flags = [f"--{flag}/--no-{flag}" if option.type is bool else f"--{flag}"]
    if all(other == option for other in others):
        return click.Option(
            flags,
            type=click_type(option),
            default=option.default,
            show_default=True,
            help=option.help,
        )
    helps = (
        f"{owner}: {each.help}" + ("" if each.default is None else f" [default: {each.default}]")
        for owner, each in owners.items()
    )
    return click.Option(flags, default=None, help=" ".join(helps))
