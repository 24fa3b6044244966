"""Replays weeks of someone's chat, and scores what the model is given whenever a probe is asked.

    python -m benchmarks.lives [--mode standard] [--misses] [LIFE...]

A life is a file like those in data/lives/, or JSON in the shape that `benchmarks.labelled.read` returns. By
default it replays our test lives, which no model has learned. data/README.md explains the measures.
"""

import argparse
import json
import statistics
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from benchmarks import labelled
from benchmarks.timing import print_table
from skill_lib import Memory
from skill_lib.search.quoting import OPEN
from skill_lib.text.terms import squash


class Owner:
    """A workspace, and the clock of the life that is lived in it."""

    def __init__(self, folder, life, mode, after_conversation):
        self.after_conversation = after_conversation
        self.zone, self.session = ZoneInfo(life["timezone"]), None
        self.now = self.time_of(life["events"][0])
        self.memory = Memory(folder, mode=mode, clock=lambda: self.now)
        self.memory.init(life["name"], life["lang"])
        self.memory.workspace.config.update({"timezone": life["timezone"], "mode": mode})

    def time_of(self, event):
        return datetime.fromisoformat(event["at"]).replace(tzinfo=self.zone)

    def reach(self, event):
        """What the host and the nightly job do until then."""
        if self.session and self.session != event["session"]:
            self.memory.end_session(self.session)
            self.after_conversation(self)
            self.session = None
        yesterday, self.now = self.now.date(), self.time_of(event)
        if self.now.date() > yesterday:
            self.memory.checkpoint()

    def say(self, event):
        self.session = event["session"]
        self.memory.before_turn(event["say"], session=self.session)
        self.memory.after_turn(event["say"], event["reply"], session=self.session)

    def ask(self, event):
        """The text that stands in every prompt, and the text beside this one."""
        self.memory.index()
        given = self.memory.preview(event["ask"], session=event["session"])
        return self.memory.workspace.read("MEMORY.md") + given.system, given.beside


@contextmanager
def owner_of(life, mode, after_conversation=id):
    with (
        tempfile.TemporaryDirectory() as folder,
        (owner := Owner(folder, life, mode, after_conversation)).memory,
    ):
        yield owner


def load(path):
    return json.loads(path.read_text("utf-8-sig")) if path.suffix == ".json" else labelled.read(path)


def checks(probe, standing, beside):
    """Each measure, with what it looked for and whether it found that."""

    def has(text, alternatives):
        return any(squash(each) in squash(text) for each in alternatives)

    for fact in probe.get("wanted", ()):
        yield "knows", fact, has(standing + beside, fact)
    for change in probe.get("stale", ()):
        lines = [line for line in standing.splitlines() if has(line, change["old"])]
        places = lines + [standing + beside] * has(beside, change["old"])
        yield "stale", change["old"], not all(has(place, change["new"]) for place in places)
    for trivia in probe.get("unwanted", ()):
        yield "junk", trivia, has(standing, [trivia])
    if probe["kind"] == "quiet":
        yield "quiet", "", OPEN not in beside


def figures(life, mode, after_conversation=id, *, misses=False):
    """Pairs of a measure and its value at one probe."""
    with owner_of(life, mode, after_conversation) as owner:
        for event in life["events"]:
            owner.reach(event)
            if "say" in event:
                owner.say(event)
                continue
            standing, beside = owner.ask(event)
            done = list(checks(event, standing, beside))
            for name in {name for name, _, _ in done}:
                share = 100 * statistics.mean(found for its, _, found in done if its == name)
                yield name, share
                if name == "knows":
                    yield f"knows: {event['kind']}", share
            yield "characters", len(standing + beside)
            wrong = [(name, what) for name, what, found in done if found == (name in ("stale", "junk"))]
            if misses and wrong:
                print(f"\n# {life['id']} {event['at']} {event['ask']}\n{wrong}\n{standing}\n{beside}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lives", nargs="*", type=Path, default=sorted(labelled.DATA.glob("lives/test-*")))
    parser.add_argument("--mode", choices=("edge", "standard"), default="edge")
    parser.add_argument("--misses", action="store_true", help="print what was given where it fell short")
    options, values = parser.parse_args(), defaultdict(list)
    for path in options.lives:
        for name, value in figures(load(path), options.mode, misses=options.misses):
            values[name].append(value)
    rows = [(name, len(own), float(statistics.mean(own))) for name, own in sorted(values.items())]
    print_table(("Measure", "Probes", options.mode), rows)


if __name__ == "__main__":
    main()
