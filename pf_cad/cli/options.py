"""The options that commands share: the core's, and those that plugins declare."""

from functools import cached_property
from pathlib import Path
from typing import Any

import click

from pf_cad.hooks import Extension, Option, Reader, Solver, Writer
from pf_cad.limits import MOST_ALTERNATIVES, MOST_SURVEY_ERROR, MOST_TOLERANCE
from pf_cad.model import METRES_PER_UNIT, USUAL_TOLERANCE
from pf_cad.pipeline.job import Settings
from pf_cad.pipeline.keywords import PIECE_KINDS
from pf_cad.pipeline.registry import PATH, click_type, installed

EXIT_CODES = {"sure": 0, "failed": 1, "review": 3}
HINTS = click.option(
    "--hints",
    type=PATH,
    help="A TOML file of hints.  [default: a.hints.toml, if it is beside a.dxf]",
)


class ReadingCommand(click.Command):
    """A command that reads inputs, and so takes the options of readers and writers."""

    def shared_options(self) -> list[click.Parameter]:
        """The core's options for every command of this kind."""
        units = click.Choice(METRES_PER_UNIT, case_sensitive=False)
        return [
            click.Option(["--kind"], type=click.Choice(PIECE_KINDS), help="What the outlines are."),
            click.Option(["--units"], type=units, help="The drawing's units, whatever it says."),
            click.Option(["--profile"], type=PATH, help="A TOML file that maps your own layers."),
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
        return [*self.shared_options(), *map(_plugin_option, owners.values())]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """The command's own parameters, then the added ones, then `--help`."""
        usual = super().get_params(ctx)
        return [*usual[: len(self.params)], *self._added, *usual[len(self.params) :]]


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
