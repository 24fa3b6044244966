"""What a user would have without us. Each baseline takes a workspace and yields `search(query) -> texts`."""

from __future__ import annotations

import json
import os
import re
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from pathlib import Path

from scripts import host_tools
from skill_lib.store.errors import Unavailable
from skill_lib.text.terms import STOP_WORDS

Search = Callable[[str], list[str]]

HITS = 100
CHROMA_DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
OFFLINE = {"OPENCLAW_OFFLINE": "1", "OPENCLAW_NO_AUTO_UPDATE": "1", "DO_NOT_TRACK": "1"}


@contextmanager
def plain_bm25(root: Path) -> Iterator[Search]:
    """SQLite's own BM25 over lines, with stemming and without stop words. It cannot segment Chinese."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE lines USING fts5(line, tokenize='porter unicode61')")
        for text in _notes(root).values():
            db.executemany("INSERT INTO lines VALUES (?)", zip(_lines(text)))

        def search(query: str) -> list[str]:
            words = [f'"{word}"' for word in re.findall(r"\w+", query.lower()) if word not in STOP_WORDS]
            sql = "SELECT line FROM lines WHERE lines MATCH ? ORDER BY rank LIMIT ?"
            return [line for (line,) in db.execute(sql, (" OR ".join(words) or '""', HITS))]

        yield search


@contextmanager
def plain_chroma(root: Path) -> Iterator[Search]:
    """Each line is a document, and Chroma keeps its defaults.

    The weights of its default model come from the hub and run on our runtime, which a test holds to the
    original's vectors: Chroma's own copy is on a host that mirrors do not serve.
    """
    import chromadb

    from skill_lib.search.semantic.embedders import LocalEmbedder
    from skill_lib.search.semantic.model_setup import install
    from skill_lib.search.semantic.models import Model

    install(Model(CHROMA_DEFAULT_MODEL))
    embed = LocalEmbedder(Model(CHROMA_DEFAULT_MODEL)).embed
    lines = [line for text in _notes(root).values() for line in _lines(text)]
    client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection("lines", embedding_function=None)
    try:
        for start in range(0, len(lines), 1000):
            batch = lines[start : start + 1000]
            collection.add([str(start + n) for n in range(len(batch))], embed(batch), documents=batch)
        yield lambda query: collection.query(embed([query]), n_results=HITS)["documents"][0]
    finally:
        client.delete_collection("lines")


@contextmanager
def openclaw(root: Path, *, decay: bool) -> Iterator[Search]:
    """The host's own search as it works with no API key: keywords, in its default settings.

    It has no switch for recency decay, but spares a note whose name is not a date.
    """
    try:
        tools = host_tools.ensure()
    except host_tools.Unavailable as error:
        raise Unavailable("OpenClaw cannot be installed.", str(error)) from error
    with tempfile.TemporaryDirectory() as home:
        for name, text in _notes(root).items():
            copy = Path(home, "workspace", name if decay else re.sub(r"(\d{4})-(\d\d)-", r"\1_\2_", name))
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text.encode())
        script = Path(__file__).with_name("openclaw_search.mjs")
        command = [tools.node, script, tools.modules, Path(home, "workspace"), str(HITS)]
        env = {**OFFLINE, "HOME": home, "OPENCLAW_STATE_DIR": os.path.join(home, "state"), "PATH": tools.path}
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env, cwd=home, encoding="utf-8") as host:

            def answer() -> list[str]:
                for line in host.stdout:
                    if line.startswith('{"hits":'):  # the rest is the host's log
                        return json.loads(line)["hits"]
                raise Unavailable("OpenClaw's search ended.", "Its own message is above.")

            def search(query: str) -> list[str]:
                print(json.dumps(query), file=host.stdin, flush=True)
                return answer()

            answer()  # it has indexed the notes
            yield search


def _notes(root: Path) -> dict[str, str]:
    names = (path.relative_to(root).as_posix() for path in sorted(root.rglob("*.md")))
    return {
        name: (root / name).read_text("utf-8-sig") for name in names if not name.startswith(".memory-system")
    }


def _lines(text: str) -> list[str]:
    return [bare for line in text.splitlines() if (bare := line.strip().removeprefix("- "))]


BASELINES: dict[str, Callable[[Path], AbstractContextManager[Search]]] = {
    "plain BM25": plain_bm25,
    "plain Chroma": plain_chroma,
    "OpenClaw": partial(openclaw, decay=True),
    "OpenClaw, no decay": partial(openclaw, decay=False),
}
