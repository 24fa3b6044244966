"""The tools that an agent calls, as hooks/tools.json describes them. The caller vouches for the owner."""

import json
from collections.abc import Callable
from functools import cached_property, reduce
from typing import Any

from skill_lib.memory import Memory
from skill_lib.notes.tasks import card
from skill_lib.search.hits import LEAST_SCORE
from skill_lib.search.quoting import TAG
from skill_lib.store.errors import BadInput, named_os_errors
from skill_lib.store.phrase import Phrase
from skill_lib.store.places import PACK
from skill_lib.text.budget import clip, defanged, fence, whole_lines
from skill_lib.text.markdown import visible
from skill_lib.text.secrets import redact

_HITS = 8
_AGENDA_DAYS = 30
_LINE_CHARS = 200
_PREVIEW_CHARS = 4_000
_TYPES = {"string": str, "boolean": bool}


class Tools:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._say = memory, memory.workspace.say
        self._turn = 0
        self._previewed: dict[tuple[str, str], int] = {}  # what `forget` showed, and in which turn

    @cached_property
    def definitions(self) -> dict[str, dict[str, Any]]:
        return {tool["name"]: tool for tool in json.loads((PACK / "hooks" / "tools.json").read_bytes())}

    def call(self, name: str, arguments: object, turn: int) -> str:
        """What the model reads. `turn` differs once the owner has spoken again."""
        given, self._turn = self._checked(name, arguments), turn
        tool: Callable[..., str] = getattr(self, f"_{name.removeprefix('mem_')}")
        with named_os_errors():
            self._memory.catch_up()
            return tool(**given)

    def _checked(self, name: str, arguments: object) -> dict[str, Any]:
        if name not in self.definitions:
            raise BadInput(
                Phrase("{name!r:.60} is not a tool.", name=name),
                Phrase("Use one of {names}.", names=", ".join(self.definitions)),
            )
        schema = self.definitions[name]["parameters"]
        fields, required = schema["properties"], schema.get("required", ())
        # Some models fill every field, and leave those empty that they do not mean.
        items = arguments.items() if isinstance(arguments, dict) else ()
        given = {key: value for key, value in items if value not in ("", None)}
        for key, value in given.items():
            if key not in fields:
                raise BadInput(
                    Phrase("{name} takes no {key!r:.60}.", name=name, key=key),
                    Phrase("It takes {names}.", names=", ".join(fields)),
                )
            kind, choices = fields[key]["type"], fields[key].get("enum")
            if not isinstance(value, _TYPES[kind]) or (choices and value not in choices):
                fix = Phrase(
                    "Give a {kind} of {choices}." if choices else "Give a {kind}.", kind=kind, choices=choices
                )
                raise BadInput(Phrase("{key} cannot be {value!r:.60}.", key=key, value=value), fix)
        if missing := [key for key in required if key not in given]:
            names = reduce(lambda one, other: Phrase("{one} and {other}", one=one, other=other), missing)
            raise BadInput(
                Phrase("{name} lacks {names}.", name=name, names=names), "Call it again with that."
            )
        return given

    def _search(self, query: str = "", id: str = "") -> str:
        if id:
            hit, surroundings = self._memory.finder.detail(id)
            return self._quoted([f"[{hit.id}] {hit.source}:{hit.line}", surroundings])
        if not query:
            raise BadInput("It is not clear what to look for.", "Give a query, or a hit's id.")
        hits = self._memory.search(query, _HITS, min_score=LEAST_SCORE)
        lines = [f"[{hit.id}] {hit.source}: {hit.as_summary()['summary']}" for hit in hits]
        return self._quoted(lines) if lines else self._say("tools.no_hit")

    def _save(self, text: str, kind: str) -> str:
        saved = self._memory.observe(text, kind)
        told = self._say("cli.saved" if saved.added else "cli.repeat", path=saved.path)
        return told + defanged(self._memory.learnings.fix_for(saved))

    def _correct(self, id: str, text: str) -> str:
        return defanged(self._say("cli.corrected", **self._memory.correct(id, text)._asdict()))

    def _forget(self, id: str = "", match: str = "", confirm: bool = False) -> str:
        """Only the owner can say yes, so never in the turn of the preview."""
        executes = confirm and self._previewed.get((id, match), self._turn) != self._turn
        found = self._memory.forget(id or None, match=match or None, execute=executes)
        count, caveats = len(found.lines), found.caveats(self._memory.workspace.words)
        self._previewed.pop((id, match), None)
        if executes or not count:
            return " ".join(
                [self._say("cli.forget_done" if count else "cli.forget_nothing", count=count), *caveats]
            )
        self._previewed[id, match] = self._turn
        lines = [f"{line.path}: {clip(redact(line.text), _LINE_CHARS)}" for line in found.lines]
        shown = self._quoted(whole_lines(lines, _PREVIEW_CHARS))
        return "\n".join([shown, self._say("tools.forget_preview", count=count), *caveats])

    def _task(self, task: str = "", progress: str = "", next: str = "", done: bool = False) -> str:
        memory = self._memory
        if done:
            return self._say("cli.task_done", task=defanged(memory.handoffs.done(task or None).name))
        if task and (progress or next):
            written = memory.handoffs.write(progress or self._progress_of(task), task, next or None)
            return self._say("cli.task_saved", task=defanged(written.name))
        if task or progress or next:
            raise BadInput("A task needs its title and its news.", "Give task with progress, next or done.")
        tasks = [line for each in memory.handoffs.read() for line in card(each, memory.workspace.words)]
        tasks = list(filter(None, visible(tasks)))
        events = map(memory.events.told, memory.agenda(_AGENDA_DAYS))
        return self._quoted([*(tasks or [self._say("cli.no_task")]), *events])

    def _progress_of(self, name: str) -> str:
        known = self._memory.handoffs.written_as(name)
        return known.progress.text if known and known.progress else self._say("tools.not_begun")

    def _quoted(self, lines: list[str]) -> str:
        return fence(TAG, [self._say("recall.preface"), *map(redact, lines)])
