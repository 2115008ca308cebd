"""Fragments that come as pictures."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

import pf_cad
from flats import codes
from pf_cad import InputError
from pf_cad.geometry import polygon
from pf_cad_training.data.fragments.paint import painted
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
    picture, parts = folder_of(tmp_path, pieces := puzzle(seed="tests/2"))
    assert pfcad("arrange", parts, "-o", tmp_path / "whole.png").exit_code == 0
    assert difference(tmp_path / "whole.png", picture) < 12
    assert pfcad("arrange", parts, "-o", tmp_path / "whole.svg").exit_code == 0
    assert (tmp_path / "whole.svg").read_text().count("<image") == len(pieces)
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
    assert "units" in codes(pf_cad.read(parts))
    assert "units" not in codes(pf_cad.read(parts, dpi=254))


def test_photos_beside_drawings_are_passed_over(pfcad, plan, tmp_path):
    Image.effect_noise((80, 60), 60).save(plan.with_suffix(".jpg"))
    survey = pf_cad.read(tmp_path)
    assert survey.kind == "room" and "skipped-file" in codes(survey)
    result = pfcad("batch", tmp_path, "-o", tmp_path / "out", "--jobs", 1, "--solver", "search")
    assert result.exit_code == 0 and "skipped" in result.output


def test_a_piece_at_the_edge_of_a_scan_needs_review(tmp_path):
    scan_of(puzzle())[1].crop((60, 0, 1300, 340)).save(tmp_path / "scan.png")
    assert "cut-off" in codes(pf_cad.read(tmp_path / "scan.png"))


SQUARE, WEDGE = [(20, 20), (420, 20), (420, 420), (20, 420)], [(500, 20), (800, 30), (520, 400)]


def drawn(path, *shapes, mode="RGB", **options):
    """Polygons on a background, of which those given as a tuple are cut out again."""
    background = (0, 0, 255, 0)[: len(mode)]
    image = Image.new(mode, (900, 500), background)
    for shape in shapes:
        ImageDraw.Draw(image).polygon(shape, background if isinstance(shape, tuple) else "tan")
    image.save(path, **options)
    return pf_cad.read(path)


def box(x, y, width, height):
    return [(x, y), (x + width - 1, y), (x + width - 1, y + height - 1), (x, y + height - 1)]


def doubts(survey):
    return [note.code for note in survey.notes if note.review]


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_every_blob_is_in_the_account_and_one_that_may_be_a_piece_needs_review(tmp_path, mode):
    def fates(survey):
        return [(e.fate, *e.items) for e in survey.account if e.noun == "blobs"]

    dusty = drawn(tmp_path / "a.png", SQUARE, WEDGE, box(850, 50, 4, 4), mode=mode)
    assert [each[0] for each in fates(dusty)] == ["used", "used", "ignored"] and not doubts(dusty)
    chipped = drawn(
        tmp_path / "a.png", SQUARE, WEDGE, box(850, 50, 16, 16), box(700, 450, 120, 2), mode=mode
    )
    assert fates(chipped)[2:] == [
        ("unexplained", "pixel (858, 58) of a.png", "pixel (760, 451) of a.png")
    ]
    assert doubts(chipped) == ["chip"]


@pytest.mark.parametrize(
    ("shapes", "mode", "count", "expected"),
    [
        ([SQUARE, WEDGE], "RGB", 2, []),
        (
            [SQUARE, [(415, 200), (800, 30), (780, 400)], box(830, 20, 50, 50)],
            "RGB",
            2,
            ["touching"],
        ),
        ([SQUARE, box(420, 20, 300, 400)], "RGB", 1, ["touching"]),
        ([SQUARE], "RGBA", 1, []),
        ([SQUARE, WEDGE, tuple(box(100, 100, 200, 200))], "RGB", 2, ["hole"]),
        ([SQUARE, tuple(box(100, 100, 200, 200)), box(150, 150, 80, 80)], "RGBA", 2, ["hole"]),
    ],
)
def test_pieces_that_touch_or_have_holes_need_review(tmp_path, shapes, mode, count, expected):
    survey = drawn(tmp_path / "a.png", *shapes, mode=mode)
    assert (len(survey.pieces), doubts(survey)) == (count, expected)


def test_pixels_that_are_not_square_do_not_stretch_a_piece(tmp_path):
    exif = Image.Exif()
    for orientation in (1, 6):
        exif[274] = orientation
        survey = drawn(tmp_path / "a.png", box(20, 20, 400, 200), WEDGE, dpi=(254, 127), exif=exif)
        sides = [np.ptp(piece.outline, axis=0).tolist() for piece in survey.pieces]
        assert pytest.approx([0.04, 0.04], rel=0.01) in sides


def test_a_resolution_that_is_guessed_is_said_to_be(tmp_path):
    assert "pixel-size" in codes(drawn(tmp_path / "a.png", SQUARE, WEDGE))
    assert "pixel-size" not in codes(drawn(tmp_path / "b.png", SQUARE, WEDGE, dpi=(300, 300)))
    assert doubts(pf_cad.read(tmp_path)) == ["units"]


def test_the_later_pages_of_a_scan_need_review(tmp_path):
    pages = {"save_all": True, "append_images": [Image.new("RGB", (900, 500))]}
    survey = drawn(tmp_path / "a.tif", SQUARE, WEDGE, **pages)
    assert [note.message[-15:] for note in survey.notes if note.review] == ["page 2 of a.tif"]


def test_a_piece_that_lies_face_down_needs_review(pfcad, tmp_path):
    _, parts = folder_of(tmp_path, puzzle())
    Image.open(parts / "0.png").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(parts / "0.png")
    assert pfcad("arrange", parts, "-o", tmp_path / "whole.png").exit_code == 3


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
