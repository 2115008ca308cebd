"""DWG files, read through stand-ins for the converters."""

import os
import shutil
import subprocess
import sys

import pytest

import pf_cad
from flats import codes, drawing, flat, misfit, saved
from pf_cad import InputError
from pf_cad_plugins.formats.dxf import dwg
from surveys import (
    written,
)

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


def test_dwg_without_a_converter_says_how_and_one_beside_its_dxf_is_skipped(plan, monkeypatch):
    monkeypatch.setenv("PATH", "")
    written(plan.with_suffix(".dwg"), "AC1032")
    assert len((survey := pf_cad.read(plan.parent)).pieces) == 5 and "skipped-file" in codes(survey)
    with pytest.raises(InputError, match="ODA File Converter or LibreDWG"):
        pf_cad.read(plan.with_suffix(".dwg"))


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in converters are scripts")
@pytest.mark.parametrize(
    ("name", "target", "code"), [("ODAFileConverter", "$2/plan.dxf", 0), ("dwg2dxf", "$2", 3)]
)
def test_dwg_goes_through_a_converter(plan, out, pfcad, monkeypatch, name, target, code):
    script = written(plan.with_name(name), f'#!/bin/sh\n{shutil.which("cp")} "{plan}" "{target}"\n')
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(plan.parent))
    dwg = written(plan.with_name("-a b.dwg"), "AC1032")
    assert pfcad("arrange", dwg, "-o", out, "--solver", "search").exit_code == code
    assert misfit(pf_cad.read(out).pieces, flat()) < 0.01
    written(script, "#!/bin/sh\necho too new >&2\n")
    with pytest.raises(InputError, match=f"{name} cannot convert this DWG .too new"):
        pf_cad.read(dwg)


@pytest.mark.skipif(not shutil.which("dxf2dwg"), reason="LibreDWG is not installed")
def test_a_real_dwg(tmp_path):
    saved(drawing(flat(), version="R2000"), tmp_path / "a.dxf")
    subprocess.run(["dxf2dwg", "a.dxf"], cwd=tmp_path, capture_output=True)
    assert misfit(pf_cad.read(tmp_path / "a.dwg").pieces, flat()) < 1e-6
