"""The README's commands, in each shell, with stand-ins for the programs that they start."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from checkout import ROOT

README = (ROOT / "README.md").read_text("utf-8")
UNIX = re.findall(r"^python3 -m venv .*", README, re.MULTILINE)
WINDOWS = re.findall(r"```bat\n(.*)\n```", README)
POWERSHELL = shutil.which("pwsh")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are scripts")


def started(shell, command, folder, programs):
    """Each program's name and arguments, as the shell passes them."""
    for path in (folder / program for program in programs):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\nprintf '%s|' {path.name} \"$@\"; echo\n")
        path.chmod(0o755)
    environment = {**os.environ, "PATH": f"{folder}{os.pathsep}{os.defpath}"}
    output = subprocess.check_output([*shell, command], cwd=folder, env=environment, text=True)
    return [line.split("|")[:-1] for line in output.splitlines()]


def test_sh_sets_up_and_then_arranges_or_tests(tmp_path):
    programs = "python3", ".venv/bin/pip", ".venv/bin/pfcad", ".venv/bin/python"
    arranging, testing = (started(["sh", "-c"], each, tmp_path, programs) for each in UNIX)
    assert [words[:2] for words in arranging] == [
        ["python3", "-m"],
        ["pip", "install"],
        ["pfcad", "arrange"],
    ]
    assert (ROOT / arranging[2][2]).is_file()
    assert testing[1][-1] == ".[dev]" and testing[2] == ["python", "-m", "pytest"]


def test_windows_takes_the_same_steps_inside_one_string_for_cmd():
    """PowerShell 5.1 has no `&&`, so it must see none outside quotes, and nothing to expand."""
    for unix, windows in zip(UNIX, WINDOWS, strict=True):
        steps = re.fullmatch(r'cmd /c "([^"$`%^/]*)"', windows)[1]
        as_unix = steps.replace("\\", "/").replace("Scripts", "bin").replace("py ", "python3 ", 1)
        assert as_unix.split() == shlex.split(unix)


@pytest.mark.skipif(not POWERSHELL, reason="PowerShell is not installed")
@pytest.mark.parametrize("command", WINDOWS, ids=["arrange", "test"])
def test_powershell_hands_the_whole_command_to_cmd(tmp_path, command):
    shell = [POWERSHELL, "-NoProfile", "-Command"]
    assert started(shell, command, tmp_path, ["cmd"]) == [["cmd", "/c", command.split('"')[1]]]


def test_activating_finds_pfcad(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / ".venv"], check=True)
    command = re.search(r"\| sh, bash, zsh \| `(.*)` \|", README)[1] + " && pfcad plugins"
    assert started(["sh", "-c"], command, tmp_path, [".venv/bin/pfcad"]) == [["pfcad", "plugins"]]


@pytest.mark.parametrize(
    ("system", "python", "is_pinned"),
    [
        ("linux", "3.11", True),
        ("win32", "3.14", True),
        ("win32", "3.15", False),
        ("darwin", "3.12", False),
    ],
)
def test_torch_is_pinned_only_where_that_release_has_a_wheel(system, python, is_pinned):
    pin = Requirement((ROOT / "constraints.txt").read_text().splitlines()[-1])
    assert pin.marker.evaluate({"sys_platform": system, "python_version": python}) == is_pinned


@pytest.mark.parametrize(
    ("name", "unusable", "usable"),
    [("opencv-python-headless", "4.10.0.82", "4.10.0.84"), ("numba", "0.67.0", "0.68.0")],
)
def test_releases_that_cannot_work_are_ruled_out(name, unusable, usable):
    """That OpenCV was built for numpy 1. That numba tells a cache by dates, which pip changes."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = map(Requirement, project["dependencies"] + project["optional-dependencies"]["photos"])
    allowed = next(each.specifier for each in wanted if each.name == name)
    assert usable in allowed and unusable not in allowed
