"""The local web server. Only the user who started it can reach it, and only from its own page."""

import logging
import mimetypes
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress

import flask
from waitress.server import create_server
from werkzeug.exceptions import HTTPException
from werkzeug.wrappers import Response

from pf_cad.correcting import Session
from pf_cad.errors import PfcadError, describe
from pf_cad_plugins.review.api import Api

LOOPBACK = "127.0.0.1"
MOST_REQUEST_BYTES = 1_000_000
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def listening_on(port: int) -> socket.socket:
    """A socket on the loopback interface. Raises PfcadError if the port cannot be had."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cure = "give another --port, or none"
        raise PfcadError(f"port {port} is in use or not allowed; {cure}") from error


class Server:
    """The server of one session."""

    def __init__(self, session: Session, listener: socket.socket) -> None:
        self._listener, port = listener, listener.getsockname()[1]
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}
        self._token = secrets.token_urlsafe(24)
        # Other users can read a browser's command line, so it gets a ticket that works only once.
        self._tickets = [secrets.token_urlsafe(24)]
        self.launch_address = f"http://{LOOPBACK}:{port}/{self._tickets[0]}"
        self.address = f"http://{LOOPBACK}:{port}/{self._token}/"
        self.api = Api(session)

        mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text
        self.app = flask.Flask(__name__, static_url_path=f"/{self._token}/static")
        self.app.config["MAX_CONTENT_LENGTH"] = MOST_REQUEST_BYTES
        self.app.before_request(self._guard)
        self.app.after_request(_with_headers)
        self.app.register_error_handler(PfcadError, lambda e: ({"error": describe(e)}, 422))
        self.app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
        self.app.get(f"/{self._token}/")(lambda: self.app.send_static_file("index.html"))
        self.app.register_blueprint(self.api.routes(), url_prefix=f"/{self._token}")

    def run(self, opens_browser: bool) -> None:
        """Serve until the page or Ctrl-C ends it. Raises PfcadError if there is no plan."""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = create_server(
            self.app, sockets=[self._listener.dup()], max_request_body_size=MOST_REQUEST_BYTES
        )
        threading.Thread(target=server.run, daemon=True).start()
        if opens_browser:  # a text browser would not return
            threading.Thread(
                target=webbrowser.open, args=[self.launch_address], daemon=True
            ).start()
        with suppress(KeyboardInterrupt):
            self.api.prepare()
            while not self.api.is_ended.wait(0.2):  # on Windows, Ctrl-C does not end a wait
                pass
        self.api.close()

    def _guard(self) -> Response | None:
        request = flask.request
        origins = {None, *(f"http://{host}" for host in self._hosts)}
        if request.headers.get("Host") not in self._hosts or request.origin not in origins:
            flask.abort(403, "pfcad answers only its own page")
        given = request.path.split("/")[1].encode()
        if secrets.compare_digest(given, self._token.encode()):
            return None
        if self._tickets and secrets.compare_digest(given, self._tickets[0].encode()):
            self._tickets.clear()
            return flask.redirect(self.address)
        flask.abort(403, "open the whole address that `pfcad review` printed")


def _with_headers(response: flask.Response) -> flask.Response:
    response.headers.update(HEADERS)
    return response
