"""Every setting, with its default and the values it takes; and the two files that hold those chosen."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from skill_lib.store import disk, layout
from skill_lib.store.edits import decode
from skill_lib.store.errors import BadInput, Unreadable, named_os_errors
from skill_lib.store.phrase import Phrase
from skill_lib.store.words import DEFAULT_LANGUAGE, LANGUAGES
from skill_lib.store.writer import Writer
from skill_lib.text.conflicts import is_marker
from skill_lib.text.dates import zone_named
from skill_lib.text.secrets import redact

FORMAT_VERSION = 3
VERSION_KEY = "format_version"
# What `setup` finds out and installs is true of one machine, so these stay out of git.
OF_ONE_MACHINE = ("mode", "mirror", "plugin.enabled", "schedule.enabled")


class Setting(NamedTuple):
    default: Any
    parse: Callable[[Any], Any]  # takes a JSON value or typed text; a ValueError says what is expected
    help: str


def _text(value: Any) -> str:
    if not isinstance(value, str) or "\n" in value or len(value) > 500:
        raise ValueError("one line of text, of 500 characters at most")
    return value.strip()


def _flag(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("true or false")
    return word in ("true", "yes", "on", "1")


def _count(value: Any) -> int:
    if not str(value).strip().isdecimal() or int(value) > 100_000:
        raise ValueError("a whole number from 0 to 100000")
    return int(value)


def _list(value: Any) -> list[str]:
    if isinstance(value, str):
        is_json = value.strip().startswith(('["', "[]"))
        value = json.loads(value) if is_json else value.replace("，", ",").split(",")
    if not isinstance(value, list) or not all(isinstance(item, str | int) for item in value):
        raise ValueError("a list, such as a,b")
    return [text for item in value if (text := str(item).strip())]


def _one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if (word := str(value).strip().lower()) not in choices:
            raise ValueError(Phrase("one of {names}", names=", ".join(choice or '""' for choice in choices)))
        return word

    return parse


def _url(value: Any) -> str:
    if not (url := _text(value)):
        return ""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.password:
        raise ValueError("an http:// or https:// address without a password")
    return url


def _model_source(value: Any) -> str:
    try:
        return "host" if _text(value).lower() == "host" else _url(value)
    except ValueError as error:
        raise ValueError(Phrase("host, or {error}", error=error)) from None


def _variable(value: Any) -> str:
    if (name := _text(value)) and not name.isidentifier():
        raise ValueError("the name of an environment variable, never the key itself")
    return name


def _zone(value: Any) -> str:
    return str(zone_named(name)) if (name := _text(value)) else ""


SETTINGS = {
    "name": Setting("", _text, "What the agent calls the owner."),
    "lang": Setting(
        DEFAULT_LANGUAGE,
        _one_of(*LANGUAGES),
        "Language of files, briefs, reports, help and errors: zh or en.",
    ),
    "timezone": Setting("", _zone, "The owner's zone. Empty: the host's `userTimezone`, else the system's."),
    "owners": Setting([], _list, "The owner's sender ids beyond those the host names, such as telegram:42."),
    "mode": Setting(
        "auto", _one_of("auto", "edge", "standard"), "Search mode. auto is standard where that is installed."
    ),
    "mirror": Setting("", _one_of("", "cn"), "cn downloads through mirrors that work in mainland China."),
    "index.exclude": Setting([], _list, "Folders, files or glob patterns to leave out of search."),
    "chroma.url": Setting("", _url, "A Chroma server. Empty: Chroma is embedded."),
    "chroma.key_env": Setting("", _variable, "The environment variable that holds that server's token."),
    "embedding.model": Setting("", _text, "A model's name or local folder. Empty: the default model."),
    "embedding.url": Setting("", _url, "An Ollama or OpenAI-compatible endpoint that embeds in its place."),
    "embedding.key_env": Setting("", _variable, "The environment variable that holds that endpoint's key."),
    "llm": Setting("", _model_source, "The language model: host, or a URL. Empty: checkpoints call none."),
    "llm.model": Setting("", _text, "The model to ask for there."),
    "llm.key_env": Setting("", _variable, "The environment variable that holds that endpoint's key."),
    "llm.daily_cap": Setting(8, _count, "Most model calls in a day."),
    "llm.timeout": Setting(60, _count, "Seconds to wait for the model."),
    "reflect.enabled": Setting(
        False, _flag, "Have that model, or else the host's, read finished conversations."
    ),
    "capture.enabled": Setting(True, _flag, "Save facts from private turns without being asked."),
    "recall.enabled": Setting(True, _flag, "Put relevant old notes beside each private prompt."),
    "recall.include": Setting([], _list, "More folders, files or glob patterns to recall from."),
    "log.enabled": Setting(True, _flag, "Keep the conversation log."),
    "log.assistant_days": Setting(90, _count, "Days that the assistant's lines stay in that log."),
    "slim.auto": Setting(False, _flag, "Keep MEMORY.md within 1,500 characters at each checkpoint."),
    "archive.days": Setting(7, _count, "Age at which `archive` moves daily notes and handoffs."),
    "archive.scheduled": Setting(False, _flag, "Run `archive --execute` every night."),
    "plugin.enabled": Setting(False, _flag, "The owner agreed to the plugin, so `health` expects hooks."),
    "schedule.enabled": Setting(False, _flag, "The owner agreed to the jobs, so `health` expects them."),
}


class Config:
    """Always current: a long-lived worker sees what a command has just set."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._paths = {path: writer.path(path) for path in (layout.CONFIG, layout.MACHINE)}
        self._parsed: tuple[object, dict[str, Any]] = (None, {})

    def __getitem__(self, key: str) -> Any:
        return self.chosen().get(key, _setting(key).default)

    def all(self) -> dict[str, Any]:
        return {key: self[key] for key in SETTINGS}

    def chosen(self) -> dict[str, Any]:
        with named_os_errors():
            shared, own = data = [disk.read(file) for file in self._paths.values()]
        if data != self._parsed[0]:
            self._parsed = (data, _parse(shared, layout.CONFIG) | _of_this_machine(own))
        return self._parsed[1]

    def check_machines_own(self) -> None:
        _parse(disk.read(self._paths[layout.MACHINE]), layout.MACHINE)

    @property
    def format_version(self) -> int:
        return int(self.chosen().get(VERSION_KEY, FORMAT_VERSION))

    @property
    def is_of_older_format(self) -> bool:
        return self.format_version < FORMAT_VERSION

    def mark_format(self, version: int = FORMAT_VERSION) -> None:
        """Not journalled: an upgrade that was undone must not run again."""
        with self._writer.unjournalled():
            self._merge({VERSION_KEY: version})

    def set(self, key: str, value: Any) -> Any:
        self.update({key: value})
        return self[key]

    def update(self, values: dict[str, Any]) -> None:
        checked = {key: _checked(key, value) for key, value in values.items()}
        with self._writer.change(" ".join(["config set", *values])):
            self._merge(checked)

    def _merge(self, checked: dict[str, Any]) -> None:
        """A setting that the owner put in this machine's file stays there."""
        own = {*OF_ONE_MACHINE, *_of_this_machine(disk.read(self._paths[layout.MACHINE]))}
        for path in self._paths:
            values = {
                key: value for key, value in checked.items() if (key in own) == (path == layout.MACHINE)
            }
            self._writer.rewrite(path, partial(_with, values, path))


