import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from skill_lib.search.semantic.models import DEFAULT_MODEL


@pytest.fixture
def serve():
    """Starts a loopback server whose every request goes to `answer(handler)`, and returns its address."""
    servers = []

    def start(answer, port=0, tls=None):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                answer(self)

            do_POST = do_GET

            def reply(self, status, body, length=None, headers=None):
                self.send_response(status)
                self.send_header("Content-Length", str(length or len(body)))
                for name, value in (headers or {}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", port), Handler))
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


class Endpoint:
    """Embeds a text as its hashed words, to which "automobile" is "zoomer", in Ollama's or OpenAI's form."""

    def __init__(self):
        self.requests, self.texts, self.failure = [], [], None
        self.refusal = lambda texts: None

    def __call__(self, handler):
        body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        self.requests.append((handler.path, body["model"], handler.headers["Authorization"]))
        self.texts += body["input"]
        if failure := self.failure or self.refusal(body["input"]):
            return handler.reply(*failure)
        rows = [self.vector(text) for text in body["input"]]
        numbered = [{"index": index, "embedding": row} for index, row in enumerate(rows)]
        del numbered[0]["index"]  # as Gemini does
        answer = {"embeddings": rows} if handler.path == "/api/embed" else {"data": numbered[::-1]}
        return handler.reply(200, json.dumps(answer).encode())

    @staticmethod
    def vector(text):
        row = [0.01] * 128
        for word in re.findall(r"\w+", text.lower().replace("automobile", "zoomer")):
            row[zlib.crc32(word.encode()) % len(row)] += 1
        return row


@pytest.fixture
def endpoint(memory, serve):
    """Puts `memory` in standard mode, with real Chroma and a scripted embedding server."""
    scripted = Endpoint()
    scripted.url = serve(scripted)
    memory.workspace.config.update(
        {"mode": "standard", "embedding.url": scripted.url, "embedding.model": "toy"}
    )
    return scripted


@pytest.fixture
def model(memory):
    """Puts `memory` in standard mode, with the real default model."""
    from skill_lib.search.semantic import fetch_model

    memory.workspace.config.update({"mode": "standard", "embedding.model": DEFAULT_MODEL})
    fetch_model(memory.workspace)
