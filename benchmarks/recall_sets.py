"""A recall set: workspaces with questions, and how an answer to one is scored.

{"corpora": [{"id", "files": {path: text}, "questions": [{"query", "kind", "evidence": [[path, line]]}],
              "unanswerable": [prompt], "near": [prompt]}]}
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from benchmarks import workspaces
from skill_lib.store.errors import BadInput

BUDGET = 2000  # characters: what a prompt pays, and it keeps large chunks from winning by size
_BULLET = re.compile(r"^\s*[-*+]\s+")
_FILLER_LINES = 2000
_LAST_FILLER_DAY = date(2020, 12, 31)


class Question(NamedTuple):
    query: str
    kind: str
    evidence: list[str]  # the lines that answer it

    def share_in(self, text: str) -> float:
        """The share of its evidence lines that stand whole in the text, white space aside."""
        bare = "".join(text.split())
        return sum("".join(line.split()) in bare for line in self.evidence) / len(self.evidence)

    def score(self, hits: Iterable[str]) -> float:
        return self.share_in(" ".join(" ".join(hits).split())[:BUDGET])


class Corpus(NamedTuple):
    name: str
    files: dict[str, str]
    questions: list[Question]
    unanswerable: list[str]
    near: Sequence[str] = ()  # prompts that name a subject of the notes, and ask what those do not say
    filler_lines: int = 0
    model: str = ""  # to embed it with

    def write(self, root: Path) -> None:
        workspaces.generate_lines(root, self.filler_lines, _LAST_FILLER_DAY)
        for name, text in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())

    def buried(self, others: Sequence[Corpus]) -> Corpus:
        """The same questions, in a workspace that also holds the others' notes and invented filler."""
        foreign = {
            f"memory/{other.name}/{name.lstrip('.')}": text
            for other in others
            if other.name != self.name
            for name, text in other.files.items()
        }
        return self._replace(files=foreign | self.files, filler_lines=_FILLER_LINES)

    def beginnings(self) -> list[Corpus]:
        """A few workspaces of two notes each, as a new owner's is, with the questions that those answer."""
        asked = {line for question in self.questions for line in question.evidence}
        paths = [path for path, text in self.files.items() if any(line in text for line in asked)]
        small = [
            {path: self.files[path] for path in paths[at : at + 2]} for at in range(1, len(paths), 8)[:3]
        ]
        return [
            self._replace(
                files=files,
                questions=[each for each in self.questions if each.share_in("".join(files.values())) == 1],
                unanswerable=self.unanswerable[at::3],
            )
            for at, files in enumerate(small)
        ]


def load(path: Path) -> list[Corpus]:
    try:
        return [_corpus(corpus) for corpus in json.loads(path.read_text("utf-8-sig"))["corpora"]]
    except (OSError, ValueError, LookupError, TypeError) as error:
        fix = "benchmarks/recall_sets.py gives the format."
        raise BadInput(f"{path} is not a recall set ({type(error).__name__}: {error}).", fix) from error


def _corpus(given: dict) -> Corpus:
    def line(path: str, number: int) -> str:
        return _BULLET.sub("", given["files"][path].split("\n")[number - 1])

    questions = [
        Question(item["query"], item["kind"], [line(*place) for place in item["evidence"]])
        for item in given["questions"]
    ]
    return Corpus(
        given["id"], given["files"], questions, given.get("unanswerable", []), given.get("near", ())
    )
