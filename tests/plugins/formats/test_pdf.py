"""Vector PDF as an input."""

import io
import math
import zlib

import ezdxf
import numpy as np
import pypdf
import pytest
import shapely

import pf_cad
from flats import codes, drawing, flat, inside, saved, scatter, summary
from pf_cad import testing
from pf_cad.batch.planning import plan_batch
from pf_cad.errors import InputError
from pf_cad_plugins.formats.pdf import pfcad_readers
from pf_cad_plugins.formats.pdf.reader import read_drawing

POINT = 25.4 / 72  # mm
IN_MM = f"{1 / POINT:.7f} 0 0 {1 / POINT:.7f} 0 0 cm "
BOX = "20 20 40 30 re S "
SCAN = "q 200 0 0 280 5 5 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "
LAYERS = "Rooms", "Doors", "Windows", "Old"  # objects 3 to 6; the last is off
RESOURCES = (
    "/Font <</F <</Type/Font /Subtype/Type1 /BaseFont/Helvetica /Encoding/WinAnsiEncoding>>"
    " /G <</Type/Font /Subtype/Type0 /BaseFont/X /Encoding/Identity-H /DescendantFonts"
    " [<</Type/Font /Subtype/CIDFontType2 /BaseFont/X>>]>>>>"
    " /Properties <</Rooms 3 0 R /Doors 4 0 R /Windows 5 0 R /Old 6 0 R"
    " /Both <</Type/OCMD /OCGs [3 0 R 6 0 R] /P/AllOn>>"
    " /New <</Type/OCMD /VE [/Not 6 0 R]>>>>"
    " /ExtGState <</Clear <</CA 0 /ca 0>> /Darken <</BM/Darken>>>>"
    " /Pattern <</P <</PatternType 2 /Shading <</ShadingType 2 /ColorSpace/DeviceGray"
    " /Coords [0 0 9 9] /Function <</FunctionType 2 /N 1 /Domain [0 1]>>>>>>>>"
)


def stream(content, entries=""):
    packed = zlib.compress(content.encode("cp1252")).decode("latin-1")
    return f"<<{entries} /Filter/FlateDecode /Length {len(packed)}>>\nstream\n{packed}\nendstream"


def pdf_of(*pages, entries="", forms=()):
    """An A4 PDF whose pages are drawn in mm. A form is its content and entries, named X0, X1..."""
    names = "".join(f"/X{n} {7 + n} 0 R " for n in range(len(forms)))
    resources, first = f"/Resources <<{RESOURCES} /XObject <<{names}>>>>", 7 + len(forms)
    kids = " ".join(f"{first + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog /Pages 2 0 R"
        " /OCProperties <</OCGs [3 0 R 4 0 R 5 0 R 6 0 R] /D <</OFF [6 0 R]>>>>>>",
        f"<</Type/Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 595 842]>>",
        *(f"<</Type/OCG /Name ({name})>>" for name in LAYERS),
        *(stream(c, f"/Subtype/Form /BBox [0 0 50 50] {own} {resources}") for c, own in forms),
    ]
    for page in pages:
        contents = f"/Contents {len(objects) + 2} 0 R"
        objects += [f"<</Type/Page /Parent 2 0 R {contents} {resources} {entries}>>"]
        objects += [stream(IN_MM + page)]
    text, index = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer <</Root 1 0 R /Size {len(objects) + 1}>>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + index + trailer).encode("latin-1")


def text_at(x, y, shown, size=4, turn="1 0 0 1", font="F"):
    return f"BT /{font} {size} Tf {turn} {x} {y} Tm [{shown}] TJ ET "


def plan_page(pieces):
    """Rooms at 1:200, on layers."""

    def xy(point):
        return 50 + 5 * point[0], 50 + 5 * point[1]

    def path(points):
        first, *rest = ("{:.5f} {:.5f}".format(*xy(point)) for point in points)
        return f"{first} m " + "".join(f"{each} l " for each in rest)

    page = "0.2 w "
    for piece in pieces:
        page += f"/OC /Rooms BDC {path(piece.outline)} s EMC "
        for each in piece.openings:
            page += f"/OC /{each.kind.title()}s BDC {path([each.start, each.end])} S EMC "
        page += text_at(*xy(inside(piece)), f"({piece.name})", size=1)
    return page


