"""Prints the public surface of whichever `skill_lib` is importable, as JSON.

    PYTHONPATH=CHECKOUT python tests/release/surface.py > tests/release/COMMIT.json

A later release may add keys to any object here, and items to any list. All else must stay as it is.
This takes over its process's environment, so the tests run it as a script.
"""

import inspect
import json
import os
import runpy
import shlex
import sys
import tempfile
import time
from collections import defaultdict
from datetime import date, timedelta
from pathlib import Path

import click
from click.testing import CliRunner

from skill_lib import Hit, Memory, MemorySystemError
from skill_lib.cli import cli

SCRIPTS = Path(sys.modules["skill_lib"].__file__).parents[1] / "scripts"
ALIASES = ["capture"]  # no listing has them
NUMBERS = [-1, 0, 1, 1000, 3660, 100_000, 10**9]  # a range is described by which of these it takes
KEYED_BY_DATA = {"$.types", "$.tags", "$.sources", "$.skipped"}
OPAQUE = {"$.fields", "$[].steps"}  # of a lesson and of a change: how they are stored
CHAT = "User: Remember that my locker code word is heron\nAssistant: Noted.\n"
EXPORT = [
    {"created_at": f"{date.today()}T00:30", "chat_messages": [{"sender": "human", "text": text}]}
    for text in ("I'm allergic to penicillin", "I have a dentist appointment next Friday at 3pm")
]


# Commands


def commands(command=cli, name=""):
    context = click.Context(command, **command.context_settings)
    arguments = [p for p in command.params if isinstance(p, click.Argument)]
    options = [p for p in (command.params if name else command.get_params(context)) if p not in arguments]
    parameters = {f"argument {n}": parameter(p) for n, p in enumerate(arguments, 1)}
    parameters |= {max(p.opts, key=len): {"flags": sorted(p.opts), **parameter(p)} for p in options}
    found = {name or "openclaw-mem": parameters}
    if isinstance(command, click.Group):
        for word in [*command.list_commands(context), *([] if name else ALIASES)]:
            if child := command.get_command(context, word):
                found |= commands(child, f"{name} {word}".strip())
    return found


def parameter(given):
    kind, default = given.type, given.to_info_dict()["default"]
    if getattr(given, "is_flag", False):
        return {"type": "flag", "default": bool(default), "required": given.required}
    found = {"type": kind.name, "default": repr(default), "required": given.required}
    found["repeats"] = given.multiple or given.nargs != 1
    if isinstance(kind, click.Choice):
        tried = [*kind.choices, *map(str.upper, kind.choices)]
        found["takes"] = sorted(word for word in tried if converted(given, word))
    elif isinstance(kind, click.IntRange | click.FloatRange):
        found["takes"] = [number for number in NUMBERS if converted(given, str(number)) is not None]
    elif converted(given, "-") == "piped":
        found["reads stdin"] = True
    return found


def converted(given, word):
    with CliRunner().isolation(input="piped"):
        try:
            return given.type.convert(word, given, None)
        except click.BadParameter:
            return None


# JSON


def shape(values):
    """Each key path with its type. A list or object that is always empty is marked, as it pins nothing."""
    types, filled = defaultdict(set), set()

    def visit(item, path):
        kind = str if isinstance(item, str) else type(item)  # to a caller, a Phrase is a str
        types[path].add("null" if item is None else kind.__name__)
        if item:
            filled.add(path)
        if path in OPAQUE:
            return
        if isinstance(item, dict):
            for key, inner in item.items():
                visit(inner, f"{path}.{'*' if path in KEYED_BY_DATA else key}")
        elif isinstance(item, list):
            for inner in item:
                visit(inner, f"{path}[]")

    for one in values:
        visit(one, "$")
    return {
        path: "empty " * bool(names & {"list", "dict"} and path not in filled) + " or ".join(sorted(names))
        for path, names in types.items()
    }


