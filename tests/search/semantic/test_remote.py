"""The HTTP client behind the embedding and chat endpoints, against servers on loopback."""

import os
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from skill_lib.search.remote import Refused, Remote
from skill_lib.store.errors import Unavailable
from skill_lib.store.places import PACK

FAR = "http://models.invalid"  # a name that only our scripted proxies answer for


@pytest.fixture(autouse=True)
def _no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


class Script:
    """Gives its replies in turn, and the last one from then on."""

    def __init__(self, *replies):
        self.replies, self.paths, self.keys = list(replies) or [(200, b"1")], [], []

    def __call__(self, handler):
        handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        self.paths.append(handler.path)
        self.keys.append(handler.headers["Authorization"])
        if reply := self.replies.pop(0) if self.replies[1:] else self.replies[0]:
            handler.reply(*reply)


def call(url, seconds=5, key_env=""):
    remote = Remote(url, title="The server", key_setting="key_env", key_env=key_env, fix="Check it.")
    return remote.call("/ask", {}, seconds)


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_tried_again(serve, status):
    assert call(serve(Script((status, b"busy"), (status, b"busy"), (200, b"1")))) == 1


@pytest.mark.parametrize(
    ("reply", "seconds", "tries"),
    [
        ((503, b"busy"), 5, 3),
        ((429, b"busy", None, {"Retry-After": "60"}), 100, 1),
        ((429, b"busy", None, {"Retry-After": "1"}), 1, 1),
    ],
)
def test_tries_are_few_brief_and_within_the_time_limit(serve, reply, seconds, tries):
    with pytest.raises(Refused, match="busy"):
        call(serve(script := Script(reply)), seconds)
    assert len(script.paths) == tries


@pytest.mark.parametrize("reply", [(500, b"oops"), (504, b"late"), (200, b"{", 99), None])
def test_a_request_that_may_have_been_billed_is_not_sent_again(serve, reply):
    with pytest.raises(Unavailable):
        call(serve(script := Script(reply)))
    assert len(script.paths) == 1


def test_a_server_that_is_just_starting_is_reached(serve, monkeypatch):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    monkeypatch.setattr(time, "sleep", lambda _: serve(Script(), port=port))
    assert call(f"http://127.0.0.1:{port}") == 1


def test_the_key_does_not_follow_a_redirect_to_another_host(serve, monkeypatch):
    monkeypatch.setenv("TOY_KEY", "abc")
    other = Script()
    first = Script((307, b"", None, {"Location": serve(other)}))
    assert call(serve(first), key_env="TOY_KEY") == 1
    assert (first.keys, other.keys) == (["Bearer abc"], [None])


def test_a_malformed_key_is_not_quoted(serve, monkeypatch):
    monkeypatch.setenv("TOY_KEY", "abc\ndef")
    with pytest.raises(Unavailable, match="TOY_KEY") as raised:
        call(serve(Script()), key_env="TOY_KEY")
    assert "abc" not in str(raised.value)


def test_an_endless_answer_is_cut_off(serve):
    def endless(handler):
        Script((200, b"[", 2**40))(handler)
        with suppress(OSError):
            while True:
                handler.wfile.write(b" " * 2**20)

    with pytest.raises(Unavailable, match="did not answer with JSON"):
        call(serve(endless))


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "ALL_PROXY"])
def test_a_proxy_is_used_but_never_for_loopback(serve, monkeypatch, variable):
    monkeypatch.setenv(variable, serve(proxy := Script((200, b"2"))))
    near = serve(Script())
    assert [call(FAR), call(near), call(near.replace("127.0.0.1", "localhost"))] == [2, 1, 1]
    assert proxy.paths == [f"{FAR}/ask"]


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_is_used(monkeypatch, scheme):
    def answer():
        with listener.accept()[0] as peer:
            for reply in (b"\5\0", b"\5\0\0\1" + bytes(6), b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n3"):
                peer.recv(4096)
                peer.sendall(reply)
            while peer.recv(4096):
                pass

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{listener.getsockname()[1]}")
        assert call(FAR) == 3


def test_a_socks_address_where_something_else_listens_is_a_plain_failure(monkeypatch):
    def answer():
        with listener.accept()[0] as peer:
            peer.recv(4096)
            peer.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{listener.getsockname()[1]}")
        with pytest.raises(Unavailable, match="does not answer"):
            call(FAR)


def test_a_proxy_of_an_unknown_kind_is_named_only_where_it_is_needed(serve, monkeypatch):
    proxy = serve(Script())
    monkeypatch.setenv("ALL_PROXY", proxy.replace("http://", "socks4://me:hunter2@"))
    with pytest.raises(Unavailable, match="ALL_PROXY") as raised:
        call(FAR)
    assert "hunter2" not in str(raised.value)
    monkeypatch.setenv("HTTP_PROXY", proxy)
    assert call(FAR) == 1


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_certificate_is_trusted_once_ssl_cert_file_names_it(serve, monkeypatch, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=toy -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    url = serve(Script(), tls=tls)
    with pytest.raises(Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
        call(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert call(url) == 1


def test_a_missing_client_is_named_with_its_fix(serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "httpx2", None)
    with pytest.raises(Unavailable, match=r"package is missing.*pip install"):
        call(serve(Script()))


def test_nothing_loads_the_client_before_a_call():
    code = "import sys, skill_lib.upkeep.checkpoint, skill_lib.upkeep.health, skill_lib.openclaw.worker"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'httpx2' not in sys.modules"], cwd=PACK, check=True
    )
