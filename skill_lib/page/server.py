"""Serves the page on loopback, to whoever has the token and comes from the page itself."""

import secrets
import sys
import threading
from http import HTTPStatus
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import bottle

from skill_lib.memory import Memory
from skill_lib.page import VIEWS, Page, Response
from skill_lib.store.errors import Unavailable
from skill_lib.store.limits import FORM_BYTES
from skill_lib.store.phrase import Phrase
from skill_lib.store.words import in_every_language

_LOOPBACK = "127.0.0.1"


class _Handler(WSGIRequestHandler):
    timeout = 30  # seconds; a browser opens connections that it may never use

    def log_message(self, *_: object) -> None:
        """An address holds the token, and what was searched for."""


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there it would share a port that is in use

    def __init__(self, memory: Memory, port: int = 0) -> None:
        try:
            super().__init__((_LOOPBACK, port), _Handler)
        except OSError as error:
            cause = Phrase("Port {port} is in use, or not open to this user.", port=port)
            raise Unavailable(cause, "Name another with --port, or leave that out.") from error
        self._token = secrets.token_urlsafe(24)
        self._memory, self._page = memory, Page(memory, self._token)
        self._one_at_a_time = threading.Lock()
        bottle.BaseRequest.MEMFILE_MAX = FORM_BYTES
        app = bottle.Bottle()
        app.route(["/", "/<view:path>"], ["GET", "POST"], self._answer)
        app.error(HTTPStatus.INTERNAL_SERVER_ERROR)(lambda _: self._refuse("failed", 500))
        self.set_app(app)

    @property
    def address(self) -> str:
        return f"http://{_LOOPBACK}:{self.server_port}/?token={self._token}"

    def warm_up(self) -> None:
        """Reads the notes and loads the model, while the owner is still opening the address."""
        words = " ".join(in_every_language("page.preview_hint"))
        for view in VIEWS:
            with self._one_at_a_time:
                Page(self._memory).get(view, {"q": words, "message": words})

    def handle_error(self, *_: object) -> None:
        """A browser hangs up on a search once the next letter is typed. Bottle reports our own faults."""

    def _answer(self, view: str = "") -> bottle.HTTPResponse:
        request, page = bottle.request, self._page
        host = request.get_header("Host", "")
        # Another site can give its own name our address, or send a form to ours.
        if host not in (f"{name}:{self.server_port}" for name in (_LOOPBACK, "localhost")):
            return self._refuse("foreign", HTTPStatus.FORBIDDEN)
        if request.get_header("Origin", f"http://{host}") != f"http://{host}":
            return self._refuse("foreign", HTTPStatus.FORBIDDEN)
        query = {key: request.query.getunicode(key, "") for key in request.query}
        if not secrets.compare_digest(query.get("token", "").encode(), self._token.encode()):
            return self._refuse("no_token", HTTPStatus.FORBIDDEN)
        if request.content_length > FORM_BYTES:
            return self._refuse("too_long", HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        form = {key: request.forms.getunicode(key, "") for key in request.forms}
        with self._one_at_a_time:
            return _sent(page.post(view, query, form) if request.method == "POST" else page.get(view, query))

    def _refuse(self, why: str, status: int) -> bottle.HTTPResponse:
        return _sent(self._page.refusal(why, status))


def _sent(response: Response) -> bottle.HTTPResponse:
    return bottle.HTTPResponse(response.body.encode("utf-8", "replace"), response.status, response.headers)
