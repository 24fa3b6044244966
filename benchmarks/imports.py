"""`import`: what the model is given when old chat is imported late, then its time and memory at two sizes.

python -m benchmarks.imports [--mode standard] [--megabytes 500]
"""

from __future__ import annotations

import argparse
import json
import random
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks import labelled, lives, timing
from benchmarks.prose import Prose
from skill_lib import Memory

LIVES = Path(__file__).parent / "data" / "lives"
YEARS_3 = 3 * 365 * 86_400
TURNS, REPLY_LINES = 6, 25


def given_after(imported: float, mode: str) -> tuple[float, ...]:
    """That first share of each test life is imported after the rest is lived, and before its last probes."""
    found = defaultdict(list)
    for life in map(labelled.read, sorted(LIVES.glob("test-*"))):
        last_probe = max(at for at, event in enumerate(life["events"]) if "ask" in event)
        events = life["events"][: last_probe + 1]
        turns = [event for event in events if "say" in event]
        old, end = turns[: round(imported * len(turns))], events.index(turns[-1])
        with lives.owner_of(life, mode) as owner:
            for event in turns[len(old) :]:
                owner.reach(event)
                owner.say(event)
            owner.reach(events[end + 1])
            export = owner.memory.workspace.root / "conversations.json"
            export.write_text(json.dumps([as_claude_chat(owner, event) for event in old]), "utf-8")
            owner.memory.import_chats(export)
            for probe in events[end + 1 :]:
                owner.reach(probe)
                for name, _, is_there in lives.checks(probe, *owner.ask(probe)):
                    found[name].append(100.0 * is_there)
    return tuple(statistics.mean(found[name]) for name in ("knows", "stale", "junk"))


def as_claude_chat(owner: lives.Owner, event: dict[str, str]) -> dict[str, object]:
    turn = {"human": event["say"], "assistant": event["reply"]}
    messages = [{"sender": sender, "text": text} for sender, text in turn.items()]
    return {"created_at": owner.time_of(event).isoformat(), "chat_messages": messages}


def write_export(file: Path, megabytes: int) -> int:
    """Our lives' messages among generated questions, with long replies. Returns how many the owner sent."""
    events = (event for path in sorted(LIVES.glob("*.txt")) for event in labelled.read(path)["events"])
    said = [event["say"] for event in events if "say" in event]
    prose, dice, count = Prose(0), random.Random(0), 0
    lines = [prose.line(lang) for lang in ("en", "zh") for _ in range(2_000)]
    with file.open("w", encoding="utf-8") as out:
        while out.tell() < megabytes * 10**6:
            began, mapping, parent = time.time() - dice.random() * YEARS_3 - 86_400, {}, None
            for at in range(2 * TURNS):
                asked = (
                    dice.choice(said) if dice.random() < 0.2 else prose.question(dice.choice(("en", "zh")))
                )
                message = {
                    "author": {"role": "assistant" if at % 2 else "user", "name": None, "metadata": {}},
                    "create_time": began + 60 * at,
                    "content": {
                        "content_type": "text",
                        "parts": ["\n".join(dice.sample(lines, REPLY_LINES)) if at % 2 else asked],
                    },
                    "metadata": {
                        "citations": [{"url": "https://example.com/", "text": asked}] * 8 * (at % 2)
                    },
                    "recipient": "all",
                }
                mapping[f"{count}-{at}"], parent = {"message": message, "parent": parent}, f"{count}-{at}"
            chat = {"id": str(count), "create_time": began, "mapping": mapping, "current_node": parent}
            out.write(("," if count else "[") + json.dumps(chat))
            count += 1
        out.write("]")
    return count * TURNS


def measure(megabytes: int) -> tuple[int, int, float, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        export, root = Path(folder, "conversations.json"), Path(folder, "workspace")
        messages, peaks = write_export(export, megabytes), []
        with Memory(root) as memory:
            memory.init("Lin", "en")
        command = [sys.executable, "scripts/mem.py", "--workspace", str(root), "import", str(export)]
        first, again = (
            timing.seconds(lambda: peaks.append(timing.peak_megabytes(command))) for _ in range(2)
        )
        return megabytes, messages, first, again, max(peaks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--mode", choices=["edge", "standard"], default="edge")
    options = parser.parse_args()
    rows = [(f"{share:.0%}", *given_after(share, options.mode)) for share in (0, 0.5, 1)]
    timing.print_table(["Imported", "Knows", "Stale", "Junk"], rows)
    print(flush=True)
    small, large = measure(options.megabytes // 10), measure(options.megabytes)
    timing.print_table(["Export (MB)", "Messages", "Import (s)", "Again (s)", "Peak (MB)"], [small, large])
    print(f"\nTen times the export takes {large[2] / small[2]:.1f} times as long.")


if __name__ == "__main__":
    main()
