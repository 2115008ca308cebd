"""What layers, labels and file names say of rooms and storeys."""

from dataclasses import replace

import pytest

import pf_cad
from flats import drawing, flat, misfit, room, saved, scatter, summary
from pf_cad.profile import Profile
from pf_cad.recognise.vocabulary import Vocabulary, storey_in

STUDY = room("Study", "office", (0, 0, 4, 3), ("door", (1, 0), (1.9, 0)))


@pytest.mark.parametrize(
    "layers",
    [
        ("A-AREA", "A-DOOR", "A-GLAZ"),
        ("Räume", "Türen", "Fenster"),
        ("R\\U+00E4ume", "T\\U+00FCren", "fenster 2"),
        ("pièces", "portes", "fenêtres"),
        ("0", "site$0$IntDoors", "Ventanas"),
        ("Walls", "deuren", "finestre"),
    ],
)
def test_layer_names_in_other_offices_and_languages(read, layers):
    names = dict(zip(("ROOMS", "DOORS", "WINDOWS"), layers, strict=True))
    assert summary(read(drawing(scatter(flat()), layers=names)).pieces) == summary(flat())


def test_words_match_whole_and_in_order():
    room_type, layer_role = Vocabulary(Profile()).room_type, Vocabulary(Profile()).role
    names = {
        "Master Bath": "bathroom",
        "KÜCHE": "kitchen",
        "Schlafzimmer 2": "bedroom",
        "Bedlam": None,
    }
    assert {name: room_type(name) for name in names} == names
    layers = {"Indoor": None, "A-AREA-IDEN": "annotation", "Furniture": "contents"}
    assert {name: layer_role(name) for name in layers} == layers


def test_a_name_is_not_a_measurement(read):
    document = drawing([replace(STUDY, name="12.0 m2")])
    document.modelspace().add_mtext(r"{\fArial|b1;K\U+00FCche}\PH=2.60", {"insert": (1, 1)})
    (piece,) = read(document).pieces
    assert (piece.name, piece.type) == ("Küche", "kitchen")


def test_a_profile_maps_an_offices_layers_names_and_units(read, tmp_path):
    layers = {"ROOMS": "Z20-a", "DOORS": "Z31", "WINDOWS": "Z32"}
    document = drawing(scatter([replace(STUDY, name="Snug"), flat()[1]]), 100, 4, layers=layers)
    (profile := tmp_path / "office.toml").write_text(
        'version = 1\n[layers]\nroom = "z20*"\ndoor = ["Z31"]\nwindow = ["Z32"]\n'
        '[rooms]\nliving = ["snug"]\n[units]\ncm = ["*.dxf"]\n'
    )
    survey = read(document, profile=profile)
    assert summary(survey.pieces) == summary(
        [replace(STUDY, name="Snug", type="living"), flat()[1]]
    )
    assert survey.sources[0].units_reason == "cm was given"
    for content, cause in [
        ("[layers]\ndoors = []", "doors means nothing"),
        ("version = 2", "upgrade"),
        ("[", "not TOML"),
    ]:
        profile.write_text(content)
        with pytest.raises(pf_cad.InputError, match=f"office.toml.*{cause}"):
            read(document, profile=profile)


def test_the_files_name_names_a_lone_room(tmp_path):
    (piece,) = pf_cad.read(saved(drawing([replace(STUDY, name="")]), tmp_path / "Küche.dxf")).pieces
    assert (piece.name, piece.type) == ("Küche", "kitchen")


def test_storeys_have_numbers_in_any_language():
    names = {"GROUND FLOOR": "0", "EG_Räume": "0", "2. OG": "2", "Level 03": "3", "1er étage": "1"}
    names |= {
        "Piano primo": "1",
        "Planta baja": "0",
        "Floor": None,
        "Floor 12.5 m2": None,
        "Bedroom 2": None,
    }
    assert {name: storey_in(name) for name in names} == names


@pytest.mark.parametrize("told_by", ["layers", "titles", "files"])
def test_storeys_are_never_joined(tmp_path, told_by):
    lower = scatter(flat())
    upper = scatter(flat(), 1, origin=(0, 0 if told_by != "titles" else 300))
    if told_by == "layers":
        parts = ("ROOMS", "DOORS", "WINDOWS", "NAMES")
        document = drawing(lower, layers={part: f"Ground floor {part}" for part in parts})
        drawing(upper, layers={part: f"First floor {part}" for part in parts}, document=document)
    elif told_by == "titles":
        document = drawing(lower + upper)
        document.modelspace().add_text("Ground floor").set_placement((40, -15))
        document.modelspace().add_text("First floor").set_placement((40, 285))
    else:
        document = drawing(lower)
        saved(drawing(upper), tmp_path / "house_1st_floor.dxf")
    saved(document, tmp_path / "house_ground_floor.dxf")
    survey = pf_cad.read(tmp_path)
    arrangement = pf_cad.arrange(survey, solver="search")
    assert arrangement.status == "sure"
    for storey in "01":
        assert misfit([p for p in arrangement.placed(survey) if p.storey == storey], flat()) < 0.01
