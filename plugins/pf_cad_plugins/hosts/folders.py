"""Where FreeCAD and Inkscape look for a user's add-ons, in each way of installing them."""

import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import click

FLATPAKS = {"freecad": "org.freecad.FreeCAD", "inkscape": "org.inkscape.Inkscape"}


class Place(NamedTuple):
    """A folder in which a host program looks for add-ons."""

    folder: Path
    flatpak: str = ""  # the id of the Flatpak that reads it


def places_for(program: str) -> list[Place]:
    """The add-on folders of each installation that can start pfcad, which a Snap cannot."""
    flatpaks = flatpak_places(program)
    has_usual = not all(map(_is_snap, _commands(program)))
    # An AppImage or a bundle is on no PATH, so the usual folder is also the last resort.
    if has_usual or not (flatpaks or has_snap(program)):
        return [*usual_places(program), *flatpaks]
    return flatpaks


def usual_places(program: str) -> list[Place]:
    """The add-on folders of an installation that has no sandbox, whether or not there is one."""
    return [Place(folder) for folder in _add_on_folders(program, _usual_profile(program))]


def flatpak_places(program: str) -> list[Place]:
    """The add-on folders of the program's Flatpak, if that is installed."""
    flatpak, home = FLATPAKS[program], Path.home()
    sandbox = home / ".var" / "app" / flatpak  # made when it first runs
    stores = home / ".local/share/flatpak/app", Path("/var/lib/flatpak/app")
    if not (sandbox.is_dir() or any((store / flatpak).is_dir() for store in stores)):
        return []
    profile = sandbox / ("data/FreeCAD" if program == "freecad" else "config/inkscape")
    return [Place(folder, flatpak) for folder in _add_on_folders(program, profile)]


def has_snap(program: str) -> bool:
    """Whether a Snap of the program is on the PATH."""
    return any(map(_is_snap, _commands(program)))


def _usual_profile(program: str) -> Path:
    if program == "freecad":
        named = os.environ.get("FREECAD_USER_DATA") or os.environ.get("FREECAD_USER_HOME")
        return Path(named or _settings_home("XDG_DATA_HOME", ".local/share") / "FreeCAD")
    inner = "org.inkscape.Inkscape/config/inkscape" if sys.platform == "darwin" else "inkscape"
    named = os.environ.get("INKSCAPE_PROFILE_DIR")
    return Path(named or _settings_home("XDG_CONFIG_HOME", ".config") / inner)


def _add_on_folders(program: str, profile: Path) -> list[Path]:
    if program == "inkscape":
        return [profile / "extensions"]
    # Since 1.1 each version has a folder of its own, inside the one that earlier versions use.
    return [each / "Mod" for each in (profile, *sorted(profile.glob("v[0-9]*-[0-9]*")))]


def _commands(program: str) -> list[Path]:
    found = (shutil.which(program, path=folder) for folder in os.get_exec_path())
    return [Path(command) for command in found if command]


def _is_snap(command: Path) -> bool:
    """Whether a command is a Snap's, all of which are links to the program `snap`."""
    return command.resolve().name == "snap"


def _settings_home(variable: str, usual: str) -> Path:
    if sys.platform in ("win32", "darwin"):
        return Path(click.get_app_dir("pfcad")).parent
    return Path(os.environ.get(variable) or Path.home() / usual)