class Scenario:
    """Runs commands on one workspace. Outputs of one form are pooled, so one may fill another's list."""

    def __init__(self, root):
        self.root, self.outputs = root, defaultdict(list)

    def __call__(self, form, *arguments, code=0):
        """`form` is the command, with any flag that changes the shape of its output."""
        words = ["--workspace", self.root, *form.split(), *arguments, "--json"]
        result = CliRunner().invoke(cli, list(map(str, words)))
        assert result.exit_code == code, f"{form} {arguments}: {result.output}"
        self.outputs[form].append(json.loads(result.stdout))
        return self.outputs[form][-1]

    def write(self, name, text, age=0):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
        os.utime(path, (time.time() - age * 86_400,) * 2)
        return path


def day(ago):
    return date.today() - timedelta(ago)


def take_notes(run):
    run("init", "--name", "Lin", "--lang", "en", "--para")
    run("config set", "mode", "edge")
    run("config set", "owners", "telegram:42")
    run("config set", "index.exclude", "drafts")
    run("config get", "lang")
    run("config list")
    run("observe", "Answer in short sentences", "--tag", "preference")
    run("observe", "Ada Park: the editor of the blog", "--tag", "entity")
    for _ in range(2):
        run("observe", "The invoice export fails without --headless", "--tag", "error")
    run("resolve", run("observe", "The printer driver crashed on A3 paper", "--tag", "error")["id"])
    run("decision log", "Ship the blog feed before the theme", "--tag", "master")
    run("decision log", "Keep the blog free of adverts")
    run("decision list")
    run("decision search", "blog")
    run("working-memory set", "Launch week")
    run("working-memory update", "Only fixes")
    run("working-memory show")
    run("working-memory clear")
    run("brain set", "blog", "Port", "8080")
    run("brain show", "blog")
    run("brain alias", "blog", "journal")
    run("brain set", "diary", "Port", "8081")
    run("brain unset", "diary", "Port")
    run("brain rename", "diary", "logbook")
    run("brain list")
    run("brain inject", "blog", "--task", "Mend the feed")
    run("brain-check")
    run.write("memory/projects/shop.md", "# shop\n" + "- Shelf: oak, waxed twice a year\n" * 40)
    run("brain-check", code=1)

    run.write(f"memory/{day(40)}.md", "- TODO: renew the passport at the consulate\n", age=40)
    run.write(f"memory/{day(10)}.md", "- Sketched the blog header with Ada Park\n", age=10)
    lines = [
        "The blog port moved to 9090",
        "Ada Park read the blog drafts, see [[blog]]",
        "The blog feed now validates",
        f"The dentist visit is on {day(-9)}",
        "Staging listens on port 8443",
        "We decided to pay the hosting yearly, because it is cheaper",
        "The spare key is at Elm Street",
    ]
    run.write(f"memory/{day(2)}.md", "".join(f"- {line}\n" for line in lines), age=2)
    run.write("MEMORY.md", "".join(f"\n- Shelf {n} of the cellar holds jars of plum jam" for n in range(40)))
    run.write("MEMORY.md", "\n\n## Rules\n- Never send mail without asking <!-- pin -->\n")
    run.write("USER.md", "\n- Lives on Elm Street\n")
    (run.root / "memory/latin.md").write_bytes(b"caf\xe9\n")
    run("auto-capture", "--file", run.write("../chat.md", CHAT))
    run("capture", "--file", run.write("../later.md", CHAT.replace("locker code word", "boat's name")))


def hand_over(run):
    run("handoff write", "Posts are imported", "--task", "Move the blog", "--next", "Switch DNS")
    run("handoff write", "Tickets are booked", "--task", "Plan the trip")
    # Only the worker puts turns on a card, so one is written in as it would be.
    card, progress = run.root / "memory/current-handoff.md", "Tickets are booked\n"
    turn = f"- [{day(0)} 00:00] Since then: Find a hotel\n"
    card.write_text(card.read_text("utf-8").replace(progress, progress + turn), "utf-8")
    run("handoff read")
    run("handoff done", "--task", "trip")
    run("handoff history")
    run.write("memory/agenda.md", f"- [{day(-1)} 15:00] See the optician\n")
    run("agenda")
    run("reflect --prompt")
    run("config set", "reflect.enabled", "true")
    run("reflect", code=1)  # there is no model to ask
    run("config set", "reflect.enabled", "false")


