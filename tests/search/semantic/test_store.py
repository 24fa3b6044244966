"""Vectors in real Chroma, embedded and as a server."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from skill_lib import Memory
from skill_lib.search.semantic.chroma_process import Outcome, Request, chroma_process
from skill_lib.store.places import PACK
from tests.gateway.loopback import wait_for

pytestmark = pytest.mark.semantic

NOTE = "memory/2026-01-05.md"
CHROMA = ".memory-system/cache/chroma"


@pytest.fixture(autouse=True)
def notes(endpoint, write):
    write(NOTE, "- red zoomer\n- green kettle\n")


def by_meaning(memory):
    return memory.search("automobile")[0].content


def is_complete(memory):
    stats = memory.finder.stats()
    return stats["vectors"] == stats["distinct_passages"]


def test_only_changed_lines_are_embedded_again(memory, endpoint, write, root):
    memory.index()
    endpoint.texts.clear()
    write(NOTE, "- blue whale\n- red zoomer\n").rename(root / "memory/2026-01-06.md")
    memory.index()
    assert endpoint.texts == ["blue whale"]
    assert is_complete(memory)  # so the kettle's vector is gone


def test_syncing_only_the_changes_ends_with_the_keys_of_a_full_sync(memory, talk, write, root):
    def stored():
        return set(memory.finder._vectors.store._ask("keys"))

    changes = [
        lambda: talk("I'm allergic to peanuts. I need to renew my passport."),
        lambda: write("memory/b.md", "- red zoomer\n- 蓝色的鲸鱼\n"),
        lambda: write(NOTE, "- green kettle\n"),  # its other line still stands in b.md
        (root / "memory/b.md").unlink,
        lambda: write("memory/c.md", "".join(f"- line {n}\n" for n in range(600))),  # too many to list
        (root / "memory/c.md").unlink,
        memory.undo,
    ]
    memory.index()
    for change in changes:
        change()
        memory.index()
        assert stored() == {chunk.vector for chunk in memory.finder.chunks()}
    grown = stored()

    memory.finder.index(everything=True)
    assert stored() == grown


def test_a_search_embeds_only_its_query(memory, endpoint):
    memory.index()
    memory.close()
    endpoint.texts.clear()
    assert (by_meaning(memory), endpoint.texts) == ("red zoomer", ["automobile"])


def test_a_search_sees_an_edit_by_meaning(memory, write):
    memory.index()
    write(NOTE, "- green kettle\n- blue zoomer\n")
    assert by_meaning(memory) == "blue zoomer"


def test_the_worker_answers_by_keywords_until_it_has_embedded(memory, endpoint):
    memory.finder.background = True
    assert (memory.search("kettle")[0].content, endpoint.texts) == ("green kettle", [])
    memory.index()
    assert by_meaning(memory) == "red zoomer"


def test_the_newest_notes_are_embedded_first_and_found_while_the_rest_wait(memory, endpoint, write):
    write("memory/manual.md", "".join(f"- knob {n}\n" for n in range(100)))
    write("memory/2020-01-01.md", "- copper anvil\n" + "".join(f"- a grey pebble {n}\n" for n in range(200)))
    memory.finder.background = True
    endpoint.refusal = lambda texts: (401, b"enough") if "manual: knob 20" in texts else None
    memory.index()
    endpoint.refusal = lambda texts: None

    assert 0 < memory.finder.stats()["vectors"] < 200
    assert by_meaning(memory) == "red zoomer"
    assert memory.search("anvil")[0].content == "copper anvil"


def test_a_scheduled_index_leaves_embedding_to_a_running_worker(memory, run, write):
    memory.finder.background = True
    memory.index()
    write(NOTE, "- blue whale\n")
    assert "The running worker embeds them" in run("index").stdout


def test_another_model_embeds_everything_anew(memory, endpoint):
    memory.index()
    endpoint.texts.clear()
    memory.workspace.config.update({"embedding.model": "other"})
    memory.index()
    assert {"red zoomer", "green kettle"} <= set(endpoint.texts)


def test_chroma_holds_no_text(memory, root):
    memory.index()
    stored = b"".join(path.read_bytes() for path in (root / CHROMA).rglob("*") if path.is_file())
    assert b"SQLite" in stored and b"kettle" not in stored


def test_purge_leaves_no_trace_of_a_vector(memory, write, root):
    memory.index()
    [key] = [chunk.vector for chunk in memory.finder.chunks() if "kettle" in chunk.content]
    write(NOTE, "- red zoomer\n")
    memory.finder.purge()
    assert not any(key.encode() in path.read_bytes() for path in (root / CHROMA).rglob("*") if path.is_file())
    assert by_meaning(memory) == "red zoomer"


DAMAGE = {
    "deleted": lambda folder: shutil.rmtree(folder),
    "store deleted": lambda folder: shutil.rmtree(folder / "store"),
    "junk": lambda folder: (folder / "store/chroma.sqlite3").write_bytes(b"junk" * 999),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_ruined_store_is_rebuilt_unasked(memory, root, damage):
    memory.index()
    memory.close()
    DAMAGE[damage](root / CHROMA)
    assert by_meaning(memory) == "red zoomer"
    assert is_complete(memory)


def test_a_killed_chroma_process_is_started_again(memory):
    memory.index()
    chroma_process(os.getpid())._child.kill()
    assert by_meaning(memory) == "red zoomer"


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")
@pytest.mark.parametrize("size", [1, 10_000_000])
def test_a_hung_chroma_process_is_given_up_and_started_again(memory, size):
    memory.index()
    process = chroma_process(os.getpid())
    process._child.send_signal(signal.SIGSTOP)
    outcome, cause = process.ask(Request("close", arguments=(bytes(size),)), 0.2)
    assert outcome is Outcome.FAILED and "hung" in cause
    assert by_meaning(memory) == "red zoomer"


def test_a_chroma_that_cannot_start_is_named(memory, warnings, tmp_path, monkeypatch):
    (tmp_path / "chromadb.py").write_text("raise RuntimeError('SQLite is too old')")
    monkeypatch.syspath_prepend(tmp_path)
    chroma_process(os.getpid())._stop()
    assert memory.search("kettle")[0].content == "green kettle"
    assert "SQLite is too old" in warnings[0]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_script_without_a_main_guard_runs_once_and_leaves_nothing_when_killed(root, tmp_path):
    code = """if True:
        import os, signal, sys
        from skill_lib import Memory
        from skill_lib.search.semantic.chroma_process import chroma_process
        Memory(sys.argv[1]).index()
        print(chroma_process(os.getpid())._child.pid, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    """
    (script := tmp_path / "script.py").write_text(code)
    (temporary := tmp_path / "temporary").mkdir()
    variables = os.environ | {"PYTHONPATH": str(PACK), "TMPDIR": str(temporary)}
    [child] = subprocess.run(
        [sys.executable, script, root], env=variables, capture_output=True
    ).stdout.split()

    def has_ended():
        try:
            return not Path(f"/proc/{int(child)}/cmdline").read_bytes()
        except OSError:
            return True

    wait_for(has_ended, "the Chroma process to end")
    assert not list(temporary.iterdir())


def test_keywords_answer_while_chroma_is_busy(memory, root, warnings):
    from skill_lib.store.lock import FileLock

    memory.index()
    with FileLock(root / CHROMA / "chroma.lock", 0):
        assert memory.search("kettle")[0].content == "green kettle"
    assert "busy" in warnings[0]


def test_processes_that_embed_at_once_lose_no_vector(memory, root):
    code = """if True:
        import sys
        from skill_lib import Memory
        memory, name = Memory(sys.argv[1]), sys.argv[2]
        for batch in range(3):
            lines = "".join(f"- {name} batch{batch} line{n}\\n" for n in range(70))
            memory.workspace.path(f"memory/{name}{batch}.md").write_text(lines)
            memory.index()
    """
    memory.index()
    before = memory.finder.stats()["vectors"]
    indexers = [subprocess.Popen([sys.executable, "-c", code, root, name], cwd=PACK) for name in "xyz"]
    assert [indexer.wait() for indexer in indexers] == [0, 0, 0]
    assert memory.finder.stats()["vectors"] == before + 3 * 3 * 70


@pytest.fixture
def server(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    program = shutil.which("chroma", path=Path(sys.executable).parent)
    command = [program, "run", "--path", tmp_path / "served", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=tmp_path) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            process.url = f"http://127.0.0.1:{port}"
            yield process
        finally:
            process.kill()


def test_workspaces_on_one_server_stay_apart_and_outlive_it(memory, root, server, warnings, tmp_path):
    memory.workspace.config.update({"chroma.url": server.url})
    memory.index()
    shutil.copytree(root, copy := tmp_path / "copy")
    (copy / NOTE).write_text("- blue zoomer\n")
    with Memory(copy) as other:
        assert (by_meaning(other), by_meaning(memory)) == ("blue zoomer", "red zoomer")
        assert is_complete(other) and is_complete(memory)
    assert not (root / CHROMA / "store").exists() and warnings == []

    server.kill()
    server.wait()
    assert memory.search("kettle")[0].content == "green kettle"
    assert f"Chroma at {server.url} is dead" in warnings[0]


def test_a_server_behind_a_token_is_reached_and_not_through_the_proxy(
    memory, server, serve, warnings, monkeypatch
):
    def guard(handler):
        body = handler.rfile.read(int(handler.headers["Content-Length"] or 0))
        if (handler.headers["Authorization"], handler.headers["X-Chroma-Token"]) != ("Bearer abc", "abc"):
            return handler.reply(401, b"Unauthorized")
        with closing(HTTPConnection(server.url.removeprefix("http://"))) as behind:
            behind.request(handler.command, handler.path, body, {"Content-Type": "application/json"})
            answer = behind.getresponse()
            return handler.reply(answer.status, answer.read())

    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", serve(lambda handler: handler.reply(502, b"the proxy was asked")))
    chroma_process(os.getpid())._stop()  # a new one takes the variables
    memory.workspace.config.update({"chroma.url": serve(guard)})
    memory.index()
    assert "Unauthorized" in warnings[0] and "chroma.key_env" in warnings[0]

    monkeypatch.setenv("CHROMA_TOKEN", "abc")
    memory.configure("chroma.key_env", "CHROMA_TOKEN")
    assert memory.index().unembedded == 0 and by_meaning(memory) == "red zoomer"
    chroma_process(os.getpid())._stop()
