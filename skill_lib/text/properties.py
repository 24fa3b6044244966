"""What a note's frontmatter and tags say of it, as Obsidian reads them.

It is no YAML library: a keyword search has only the standard one, and needs the words and not their types.
"""

from typing import NamedTuple

from skill_lib.text import lexicon, markdown
from skill_lib.text.secrets import MASK
from skill_lib.text.terms import fold

ALIASES, TAGS = ("aliases", "alias"), ("tags", "tag")
_KEY = lexicon.pattern(r"""["']?([^\s:#"'-][^:"']{0,60})["']?:(?:\s+|$)(.*)""")
_ITEM = lexicon.pattern(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,，]+))""")
_TAG = lexicon.pattern(r"`[^`]{1,500}`|(?<![!-~])#([\w/-]*[^\W\d][\w/-]*)")
_OPENS_A_BLOCK = ("|", "|-", "|+", ">", ">-", ">+")


class Property(NamedTuple):
    span: range  # the indexes of its lines
    key: str
    values: list[str]


def properties_of(lines: list[str]) -> list[Property]:
    found: list[Property] = []
    for at, line in enumerate(lines[: max(markdown.frontmatter_end(lines) - 1, 0)]):
        if field := _KEY.match(line):
            found.append(Property(range(at, at + 1), field[1].strip(), _values(field[1], field[2].strip())))
        elif found and line.strip() and not line.lstrip().startswith("# "):
            span, key, values = found.pop()
            more = [_unquoted(line.strip().removeprefix("- ").strip())]
            found.append(Property(range(span.start, at + 1), key, values + more))
    return found


def values_of(properties: list[Property], keys: tuple[str, ...]) -> list[str]:
    return [value for each in properties if each.key.lower() in keys for value in each.values if value]


def tags_in(text: str) -> list[str]:
    return [fold(tag) for tag in _TAG.findall(text) if tag] if "#" in text else []


def tags_of_note(lines: list[str], properties: list[Property]) -> list[str]:
    """Those of its frontmatter, and of a line that holds nothing but tags."""
    named = [fold(tag).lstrip("#") for value in values_of(properties, TAGS) for tag in value.split()]
    starts = [at for at, line in enumerate(lines) if line.startswith("#") and not _TAG.sub("", line).strip()]
    code = markdown.fenced(lines) if starts else ()
    return named + [tag for at in starts if at not in code for tag in tags_in(lines[at])]


def _values(key: str, text: str) -> list[str]:
    is_bracketed = text.startswith("[") and text.endswith("]") and not text.startswith(("[[", MASK))
    if is_bracketed or key.lower() in ALIASES + TAGS:
        return ["".join(item).strip() for item in _ITEM.findall(text[1:-1] if is_bracketed else text)]
    return [_unquoted(text)] if text and text not in _OPENS_A_BLOCK else []


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
