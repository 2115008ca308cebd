"""Fragments that come as pictures."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import pf_cad
from flats import codes
from pf_cad import InputError
from pf_cad.geometry import polygon
from pf_cad_training.fragments.paint import painted
from shards import case_of, cutouts, difference, puzzle, right, tiles


def folder_of(tmp_path, pieces, **options):
    picture, parts = cutouts(pieces)
    (tmp_path / "parts").mkdir()
    for number, part in enumerate(parts):
        Image.open(io.BytesIO(part)).save(tmp_path / "parts" / f"{number}.png", **options)
    return picture, tmp_path / "parts"


def scan_of(pieces, background=(20, 110, 240)):
    picture, parts = cutouts(pieces)
    scan = Image.new("RGB", (1300, 320 * (len(parts) // 4 + 1) + 40), background)
    for number, part in enumerate(map(Image.open, map(io.BytesIO, parts))):
        scan.paste(part, (20 + 320 * (number % 4), 20 + 320 * (number // 4)), part)
    return picture, scan


def test_a_folder_of_cutouts_becomes_the_picture(pfcad, tmp_path):
    picture, parts = folder_of(tmp_path, puzzle())
    assert pfcad("arrange", parts, "-o", tmp_path / "whole.png").exit_code == 0
    assert difference(tmp_path / "whole.png", picture) < 12
    assert pfcad("arrange", parts, "-o", tmp_path / "whole.svg").exit_code == 0
    assert (tmp_path / "whole.svg").read_text().count("<image") == len(puzzle())
    assert pfcad("convert", parts, "-o", tmp_path / "loose.pdf").exit_code == 0


def test_pictures_settle_what_shape_cannot(pfcad, tmp_path):
    case = case_of(tiles())
    by_shape = pf_cad.arrange(case.survey)
    assert by_shape.status == "review" and not right(by_shape.placed(case.survey), case.truth).all()
    survey = replace(case.survey, pieces=painted(case, np.random.default_rng(0)))
    by_picture = pf_cad.arrange(survey)
    assert right(by_picture.placed(survey), case.truth).all()
    assert by_picture.confidence > 5 * by_shape.confidence


def test_a_scan_under_uneven_light_is_cut_up_and_mended(pfcad, tmp_path):
    picture, scan = scan_of(puzzle(), (250, 250, 250))
    shade = np.linspace(1, 0.9, scan.width)[:, None] + np.random.default_rng(0).normal(
        0, 0.004, (scan.height, scan.width, 1)
    )
    Image.fromarray((scan * shade).clip(0, 255).astype(np.uint8)).save(
        tmp_path / "scan.JPG", quality=92
    )
    assert pfcad(
        "arrange", tmp_path / "scan.JPG", "-o", tmp_path / "whole.png", "--final"
    ).exit_code in (0, 3)
    assert len(json.loads((tmp_path / "whole.json").read_text())["pieces"]) == len(puzzle())
    assert difference(tmp_path / "whole.png", picture) < 20


@pytest.mark.parametrize("form", ["palette.png", "cmyk.tif", "turned.png", "grey16.png", "a.bmp"])
def test_other_ways_of_saving_give_the_same_pieces(tmp_path, form):
    _, scan = scan_of(puzzle(), (0, 0, 0))
    scan.save(tmp_path / "plain.png")
    exif = Image.Exif()
    exif[274] = 6
    saving = {
        "palette.png": (scan.quantize(), {}),
        "cmyk.tif": (scan.convert("CMYK"), {}),
        "turned.png": (scan.rotate(90, expand=True), {"exif": exif}),
        "grey16.png": (Image.fromarray(np.asarray(scan.convert("L")).astype(np.uint16) * 257), {}),
        "a.bmp": (scan, {}),
    }
    image, options = saving[form]
    image.save(tmp_path / form, **options)
    plain, other = (pf_cad.read(tmp_path / name, dpi=100).pieces for name in ("plain.png", form))
    assert [polygon(p).area for p in other] == pytest.approx(
        [polygon(p).area for p in plain], rel=0.01
    )


def test_resolution_gives_the_size_and_a_clash_needs_review(tmp_path):
    _, parts = folder_of(tmp_path, tiles(), dpi=(254, 254))
    survey = pf_cad.read(parts)
    assert [polygon(piece).area ** 0.5 for piece in survey.pieces] == pytest.approx(
        [0.012] * 6, rel=0.02
    )
    Image.open(parts / "0.png").save(parts / "0.png", dpi=(72, 72))
    assert "units" in codes(pf_cad.read(parts)) and "units" not in codes(
        pf_cad.read(parts, dpi=254)
    )


def test_photos_beside_drawings_are_passed_over(pfcad, plan, tmp_path):
    Image.effect_noise((80, 60), 60).save(plan.with_suffix(".jpg"))
    survey = pf_cad.read(tmp_path)
    assert survey.kind == "room" and "skipped-file" in codes(survey)
    result = pfcad("batch", tmp_path, "-o", tmp_path / "out", "--jobs", 1, "--solver", "search")
    assert result.exit_code == 0 and "skipped" in result.output


def test_a_piece_at_the_edge_of_a_scan_needs_review(tmp_path):
    scan_of(puzzle())[1].crop((60, 0, 1300, 340)).save(tmp_path / "scan.png")
    assert "cut-off" in codes(pf_cad.read(tmp_path / "scan.png"))


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (Image.effect_noise((80, 60), 60), "no plain background"),
        (Image.new("RGBA", (80, 60)), "shows no fragment"),
        (Image.new("RGB", (1, 1)), "shows no fragment"),
        (Image.new("1", (10_000, 9000)), "million pixels"),
        (None, "cannot be read as a picture"),
    ],
)
def test_a_picture_of_no_fragment_is_refused(tmp_path, image, cause):
    image.save(tmp_path / "a.png") if image else (tmp_path / "a.png").write_text("not a picture")
    with pytest.raises(InputError, match=cause):
        pf_cad.read(tmp_path / "a.png")
