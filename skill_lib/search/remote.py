"""JSON to and from a server that the owner named in the settings."""

from __future__ import annotations

import json
import math
import os
import time
from contextlib import suppress
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from skill_lib.store.errors import Unavailable
from skill_lib.store.phrase import Phrase
from skill_lib.text.secrets import redact

if TYPE_CHECKING:
    import httpx2

_MOST_BYTES = 16 * 1024 * 1024  # of an answer
_PAUSES = (0.1, 0.3)  # seconds before each further try; longer ones would hold up a search
_LONGEST_PAUSE = 2  # a server that asks for more is not tried again
_BUSY = (429, 503)  # the server did no work, so a further try is not billed twice


class Refused(Unavailable):
    """The server is there, and answered with an error."""

    status = 0
    retry_after = 0.0  # the seconds that it asked us to wait

    @property
    def is_busy(self) -> bool:
        return self.status in _BUSY

    @property
    def may_be_the_text(self) -> bool:
        """Too long, or caught by a filter. A wrong model's name can give the same status."""
        return self.status in (400, 413, 422)


class Remote:
    """`key_setting` is the setting that names the key's variable, `key_env` its value, `fix` the advice."""

    def __init__(self, url: str, *, title: str, key_setting: str, key_env: str, fix: str) -> None:
        self._parts = urlsplit(url)
        self.path = self._parts.path.rstrip("/")
        self._title, self._key_setting, self._key_env, self._fix = title, key_setting, key_env, fix

    @property
    def is_ollama(self) -> bool:
        """Ollama's own address has no path, or one under /api. An OpenAI-compatible one ends in a version."""
        return self.path in ("", "/api", "/api/embed", "/api/embeddings", "/api/chat", "/api/generate")

    def address(self, path: str) -> str:
        return redact(f"{self._parts.scheme}://{self._parts.netloc}{path}")

    def call(self, path: str, body: object, seconds: float) -> Any:
        """A POST, or with no `body` a GET."""
        try:
            import httpx2  # 80 ms and 10 MB that only an owner with an endpoint should pay
            from socksio import SOCKSError  # httpx2 lets it through
        except ImportError as error:
            cause = Phrase(
                "{title} cannot be called, because a package is missing ({error}).",
                title=Phrase(self._title),
                error=error,
            )
            raise Unavailable(
                cause, "Install this skill again, or run `pip install httpx2 socksio`."
            ) from error

        url = self._parts._replace(path=path).geturl()
        method, data = ("GET", None) if body is None else ("POST", json.dumps(body))
        headers = {"Content-Type": "application/json"}
        if self._key_env:
            # httpx2 drops it on the way to another host.
            headers["Authorization"] = f"Bearer {key_in(self._key_env, self._key_setting)}"
        answer = bytearray()
        try:
            with open_client(url) as client:
                request = client.build_request(method, url, content=data, headers=headers)
                response = _send(client, request, seconds)
                with suppress(httpx2.RemoteProtocolError):  # an answer that breaks off is judged as it is
                    for block in response.iter_bytes():
                        answer += block
                        if len(answer) >= _MOST_BYTES:
                            break
        except (httpx2.HTTPError, httpx2.InvalidURL, SOCKSError, OSError, UnicodeError) as error:
            raise self.failure(path, Phrase("does not answer ({error})", error=error)) from error
        if not response.is_success:
            detail = redact(" ".join(answer[:300].decode("utf-8", "replace").split()))
            what = Phrase("answered HTTP {status}: {detail}", status=response.status_code, detail=detail)
            refusal = Refused(*self.failure(path, what).args)
            refusal.status, refusal.retry_after = response.status_code, _asked_pause(response)
            raise refusal
        try:
            return json.loads(answer)
        except (ValueError, RecursionError) as error:
            raise self.failure(path, "did not answer with JSON") from error

    def failure(self, path: str, what: str) -> Unavailable:
        cause = Phrase(
            "{title} {url} {what}.", title=Phrase(self._title), url=self.address(path), what=Phrase.of(what)
        )
        return Unavailable(cause, self._fix)


def key_in(variable: str, setting: str) -> str:
    """The key in the environment variable that a setting names."""
    if not (key := os.environ.get(variable, "").strip()):
        cause = Phrase(
            "The variable {variable}, which {setting} names, is not set.", variable=variable, setting=setting
        )
        raise Unavailable(cause, "Set it where the gateway and your shell can see it.")
    if not (key.isascii() and key.isprintable()):  # the client's own error would quote the key
        cause = Phrase(
            "The variable {variable} holds a line break or a character that no key has.", variable=variable
        )
        raise Unavailable(cause, "Set it to the key alone.")
    return key


def open_client(url: str) -> httpx2.Client:
    """A client with the certificates and the proxy that apply to `url`."""
    import ssl  # as in `Remote.call`: loaded only for a request

    import httpx2

    try:
        return httpx2.Client(
            # Python's context trusts both the system's store and SSL_CERT_FILE. Plain HTTP skips loading it.
            verify=ssl.create_default_context() if urlsplit(url).scheme == "https" else True,
            proxy=_proxy_for(url),
            trust_env=False,  # it would send loopback through the proxy, and fail on a proxy it does not need
            follow_redirects=True,
            headers={"User-Agent": "memory-system", "Accept-Encoding": "identity"},
        )
    except (ValueError, ImportError, httpx2.InvalidURL) as error:
        raise Unavailable(
            Phrase(
                "The proxy for {hostname} cannot be used ({why}).",
                hostname=urlsplit(url).hostname,
                why=redact(str(error)),
            ),
            "Give HTTPS_PROXY, HTTP_PROXY or ALL_PROXY an http:// or socks5:// address, "
            "or add the host to NO_PROXY.",
        ) from error


def _proxy_for(url: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass  # these know the system's settings too; 30 ms

    parts = urlsplit(url)
    if is_loopback(parts.hostname or ""):
        return None
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(parts.netloc):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    return proxy.replace("socks://", "socks5://")  # as GNOME and some proxy apps write it


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified  # Ollama prints its address as 0.0.0.0


def _asked_pause(response: httpx2.Response) -> float:
    asked = response.headers.get("Retry-After", "")
    return float(asked) if asked.isdecimal() else 0.0


def _send(client: httpx2.Client, request: httpx2.Request, seconds: float) -> httpx2.Response:
    """Tries again, within `seconds`, only where the server cannot have worked on the request."""
    import httpx2

    deadline = time.monotonic() + seconds
    pauses = iter(_PAUSES)

    def wait_to_retry(at_least: float = 0) -> bool:
        pause = max(next(pauses, math.inf), at_least)
        if pause > _LONGEST_PAUSE or time.monotonic() + 2 * pause > deadline:  # leave the try some time too
            return False
        time.sleep(pause)
        return True

    while True:
        request.extensions["timeout"] = httpx2.Timeout(max(deadline - time.monotonic(), 0.001)).as_dict()
        try:
            response = client.send(request, stream=True)
        except httpx2.ConnectError as error:
            if error.request is request and wait_to_retry():  # after a redirect, ours did arrive
                continue
            raise
        is_busy = response.status_code in _BUSY and not response.history
        if not (is_busy and wait_to_retry(_asked_pause(response))):
            return response
        response.close()
