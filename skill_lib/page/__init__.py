"""The owner's page: its views as HTML. `server.py` and the host's tab carry the requests."""

import secrets
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import urlencode

from skill_lib.memory import Memory
from skill_lib.page import views
from skill_lib.page.edits import Edits, Outcome, Stale
from skill_lib.store.errors import MemorySystemError, named_os_errors
from skill_lib.store.places import typed_command

VIEWS: dict[str, Callable[[Memory, Mapping[str, str]], dict[str, Any]]] = {
    "known": views.known,
    "search": views.search,
    "changes": views.changes,
    "preview": views.preview,
    "health": views.health,
}


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    body: str


class Page:
    """With no `token` it stands in a host's frame, behind that host's login, and changes nothing."""

    def __init__(self, memory: Memory, token: str = "") -> None:
        self._memory, self._token = memory, token

    def get(self, view: str, query: Mapping[str, str]) -> Response:
        return self._render(view, query, Outcome(), HTTPStatus.OK)

    def post(self, view: str, query: Mapping[str, str], form: Mapping[str, str]) -> Response:
        """Make an edit, then show the view that it came from as it now is."""
        words = self._memory.workspace.words_or_default
        try:
            with named_os_errors():
                outcome, status = Edits(self._memory, form).make(), HTTPStatus.OK
        except Stale:
            outcome, status = (
                Outcome(words.say("page.stale"), typed=form.get("text", "")),
                HTTPStatus.CONFLICT,
            )
        except MemorySystemError as error:
            outcome, status = (
                Outcome(words.translate(error), typed=form.get("text", "")),
                HTTPStatus.BAD_REQUEST,
            )
        return self._render(view, query, outcome, status)

    def refusal(self, why: str, status: int) -> Response:
        """It tells nothing of the owner."""
        text = self._memory.workspace.words_or_default.say(f"page.{why}")
        return Response(status, self._headers("text/plain", secrets.token_urlsafe()), text)

    def _render(self, view: str, query: Mapping[str, str], outcome: Outcome, status: int) -> Response:
        memory, view, nonce = self._memory, view or "known", secrets.token_urlsafe()
        if view not in VIEWS:
            return self.refusal("no_view", HTTPStatus.NOT_FOUND)
        words, name, fault = memory.workspace.words_or_default, "", ""
        try:
            with named_os_errors():
                memory.catch_up()
                template, shown = view, VIEWS[view](memory, query)
                name = memory.workspace.config["name"]
        except MemorySystemError as error:
            template, shown, fault = "frame", {}, words.translate(error)
        body = words.render(
            f"page/{template}.html",
            **shown,
            view=view,
            query=query,
            name=name,
            fault=fault,
            outcome=outcome,
            is_refused=status != HTTPStatus.OK,
            warnings=memory.workspace.notices.take() if self._token else [],  # a host tells them in a turn
            token=self._token,
            link=self._link,
            here=self._link(view, **{key: query[key] for key in views.KEYS if key in query}),
            command=typed_command(),
            nonce=nonce,
        )
        return Response(status, self._headers("text/html", nonce), body)

    def _link(self, view: str, /, **query: object) -> str:
        """The token is in each address: a cookie would go to every other port of this machine too."""
        return f"{view}?{urlencode(({'token': self._token} if self._token else {}) | query)}"

    def _headers(self, kind: str, nonce: str) -> dict[str, str]:
        policy = (
            f"default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-{nonce}'; img-src data:; "
            "connect-src 'self'; form-action 'self'; base-uri 'none'; "
        )
        return {
            "Content-Type": f"{kind}; charset=utf-8",
            "Content-Security-Policy": policy
            + ("frame-ancestors 'none'" if self._token else "frame-ancestors 'self'"),
            "Cache-Control": "no-store",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }
