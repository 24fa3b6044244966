"""A tool call that failed and then worked in another form: keeping that, and finding it again."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from skill_lib.notes.entries import Entry, flatten
from skill_lib.notes.lessons import FROM_A_TOOL, Lesson
from skill_lib.search import Library
from skill_lib.store.host import ToolCall
from skill_lib.text.budget import clip
from skill_lib.text.secrets import redact

LOOK_BACK = 6  # calls; what works later than that is seldom the same attempt
_LESSONS_IN_A_TURN = 3
_LESSONS_SHOWN = 2
_PART_CHARS = 120
_READ_CHARS = 20_000
_OUTPUT_CHARS = 1_000  # in more, any few words are found
_KEPT_SHARE = 0.5  # of a failed call's words, in one that is another form of it
_SAME_ERROR_SHARE = 0.7
# A file or page that is not there teaches nothing, and looking at one mends nothing.
_ONLY_LOOKS = re.compile(
    r"(?:read|web_fetch|web_search|memory_\w+|process|ls|cat|head|tail|less|grep|rg|find|stat|file|wc|which|"
    r"type|test|echo|man|diff|pwd|command -v)(?:\s|$)|.*\s(?:--help|--version)\b"
)
_CHANGES_FILES = ("write", "edit", "apply_patch")  # after these, the change may be what helped
_CAUSE = re.compile(r"(?i)error|fail|fatal|denied|not found|no such|cannot|invalid|unknown|unrecogni|refused")
_HOSTS_REMARK = re.compile(r"\(?(?:no output|Command (?:exited with code \d+|not found))\)?|\d+")
_FOLDER_CHANGE = re.compile(r"\Acd \S+ *(?:&&|;) *")
_WORD = re.compile(r"[^\W_]+")
_JSON_KEY = re.compile(r'"\w+":')


def keep_lessons(
    library: Library, earlier: Sequence[ToolCall], calls: Sequence[ToolCall], when: datetime
) -> None:
    """`earlier` are the last turn's calls, since it may be the owner who names the form that works."""
    workspace, both = library.workspace, [*earlier, *calls]
    if not (any(call.error for call in both) and workspace.config["capture.enabled"]):
        return  # before every call's text is searched for secrets
    if not (found := list(_mended(both, len(earlier)))[:_LESSONS_IN_A_TURN]):
        return
    with workspace.change("lesson from a tool", quiet=True):
        for failed, worked in found:
            parts = {"failed": _command(failed), "error": _cause(failed), "worked": _command(worked)}
            shown = {name: clip(part, _PART_CHARS) for name, part in parts.items()}
            text = workspace.say("tools.lesson", tool=flatten(failed.tool), **shown)
            if shown["failed"] != shown["worked"] and not library.forgotten.covers(text, None):
                library.errors.add(Entry(text, when, "error", FROM_A_TOOL))


def lessons_for(library: Library, failed: ToolCall) -> list[Lesson]:
    """Those of the same call or the same error, newest first."""
    cause, command = _words(clip(_cause(failed), _PART_CHARS)), f"`{clip(_command(failed), _PART_CHARS)}`"
    output = _words(f"{_command(failed)} {failed.error[-_OUTPUT_CHARS:]}")

    def fits(lesson: Lesson) -> bool:
        own = _words(lesson.summary)
        has_cause = len(cause) > 1 and len(cause & own) >= _SAME_ERROR_SHARE * len(cause)
        # A person's words may be a part of the output.
        has_cause |= len(own) > 2 and len(own & output) >= _SAME_ERROR_SHARE * len(own)
        return has_cause or lesson.summary.partition("`")[2].startswith(command[1:])

    if _only_looks(failed):
        return []
    gone = library.corrections.superseded()
    lessons = (old for old in reversed(library.errors.entries()) if not gone.has(old.summary))
    with_a_fix = (old for old in lessons if old.fix or (old.is_open and old.source == FROM_A_TOOL))
    return list(filter(fits, with_a_fix))[:_LESSONS_SHOWN]


def _mended(calls: list[ToolCall], new_from: int) -> Iterator[tuple[ToolCall, ToolCall]]:
    """Each new success, with the first failure that it is another form of."""
    passing = {(call.tool, call.arguments) for call in calls if not call.error}
    failures: list[tuple[int, ToolCall]] = []
    for at, call in enumerate(calls):
        if call.tool in _CHANGES_FILES:
            failures = []
        elif _only_looks(call):
            continue
        elif call.error:
            # One that worked later just as it was had only met bad luck, or lacked another step.
            failures += [(at, call)] * bool(_cause(call) and (call.tool, call.arguments) not in passing)
        elif tries := [old for then, old in failures if at - then <= LOOK_BACK and _is_form_of(call, old)]:
            failures = [(then, old) for then, old in failures if old not in tries]
            if at >= new_from:
                yield tries[0], call


def _is_form_of(worked: ToolCall, failed: ToolCall) -> bool:
    words, text = _words(_JSON_KEY.sub("", _command(failed))), _command(worked).casefold()
    kept = sum(word in text for word in words)  # as a part too: "python" is in "python3"
    return worked.tool == failed.tool and kept >= _KEPT_SHARE * len(words)


def _only_looks(call: ToolCall) -> bool:
    return bool(_ONLY_LOOKS.match(call.tool) or _ONLY_LOOKS.match(_command(call)))


def _command(call: ToolCall) -> str:
    return _FOLDER_CHANGE.sub("", flatten(redact(call.arguments[:_READ_CHARS])))


def _cause(call: ToolCall) -> str:
    """The line of its output that best says what went wrong; empty if it says nothing."""
    lines = [flatten(line) for line in redact(call.error[-_READ_CHARS:]).splitlines()]
    lines = [line for line in lines if _WORD.search(line) and not _HOSTS_REMARK.fullmatch(line)]
    if any(line.startswith("Traceback") for line in lines):
        return lines[-1]
    return next(filter(_CAUSE.search, lines), lines[-1] if lines else "")


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
