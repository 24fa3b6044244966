"""The words and turns of phrase of each language, from one file for each in languages/.

A file is a list of sections, each under a `## name`. A line that starts with `# ` is a comment. A section
holds words, or a table (`value = word, word`), or one regular expression to a line, in which `{name}`
stands for another section of that file. A language may leave any section out.
"""

import re
from functools import cache
from pathlib import Path
from typing import cast

_FOLDER = Path(__file__).with_name("languages")
_REFERENCE = re.compile(r"\{([a-z_]+)\}")


class _LazyPattern:
    """Compiled at its first use. Compiling all that a command imports would cost it 10 ms."""

    def __init__(self, template: str, lang: str) -> None:
        self._template, self._lang = template, lang

    def __getattr__(self, name: str) -> object:
        setattr(self, name, method := getattr(re.compile(expanded(self._template, self._lang)), name))
        return method


@cache
def words(section: str) -> frozenset[str]:
    return frozenset(word for line in lines(section) for word in line.split())


@cache
def table(section: str, lang: str = "") -> dict[str, str]:
    """Each word's value."""
    rows = (line.partition(" = ") for line in lines(section, lang))
    return {word: value for value, _, listed in rows for word in listed.split(", ")}


@cache
def pattern(template: str, lang: str = "") -> re.Pattern[str]:
    """A regular expression in which `{name}` matches what that section does."""
    return cast("re.Pattern[str]", _LazyPattern(template, lang))


def expanded(template: str, lang: str = "") -> str:
    def alternatives(reference: re.Match[str]) -> str:
        found = (choice for each in languages(reference[1], lang) for choice in _choices(reference[1], each))
        # A space in a section is a space, even in a verbose template.
        return f"(?-x:{'|'.join(found) or '(?!)'})"

    return _REFERENCE.sub(alternatives, template)


def lines(section: str, lang: str = "") -> list[str]:
    """A section's lines in every language, or in that one."""
    texts = (_sections()[section][each] for each in languages(section, lang))
    return [line for text in texts for line in text.split("\n") if line and not line.startswith("# ")]


def languages(section: str, only: str = "") -> list[str]:
    """Those that have the section."""
    return [lang for lang in _sections().get(section, ()) if only in ("", lang)]


def _choices(section: str, lang: str) -> list[str]:
    written = lines(section, lang)
    if " = " in written[0]:
        return [re.escape(word) for word in sorted(table(section, lang), key=len, reverse=True)]
    return [expanded(line, lang) for line in written]


@cache
def _sections() -> dict[str, dict[str, str]]:
    sections: dict[str, dict[str, str]] = {}
    for file in sorted(file for file in _FOLDER.iterdir() if file.suffix == ".txt"):
        for section in f"\n{file.read_text('utf-8-sig')}".split("\n## ")[1:]:
            name, _, text = section.partition("\n")
            sections.setdefault(name, {})[file.stem] = text
    return sections
