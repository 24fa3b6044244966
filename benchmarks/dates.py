"""How often the days that a chat message names are read rightly, and how long that takes.

python -m benchmarks.dates
"""

from __future__ import annotations

import time
from datetime import date
from pathlib import Path
from typing import NamedTuple

from skill_lib.text.terms import is_cjk
from skill_lib.text.times import times_in

Reading = tuple[date, date, str, str]  # first, last, clock, role


class Case(NamedTuple):
    group: str
    text: str
    said: date
    wanted: list[Reading]


def labelled() -> list[Case]:
    cases, group, said = [], "", date.min
    for line in (Path(__file__).parent / "data" / "dates.txt").read_text("utf-8").splitlines():
        if line.startswith("## "):
            group = line[3:]
        elif line.startswith("@ "):
            said = date.fromisoformat(line[2:])
        elif not line.startswith("#"):
            text, _, labels = line.partition(" => ")
            wanted = [_reading(label, said.year) for label in labels.split("; ") if label]
            cases.append(Case(f"{group}, {'zh' if is_cjk(text) else 'en'}", text, said, wanted))
    return cases


def _reading(label: str, year: int) -> Reading:
    span, *rest = label.split()
    days = [date.fromisoformat(day if len(day) == 10 else f"{year}-{day}") for day in span.split("/")]
    clock = next((word for word in rest if ":" in word), "")
    return days[0], days[-1], clock, next((word for word in rest if word.isalpha()), "on")


def read(case: Case) -> list[Reading]:
    return [(each.first, each.last, each.clock, each.role) for each in times_in(case.text, case.said)]


def _milliseconds(cases: list[Case]) -> float:
    start = time.process_time()
    for case in cases:
        read(case)
    return (time.process_time() - start) * 1000 / len(cases)


def main() -> None:
    cases = labelled()
    for group in dict.fromkeys(case.group for case in cases):
        results = [(case, read(case)) for case in cases if case.group == group]
        dated = [(found, case.wanted) for case, found in results if case.wanted]
        days = sum([each[:2] for each in found] == [each[:2] for each in wanted] for found, wanted in dated)
        whole = sum(found == wanted for found, wanted in dated)
        alarms = [bool(found) for case, found in results if not case.wanted]
        print(f"{group}: days right in {days} of {len(dated)}, clock and role too in {whole};", end=" ")
        print(f"false alarms in {sum(alarms)} of {len(alarms)}")
        for case, found in results:
            if found != case.wanted:
                print(f"  {case.text} =>", "; ".join(" ".join(map(str, each)) for each in found))
    for name, has_date in (("with", True), ("without", False)):
        chosen = [case for case in cases if bool(case.wanted) == has_date]
        print(f"{_milliseconds(chosen):.2f} ms a message {name} a date")


if __name__ == "__main__":
    main()
