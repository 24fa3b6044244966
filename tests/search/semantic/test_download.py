"""Downloads, from a scripted hub on loopback."""

import subprocess
import sys
import time

import pytest

from skill_lib import Memory
from skill_lib.search.semantic.models import DEFAULT_MODEL, PIECES, SHAPE, STAND_IN, WEIGHTS, Model
from skill_lib.store.errors import Unavailable
from skill_lib.store.places import PACK

download = pytest.importorskip("skill_lib.search.semantic.download", exc_type=ImportError)

BYTES = bytes(range(256)) * 4000


class Hub:
    def __init__(self):
        self.paths, self.starts, self.headers = [], [], []
        self.cut_at, self.status, self.honours_range = None, None, True

    def __call__(self, handler):
        self.paths.append(handler.path)
        self.headers.append(handler.headers)
        if self.status:
            return handler.reply(self.status, b"no")
        if not handler.path.endswith(WEIGHTS):
            return handler.reply(200, b"{}")
        start = int(handler.headers.get("Range", "bytes=0-")[6:-1]) * self.honours_range
        self.starts.append(start)
        if start == len(BYTES):
            return handler.reply(416, b"")
        span = {"Content-Range": f"bytes {start}-{len(BYTES) - 1}/{len(BYTES)}"} if start else {}
        return handler.reply(206 if start else 200, BYTES[start : self.cut_at], len(BYTES) - start, span)


@pytest.fixture
def hub(serve, monkeypatch, tmp_path):
    scripted = Hub()
    scripted.url = serve(scripted)
    monkeypatch.setenv("HF_ENDPOINT", scripted.url)
    monkeypatch.setenv("OPENCLAW_MEM_CACHE", str(tmp_path / "cache"))
    return scripted


@pytest.mark.parametrize(("honours_range", "second_start"), [(True, 300_000), (False, 0)])
def test_a_broken_download_goes_on_where_it_stopped(hub, tmp_path, monkeypatch, honours_range, second_start):
    monkeypatch.setattr(time, "sleep", lambda _: None)  # between the tries of one run
    hub.cut_at, hub.honours_range = 300_000, honours_range
    with pytest.raises(Unavailable, match="goes on where it stopped"):
        download.download_model("a/b", tmp_path, "", None)
    assert not (tmp_path / WEIGHTS).exists()
    assert hub.starts[:2] == [0, second_start]
    hub.cut_at, hub.starts, reports = None, [], []
    download.download_model("a/b", tmp_path, "", lambda *report: reports.append(report))
    assert (tmp_path / WEIGHTS).read_bytes() == BYTES
    assert (hub.starts, reports[-1]) == ([second_start], (len(BYTES), len(BYTES)))


def test_a_download_that_stopped_after_its_last_byte_is_kept(hub, tmp_path):
    (tmp_path / f"{WEIGHTS}.part").write_bytes(BYTES)
    download.download_model("a/b", tmp_path, "", None)
    assert (tmp_path / WEIGHTS).read_bytes() == BYTES


def test_the_hub_gets_no_token_and_no_telemetry(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_toy")
    download.download_model("a/b", tmp_path, "", None)
    assert {(sent["Authorization"], sent["User-Agent"]) for sent in hub.headers} == {(None, "memory-system")}
    assert all(path.startswith("/a/b/resolve/") for path in hub.paths)


def test_a_socks_proxy_does_not_stop_a_download_from_loopback(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", hub.url.replace("http", "socks"))
    download.download_model("a/b", tmp_path, "", None)
    assert (tmp_path / WEIGHTS).exists()


def test_asking_whether_a_model_is_installed_loads_nothing_heavy(hub, memory, root):
    code = """if True:
        import sys
        from skill_lib import Memory
        from skill_lib.search import semantic
        assert not semantic.is_installed(Memory(sys.argv[1]).workspace)
        assert not {"hashlib", "numpy", "subprocess", "httpx2"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code, root], cwd=PACK, check=True)


def test_a_file_with_the_wrong_checksum_is_discarded(hub, tmp_path):
    with pytest.raises(Unavailable, match="checksum"):
        download.download_model(DEFAULT_MODEL, tmp_path, "", None)
    assert not list(tmp_path.glob(f"{PIECES}*"))


def test_the_mirror_setting_picks_the_hub(hub, tmp_path, monkeypatch):
    monkeypatch.delenv("HF_ENDPOINT")
    for name in download.HUBS:
        monkeypatch.setitem(download.HUBS, name, f"{hub.url}/mirror-{name}")
    download.download_model("a/b", tmp_path, "cn", None)
    assert hub.paths[-1] == f"/mirror-cn/a/b/resolve/main/{WEIGHTS}"


@pytest.mark.semantic
def test_the_stand_in_is_tried_when_the_hub_lacks_the_default(hub, root):
    hub.status = 404
    with pytest.raises(download.NotOnHub):
        Memory(root, "standard")
    assert [path.partition("/resolve")[0] for path in hub.paths] == [f"/{DEFAULT_MODEL}", f"/{STAND_IN}"]


@pytest.mark.semantic
def test_an_earlier_build_stays_in_use_while_the_hub_is_down(hub, memory, warnings):
    model = Model(DEFAULT_MODEL)
    model.place(1).mkdir(parents=True)
    (model.place(1) / SHAPE).write_text("{}")
    hub.status = 404
    memory.force_mode("standard")

    assert hub.paths and model.home == model.place(1)
    assert "earlier, slower build stays in use" in warnings[0]


@pytest.mark.semantic
def test_files_that_are_no_model_are_refused_and_not_kept(hub, memory, root, tmp_path):
    memory.workspace.config.update({"embedding.model": "a/b"})
    with pytest.raises(Unavailable, match="Cannot build the model a/b"):
        Memory(root, "standard")
    assert not list((tmp_path / "cache").rglob(WEIGHTS))


@pytest.mark.semantic
def test_without_the_model_a_search_answers_from_keywords_and_says_why(hub, memory, write, run):
    write("memory/a.md", "- green kettle\n")
    hub.status = 503
    forced = run("search", "kettle", "--mode", "standard")
    assert "green kettle" in forced.stdout and "HTTP 503" in forced.stderr

    hub.paths.clear()
    memory.workspace.config.update({"mode": "standard"})
    unforced = run("search", "kettle")
    assert "green kettle" in unforced.stdout and "not downloaded" in unforced.stderr
    assert hub.paths == []
