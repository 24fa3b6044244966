"""How long each view of the page takes over HTTP on the heavy workspace, with weeks of chat in it too.

python -m benchmarks.page [--mode standard]
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
import threading
import urllib.request
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

from benchmarks import labelled, timing, workspaces
from skill_lib import Memory
from skill_lib.page.server import Server

LIVES = Path(__file__).parent / "data" / "lives"


def add_chat(memory: Memory) -> None:
    """Two lives' messages, the last of them today."""
    events = [
        e for name in ("test-en-a", "test-zh-a") for e in labelled.read(LIVES / f"{name}.txt")["events"]
    ]
    said = sorted((event for event in events if "say" in event), key=lambda event: event["at"])
    shift = timedelta((datetime.now() - datetime.fromisoformat(said[-1]["at"])).days)
    for event in said:
        memory.after_turn(event["say"], event["reply"], when=datetime.fromisoformat(event["at"]) + shift)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=["edge", "standard"], default="edge")
    mode, questions = parser.parse_args().mode, workspaces.questions(20)
    views = {
        "known": [{}] * 20,
        "search": [{"q": question[: 2 + at]} for at, question in enumerate(questions)],
        "changes": [{}] * 20,
        "preview": [{"message": question} for question in questions],
        "health": [{}] * 20,
    }
    with tempfile.TemporaryDirectory() as folder:
        workspaces.generate(Path(folder), "heavy")
        with Memory(folder, mode, on_warning=lambda _: None) as memory:
            memory.init("Lin", "en")
            add_chat(memory)
            memory.index()
        with Memory(folder, mode, on_warning=lambda _: None) as memory, Server(memory) as server:
            start = timing.seconds(server.warm_up)
            threading.Thread(target=server.serve_forever, daemon=True).start()

            def load(view: str, query: dict[str, str]) -> float:
                address = f"{server.address.replace('/?', f'/{view}?')}&{urlencode(query)}"
                return timing.seconds(lambda: urllib.request.urlopen(address).read())

            times = {view: [load(view, query) for query in queries] for view, queries in views.items()}
            server.shutdown()
    bare = timing.unit()
    rows = [
        (view, *(timing.with_ratio(figure, bare) for figure in (statistics.median(each), max(each))))
        for view, each in times.items()
    ]
    timing.print_table(["View", "Median", "Slowest of 20"], rows)
    print(f"\nGetting ready, once: {timing.with_ratio(start, bare)}")


if __name__ == "__main__":
    main()
