"""`pfcad host`: add-ons for FreeCAD and Inkscape, which call this installation of pfcad."""

import json
import os
import shutil
import sys
from pathlib import Path

import click

from pf_cad.errors import OutputError
from pf_cad.files import make_folder
from pf_cad.hooks import Command, hookimpl

HOME = Path(__file__).parent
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
    target = _target(program, folder)
    make_folder(target)
    command = [sys.executable, "-m", "pf_cad"]
    (target / SETTINGS).write_text(json.dumps({"version": 1, "command": command}))
    for path in (HOME / "pfcad_runner.py", *filter(Path.is_file, (HOME / program).iterdir())):
        shutil.copyfile(path, target / path.name)
    click.echo(f"{target}: installed. Start the program again, and choose {MENUS[program]}.")


@host.command()
@PROGRAM
@FOLDER
def uninstall(program: str, folder: Path | None) -> None:
    """Remove the add-on."""
    target = _target(program, folder)
    if not target.exists():
        raise OutputError(f"{target}: is not installed; give --folder if it is elsewhere")
    shutil.rmtree(target)
    click.echo(f"{target}: removed")


def _target(program: str, folder: Path | None) -> Path:
    target = (folder or (_freecad_folder if program == "freecad" else _inkscape_folder)()) / "pfcad"
    if target.exists() and not (target / SETTINGS).is_file():
        raise OutputError(f"{target}: was not made by pfcad; move it, or give another --folder")
    return target


def _freecad_folder() -> Path:
    own = _settings_home("XDG_DATA_HOME", ".local/share") / "FreeCAD"
    own = Path(os.environ.get("FREECAD_USER_DATA") or os.environ.get("FREECAD_USER_HOME") or own)
    return max(own.glob("v[0-9]*-[0-9]*"), default=own) / "Mod"  # since 1.1, one for each version


def _inkscape_folder() -> Path:
    inner = "org.inkscape.Inkscape/config/inkscape" if sys.platform == "darwin" else "inkscape"
    own = _settings_home("XDG_CONFIG_HOME", ".config") / inner
    return Path(os.environ.get("INKSCAPE_PROFILE_DIR") or own) / "extensions"


def _settings_home(variable: str, usual: str) -> Path:
    if sys.platform in ("win32", "darwin"):
        return Path(click.get_app_dir("pfcad")).parent
    return Path(os.environ.get(variable) or Path.home() / usual)


@hookimpl
def pfcad_commands() -> list[Command]:
    return [Command(name="host", api_version=1, command=host)]
