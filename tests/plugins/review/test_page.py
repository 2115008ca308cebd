"""Real gestures on the page, in Chromium. Each test then reads what was saved."""

import itertools
import math
import runpy
import threading
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest

import pf_cad
from checkout import ROOT
from flats import drawing, flat, inside, misfit, room, saved, scatter, twins, without_doors
from houses import first_floor, ground_floor, longhouse
from pf_cad.commands import Job, Settings
from pf_cad.correcting import Session
from pf_cad_plugins.review.server import Server, listening_on

MIDDLE = """async (name) => {
    const { state } = await import("./static/state.js");
    const { toScreen } = await import("./static/viewport.js");
    const [x, y] = toScreen(state.plan.rooms.find((room) => room.name === name).pose);
    const box = document.getElementById("plan").getBoundingClientRect();
    return [x + box.left, y + box.top];
}"""
LABELS = "all => all.map((each) => each.getBoundingClientRect().toJSON())"


class User:
    """A person at the page."""

    def __init__(self, page, out):
        self.page, self.out = page, out

    def wait(self):
        self.page.wait_for_selector("body[aria-busy=false]")
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def at(self, name):
        return np.array(self.page.evaluate(MIDDLE, name))

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def click(self, *things):
        """Click on rooms by their names, and on anything else by a selector."""
        for each in things:
            if each[0] in "#.[":
                self.page.click(each)
            else:
                self.page.mouse.click(*self.at(each))
            self.wait()

    def pick(self, *labels):
        self.click(*(f'.target[aria-label="{label}"]' for label in labels))

    def type(self, text):
        self.page.keyboard.type(text)
        self.press("Enter")

    def drag(self, start, end, *keys):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.press(*keys)
        self.page.mouse.up()
        self.wait()

    def text(self, selector):
        return self.page.inner_text(selector).replace("\xa0", " ")

    def saved(self):
        """Save, and give the rooms of the output by their names."""
        self.press("Control+s")
        assert self.text("#toast").startswith("Saved")
        return {piece.name: piece for piece in pf_cad.read(self.out).pieces}


@pytest.fixture
def review(browser, tmp_path):
    """Opens the page on some rooms or a file. No script may fail, or ask another host."""
    faults = []

    def open_page(source, suffix=".dxf", **context):
        if isinstance(source, tuple):
            source = saved(drawing(scatter(source)), tmp_path / "a.dxf")
        out = tmp_path / f"out{suffix}"
        session = stack.enter_context(Session(Job((source,), out), Settings()))
        server = Server(session, stack.enter_context(listening_on(0)))
        (thread := threading.Thread(target=server.run, args=[False])).start()
        stack.callback(thread.join)
        stack.callback(server.api.is_ended.set)
        page = stack.enter_context(
            browser.new_context(reduced_motion="reduce", **context)
        ).new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda each: server.address in each.url or faults.append(each.url))
        page.goto(server.address)
        (user := User(page, out)).wait()
        return user

    with ExitStack() as stack:
        yield open_page
    assert faults == []


def first_bedroom(rooms):
    """The name of the bedroom that is nearer to the hall's first corner."""
    return min(
        ("Bed A", "Bed B"), key=lambda n: math.dist(inside(rooms[n]), rooms["Hall"].outline[0])
    )


def test_a_drag_swaps_two_rooms_and_outlives_undo_and_a_reload(review):
    user = review(twins())
    assert user.page.locator(".room.good").count() == 1 and user.text("#status") == "Needs review"
    before, place = first_bedroom(user.saved()), user.at("Bed B")
    user.drag(user.at("Bed A"), place + 15)
    assert user.at("Bed A") == pytest.approx(place, abs=1) and user.text("#status") == "Sure"
    user.press("Control+z")
    assert user.at("Bed B") == pytest.approx(place, abs=1)
    user.page.reload()
    user.wait()
    user.press("Control+Shift+z")
    rooms = user.saved()
    assert first_bedroom(rooms) != before and user.text("#hints li") == "You placed Bed A"


def test_a_ghost_is_clicked_and_two_doors_are_joined(review):
    user = review(twins())
    before = first_bedroom(user.saved())
    user.click('.badge[data-answer="1"]')
    assert first_bedroom(user.saved()) != before and user.page.locator(".badge").count() == 0
    user.press("j")
    user.pick(f"Door 1 of {before}", "Door 2 of Hall")
    assert first_bedroom(user.saved()) == before and user.text("#status") == "Sure"


def test_a_room_is_turned_by_its_knob_and_by_the_keys(review):
    user = review(flat())
    home = user.at("Bath")
    user.drag(home, (130, 150), "r")
    assert "Bath" in user.text("#doubts")
    knob, away = user.page.locator(".knob circle").last.bounding_box(), user.at("Bath")
    user.drag((knob["x"] + 12, knob["y"] + 12), away + np.array([80, 3]))
    assert user.page.get_attribute("[data-command=undo]", "disabled") is None
    user.press("Control+z", "Control+z", "r", "r", "Enter")
    assert misfit(user.saved().values(), flat()) > 1
    user.press("Shift+R", "Shift+R", "ArrowUp", "Enter")
    assert misfit(user.saved().values(), flat()) < 0.02


