"""The labelled files, and the folds that they are held out in."""

from functools import cache
from typing import NamedTuple
from zlib import crc32

from benchmarks.labelled import DATA, read

FOLDS = 3
_RUN = 12  # lines in a row that share a fold, since neighbours are often variants of each other
# The messages of data/capture/ are labelled by tag, which leaves their kind open.
KINDS_OF_TAG = {
    "none": ("none", "detail", "todo", "step", "done", "event"),
    "preference": ("like", "health", "self", "rule"),
    "instruction": ("rule",),
    "decision": ("decided",),
    "error": ("error",),
    "learning": ("learned",),
    "entity": ("who", "self", "health"),
    "feature": ("wish",),
}


class Tagged(NamedTuple):
    text: str
    before: str
    tag: str
    fold: int


def fold_of(name):
    """Without its language: some files of one number say alike things, and must be held out together."""
    return crc32(name[3:].encode()) % FOLDS


@cache
def lives(pattern="[!t]*"):
    """By default, all but the test lives."""
    return [read(path) for path in sorted(DATA.glob(f"lives/{pattern}.txt"))]


@cache
def turns():
    """Each labelled turn, with its fold."""
    files = [*lives(), *map(read, sorted(DATA.glob("messages/*.txt")))]
    return [(event, fold_of(file["id"])) for file in files for event in file["events"] if "say" in event]


def tagged():
    r"""A file has `## tag` headings, then lines of `message` or `before >> message`; `\n` is a line break."""
    examples = []
    for path in sorted(DATA.glob("capture/*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("## "):
                tag = line[3:]
            else:
                before, _, text = line.replace("\\n", "\n").rpartition(" >> ")
                examples.append(Tagged(text, before, tag, int(path.stem[-1]) % FOLDS))
    return examples


def rows(folder):
    """The fold and the fields of each line in pairs/ or prompts/."""
    return [
        (at // _RUN % FOLDS, *map(str.strip, line.split("|")))
        for path in sorted(DATA.glob(f"{folder}/*.txt"))
        for at, line in enumerate(path.read_text("utf-8").split("\n"))
        if "|" in line and line[0] != "#"
    ]
