"""A sound job with any one fault injected gives the same plan, or is not sure."""

import random
from dataclasses import replace

import ezdxf
import pytest

import pf_cad
from flats import drawing, flat, misfit, saved, scatter, summary
from pf_cad.geometry import polygon

SEEDS = 6  # for each kind of fault
POINT_LISTS = ("Bath", "Kitchen")  # the other rooms are drawings, in millimetres


def shots_of(piece):
    rows = [[x, y, 0.0, "Floor"] for x, y in piece.outline]
    for opening in piece.openings:
        rows += [[*opening.start, 0.0, opening.kind], [*opening.end, 2.0, opening.kind]]
    return rows


def write_shots(path, rows, unit="m"):
    lines = [f"X ({unit}),Y ({unit}),Z ({unit}),Layer", *(",".join(map(str, row)) for row in rows)]
    path.write_text("\n".join(lines))


def with_a_pier(piece):
    """So that the room has a corner without which its outline is still a sound one."""
    first, (right, bottom), (_, top), last = piece.outline
    inner = [(right, top - 0.6), (right - 0.5, top - 0.6), (right - 0.5, top)]
    return replace(piece, outline=(first, (right, bottom), *inner, last))


ROOMS = [with_a_pier(piece) if piece.name in POINT_LISTS else piece for piece in flat()]


class Job:
    """A folder of one room to a file, with one drawing and one list of points picked out."""

    def __init__(self, folder, rng):
        self.folder, self.rng = folder, rng
        loose = {piece.name: scatter([piece], rng.random())[0] for piece in ROOMS}
        for name, piece in loose.items():
            if name in POINT_LISTS:
                write_shots(folder / f"{name}.csv", shots_of(piece))
            else:
                saved(drawing([piece], per_metre=1000, units=4), folder / f"{name}.dxf")
        self.file = rng.choice(sorted(folder.iterdir()))
        self.points = rng.choice(sorted(folder.glob("*.csv")))
        self.shots = shots_of(loose[self.points.stem])
        self.shot = rng.choice(self.shots[:6])
        self.drawing = ezdxf.readfile(rng.choice(sorted(folder.glob("*.dxf"))))
        self.entity = rng.choice(list(self.drawing.modelspace()))


def cut_a_file(job):
    content = job.file.read_bytes()
    job.file.write_bytes(content[: job.rng.choice([0, 10, len(content) // 2])])


def move_a_file(job):
    (inner := job.folder / job.rng.choice(["day 2", "upstairs", "Kitchen"])).mkdir()
    job.file.rename(inner / job.file.name)


def rename_a_file(job):
    job.file.rename(job.file.with_suffix(job.rng.choice([".txt", ".json", ".zip", ".xml"])))


def copy_a_file(job):
    job.file.with_stem(f"{job.file.stem} (2)").write_bytes(job.file.read_bytes())


def raise_a_shot(job):
    job.shot[2] += job.rng.choice([0.07, 0.15, 0.9, 2.4, -0.2])
    write_shots(job.points, job.shots)


def retag_a_shot(job):
    job.shot[3] = job.rng.choice(["", "corner by the door", "window side", "socket", "door"])
    write_shots(job.points, job.shots)


def mistype_a_shot(job):
    job.shot[job.rng.randrange(2)] = job.rng.choice(["", "1O.5", "#REF!", 1400])
    write_shots(job.points, job.shots)


def misstate_a_lists_unit(job):
    write_shots(job.points, job.shots, job.rng.choice(["mm", "cm", "ft", "in"]))


def misstate_a_drawings_unit(job):
    job.drawing.units = job.rng.choice([0, 1, 2, 5, 6, 10, 14])
    job.drawing.save()


def rescale_a_drawing(job):
    factor = job.rng.choice([0.1, 0.001, 1 / 25.4, 1 / 304.8])
    for entity in job.drawing.modelspace():
        entity.scale_uniform(factor)
    job.drawing.save()


def change_a_layer(job):
    job.entity.dxf.layer = job.rng.choice(["0", "Layer1", "FURNITURE", "WALLS", "DIMENSIONS"])
    job.drawing.save()


def freeze_a_layer(job):
    job.drawing.layers.add(job.entity.dxf.layer).freeze()
    job.drawing.save()


def add_a_label(job):
    text = job.rng.choice(["Floor 20 mm lower", "First floor", "Level 2", "3.5 m2", "h=2400"])
    job.drawing.modelspace().add_text(text).set_placement((job.rng.uniform(-9000, 9000), 400))
    job.drawing.save()


def shapes(pieces):
    """Each room's area and doors. A line that loses its layer loses only its being a window."""
    doors = [replace(p, openings=tuple(o for o in p.openings if o.kind == "door")) for p in pieces]
    return sorted(each[2:] for each in summary(doors, digits=3))


def outcome(folder):
    try:
        survey = pf_cad.read(folder)
        arrangement = pf_cad.arrange(survey, solver="search")
    except pf_cad.InputError:
        return "failed", ()
    return arrangement.status, arrangement.placed(survey)


def is_the_flat(pieces):
    names = {round(polygon(piece).area, 2): piece.name for piece in ROOMS}
    if shapes(pieces) != shapes(ROOMS) or len({piece.storey for piece in pieces}) > 1:
        return False
    named = [replace(piece, name=names[round(polygon(piece).area, 2)]) for piece in pieces]
    return misfit(named, ROOMS) < 0.05


def test_the_job_is_sound(tmp_path):
    status, pieces = outcome(Job(tmp_path, random.Random(0)).folder)
    assert status == "sure" and is_the_flat(pieces)


@pytest.mark.parametrize(
    "inject",
    [
        *(cut_a_file, move_a_file, rename_a_file, copy_a_file),
        *(raise_a_shot, retag_a_shot, mistype_a_shot),
        *(misstate_a_lists_unit, misstate_a_drawings_unit, rescale_a_drawing),
        *(change_a_layer, freeze_a_layer, add_a_label),
    ],
)
def test_a_job_with_a_fault_is_the_same_or_not_sure(tmp_path, inject):
    wrong = []
    for seed in range(SEEDS):
        (folder := tmp_path / str(seed)).mkdir()
        inject(Job(folder, random.Random(f"{inject.__name__} {seed}")))
        status, pieces = outcome(folder)
        if status == "sure" and not is_the_flat(pieces):
            wrong.append(seed)
    assert wrong == []
