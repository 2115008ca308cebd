"""The server answers only its own page, and the command starts, fails and stops cleanly."""

import json
import socket
import subprocess
import sys
import urllib.request

import pytest

from pf_cad.commands import Job, Settings
from pf_cad.correcting import Session
from pf_cad_plugins.review.server import MOST_REQUEST_BYTES, Server, listening_on


@pytest.fixture
def server(doubtful, out):
    settings = Settings(solver="search")
    with listening_on(0) as listener, Session(Job((doubtful,), out), settings) as session:
        assert listener.getsockname()[0] == "127.0.0.1"
        yield Server(session, listener)


def ask(server, path, **options):
    method = "POST" if {"json", "data"} & options.keys() else "GET"
    url = server.address.rsplit("/", 2)[0] + path if path.startswith("/") else server.address + path
    with server.app.test_client().open(url, method=method, **options) as response:
        return response.status_code, response.get_json(silent=True)


def test_it_needs_its_token_its_host_and_its_origin(server):
    own = server.address.rsplit("/", 2)[0]
    assert ask(server, "")[0] == ask(server, "plan", headers={"Origin": own})[0] == 200
    assert {ask(server, path)[0] for path in ("/", "/plan", "/é/plan", "/static/main.js")} == {403}
    for headers in ({"Host": "example.com"}, {"Origin": "http://example.com"}, {"Origin": "null"}):
        assert ask(server, "do/save", json={"revision": 0}, headers=headers)[0] == 403


def test_the_browser_is_given_a_ticket_that_works_once(server):
    ticket = "/" + server.launch_address.rpartition("/")[2]
    assert [ask(server, ticket)[0] for _ in range(2)] == [302, 403]


def test_it_serves_no_other_file(server):
    paths = "static/../server.py", "static/%2e%2e/api.py", "twins.dxf", "picture?room=twins.dxf"
    assert ask(server, "static/main.js")[0] == 200
    assert [ask(server, path)[0] for path in paths] == [404] * 4


@pytest.mark.parametrize(
    ("action", "fields", "status"),
    [
        ("undo", {"revision": 7}, 409),
        ("paint", {}, 400),
        ("hint", {"hints": ["aside"]}, 400),
        ("hint", {"hints": [{"aside": {"a": 1}}]}, 422),
        ("hint", {"hints": [{"thickness": "thick"}]}, 422),
        ("hint", {"hints": [{"start": "Hall"}]}, 422),
        ("lock", {"rooms": []}, 422),
        ("remove", {"numbers": [3]}, 422),
        ("drag", {"rooms": ["Hall"], "pivot": [0, 0], "shift": [1e300, "a"], "angle": 0}, 422),
        ("hint", {"hints": [{"aside": "x" * MOST_REQUEST_BYTES}]}, 413),
    ],
)
def test_a_bad_request_says_why_and_changes_nothing(server, action, fields, status):
    before = ask(server, "plan")
    code, answer = ask(server, f"do/{action}", json={"revision": 0, **fields})
    assert code == status and answer["error"] and ask(server, "plan") == before


def test_a_port_in_use_and_a_bad_input_each_get_one_line(pfcad, doubtful, out):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = pfcad("review", doubtful, "-o", out, "--port", taken.getsockname()[1])
    assert result.exit_code == 1 and "is in use" in result.output and result.output.count("\n") == 1
    result = pfcad("review", doubtful, "-o", doubtful, "--no-browser")
    assert result.exit_code == 1 and result.output.count("\n") == 1 and "input" in result.output


def test_work_survives_a_killed_server(doubtful, out):
    command = [sys.executable, "-m", "pf_cad", "review", doubtful, "-o", out, "--no-browser"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def send(address, path, **fields):
        data, headers = json.dumps({"revision": 0, **fields}), {"Content-Type": "application/json"}
        with direct.open(urllib.request.Request(address + path, data.encode(), headers)) as answer:
            return json.load(answer)

    for is_first in (True, False):
        with subprocess.Popen(
            [*command, "--solver", "search"], stdout=subprocess.PIPE, text=True
        ) as run:
            try:
                address = run.stdout.readline().strip()
                if is_first:
                    send(address, "do/lock", rooms=["Hall", "Bed A"])
                    continue
                assert send(address, "do/save")["undo"] == "You locked Hall and Bed A"
                send(address, "end")
                assert run.wait(30) == 0 and run.stdout.read().endswith("3 rooms, sure\n")
            finally:
                run.kill()
    assert not list(out.parent.glob(".*"))
