"""The options that `arrange` and `batch` share: the core's, and those that plugins declare."""

from functools import cached_property
from pathlib import Path
from typing import Any

import click

from pf_cad.arranging import DEFAULT_SOLVER
from pf_cad.hooks import Option, Solver
from pf_cad.jobs import Settings
from pf_cad.model import METRES_PER_UNIT
from pf_cad.registry import installed

EXIT_CODES = {"sure": 0, "failed": 1, "review": 3}
PATH = click.Path(path_type=Path, readable=False)  # bad paths are reported with exit code 1
_KINDS = {"rooms": "room", "fragments": "fragment"}


def plugin_options() -> list[click.Parameter]:
    return [_from_plugin(option) for option in installed().options().values()]


class JobCommand(click.Command):
    @cached_property
    def _job_options(self) -> list[click.Parameter]:
        units = click.Choice(METRES_PER_UNIT, case_sensitive=False)
        effort = click.FloatRange(0.1, 100)
        solvers = ", ".join(solver.name for solver in installed().all(Solver))
        return [
            click.Option(["--kind"], type=click.Choice(_KINDS), help="What the outlines are."),
            click.Option(["--units"], type=units, help="The drawing's units, whatever it says."),
            click.Option(
                ["--solver"], default=DEFAULT_SOLVER, show_default=True, help=f"{solvers}."
            ),
            click.Option(
                ["--seed"], type=click.IntRange(0), default=0, help="Seed for the solver."
            ),
            click.Option(
                ["--effort"], type=effort, default=1.0, help="Multiply the search's work."
            ),
            click.Option(["--force"], is_flag=True, help="Replace files that pfcad did not write."),
            *plugin_options(),
        ]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        usual = super().get_params(ctx)
        return [*usual[: len(self.params)], *self._job_options, *usual[len(self.params) :]]


def settings_of(values: dict[str, Any]) -> Settings:
    options = {name: values.pop(name) for name in installed().options()}
    installed().named(Solver, values["solver"])
    return Settings(**{**values, "kind": _KINDS.get(values["kind"])}, options=options)


def _from_plugin(option: Option) -> click.Option:
    kind: Any = PATH if option.type is Path else option.type
    if option.choices:
        kind = click.Choice(option.choices)
    elif option.minimum is not None:
        kind = (
            click.IntRange(int(option.minimum)) if kind is int else click.FloatRange(option.minimum)
        )
    flag = option.name.replace("_", "-")
    return click.Option(
        [f"--{flag}/--no-{flag}" if option.type is bool else f"--{flag}"],
        type=kind,
        default=option.default,
        show_default=True,
        help=option.help,
    )
