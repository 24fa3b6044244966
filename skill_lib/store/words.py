"""What the owner reads, in their language, from templates/."""

from __future__ import annotations

import json
import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skill_lib.store import disk, layout
from skill_lib.store.phrase import Phrase
from skill_lib.store.places import PACK

if TYPE_CHECKING:
    import jinja2

DEFAULT_LANGUAGE = "en"
_TEMPLATES = PACK / "templates"
LANGUAGES = tuple(
    sorted((path.name for path in _TEMPLATES.iterdir() if (path / "words").is_dir()), reverse=True)
)
# Of an error that is not ours, the words before its details, and the system's reason wherever it is quoted.
_REASON = r"(\[Errno -?\d+\] |^)([^:(\[]*[^:(\[ ])"
_CHOSEN = rb'"lang"\s*:\s*"\s*(\w+)'


class Words:
    def __init__(self, lang: str) -> None:
        self.lang = lang

    def say(self, key: str, /, **values: object) -> str:
        """The phrase `area.name` from words/area.json. Needs only the standard library."""
        area, _, name = key.partition(".")
        return _phrases(self.lang, area)[name].format(**self._translated(values))

    def translate(self, message: str | Exception) -> str:
        """An error, a warning or a help text, by its English in messages/. One that is not there stays."""
        if isinstance(message, json.JSONDecodeError):
            where = {"line": message.lineno, "column": message.colno, "at": message.pos}
            message = Phrase("{why}: line {line} column {column} (char {at})", why=message.msg, **where)
        phrase = Phrase.of(str(message))
        if isinstance(message, Exception) and not phrase.values:
            return re.sub(_REASON, lambda found: found[1] + self.translate(found[2]), self.translate(phrase))
        template = _messages(self.lang).get(phrase.template, phrase.template)
        return template.format(**self._translated(phrase.values)) if phrase.values else template

    def print_warning(self, message: str) -> None:
        print(self.translate(Phrase("Warning: {message}", message=message)), file=sys.stderr)

    def error_line(self, error: Exception) -> str:
        return self.translate(Phrase("Error: {message}", message=error))

    def plain(self, name: str) -> str:
        """A template that has no variables. Needs only the standard library."""
        return (_TEMPLATES / self.lang / name).read_text(encoding="utf-8")

    def render(self, template: str, /, **context: Any) -> str:
        """A jinja2 template from templates/<lang>/, else from templates/. It can call `say`."""
        return _environment(self.lang).get_template(template).render(say=self.say, lang=self.lang, **context)

    def _translated(self, values: dict[str, object]) -> dict[str, object]:
        """A plain string may be the owner's own words, and stays."""
        ours = {name: value for name, value in values.items() if isinstance(value, Phrase | Exception)}
        return values | {name: self.translate(value) for name, value in ours.items()}


def locale_language() -> str:
    locale = (os.environ.get("LC_ALL") or os.environ.get("LANG", "")).lower()
    return next((lang for lang in LANGUAGES if locale.startswith(lang)), DEFAULT_LANGUAGE)


def words_of(root: Path) -> Words:
    """A workspace's, without opening it and even if its settings are damaged. With none, the locale's."""
    for file in (layout.MACHINE, layout.CONFIG):
        with suppress(OSError, ValueError, RuntimeError):
            found = re.search(_CHOSEN, (disk.read(root.expanduser() / file) or b"").lower())
            if found and (lang := found[1].decode()) in LANGUAGES:
                return Words(lang)
    return Words(locale_language())


def in_every_language(key: str) -> list[str]:
    """A label as any of the owner's files may have it, since the language can change."""
    return [Words(lang).say(key) for lang in LANGUAGES]


@cache
def _phrases(lang: str, area: str) -> dict[str, str]:
    phrases: dict[str, str] = json.loads(Words(lang).plain(f"words/{area}.json"))
    return phrases


@cache
def _messages(lang: str) -> dict[str, str]:
    files = sorted((_TEMPLATES / lang / "messages").glob("*.json"))
    return {english: own for file in files for english, own in json.loads(file.read_bytes()).items()}


@cache
def _environment(lang: str) -> jinja2.Environment:
    import jinja2  # 40 ms, and a search must run without it

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([_TEMPLATES / lang, _TEMPLATES]),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
