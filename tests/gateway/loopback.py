"""What the three stand-in services share: a small HTTP server on a free loopback port."""

import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class Service:
    """A subclass answers requests in `respond`, with (status, content type, bytes) or a JSON value."""

    def __init__(self):
        service = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
                url = urlsplit(self.path)
                fields = dict(parse_qsl(url.query))
                if body and "json" in self.headers.get("Content-Type", ""):
                    fields.update(json.loads(body))
                result = service.respond(url.path, fields)
                if not isinstance(result, tuple):
                    result = 200, "application/json", json.dumps(result).encode()
                status, kind, content = result
                try:
                    self.send_response(status)
                    self.send_header("Content-Type", kind)
                    self.send_header("Content-Length", str(len(content)))
                    self.end_headers()
                    self.wfile.write(content)
                except ConnectionError:
                    pass  # the tests kill gateways in mid-request

            do_GET = do_POST = answer

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        # `close` waits for the next poll, by default half a second.
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def respond(self, path, fields):
        raise NotImplementedError

    def close(self):
        self._server.shutdown()
        self._server.server_close()


NOT_FOUND = 404, "text/plain", b"not found"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(find, what, timeout=90):
    """The first true value that `find` returns."""
    deadline = time.monotonic() + timeout
    while not (found := find()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.05)
    return found
