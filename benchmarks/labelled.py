"""Reads the labelled lives and messages of benchmarks/data/, whose README gives the format.

python -m benchmarks.labelled FILE...    checks them, and counts their labels
"""

import re
import sys
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from skill_lib.text.learned import statements

DATA = Path(__file__).parent / "data"
KINDS = statements.KINDS[1:]
TOPICS = statements.TOPICS
PROBES = ["fact", "answer", "changed", "implicit", "task", "due", "period", "followup", "last", "quiet"]
_SPAN = re.compile(r"\{(\w+)(!?) (\w+)\.([^\s|{}]+)\|([^{}]+)\}")
_TURN = timedelta(minutes=2)


class Span(NamedTuple):
    start: int
    end: int
    kind: str
    changes: bool
    topic: str
    subject: str


def unmarked(line):
    """A message as it was typed, and its statements."""
    text, spans, at = "", [], 0
    for match in _SPAN.finditer(line):
        kind, changes, topic, subject, words = match.groups()
        if kind not in KINDS or topic not in TOPICS:
            raise ValueError(f"no such kind or topic: {kind} {topic}")
        text += line[at : match.start()]
        spans.append(Span(len(text), len(text + words), kind, bool(changes), topic, subject))
        text, at = text + words, match.end()
    text += line[at:]
    if re.search(rf"\{{(?:{'|'.join(KINDS)})\b", text):
        raise ValueError("a statement's marks are broken")
    return text, spans


def read(path):
    """A life as benchmarks.lives replays it. A turn also has its `spans`, and the reply `before`."""
    life, now, session, before = {"id": path.stem, "events": []}, datetime(2026, 1, 1), 0, ""
    events, faults = life["events"], []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        mark, text = line[:1], line[2:].strip().replace("\\n", "\n")
        stamp = {"at": f"{now:%Y-%m-%dT%H:%M}", "session": f"s{session}"}
        try:
            if mark == "#":
                life |= zip(("lang", "timezone", "name"), _parts(text, "|"), strict=False)
            elif mark == "@":
                if datetime.fromisoformat(text) < now and session:
                    raise ValueError("time runs backwards")
                now, session, before = datetime.fromisoformat(text), session + 1, ""
            elif mark == ">":
                say, spans = unmarked(text)
                events.append(stamp | {"say": say, "reply": "", "spans": spans, "before": before})
                now, before = now + _TURN, ""
            elif mark == "<":
                before = text
                if session:
                    events[-1]["reply"] = text
            elif mark == "?":
                events.append(stamp | _probe(text, events))
            elif line.strip():
                raise ValueError("a line starts with #, @, >, < or ?")
        except ValueError as error:
            faults.append(f"{path}:{number}: {error}")
    if faults:
        raise ValueError("\n".join(faults))
    return life


def _probe(text, earlier):
    kind, ask, wanted, stale, unwanted = [*map(str.strip, text.split("|")), "", "", ""][:5]
    changes = [[_parts(side, " / ") for side in change.split("=>")] for change in _parts(stale, ";")]
    probe = {
        "kind": kind,
        "ask": ask,
        "wanted": [_parts(fact, " / ") for fact in _parts(wanted, ";")],
        "stale": [{"old": old, "new": new} for old, new in changes],
        "unwanted": _parts(unwanted, ";"),
    }
    if kind not in PROBES or bool(wanted) == (kind == "quiet"):
        raise ValueError("a probe has a known kind, and wants something unless it is quiet")
    said = "\n".join(f"{event['say']}\n{event['reply']}" for event in earlier if "say" in event).casefold()
    for strings in (*probe["wanted"], *(side for change in changes for side in change), probe["unwanted"]):
        if missing := [string for string in strings if string.casefold() not in said]:
            raise ValueError(f"not in an earlier line: {missing}")
    return probe


def _parts(text, separator):
    return [part.strip() for part in text.split(separator) if part.strip()]


def main():
    for name in sys.argv[1:]:
        try:
            events = read(Path(name))["events"]
        except ValueError as error:
            print(error)
            continue
        kinds = Counter(span.kind + "!" * span.changes for event in events for span in event.get("spans", ()))
        probes = Counter(event["kind"] for event in events if "ask" in event)
        print(name, f"{len(events) - probes.total()} turns", dict(kinds), dict(probes))


if __name__ == "__main__":
    main()