def test_walls_and_tapes_are_typed_and_a_wrong_one_is_refused(review):
    user = review(longhouse())
    assert user.page.locator(".wall.assumed").count() == 3
    user.press("w")
    user.pick("Wall between A and B")
    user.type("600")
    user.press("t")
    user.pick("Corner 1 of A", "Corner 2 of D")
    user.type("161")
    assert "cannot be met" in user.text("#toast") and user.page.locator("#hints li").count() == 1
    user.press("Control+a")
    user.type("16,1")
    assert "16.1 m" in user.page.text_content("#labels").replace("\xa0", " ")
    assert misfit(user.saved().values(), longhouse()) < 0.03


def test_doors_and_rooms_are_added_struck_set_aside_and_locked(review):
    hall, living, kitchen, bath, bedroom = flat()
    rug, shed = (room(name, "other", (0, 0, 2, size)) for name, size in (("Rug", 2), ("Shed", 3)))
    user = review((hall, living, kitchen, without_doors(bath), bedroom, rug, shed))
    user.press("x")
    user.click("Rug")
    user.pick("Door 1 of Hall")
    user.press("d")
    user.pick("Wall 4 of Bath")
    user.page.keyboard.type("650")
    user.press("Tab")
    user.type("790")
    user.press("v", "f")
    user.click("Shed")
    user.press("a", "f")
    user.page.mouse.dblclick(*user.at("Living"))
    user.page.wait_for_selector("#selected h3:text('Kitchen')")
    user.press("l")
    assert user.page.locator(".room.locked").count() == 2
    assert user.text("#status") == "Sure", user.text("aside")
    rooms = user.saved()
    assert rooms.pop("Shed") and misfit(rooms.values(), flat()) < 0.02


def test_rooms_are_given_a_storey_which_then_shows_the_one_below(review):
    upper = tuple(replace(each, name=f"Up {each.name}") for each in first_floor())
    user = review((*ground_floor(), *upper))
    user.page.keyboard.down("Shift")
    user.click(*(each.name for each in upper))
    user.page.keyboard.up("Shift")
    user.press("e")
    user.type("1")
    user.press("PageUp")
    assert (
        user.page.locator("#underlay path").count() == 6 and user.page.locator(".room").count() == 4
    )
    user.press("b")
    user.pick("Corner 1 of Up Bed 1", "Corner 1 of Lounge")
    assert "is above corner 1 of Lounge" in user.text("#hints")
    assert misfit([each for each in user.saved().values() if each.storey == "1"], upper) < 0.05


def test_names_stay_text_and_labels_never_overprint(review):
    names = (
        "<img src> Hall",
        "A living room with a very long name",
        "</svg>",
        "ß",
        "&",
    )
    user = review(tuple(replace(each, name=name) for each, name in zip(flat(), names, strict=True)))
    user.press("Tab", "Control+a", "l", "w")
    assert (
        names[0] in user.text("#hints") and user.page.locator("aside img, #plan img").count() == 0
    )
    for _ in range(5):
        boxes = user.page.eval_on_selector_all("#labels > g", LABELS)
        assert boxes and not any(
            min(a["right"], b["right"]) - max(a["left"], b["left"]) > 0
            and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 0
            for a, b in itertools.combinations(boxes, 2)
        )
        user.press("-")


def test_fingers_pinch_and_drag_on_a_tablet(review):
    user = review(twins(), has_touch=True, viewport={"width": 820, "height": 1100})
    device, before = user.page.context.new_cdp_session(user.page), first_bedroom(user.saved())

    def touch(*frames):
        kinds = ["touchStart", *["touchMove"] * (len(frames) - 1), "touchEnd"]
        for kind, fingers in zip(kinds, (*frames, []), strict=True):
            points = [{"x": x, "y": y} for x, y in fingers]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        user.wait()

    apart = math.dist(user.at("Bed A"), user.at("Bed B"))
    touch([(300, 400), (500, 400)], [(325, 400), (475, 400)], [(350, 400), (450, 400)])
    assert math.dist(user.at("Bed A"), user.at("Bed B")) == pytest.approx(apart / 2, rel=0.05)
    touch([user.at("Bed A")], [user.at("Bed A") + 30], [user.at("Bed B") + 8])
    assert first_bedroom(user.saved()) != before


def test_fragments_show_their_pictures(review, tmp_path):
    runpy.run_path(ROOT / "examples" / "make_samples.py")["make_samples"](tmp_path)
    user = review(tmp_path / "cutouts", suffix=".png")
    count, place = len(list((tmp_path / "cutouts").iterdir())), user.at("3")
    picture = user.page.get_attribute(".room image", "href")
    assert user.page.locator(".room image").count() == count
    assert user.page.request.get(user.page.url + picture).body().startswith(b"\x89PNG")
    user.drag(place, place + 12)
    user.press("Control+s")
    assert user.at("3") == pytest.approx(place, abs=2) and user.out.exists()
