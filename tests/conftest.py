"""Fixtures that every test may use."""

import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

import pf_cad
from flats import drawing, flat, saved, scatter, twins
from pf_cad.cli import main
from pf_cad.pipeline.registry import NO_PLUGINS


@pytest.fixture(autouse=True)
def only_built_in_plugins(monkeypatch):
    """Keeps plugins that happen to be installed out of the tests."""
    monkeypatch.setenv(NO_PLUGINS, "1")


@pytest.fixture
def pfcad():
    """Runs the command in this process."""
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def python():
    """Runs Python in a process of its own, which finds plugins in the folder `site`."""

    def run(*words, site=None, **variables):
        environment = {**os.environ, **variables}
        if site:
            folders = filter(None, (str(site), environment.get("PYTHONPATH")))
            environment |= {"PYTHONPATH": os.pathsep.join(folders), NO_PLUGINS: ""}
        command = [sys.executable, *map(str, words)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)

    return run


@pytest.fixture(scope="module")
def browser():
    """Chromium, as the system has it."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=program, args=quiet))
        browser.close()


@pytest.fixture
def plan(tmp_path):
    """A DXF file of a flat's five rooms, scattered."""
    return saved(drawing(scatter(flat())), tmp_path / "plan.dxf")


@pytest.fixture
def doubtful(tmp_path):
    """A DXF file of a hall and two scattered bedrooms that nothing tells apart."""
    return saved(drawing(scatter(twins())), tmp_path / "twins.dxf")


@pytest.fixture
def out(tmp_path):
    """A path to write a plan to."""
    return tmp_path / "out.dxf"


@pytest.fixture
def read(tmp_path):
    """Saves a DXF document and reads it."""
    return lambda document, **options: pf_cad.read(saved(document, tmp_path / "a.dxf"), **options)