def look(run):
    run("index")
    run("stats")
    hit = run("search", "staging port")[0]
    run("search --index", "staging port")
    run("search --detail", hit["id"])
    run("recall", "Which port does staging listen on?")
    run("preview", "Which port does staging listen on?", "--why")
    run("export")
    run("export --faq")
    run("related", "blog")
    run("related", hit["id"])
    run("graph")
    run("analyze")
    run("dashboard")
    run("wake")
    run("health")
    run("correct", hit["id"], "Staging listens on port 9443")


def keep_up(run):
    run("checkpoint")
    for word in ("walnuts", "almonds", "cashews", "pecans", "peanuts", "acorns"):
        run("core add", f"The pantry has {word}: " + f"{word} " * 50)
    run("core show")
    run("slim")
    run("slim", "--execute")
    run("archive")
    run("archive", "--execute")
    saved = run("backup", run.root.parent / "saved.tar.gz")
    run.write("USER.md", "- Has a cat\n")
    run("forget", "--match", "Elm Street")
    run("forget", "--match", "Elm Street", "--execute")
    (run.root / "memory/core.md").unlink()
    run("restore", saved["path"])
    run("history")
    run("undo")
    run.write("conversations.json", json.dumps(EXPORT))
    run("import", run.root / "conversations.json")


def install(run, programs):
    run("schedule install")  # with no host, this gives crontab lines
    script = Path(__file__).resolve().with_name("scripted_host.py")
    if sys.platform == "win32":
        (programs / "openclaw.cmd").write_text(f'@"{sys.executable}" -S "{script}" %*\n')
    else:
        command = shlex.join([sys.executable, "-S", str(script)])
        (programs / "openclaw").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (programs / "openclaw").chmod(0o755)
    run("setup", "--yes", "--edge")
    run("schedule install")
    run("schedule list")
    run("schedule remove")
    run("uninstall")


def outputs(folder):
    run = Scenario(folder / "workspace")
    for part in (take_notes, hand_over, look, keep_up):
        part(run)
    install(run, folder / "bin")
    return {form: shape(values) for form, values in run.outputs.items()}


def settings(folder):
    defaults = Scenario(folder / "fresh")("config list")
    return {key: json.dumps(value) for key, value in defaults.items()}


# Python


def signature(function):
    found = {}
    for position, given in enumerate(inspect.signature(function).parameters.values()):
        if given.kind in (given.VAR_POSITIONAL, given.VAR_KEYWORD):
            found["*" if given.kind is given.VAR_POSITIONAL else "**"] = {"required": False}
            continue
        facts = found[given.name] = {"required": given.default is given.empty}
        if not facts["required"]:
            facts["default"] = repr(given.default)
        if given.kind is not given.KEYWORD_ONLY:
            facts["position"] = position
        if given.kind is not given.POSITIONAL_ONLY:
            facts["by name"] = True
    return found


def members(instance):
    """Its public methods and its other public attributes, but for those that every tuple has."""
    inherited = dir(tuple) if isinstance(instance, tuple) else []
    found = {n: getattr(instance, n) for n in dir(instance) if not n.startswith("_") and n not in inherited}
    methods = {name: value for name, value in found.items() if inspect.isroutine(value)}
    return methods, {name: value for name, value in found.items() if name not in methods}


def signatures(name, instance):
    methods = {f"{name}.{method}": signature(value) for method, value in members(instance)[0].items()}
    return {name: signature(type(instance)), **methods}


def fields(value):
    """A record as a dict of its attributes, whatever its class is called."""
    if type(value) is list:
        return list(map(fields, value))
    return value if value is None or type(value).__module__ == "builtins" else members(value)[1]


