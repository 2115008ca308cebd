"""`pfcad convert`"""

from pathlib import Path
from typing import Any

import click

from pf_cad.cli.arrange import finish
from pf_cad.cli.options import PATH, ReadingCommand, settings_of
from pf_cad.pipeline.job import Job, convert_job


@click.command(cls=ReadingCommand)
@click.argument("inputs", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", required=True, type=PATH, help="Its suffix picks the format.")
def convert(inputs: tuple[Path, ...], output: Path, **values: Any) -> None:
    """Write the rooms of INPUTS where they are drawn, moving nothing."""
    finish(convert_job(Job(inputs, output), settings_of(values)))
