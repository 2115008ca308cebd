"""One job whose rooms come in many formats."""

from dataclasses import replace

import pf_cad
from flats import drawing, flat, misfit, saved, scatter
from pf_cad import Survey
from pf_cad.geometry import polygon
from pf_cad.model import as_drawn
from pf_cad_training.data.instruments import point_list, roomplan, shell, shots
from surveys import Y_UP, written


def test_one_job_in_five_formats_is_assembled(tmp_path, pfcad):
    hall, living, kitchen, bath, bedroom = scatter(flat())
    (job := tmp_path / "job").mkdir()
    saved(drawing([hall], 1000, units=4), job / "Hall.dxf")
    pf_cad.write(Survey((living,)), as_drawn(Survey((living,))), tmp_path / "a.svg", final=True)
    written(job / "Living.svg", (tmp_path / "a.svg").read_text().replace("pfcad-seal", ""))
    written(job / "scan.json", roomplan(kitchen))
    written(job / "Bath.csv", point_list(shots(bath)))
    shell(bedroom).apply_transform(Y_UP).export(job / "Bedroom.glb")
    assert pfcad("arrange", job, "-o", tmp_path / "out.dxf").exit_code == 0
    found = {p.name: polygon(p).centroid for p in pf_cad.read(tmp_path / "out.dxf").pieces}
    dots = [replace(p, outline=(found[p.name].coords[0],)) for p in flat()]
    assert (
        misfit(dots, [replace(p, outline=(polygon(p).centroid.coords[0],)) for p in flat()]) < 0.06
    )