INVOICE = "20 100 170 80 re S 20 160 m 190 160 l S " + "".join(
    text_at(25, 250 - 8 * n, "(Measured survey of one flat, with travel)") for n in range(12)
)


@pytest.fixture
def pdf(tmp_path):
    def write(*pages, name="plan.pdf", **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(pdf_of(*pages, **options))
        return tmp_path / name

    return write


@pytest.fixture
def traced(pdf):
    def trace(*pages, page=None, scale=None, **options):
        return read_drawing(pdf(*pages, **options), page, scale, False)

    return trace


def boxes(strokes):
    return [
        tuple(np.round(shapely.MultiPoint(stroke.points).bounds, 1).tolist()) for stroke in strokes
    ]


def reasons(read):
    return {entry.reason: entry.items for entry in read.account if entry.reason}


def doubts(holder):
    return [note.message for note in holder.notes if note.review]


def test_a_plan_gives_its_rooms_and_keeps_the_readers_contract(pdf):
    survey = testing.check_reader(*pfcad_readers(), pdf(plan_page(flat())), scale="1:200")
    assert summary(survey.pieces, 2) == summary(flat(), 2)


def test_arranging_redraws_the_pages_content(pfcad, pdf, tmp_path):
    page = plan_page(scatter(flat())) + "150 250 m 160 250 l S " + text_at(150, 270, "(Sheet 7)")
    source, out = pdf(page, entries="/MediaBox [-999 -999 1999 1999]"), tmp_path / "out.dxf"
    result = pfcad("arrange", source, "-o", out, "--scale", "1:200", "--solver", "search")
    assert result.exit_code in (0, 3) and len(pf_cad.read(out).pieces) == len(flat())
    contents = ezdxf.readfile(out).modelspace().query('*[layer=="PFCAD-CONTENTS"]')
    assert "Sheet 7" in [each.plain_text() for each in contents.query("TEXT MTEXT")]
    assert len(contents) > sum(1 + len(piece.openings) for piece in flat())


def test_pens_and_fills(traced):
    read = traced(
        "0.5 w 1 0 0 RG 0 0 1 rg 10 10 5 5 re B 20 10 5 5 re f [2 1] 0 d 30 10 m 35 10 l S "
        "[2 0] 0 d 40 10 m 45 10 l 50 10 m 55 10 l S /Pattern cs /P scn 60 10 5 5 re f "
        "/Clear gs 70 10 5 5 re B"
    )
    assert [(s.entity, s.style, s.closed, s.colour, s.weight) for s in read.strokes] == [
        ("p1-1", "line", True, "#ff0000", 0.5),
        ("p1-2", "fill", True, "#0000ff", 0),
        ("p1-3", "dashed", False, "#ff0000", 0.5),
        ("p1-4.1", "line", False, "#ff0000", 0.5),
        ("p1-4.2", "line", False, "#ff0000", 0.5),
        ("p1-5", "fill", True, "#bfbfbf", 0),
    ]
    assert (read.paper_unit, read.on_paper, read.scale) == (0.001, True, None)


@pytest.mark.parametrize("radius", [1, 100])
def test_a_quarter_circle_has_eight_sides_or_more(traced, radius):
    (arc,) = traced(f"{radius} 0 0 {radius} 0 0 cm 1 0 m 1 .5523 .5523 1 0 1 c S").strokes
    assert len(arc.points) > 8
    assert np.hypot(*np.transpose(arc.points)) == pytest.approx(radius, rel=1e-3)


@pytest.mark.parametrize(
    ("entries", "box", "degrees"),
    [
        ("/Rotate 90", (20, 149.9, 50, 189.9), -90),
        ("/Rotate 180", (149.9, 247, 189.9, 277), 180),
        ("/Rotate 270", (247, 20, 277, 60), 90),
        ("/UserUnit 2", (40, 40, 120, 100), 0),
        ("/CropBox [28.35 28.35 500 500]", (10, 10, 50, 40), 0),
    ],
)
def test_a_page_is_read_as_it_is_shown(traced, entries, box, degrees):
    read = traced(BOX + text_at(35, 33, "(Hall)"), entries=entries)
    (label,) = read.labels
    assert boxes(read.strokes) == [box] and shapely.contains_xy(shapely.box(*box), *label.position)
    assert math.cos(label.angle - math.radians(degrees)) == pytest.approx(1)


def test_nested_forms_keep_their_matrices_boxes_and_pens(traced):
    inner = "0 0 10 5 re S 40 1 m 90 1 l S " + text_at(1, 1, "(WC)", 2), "/Matrix [.5 0 0 .5 5 0]"
    outer = "/X0 Do", "/Matrix [0 1 -1 0 0 0]"
    read = traced("0.3 w 4 0 0 4 100 100 cm /X1 Do", forms=[inner, outer])
    assert boxes(read.strokes) == [(90, 120, 100, 140), (98, 200, 98, 220)]
    assert {stroke.width for stroke in read.strokes} == {0.6}
    (label,) = read.labels
    assert (label.angle, label.height) == pytest.approx((math.pi / 2, 2.88))
    assert label.position == pytest.approx((96.56, 125.33), abs=0.05)


def test_layers_and_whether_they_are_off(traced):
    marked = "".join(f"/OC /{name} BDC {BOX} EMC " for name in ("Rooms", "Old", "Both", "New"))
    page = marked + f"/X0 Do /OC /Old BDC {text_at(9, 9, '(Gone)')} EMC {BOX}"
    read = traced(page, forms=[("/OC /Doors BDC 1 1 5 5 re S EMC", "/OC 6 0 R")])
    assert [(each.layer, each.hidden) for each in (*read.strokes, *read.labels)] == [
        *(("Rooms", False), ("Old", True), ("Rooms", True), ("", False)),
        *(("Old > Doors", True), ("", False), ("Old", True)),
    ]


def test_what_is_clipped_away_is_not_there(traced):
    read = traced(
        "q 20 20 40 30 re W n 0 30 m 99 30 l S 70 70 5 5 re S 50 40 30 30 re f 30 45 5 9 re S "
        f"{BOX} {text_at(80, 80, '(Out)')} {text_at(30, 30, '(In)')} Q -9 5 m 9 5 l S"
    )
    expected = [
        (20, 30, 60, 30),
        (50, 40, 60, 50),
        (30, 45, 35, 50),
        (20, 20, 60, 50),
        (0, 5, 9, 5),
    ]
    assert boxes(read.strokes) == expected
    assert [stroke.closed for stroke in read.strokes] == [False, True, False, True, False]
    assert [label.text for label in read.labels] == ["In"]
    assert reasons(read) == {"are clipped away or masked": ("p1-2",)}


@pytest.mark.parametrize(("rule", "area"), [("f*", 600), ("f", 800)])
def test_a_clipped_fill_follows_its_rule(traced, rule, area):
    (fill,) = traced(f"0 0 30 99 re W n 10 10 40 40 re 20 20 20 20 re {rule}").strokes
    assert shapely.Polygon(fill.points).area == pytest.approx(area, rel=1e-4)


def test_a_white_mask_hides_only_what_lies_under_it(traced):
    wall, mask = "10 10 50 2 re f 10 11 m 60 11 l S ", "1 g 30 9 9 4 re f "
    read = traced(f"{wall} {BOX} {mask} 20 20 40 30 re f 25 10 m 45 10 l S")
    assert sorted(boxes(read.strokes)) == [
        *((10, 10, 30, 12), (10, 11, 30, 11), (20, 20, 60, 50)),
        *((25, 10, 45, 10), (39, 10, 60, 12), (39, 11, 60, 11)),
    ]
    assert reasons(read) == {"are white masks": ("p1-4", "p1-5")}
    assert len(traced(f"/Darken gs {wall} {mask}").strokes) == 2


def test_a_hatch_of_triangles_is_one_fill(traced):
    (wall,) = traced("0 w 10 10 m 50 10 l 50 12 l b 10 10 m 50 12 l 10 12 l b").strokes
    assert (wall.style, len(wall.points), boxes([wall])) == ("fill", 4, [(10, 10, 50, 12)])


def test_text_is_joined_into_lines_and_parted_at_gaps(traced):
    letters = text_at(20, 200, "(H)") + text_at(22.89, 200, "(a)") + text_at(25.11, 200, "(ll)")
    area = text_at(20, 190, "(12 m)") + text_at(28.9, 191.5, "(2)", size=2.5)
    late, early = text_at(32, 180, "(room)"), text_at(20, 180, "(Living)")
    row, slanted = (
        text_at(20, 170, "(900) -9000 (1200)"),
        text_at(99, 99, "(Up)", 4, ".8 .6 -.6 .8"),
    )
    read = traced(BOX + late + letters + area + early + row + slanted)
    labels = {label.text: label for label in read.labels}
    assert labels.keys() == {"Hall", "12 m2", "Living room", "900", "1200", "Up"}
    assert labels["Hall"].position == pytest.approx((23.44, 201.44), abs=0.05)
    assert labels["Up"].position == pytest.approx((100.18, 101.69), abs=0.05)
    assert labels["Up"].angle == pytest.approx(math.atan2(3, 4), abs=1e-3)


def test_glyphs_that_name_no_letters_are_not_taken_for_digits(traced):
    read = traced(BOX + text_at(30, 30, "<003100320033>", font="G"))
    assert not read.labels and [*reasons(read).values()] == [("p1-t1",)]


def test_shx_comments_are_labels_and_markups_need_review(traced):
    notes = (
        "<</Subtype/Square /T (AutoCAD SHX Text) /Contents (KITCHEN) /Rect [100 200 110 100]>>"
        "<</Subtype/Polygon /Rect [0 0 9 9]>> <</Subtype/Text>> <</Subtype/Link>>"
    )
    read = traced(BOX, entries=f"/Annots [{notes}]")
    (label,) = read.labels
    assert (label.text, label.angle) == ("KITCHEN", math.pi / 2)
    assert (*label.position, label.height) == pytest.approx(np.array([105, 150, 10]) * POINT)
    fates = {entry.fate: entry.items for entry in read.account if entry.reason}
    assert fates == {"unexplained": ("p1-a2",), "ignored": ("p1-a3",)}


@pytest.mark.parametrize(
    ("measures", "given", "scale"),
    [
        ([("m", 0.0352778)], None, 0.1),
        ([("mm", POINT), ("ft", 0.0555556)], None, 0.048),
        ([("m", 0.0352778)], "1:50", 0.05),
        ([("m", 0.0352778), ("m", 0.007)], None, None),
        ([(" ", 35.2778)], None, None),
    ],
)
def test_a_stated_scale_counts_only_if_it_is_unambiguous(traced, measures, given, scale):
    viewports = "".join(f"<</Measure <</X [<</U ({u}) /C {c}>>]>>>>" for u, c in measures)
    assert traced(BOX, entries=f"/VP [{viewports}]", scale=given).scale == pytest.approx(scale)


def test_pages_lie_side_by_side_and_one_can_be_chosen(traced, pdf):
    pages = BOX, text_at(9, 9, "(Notes)"), SCAN, BOX
    read = traced(*pages)
    assert [box[0] for box in boxes(read.strokes)] == [20, 282.4] and not read.labels
    fates = {entry.fate: entry.items for entry in read.account}
    assert fates == {
        "used": ("page 1", "page 4"),
        "ignored": ("page 2",),
        "unexplained": ("page 3",),
    }
    (chosen,) = traced(*pages, page=4).strokes
    assert chosen.entity == read.strokes[1].entity and boxes([chosen]) == [(20, 20, 60, 50)]
    for page, cause in ((3, "page 3 is a scan"), (5, "has only 4 pages")):
        with pytest.raises(InputError, match=cause):
            pf_cad.read(pdf(*pages), page=page)


def test_lines_over_a_picture_are_read_with_a_doubt(traced):
    read = traced(SCAN + BOX)
    assert [stroke.style for stroke in read.strokes] == ["mark", "line"]
    assert doubts(read) == ["pictures cover 90% of page 1, and any rooms in them are not read"]


def encrypted(password):
    writer, data = pypdf.PdfWriter(io.BytesIO(pdf_of(f"/OC /Rooms BDC {BOX} EMC"))), io.BytesIO()
    writer.encrypt(password, "owner")
    writer.write(data)
    return data.getvalue()


def garbled():
    data = pdf_of("".join(f"{n} {n % 97} 5 5 re S " for n in range(200)))
    middle = data.rindex(b"endstream") - 200
    return data[:middle] + bytes(20) + data[middle + 20 :]


MANY = [(BOX, ""), *((f"/X{n} Do " * 40, "") for n in range(5))]
REFUSED = {
    "scan": (pdf_of(SCAN), "is a scan or a picture.*export a vector PDF"),
    "framed scan with OCR": (
        pdf_of(f"{SCAN} 4 4 202 282 re S 3 Tr {text_at(9, 9, '(Hall)')}", ""),
        "is a scan",
    ),
    "blank": (pdf_of(""), "holds no lines"),
    "empty": (b"", "is empty"),
    "cut off": (pdf_of(BOX)[:-300], "is cut off"),
    "junk": (b"%PDF-1.4 junk %%EOF", "is damaged"),
    "garbled": (garbled(), "is damaged"),
    "locked": (encrypted("secret"), "is protected by a password"),
    "endless": (pdf_of("/X0 Do", forms=[("/X0 Do", "")]), "nests forms endlessly"),
    "too large": (pdf_of("/X5 Do", forms=MANY), "holds too much"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_file_that_cannot_be_read_gets_one_line(pfcad, tmp_path, case):
    content, cause = REFUSED[case]
    (tmp_path / "a.pdf").write_bytes(content)
    with pytest.raises(InputError, match=f"a.pdf: {cause}"):
        pf_cad.read(tmp_path / "a.pdf")
    result = pfcad("inspect", tmp_path / "a.pdf")
    assert result.exit_code == 1 and len(result.output.splitlines()) == 1


def test_a_file_that_opens_with_no_password_is_read(tmp_path):
    (tmp_path / "a.pdf").write_bytes(encrypted(""))
    assert read_drawing(tmp_path / "a.pdf", None, None, False).layers == {"p1-1": "Rooms"}


def test_a_repaired_file_needs_review(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf_of(BOX).replace(b"startxref\n", b"startxref\n9"))
    read = read_drawing(tmp_path / "a.pdf", None, None, False)
    assert len(read.strokes) == 1 and "was repaired" in doubts(read)[0]


@pytest.fixture
def clutter(pdf, tmp_path):
    """A folder with PDFs that are no part of any job."""
    pdf(INVOICE, name="job/invoice.pdf")
    pdf(SCAN, name="job/sketch.pdf")
    (tmp_path / "job" / "locked.pdf").write_bytes(encrypted("secret"))
    return tmp_path / "job"


def test_prints_beside_drawings_are_skipped_unless_named(pfcad, pdf, clutter):
    source = saved(drawing(flat()), clutter / "flat.dxf")
    pfcad("convert", source, "-o", clutter / "result.pdf")
    named = pdf(plan_page(flat()), name="job/flat.pdf")
    pdf(plan_page(flat()), name="job/prints/Flat-Layout1.pdf")
    survey = pf_cad.read(clutter)
    assert len(survey.pieces) == len(flat()) and not doubts(survey)
    assert [note.code for note in survey.notes].count("skipped-file") == 6
    pdf(plan_page(flat()[:1]), name="job/annexe.pdf")
    survey = pf_cad.read(clutter, named, scale=200)
    assert len(survey.pieces) == 2 * len(flat())
    assert any(
        doubt.startswith("job/annexe.pdf: skipped, as it may be") for doubt in doubts(survey)
    )


def test_a_folder_of_pdf_rooms_is_a_job(pdf, clutter):
    with pytest.raises(InputError, match=r"holds no drawing.*sketch.pdf was skipped.*a scan"):
        pf_cad.read(clutter)
    for piece in flat():
        pdf(plan_page([piece]), name=f"job/{piece.name}.pdf")
    survey = pf_cad.read(clutter, scale=200)
    assert summary(survey.pieces, 2) == summary(flat(), 2) and "skipped-file" in codes(survey)
    assert sum("skipped, as" in doubt for doubt in doubts(survey)) == 3


def test_a_batch_makes_jobs_only_of_plans_with_no_namesake(pdf, clutter, tmp_path):
    saved(drawing(flat()), clutter / "a.dxf")
    pdf(plan_page(flat()), name="job/a.pdf")
    jobs, skipped = plan_batch(clutter, tmp_path / "out", ".dxf")
    assert len(jobs) == 1 and len(skipped) == 4 and not any(skipped.values())
    pdf(plan_page(flat()), name="job/b.pdf")
    jobs, skipped = plan_batch(clutter, tmp_path / "out", ".dxf")
    assert [job.inputs[0].name for job in jobs] == ["a.dxf", "b.pdf"]
    assert {path.stem for path, is_doubt in skipped.items() if is_doubt} == {"locked", "sketch"}
