"""Bad input and unsafe output: one line, exit code 1, and nothing lost."""

import math
import os

import pytest

from flats import drawing, flat, room, saved


@pytest.fixture
def refused(pfcad, tmp_path):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def check(*words, says):
        before = files()
        result = pfcad("arrange", *words)
        assert result.exit_code == 1
        (line,) = result.output.splitlines()
        assert all(part in line for part in says), line
        assert files() == before

    return check


def test_a_missing_file(refused, tmp_path, out):
    refused(tmp_path / "gone.dxf", "-o", out, says=["gone.dxf", "no such file"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear Sir,\n", "not a DXF"),
        (b"AC1032\0\0\0", "DWG"),
        (bytes(range(256)), "not a DXF"),
    ],
)
def test_a_file_that_is_no_drawing(refused, plan, out, content, cause):
    plan.write_bytes(content)
    refused(plan, "-o", out, says=["plan.dxf", cause])


@pytest.mark.parametrize("form", ["asc", "bin"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.75, 0.999])
def test_a_cut_off_file(refused, plan, out, share, form):
    content = saved(drawing(flat()), plan, fmt=form).read_bytes()
    plan.write_bytes(content[: int(share * len(content))])
    refused(plan, "-o", out, says=["plan.dxf", "cut off"])


def test_an_unknown_suffix(refused, plan, out):
    refused(plan.rename(plan.with_suffix(".xyz")), "-o", out, says=["plan.xyz", ".dxf"])


def test_a_drawing_without_rooms(refused, plan, out):
    document = drawing([])
    document.modelspace().add_line((0, 0), (1, 1))
    refused(saved(document, plan), "-o", out, says=["plan.dxf", "no rooms", "closed polyline"])


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e200])
@pytest.mark.parametrize("bulge", [0, 0.5])
def test_a_coordinate_that_is_no_number(refused, plan, out, value, bulge):
    document = drawing(flat())
    corners = [(0, 0, bulge), (value, 0, 0), (4, 4, 0)]
    bad = document.modelspace().add_lwpolyline(
        corners, "xyb", close=True, dxfattribs={"layer": "ROOMS"}
    )
    refused(
        saved(document, plan),
        "-o",
        out,
        says=["plan.dxf", f" {bad.dxf.handle} on layer ROOMS", "redraw"],
    )


@pytest.mark.parametrize("layer", ["ROOMS", "0"])
def test_an_only_outline_that_crosses_itself(refused, plan, out, layer):
    document = drawing([])
    corners = [(20, 0), (24, 4), (24, 0), (20, 4)]
    bad = document.modelspace().add_lwpolyline(corners, close=True, dxfattribs={"layer": layer})
    says = ["plan.dxf", bad.dxf.handle, "crosses itself at (22.00, 2.00)"]
    refused(saved(document, plan), "-o", out, says=says)


def test_a_block_that_contains_itself(refused, plan, out):
    document = drawing(flat())
    document.blocks.new("LOOP").add_blockref("LOOP", (0, 0))
    insert = document.modelspace().add_blockref("LOOP", (1, 1))
    refused(saved(document, plan), "-o", out, says=["plan.dxf", insert.dxf.handle, "nests blocks"])


def test_blocks_that_multiply_past_the_limit(refused, plan, out):
    document = drawing(flat())
    document.blocks.new("B0").add_line((0, 0), (1, 0))
    for level in range(1, 12):
        block = document.blocks.new(f"B{level}")
        for _ in range(10):
            block.add_blockref(f"B{level - 1}", (0, 0))
    document.modelspace().add_blockref("B11", (1, 1))
    refused(saved(document, plan), "-o", out, says=["plan.dxf", "parts"])


def test_too_many_rooms(refused, plan, out):
    rooms = [
        room("", "", (x, 0, x + 3, 3), ("door", (x + 1, 0), (x + 1.8, 0)))
        for x in range(0, 3010, 10)
    ]
    refused(saved(drawing(rooms), plan), "-o", out, says=["plan.dxf", "301", "split the job"])


def test_outputs_that_cannot_be_written(refused, plan, out, tmp_path):
    refused(plan, "-o", tmp_path / "no" / "out.dxf", says=["out.dxf", "does not exist"])
    refused(plan, "-o", tmp_path / "out.xyz", says=["out.xyz", ".dxf"])
    refused(plan, "-o", tmp_path / ("x" * 300 + ".dxf"), says=["xxx.dxf", "cannot be written"])
    refused(plan, "-o", out, "--report", tmp_path, says=["not a file"])
    refused(plan, "-o", out, "--report", out, says=["both"])


def test_a_full_disk_leaves_the_earlier_output_whole(pfcad, refused, plan, out, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    pfcad("arrange", plan, "-o", out)
    monkeypatch.setattr(os, "fsync", full)
    refused(plan, "-o", out, "--seed", 1, says=["out.dxf", "No space left"])


def test_an_input_is_never_overwritten(refused, plan, tmp_path):
    os.link(plan, tmp_path / "link.dxf")
    for name in ("plan.dxf", "link.dxf"):
        refused(plan, "-o", tmp_path / name, "--force", says=[name, "is an input"])
    refused(tmp_path, "-o", plan, "--force", says=["plan.dxf", "is an input"])


def test_only_our_own_untouched_output_is_replaced_without_force(pfcad, refused, plan, out):
    out.write_text("a week's work")
    refused(plan, "-o", out, says=["out.dxf", "not written by pfcad", "--force"])
    assert pfcad("arrange", plan, "-o", out, "--force").exit_code == 0
    assert pfcad("arrange", plan, "-o", out).exit_code == 0
    out.write_bytes(out.read_bytes().replace(b"Kitchen", b"Galley"))
    refused(plan, "-o", out, says=["out.dxf", "edited", "--force"])


def test_a_folder_job_skips_its_own_output(pfcad, plan, out, tmp_path):
    pfcad("arrange", tmp_path, "-o", out)
    result = pfcad("arrange", tmp_path, "-o", out)
    assert "out.dxf: skipped" in result.output and "5 rooms" in result.output


def test_bad_options(pfcad, refused, plan, out):
    refused(plan, "-o", out, "--weights", plan, says=["plan.dxf", "pfcad train"])
    refused(plan, "-o", out, "--device", "cuda:99", says=["cuda:99", "--device auto"])
    refused(plan, "-o", out, "--solver", "magic", says=["magic", "diffusion, search"])
    assert pfcad("arrange", plan).exit_code == 2
    assert pfcad("arrange", plan, "-o", out, "--units", "cubits").exit_code == 2
