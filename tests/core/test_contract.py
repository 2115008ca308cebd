"""Every built-in plugin passes `pf_cad.testing`, and the checks catch what they should."""

from dataclasses import replace
from importlib.metadata import entry_points

import pytest
from matplotlib.figure import Figure
from PIL import Image

import pf_cad
from flats import drawing, flat, saved, wall_masses
from pf_cad import Survey, testing
from pf_cad.hooks import Reader, Solver, Writer
from pf_cad.model import as_drawn
from pf_cad.pipeline.registry import installed
from pf_cad_training.data.instruments import magicplan, point_list, roomplan, shell, shots
from pf_cad_training.tasks.paper.config import PaperConfig
from pf_cad_training.tasks.paper.network import PaperNetwork
from pf_cad_training.tasks.paper.training import save_paper
from renders import panorama, photo, stage
from shards import folder_of_tiles
from surveys import ell, features, ifc_model, written


def built_in(kind):
    return [e.name for e in installed().entries if e.package == "pfcad" and e.kind == kind]


def cutout(path):
    picture = Image.new("RGBA", (90, 60))
    picture.paste("red", (10, 10, 60, 50))
    picture.save(path)


def print_of_a_flat(path):
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1), aspect="equal")
    axes.set_axis_off()
    for ring in wall_masses(flat(), 0.12):
        axes.plot(*ring.xy, color="black")
    figure.savefig(path)


SAMPLES = {
    "dxf": ("a.dxf", lambda path: saved(drawing(flat()), path)),
    "fieldbook": ("a.txt", lambda path: path.write_text("Hall\nAB 4.2 door 1 0.8\nBC 3.1\n")),
    "geojson": ("a.geojson", lambda path: written(path, features(flat()))),
    "ifc": ("a.ifc", lambda path: ifc_model({"Ground floor": [ell()]}, path)),
    "magicplan": ("a.xml", lambda path: written(path, magicplan(flat()))),
    "mesh": ("a.ply", lambda path: shell(ell()).export(path)),
    "pdf": ("a.pdf", print_of_a_flat),
    "points": ("a.csv", lambda path: written(path, point_list(shots(ell())))),
    "roomplan": ("a.json", lambda path: written(path, roomplan(ell()))),
    "panorama": ("a.jpg", lambda path: panorama(stage()).save(path)),
    "photo": ("a.jpg", lambda path: photo(stage())[0].save(path)),
    "scan": ("a.png", cutout),
    "svg": (
        "a.svg",
        lambda path: path.write_bytes(testing.check_writer(installed().named(Writer, "svg"))),
    ),
}


@pytest.mark.parametrize(
    "point",
    [p for p in entry_points(group="pfcad") if p.dist.name == "pfcad"],
    ids=lambda point: point.name,
)
def test_plugins(point):
    testing.check_plugin(point.load())


@pytest.mark.parametrize("name", built_in("reader"))
def test_readers(tmp_path, name):
    file, make = SAMPLES[name]
    make(tmp_path / file)
    lengths = {"room_depth": "6", "room_width": "5"} if name == "photo" else {}
    assert testing.check_reader(installed().named(Reader, name), tmp_path / file, **lengths).pieces


@pytest.mark.parametrize("name", built_in("writer"))
def test_writers(name):
    assert testing.check_writer(installed().named(Writer, name))


@pytest.mark.parametrize("name", built_in("solver"))
def test_solvers(name, tmp_path):
    solver, options = installed().named(Solver, name), {}
    if name == "paper":  # which ships no weights, and whose weights are for one kind
        save_paper(tmp_path / "w", PaperNetwork(PaperConfig(width=16, blocks=1)), {})
        solver = replace(solver, kinds=("room",))
        options = {"weights": tmp_path / "w"}
    samples = [pf_cad.read(folder_of_tiles(tmp_path, 2, 3)[1])] if name == "tiles" else []
    testing.check_solver(solver, *samples, **options)


@pytest.mark.parametrize(
    ("solve", "rule"),
    [
        (lambda survey, *_: [as_drawn(survey)], "not be sure of a wrong plan"),
        (lambda survey, *_: [], "must return an arrangement"),
        (lambda survey, *_: [as_drawn(survey.part(survey.pieces[::-1]))], "survey's order"),
    ],
)
def test_a_bad_solver_fails(solve, rule):
    with pytest.raises(AssertionError, match=rule):
        testing.check_solver(Solver(name="bad", api_version=1, solve=solve))


@pytest.mark.parametrize(
    ("read", "rule"),
    [
        (lambda paths, _: Survey((ell().scaled(1000),)), "in metres"),
        (
            lambda paths, _: Survey((ell().scaled(float(paths[0].read_bytes())),)),
            "raise InputError",
        ),
        (lambda paths, _: Survey((replace(flat()[3], openings=ell().openings),)), "on its outline"),
    ],
)
def test_a_bad_reader_fails(tmp_path, read, rule):
    reader = Reader(name="bad", api_version=1, suffixes=(".x",), read=read)
    with pytest.raises(AssertionError, match=rule):
        testing.check_reader(reader, written(tmp_path / "a.x", "1"))


def test_a_writer_that_ignores_poses_fails():
    writer = Writer(
        name="bad", api_version=1, suffixes=(".x",), render=lambda s, *_: repr(s).encode()
    )
    with pytest.raises(AssertionError, match="where they were placed"):
        testing.check_writer(writer)
