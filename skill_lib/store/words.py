"""What the owner reads, in their language, from templates/."""

from __future__ import annotations

import json
from functools import cache
from typing import TYPE_CHECKING, Any

from skill_lib.store.errors import MemorySystemError
from skill_lib.store.phrase import Phrase
from skill_lib.store.places import PACK

if TYPE_CHECKING:
    import jinja2

DEFAULT_LANGUAGE = "en"
_TEMPLATES = PACK / "templates"
LANGUAGES = tuple(sorted((path.name for path in _TEMPLATES.iterdir() if path.is_dir()), reverse=True))


class Words:
    def __init__(self, lang: str) -> None:
        self.lang = lang

    def say(self, key: str, /, **values: object) -> str:
        """The phrase `area.name` from words/area.json. Needs only the standard library."""
        area, _, name = key.partition(".")
        return _phrases(self.lang, area)[name].format(**self._translated(values))

    def translate(self, message: str | MemorySystemError) -> str:
        """An error, a warning or a help text, by its English in messages/. One that is not there stays."""
        phrase = Phrase.of(str(message) if isinstance(message, MemorySystemError) else message)
        template = _messages(self.lang).get(phrase.template, phrase.template)
        return template.format(**self._translated(phrase.values)) if phrase.values else template

    def plain(self, name: str) -> str:
        """A template that has no variables. Needs only the standard library."""
        return (_TEMPLATES / self.lang / name).read_text(encoding="utf-8")

    def render(self, template: str, /, **context: Any) -> str:
        """A jinja2 template from templates/<lang>/, else from templates/. It can call `say`."""
        return _environment(self.lang).get_template(template).render(say=self.say, lang=self.lang, **context)

    def _translated(self, values: dict[str, object]) -> dict[str, object]:
        """A plain string may be the owner's own words, and stays."""
        ours = {
            name: value for name, value in values.items() if isinstance(value, Phrase | MemorySystemError)
        }
        return values | {name: self.translate(value) for name, value in ours.items()}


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
