"""IFC models as authoring programs leave them."""

import sys

import ifcopenshell
import pytest

import pf_cad
from flats import flat, room
from pf_cad import InputError
from surveys import (
    areas,
    assert_alike,
    assert_heights,
    doubts,
    ell,
    ifc_model,
    written,
)


@pytest.fixture
def edited(tmp_path):
    def read(storeys, edit):
        model = ifcopenshell.open(ifc_model(storeys, tmp_path / "a.ifc"))
        edit(model)
        model.write(str(tmp_path / "b.ifc"))
        return pf_cad.read(tmp_path / "b.ifc")

    return read


def test_spaces_with_only_a_footprint(edited):
    def flatten(model):
        for space in model.by_type("IfcSpace")[1:]:
            (body,) = space.Representation.Representations
            curves = model.createIfcGeometricCurveSet([body.Items[0].SweptArea.OuterCurve])
            body.RepresentationIdentifier, body.RepresentationType = (
                "FootPrint",
                "GeometricCurveSet",
            )
            body.Items = [curves]

    survey = edited({"Ground floor": flat(), "First floor": [ell()]}, flatten)
    for found, wanted in zip(survey.pieces, [*flat(), ell()], strict=True):
        assert_alike(found, wanted, 0.01)
    assert [piece.elevation for piece in survey.pieces] == pytest.approx([0] * 5 + [3])
    assert not doubts(survey)


def test_spaces_in_no_storey_are_parted_by_height(edited):
    def loosen(model):
        for each in model.by_type("IfcRelAggregates"):
            model.remove(each)

    lower, upper = edited({"A": [ell()], "B": [flat()[1]]}, loosen).pieces
    assert (lower.storey, upper.storey) == ("0", "1")
    assert_alike(upper, flat()[1], 0.01)


@pytest.mark.parametrize(("kind", "code"), [("IfcSpace", "not-a-room"), ("IfcDoor", "stray-door")])
def test_what_has_no_shape_is_questioned(edited, kind, code):
    def strip(model):
        model.by_type(kind)[-1].Representation = None

    shed = room("Shed", "storage", (9, 0, 11, 2))
    assert doubts(edited({"Ground floor": [ell(), shed]}, strip)) == {code}


def test_the_door_of_a_storey_without_spaces_is_questioned(edited):
    survey = edited({"A": [ell()], "B": [ell()]}, lambda m: m.remove(m.by_type("IfcSpace")[-1]))
    assert (areas(survey), doubts(survey)) == ([17], {"stray-door"})


@pytest.mark.parametrize(("width", "review"), [(4.2, set()), (8, {"not-a-room"})])
def test_a_zone_is_ignored_if_its_spaces_fill_it(edited, width, review):
    def nest(model):
        zone, *parts = model.by_type("IfcSpace")
        model.createIfcRelAggregates(ifcopenshell.guid.new(), None, None, None, zone, parts)

    rooms = [room("Flat", "other", (0, 0, width, 3)), room("Bath", "bathroom", (0, 0, 4, 3))]
    survey = edited({"Ground floor": rooms}, nest)
    assert (areas(survey), doubts(survey)) == ([12], review)


def test_ifc_spaces_doors_storeys_and_open_plan(tmp_path):
    door, edge = ((3, 1), (3, 1.9)), ((0, 3), (3, 3))
    upper = [
        room("Study", "office", (0, 0, 3, 3), ("door", *door), ("opening", *edge)),
        room("Dining", "dining", (0, 3, 3, 7), ("opening", *edge)),
        room("Store", "storage", (3.1, 0, 5, 3), ("door", (3.1, 1), (3.1, 1.9))),
    ]
    survey = pf_cad.read(ifc_model({"Erdgeschoss": flat(), "1. OG": upper}, tmp_path / "a.ifc"))
    for found, wanted in zip(survey.pieces, [*flat(), *upper], strict=True):
        assert_alike(found, wanted, 0.01)
        assert (found.name, found.type) == (wanted.name, wanted.type)
    assert [piece.storey for piece in survey.pieces] == ["0"] * 5 + ["1"] * 3
    assert pf_cad.arrange(survey, solver="search").placed(survey) == survey.pieces


def test_a_missing_extra_names_its_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ifcopenshell", None)
    with pytest.raises(InputError, match=r'pip install "\.\[ifc\]"'):
        pf_cad.read(written(tmp_path / "a.ifc", "ISO-10303-21;"))


@pytest.mark.parametrize(
    ("operation", "hinge_x", "swing"),
    [
        ("SINGLE_SWING_LEFT", 0.6, "in"),
        ("SINGLE_SWING_RIGHT", 1.5, "in"),
        ("FOLDING_TO_LEFT", None, "folds"),
    ],
)
def test_a_door_keeps_its_operation_mark_and_heights(edited, operation, hinge_x, swing):
    def hang(model):
        for door in model.by_type("IfcDoor"):
            door.OperationType, door.Tag = operation, "D03"

    upper = edited({"A": [ell()], "B": [ell()]}, hang).pieces[1]
    (door,) = (each for each in upper.openings if each.kind == "door")
    assert (door.swing, door.number) == (swing, "D03")
    assert (door.hinge and round(getattr(door, door.hinge)[0], 3)) == hinge_x
    assert_heights(upper)
