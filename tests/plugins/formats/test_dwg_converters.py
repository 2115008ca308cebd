"""DWG, through whichever converter is installed."""

import shutil
import subprocess
import sys

import pytest

import pf_cad
from flats import codes, drawing, flat, misfit, saved
from pf_cad import InputError
from surveys import (
    written,
)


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
