"""The guided first run. Every step can be run again, and none grants or downloads without a yes."""

import glob
import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from skill_lib.bootstrap.packages import SEMANTIC, Packages
from skill_lib.memory import Memory
from skill_lib.openclaw import command_line, schedule
from skill_lib.openclaw.config import host_state
from skill_lib.openclaw.install import StepResult, Steps, plugin
from skill_lib.openclaw.install.uninstall import KEPT_SETTINGS, other_users
from skill_lib.openclaw.people import allowed_senders, is_owner, owner_ids, strangers_seen
from skill_lib.search import semantic
from skill_lib.search.scanner import own_folders
from skill_lib.store import layout
from skill_lib.store.settings import SETTINGS
from skill_lib.store.words import DEFAULT_LANGUAGE, LANGUAGES, Words
from skill_lib.store.workspace import Progress

if sys.platform == "win32":
    import ctypes

# Below this, the model and Chroma would crowd a gateway, which takes over 1 GB itself.
_SEMANTIC_MEMORY_BYTES = 3 * 10**9
_SENDERS_ASKED = 10  # a bot that is open to all may have hundreds
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


class Dialogue(Protocol):
    def agrees(self, question: str) -> bool | None:
        """None when there is no one to ask. `--yes` agrees."""

    def confirms(self, question: str) -> bool | None:
        """As `agrees`, but `--yes` is no answer: it cannot know a fact, and must not spend money."""

    def answer(self, question: str, default: str, choices: tuple[str, ...] = ()) -> str: ...

    def tell(self, result: StepResult) -> None: ...

    def busy(self, message: str) -> None: ...

    def progress(self, label: str) -> AbstractContextManager[Progress]: ...


class Setup:
    def __init__(self, memory: Memory, dialogue: Dialogue) -> None:
        self._memory, self._workspace, self._dialogue = memory, memory.workspace, dialogue
        self._config = memory.workspace.config
        self._steps = Steps(Words(DEFAULT_LANGUAGE), dialogue.tell)
        self._is_live = False

    def run(self, settings: dict[str, Any], *, reflect: bool | None = None) -> Steps:
        """`settings` are those that the command line gave; its `owners` add to the known ones."""
        self._files(dict(settings))
        self._log()
        self._own_notes()
        if reflect is not None:
            self._config.set("reflect.enabled", reflect)
        if command_line.is_installed():
            self._owners()
            with self._steps.trying("plugin", "plugin_failed"):
                self._plugin()
        else:
            self._steps.add("plugin", "skipped", "no_openclaw")
        with self._steps.trying("jobs", "jobs_failed"):
            self._jobs()
        with self._steps.trying("self-test", "not_live"):
            self._self_test()
        self._steps.add("brief", "done", "brief", brief=self._memory.wake().strip())
        with self._steps.trying("semantic", "semantic_failed"):
            self._semantic(declined=settings.get("mode") == "edge")
        with self._steps.trying("reflection", "reflection_failed"):
            self._reflection()
        self._steps.add("next", "done", "try_it" if self._is_live else "by_hand")
        return self._steps

    def _agrees(self, step: str, **values: object) -> bool:
        agreed = self._dialogue.agrees(self._steps.say(f"ask_{step}", **values))
        if not agreed:
            self._steps.add(step, "skipped", f"{step}_{'unasked' if agreed is None else 'declined'}")
        return bool(agreed)

    @cached_property
    def _agents(self) -> dict[str, Path]:
        return command_line.agents()

    def _files(self, settings: dict[str, Any]) -> None:
        workspace = self._workspace
        if not workspace.is_set_up and workspace.path(KEPT_SETTINGS).is_file():
            with workspace.change("setup"):
                workspace.move(KEPT_SETTINGS, layout.CONFIG)
        known = self._config.chosen() | settings
        lang = known.get("lang") or self._dialogue.answer(
            self._steps.say("ask_lang"), self._memory.likely_language(known.get("name", "")), LANGUAGES
        )
        self._steps.words = Words(lang)
        name = known.get("name") or self._dialogue.answer(self._steps.say("ask_name"), "")
        named = SETTINGS["owners"].parse(",".join(settings.pop("owners")))
        owners = list(dict.fromkeys([*self._config["owners"], *named]))
        with workspace.change("setup"):
            self._config.update(settings | ({"owners": owners} if owners else {}))
            made = self._memory.init(name, lang)
        self._steps.add("files", "done", "files", root=workspace.root)
        if layout.INDEX in made and self._dialogue.agrees(self._steps.say("ask_slim")):
            self._config.set("slim.auto", True)
        if has_git_remote(workspace.root):
            self._steps.add("git", "warning", "git_remote")

    def _log(self) -> None:
        """An earlier answer stands, whatever `--yes` says."""
        if "log.enabled" not in self._config.chosen():
            agreed = self._dialogue.agrees(self._steps.say("ask_log"))
            if agreed is not None:
                self._config.set("log.enabled", agreed)
        self._steps.add("log", "done", "log_on" if self._config["log.enabled"] else "log_off")

    def _own_notes(self) -> None:
        """What is recalled goes to the model's provider, so `--yes` is no answer. An earlier one stands."""
        folders = [] if "recall.include" in self._config.chosen() else own_folders(self._workspace)
        if not folders:
            return
        names, patterns = ", ".join(folders), [f"/{glob.escape(folder)}" for folder in folders]
        agreed = self._dialogue.confirms(self._steps.say("ask_include", folders=names))
        if agreed is not None:
            self._config.set("recall.include", patterns * agreed)
        listed = json.dumps(patterns, ensure_ascii=False) if "," in "".join(folders) else ",".join(patterns)
        told = {"folders": names, "patterns": shlex.quote(listed)}
        if agreed is None:
            self._steps.add("recall", "warning", "include_unasked", **told)
        else:
            self._steps.add("recall", "done", "include" if agreed else "include_declined", **told)

    def _owners(self) -> None:
        seen = [*allowed_senders(), *strangers_seen(self._workspace)]
        unanswered = []
        for sender in list(dict.fromkeys(seen))[:_SENDERS_ASKED]:
            channel, _, person = sender.partition(":")
            if not person or is_owner(channel, person, owner_ids(self._workspace)):
                continue
            is_them = self._dialogue.confirms(self._steps.say("ask_sender", sender=sender))
            if is_them:
                self._config.set("owners", [*self._config["owners"], sender])
            elif is_them is None:
                unanswered.append(sender)
        if owners := owner_ids(self._workspace):
            self._steps.add("owners", "done", "owners", owners=", ".join(owners))
        else:
            self._steps.add("owners", "warning", "no_owners")
        if unanswered:
            self._steps.add("senders", "warning", "senders", senders=", ".join(unanswered))

    def _plugin(self) -> None:
        if self._config["plugin.enabled"] or self._agrees("plugin"):
            self._config.set("plugin.enabled", True)
            self._dialogue.busy(self._steps.say("installing_plugin"))
            plugin.install(self._workspace, shared=bool(other_users(self._workspace, self._agents)))
            self._steps.add("plugin", "done", "plugin")
            if plugin.is_shut_out_of_a_sandbox():
                self._steps.add("tools", "warning", "sandbox_tools")

    def _jobs(self) -> None:
        if command_line.is_installed():
            if not (self._config["schedule.enabled"] or self._agrees("jobs")):
                return
            self._config.set("schedule.enabled", True)
        try:
            schedule.install(self._workspace, self._agents)
            to = schedule.recipient(self._workspace)
            self._steps.add("jobs", "done", "jobs" if to else "jobs_unheard", to=to)
        except command_line.NoGateway:
            lines = schedule.crontab_lines(self._workspace.root, self._workspace.now())
            self._steps.add("jobs", "warning", "crontab", lines="\n".join(lines))

    def _self_test(self) -> None:
        if not (self._config["plugin.enabled"] and command_line.is_installed()):
            return self._steps.add("self-test", "skipped", "hooks_off")
        if self._workspace.root not in self._agents.values():
            folders = ", ".join(map(str, self._agents.values()))
            return self._steps.add("self-test", "warning", "no_agent", folders=folders)
        try:
            plugin.self_test(self._workspace)
        except command_line.NoGateway:
            return self._steps.add("self-test", "warning", "gateway_down")
        self._is_live = True
        return self._steps.add("self-test", "done", "live")

    def _reflection(self) -> None:
        """An earlier answer stands. A model that was named for checkpoints is no answer."""
        config, steps = self._config, self._steps
        is_hosts = config["llm"] in ("", "host")
        terms = {
            "model": steps.say("own_model") if is_hosts else config["llm"],
            "cap": config["llm.daily_cap"],
        }
        is_possible = config["log.enabled"] and config["plugin.enabled"]
        if is_possible and "reflect.enabled" not in config.chosen():
            agreed = self._dialogue.confirms(steps.say("ask_reflection", **terms))
            if agreed is None:
                return steps.add("reflection", "skipped", "reflection_unasked", **terms)
            config.set("reflect.enabled", agreed)
        if not config["reflect.enabled"]:
            return steps.add("reflection", "skipped", "reflection_off")
        if not is_possible:
            return steps.add("reflection", "warning", "reflection_idle")
        plugin.allow_model(self._workspace)
        return steps.add("reflection", "done", "reflection", **terms)

    def _semantic(self, *, declined: bool) -> None:
        workspace, steps = self._workspace, self._steps
        if declined:
            return steps.add("semantic", "skipped", "semantic_declined")
        is_there = semantic.is_installed(workspace)
        if not is_there and memory_bytes() < _SEMANTIC_MEMORY_BYTES:
            return steps.add("semantic", "skipped", "small_machine")
        if (not is_there or self._config["mode"] == "edge") and not self._agrees("semantic"):
            return None
        self._dialogue.busy(steps.say("installing_semantic"))
        Packages(host_state(), lambda: steps.words).install_extra(SEMANTIC, self._config["mirror"])
        with self._dialogue.progress(steps.say("model")) as progress:
            semantic.fetch_model(workspace, progress)
        semantic.open_embedder(workspace).embed(["memory"])  # so that "ready" is something we saw
        if self._config["mode"] == "edge":
            self._config.set("mode", "auto")
        if not self._is_live:  # else the worker does it, in the background
            with self._dialogue.progress(steps.say("indexing")) as progress:
                self._memory.close()
                self._memory.finder.index(embedding_progress=progress)
        return steps.add("semantic", "done", "semantic")


def memory_bytes() -> int:
    """The machine's memory, or its container's if that is less."""
    if sys.platform == "win32":
        kilobytes = ctypes.c_ulonglong()
        known = ctypes.windll.kernel32.GetPhysicallyInstalledSystemMemory(ctypes.byref(kilobytes))
        return kilobytes.value * 1024 if known else sys.maxsize  # some virtual machines don't say
    sizes = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(limit).read_bytes()))
    return min(sizes)


def has_git_remote(folder: Path) -> bool:
    git = shutil.which("git")
    if not git:
        return False
    listed = subprocess.run([git, "-C", str(folder), "remote"], stdin=subprocess.DEVNULL, capture_output=True)
    return bool(listed.stdout.strip())
