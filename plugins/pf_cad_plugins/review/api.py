"""What the page may ask of a session. Every answer to a gesture is the whole new plan."""

import threading
from functools import cached_property
from typing import Any

import flask

from pf_cad.correcting import Session
from pf_cad.errors import InputError
from pf_cad_plugins.review.frame import Frame
from pf_cad_plugins.review.page import contents_of, describe_plan, wing_of

LARGEST_NUMBER = 1e9


class Api:
    """The requests on one session, which are served one at a time."""

    def __init__(self, session: Session) -> None:
        self.is_ended = threading.Event()
        self._session, self._lock = session, threading.Lock()
        self._revision = 0  # by which a second tab learns that its plan is out of date

    def routes(self) -> flask.Blueprint:
        """The routes, whose paths are relative to the page."""
        routes = flask.Blueprint("api", __name__)
        routes.get("/plan")(self._plan)
        routes.get("/contents")(self._contents)
        routes.get("/picture")(self._picture)
        routes.get("/wing")(self._wing)
        routes.post("/end")(self._end)
        routes.post("/do/<action>")(self._do)
        return routes

    def prepare(self) -> None:
        """Arrange the plan, so that a job which has none fails at once."""
        with self._lock:
            _ = self._session.draft

    def close(self) -> None:
        """Wait for any gesture or save to finish, and serve no more."""
        self._lock.acquire()

    @cached_property
    def _frame(self) -> Frame:
        return Frame.of(self._session.draft)

    def _described(self) -> dict[str, Any]:
        return describe_plan(self._session, self._frame) | {"revision": self._revision}

    def _plan(self) -> dict[str, Any]:
        with self._lock:
            return self._described()

    def _contents(self) -> dict[str, Any]:
        with self._lock:
            return contents_of(self._session.draft.survey, self._frame)

    def _picture(self) -> flask.Response:
        pictures = {piece.id: piece.picture for piece in self._session.editor.as_read.pieces}
        picture = pictures.get(flask.request.args["room"]) or flask.abort(404)
        return flask.Response(picture, mimetype="image/png")

    def _wing(self) -> list[str]:
        with self._lock:
            return wing_of(self._session.draft, flask.request.args["room"])

    def _end(self) -> flask.Response:
        response = flask.jsonify({})
        response.call_on_close(self.is_ended.set)
        return response

    def _do(self, action: str) -> tuple[dict[str, Any], int]:
        given = flask.request.get_json()
        with self._lock:
            if not isinstance(given, dict) or given.get("revision") != self._revision:
                error = "the plan was changed in another tab; this is how it now stands"
                return {"error": error, "plan": self._described()}, 409
            self._act(action, given)
            self._session.notices.clear()
            self._revision += 1
            return self._described(), 200

    def _act(self, action: str, given: dict[str, Any]) -> None:
        session, editor = self._session, self._session.editor
        match action, given:
            case "drag", {"rooms": [*rooms], "pivot": [x, y], "shift": [dx, dy], "angle": angle}:
                motion = self._frame.motion(*_numbers(x, y, dx, dy, angle))
                session.apply(editor.dragged, _texts(rooms), motion, given.get("exact") is True)
            case "lock", {"rooms": [*rooms]}:
                session.apply(editor.locked, _texts(rooms))
            case "free", {"rooms": [*rooms]}:
                session.apply(editor.freed, _texts(rooms))
            case "hint", {"hints": [*tables]} if all(isinstance(each, dict) for each in tables):
                session.apply(editor.hinted, tables)
            case "remove", {"numbers": [*numbers]}:
                session.apply(editor.without, numbers)
            case "undo", _:
                session.undo()
            case "redo", _:
                session.redo()
            case "save", _:
                session.save()
            case _:
                flask.abort(400, "pfcad does not know this gesture; reload the page")


def _numbers(*values: Any) -> tuple[float, ...]:
    if not all(type(each) in (int, float) and abs(each) < LARGEST_NUMBER for each in values):
        raise InputError("the rooms were dropped too far away; drop them beside the plan")
    return values


def _texts(values: list[Any]) -> list[str]:
    return list(map(str, values))