def memory_api(folder):
    with Memory(folder / "api", mode="edge") as memory:
        results = {"init": memory.init("Lin", "en")}
        results["observe"] = error = memory.observe("The export fails without --headless", tag="error")
        results["record"] = memory.record("Staging runs on port 8443")
        results["record_all"] = memory.record_all(memory.observations.entries())
        results["holds"] = memory.holds("Staging runs on port 8443", "insight")
        results["index"] = memory.index()
        filters = {"tag": "insight", "source": "memory/", "type": None, "min_score": 0.01, "as_of": day(-2)}
        results["search"] = hits = memory.search("staging port", **filters)
        results["recall"] = memory.recall("Which port does staging run on?")
        results["relevance"] = memory.relevance(["staging"])
        results["resolve"] = memory.resolve(error.id)
        results["undo"] = memory.undo()
        results |= {name: getattr(memory, name)() for name in ("brief", "wake", "refresh_index", "close")}
        called = signatures("Memory", memory) | signatures("Hit", hits[0])
        attributes = sorted(members(memory)[1])
    assert isinstance(hits[0], Hit)
    returned = {f"Memory.{name}": fields(value) for name, value in results.items()}
    returned |= {f"Hit.{name}": getattr(hits[0], name)() for name in ("as_json", "as_summary")}
    returned["tuple(Hit)"] = dict(enumerate(hits[0]))
    try:
        Memory(folder / "api", mode="neither")
    except MemorySystemError as raised:
        returned["MemorySystemError"] = {"cause": raised.cause, "fix": raised.fix}
    return called | {"MemorySystemError": signature(MemorySystemError)}, returned, attributes


def enhancer_api(folder, script, name):
    enhancer = runpy.run_path(str(SCRIPTS / script))[name](folder / name)
    results = {
        "add_memory": enhancer.add_memory("Backups run at midnight", "manual", "solution", {"by": "Lin"}),
        "extract_from_chat": enhancer.extract_from_chat("Q: Where is the safe?\nA: Behind the map.\n"),
        "load_openclaw_memory": enhancer.load_openclaw_memory(),
        "search_memory": enhancer.search_memory("backups midnight"),
        "recall_for_prompt": enhancer.recall_for_prompt("When do backups run?"),
        "get_stats": enhancer.get_stats(),
        "export_memories": enhancer.export_memories(),
        "config": enhancer.config,
        "workspace": os.fspath(enhancer.workspace),
    }
    enhancer.memory.close()
    return signatures(name, enhancer), {f"{name}.{key}": value for key, value in results.items()}


def describe(folder):
    """Nothing outside `folder` is found: no host, no workspace and no cache for `uninstall` to clear."""
    for name in [name for name in os.environ if name.startswith("OPENCLAW_")]:
        del os.environ[name]
    places = {"PATH": "bin", "OPENCLAW_STATE_DIR": "host", "OPENCLAW_MEM_CACHE": "cache"}
    for name, place in (places | {"OPENCLAW_MEM_ROOT": "workspace"}).items():
        (folder / place).mkdir()
        os.environ[name] = str(folder / place)

    surface = {"commands": commands(), "settings": settings(folder), "json": outputs(folder)}
    called, returned, attributes = memory_api(folder)
    for script, name in (
        ("memory_enhancer_edge.py", "MemoryEnhancerEdge"),
        ("memory_enhancer.py", "MemoryEnhancer"),
    ):
        more_called, more_returned = enhancer_api(folder, script, name)
        called, returned = called | more_called, returned | more_returned
    results = {name: shape([value]) for name, value in returned.items()}
    return surface | {"signatures": called, "results": results, "attributes": attributes}


def laid_out(value, depth=0):
    """JSON with one fact on each line."""
    if depth == 3 or not (value and isinstance(value, dict)):
        return json.dumps(value)
    lines = [f"{' ' * depth} {json.dumps(key)}: {laid_out(value[key], depth + 1)}" for key in sorted(value)]
    return "{\n" + ",\n".join(lines) + f"\n{' ' * depth}}}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        print(laid_out(describe(Path(temporary).resolve())))
