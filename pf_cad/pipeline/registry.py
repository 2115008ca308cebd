"""The registry of plugins. Each is loaded on its own, so a broken one never stops the rest."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

import click
import pluggy

from pf_cad import hooks
from pf_cad.errors import InputError, PfcadError, PluginError, describe
from pf_cad.hooks import API_VERSION, Command, Extension, Option, Options, Reader, Solver, Writer
from pf_cad.profile import Profile

Kind = TypeVar("Kind", bound=Extension)

NO_PLUGINS = "PFCAD_NO_PLUGINS"  # an environment variable, so that batch workers see it too
KINDS: dict[str, type[Extension]] = {
    "reader": Reader,
    "writer": Writer,
    "solver": Solver,
    "command": Command,
}
CORE_COMMANDS = {"arrange", "batch", "convert", "inspect", "plugins"}
CORE_OPTIONS = {
    *("inputs", "folder", "output", "report", "no_report", "force", "help", "json", "picture"),
    *("kind", "units", "profile", "hints", "checked", "north", "control", "only"),
    *("solver", "seed", "effort", "deadline", "alternatives", "should_stop", "on_progress"),
    *("tolerance", "survey_error"),
    *("jobs", "suffix", "fingerprint", "time_limit", "scheduler"),
}
PROFILE_OPTIONS = {  # those of the core's that an office may set for all its jobs
    *("kind", "units", "checked", "north", "solver", "seed", "effort", "deadline", "alternatives"),
    *("tolerance", "survey_error", "no_report", "jobs", "suffix", "time_limit"),
}
OPTION_TYPES = (str, int, float, bool, Path)
PATH = click.Path(path_type=Path, readable=False)  # bad paths are reported with exit code 1


@dataclass(frozen=True)
class PluginEntry:
    """An extension, or what went wrong in its place."""

    name: str
    kind: str  # a key of KINDS, or "plugin" if it failed before offering anything
    package: str
    extension: Extension | None = None
    error: str | None = None


@dataclass
class Registry:
    """The extensions that plugins offer, and those that failed to load."""

    entries: list[PluginEntry] = field(default_factory=list)

    def all(self, kind: type[Kind]) -> list[Kind]:
        """The working extensions of this kind."""
        return [entry.extension for entry in self.entries if isinstance(entry.extension, kind)]

    def named(self, kind: type[Kind], name: str) -> Kind:
        """The extension of this kind and name. Raises PluginError if there is none."""
        found = {extension.name: extension for extension in self.all(kind)}
        if name not in found:
            what = kind.__name__.lower()
            raise PluginError(f"no {what} is named {name}; use {', '.join(found)}{self.failures()}")
        return found[name]

    def failures(self) -> str:
        """A remark on broken plugins, to end a message about something missing; or ""."""
        names = ", ".join(dict.fromkeys(entry.name for entry in self.entries if entry.error))
        return f" (the plugin {names} failed to load: see `pfcad plugins`)" if names else ""

    def options(self) -> dict[str, list[Option]]:
        """The distinct declarations of each option's name. Only solvers', or writers', differ."""
        declared: dict[str, list[Option]] = {}
        for option in (option for each in self.all(Extension) for option in each.options):
            if option not in declared.setdefault(option.name, []):
                declared[option.name].append(option)
        return declared

    def options_for(self, extension: Extension, given: Options) -> dict[str, Any]:
        """A value for each option of an extension: the given one, or else its default.

        A value that the option does not allow as it is, or whose name plugins declare differently,
        is converted as on the command line. Raises PfcadError if that fails, or if no plugin has an
        option of a given name.
        """
        declared = self.options()
        if unknown := given.keys() - declared.keys() - {o.name for o in extension.options}:
            raise PfcadError(f"no plugin has the option {min(unknown)}; see `pfcad arrange --help`")
        values = {o.name: given.get(o.name, o.default) for o in extension.options}
        for option in extension.options:
            value = given.get(option.name)
            is_ambiguous = len(declared.get(option.name, ())) > 1
            if value is None or (option.allows(value) and not is_ambiguous):
                continue
            try:
                values[option.name] = click_type(option)(str(value))
            except click.BadParameter as error:
                # The command line has checked all other options, so their values are from Python.
                name = f"--{option.name.replace('_', '-')}" if is_ambiguous else option.name
                raise PfcadError(f"{name} of {extension.name}: {error.message}") from error
        return values

    def add(self, plugin: object, name: str, package: str) -> None:
        """Add an entry for each extension that a plugin offers. Raises if its hooks are faulty."""
        manager = pluggy.PluginManager("pfcad")
        manager.add_hookspecs(hooks)
        manager.register(plugin, name)
        manager.check_pending()
        offered = [
            (kind, extension)
            for kind in KINDS
            for result in getattr(manager.hook, f"pfcad_{kind}s")()
            for extension in result
        ]
        if not offered:
            raise PluginError("it offers nothing; mark its hooks with @hookimpl")
        for kind, extension in offered:
            if not isinstance(extension, KINDS[kind]):
                raise PluginError(f"pfcad_{kind}s must return a list of {KINDS[kind].__name__}")
            error = self._objection(kind, extension)
            self.entries.append(
                PluginEntry(extension.name, kind, package, None if error else extension, error)
            )

    def _objection(self, kind: str, extension: Extension) -> str | None:
        """Why an extension cannot be accepted, or None."""
        if extension.api_version != API_VERSION:
            return (
                f"made for plugin API {extension.api_version}, but this pfcad has API {API_VERSION}"
            )
        taken = {other.name for other in self.all(KINDS[kind])}
        if extension.name in taken or (kind == "command" and extension.name in CORE_COMMANDS):
            return f"there is already a {kind} named {extension.name}"
        if isinstance(extension, Command) and not isinstance(extension.command, click.Command):
            return "its command must be a click.Command"
        objections = [
            *(self._option_objection(extension, option) for option in extension.options),
            self._suffix_objection(extension),
        ]
        return next(filter(None, objections), None)

    def _suffix_objection(self, extension: Extension) -> str | None:
        if not isinstance(extension, Reader | Writer):
            return None
        if not all(
            each.startswith(".") and each[1:] and each == each.lower()
            for each in extension.suffixes
        ):
            return "its suffixes must be a tuple such as ('.abc',), in lower case"
        # Readers may share a suffix, if they tell their files by content.
        rivals: Sequence[Reader | Writer] = self.all(Writer)
        if isinstance(extension, Reader):
            rivals = [each for each in self.all(Reader) if not (each.claims or extension.claims)]
        for rival in rivals:
            if shared := set(rival.suffixes) & set(extension.suffixes):
                return f"{min(shared)} is taken by {rival.name}"
        return None

    def _option_objection(self, extension: Extension, option: Option) -> str | None:
        clashes = (
            other.name == option.name and other != option and not _may_differ(extension, rival)
            for rival in self.all(Extension)
            for other in rival.options
        )
        # A flag takes no value, so the command line could not tell which was meant.
        is_flag = {each.type is bool for each in (option, *self.options().get(option.name, ()))}
        if option.name in CORE_OPTIONS or any(clashes) or len(is_flag) > 1:
            return f"there is already an option named {option.name}"
        if not option.name.isidentifier() or not option.name.islower():
            return f"the option {option.name} needs a lower-case Python name"
        if option.type not in OPTION_TYPES:
            return f"the option {option.name} must be a str, int, float, bool or Path"
        if option.default is not None and not option.allows(option.default):
            return f"the option {option.name} does not allow its own default"
        return None


