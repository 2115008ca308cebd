"""`pfcad host`: add-ons for FreeCAD and Inkscape, which call this installation of pfcad."""

import json
import shutil
import sys
from pathlib import Path

import click

from pf_cad.errors import OutputError
from pf_cad.files import make_folder
from pf_cad.hooks import Command, hookimpl
from pf_cad_plugins.hosts.folders import Place, flatpak_places, has_snap, places_for, usual_places
from pf_cad_plugins.hosts.pfcad_runner import FLATPAK_PERMISSION

SOURCES = Path(__file__).parent
SETTINGS = "pfcad_command.json"  # which also marks the folder as ours
MENUS = {"freecad": "Tools > Arrange rooms", "inkscape": "Extensions > Arrange > Arrange rooms"}
PROGRAM = click.argument("program", type=click.Choice(MENUS, case_sensitive=False))
FOLDER = click.option(
    "--folder",
    type=click.Path(path_type=Path),
    help="FreeCAD's Mod folder, or Inkscape's extensions folder.  [default: the user's own]",
)


@click.group()
def host() -> None:
    """Put "Arrange rooms" into FreeCAD or Inkscape."""


@host.command()
@PROGRAM
@FOLDER
def install(program: str, folder: Path | None) -> None:
    """Install the add-on, or bring it up to date."""
    targets = _targets([Place(folder)] if folder else places_for(program))
    if not folder and has_snap(program):
        cause = f"the Snap of {program} is not allowed to start pfcad"
        if not targets:
            raise OutputError(f"{cause}; install {program} another way, or give its --folder")
        click.echo(f"note: {cause}, and is left out")
    for target in targets:
        make_folder(target)
        command = [sys.executable, "-m", "pf_cad"]
        (target / SETTINGS).write_text(json.dumps({"version": 1, "command": command}))
        for path in (
            SOURCES / "pfcad_runner.py",
            *filter(Path.is_file, (SOURCES / program).iterdir()),
        ):
            shutil.copyfile(path, target / path.name)
        click.echo(f"{target}: installed. Start the program again, and choose {MENUS[program]}.")
    for flatpak in set(targets.values()) - {""}:
        cause = "A Flatpak can start pfcad only if you let it start programs outside its sandbox"
        click.echo(f"{cause}: {FLATPAK_PERMISSION} {flatpak}")


@host.command()
@PROGRAM
@FOLDER
def uninstall(program: str, folder: Path | None) -> None:
    """Remove the add-on."""
    places = [Place(folder)] if folder else [*usual_places(program), *flatpak_places(program)]
    targets = list(_targets(places))
    if not any(target.exists() for target in targets):
        raise OutputError(f"{targets[0]}: is not installed; give --folder if it is elsewhere")
    for target in filter(Path.exists, targets):
        shutil.rmtree(target)
        click.echo(f"{target}: removed")


def _targets(places: list[Place]) -> dict[Path, str]:
    """The add-on's own folders, each with the id of its Flatpak if it has one."""
    targets = {place.folder / "pfcad": place.flatpak for place in places}
    for target in targets:
        if target.exists() and not (target / SETTINGS).is_file():
            cure = "move it, or give another --folder"
            raise OutputError(f"{target}: was not made by pfcad; {cure}")
    return targets


@hookimpl
def pfcad_commands() -> list[Command]:
    """The command `host`, which installs and removes the add-ons."""
    return [Command(name="host", api_version=1, command=host)]