def _of_this_machine(data: bytes | None) -> dict[str, Any]:
    """Memory works without these, so damage only fails `health`."""
    try:
        return _parse(data, layout.MACHINE)
    except Unreadable:
        return {}


def _with(values: dict[str, Any], path: str, data: bytes | None) -> bytes | None:
    """One setting to a line, and the version last: whichever lines git then joins, the commas are right."""
    stored = _parse(data, path) if path == layout.CONFIG else _of_this_machine(data)
    wanted = stored | values
    if path == layout.CONFIG:
        wanted[VERSION_KEY] = wanted.pop(VERSION_KEY, FORMAT_VERSION)
    rows = (f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in wanted.items())
    return data if wanted == stored else ("{\n" + ",\n".join(rows) + "\n}\n").encode("utf-8", "replace")


def _setting(key: str) -> Setting:
    if key not in SETTINGS:
        raise BadInput(Phrase("There is no setting {key!r}.", key=key), "`config list` shows them all.")
    return SETTINGS[key]


def _checked(key: str, value: Any) -> Any:
    setting = _setting(key)
    if redact(str(value)) != str(value):
        raise BadInput(
            Phrase("The value for {key} holds a secret, and no secret is stored.", key=key),
            "Put the key in an environment variable and name that in the matching key_env setting.",
        )
    try:
        return setting.parse(value)
    except ValueError as error:
        raise BadInput(
            Phrase("{value!r} is not a value for {key}.", value=value, key=key),
            Phrase("Give {error}.", error=error),
        ) from None


def _parse(data: bytes | None, path: str) -> dict[str, Any]:
    if data is None:
        return {}
    try:
        if any(map(is_marker, (text := decode(data, path)).split("\n"))):
            raise ValueError("a merge left conflict markers in it")
        stored = json.loads(text)
        if not isinstance(stored, dict):
            raise ValueError("it is not a JSON object")
        values = dict(_flattened(stored))
    except (ValueError, RecursionError) as error:
        raise _damaged(path, error) from error
    version = values.get(VERSION_KEY, FORMAT_VERSION)
    if not isinstance(version, int):
        raise _damaged(path, Phrase("{key} must be a whole number", key=VERSION_KEY))
    if version > FORMAT_VERSION:
        raise Unreadable(
            Phrase(
                "{path} has format version {version}, and this release reads {known}.",
                path=path,
                version=version,
                known=FORMAT_VERSION,
            ),
            "Update the skill: clawhub update memory-system.",
        )
    for key in values.keys() & SETTINGS.keys():
        try:
            values[key] = SETTINGS[key].parse(values[key])
        except ValueError as error:
            raise _damaged(path, Phrase("{key} must be {error}", key=key, error=error)) from error
    return values


def _flattened(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """People write `chroma.url` as a nested object too, and an empty setting as null."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}".lower(), value


def _damaged(path: str, why: str | Exception) -> Unreadable:
    return Unreadable(
        Phrase("{path} is damaged: {why}.", path=path, why=why),
        "Mend it in an editor, or delete it and run `init`; the notes are not affected.",
    )