def _may_differ(one: Extension, other: Extension) -> bool:
    """Whether two extensions may declare one option differently: a job uses only one of them."""
    return any(isinstance(one, kind) and isinstance(other, kind) for kind in (Solver, Writer))


def click_type(option: Option) -> click.ParamType:
    """The click type that converts and checks an option's text."""
    if option.choices:
        return click.Choice(option.choices)
    if option.type is Path:
        return PATH
    if (option.minimum, option.maximum) != (None, None):
        ranged: Any = click.IntRange if option.type is int else click.FloatRange
        return ranged(option.minimum, option.maximum)
    return click.types.convert_type(option.type)


@cache
def installed() -> Registry:
    """The registry of installed plugins. Built-in ones load first, so none can be displaced."""
    registry = Registry()
    found = [
        (point.dist.name if point.dist else "", point) for point in entry_points(group="pfcad")
    ]
    for package, point in sorted(found, key=lambda each: (each[0] != "pfcad", each[1].name)):
        if package != "pfcad" and os.environ.get(NO_PLUGINS):
            continue
        try:
            with redirect_stdout(sys.stderr):  # or what it prints would spoil --json
                registry.add(point.load(), point.name, package)
        except (Exception, SystemExit) as error:
            registry.entries.append(
                PluginEntry(point.name, "plugin", package, error=describe(error))
            )
    return registry


def profile_options(path: Path, profile: Profile) -> dict[str, Any]:
    """The options in the profile at this path. A file that one names is relative to the profile.

    Raises InputError for one that no command has, or that must be given anew for each job.
    """
    declared, options = installed().options(), {}
    for name, value in profile.options.items():
        if name not in declared and name not in PROFILE_OPTIONS:
            cause = "belongs to one job" if name in CORE_OPTIONS | {"view"} else "is no option"
            raise InputError(f"{path}: {name} {cause}; take it out, and see `pfcad arrange --help`")
        is_path = any(each.type is Path for each in declared.get(name, ()))
        options[name] = path.parent / str(value) if is_path else value
    return options


@contextmanager
def blaming(extension: Extension, subject: object) -> Iterator[None]:
    """A context that turns an unexpected error in a plugin into a PluginError that names it."""
    try:
        yield
    except PfcadError:
        raise
    except (Exception, SystemExit) as error:
        who = f"{type(extension).__name__.lower()} {extension.name}"
        cure = "check the input, or report this to its authors"
        raise PluginError(f"{subject}: the {who} failed ({describe(error)}); {cure}") from error
