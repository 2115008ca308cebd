"""`pfcad layout`, and photos and panoramas as rooms of a job."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import ExifTags, Image

import pf_cad
from flats import codes, drawing, flat, misfit, saved, scatter
from pf_cad import InputError, Survey
from pf_cad.geometry import as_complex, as_pairs, polygon
from pf_cad_plugins.photos import backbone, inference
from pf_cad_plugins.photos.inference import load_model, save_model
from pf_cad_plugins.photos.loading import NAMESPACE
from pf_cad_training.data.fragments.paint import painting
from pf_cad_training.evaluation.photos import pixel_error
from renders import EYE, ROOM, panorama, photo, stage


def laid_out(pfcad, path, *words):
    result = pfcad("layout", path, "-o", path.parent / "out", *words)
    assert result.exit_code in (0, 3), result.output
    return json.loads((path.parent / "out" / f"{path.stem}.json").read_text()), result


def test_a_photo_gives_its_faces_camera_and_walls_but_no_depth(pfcad, tmp_path):
    image, camera, truth = photo(stage())
    image.save(tmp_path / "a.jpg", quality=95)
    found, result = laid_out(pfcad, tmp_path / "a.jpg", "--camera-height", EYE[2], "--objects")
    labels = np.asarray(Image.open(tmp_path / "out" / "a.png"))
    assert pixel_error(labels, truth.faces + 2) < 0.1 and labels[-1, 200] == 0
    assert found["camera"]["focal_px"] == pytest.approx(camera.focal, rel=0.08)
    assert abs(found["camera"]["vanishing_directions"] - camera.axes).max() < 0.035
    assert found["floor_xy"] is None and "--room-depth" in result.output
    assert result.exit_code == 3 and [note["code"] for note in found["notes"]] == ["estimated"]
    front = next(wall for wall in found["walls"] if wall["name"] == "front")
    assert front["xy"][0][1] == pytest.approx(5.4 - EYE[1], rel=0.15)
    (thing,) = found["objects"]
    assert polygon(ROOM).buffer(0.6).contains(shapely.Polygon(np.add(thing["floor_xy"], EYE[:2])))
    assert Image.open(tmp_path / "out" / "a.overlay.jpg").size == image.size


def test_a_large_photo_that_was_turned_and_knows_its_focal_length(pfcad, tmp_path):
    image, _, truth = photo(stage())
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 20
    image.resize((4000, 3000)).rotate(90, expand=True).save(tmp_path / "a.JPG", exif=exif)
    found, _ = laid_out(pfcad, tmp_path / "a.JPG")
    assert (found["camera"]["focal_from"], found["size"]) == ("exif", [4000, 3000])
    assert [note["code"] for note in found["notes"]] == ["units", "estimated"]
    assert found["camera"]["focal_px"] == pytest.approx(2311, rel=0.015)
    labels = np.asarray(Image.open(tmp_path / "out" / "a.png"))
    assert pixel_error(labels[5::10, 5::10], truth.faces + 2) < 0.1


def test_a_photo_asks_for_its_depth_and_is_then_a_room(tmp_path):
    photo(stage())[0].save(path := tmp_path / "Living.png")
    with pytest.raises(InputError, match=r'behind the camera.*--room-depth "Living=METRES"'):
        pf_cad.read(path)
    survey = pf_cad.read(
        path, room_depth="hall=2; living=5,4", room_width="4.6", camera_height=EYE[2]
    )
    (found,) = survey.pieces
    assert np.ptp(found.outline, axis=0) == pytest.approx([4.6, 5.4], rel=0.15)
    assert np.ptp(found.outline, axis=0)[1] == pytest.approx(5.4) and 3 in found.unmeasured_edges
    assert found.type == "living" and codes(survey) == {"estimated"}


def test_a_panorama_gives_the_outline_in_its_own_frame_with_its_door(pfcad, tmp_path):
    panorama(stage(1), 0.5).save(tmp_path / "a.jpg", quality=95)
    found, result = laid_out(pfcad, tmp_path / "a.jpg", "--camera-height", EYE[2])

    def in_room(points):
        return as_pairs(as_complex(points) * np.exp(-0.5j) + complex(*EYE[:2]))

    shape = shapely.Polygon(in_room(found["floor_xy"]))
    assert shape.intersection(polygon(ROOM)).area / shape.union(polygon(ROOM)).area > 0.8
    assert [in_room(door).mean(0).tolist() for door in found["doors"]] == [
        pytest.approx([1.2, 5.4], abs=0.4)
    ]
    assert Image.open(tmp_path / "out" / "a.png").size == (1024, 512)
    assert result.exit_code == 3 and [note["code"] for note in found["notes"]] == ["estimated"]


def test_a_measured_width_outranks_the_side_walls_in_a_photo(tmp_path):
    photo(stage(), yaw=0, focal=170)[0].save(path := tmp_path / "a.png")
    for width, expected in ((None, pytest.approx(4.6, rel=0.15)), ("4.321", pytest.approx(4.321))):
        (found,) = pf_cad.read(path, room_depth="5.4", room_width=width, camera_height=1.5).pieces
        assert np.ptp(found.outline, axis=0)[0] == expected


def test_a_door_that_is_seen_but_left_out_is_in_the_account(tmp_path, monkeypatch):
    panorama(stage(1), 0.5).save(path := tmp_path / "a.jpg", quality=95)
    assert [(e.fate, len(e.items)) for e in pf_cad.read(path).account if e.noun == "doors"] == [
        ("used", 1)
    ]
    monkeypatch.setattr("pf_cad_plugins.photos.rooms.WIDEST_DOOR", 0.6)
    survey = pf_cad.read(path)
    assert [e.fate for e in survey.account if e.noun == "doors"] == ["unexplained"]
    assert not survey.pieces[0].openings


def gpano(width, height, top, as_elements=False):
    fields = {
        "ProjectionType": "equirectangular",
        "FullPanoWidthPixels": 4096,
        "FullPanoHeightPixels": 2048,
        "CroppedAreaImageWidthPixels": width,
        "CroppedAreaImageHeightPixels": height,
        "CroppedAreaTopPixels": top,
    }
    attributes = "".join(f' GPano:{name}="{value}"' for name, value in fields.items())
    elements = "".join(f"<GPano:{name}>{value}</GPano:{name}>" for name, value in fields.items())
    inside = f">{elements}" if as_elements else f"{attributes}>"
    return f'<Description xmlns:GPano="{NAMESPACE}"{inside}</Description>'.encode()


@pytest.mark.parametrize("as_elements", [False, True])
def test_gpano_places_a_panorama_that_lacks_its_poles(pfcad, tmp_path, as_elements):
    panorama(stage(1)).save(tmp_path / "whole.jpg", quality=95)
    band = panorama(stage(1)).crop((0, 110, 1024, 460))
    band.save(tmp_path / "a.jpg", quality=95, xmp=gpano(4096, 1400, 440, as_elements))
    (found,) = pf_cad.read(tmp_path / "a.jpg", camera_height=EYE[2]).pieces
    shape = shapely.Polygon(np.add(found.outline, EYE[:2]))
    assert shape.intersection(polygon(ROOM)).area / shape.union(polygon(ROOM)).area > 0.8
    for name in ("whole", "a"):
        laid_out(pfcad, tmp_path / f"{name}.jpg")
    whole, faces = (np.asarray(Image.open(tmp_path / "out" / f"{n}.png")) for n in ("whole", "a"))
    assert (faces.clip(max=2) == whole[110:460].clip(max=2)).mean() > 0.95


@pytest.mark.parametrize(
    ("box", "xmp", "cause"),
    [
        ((0, 100, 512, 420), gpano(2048, 1280, 400), "a panorama of only 180 degrees"),
        ((0, 170, 1024, 342), gpano(4096, 688, 680), "only 30 degrees down"),
        ((0, 170, 1024, 342), gpano(4096, 2048, 0), "is a strip"),  # cropped since it was marked
        ((0, 170, 1024, 342), gpano("wide", 0, 0), "is a strip"),
        ((0, 170, 1024, 342), b"not XML", "is a strip"),
    ],
)
def test_a_part_of_a_panorama_is_not_taken_for_a_photo(pfcad, tmp_path, box, xmp, cause):
    panorama(stage(1)).crop(box).save(tmp_path / "a.jpg", xmp=xmp)
    result = pfcad("layout", tmp_path / "a.jpg", "-o", tmp_path / "out")
    assert result.exit_code == 1 and cause in result.stderr


def test_a_plain_photo_of_two_to_one_is_no_panorama(pfcad, tmp_path):
    photo(stage(1), yaw=2.2)[0].crop((0, 50, 400, 250)).save(tmp_path / "a.jpg", quality=95)
    assert laid_out(pfcad, tmp_path / "a.jpg")[0]["kind"] == "photo"


def test_a_panorama_joins_measured_rooms_unless_its_room_was_measured(tmp_path):
    picture = panorama(stage())
    picture.paste(0, (0, 0, 1024, 70))  # as some cameras leave the poles
    picture.paste(0, (0, 440, 1024, 512))
    for name in ("Living.jpg", "Hall.jpg"):
        picture.save(tmp_path / name)
    photo(stage())[0].save(tmp_path / "site.jpg")
    saved(drawing(flat()[:1]), tmp_path / "Hall.dxf")
    survey = pf_cad.read(tmp_path)
    assert [(piece.name, piece.error is None) for piece in survey.pieces] == [
        ("Hall", True),
        ("Living", False),
    ]
    assert codes(survey) == {"skipped-file", "estimated", "units"}


def test_a_rough_room_does_not_move_the_measured_ones():
    *measured, bedroom = scatter(flat())
    alone = Survey(tuple(measured))
    survey = Survey((*measured, replace(bedroom.scaled(1.05), error=0.2)))
    arrangement = pf_cad.arrange(survey)
    assert misfit(arrangement.placed(survey)[:4], pf_cad.arrange(alone).placed(alone)) < 1e-6
    assert misfit(arrangement.placed(survey), flat()) < 0.4
    assert [each.confidence >= 0.9 for each in arrangement.placements] == [True] * 4 + [False]


def test_without_the_backbone_the_lines_decide_and_it_says_so(pfcad, tmp_path, monkeypatch):
    def offline():
        raise backbone.NoBackbone("it cannot be fetched")

    monkeypatch.setattr(inference, "load_backbone", offline)
    photo(stage())[0].save(tmp_path / "a.png")
    found, result = laid_out(pfcad, tmp_path / "a.png")
    assert result.exit_code == 3 and found["notes"][0]["code"] == "lines-only"


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (Image.new("RGB", (640, 480), "grey"), "too few straight lines"),
        (Image.new("RGB", (1024, 512), "grey"), "too few straight lines"),
        (painting(np.random.default_rng(0), 500), "shows no room"),
        (Image.new("RGB", (40, 30)), "only 40 x 30 pixels"),
        (Image.new("RGB", (2000, 300)), "is a strip"),
    ],
)
def test_a_picture_of_no_room_gets_one_line_and_stops_no_other(pfcad, tmp_path, image, cause):
    image.save(tmp_path / "a.png")
    photo(stage())[0].save(tmp_path / "b.png")
    result = pfcad("layout", tmp_path, "-o", tmp_path / "out", "--cues", "lines")
    assert result.exit_code == 1 and cause in result.stderr and result.stderr.count("\n") == 1
    assert {path.name[0] for path in (tmp_path / "out").iterdir()} == {"b"}


def test_a_missing_extra_names_its_command(pfcad, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert 'pip install ".[photos]"' in pfcad("layout", "a.jpg", "-o", tmp_path).output


def test_a_short_training_beats_no_training_and_a_refusal_counts_as_wrong(
    pfcad, tmp_path, monkeypatch
):
    monkeypatch.setattr("pf_cad_training.commands.pictures.usable_cores", lambda: 1)
    words = "--preset", "layout", "--generated", 6, "--steps", 3
    assert pfcad("train", *words, "-o", tmp_path).exit_code == 0
    model = load_model(trained := tmp_path / "weights.safetensors")
    zeros = {cues: 0 * weights for cues, weights in model.boxes.items()}
    save_model(untrained := tmp_path / "zeros.safetensors", model._replace(boxes=zeros), {})
    image, camera, truth = photo(stage())
    image.save(tmp_path / "a.jpg")
    Image.new("RGB", (400, 300)).save(tmp_path / "b.jpg")
    Image.fromarray((truth.faces + 2).astype(np.uint8)).save(tmp_path / "a.png")
    row = {"label": "a.png", "vanishing_directions_camera": camera.axes.tolist()}
    (tmp_path / "views.jsonl").write_text(
        "\n".join(json.dumps({**row, "image": f"{n}.jpg"}) for n in "ab")
    )

    def error_on_the_room(*words):
        result = pfcad("evaluate", tmp_path, "--family", "photos", "--json", *words)
        figures = json.loads(result.stdout)
        assert (figures["refused"], figures["same_optimum"]) == (0.5, 1)
        return 2 * figures["pixel_error_box"] - 1  # the mean is with the black picture's 1

    assert 0 < error_on_the_room() < 0.1
    assert error_on_the_room("--weights", trained) < error_on_the_room("--weights", untrained) / 2
