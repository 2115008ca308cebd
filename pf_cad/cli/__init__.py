"""The `pfcad` command. Plugins load when a subcommand is looked up; torch, when one runs."""

import glob
import os
from collections.abc import Iterable
from typing import Any

import click

from pf_cad.cli.arrange import arrange, convert
from pf_cad.cli.batch import batch
from pf_cad.cli.inspect import inspect, plugins
from pf_cad.errors import PfcadError, describe, one_line
from pf_cad.hooks import Command
from pf_cad.pipeline.registry import NO_PLUGINS, installed


def expand_wildcards(words: Iterable[str]) -> list[str]:
    """The words of a Windows command line, with the wildcards that its shells leave expanded.

    Click's own expansion would take the brackets of `plan[1].dxf` for a pattern.
    """
    result = []
    for word in (os.path.expanduser(each) for each in words):  # noqa: PTH111
        found = glob.glob(word.replace("[", "[[]")) if "*" in word or "?" in word else []  # noqa: PTH207
        result += sorted(found) or [word]
    return result


class MainGroup(click.Group):
    """The group of the core's commands and the plugins'."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """The names of the core's commands, and then those of the plugins'."""
        return [*self.commands, *sorted(command.name for command in installed().all(Command))]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """The command of this name, from the core or else from a plugin."""
        added = {command.name: command.command for command in installed().all(Command)}
        return self.commands.get(cmd_name) or added.get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        """Run a command, and turn an expected error, or a third party's, into one line."""
        try:
            return super().invoke(ctx)
        except PfcadError as error:
            raise click.ClickException(describe(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            line = f"{error.filename}: {error.strerror}; check the path"
            raise click.ClickException(one_line(line)) from error
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            for entry in installed().entries:
                is_added = entry.kind == "command" and entry.extension and entry.package != "pfcad"
                if is_added and entry.name == ctx.invoked_subcommand:
                    cause = (
                        f"the command {entry.name} of {entry.package} failed ({describe(error)})"
                    )
                    raise click.ClickException(f"{cause}; report this to its authors") from error
            raise


def _leave_out_plugins(ctx: click.Context, parameter: click.Parameter, wanted: bool) -> None:
    if wanted:
        os.environ[NO_PLUGINS] = "1"


@click.group(cls=MainGroup, commands=[arrange, batch, convert, inspect, plugins])
@click.version_option(package_name="pfcad")
@click.option(
    "--no-plugins",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_leave_out_plugins,
    help="Load only the built-in plugins.",
)
def main() -> None:
    """Assemble separately measured rooms into a floor plan, and fragments into a whole.

    Exit codes: 0 done and sure, 1 failed, 2 wrong usage, 3 written but needs review.
    """
