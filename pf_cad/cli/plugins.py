"""`pfcad plugins`"""

import json

import click

from pf_cad.pipeline.registry import installed


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print a list for programs to read.")
def plugins(as_json: bool) -> None:
    """List the readers, writers, solvers and commands, and any that failed to load."""
    rows = [
        {
            "name": entry.name,
            "kind": entry.kind,
            "suffixes": list(getattr(entry.extension, "suffixes", ())),
            "package": entry.package,
            "error": entry.error,
        }
        for entry in installed().entries
    ]
    if as_json:
        click.echo(json.dumps(rows, indent=1))
        return
    for entry in installed().entries:
        suffixes = " ".join(getattr(entry.extension, "suffixes", ()))
        detail = f"BROKEN: {entry.error}" if entry.error else suffixes
        click.echo(f"{entry.kind:8} {entry.name:14} {entry.package:18} {detail}".rstrip())
