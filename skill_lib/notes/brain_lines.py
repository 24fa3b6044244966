"""Finding and changing one fact in a Brain's lines, in any of the layouts that people use."""

import json
import re

from skill_lib.text import markdown
from skill_lib.text.markdown import Role
from skill_lib.text.properties import ALIASES, properties_of
from skill_lib.text.terms import squash

FACT = r"(?P<label>[^\w]{0,8}(?:\d{1,3}[.)、] ?)?[*]{0,2}(?P<key>[^:：*]+)[*]{0,2}[:：][*]{0,2} ?)"


def key_of(line: str) -> str:
    """What a fact's line is about; empty if it has no key."""
    fact = re.match(FACT, line)
    return squash(fact["key"]) if fact and not line.startswith("//", fact.end()) else ""


def line_of(lines: list[str], key: str) -> markdown.Line | None:
    """The first `## Key: value`, `- Key: value` or `## Key`."""
    for line in markdown.walk(lines):
        if line.role in (Role.FRONTMATTER, Role.CODE) or (line.role is Role.HEADING and line.depth == 1):
            continue
        fact = re.match(FACT, line.raw)
        if _is_title_of(line, key) or (fact and squash(fact["key"]) == squash(key)):
            return line
    return None


def _is_title_of(line: markdown.Line, key: str) -> bool:
    return line.role is Role.HEADING and squash(line.text).rstrip(":") == squash(key)


def with_fact(lines: list[str], key: str, value: str) -> list[str]:
    """Replaces the key's line, or the bullets under its heading; else adds `## Key: value`."""
    if (line := line_of(lines, key)) is None:
        return [*lines, f"## {key}: {value}"]
    index, fact = line.at, re.match(FACT, line.raw)
    if fact and not _is_title_of(line, key):
        return [*lines[:index], fact["label"] + value, *lines[index + 1 :]]
    return [*lines[: index + 1], f"- {value}", *lines[end_of(lines, line, key) :]]


def end_of(lines: list[str], line: markdown.Line, key: str) -> int:
    """A title's fact is all that is under it, and a line's has the lines indented under it."""

    def is_its(below: str) -> bool:
        if _is_title_of(line, key):
            return not markdown.heading(below)
        return markdown.indent(below) > markdown.indent(line.raw)

    end = next((n for n in range(line.at + 1, len(lines)) if not is_its(lines[n])), len(lines))
    while not lines[end - 1].strip():
        end -= 1
    return end


def with_aliases(lines: list[str], aliases: list[str]) -> list[str]:
    """In the frontmatter, where Obsidian has them too. One to a line, so that two machines' can be merged."""
    listed = [f"  - {json.dumps(alias, ensure_ascii=False)}" for alias in aliases]
    old = {at for each in properties_of(lines) if each.key.lower() in ALIASES for at in each.span}
    end = markdown.frontmatter_end(lines)
    head = [line for at, line in enumerate(lines[: max(end - 1, 0)]) if at not in old] or ["---"]
    head += ["aliases:", *listed] if listed else []
    return [*head, "---"] * (len(head) > 1) + lines[end:]
