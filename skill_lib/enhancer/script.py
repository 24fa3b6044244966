"""The command line of the two scripts. Not click, which the edge script may not have."""

import sys
from collections.abc import Iterator
from getopt import GetoptError, getopt
from pathlib import Path

from skill_lib.bootstrap import print_utf8
from skill_lib.enhancer.api import MemoryEnhancer
from skill_lib.openclaw.language import words_for
from skill_lib.store.errors import MemorySystemError, named_os_errors
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import read_text_file

USAGE = """\
Usage: {script} [--workspace DIR] ACTION...

  --load           Index the notes.
  --add TEXT       Save a memory.
  --extract FILE   Save the facts, and the Q: and A: pairs, of a chat.
  --search QUERY   Print the five best memories.
  --export         Write every memory to one file.
  --stats          Count the memories.

Example: python3 {script} --search "backup time"
"""
_FLAGS = ["load", "add=", "extract=", "search=", "export", "stats", "workspace=", "help"]


def main(kind: type[MemoryEnhancer]) -> int:
    print_utf8()
    usage = Phrase(USAGE, script=Path(sys.argv[0]).name)
    try:
        options = _options(sys.argv[1:])
    except GetoptError as error:
        wrong = Phrase("{usage}\nError: {error}.", usage=usage, error=_complaint(error))
        print(words_for().translate(wrong), file=sys.stderr)
        return 2
    workspace = dict(options).get("--workspace")
    actions = [option for option in options if option[0] != "--workspace"]
    if not actions or {"-h", "--help"} & dict(actions).keys():
        print(words_for().translate(usage), end="")
        return 0
    try:
        with named_os_errors():
            enhancer = kind(workspace)
            for flag, value in actions:
                print("\n".join(_run(enhancer, flag, value)))
    except MemorySystemError as error:
        print(words_for().error_line(error), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 1
    return 0


def _options(arguments: list[str]) -> list[tuple[str, str]]:
    options, rest = getopt(arguments, "h", _FLAGS)  # argparse would cost a search a tenth of its time
    if rest:
        raise GetoptError(
            Phrase("unexpected argument {word!r}; put a text of several words in quotes", word=rest[0])
        )
    for flag, value in options:
        if f"{flag[2:]}=" in _FLAGS and not value.strip():
            raise GetoptError(Phrase("the value of {flag} is empty", flag=flag))
    return options


def _complaint(error: GetoptError) -> str:
    """getopt's own all read "option --x ..."."""
    if not error.opt:
        return error.msg
    _, flag, what = error.msg.split(" ", 2)
    return Phrase("option {flag} {what}", flag=flag, what=Phrase(what))


def _run(enhancer: MemoryEnhancer, flag: str, value: str) -> Iterator[str]:
    say = enhancer.memory.workspace.say
    if flag == "--load":
        yield say("enhancer.loaded", count=enhancer.load_openclaw_memory())
    elif flag == "--add":
        yield say("enhancer.added", id=enhancer.add_memory(value))
    elif flag == "--extract":
        ids = enhancer.extract_from_chat(read_text_file(Path(value)), Path(value).name)
        yield from (say("enhancer.extracted", count=len(ids)), *ids)
    elif flag == "--export":
        yield say("enhancer.exported", path=enhancer.export_memories())
    elif flag == "--stats":
        for name, figure in enhancer.get_stats().items():
            yield f"{name}: {figure}"
    elif records := enhancer.search_memory(value):
        for rank, record in enumerate(records, 1):
            yield f"{rank}. [{record['similarity']:.3f}] {record['content']}"
            yield f"   {record['source']}  {record['type']}  {record['id']}"
    else:
        yield say("enhancer.nothing")
