"""What a turn costs, and how large the brief is, as one life grows long.

    python -m benchmarks.growth [--mode standard] [--turns 20000] [LIFE...]

The turns of the lives (by default ours) are put end to end, 30 a day, and begin again when they run out. Most
are taken in as old chats are, a day at a time; the last 300 before each row go through the turn API, timed.
"""

import argparse
import statistics
import time
from datetime import datetime, timedelta
from itertools import cycle, groupby, islice
from pathlib import Path

from benchmarks import labelled
from benchmarks.lives import load, owner_of
from benchmarks.timing import p95, print_table, seconds, unit
from skill_lib.capture.facts import take_turns
from skill_lib.store.host import Turn

_A_DAY, _A_SESSION, _TIMED, _FIRST_ROW = 30, 10, 300, 1_000


def long_life(lives, count):
    turns = cycle(event for life in lives for event in life["events"] if "say" in event)
    events = []
    for number, turn in enumerate(islice(turns, count)):
        day, nth = divmod(number, _A_DAY)
        at = datetime(2025, 1, 1, 9) + timedelta(day, hours=4 * (nth // _A_SESSION), minutes=2 * nth)
        events.append(turn | {"at": at.isoformat(), "session": f"s{number // _A_SESSION}"})
    return lives[0] | {"events": events}


def take_in(owner, events):
    for _, day in groupby(events, lambda event: event["at"][:10]):
        turns = [Turn(event["say"], owner.time_of(event), reply=event["reply"]) for event in day]
        owner.now = turns[-1].when
        take_turns(owner.memory, turns, owner.memory.finder.embedder)
    owner.memory.index()


def timed(owner, events):
    """Seconds before each reply, and seconds of CPU after it, for which it indexes as the worker does."""
    memory, waits, work = owner.memory, [], []
    for event in events:
        owner.reach(event)
        owner.session = session = event["session"]
        waits.append(seconds(lambda: memory.before_turn(event["say"], session=session)))  # noqa: B023
        start = time.process_time()
        memory.after_turn(event["say"], event["reply"], session=session)
        memory.index()
        work.append(time.process_time() - start)
    return waits, work


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("lives", nargs="*", type=Path, default=sorted(labelled.DATA.glob("lives/*.txt")))
    parser.add_argument("--mode", choices=("edge", "standard"), default="edge")
    parser.add_argument("--turns", type=int, default=20_000)
    options, rows, done = parser.parse_args(), [], 0
    life = long_life(list(map(load, options.lives)), options.turns)
    with owner_of(life, options.mode) as owner:
        for end in sorted({min(_FIRST_ROW, options.turns), options.turns}):
            start = max(end - _TIMED, done)
            take_in(owner, life["events"][done:start])
            waits, work = timed(owner, life["events"][start:end])
            memory, bare, done = owner.memory, unit(), end
            costs = (statistics.median(waits), p95(waits), statistics.mean(work))
            sizes = (len(memory.facts()), len(memory.handoffs.tasks()), len(memory.brief()))
            rows.append((end, *sizes, *(f"{1000 * cost:.0f} ms ({cost / bare:.1f}×)" for cost in costs)))
    print_table(("Turns", "Facts", "Tasks", "Brief", "Before a reply", "p95", "CPU after it"), rows)


if __name__ == "__main__":
    main()
