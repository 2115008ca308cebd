"""IFC models as authoring programs leave them."""

import ifcopenshell
import pytest

import pf_cad
from flats import flat, room
from surveys import areas, assert_alike, doubts, ell, ifc_model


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
