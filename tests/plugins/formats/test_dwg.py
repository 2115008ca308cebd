"""DWG files, read through stand-ins for the converters."""

import os
import shutil
import sys

import pytest

import pf_cad
from flats import drawing, flat, misfit, saved
from pf_cad import InputError
from pf_cad_plugins.formats.dxf import dwg

scripts = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in converters are scripts")


@pytest.fixture
def converter(tmp_path, monkeypatch):
    """Puts a stand-in on the PATH. In its script, $PLAN is a DXF."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.defpath}")
    monkeypatch.setenv("PLAN", str(saved(drawing(flat()), folder / "plan.dxf")))
    monkeypatch.delenv("DISPLAY", raising=False)
    (tmp_path / "a.dwg").write_text("AC1032")

    def add(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return add


def converted(path):
    survey = pf_cad.read(path)
    assert misfit(survey.pieces, flat()) < 1e-6
    return next(note for note in survey.notes if note.code == "converted")


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="xvfb-run is not installed")
def test_odas_converter_is_given_a_screen(converter, tmp_path):
    converter("ODAFileConverter", '[ -S "/tmp/.X11-unix/X${DISPLAY#:}" ] && cp "$PLAN" "$2"')
    note = converted(tmp_path / "a.dwg")
    assert note.message.endswith("ODA File Converter") and not note.review


@scripts
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 'qt.qpa.xcb: could not connect to display' >&2; exit 134", "it needs a display"),
        ('echo 0 > "$2/plan.dxf"; exec sleep 60', "it took too long"),
    ],
)
def test_libredwg_is_tried_after_oda(converter, tmp_path, monkeypatch, script, cause):
    monkeypatch.setattr(dwg, "TIME_LIMIT", 3)
    converter("ODAFileConverter", script)
    converter("dwg2dxf", 'cp "$PLAN" "$2"')
    note = converted(tmp_path / "a.dwg")
    assert note.review and cause in note.message and "by LibreDWG" in note.message


@scripts
def test_each_converter_says_why_it_failed(converter, tmp_path):
    converter("ODAFileConverter", "echo damaged >&2")
    converter("dwg2dxf", "echo too new >&2")
    with pytest.raises(InputError, match=r"ODAFileConverter .*\(damaged\), and dwg2dxf .*too new"):
        pf_cad.read(tmp_path / "a.dwg")
