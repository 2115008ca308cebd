"""The cache of machine code."""

import runpy
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import distribution, packages_distributions
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement

from checkout import ROOT

CONSTANTS = """
from enum import IntEnum
from typing import NamedTuple
import numpy as np

WORTH = 25.0
TABLE = np.array([100.0])
class Term(IntEnum):
    GAP = 1000
class Inner(NamedTuple):
    first: float
    second: float
class Outer(NamedTuple):
    inner: Inner
"""
HELPERS = """
from constants import TABLE, WORTH, Term
from pf_cad.assemble.common.jit import inlined

@inlined
def bonus():
    return WORTH + TABLE[0] + Term.GAP.value
"""
KERNELS = """
from constants import Outer
from helpers import bonus
from pf_cad.assemble.common.jit import kernel

@kernel
def total(outer):
    return outer.inner.first + bonus()
"""
RUN = """
import sys
from pathlib import Path
from pf_cad.assemble.common import jit
jit.PRECOMPILED = Path(sys.path[1], "precompiled")
from constants import Inner, Outer
from kernels import total
print(total(Outer(Inner(1.0, 2.0))), "loaded" if total.compiled.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(python, tmp_path):
    for name, source in {"constants": CONSTANTS, "helpers": HELPERS, "kernels": KERNELS}.items():
        (tmp_path / f"{name}.py").write_text(source)

    def run(**variables):
        result = python("-B", "-c", RUN, site=tmp_path, NUMBA_CACHE_DIR="", **variables)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run


def test_machine_code_is_kept_until_anything_that_it_holds_changes(run, tmp_path):
    assert run() == "1126.0 compiled"
    (tmp_path / "kernels.py").write_text(KERNELS)  # installing gives every file a new date
    source = CONSTANTS + "# no kernel sees this\n"
    (tmp_path / "constants.py").write_text(source)
    assert run() == "1126.0 loaded"
    for old, new, total in [
        ("25.0", "35.0", 1136),
        ("[100.0]", "[200.0]", 1236),
        ("= 1000", "= 2000", 2236),
        ("first: float\n    second", "second: float\n    first", 2237),
    ]:
        (tmp_path / "constants.py").write_text(source := source.replace(old, new))
        assert run() == f"{total}.0 compiled"


@pytest.mark.skipif(sys.platform != "linux", reason="it moves the user's cache as Linux does")
@pytest.mark.parametrize("home", ["writable", "read-only"])
def test_a_read_only_installation_uses_the_code_that_came_with_it(run, tmp_path, home):
    run()
    shutil.move(tmp_path / "__pycache__", tmp_path / "precompiled")
    for name in ("__pycache__", "read-only"):  # files, since root could write in any folder
        (tmp_path / name).write_text("")
    assert run(XDG_CACHE_HOME=str(tmp_path / home)) == "1126.0 loaded"


def test_the_build_needs_only_the_packages_that_it_names(python):
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    waiting, named = list(build["targets"]["wheel"]["hooks"]["custom"]["dependencies"]), {"pfcad"}
    while waiting:
        requirement = Requirement(waiting.pop())
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            named.add((found := distribution(requirement.name)).name)
            waiting += found.requires or ()
    absent = {m: None for m, owners in packages_distributions().items() if not named & {*owners}}
    script = runpy.run_path(str(ROOT / "hatch_build.py"))["SCRIPT"]
    result = python(
        "-c", f"import os, sys; os.chdir({str(ROOT)!r}); sys.modules.update({absent}){script}"
    )
    assert result.returncode == 0 and "torch" in absent, result.stderr
    assert {Path(line).suffix for line in result.stdout.splitlines()} == {".nbi", ".nbc"}


def build(tmp_path, precompile):
    """A wheel of a project with our build hook, and this in place of the search."""
    (package := tmp_path / "pf_cad" / "assemble").mkdir(parents=True)
    for path in (package / "__init__.py", package.with_name("__init__.py")):
        path.write_text("")
    (package / "precompile.py").write_text(precompile)
    shutil.copy(ROOT / "hatch_build.py", tmp_path)
    project = '[project]\nname = "pf_cad"\nversion = "1"\n[tool.hatch.build.hooks.custom]\n'
    (tmp_path / "pyproject.toml").write_text(project)
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)


def test_a_wheel_that_holds_machine_code_is_tagged_for_its_platform(tmp_path):
    (code := tmp_path / "a.nbc").write_text("")
    assert build(tmp_path, f"print({str(code)!r})").returncode == 0
    (wheel,) = tmp_path.glob("dist/*.whl")
    assert not wheel.name.endswith("none-any.whl")
    with ZipFile(wheel) as archive:
        assert "pf_cad/assemble/common/precompiled/a.nbc" in archive.namelist()


def test_a_build_fails_if_the_search_does_not_compile(tmp_path):
    result = build(tmp_path, "raise TypeError('cannot type this')")
    assert result.returncode and "cannot type this" in result.stderr
    assert not list(tmp_path.glob("dist/*.whl"))
