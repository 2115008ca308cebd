"""`pfcad inspect` and `pfcad convert`"""

import json

import ezdxf
import pytest
from matplotlib.image import imread

import pf_cad
from flats import drawing, flat, saved, scatter, summary


def test_inspect_gives_units_rooms_and_counts_as_json(pfcad, tmp_path):
    source = saved(drawing(scatter(flat()), 100, 4), tmp_path / "a.dxf")
    found = json.loads(pfcad("inspect", source, "--json").stdout)
    assert found["units"] == "cm" and "the file says mm" in found["sources"][0]["why"]
    living = {
        key: found["pieces"][1][key] for key in ("name", "type", "area_m2", "doors", "windows")
    }
    assert living == {
        "name": "Living",
        "type": "living",
        "area_m2": 18.934,
        "doors": 2,
        "windows": 1,
    }


def test_inspect_prints_numbered_doors_gaps_and_what_was_ignored(pfcad, tmp_path):
    document = drawing(flat()[3:4])
    document.modelspace().add_lwpolyline(
        [(20, 0), (24, 0), (24, 3), (20, 3), (20, 0.4)], dxfattribs={"layer": "ROOMS"}
    )
    north = document.modelspace().add_circle((50, 50), 0.1, {"layer": "NORTH"})
    text = pfcad("inspect", saved(document, tmp_path / "a.dxf")).output
    assert "in m (the file says m" in text and "1: door 0.65" in text
    assert "0.40 m gap at (20.00, 0.40)" in text and f"{north.dxf.handle} on NORTH" in text


def test_inspect_draws_a_picture_and_replaces_only_its_own(pfcad, plan, tmp_path):
    picture = tmp_path / "plan.png"
    for _ in range(2):
        assert pfcad("inspect", plan, "--picture", picture).exit_code == 0
    pixels = imread(picture)
    assert ((pixels[..., 0] > 0.7) & (pixels[..., 1] < 0.3)).any()  # the doors are red
    picture.write_bytes(b"a photo")
    assert pfcad("inspect", plan, "--picture", picture).exit_code == 1


@pytest.mark.parametrize("suffix", [".dxf", ".svg"])
@pytest.mark.parametrize("clean", [[], ["--clean"]])
def test_convert_moves_nothing_and_reads_back_the_same(pfcad, plan, tmp_path, suffix, clean):
    out = tmp_path / f"out{suffix}"
    assert pfcad("convert", plan, "-o", out, *clean).exit_code == 0
    before, after = pf_cad.read(plan).pieces, pf_cad.read(out).pieces
    assert summary(after) == summary(before) and not any(piece.earlier for piece in after)
    assert [p.outline[0] for p in after] == [pytest.approx(p.outline[0]) for p in before]
    if suffix == ".dxf":
        own = {entity.dxf.layer.startswith("PFCAD-") for entity in ezdxf.readfile(out).modelspace()}
        assert own == {bool(clean)}


def test_a_file_past_the_size_limit_is_refused_unread(pfcad, plan, monkeypatch):
    monkeypatch.setattr(pf_cad.pipeline.format_detection, "MOST_FILE_BYTES", 1000)
    result = pfcad("inspect", plan)
    assert result.exit_code == 1 and "plan.dxf: is over" in result.output
