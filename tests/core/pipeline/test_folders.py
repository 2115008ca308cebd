"""Jobs in folders as people keep them, and files that share a frame or their units."""

import json
import unicodedata
from dataclasses import replace

import ezdxf
import pytest

import pf_cad
from flats import codes, drawing, flat, misfit, room, saved, scatter, summary
from pf_cad import Pose
from pf_cad.cli import expand_wildcards
from pf_cad.geometry import polygon


def loose(pieces=None):
    """Each room about an origin of its own."""
    return [scatter([piece], seed)[0] for seed, piece in enumerate(pieces or flat())]


def write(folder, pieces, name="{}.dxf", **options):
    for piece in pieces:
        path = folder / name.format(piece.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        saved(drawing([piece], **options), path)
    return folder


def doubts(holder):
    return [note.message for note in holder.notes if note.review]


def storeys(survey):
    return sorted((piece.storey, piece.name) for piece in survey.pieces)


@pytest.fixture
def job(tmp_path):
    return write(tmp_path / "job", loose())


def test_subfolders_are_read_and_a_link_back_up_is_not(tmp_path):
    job = write(tmp_path / "job", loose()[:3])
    write(job / "day 2" / "late", loose()[3:])
    (job / "day 2" / "up").symlink_to(job)
    survey = pf_cad.read(job)
    assert summary(survey.pieces) == summary(flat()) and not survey.notes
    assert survey.sources[-1].name == "day 2/late/Bedroom.dxf"


def test_a_folder_for_each_room_names_it(tmp_path):
    for piece in loose():
        write(tmp_path / "job" / piece.name, [replace(piece, name="")], "scan.dxf")
    survey = pf_cad.read(tmp_path / "job")
    assert summary(survey.pieces) == summary(flat())
    assert {piece.id.partition(":")[0] for piece in survey.pieces} == {p.name for p in flat()}


def test_a_subfolder_changes_no_id_of_the_files_above_it(job):
    before = [piece.id for piece in pf_cad.read(job).pieces]
    write(job / "annex", loose()[:1])
    assert [piece.id for piece in pf_cad.read(job).pieces] == [*before, "annex-Hall:2F"]


@pytest.mark.parametrize(
    ("lower", "upper"),
    [
        ("GF_{}.dxf", "FF_{}.dxf"),
        ("{} gf.dxf", "{} ff.dxf"),
        ("Ground/{}.dxf", "First/{}.dxf"),
        ("L0/rooms/{}.dxf", "L1/rooms/{}.dxf"),
        ("EG/{}.dxf", "1. OG/{}.dxf"),
    ],
)
def test_names_of_files_and_folders_give_storeys(tmp_path, lower, upper):
    write(tmp_path / "job", loose(), lower)
    survey = pf_cad.read(write(tmp_path / "job", loose(), upper))
    assert storeys(survey) == sorted((s, piece.name) for s in "01" for piece in flat())
    assert not doubts(survey)


def test_rooms_outside_a_storeys_folder_are_not_on_that_storey(job):
    survey = pf_cad.read(write(job / "first_floor", loose()).parent)
    assert [storey for storey, _ in storeys(survey)] == ["0"] * 5 + ["1"] * 5
    assert "guessed-storey" in codes(survey)


@pytest.mark.parametrize("text", ["Floor 20 mm lower", "Void over first floor", "Door to basement"])
def test_a_remark_is_no_storey(read, text):
    document = drawing(scatter(flat()))
    document.modelspace().add_text(text).set_placement((0, 0.5))
    assert {piece.storey for piece in read(document).pieces} == {None}


def test_a_room_that_lies_a_storey_higher_is_not_joined(read):
    document = drawing(scatter(flat()))
    for entity in list(document.modelspace())[-4:]:
        entity.translate(0, 0, 2.8)
    survey = read(document)
    assert storeys(survey)[-2:] == [("0", "Living"), ("1", "Bedroom")] and doubts(survey)


@pytest.mark.parametrize(
    ("name", "content", "is_doubt"),
    [
        ("Study.json", b"", True),
        ("Study.csv", b"tape;reading\nnorth;3,05\neast;4,10\n", True),
        ("Study.txt", b"Study\nabout 3050 across, and 4100 the other way\n", True),
        ("Study.usdz", b"PK", True),
        (".Study.dxf.icloud", b"bplist", True),
        ("notes.txt", b"Keys from Mrs Hill at number 12, on 2024-05-03 at 10:30.", False),
        ("project.json", b'{"client": "Hill", "version": 2, "date": "2024-05-03"}', False),
        ("Study.json", b'{"room": "Study", "walls": [3.05, 4.1, 3.05, 4.1]}', True),
        ("Hall.json", b'{"device": 12.5}', False),
        ("._Hall.dxf", b"\0\5\x16\7", False),
        ("__MACOSX/Hall.dxf", b"\0\5\x16\7", False),
        ("invoice.docx", b"PK", False),
    ],
)
def test_a_skipped_file_is_listed_and_doubted_if_it_may_hold_a_room(job, name, content, is_doubt):
    (job / name).parent.mkdir(exist_ok=True)
    (job / name).write_bytes(content)
    survey = pf_cad.read(job)
    (note,) = survey.notes
    assert len(survey.pieces) == 5 and note.review == is_doubt
    assert note.message.startswith(name.partition("/")[0] + ": skipped")


def test_a_room_that_pfcad_wrote_and_the_user_edited_is_read(pfcad, job, tmp_path):
    (job / "Bath.dxf").rename(tmp_path / "shot.dxf")
    pfcad("convert", tmp_path / "shot.dxf", "-o", job / "Bath.dxf")
    assert len(pf_cad.read(job).pieces) == 4
    ezdxf.readfile(job / "Bath.dxf").save()
    assert summary(pf_cad.read(job).pieces) == summary(flat())


@pytest.mark.parametrize("options", [[], ["--final"]])
def test_an_edited_plan_of_the_folders_own_rooms_is_not_more_rooms(pfcad, job, options):
    pfcad("arrange", job, "-o", job / "plan.dxf", *options)
    ezdxf.readfile(job / "plan.dxf").save()
    survey = pf_cad.read(job)
    (doubt,) = doubts(survey)
    assert len(survey.pieces) == 5 and doubt.startswith("plan.dxf: skipped")


def test_a_named_file_is_always_read(tmp_path):
    points = "X (m),Y (m)\n0,0\n4,0\n4,3\n2,3.5\n0,3\n"
    paths = [tmp_path / "Kitchen.csv", tmp_path / "Kitchen again.csv"]
    for path in paths:
        path.write_text(points)
    assert len(pf_cad.read(*paths).pieces) == 2


@pytest.mark.parametrize(
    ("ending", "is_doubt"), [(" corrected", True), (" (2)", True), (" 2", False)]
)
def test_a_second_version_of_a_rooms_file_asks_for_review(job, ending, is_doubt):
    write(job, [loose()[3].scaled(1.02)], "{}" + ending + ".dxf")
    assert ("duplicate" in codes(pf_cad.read(job))) == is_doubt


def test_a_batch_asks_for_review_of_a_file_that_it_cannot_read(pfcad, plan, tmp_path):
    (tmp_path / "jobs").mkdir()
    plan.rename(tmp_path / "jobs" / "a.dxf")
    (tmp_path / "jobs" / "b.json").touch()
    result = pfcad(
        "batch", tmp_path / "jobs", "-o", tmp_path / "out", "--solver", "search", "--jobs", 1
    )
    assert result.exit_code == 3 and "b.json, which may hold a plan" in result.output


def test_files_in_one_frame_do_not_move(tmp_path):
    pieces = [piece.moved(Pose(500_000, 5_700_000, 0.3)) for piece in flat()]
    survey = pf_cad.read(write(tmp_path / "job", pieces))
    arrangement = pf_cad.arrange(survey, solver="search")
    assert {placement.pose for placement in arrangement.placements} == {Pose()}
    assert arrangement.status == "sure"


def test_a_file_from_another_frame_is_fitted_to_those_in_one(tmp_path):
    survey = pf_cad.read(write(tmp_path / "job", [*flat()[:4], loose()[4]]))
    arrangement = pf_cad.arrange(survey, solver="search")
    moved = [each.piece for each in arrangement.placements if each.pose != Pose()]
    assert moved == ["Bedroom:2F"] and misfit(arrangement.placed(survey), flat()) < 0.02


def test_rooms_that_were_only_dropped_near_their_places_are_still_arranged(tmp_path):
    shifts = [Pose(), Pose(-0.4, 0.5, 0.05), Pose(0.4, 0.9), Pose(0.3, -0.6), Pose(0.5, 0.4, -0.05)]
    survey = pf_cad.read(write(tmp_path / "job", map(pf_cad.Piece.moved, flat(), shifts)))
    assert misfit(pf_cad.arrange(survey, solver="search").placed(survey), flat()) < 0.05


def test_doorless_files_that_lie_wall_to_wall_stay_and_ask_for_review(tmp_path):
    survey = pf_cad.read(write(tmp_path / "job", [replace(p, openings=()) for p in flat()]))
    assert len({piece.group for piece in survey.pieces} - {None}) == 1
    assert "taken-as-joined" in codes(survey)


def test_georeferenced_files_stay_on_the_earth(tmp_path):
    from pyproj import Transformer

    # The flat straddles a longitude at which the readers' own projections differ.
    local = "+proj=tmerc +lon_0=10.00492 +lat_0=53 +datum=WGS84"
    degrees = Transformer.from_crs(local, "OGC:CRS84", always_xy=True)
    rooms = [replace(p, openings=()) for p in (*flat(), room("Garage", "garage", (30, 0, 33, 6)))]
    for piece in rooms:
        ring = [degrees.transform(*corner) for corner in (*piece.outline, piece.outline[0])]
        geometry = {"type": "Polygon", "coordinates": [ring]}
        feature = {"type": "Feature", "properties": {"name": piece.name}, "geometry": geometry}
        (tmp_path / f"{piece.name}.geojson").write_text(json.dumps(feature))
    survey = pf_cad.read(tmp_path)
    arrangement = pf_cad.arrange(survey, solver="search")
    assert {each.pose for each in arrangement.placements} == {Pose()} and not doubts(arrangement)
    assert misfit(survey.pieces, rooms) < 1e-4


def test_a_files_units_are_not_overruled_against_its_siblings(pfcad, tmp_path, out):
    jambs = [("door", (x, 0), (x + 0.06, 0)) for x in (0.5, 1.4, 2.0)]
    gym = room("Gym", "", (0, 0, 3.5, 3.5), *jambs)
    job = write(tmp_path / "job", [gym], "A {}.dxf", per_metre=1000, units=4)
    assert pf_cad.read(job).sources[0].units != "mm"
    write(job, loose(), per_metre=1000, units=4)
    pfcad("convert", job, "-o", out)
    assert {source.units for source in pf_cad.read(job).sources} == {"mm"}
    outlines = ezdxf.readfile(out).modelspace().query("LWPOLYLINE[layer=='ROOMS']")
    assert outlines[0].get_points("xy")[2] == (3500, 3500)


def test_a_merged_drawing_states_the_units_that_it_is_in(pfcad, tmp_path, out):
    job = write(tmp_path / "job", loose()[:3], "A {}.dxf", units=0)
    pfcad("arrange", write(job, loose()[3:], per_metre=1000, units=4), "-o", out)
    assert ezdxf.readfile(out).units == 6 and summary(pf_cad.read(out).pieces) == summary(flat())


@pytest.mark.parametrize(("code", "metres"), [(10, 0.9144), (14, 0.1), (21, 1200 / 3937)])
def test_every_unit_of_a_header_is_known(pfcad, plan, out, code, metres):
    saved(drawing(scatter(flat()), per_metre=1 / metres, units=code), plan)
    assert pfcad("arrange", plan, "-o", out).exit_code == 0 and ezdxf.readfile(out).units == code
    areas = [polygon(piece).area for piece in pf_cad.read(out).pieces]
    assert areas == pytest.approx([polygon(piece).area for piece in flat()], rel=1e-9)


def test_a_name_that_macos_decomposes_is_found_from_a_utf16_list(pfcad, tmp_path, out):
    job = write(tmp_path / "job", [p for p in loose() if p.name != "Kitchen"])
    name = unicodedata.normalize("NFD", "Küche")
    write(job, [replace(loose()[2], name="")], f"{name}.dxf")
    (tmp_path / "ids.txt").write_text("Küche:2F\r\nLiving\r\n", "utf-16")
    (job / "hints.toml").write_text('[[hint]]\nnext_to = ["Küche", "Living"]', "utf-16")
    pfcad("arrange", job, "-o", out, "--only", f"@{tmp_path / 'ids.txt'}")
    assert [hint["met"] for hint in json.loads(out.with_suffix(".json").read_text())["hints"]] == [
        True
    ]


def test_windows_wildcards_leave_brackets_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("plan1.dxf", "plan[1].dxf"):
        (tmp_path / name).touch()
    assert expand_wildcards(["plan[1].dxf", "plan[1]*", "no*"]) == [
        "plan[1].dxf",
        "plan[1].dxf",
        "no*",
    ]
    assert expand_wildcards(["*.dxf"]) == ["plan1.dxf", "plan[1].dxf"]
