"""The keywords of `read`, `arrange` and `write`: each is taken, or refused in one line."""

import numpy as np
import pytest

import pf_cad
from flats import flat
from pf_cad import Note, PfcadError, Survey
from pf_cad.hooks import Solver, Writer
from pf_cad.model import as_drawn
from pf_cad.pipeline.registry import PluginEntry, installed


def add_extension(monkeypatch, kind, extension):
    entry = PluginEntry(extension.name, kind, "test", extension)
    monkeypatch.setattr(installed(), "entries", [*installed().entries, entry])


@pytest.mark.parametrize("kind", ["room", "fragment"])
def test_a_kind_may_be_spelt_as_on_the_command_line(plan, kind):
    survey = pf_cad.read(plan, kind=f"{kind}s")
    assert survey.kind == kind and survey == pf_cad.read(plan, kind=kind)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"kind": "shards"}, 'kind cannot be \'shards\'; give "rooms" or "fragments"'),
        ({"kind": ["room"]}, "kind cannot be"),
        ({"units": ["mm"]}, "is not a unit"),
        ({"profile": 3}, "profile cannot be 3; give a path"),
        ({"hints": True}, "hints cannot be True; give a path"),
        ({"checked": 3}, "checked cannot be 3; give a text"),
        ({"colour": "red"}, "no plugin has the option colour"),
    ],
)
def test_read_refuses_a_bad_value(plan, keywords, message):
    with pytest.raises(PfcadError, match=message):
        pf_cad.read(plan, **keywords)


def test_read_needs_paths(plan):
    with pytest.raises(PfcadError, match="nothing to read"):
        pf_cad.read()
    with pytest.raises(PfcadError, match=r"an input cannot be \[.*give a path"):
        pf_cad.read([plan])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("solver", ["search"]),
        ("seed", -1),
        ("seed", "one"),
        ("effort", "high"),
        ("effort", -1),
        ("effort", float("nan")),
        ("alternatives", -1),
        ("alternatives", 1.5),
        ("deadline", "10\ns"),
        ("north", "up"),
        ("control", "Hall/c1"),
        ("control", [("Hall/c1", 0)]),
        ("control", [("Hall/c1", "0", "0")]),
        ("only", [1]),
        ("should_stop", True),
        ("on_progress", None),
    ],
)
def test_arrange_refuses_a_bad_value(name, value):
    with pytest.raises(PfcadError, match=rf"\A{name} cannot be .+; give .+\Z"):
        pf_cad.arrange(Survey(flat()), **{name: value})


def test_arrange_takes_numpy_numbers_and_one_name_for_a_list(monkeypatch):
    given = []

    def solve(survey, options, rng, budget):
        given.append(([piece.id for piece in survey.pieces], budget.effort, budget.arrangements))
        return [as_drawn(survey)]

    add_extension(monkeypatch, "solver", Solver(name="spy", api_version=1, solve=solve))
    numbers = {"seed": np.int64(1), "effort": np.float32(2), "alternatives": np.int8(1)}
    pf_cad.arrange(Survey(flat()), solver="spy", only="Hall", control=None, **numbers)
    assert given == [(["Hall"], 2, 2)]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"report": True}, "report cannot be True; give a path"),
        ({"alternatives": "all"}, "alternatives cannot be 'all'"),
        ({"force": "no"}, "force cannot be 'no'; give True or False"),
        ({"outer_wall": 300}, "outer_wall of dxf: 300.0 is not in the range"),
        ({"inner_wall": "thin"}, "inner_wall of dxf: 'thin' is not a valid float"),
        ({"walls": "perhaps"}, "walls of dxf: 'perhaps' is not a valid boolean"),
    ],
)
def test_write_refuses_a_bad_value_and_writes_nothing(out, keywords, message):
    survey = Survey(flat())
    with pytest.raises(PfcadError, match=message):
        pf_cad.write(survey, as_drawn(survey), out, **keywords)
    assert not list(out.parent.iterdir())


def test_arguments_in_the_wrong_place_are_named(plan, out):
    with pytest.raises(PfcadError, match=r"survey cannot be .*pf_cad.read"):
        pf_cad.arrange(plan)
    with pytest.raises(PfcadError, match=r"arrangement cannot be .*pf_cad.arrange"):
        pf_cad.write(Survey(flat()), out, out)


def test_a_writer_is_asked_for_its_cautions_once_a_job(monkeypatch, pfcad, plan, tmp_path):
    caution, asked, rendered = Note("lossy", "this format drops the doors"), [], []
    writer = Writer(
        name="spy",
        api_version=1,
        suffixes=(".spy",),
        render=lambda survey, arrangement, options: rendered.append(arrangement.notes) or b"plan",
        cautions=lambda survey, options: asked.append(survey) or [caution],
    )
    add_extension(monkeypatch, "writer", writer)
    result = pfcad("convert", plan, "-o", tmp_path / "a.spy")
    assert len(asked) == 1 and result.stdout.count(caution.message) == 1
    pf_cad.write(asked[0], as_drawn(asked[0]), tmp_path / "b.spy")
    assert len(asked) == 2 and [notes.count(caution) for notes in rendered] == [1, 1]
